"""A speaker with only a few tokens: sum over their labellings, with the speaker integrated out exactly.

Sampling is poor here, as quite different speakers may explain the tokens. And as so little is known, it pays to
remember that speakers come in kinds (men, women, children), so z's prior is split into a few Gaussians.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tractwise.speakers.clustering import kmeans
from tractwise.speakers.space import SpeakerSpace
from tractwise.tokens.calibration import softmax
from tractwise.tokens.sampling import FREEDOM, SLACK, Sampler

_BEAM = 100  # labellings kept after each token: with ten classes, all of them up to three tokens
WIDEN = 1.2


def is_few(x: np.ndarray) -> bool:
    """Whether tokens [token, dim] are few and small enough."""
    return len(x) <= 6 and x.size <= 40


@dataclass(frozen=True)
class Kinds:
    """z is near one of the `centres` [kind, direction], with `covariance` around it."""

    centres: np.ndarray
    covariance: np.ndarray
    log_share: np.ndarray

    @classmethod
    def of(cls, space: SpeakerSpace, z: np.ndarray) -> Self:
        """From the training speakers' z, keeping the mean and covariance of the whole."""
        audible = np.tensordot(z, space.loading, (1, 2)).reshape(len(z), -1)
        kind = kmeans(audible, 3 if len(z) >= 9 else 1)
        size = np.bincount(kind)
        centres = (kind == np.arange(len(size))[:, None]) @ z / (size[:, None] + 1)
        return cls(centres, np.eye(z.shape[1]) - (centres.T * size) @ centres / len(z), np.log(size / len(z)))


def enumerate_labels(
    sampler: Sampler,
    kinds: Kinds,
    x: np.ndarray,
    log_prior: np.ndarray,
    shift: np.ndarray | None = None,
    places: np.ndarray | None = None,
) -> np.ndarray:
    """Probabilities [token, class], for the arguments of `Sampler.draw`. Given their labels, tokens are jointly normal."""
    space, (count, classes), dim = sampler.space, log_prior.shape, x.shape[1]
    loading, noise = space.loading.reshape(classes * dim, -1), np.zeros((classes, dim, classes, dim))
    noise[np.arange(classes), :, np.arange(classes)] = space.variance * WIDEN
    noise = noise.reshape(classes * dim, -1)
    shared = loading @ kinds.covariance @ loading.T + sampler.habit * noise  # between any two of a speaker's tokens
    offset = x[:, None, :, None] - space.means(kinds.centres).transpose(1, 2, 0)
    offset = offset if shift is None else offset - shift[..., None]
    labels, prior = np.zeros((1, 0), int), np.zeros(1)
    for j in range(count):
        step = log_prior[j] + np.zeros((len(labels), 1))
        if places is not None:
            taken = (labels[:, :, None] == np.arange(classes)).sum(1)
            step += np.log((places - taken).clip(0) + SLACK * places + 1e-30)
        parent, child = np.nonzero(np.isfinite(step))
        labels, prior = np.column_stack([labels[parent], child]), prior[parent] + step[parent, child]
        token, feature = np.nonzero(~np.isnan(x[: j + 1]))
        index = labels[:, token] * dim + feature
        pair = index[:, :, None] * len(noise) + index[:, None, :]
        covariance = shared.take(pair) + noise.take(pair) * ((1 - sampler.habit) * (token[:, None] == token))
        away = offset[token, labels[:, token], feature]
        distance = (away * np.linalg.solve(covariance, away)).sum(1)
        fit = np.logaddexp.reduce(kinds.log_share - (FREEDOM + len(token)) / 2 * np.log1p(distance / FREEDOM), 1)
        weight = softmax(prior + sampler.sharpness * (fit - np.linalg.slogdet(covariance)[1] / 2))
        if j < count - 1:
            kept = np.argsort(-weight)[: min(_BEAM, np.count_nonzero(weight > 1e-4 * weight.max()))]
            labels, prior = labels[kept], prior[kept]
    found = np.tensordot(weight, labels[:, :, None] == np.arange(classes), 1)
    return found + 1e-4 * softmax(log_prior)  # about what the beam may have lost
