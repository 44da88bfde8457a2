"""Is one system better than another on the same tokens?"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


def mcnemar(right: Any, other: Any) -> float:
    """McNemar's exact two-sided p, from whether each of two systems got each token right.

    It takes tokens as independent, which a speaker's are not; `bootstrap` does not.
    """
    right, other = np.asarray(right, bool), np.asarray(other, bool)
    b, c = int((right & ~other).sum()), int((other & ~right).sum())
    return min(1.0, 2 * float(bdtr(min(b, c), b + c, 0.5)))


def bootstrap(values: Any, speakers: Any, other: Any = 0, *, counts: Any = 1, draws: int = 10_000) -> Estimate:
    """Σ(values - other) / Σ counts, with an interval from resampling whole speakers (NaN if there is only one).

    With `values` whether each token is right, that is the accuracy; with `other` the same for a second system, their
    paired difference. Rows may also be utterances, with `counts` phones each.
    """
    speaker, names = pd.factorize(pd.Series(np.asarray(speakers)), use_na_sentinel=False)
    gain = np.bincount(speaker, np.asarray(values, float) - np.asarray(other, float))
    size = np.bincount(speaker, np.broadcast_to(np.asarray(counts, float), speaker.shape))
    rng, step, ratios = np.random.default_rng(0), max(2_000_000 // len(names), 1), []
    for first in range(0, draws, step):
        chosen = rng.integers(len(names), size=(min(step, draws - first), len(names)))
        ratios.append(gain[chosen].sum(1) / size[chosen].sum(1))
    low, high = np.percentile(np.concatenate(ratios), [2.5, 97.5]) if len(names) > 1 else (np.nan, np.nan)
    return Estimate(float(gain.sum() / size.sum()), float(low), float(high))
