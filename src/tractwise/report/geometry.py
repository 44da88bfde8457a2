"""Where things go in a figure: axes and covariance ellipses."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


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
        """An axis that holds all the finite `values`, with a margin."""
        known = np.asarray(values, float)
        known = np.log(known) if log else known
        known = known[np.isfinite(known)]
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        margin = 0.04 * (high - low) + 0.03
        ends = np.array([low - margin, high + margin])
        start, stop = np.exp(ends) if log else ends
        return cls(float(start), float(stop), first, last, log)

    def __call__(self, values: ArrayLike) -> np.ndarray:
        at = np.asarray(values, float)
        if self.log:
            share = np.log(at / self.low) / math.log(self.high / self.low)
        else:
            share = (at - self.low) / (self.high - self.low)
        return (self.first + share * (self.last - self.first)).round(1)

    def nearest(self, pixels: pd.Series) -> pd.Series:
        """The nearest pixels on the axis."""
        return pixels.clip(*sorted((self.first, self.last)))

    @property
    def slope(self) -> float:
        """Pixels per unit, on a linear axis."""
        return (self.last - self.first) / (self.high - self.low)

    @cached_property
    def ticks(self) -> list[tuple[float, float]]:
        """(value, pixel) of up to eight round values."""
        rough = (self.high - self.low) / 8
        decade = 10.0 ** math.floor(math.log10(rough))
        step = decade * next(factor for factor in (1, 2, 5, 10) if factor * decade >= rough)
        values = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        if self.log and self.high > 2.5 * self.low:
            values = np.outer(10.0 ** np.arange(5), [1, 1.5, 2, 3, 4, 6, 8]).ravel()
            values = values[(values >= self.low) & (values <= self.high)]
        return list(zip(values.round(6).tolist(), self(values).tolist(), strict=True))


def ellipses(xx: pd.Series, yy: pd.Series, xy: pd.Series, coverage: float) -> pd.DataFrame:
    """Half axes and angle, in degrees, of the ellipses that hold `coverage` of Gaussians with these (co)variances."""
    centre, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)  # the eigenvalues are centre ± spread
    quantile = -2 * math.log(1 - coverage)  # of chi-square with two degrees of freedom
    return pd.DataFrame(
        {
            "major": np.sqrt(quantile * (centre + spread)),
            "minor": np.sqrt(quantile * (centre - spread).clip(lower=0)),
            "angle": np.degrees(np.arctan2(2 * xy, xx - yy)) / 2,
        }
    ).round(1)


def clouds(points: pd.DataFrame, by: list[str], coverage: float) -> pd.DataFrame:
    """The centre `x`, `y`, the number of `tokens` and the ellipse of each group. Fewer than three have no ellipse."""
    products = points[[*by, "x", "y"]].assign(xx=points.x**2, yy=points.y**2, xy=points.x * points.y).groupby(by)
    mean, count = products[["x", "y", "xx", "yy", "xy"]].mean(), products.size()
    unbiased = count / (count - 1).where(count >= 3)
    moments = mean.xx - mean.x**2, mean.yy - mean.y**2, mean.xy - mean.x * mean.y
    xx, yy, xy = (unbiased * moment for moment in moments)
    return mean[["x", "y"]].round(1).assign(tokens=count).join(ellipses(xx, yy, xy, coverage)).reset_index()
