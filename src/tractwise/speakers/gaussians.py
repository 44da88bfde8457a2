"""Gaussian densities of many units, scored by one matrix product."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tractwise.speakers.statistics import Index


@dataclass(frozen=True)
class Gaussians:
    """`mean` is [unit, dim]; `variance` is [unit, dim], or [unit, dim, dim] for full covariances.

    Scoring is in float32, so features should be roughly centred and of unit scale.
    """

    mean: np.ndarray
    variance: np.ndarray

    @property
    def full(self) -> bool:
        """Whether the covariances are whole matrices, and not only their diagonals."""
        return self.variance.ndim > self.mean.ndim

    def __getitem__(self, index: Index) -> "Gaussians":
        return Gaussians(self.mean[index], self.variance[index])

    def expand(self, x: np.ndarray, dtype: type = np.float32) -> np.ndarray:
        """Expand rows [row, dim] to the terms [row, term] in which a log density is linear: 1, x and x's products."""
        x = np.asarray(x, dtype)
        if not self.full:
            return np.hstack([np.ones((len(x), 1), dtype), x, x * x])
        # With rows running fastest in memory, the products of the upper triangle are made a whole strip at a time.
        rows, dim = x.shape
        terms: np.ndarray = np.empty((1 + dim + dim * (dim + 1) // 2, rows), dtype)
        terms[0] = 1
        features = terms[1 : 1 + dim]
        features[:] = x.T
        first = 1 + dim
        for d in range(dim):
            np.multiply(features[d], features[d:], out=terms[first : first + dim - d])
            first += dim - d
        return terms.T

    @cached_property
    def coefficients(self) -> np.ndarray:
        """The weights [unit, term] that turn the terms of `expand` into log densities."""
        dim = self.mean.shape[1]
        if self.full:
            precision = np.linalg.inv(self.variance)
            i, j = np.triu_indices(dim)
            linear = np.einsum("ude,ue->ud", precision, self.mean)
            quadratic = precision[:, i, j] * np.where(i == j, 1, 2)  # x_i x_j stands for x_j x_i too
            log_determinant = np.linalg.slogdet(self.variance).logabsdet
        else:
            linear = self.mean / self.variance
            quadratic = 1 / self.variance
            log_determinant = np.log(self.variance).sum(1)
        constant = -(dim * np.log(2 * np.pi) + log_determinant + (linear * self.mean).sum(1)) / 2
        return np.hstack([constant[:, None], linear, -quadratic / 2], dtype=np.float32)

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """Return the log density [row, unit] of each row of `x` [row, dim] under each Gaussian."""
        return self.expand(x) @ self.coefficients.T
