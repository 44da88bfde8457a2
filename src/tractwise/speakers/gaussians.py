"""Gaussian densities of many units, scored by one matrix product."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Gaussians:
    """`mean` is [unit, dim]; `variance` is [unit, dim], or [unit, dim, dim] for full covariances.

    Scoring is in float32, so features should be roughly centred and of unit scale.
    """

    mean: np.ndarray
    variance: np.ndarray

    @property
    def full(self) -> bool:
        return self.variance.ndim > self.mean.ndim

    def __getitem__(self, index: Any) -> "Gaussians":
        return Gaussians(self.mean[index], self.variance[index])

    def expand(self, x: np.ndarray) -> np.ndarray:
        """[1, x, products of x] for each row: a log density is linear in these."""
        x = np.asarray(x, np.float32)
        if self.full:
            i, j = np.triu_indices(x.shape[1])
            products = x[:, i] * x[:, j]
        else:
            products = x * x
        return np.hstack([np.ones((len(x), 1), np.float32), x, products])

    @cached_property
    def coefficients(self) -> np.ndarray:
        """[unit, term]: the weights of `expand`'s terms."""
        dim = self.mean.shape[1]
        if self.full:
            precision = np.linalg.inv(self.variance)
            i, j = np.triu_indices(dim)
            linear = np.einsum("ude,ue->ud", precision, self.mean)
            quadratic, log_volume = precision[:, i, j] * np.where(i == j, 1, 2), np.linalg.slogdet(self.variance)[1]
        else:
            linear, quadratic, log_volume = self.mean / self.variance, 1 / self.variance, np.log(self.variance).sum(1)
        constant = -(dim * np.log(2 * np.pi) + log_volume + (linear * self.mean).sum(1)) / 2
        return np.hstack([constant[:, None], linear, -quadratic / 2], dtype=np.float32)

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """[row, unit] for rows `x`."""
        return self.expand(x) @ self.coefficients.T
