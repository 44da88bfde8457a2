"""Distances between speakers (Naito §2.3), computed a block at a time so that no table of all pairs is ever held."""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np

from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.statistics import Statistics

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A function from two arrays of speaker numbers to the table [row, column] of their distances."""

_VARIANCE_FLOOR = 1e-3  # no unit's variance is less than this share of the variance of all the data
_UNSEEN_COUNT = 1e-3  # observations of all the data that each pooled unit gets, in case nobody visits it


def euclidean(points: np.ndarray) -> Distance:
    """Return the Euclidean distance between `points` [speaker, dim] or [speaker], such as tract lengths."""
    axes = np.atleast_2d(np.asarray(points, float).T)

    def distance(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.sqrt(sum((axis[rows, None] - axis[columns]) ** 2 for axis in axes))

    return distance


def controlled(own: Statistics, pooled: Statistics, prior: float = 1.0) -> Gaussians:
    """Estimate Gaussians [speaker, unit] from the `own` statistics of speakers or clusters, with controlled variance.

    That is Naito's term for a variance that is never below the `pooled` [unit] one. The estimate is MAP: it includes
    `prior` observations of the pooled Gaussian, which a unit that the speaker never visits therefore keeps.
    """
    everything = pooled.total()
    pooled = pooled + everything[None] * (_UNSEEN_COUNT / everything.count)
    floor = np.maximum(pooled.variance, _VARIANCE_FLOOR * everything.variance + 1e-12)
    prior_statistics = pooled * (prior / pooled.count)
    mean, variance = np.empty((2, *own.sum.shape), np.float32)
    for speaker in range(len(mean)):
        smoothed = own[speaker] + prior_statistics
        mean[speaker] = smoothed.mean
        variance[speaker] = np.maximum(smoothed.variance, floor)
    return Gaussians(mean, variance)


def bhattacharyya(models: Gaussians) -> Distance:
    """Return the Bhattacharyya distance between diagonal Gaussians [speaker, unit, dim], averaged over the units.

    For one unit it is Naito's Eq. 2: Σ (m₁ - m₂)² / 8v + ½ log(|v| / √(|v₁| |v₂|)), where v = (v₁ + v₂) / 2.
    """
    mean = np.ascontiguousarray(models.mean, np.float32)
    variance = np.ascontiguousarray(models.variance, np.float32)
    log_determinant = np.array([np.log(own, dtype=float).sum() for own in variance])
    return partial(_bhattacharyya, mean, variance, log_determinant)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _bhattacharyya(
    mean: np.ndarray, variance: np.ndarray, log_determinant: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Return the distances [row, column]. `log_determinant` [speaker] is summed over the speaker's units."""
    _, units, dim = mean.shape
    width = len(columns)
    table = np.zeros((len(rows), width))
    # One unit of all the columns, laid out so that the innermost loops run along memory.
    column_mean = np.empty((dim, width), np.float32)
    column_variance = np.empty((dim, width), np.float32)
    mahalanobis = np.empty(width, np.float32)
    determinant = np.empty(width)
    for u in range(units):
        for j in range(width):
            for d in range(dim):
                column_mean[d, j] = mean[columns[j], u, d]
                column_variance[d, j] = variance[columns[j], u, d]
        for i in range(len(rows)):
            for j in range(width):
                mahalanobis[j] = 0
                determinant[j] = 1
            for d in range(dim):
                row_mean = mean[rows[i], u, d]
                row_variance = variance[rows[i], u, d]
                for j in range(width):
                    average = (row_variance + column_variance[d, j]) * np.float32(0.5)
                    mahalanobis[j] += (row_mean - column_mean[d, j]) ** 2 / average
                    determinant[j] *= average
            for j in range(width):
                table[i, j] += mahalanobis[j] / 8 + np.log(determinant[j]) / 2
    for i in range(len(rows)):
        for j in range(width):
            total = table[i, j] - (log_determinant[rows[i]] + log_determinant[columns[j]]) / 4
            table[i, j] = total / units if total > 1e-9 else 0  # equal speakers differ only by rounding
    return table
