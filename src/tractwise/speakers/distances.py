"""Distances between speakers (Naito §2.3), computed a block at a time so that no table of all pairs is ever held."""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np

from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.statistics import Statistics

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From two arrays of speaker numbers to the table [row, column] of their distances."""


def euclidean(points: np.ndarray) -> Distance:
    """Between `points` [speaker, dim] or [speaker], such as oral and pharyngeal lengths."""
    axes = np.atleast_2d(np.asarray(points, float).T)
    return lambda rows, columns: np.sqrt(sum((axis[rows, None] - axis[columns]) ** 2 for axis in axes))


def controlled(own: Statistics, pooled: Statistics, prior: float = 1.0) -> Gaussians:
    """The Gaussians [speaker, unit] of speakers or clusters, with controlled variance: none is below the pooled one.

    Each also sees `prior` observations of the `pooled` [unit] Gaussian, which an unvisited unit therefore keeps.
    """
    everything = pooled.total()
    pooled = pooled + everything[None] * (1e-3 / everything.count)
    floor, start = np.maximum(pooled.variance, 1e-3 * everything.variance + 1e-12), pooled * (prior / pooled.count)
    mean, variance = np.empty((2, *own.sum.shape), np.float32)
    for speaker in range(len(mean)):
        seen = own[speaker] + start
        mean[speaker], variance[speaker] = seen.mean, np.maximum(seen.variance, floor)
    return Gaussians(mean, variance)


def bhattacharyya(models: Gaussians) -> Distance:
    """Between diagonal Gaussians [speaker, unit, dim]: the mean of Eq. 2 over corresponding units."""
    mean, variance = (np.ascontiguousarray(part, np.float32) for part in (models.mean, models.variance))
    return partial(_bhattacharyya, mean, variance, np.array([np.log(own, dtype=float).sum() for own in variance]))


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _bhattacharyya(
    mean: np.ndarray, variance: np.ndarray, log_volume: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    (_, units, dim), size = mean.shape, len(columns)
    table = np.zeros((len(rows), size))
    m, v = np.empty((dim, size), np.float32), np.empty((dim, size), np.float32)
    apart, volume = np.empty(size, np.float32), np.empty(size)
    for u in range(units):
        for j in range(size):
            for d in range(dim):
                m[d, j], v[d, j] = mean[columns[j], u, d], variance[columns[j], u, d]
        for i in range(len(rows)):
            for j in range(size):
                apart[j], volume[j] = 0, 1
            for d in range(dim):
                own_mean, own_variance = mean[rows[i], u, d], variance[rows[i], u, d]
                for j in range(size):
                    both = (own_variance + v[d, j]) * np.float32(0.5)
                    apart[j] += (own_mean - m[d, j]) ** 2 / both
                    volume[j] *= both
            for j in range(size):
                table[i, j] += apart[j] / 8 + np.log(volume[j]) / 2
    for i in range(len(rows)):
        for j in range(size):
            total = table[i, j] - (log_volume[rows[i]] + log_volume[columns[j]]) / 4
            table[i, j] = total / units if total > 1e-9 else 0
    return table
