"""Tests and intervals that tell whether one system is better than another on the same tokens."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import bdtr

_DRAWN_AT_ONCE = 2_000_000  # speakers, over all the resamples of one batch; this bounds the memory


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


def mcnemar(right: ArrayLike, other: ArrayLike) -> float:
    """Return McNemar's exact two-sided p, from whether each of two systems got each token right.

    The test takes tokens as independent, which one speaker's tokens are not. `bootstrap` makes no such assumption.
    """
    first = np.asarray(right, bool)
    second = np.asarray(other, bool)
    only_first = int((first & ~second).sum())
    only_second = int((second & ~first).sum())
    one_tail = bdtr(min(only_first, only_second), only_first + only_second, 0.5)
    return min(1.0, 2 * float(one_tail))


def bootstrap(
    values: ArrayLike, speakers: ArrayLike, other: ArrayLike = 0, *, counts: ArrayLike = 1, draws: int = 10_000
) -> Estimate:
    """Estimate Σ(values - other) / Σ counts, with an interval from resampling whole speakers.

    If `values` says whether each token is right, that is the accuracy. If `other` says the same of a second system,
    it is their paired difference. Rows may also be utterances, with `counts` phones each. With only one speaker, the
    interval is NaN.
    """
    speaker, names = pd.factorize(pd.Series(np.asarray(speakers)), use_na_sentinel=False)
    numerator = np.bincount(speaker, np.asarray(values, float) - np.asarray(other, float))
    denominator = np.bincount(speaker, np.broadcast_to(np.asarray(counts, float), speaker.shape))
    value = float(numerator.sum() / denominator.sum())
    if len(names) < 2:
        return Estimate(value, np.nan, np.nan)

    rng = np.random.default_rng(0)
    batch = max(_DRAWN_AT_ONCE // len(names), 1)
    ratios = []
    for first in range(0, draws, batch):
        chosen = rng.integers(len(names), size=(min(batch, draws - first), len(names)))
        ratios.append(numerator[chosen].sum(1) / denominator[chosen].sum(1))
    low, high = np.percentile(np.concatenate(ratios), [2.5, 97.5])
    return Estimate(value, float(low), float(high))
