"""Which tokens are most worth a look: those flagged, and those whose formants are another vowel's."""

import numpy as np
import pandas as pd

from tractwise.tokens.lookalikes import lookalikes

FEATURES = ["f1_20", "f2_20", "f1", "f2", "f3", "f1_80", "f2_80"]
UNLIKELY = 0.01  # a token whose own vowel is less probable than this is classified as another
BRIEF_S = 0.05  # a shorter vowel seldom reaches its target, and studies usually drop it
FEWEST = 5  # tokens that a vowel needs before any is judged by it


def doubts(vowels: pd.DataFrame) -> pd.DataFrame:
    """For each token, the probability (`fit`) of its own vowel, and the `rival` that it is classified as, or "".

    Unstressed tokens are not judged, as they drift to the centre anyway.
    """
    result = pd.DataFrame({"fit": 1.0, "rival": ""}, vowels.index)
    judged = vowels.loc[is_stressed(vowels), ["speaker", "vowel", *FEATURES]].dropna(subset=["f1", "f2"])
    judged = judged[judged.groupby("vowel").vowel.transform("size") >= FEWEST]
    if judged.vowel.nunique() > 1:
        hz = judged[FEATURES].dropna(axis=1, how="all").to_numpy(float)
        p = lookalikes(np.log(hz), judged.vowel, judged.speaker)
        fit = p.to_numpy()[np.arange(len(p)), p.columns.get_indexer(judged.vowel)]
        result.loc[judged.index, "fit"] = fit
        result.loc[judged.index, "rival"] = np.where(fit < UNLIKELY, p.idxmax(axis=1), "")
    return result


def is_stressed(vowels: pd.DataFrame) -> pd.Series:
    """True unless the label says that the token is unstressed."""
    return ~vowels.stress.isin([0])


def worth_a_look(tokens: pd.DataFrame, each: int) -> pd.DataFrame:
    """Up to `each` doubtful tokens of every speaker, the most telling first.

    Full, stressed tokens with measurements come first, as they are the ones that could mislead. The kinds of doubt
    take turns, so that one common flag does not hide the rest.
    """
    doubtful = tokens[(tokens.flag != "") | (tokens.rival != "")]
    doubtful = doubtful.assign(harmless=~is_stressed(doubtful) | (doubtful.duration_s < BRIEF_S) | doubtful.f1.isna())
    doubtful = doubtful.sort_values(["harmless", "fit", "duration_s"], ascending=[True, True, False])
    doubtful["turn"] = doubtful.groupby(["speaker", "flag"]).cumcount()
    return doubtful.sort_values(["harmless", "turn"], kind="stable").groupby("speaker").head(each)
