"""The speaker of an HMnet: a warp, a point z in the speaker space, and a feature transform for what z leaves over.

State s of a speaker sounds like  A x + b ~ Σ_g w_g N(μ_g + W_s z, Σ_g),  where x is measured under the warp.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from tractwise.hmm.hmnet import SPEECH
from tractwise.scorers.warps import Heard
from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics

INDEPENDENCE = 0.15  # a frame counts as this much of an observation of z, as neighbouring frames are alike
TRUST = 0.7  # the share of W z that training takes out, as it knows the transcript and recognition does not
PAUSE_WEIGHT = 0.05  # pauses say little about a speaker
ENOUGH = 1400.0  # frames of speech at which the transform goes half way; with much fewer it stays the identity


class Evidence(NamedTuple):
    """Sums over frames of ξ = (x, 1). They add up across utterances."""

    sum: np.ndarray  # Σ ξ, [state, dim + 1]
    square: np.ndarray  # Σ ξ ξᵀ

    @classmethod
    def of(cls, x: np.ndarray, frame: np.ndarray, state: np.ndarray, weight: np.ndarray, states: int) -> Self:
        """The evidence of frames `x` under sparse posteriors of the states."""
        xi, weight = np.hstack([x, np.ones((len(x), 1), x.dtype)]), weight * frame_weights(state)
        square = (xi.T * np.bincount(frame, weight, len(x)).astype(x.dtype)) @ xi
        return cls(Statistics.weighted(xi, frame, state, weight, states).sum, square.astype(float))

    def plus(self, other: "Evidence | None") -> "Evidence":
        return self if other is None else Evidence(self.sum + other.sum, self.square + other.square)


@dataclass
class Speaker:
    """What a model believes of one speaker. Pass the same one with each utterance, and it sharpens.

    `warp` is their frequencies over the reference speaker's. `z` is their place in the speaker space, with
    `covariance`; both are None before any speech.
    """

    warp: float = 1.0
    z: np.ndarray | None = None
    covariance: np.ndarray | None = field(default=None, repr=False)
    mean: np.ndarray | None = field(default=None, repr=False)  # their mean cepstrum
    transform: np.ndarray | None = field(default=None, repr=False)  # (A, b)
    heard: Heard | None = field(default=None, repr=False)
    evidence: Evidence | None = field(default=None, repr=False)
    spectrum: np.ndarray | None = field(default=None, repr=False)  # sums for a network's mean spectrum
    pace: np.ndarray = field(default_factory=lambda: np.zeros(2), repr=False)  # frames of speech, and phones in them
    cluster: int | None = field(default=None, repr=False)  # in a model with clusters, chosen on `phrases`
    phrases: list = field(default_factory=list, repr=False)

    def infer(self, evidence: Evidence, space: SpeakerSpace, trust: float = 1.0) -> None:
        """Take `evidence` as all there is, and set z and then the transform from it."""
        self.evidence = evidence
        observed = (INDEPENDENCE * evidence.sum).astype(np.float32)
        z, self.covariance = space.posterior(observed[:, -1], observed[:, :-1])
        self.z = (trust * z).astype(np.float32)
        prior = ENOUGH**2 / (evidence.square[-1, -1] + 1)
        self.transform = best_transform(evidence, space.means(self.z), space.variance.mean(0), prior).astype(np.float32)

    def transformed(self, x: np.ndarray) -> np.ndarray:
        """A x + b."""
        return x if self.transform is None else x @ self.transform[:, :-1].T + self.transform[:, -1]


def frame_weights(state: np.ndarray) -> np.ndarray:
    """How much a frame in each of these states counts where speech alone is of interest."""
    return np.where(state < SPEECH, PAUSE_WEIGHT, 1.0)


def best_transform(evidence: Evidence, means: np.ndarray, variance: np.ndarray, prior: float) -> np.ndarray:
    """(A, b) that maximises  n log|A| - ½ Σ |(A x + b - means[state]) / σ|²,  after adding `prior` frames that fit.

    With one σ for all states there is a closed form: whiten x, and solve for each singular value of the rest.
    """
    sigma, dim = np.sqrt(variance), len(variance)
    ideal = np.column_stack([means, np.ones(len(means))])
    moments = prior * ideal.T @ ideal / len(means)
    square = evidence.square + moments + prior * np.diag(np.append(variance, 0))
    cross = means.T @ evidence.sum + moments[:dim]
    n = square[-1, -1]
    x, mu = square[-1, :dim] / n, cross[:, -1] / n
    whiten = np.linalg.inv(np.linalg.cholesky(square[:dim, :dim] / n - np.outer(x, x)))
    u, s, vt = np.linalg.svd((cross[:, :dim] / n - np.outer(mu, x)) / sigma[:, None] @ whiten.T)
    a = sigma[:, None] * (u * (s + np.sqrt(s**2 + 4)) / 2) @ vt @ whiten
    return np.column_stack([a, mu - a @ x])
