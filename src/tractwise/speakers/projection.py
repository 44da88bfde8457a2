"""Fisher's discriminants and principal components (Niyogi §3.3.2), from the full statistics of units."""

from dataclasses import dataclass

import numpy as np

from tractwise.speakers.statistics import Statistics


@dataclass(frozen=True)
class Projection:
    """`(x - centre) @ matrix`. `share` is each output's part of the separation (LDA) or of the variance (PCA)."""

    centre: np.ndarray
    matrix: np.ndarray
    share: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Project rows [..., dim]; float32 stays float32."""
        kind = np.result_type(x.dtype, np.float32)
        return (x - self.centre.astype(kind)) @ self.matrix.astype(kind)


def lda(statistics: Statistics, dimensions: int) -> Projection:
    """The leading solutions of S_between v = λ S_within v, scaled to unit variance within a unit.

    Beyond one fewer than the number of units, outputs separate no means. Constant directions are dropped.
    """
    pooled = statistics.total()
    offset = statistics.mean - pooled.mean
    between = (offset.T * statistics.count) @ offset / pooled.count
    scale = np.sqrt(np.maximum(np.diag(pooled.variance), 1e-12))
    spread, axes = _descending((pooled.variance - between) / np.outer(scale, scale))
    kept = spread > 1e-8
    whiten = axes[:, kept] / np.sqrt(spread[kept]) / scale[:, None]
    separation, axes = _descending(whiten.T @ between @ whiten)
    return _leading(pooled.mean, whiten @ axes, separation, dimensions)


def pca(statistics: Statistics, dimensions: int) -> Projection:
    """The leading eigenvectors of the covariance of all units together."""
    pooled = statistics.total()
    spread, axes = _descending(pooled.variance)
    return _leading(pooled.mean, axes, spread, dimensions)


def _descending(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1].clip(0), vectors[:, ::-1]


def _leading(centre: np.ndarray, axes: np.ndarray, values: np.ndarray, dimensions: int) -> Projection:
    axes = axes[:, :dimensions]
    largest = axes[np.abs(axes).argmax(0), np.arange(axes.shape[1])]  # fixes the signs, which LAPACK leaves open
    return Projection(centre, axes * np.sign(largest), values[:dimensions] / max(values.sum(), 1e-300))
