"""From scores to probabilities that can be believed, judged on speakers whom the scorer has not met."""

import numpy as np

ENOUGH = 4000  # held-out tokens; more would hardly change what they decide


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities along the last axis."""
    p = np.exp(scores - scores.max(-1, keepdims=True))
    return p / p.sum(-1, keepdims=True)


def losses(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each token's negative log probability, capped so that a few wrong labels cannot rule."""
    return -np.log(softmax(scores)[np.arange(len(truth)), truth] + 1e-3 / scores.shape[1])


def best_scale(scores: np.ndarray, truth: np.ndarray, offset: np.ndarray | float = 0.0, most: float = 100.0) -> float:
    """The a ≤ `most` for which softmax(a·scores + offset) best predicts `truth`; near 1 if there is little to go on."""
    log_scale = 0.0
    for step in (2.0, 1.0, 0.5, 0.25, 0.12, 0.06, 0.03):
        near = np.minimum(log_scale + step * np.array([0, -1, 1]), np.log(most))
        log_scale = min(near, key=lambda t: losses(np.exp(t) * scores + offset, truth).sum() + t * t)
    return float(np.exp(log_scale))


def held_out(speaker: np.ndarray, parts: int = 4) -> list[np.ndarray]:
    """Masks [token] that each set aside a share of the speakers (of the tokens, if under three speakers).

    There are only as many as it takes to hold out ENOUGH tokens.
    """
    owner = np.unique(speaker, return_inverse=True)[1]
    if owner.max() < 2:
        owner = np.arange(len(speaker))
    part = np.random.default_rng(0).permutation(owner.max() + 1)[owner] % parts
    masks = [part == k for k in range(part.max() + 1) if part.any()]
    return masks[: -(-ENOUGH * parts // len(speaker))]
