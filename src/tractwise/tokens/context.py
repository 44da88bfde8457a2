"""What a token's context, such as the neighbouring phones, does to each class's mean and to its prior."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tractwise.speakers.statistics import Statistics
from tractwise.tokens.columns import Tokens
from tractwise.tokens.representatives import speaker_shifts

_SHRINKAGE = 20.0  # tokens of no effect that every estimate starts from


@dataclass(frozen=True)
class Context:
    """For each column, `shifts` [level, class, dim] and `log_odds` [level, class]. The last level is the unseen one."""

    shifts: list[np.ndarray]
    log_odds: list[np.ndarray]

    @classmethod
    def fit(cls, tokens: Tokens, label: np.ndarray) -> tuple[Self, np.ndarray]:
        """Additive effects by backfitting, each drawn towards one that all classes share; and x without them."""
        if not tokens.context.size:
            return cls([], []), tokens.x
        classes, share = label.max() + 1, np.bincount(label) / len(label)
        rest = tokens.x - Statistics.of(tokens.x, label, classes).mean[label]
        rest -= speaker_shifts(rest, tokens.speaker, leave_out=True)
        shifts = [np.zeros((level.max() + 2, classes, rest.shape[1]), "f4") for level in tokens.context.T]
        left = rest.copy()
        for _ in range(3):
            log_odds = []
            for shift, level in zip(shifts, tokens.context.T, strict=True):
                left += shift[level, label]
                cell = np.arange(len(shift) * classes).reshape(-1, classes)
                cells = Statistics.of(left, cell[level, label], cell.size)[cell]
                n, tokens_in = cells.count[..., None], cells.count.sum(1, keepdims=True)
                shared = (cells.sum.sum(1) / (tokens_in + _SHRINKAGE))[:, None]
                shift[:] = shared + (cells.sum - n * shared) / (n + _SHRINKAGE)
                left -= shift[level, label]
                log_odds.append(np.log((cells.count / share + _SHRINKAGE) / (tokens_in + _SHRINKAGE)))
        return cls(shifts, log_odds), tokens.x - (rest - left)

    def shift(self, context: np.ndarray) -> np.ndarray | None:
        """[token, class, dim] for levels [token, column]."""
        return np.sum([s[level] for s, level in zip(self.shifts, context.T, strict=True)], 0) if self.shifts else None

    def odds(self, context: np.ndarray) -> np.ndarray:
        """[token, class], to add to the log prior."""
        return np.sum([odds[level] for odds, level in zip(self.log_odds, context.T, strict=True)], 0)
