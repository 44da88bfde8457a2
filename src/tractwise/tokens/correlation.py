"""Niyogi §2.1: does what a speaker does in one class predict what they do in another?"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy.stats import linregress

from tractwise.acoustics.frontends import FrontEnd
from tractwise.errors import TractwiseError

_WINDOW = 400  # samples: 25 ms at 16 kHz
_STEP = 80  # samples: 5 ms


def _lag_one_autocorrelation(samples: np.ndarray) -> np.ndarray:
    """Return Eq. 2.1 [frame, 1] under a Hamming window, divided by the energy so that loudness does not count."""
    window = np.hamming(_WINDOW)
    before = (_WINDOW - _STEP) // 2  # centres each window on its frame
    padded = np.pad(samples.astype(float), (before, _WINDOW - before))
    lagged = sliding_window_view(padded[:-1] * padded[1:], _WINDOW - 1)[::_STEP] @ (window[:-1] * window[1:])
    energy = sliding_window_view(padded**2, _WINDOW)[::_STEP] @ window**2
    return (lagged / (energy + 1e-20))[: len(samples) // _STEP, None].astype(np.float32)


AUTOCORRELATION = FrontEnd(0.005, _lag_one_autocorrelation, lambda frames, warp: frames)


class Correlation(NamedTuple):
    """The line of Eq. 2.3, the t-test of its slope, and the `points` that it fits: a row for each speaker."""

    slope: float
    intercept: float
    t: float
    p: float
    r_squared: float
    points: pd.DataFrame


def speaker_correlation(
    values: ArrayLike, labels: ArrayLike, speakers: ArrayLike, first: Hashable, second: Hashable
) -> Correlation:
    """Regress each speaker's mean of `values` [token] in the class `second` on their mean in the class `first`."""
    means = pd.Series(np.asarray(values, float)).groupby([np.asarray(speakers), np.asarray(labels)]).mean()
    points = means.unstack().reindex(columns=[first, second]).dropna()
    if len(points) < 3:
        raise TractwiseError(
            f"a correlation needs three speakers with both {first!r} and {second!r}; {len(points)} have"
        )
    line = linregress(*points.to_numpy().T)
    return Correlation(line.slope, line.intercept, line.slope / line.stderr, line.pvalue, line.rvalue**2, points)
