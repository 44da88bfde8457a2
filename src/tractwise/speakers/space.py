"""The speaker as a point: a unit u of a speaker at z ~ N(0, I) sounds like N(m_u + W_u z, S_u)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.statistics import Statistics


@dataclass(frozen=True)
class SpeakerSpace:
    """`mean` m is [unit, dim], `loading` W is [unit, dim, direction], `variance` S is as in `Gaussians`."""

    mean: np.ndarray
    loading: np.ndarray
    variance: np.ndarray

    @classmethod
    def fit(
        cls,
        statistics: Statistics,
        directions: int,
        *,
        shrinkage: float | None = None,
        smoothing: float = 5.0,
        iterations: int = 8,
    ) -> Self:
        """Fit by EM to the statistics of [speaker, unit], with at most `directions` directions.

        Each W_u is drawn towards a W shared by all units, as if by `shrinkage` observations (None: as many as
        the data suggest), and each S_u towards the units' average, as if by `smoothing` observations.
        The squares are only added up, so they may come already summed, as [1, unit, ...].
        """
        pooled = statistics.total()
        count, units, dim = statistics.count, *pooled.sum.shape
        centre = np.where(pooled.count[:, None] > 0, pooled.mean, pooled.total().mean)
        offset = (statistics.sum - count[..., None] * centre).reshape(len(count), -1)
        scatter = (pooled.variance.T * pooled.count).T
        z = _principal_speakers(count, offset, smooth_variances(scatter, pooled.count, smoothing), directions)
        size, strength = z.shape[1], shrinkage or 10.0
        doubt = np.zeros((len(z), size, size))
        for _ in range(iterations):
            # Regress each unit on z, with the ridge pulling towards the shared W.
            z_mean = count.T @ z / np.maximum(pooled.count, 1e-10)[:, None]
            zz = (count.T @ (doubt + _outer(z)).reshape(len(z), -1)).reshape(units, size, size)
            zz -= pooled.count[:, None, None] * _outer(z_mean)
            xz = (offset.T @ z).reshape(units, dim, size)
            inverse = np.linalg.inv(zz + strength * np.eye(size))
            shared = (xz @ inverse).sum(0) @ np.linalg.pinv((zz @ inverse).sum(0), hermitian=True)
            unexplained = xz - shared @ zz
            own = unexplained @ inverse
            loading = shared + own
            explained = _product(xz, shared[None], pooled.full) + _product(loading, unexplained, pooled.full)
            variance = smooth_variances(scatter - explained, pooled.count, smoothing)
            space = cls(centre - np.einsum("udk,uk->ud", loading, z_mean), loading, variance)
            if shrinkage is None and size:  # MacKay's evidence update
                determined = dim * max(np.einsum("ukl,ulk->", zz, inverse) - size, 1e-3)
                strength = float(np.clip(determined / max((own * _solve(variance, own)).sum(), 1e-10), 0.1, 1e6))
            z, doubt = space.posterior(count, statistics.sum)
            # Keeping the speakers at zero mean and unit covariance makes EM converge in a few steps.
            middle = z.mean(0)
            root = np.linalg.cholesky(doubt.mean(0) + _outer(z - middle).mean(0))
            back = np.linalg.inv(root)
            z, doubt = (z - middle) @ back.T, back @ doubt @ back.T
        return cls(space.means(middle), loading @ root, variance)

    @property
    def directions(self) -> int:
        return self.loading.shape[2]

    @cached_property
    def gain(self) -> np.ndarray:
        """S_u⁻¹ W_u, [unit, dim, direction]."""
        return _solve(self.variance, self.loading)

    @cached_property
    def information(self) -> np.ndarray:
        """W_uᵀ S_u⁻¹ W_u, [unit, direction, direction]: what one observation adds to the precision of z."""
        return self.loading.mT @ self.gain

    def posterior(self, count: np.ndarray, total: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean [..., direction] and covariance of z, given counts [..., unit] and sums [..., unit, dim]."""
        precision = np.eye(self.directions) + np.tensordot(count, self.information, 1)
        pull = np.tensordot(total, self.gain, 2) - count @ np.einsum("ud,udk->uk", self.mean, self.gain)
        covariance = np.linalg.inv(precision)
        return (covariance @ pull[..., None])[..., 0], covariance

    def means(self, z: np.ndarray) -> np.ndarray:
        """m_u + W_u z, [..., unit, dim], for z [..., direction]."""
        return self.mean + np.tensordot(z, self.loading, (-1, -1))

    def gaussians(self, z: np.ndarray, covariance: np.ndarray | None = None) -> Gaussians:
        """One speaker's units, widened by the `covariance` of z if given. Zero and the identity give anyone's."""
        if covariance is None:
            return Gaussians(self.means(z), self.variance)
        spread = _product(self.loading @ covariance, self.loading, self.variance.ndim == 3)
        return Gaussians(self.means(z), self.variance + spread)


def smooth_variances(scatter: np.ndarray, count: np.ndarray, smoothing: float) -> np.ndarray:
    """Each unit's scatter over its count, after adding `smoothing` observations of the average unit."""
    average = scatter.sum(0) / count.sum()
    diagonal = np.diag(average) if average.ndim == 2 else average
    if average.ndim == 2:  # with hardly more observations than dimensions, correlations are not to be trusted
        average = average + (np.diag(diagonal) - average) * min(1, len(diagonal) / count.sum()) ** 2
    floor = 1e-6 * diagonal.clip(0) + 1e-8
    variance = ((scatter + smoothing * average).T / np.maximum(count + smoothing, 1e-10)).T
    return variance + (np.diag(floor) if average.ndim == 2 else floor)


def _principal_speakers(count: np.ndarray, offset: np.ndarray, variance: np.ndarray, directions: int) -> np.ndarray:
    """A first z: the principal components of the speakers' standardised offsets."""
    scale = np.sqrt(np.einsum("udd->ud", variance) if variance.ndim == 3 else variance)
    weight = np.sqrt(count.mean(0))[:, None] / scale
    rows = (offset.reshape(*count.shape, -1) * weight / (count + 1 + count.mean(0) / 4)[..., None]).reshape(
        offset.shape
    )
    rows -= rows.mean(0)
    size = min(directions, len(rows) - 1, rows.shape[1])
    if len(rows) > rows.shape[1]:
        return np.linalg.svd(rows, full_matrices=False)[0][:, :size] * np.sqrt(len(rows))
    return np.linalg.eigh(rows @ rows.T)[1][:, ::-1][:, :size] * np.sqrt(len(rows))


def _outer(rows: np.ndarray) -> np.ndarray:
    return rows[:, :, None] * rows[:, None, :]


def _product(a: np.ndarray, b: np.ndarray, full: bool) -> np.ndarray:
    """The symmetric part of a bᵀ, or only its diagonal."""
    if not full:
        return (a * b).sum(-1)
    product = a @ b.mT
    return (product + product.mT) / 2


def _solve(variance: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.linalg.solve(variance, columns) if variance.ndim == 3 else columns / variance[..., None]
