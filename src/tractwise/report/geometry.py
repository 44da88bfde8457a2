"""Where things go in a figure: axes and covariance ellipses."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_MOST_TICKS = 8
_LOG_TICKS = np.outer(10.0 ** np.arange(5), [1, 1.5, 2, 3, 4, 6, 8]).ravel()
_WIDE_RATIO = 2.5  # on a log axis that spans more than this, evenly stepped ticks would crowd at one end
_FEWEST_FOR_ELLIPSE = 3  # points


@dataclass(frozen=True)
class Axis:
    """Maps the values `low` to `high` onto the pixels `first` to `last`, which may run backwards."""

    low: float
    high: float
    first: float
    last: float
    log: bool = False

    @classmethod
    def around(cls, values: ArrayLike, first: float, last: float, log: bool = False) -> "Axis":
        """Make an axis that holds all the finite `values`, with a margin."""
        scaled = np.asarray(values, float)
        if log:
            scaled = np.log(scaled)
        scaled = scaled[np.isfinite(scaled)]
        low, high = (scaled.min(), scaled.max()) if len(scaled) else (0, 1)
        margin = 0.04 * (high - low) + 0.03
        ends = np.array([low - margin, high + margin])
        start, stop = np.exp(ends) if log else ends
        return cls(float(start), float(stop), first, last, log)

    def __call__(self, values: ArrayLike) -> np.ndarray:
        """Map values to pixels."""
        values = np.asarray(values, float)
        if self.log:
            share = np.log(values / self.low) / math.log(self.high / self.low)
        else:
            share = (values - self.low) / (self.high - self.low)
        return (self.first + share * (self.last - self.first)).round(1)

    def clip(self, pixels: pd.Series) -> pd.Series:
        """Move pixels that lie beyond the axis to its ends."""
        return pixels.clip(*sorted((self.first, self.last)))

    @property
    def slope(self) -> float:
        """Pixels per unit, on a linear axis."""
        return (self.last - self.first) / (self.high - self.low)

    @cached_property
    def ticks(self) -> list[tuple[float, float]]:
        """The (value, pixel) of each round value that the axis shows."""
        if self.log and self.high > _WIDE_RATIO * self.low:
            values = _LOG_TICKS[(self.low <= _LOG_TICKS) & (self.high >= _LOG_TICKS)]
        else:
            least_step = (self.high - self.low) / _MOST_TICKS
            decade = 10.0 ** math.floor(math.log10(least_step))
            step = decade * next(factor for factor in (1, 2, 5, 10) if factor * decade >= least_step)
            values = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return list(zip(values.round(6).tolist(), self(values).tolist(), strict=True))


def ellipses(xx: pd.Series, yy: pd.Series, xy: pd.Series, coverage: float) -> pd.DataFrame:
    """Half axes and angle, in degrees, of the ellipses that hold `coverage` of Gaussians with these (co)variances."""
    centre = (xx + yy) / 2
    spread = np.hypot((xx - yy) / 2, xy)  # the eigenvalues are centre ± spread
    quantile = -2 * math.log(1 - coverage)  # of chi-square with two degrees of freedom
    return pd.DataFrame(
        {
            "major": np.sqrt(quantile * (centre + spread)),
            "minor": np.sqrt(quantile * (centre - spread).clip(lower=0)),
            "angle": np.degrees(np.arctan2(2 * xy, xx - yy)) / 2,
        }
    ).round(1)


def clouds(points: pd.DataFrame, by: list[str], coverage: float) -> pd.DataFrame:
    """Give each group of points its centre `x`, `y`, its number of `tokens` and, if it has enough, its ellipse."""
    groups = points[[*by, "x", "y"]].assign(xx=points.x**2, yy=points.y**2, xy=points.x * points.y).groupby(by)
    mean = groups[["x", "y", "xx", "yy", "xy"]].mean()
    count = groups.size()
    bessel = count / (count - 1).where(count >= _FEWEST_FOR_ELLIPSE)
    shapes = ellipses(
        xx=bessel * (mean.xx - mean.x**2),
        yy=bessel * (mean.yy - mean.y**2),
        xy=bessel * (mean.xy - mean.x * mean.y),
        coverage=coverage,
    )
    return mean[["x", "y"]].round(1).assign(tokens=count).join(shapes).reset_index()
