"""What a token's context, such as the neighbouring phones, does to each class's mean and to its prior."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tractwise.speakers.shifts import leave_one_out_shifts
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.arrays import TokenArrays

_SHRINKAGE = 20.0  # tokens of no effect that every estimate starts from
_BACKFITTING_ROUNDS = 3


@dataclass(frozen=True)
class ContextEffects:
    """For each context column, `shifts` [level, class, dim] and `log_odds` [level, class].

    The last level has no effect, and stands for every value that was not seen in training.
    """

    shifts: list[np.ndarray]
    log_odds: list[np.ndarray]

    @classmethod
    def fit(cls, tokens: TokenArrays, label: np.ndarray) -> tuple[Self, np.ndarray]:
        """Fit additive effects by backfitting. Also return the features [token, dim] with the effects taken out."""
        if not tokens.context.size:
            return cls([], []), tokens.x
        classes = label.max() + 1
        columns = tokens.context.T
        residual = tokens.x - Statistics.of(tokens.x, label, classes).mean[label]
        residual -= leave_one_out_shifts(residual, tokens.speaker)

        shifts = [np.zeros((level.max() + 2, classes, residual.shape[1]), np.float32) for level in columns]
        unexplained = residual.copy()
        for _ in range(_BACKFITTING_ROUNDS):
            counts = []
            for shift, level in zip(shifts, columns, strict=True):
                unexplained += shift[level, label]
                cells = Statistics.by_two_keys(unexplained, level, label, (len(shift), classes))
                shift[:] = _shrunk_means(cells)
                unexplained -= shift[level, label]
                counts.append(cells.count)

        prior = np.bincount(label) / len(label)
        log_odds = [np.log((n / prior + _SHRINKAGE) / (n.sum(1, keepdims=True) + _SHRINKAGE)) for n in counts]
        return cls(shifts, log_odds), tokens.x - (residual - unexplained)

    def mean_shift(self, context: np.ndarray) -> np.ndarray | None:
        """Return what to add to the class means, [token, class, dim], for levels [token, column]; None if no column."""
        if not self.shifts:
            return None
        return np.sum([shift[level] for shift, level in zip(self.shifts, context.T, strict=True)], 0)

    def log_prior_shift(self, context: np.ndarray) -> np.ndarray:
        """Return what to add to the log priors, [token, class], for levels [token, column]."""
        return np.sum([odds[level] for odds, level in zip(self.log_odds, context.T, strict=True)], 0)


def _shrunk_means(cells: Statistics) -> np.ndarray:
    """Return the means [level, class, dim], each drawn towards its level's mean, which is drawn towards zero."""
    count = cells.count[..., None]
    level_mean = (cells.sum.sum(1) / (cells.count.sum(1, keepdims=True) + _SHRINKAGE))[:, None]
    return level_mean + (cells.sum - count * level_mean) / (count + _SHRINKAGE)
