"""The Gaussians behind the paradigms: one for each group of speakers and each class (Niyogi §3.4)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.space import scatter_of, smooth_variances
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.missing import marginal_log_density

_TRACE = 1e-6  # how much of the pooled Gaussian even an unshrunk one keeps, so that it is always defined


@dataclass(frozen=True)
class GroupGaussians:
    """The Gaussians [group * class], with a group's classes side by side, and the classes' `log_prior` [class]."""

    gaussians: Gaussians
    log_prior: np.ndarray

    @classmethod
    def fit(
        cls, x: np.ndarray, label: np.ndarray, group: np.ndarray, *, speakers: int, shrinkage: float, full: bool
    ) -> Self:
        """Fit to tokens `x` [token, dim], each with a `label` and a `group`, said by so many `speakers`.

        The estimates are MAP: it is as if each group had `shrinkage` more speakers, who say every class as the
        pooled Gaussian has it. A `shrinkage` of 0 gives the thesis's maximum-likelihood estimates.
        """
        dim = x.shape[1]
        cells = Statistics.by_two_keys(x, group, label, (group.max() + 1, label.max() + 1), full=full)
        pooled = cells.total()

        mean_prior_count = shrinkage * (1 + pooled.count / speakers) + _TRACE
        mean = (cells.sum + mean_prior_count[:, None] * pooled.mean) / (cells.count + mean_prior_count)[..., None]

        rank = dim if full else 1  # a variance can be inverted only if it comes from more tokens than this
        pooled_variance = smooth_variances(scatter_of(pooled.variance, pooled.count), pooled.count, shrinkage * rank)
        variance_prior_count = mean_prior_count + shrinkage * rank * dim / 2
        own_share = np.minimum(cells.count / (cells.count + variance_prior_count), 1 - _TRACE)
        if shrinkage == 0:
            own_share[cells.count <= rank] = 0
        own_share = own_share[..., None, None] if full else own_share[..., None]
        variance = own_share * cells.variance + (1 - own_share) * pooled_variance

        gaussians = Gaussians(mean.reshape(-1, dim), variance.reshape(-1, *variance.shape[2:]))
        return cls(gaussians, np.log(pooled.count / len(x)).astype(np.float32))

    def scores(self, x: np.ndarray) -> np.ndarray:
        """Return log p(c)·p(x|S_i,c), [token, group, class]."""
        scores = marginal_log_density(self.gaussians, x).T.reshape(-1, len(self.log_prior), len(x))
        scores += self.log_prior[:, None]
        return scores.transpose(2, 0, 1)
