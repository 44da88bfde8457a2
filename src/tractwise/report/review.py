"""Which tokens are most worth a look: those that are flagged, and those whose formants are another vowel's."""

import numpy as np
import pandas as pd

from tractwise.tokens.lookalikes import lookalikes

_FEATURES = ["f1_20", "f2_20", "f1", "f2", "f3", "f1_80", "f2_80"]
_UNLIKELY = 0.01  # a token whose own vowel is less probable than this is classified as another
_UNDERSHOOT_S = 0.05  # a shorter vowel seldom reaches its target, and studies usually drop it
_FEWEST_TOKENS = 5  # that a vowel needs before any token is judged by it


def classify_labels(vowels: pd.DataFrame) -> pd.DataFrame:
    """Give each token the probability of its own vowel, and the other vowel that it is `classified_as`, or "".

    Unstressed tokens are not judged, as they drift to the centre anyway.
    """
    result = pd.DataFrame({"label_probability": 1.0, "classified_as": ""}, vowels.index)
    judged = vowels.loc[is_stressed(vowels), ["speaker", "vowel", *_FEATURES]].dropna(subset=["f1", "f2"])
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


def is_doubtful(tokens: pd.DataFrame) -> pd.Series:
    """True for a token that is flagged, or classified as another vowel."""
    return (tokens.flag != "") | (tokens.classified_as != "")


def worth_a_look(tokens: pd.DataFrame, per_speaker: int) -> pd.DataFrame:
    """Choose some doubtful tokens of every speaker, the most telling first.

    Full, stressed tokens with measurements come first, as they are the ones that could mislead. The flags take turns,
    so that one common flag does not hide the rest.
    """
    doubtful = tokens[is_doubtful(tokens)]
    harmless = ~is_stressed(doubtful) | (doubtful.duration_s < _UNDERSHOOT_S) | doubtful.f1.isna()
    ranked = doubtful.assign(harmless=harmless).sort_values(
        ["harmless", "label_probability", "duration_s"], ascending=[True, True, False]
    )
    ranked["turn"] = ranked.groupby(["speaker", "flag"]).cumcount()
    return ranked.sort_values(["harmless", "turn"], kind="stable").groupby("speaker").head(per_speaker)
