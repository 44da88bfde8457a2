"""The speaker of an HMnet: a warp, a point z in the speaker space, and a feature transform for what z leaves over.

State s of a speaker sounds like  A x + b ~ Σ_g w_g N(μ_g + W_s z, Σ_g),  where x is measured under the warp.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from tractwise.hmm.hmnet import SPEECH
from tractwise.hmm.mixtures import Mixtures
from tractwise.hmm.warps import Heard
from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics

INDEPENDENCE = 0.15  # a frame counts as this much of an observation of z, as neighbouring frames are alike
TRANSFORM_PRIOR = 600.0  # frames of the reference speaker that hold the transform near the identity
PAUSE_WEIGHT = 0.05  # pauses say little about a speaker


class Evidence(NamedTuple):
    """Sums over frames, with ξ = (x, 1) and μ the mean of the frame's Gaussian. They add up across utterances."""

    sum: np.ndarray  # Σ ξ, [state, dim + 1]
    residual: np.ndarray  # Σ (x - μ), [state, dim]
    square: np.ndarray  # Σ ξ ξᵀ
    cross: np.ndarray  # Σ μ ξᵀ

    @classmethod
    def of(cls, mixtures: Mixtures, x: np.ndarray, frame: np.ndarray, gaussian: np.ndarray, weight: np.ndarray) -> Self:
        """The evidence of frames `x` under sparse posteriors of the Gaussians."""
        state, states = mixtures.state[gaussian], len(mixtures.first) - 1
        weight = weight * frame_weights(state)
        xi = np.hstack([x, np.ones((len(x), 1), x.dtype)])
        target = Statistics.weighted(mixtures.gaussians.mean, gaussian, frame, weight, len(x))
        total = Statistics.weighted(xi, frame, state, weight, states).sum
        expected = Statistics.weighted(mixtures.gaussians.mean, gaussian, state, weight, states).sum
        square, cross = (xi.T * target.count.astype(x.dtype)) @ xi, target.sum.T.astype(x.dtype) @ xi
        return cls(total, total[:, :-1] - expected, square.astype(float), cross.astype(float))

    def plus(self, other: "Evidence | None") -> "Evidence":
        return self if other is None else Evidence(*(a + b for a, b in zip(self, other, strict=True)))

    @property
    def count(self) -> np.ndarray:
        return self.sum[:, -1]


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

    def infer(self, evidence: Evidence, mixtures: Mixtures, space: SpeakerSpace) -> None:
        """Take `evidence` as all there is, and set z and then the transform from it."""
        self.evidence = evidence
        self.z, self.covariance = space.posterior(INDEPENDENCE * evidence.count, INDEPENDENCE * evidence.residual)
        moved = evidence._replace(cross=evidence.cross + self.offsets(space).T @ evidence.sum)
        self.transform = best_transform(moved, mixtures, TRANSFORM_PRIOR).astype(np.float32)

    def offsets(self, space: SpeakerSpace) -> np.ndarray:
        """W_s z, [state, dim]."""
        assert self.z is not None
        return space.loading @ self.z.astype(space.loading.dtype)

    def transformed(self, x: np.ndarray) -> np.ndarray:
        """A x + b."""
        return x if self.transform is None else x @ self.transform[:, :-1].T + self.transform[:, -1]


def frame_weights(state: np.ndarray) -> np.ndarray:
    """How much a frame in each of these states counts where speech alone is of interest."""
    return np.where(state < SPEECH, PAUSE_WEIGHT, 1.0)


def best_transform(evidence: Evidence, mixtures: Mixtures, prior: float) -> np.ndarray:
    """(A, b) that maximises  n log|A| - ½ Σ |(A x + b - μ) / σ|²,  after adding `prior` frames of the model's own.

    With one σ for all Gaussians there is a closed form: whiten x, and solve for each singular value of the rest.
    """
    variance, moments = mixtures.moments
    sigma, dim = np.sqrt(variance), len(variance)
    square = evidence.square + prior * (moments + np.diag(np.append(variance, 0)))
    cross = evidence.cross + prior * moments[:dim]
    n = square[-1, -1]
    x, mu = square[-1, :dim] / n, cross[:, -1] / n
    whiten = np.linalg.inv(np.linalg.cholesky(square[:dim, :dim] / n - np.outer(x, x)))
    u, s, vt = np.linalg.svd((cross[:, :dim] / n - np.outer(mu, x)) / sigma[:, None] @ whiten.T)
    a = sigma[:, None] * (u * (s + np.sqrt(s**2 + 4)) / 2) @ vt @ whiten
    return np.column_stack([a, mu - a @ x])
