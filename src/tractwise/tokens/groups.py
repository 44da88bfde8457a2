"""The Gaussians behind the paradigms: one for each group of speakers and each class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.space import smooth_variances
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.missing import log_density


@dataclass(frozen=True)
class GroupGaussians:
    """A Gaussian for each group and class, in that order, and the classes' log priors."""

    gaussians: Gaussians
    log_prior: np.ndarray

    @classmethod
    def fit(
        cls, x: np.ndarray, label: np.ndarray, group: np.ndarray, speakers: int, shrinkage: float, full: bool
    ) -> Self:
        """Each group's class starts from the pooled one, as if `shrinkage` more speakers had said it that way."""
        classes, groups, dim = label.max() + 1, group.max() + 1, x.shape[1]
        cells = Statistics.of(x, group * classes + label, groups * classes, full=full)
        cells = cells[np.arange(groups * classes).reshape(groups, classes)]
        pooled, needed = cells.total(), dim if full else 1  # tokens that a variance needs
        pooled_variance = smooth_variances((pooled.variance.T * pooled.count).T, pooled.count, shrinkage * needed)
        extra = shrinkage * (1 + pooled.count / speakers) + 1e-6
        mean = (cells.sum + extra[:, None] * pooled.mean) / (cells.count + extra)[..., None]
        # Even unshrunk, a cell with too few tokens for a variance takes the pooled one.
        extra = extra + shrinkage * needed * dim / 2
        own = np.where(cells.count > needed * (shrinkage == 0), cells.count / (cells.count + extra), 0)
        own = np.minimum(own, 1 - 1e-6).reshape(*own.shape, *[1] * (1 + full))
        variance = own * cells.variance + (1 - own) * pooled_variance
        gaussians = Gaussians(mean.reshape(-1, dim), variance.reshape(-1, *variance.shape[2:]))
        return cls(gaussians, np.log(pooled.count / len(x)).astype(np.float32))

    def scores(self, x: np.ndarray) -> np.ndarray:
        """log p(c)·p(x|S_i,c), [token, group, class]."""
        scores = log_density(self.gaussians, x).T.reshape(-1, len(self.log_prior), len(x))
        scores += self.log_prior[:, None]
        return scores.transpose(2, 0, 1)
