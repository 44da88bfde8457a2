"""Temperature scaling: from scores to probabilities that hold for speakers whom the classifier has not met."""

import math
from functools import cache

import numpy as np

HELD_OUT_TOKENS = 4000  # more would hardly change what they decide
_WRONG_LABELS = 1e-3  # the share of held-out labels that are taken to be mistakes
_SEARCH_STEPS = (2.0, 1.0, 0.5, 0.25, 0.12, 0.06, 0.03)  # in the log of the scale


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn log scores into probabilities along the last axis."""
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def log_losses(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return each token's negative log probability of its true class, given `scores` [token, class].

    The loss is capped, so that a few wrong labels cannot rule a sum of them.
    """
    odds = scores - scores.max(1, keepdims=True)
    np.exp(odds, out=odds)
    probability = odds[np.arange(len(truth)), truth] / odds.sum(1)
    return -np.log(probability + _WRONG_LABELS / scores.shape[1])


def best_scale(
    scores: np.ndarray, truth: np.ndarray, offset: np.ndarray | float = 0.0, largest: float = 100.0
) -> float:
    """Return the a ≤ `largest` for which softmax(a·scores + offset) best predicts `truth`.

    A Gaussian prior on log a keeps it near 1 when there are few tokens.
    """

    @cache
    def cost(log_scale: float) -> float:
        return log_losses(np.exp(log_scale) * scores + offset, truth).sum() + log_scale * log_scale

    log_scale = 0.0
    for step in _SEARCH_STEPS:
        candidates = np.minimum(log_scale + step * np.array([0, -1, 1]), np.log(largest))
        log_scale = min(candidates, key=cost)
    return float(np.exp(log_scale))


def held_out_masks(speaker: np.ndarray, folds: int = 4) -> list[np.ndarray]:
    """Return masks [token] that each set aside one fold of the speakers, or of the tokens if under three speakers.

    There are only as many masks as it takes to hold out HELD_OUT_TOKENS.
    """
    owner = np.unique_inverse(speaker).inverse_indices
    if owner.max() < 2:
        owner = np.arange(len(speaker))
    fold = np.random.default_rng(0).permutation(owner.max() + 1)[owner] % folds
    if not fold.any():  # a single token leaves nothing to train on
        return []
    needed = math.ceil(HELD_OUT_TOKENS * folds / len(speaker))
    return [fold == k for k in range(min(fold.max() + 1, needed))]
