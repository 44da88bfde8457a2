"""Counts, sums and squares: all that a Gaussian needs, and they add up across speakers, threads and machines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numba
import numpy as np


@dataclass(frozen=True)
class Statistics:
    """Statistics of units (token classes or HMM states), under any leading axes such as [speaker, unit].

    `count` is [...], `sum` is [..., dim], and `square` is [..., dim], or [..., dim, dim] for full covariances.
    """

    count: np.ndarray
    sum: np.ndarray
    square: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, unit: np.ndarray, units: int, *, full: bool = False) -> Self:
        """The statistics of rows `x` [row, dim], each belonging to `unit` [row]."""
        rows = np.arange(len(x))
        return cls.weighted(x, rows, unit, np.ones(len(x)), units, full=full)

    @classmethod
    def weighted(
        cls, x: np.ndarray, row: np.ndarray, unit: np.ndarray, weight: np.ndarray, units: int, *, full: bool = False
    ) -> Self:
        """The statistics of sparse posteriors: `x[row[i]]` belongs to `unit[i]` with `weight[i]`."""
        count, total, square = _accumulate(np.ascontiguousarray(x), row, unit, weight, units, full)
        return cls(count, total, square if full else square[:, 0])

    @classmethod
    def stacked(cls, parts: Sequence["Statistics"]) -> Self:
        """Statistics of one shape, along a new first axis."""
        return cls(*map(np.array, zip(*((part.count, part.sum, part.square) for part in parts), strict=True)))

    @property
    def full(self) -> bool:
        return self.square.ndim > self.sum.ndim

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(self.count + other.count, self.sum + other.sum, self.square + other.square)

    def __mul__(self, weight: float | np.ndarray) -> "Statistics":
        """Scale by a number, or by one number per unit."""
        w = np.asarray(weight)[..., None]
        return Statistics(self.count * weight, self.sum * w, self.square * (w[..., None] if self.full else w))

    def __getitem__(self, index: Any) -> "Statistics":
        return Statistics(self.count[index], self.sum[index], self.square[index])

    def total(self, axis: int = 0) -> "Statistics":
        """Add up along a leading axis."""
        return Statistics(self.count.sum(axis), self.sum.sum(axis), self.square.sum(axis))

    @property
    def mean(self) -> np.ndarray:
        """Zero for a unit without data."""
        return self.sum / np.maximum(self.count, 1e-10)[..., None]

    @property
    def variance(self) -> np.ndarray:
        """The maximum-likelihood variances or covariance matrices, with no floor."""
        mean, count = self.mean, np.maximum(self.count, 1e-10)[..., None]
        if self.full:
            return self.square / count[..., None] - mean[..., :, None] * mean[..., None, :]
        return self.square / count - mean**2


@numba.njit(cache=True, nogil=True, fastmath=True)
def _accumulate(
    x: np.ndarray, row: np.ndarray, unit: np.ndarray, weight: np.ndarray, units: int, full: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    dim = x.shape[1]
    count, total, square = np.zeros(units), np.zeros((units, dim)), np.zeros((units, dim if full else 1, dim))
    for i in range(len(row)):
        value, u, w = x[row[i]], unit[i], np.float64(weight[i])
        count[u] += w
        for d in range(dim):
            total[u, d] += w * value[d]
        if full:
            for d in range(dim):
                for e in range(dim):
                    square[u, d, e] += w * value[d] * value[e]
        else:
            for d in range(dim):
                square[u, 0, d] += w * value[d] * value[d]
    return count, total, square
