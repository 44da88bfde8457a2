"""The speaker space, a factor analysis of speakers in the manner of eigenvoices.

A speaker is a point z ~ N(0, I), and their observations of a unit u are distributed as N(m_u + W_u z, S_u).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.statistics import Statistics

_FIRST_SHRINKAGE = 10.0  # observations; where the evidence update starts
_SHRINKAGE_RANGE = (0.1, 1e6)  # from units that hardly share a loading to units that all have the same one


@dataclass(frozen=True)
class SpeakerSpace:
    """`mean` m is [unit, dim], `loading` W is [unit, dim, direction], and `variance` S is as in `Gaussians`."""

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
        """Fit a space of at most `directions` directions to the statistics of [speaker, unit], by EM.

        Each W_u is drawn towards a loading that all units share, as if by `shrinkage` observations (None: as many as
        the data suggest). Each S_u is drawn towards the units' average, as if by `smoothing` observations.
        Only the speakers' total of the squares is used, so they may come already summed, as [1, unit, ...].
        """
        count = statistics.count
        pooled = statistics.total()
        centre = np.where(pooled.count[:, None] > 0, pooled.mean, pooled.total().mean)
        centred_sums = (statistics.sum - count[..., None] * centre).reshape(len(count), -1)
        scatter = scatter_of(pooled.variance, pooled.count)

        z = _initial_positions(count, centred_sums, smooth_variances(scatter, pooled.count, smoothing), directions)
        directions = z.shape[1]
        z_covariance = np.zeros((len(z), directions, directions))
        ridge = shrinkage or _FIRST_SHRINKAGE
        for _ in range(iterations):
            # M step: the loadings and variances, given the speakers.
            regression = _regress(count, pooled, centred_sums, z, z_covariance, ridge)
            variance = smooth_variances(scatter - regression.explained_scatter, pooled.count, smoothing)
            mean = centre - np.einsum("udk,uk->ud", regression.loading, regression.z_mean)
            space = cls(mean, regression.loading, variance)
            if shrinkage is None and directions:
                ridge = _ridge_by_evidence(regression, variance)

            # E step: the speakers, given the model.
            z, z_covariance = space.posterior(count, statistics.sum)

            # Minimum-divergence step: with the speakers at zero mean and unit covariance, EM needs few iterations.
            origin = z.mean(0)
            cholesky = np.linalg.cholesky(z_covariance.mean(0) + _outer(z - origin).mean(0))
            whitener = np.linalg.inv(cholesky)
            z = (z - origin) @ whitener.T
            z_covariance = whitener @ z_covariance @ whitener.T
        return cls(space.means(origin), space.loading @ cholesky, space.variance)

    @property
    def directions(self) -> int:
        """The length of z."""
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
        """Return the mean [..., direction] and covariance of z, given counts [..., unit] and sums [..., unit, dim].

        The precision is I + Σ n_u W_uᵀ S_u⁻¹ W_u, and the mean is its inverse times Σ W_uᵀ S_u⁻¹ (sum_u - n_u m_u).
        """
        precision = np.eye(self.directions) + np.tensordot(count, self.information, 1)
        projected = np.tensordot(total, self.gain, 2) - count @ np.einsum("ud,udk->uk", self.mean, self.gain)
        covariance = np.linalg.inv(precision)
        return (covariance @ projected[..., None])[..., 0], covariance

    def means(self, z: np.ndarray) -> np.ndarray:
        """Return m_u + W_u z, [..., unit, dim], for z [..., direction]."""
        return self.mean + np.tensordot(z, self.loading, (-1, -1))

    def gaussians(self, z: np.ndarray, covariance: np.ndarray | None = None) -> Gaussians:
        """Return the Gaussians of the speaker at `z`, widened by the `covariance` of z if it is given.

        With z at zero and the identity for its covariance, they are those of an unknown speaker.
        """
        if covariance is None:
            return Gaussians(self.means(z), self.variance)
        widening = _symmetric_product(self.loading @ covariance, self.loading, full=self.variance.ndim == 3)
        return Gaussians(self.means(z), self.variance + widening)


def scatter_of(variance: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Return each unit's sum of squared deviations, from its variance or covariance matrix and its `count` [unit]."""
    return (variance.T * count).T


def smooth_variances(scatter: np.ndarray, count: np.ndarray, smoothing: float) -> np.ndarray:
    """Divide each unit's scatter by its count, after adding `smoothing` observations of the average unit.

    `scatter` and the result are [unit, dim], or [unit, dim, dim] for full covariances. The result can be inverted.
    """
    average = scatter.sum(0) / count.sum()
    full = average.ndim == 2
    diagonal = np.diag(average) if full else average
    floor = 1e-6 * diagonal.clip(0) + 1e-8
    if full:
        # With hardly more observations than dimensions, correlations are not to be trusted.
        distrust = min(1, len(diagonal) / count.sum()) ** 2
        average = average + (np.diag(diagonal) - average) * distrust
        floor = np.diag(floor)
    variance = ((scatter + smoothing * average).T / np.maximum(count + smoothing, 1e-10)).T
    return variance + floor


class _Regression(NamedTuple):
    """A ridge regression of each unit's observations on z."""

    loading: np.ndarray  # W_u, [unit, dim, direction]
    own_loading: np.ndarray  # W_u less the loading that all units share
    z_mean: np.ndarray  # the mean of z over the unit's observations, [unit, direction]
    explained_scatter: np.ndarray  # the part of each unit's scatter that z accounts for
    effective_directions: float  # how many columns of all the units' loadings the data determine, and not the ridge


def _regress(
    count: np.ndarray,
    pooled: Statistics,
    centred_sums: np.ndarray,
    z: np.ndarray,
    z_covariance: np.ndarray,
    ridge: float,
) -> _Regression:
    """Regress each unit on z, with a ridge that pulls its loading towards a shared one, which is estimated too.

    `count` is [speaker, unit], `pooled` is [unit], and `centred_sums` is [speaker, unit * dim].
    """
    units, dim = pooled.sum.shape
    speakers, directions = z.shape
    z_mean = count.T @ z / np.maximum(pooled.count, 1e-10)[:, None]
    second_moment = (z_covariance + _outer(z)).reshape(speakers, -1)
    zz = (count.T @ second_moment).reshape(units, directions, directions)  # Σ z zᵀ over a unit's observations
    zz -= pooled.count[:, None, None] * _outer(z_mean)
    xz = (centred_sums.T @ z).reshape(units, dim, directions)  # Σ x zᵀ likewise

    inverse = np.linalg.inv(zz + ridge * np.eye(directions))
    shared_loading = (xz @ inverse).sum(0) @ np.linalg.pinv((zz @ inverse).sum(0), hermitian=True)
    residual_xz = xz - shared_loading @ zz
    own_loading = residual_xz @ inverse
    loading = shared_loading + own_loading

    explained_by_shared = _symmetric_product(xz, shared_loading[None], pooled.full)
    explained = explained_by_shared + _symmetric_product(loading, residual_xz, pooled.full)
    return _Regression(loading, own_loading, z_mean, explained, np.einsum("ukl,ulk->", zz, inverse))


def _ridge_by_evidence(regression: _Regression, variance: np.ndarray) -> float:
    """MacKay's evidence update: the number of well-determined parameters, over their squared size."""
    own = regression.own_loading
    _, dim, directions = own.shape
    determined = dim * max(regression.effective_directions - directions, 1e-3)  # the shared loading takes its part
    squared_size = max((own * _solve(variance, own)).sum(), 1e-10)
    return float(np.clip(determined / squared_size, *_SHRINKAGE_RANGE))


def _initial_positions(
    count: np.ndarray, centred_sums: np.ndarray, variance: np.ndarray, directions: int
) -> np.ndarray:
    """Return a first z [speaker, direction]: the principal components of the speakers' standardised mean offsets."""
    deviation = np.sqrt(np.einsum("udd->ud", variance) if variance.ndim == 3 else variance)
    usual_count = count.mean(0)
    weight = np.sqrt(usual_count)[:, None] / deviation
    padded_count = count + 1 + usual_count / 4  # draws the offset of a unit that was seldom said towards zero
    offsets = centred_sums.reshape(*count.shape, -1) * weight / padded_count[..., None]
    offsets = offsets.reshape(centred_sums.shape)
    offsets -= offsets.mean(0)

    speakers, width = offsets.shape
    directions = min(directions, speakers - 1, width)
    if speakers > width:
        components = np.linalg.svd(offsets, full_matrices=False).U
    else:
        components = np.linalg.eigh(offsets @ offsets.T).eigenvectors[:, ::-1]
    return components[:, :directions] * np.sqrt(speakers)


def _outer(rows: np.ndarray) -> np.ndarray:
    """Return each row's outer product with itself."""
    return rows[:, :, None] * rows[:, None, :]


def _symmetric_product(a: np.ndarray, b: np.ndarray, full: bool) -> np.ndarray:
    """Return the symmetric part of a bᵀ if `full`, and otherwise only its diagonal."""
    if not full:
        return (a * b).sum(-1)
    product = a @ b.mT
    return (product + product.mT) / 2


def _solve(variance: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return S_u⁻¹ times `columns` [unit, dim, column], for diagonal or full S."""
    return np.linalg.solve(variance, columns) if variance.ndim == 3 else columns / variance[..., None]
