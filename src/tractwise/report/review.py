"""Which tokens are most worth a look: those that are flagged, and those whose formants are another vowel's."""

import numpy as np
import pandas as pd

from tractwise.anatomy.usable import has_flag
from tractwise.corpus.flags import FROM_A_GUESS, KNOWN_WRONG, parse_flags
from tractwise.tokens.lookalikes import lookalikes

_FEATURES = ["f1_20", "f2_20", "f1", "f2", "f3", "f1_80", "f2_80"]
_UNLIKELY = 0.01  # a token whose own vowel is less probable than this is classified as another
_UNDERSHOOT_S = 0.05  # a shorter vowel seldom reaches its target, and studies usually drop it
_FEWEST_TOKENS = 5  # that a vowel needs before any token is judged by it


def classify_labels(vowels: pd.DataFrame) -> pd.DataFrame:
    """Give each token the probability of its own vowel, and the other vowel that it is `classified_as`, or "".

    Unstressed tokens are not judged, as they drift to the centre anyway. Nor are those known to be wrong.
    """
    result = pd.DataFrame({"label_probability": 1.0, "classified_as": ""}, vowels.index)
    eligible = is_stressed(vowels) & ~has_flag(vowels, KNOWN_WRONG)
    judged = vowels.loc[eligible, ["speaker", "vowel", *_FEATURES]].dropna(subset=["f1", "f2"])
    judged = judged[judged.groupby("vowel").vowel.transform("size") >= _FEWEST_TOKENS]
    if judged.vowel.nunique() < 2:
        return result

    hz = judged[_FEATURES].dropna(axis=1, how="all").to_numpy(float)
    probabilities = lookalikes(np.log(hz), judged.vowel, judged.speaker)
    own_columns = probabilities.columns.get_indexer(judged.vowel)
    label_probability = probabilities.to_numpy()[np.arange(len(judged)), own_columns]
    likeliest = probabilities.idxmax(axis=1)
    result.loc[judged.index, "label_probability"] = label_probability
    result.loc[judged.index, "classified_as"] = np.where(label_probability < _UNLIKELY, likeliest, "")
    return result


def is_stressed(vowels: pd.DataFrame) -> pd.Series:
    """True unless the label says that the token is unstressed."""
    return ~vowels.stress.isin([0])


def is_suspect(tokens: pd.DataFrame) -> pd.Series:
    """True for a token with a flag against the token itself, and not only against the source of its label."""
    cells = [cell for cell in tokens.flag.unique() if not FROM_A_GUESS.issuperset(parse_flags(cell))]
    return tokens.flag.isin(cells)


def worth_a_look(tokens: pd.DataFrame, per_speaker: int) -> pd.DataFrame:
    """Choose some tokens of every speaker that are flagged or classified as another vowel, the most telling first.

    Full, stressed tokens with measurements come first, as they are the ones that could mislead. The flags take turns,
    so that one common flag does not hide the rest.
    """
    eligible = tokens[(tokens.flag != "") | (tokens.classified_as != "")]
    harmless = ~is_stressed(eligible) | (eligible.duration_s < _UNDERSHOOT_S) | eligible.f1.isna()
    harmless |= ~is_suspect(eligible) & (eligible.classified_as == "")
    ranked = eligible.assign(harmless=harmless).sort_values(
        ["harmless", "label_probability", "duration_s"], ascending=[True, True, False]
    )
    ranked["turn"] = ranked.groupby(["speaker", "flag"]).cumcount()
    return ranked.sort_values(["harmless", "turn"], kind="stable").groupby("speaker").head(per_speaker)
