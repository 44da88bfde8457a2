import numpy as np
import pandas as pd
import pytest

VOWELS = {"i": (300, 2300), "ɪ": (420, 2000), "ɛ": (560, 1800), "a": (750, 1250), "ɔ": (560, 900), "u": (330, 850)}


def _vowels(speakers, repeats=4, seed=0):
    """Log formants of speakers who differ by a known `scale`."""
    rng = np.random.default_rng(seed)
    scale = np.repeat(rng.normal(0, 0.22, speakers), len(VOWELS) * repeats)
    x = np.log(list(VOWELS.values()) * speakers * repeats) + scale[:, None] + rng.normal(0, 0.07, (len(scale), 2))
    speaker = np.repeat([f"s{seed}-{s}" for s in range(speakers)], len(VOWELS) * repeats)
    X = pd.DataFrame({"speaker": speaker, "f1": x[:, 0], "f2": x[:, 1]})
    return X, pd.Series(list(VOWELS) * speakers * repeats), scale


@pytest.fixture(scope="session")
def vowels():
    return _vowels


@pytest.fixture(scope="session")
def known_speaker():
    """The labels of someone who knows the true means and each speaker's scale."""

    def label(X, scale):
        x = X[["f1", "f2"]].to_numpy() - scale[:, None]
        return np.array(list(VOWELS))[np.nansum((x[:, None] - np.log(list(VOWELS.values()))) ** 2, 2).argmin(1)]

    return label
