"""Niyogi §2.1: does what a speaker does in one class predict what they do in another?"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.stats import linregress

from tractwise.acoustics.frontends import FrontEnd
from tractwise.errors import TractwiseError


def _lag_one(samples: np.ndarray) -> np.ndarray:
    """Eq. 2.1 under a 25 ms Hamming window, every 5 ms, over the window's energy so that loudness does not count."""
    window, padded = np.hamming(400), np.pad(samples.astype(float), (160, 240))
    lagged = sliding_window_view(padded[:-1] * padded[1:], 399)[::80] @ (window[:-1] * window[1:])
    energy = sliding_window_view(padded**2, 400)[::80] @ window**2
    return (lagged / (energy + 1e-20))[: len(samples) // 80, None].astype(np.float32)


AUTOCORRELATION = FrontEnd(0.005, _lag_one, lambda frames, warp: frames)


class Correlation(NamedTuple):
    """The line of Eq. 2.3, the t-test of its slope, and the `points` that it fits: a row for each speaker."""

    slope: float
    intercept: float
    t: float
    p: float
    r_squared: float
    points: pd.DataFrame


def speaker_correlation(values: Any, labels: Any, speakers: Any, first: Any, second: Any) -> Correlation:
    """Regress each speaker's mean of `values` in the class `second` on their mean in the class `first`."""
    means = pd.Series(np.asarray(values, float)).groupby([np.asarray(speakers), np.asarray(labels)]).mean()
    points = means.unstack().reindex(columns=[first, second]).dropna()
    if len(points) < 3:
        raise TractwiseError(
            f"a correlation needs three speakers with both {first!r} and {second!r}; {len(points)} have"
        )
    line = linregress(*points.to_numpy().T)
    return Correlation(line.slope, line.intercept, line.slope / line.stderr, line.pvalue, line.rvalue**2, points)
