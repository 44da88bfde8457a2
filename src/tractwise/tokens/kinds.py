"""What to expect of a speaker who has said little: they are of some kind (a man, a woman, a child), and not unusual."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tractwise.speakers.clustering import kmeans
from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.columns import Tokens
from tractwise.tokens.sampling import Sampler

FREEDOM = 16.0  # Student's ν, for all of a speaker's tokens together
_SPEAKERS = 300  # more would hardly change the fit


@dataclass(frozen=True)
class Kinds:
    """A speaker's class means, end to end, lie around `mean` [kind] with `covariance`. A token adds `noise` [class].

    Each kind has a `scale` for both variances, as children are less regular than adults.
    """

    mean: np.ndarray
    covariance: np.ndarray
    noise: np.ndarray
    scale: np.ndarray
    log_share: np.ndarray

    @classmethod
    def fit(cls, sampler: Sampler, tokens: Tokens, label: np.ndarray) -> Self:
        """By EM, starting from the sampler's space."""
        space, classes, speakers = sampler.space, label.max() + 1, tokens.speaker.max() + 1
        cell = np.arange(speakers * classes).reshape(speakers, classes)
        own = Statistics.of(tokens.x, cell[tokens.speaker, label], cell.size)[cell[:: -(-speakers // _SPEAKERS)]]
        loading, noise = space.loading.reshape(space.mean.size, -1), (1 - sampler.habit) * space.variance
        means = space.mean.ravel() + space.posterior(own.count, own.sum)[0] @ loading.T
        kind = kmeans(means, int(np.clip(len(means) // 5, 1, 3)))
        size, heard = np.bincount(kind), np.count_nonzero(own.count, 1) * noise.shape[1]
        average = (kind == np.arange(len(size))[:, None]) / size[:, None]
        mean, scale = average @ means, np.ones(len(size))
        covariance = loading @ loading.T + _blocks(sampler.habit * space.variance)
        information = _blocks(own.count[..., None, None] * np.linalg.inv(noise))
        for _ in range(5):
            doubt = np.linalg.solve(np.eye(len(covariance)) + covariance @ information, covariance)
            away = own.mean.reshape(len(kind), -1) - mean[kind]
            pull = np.einsum("sde,se->sd", information, away)
            rest = np.einsum("sde,se->sd", doubt, pull)
            distance = (pull * (away - rest)).sum(1) + 1e-9
            weight = (FREEDOM + heard) / (FREEDOM * scale[kind] + distance)
            mean = mean + (average * weight) @ rest / (average @ weight)[:, None]
            scatter = (rest.T * weight) @ rest / max(len(kind) - len(size), 1) + doubt.mean(0)
            covariance = _smoothed(scatter, space.mean, len(kind))
            irregularity = (average @ distance) / (average @ heard) * heard.sum() / distance.sum()
            scale = (size * irregularity + 3) / (size + 3)
        unmet = np.tile(unmet_shifts(space, speakers), (classes, classes))
        return cls(mean, covariance * (1 + len(size) / len(kind)) + unmet, noise, scale, np.log(size))


def unmet_shifts(space: SpeakerSpace, speakers: int) -> np.ndarray:
    """The covariance [dim, dim] of shifts to allow for, as a few training speakers cannot show all that there are."""
    return 3 / (speakers + 1) * space.variance.mean(0)


def _blocks(blocks: np.ndarray) -> np.ndarray:
    """Block-diagonal matrices, from [..., class, dim, dim]."""
    *leading, classes, dim, _ = blocks.shape
    return np.einsum("cb,...cde->...cdbe", np.eye(classes), blocks).reshape(*leading, classes * dim, -1)


def _smoothed(covariance: np.ndarray, mean: np.ndarray, speakers: int) -> np.ndarray:
    """Drawn towards speakers who shift and stretch the plane of the class means, and else move each class by itself."""
    classes, dim = mean.shape
    plane = np.linalg.svd(mean - mean.mean(0), full_matrices=False)[0][:, : min(2, classes // 4)]
    hat = 1 / classes + plane @ plane.T
    affine, other = np.kron(hat, np.eye(dim)), np.kron(np.eye(classes) - hat, np.eye(dim))
    alone = np.einsum("cdce->cde", (other @ covariance @ other).reshape(classes, dim, classes, dim))
    alone = _blocks(alone / (1 - np.diag(hat)).clip(0.1)[:, None, None])
    plain = affine @ covariance @ affine + other @ alone @ other
    return (speakers * covariance + 5 * classes * plain) / (speakers + 5 * classes)
