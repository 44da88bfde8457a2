"""Fisher's discriminants and principal components (Niyogi §3.3.2), from the full statistics of units."""

from dataclasses import dataclass

import numpy as np

from tractwise.speakers.statistics import Statistics

_CONSTANT = 1e-8  # a direction with less standardised variance within units than this is taken for rounding error


@dataclass(frozen=True)
class Projection:
    """The linear map `(x - centre) @ matrix`, with `centre` [dim] and `matrix` [dim, output].

    `share` [output] is each output's part of the separation (LDA) or of the variance (PCA).
    """

    centre: np.ndarray
    matrix: np.ndarray
    share: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Project rows [..., dim]; float32 stays float32."""
        dtype = np.result_type(x.dtype, np.float32)
        return (x - self.centre.astype(dtype)) @ self.matrix.astype(dtype)


def lda(statistics: Statistics, dimensions: int) -> Projection:
    """Linear discriminant analysis: the leading solutions of S_between v = λ S_within v.

    Outputs have variance 1 within a unit. Only the first `units - 1` of them can separate the means, and directions
    in which the features are constant are dropped.
    """
    pooled = statistics.total()
    offset = statistics.mean - pooled.mean
    between = (offset.T * statistics.count) @ offset / pooled.count
    scale = np.sqrt(np.maximum(np.diag(pooled.variance), 1e-12))
    within = pooled.variance - between
    variances, axes = _eigen_descending(within / np.outer(scale, scale))
    kept = variances > _CONSTANT
    whitener = axes[:, kept] / np.sqrt(variances[kept]) / scale[:, None]
    separation, axes = _eigen_descending(whitener.T @ between @ whitener)
    return _leading(pooled.mean, whitener @ axes, separation, dimensions)


def pca(statistics: Statistics, dimensions: int) -> Projection:
    """Principal component analysis: the leading eigenvectors of the covariance of all units together."""
    pooled = statistics.total()
    variances, axes = _eigen_descending(pooled.variance)
    return _leading(pooled.mean, axes, variances, dimensions)


def _eigen_descending(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a symmetric matrix's eigenvalues, largest first and none below zero, and its eigenvectors as columns."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1].clip(0), vectors[:, ::-1]


def _leading(centre: np.ndarray, axes: np.ndarray, values: np.ndarray, dimensions: int) -> Projection:
    """Build the projection on the first `dimensions` of `axes` [dim, axis], whose eigenvalues are `values`."""
    axes = axes[:, :dimensions]
    largest = axes[np.abs(axes).argmax(0), np.arange(axes.shape[1])]  # fixes the signs, which LAPACK leaves open
    return Projection(centre, axes * np.sign(largest), values[:dimensions] / max(values.sum(), 1e-300))
