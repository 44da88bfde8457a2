"""Adapting Gaussian states to a speaker: a point z in the speaker space, and fMLLR for what z leaves over.

State s of a speaker sounds like  A x + b ~ Σ_g w_g N(μ_g + W_s z, Σ_g),  where x is measured under their warp.
"""

from typing import NamedTuple, Self

import numpy as np

from tractwise.hmm.hmnet import SPEECH
from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics

OBSERVATIONS_PER_FRAME = 0.15  # a frame is less than one observation of z, as neighbouring frames are alike
FMLLR_HALFWAY_FRAMES = 1400.0  # with this much speech the transform goes half way; with far less it is the identity
_PAUSE_WEIGHT = 0.05  # pauses say little about a speaker


class AdaptationStatistics(NamedTuple):
    """Sums over frames of the extended features ξ = (x, 1). They add up across utterances."""

    sum: np.ndarray  # Σ ξ, [state, dim + 1]
    square: np.ndarray  # Σ ξ ξᵀ, [dim + 1, dim + 1]

    @classmethod
    def of(cls, x: np.ndarray, frame: np.ndarray, state: np.ndarray, posterior: np.ndarray, states: int) -> Self:
        """Accumulate features `x` [frame, dim], of which `frame[i]` is in `state[i]` with `posterior[i]`."""
        extended = np.hstack([x, np.ones((len(x), 1), x.dtype)])
        weight = posterior * frame_weights(state)
        weight_of_frame = np.bincount(frame, weight, len(x)).astype(x.dtype)
        square = (extended.T * weight_of_frame) @ extended
        return cls(Statistics.weighted(extended, frame, state, weight, states).sum, square.astype(float))

    @property
    def frames(self) -> float:
        return self.square[-1, -1]

    def plus(self, other: "AdaptationStatistics | None") -> "AdaptationStatistics":
        return self if other is None else AdaptationStatistics(self.sum + other.sum, self.square + other.square)


class Adaptation(NamedTuple):
    """A speaker's place `z` in the space, its `posterior_covariance`, and their transform (A, b) [dim, dim + 1]."""

    z: np.ndarray
    posterior_covariance: np.ndarray
    fmllr: np.ndarray

    @classmethod
    def estimate(cls, statistics: AdaptationStatistics, space: SpeakerSpace, z_share: float = 1.0) -> Self:
        """Estimate z, keep `z_share` of it, and then estimate the transform given that."""
        observed = (OBSERVATIONS_PER_FRAME * statistics.sum).astype(np.float32)
        z, covariance = space.posterior(observed[:, -1], observed[:, :-1])
        z = (z_share * z).astype(np.float32)
        prior_frames = FMLLR_HALFWAY_FRAMES**2 / (statistics.frames + 1)
        fmllr = estimate_fmllr(statistics, space.means(z), space.variance.mean(0), prior_frames)
        return cls(z, covariance, fmllr.astype(np.float32))

    def transformed(self, x: np.ndarray) -> np.ndarray:
        """Return A x + b for features [frame, dim]."""
        return x @ self.fmllr[:, :-1].T + self.fmllr[:, -1]


def frame_weights(state: np.ndarray) -> np.ndarray:
    """Return how much a frame in each of these states counts where speech alone is of interest."""
    return np.where(state < SPEECH, _PAUSE_WEIGHT, 1.0)


def estimate_fmllr(
    statistics: AdaptationStatistics, means: np.ndarray, variance: np.ndarray, prior_frames: float
) -> np.ndarray:
    """Return the (A, b) [dim, dim + 1] that maximises  n log|A| - ½ Σ |(A x + b - means[state]) / σ|².

    `prior_frames` frames that fit the model as it stands are added first. With one σ for all states there is a closed
    form: whiten x, and solve a quadratic for each singular value of its covariance with the means.
    """
    sigma = np.sqrt(variance)
    dim = len(variance)
    extended_means = np.column_stack([means, np.ones(len(means))])
    prior_moments = prior_frames * extended_means.T @ extended_means / len(means)
    square = statistics.square + prior_moments + prior_frames * np.diag(np.append(variance, 0))
    cross = means.T @ statistics.sum + prior_moments[:dim]

    n = square[-1, -1]
    mean_x = square[-1, :dim] / n
    mean_target = cross[:, -1] / n
    covariance = square[:dim, :dim] / n - np.outer(mean_x, mean_x)
    cross_covariance = cross[:, :dim] / n - np.outer(mean_target, mean_x)

    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    u, s, vt = np.linalg.svd(cross_covariance / sigma[:, None] @ whiten.T)
    a = sigma[:, None] * (u * (s + np.sqrt(s**2 + 4)) / 2) @ vt @ whiten
    return np.column_stack([a, mean_target - a @ mean_x])
