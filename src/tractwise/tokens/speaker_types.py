"""The prior for a speaker who has said little: a mixture over types of speaker, such as men, women and children.

A speaker is here the supervector of their class means, set end to end. Within a type, the supervector and the
tokens' noise together follow one Student's t.
"""

import math
from typing import NamedTuple

import numpy as np

from tractwise.speakers.clustering import kmeans
from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics
from tractwise.speakers.student import student_weight
from tractwise.tokens.arrays import TokenArrays
from tractwise.tokens.sampler import Sampler

SPEAKER_DEGREES_OF_FREEDOM = 16  # Student's ν, for all of a speaker's tokens together
_MOST_SPEAKERS = 300  # more would hardly change the fit
_MOST_TYPES = 3
_SPEAKERS_PER_TYPE = 5  # the least that a type needs on average
_EM_ROUNDS = 5
_SCALE_PRIOR_SPEAKERS = 3  # draw each type's scale towards 1
_SMOOTHING_SPEAKERS_PER_CLASS = 5  # draw the covariance towards its structured form


class SpeakerTypes(NamedTuple):
    """The fitted mixture."""

    mean: np.ndarray  # of the supervector, [type, class * dim]
    covariance: np.ndarray  # of the supervector, shared by the types
    noise: np.ndarray  # the covariance of a token around its speaker's class mean, [class, dim, dim]
    scale: np.ndarray  # [type]: multiplies both covariances, since children are less regular than adults
    log_prior: np.ndarray  # [type], up to a constant


def fit_speaker_types(sampler: Sampler, tokens: TokenArrays, label: np.ndarray) -> SpeakerTypes:
    """Assign the training speakers to types by k-means, and fit the mixture by EM from the sampler's space."""
    space = sampler.space
    classes, dim = space.mean.shape
    own = Statistics.by_two_keys(tokens.x, tokens.speaker, label, (tokens.speakers, classes))
    own = own[:: math.ceil(tokens.speakers / _MOST_SPEAKERS)]
    speakers = len(own.count)

    loading = space.loading.reshape(classes * dim, -1)
    z, _ = space.posterior(own.count, own.sum)
    supervectors = space.mean.ravel() + z @ loading.T
    type_of = kmeans(supervectors, int(np.clip(speakers // _SPEAKERS_PER_TYPE, 1, _MOST_TYPES)))
    size = np.bincount(type_of)
    types = len(size)
    averaging = (type_of == np.arange(types)[:, None]) / size[:, None]  # [type, speaker]

    mean = averaging @ supervectors
    covariance = loading @ loading.T + _block_diagonal(sampler.habit_share * space.variance)
    noise = (1 - sampler.habit_share) * space.variance
    scale = np.ones(types)
    precision = _block_diagonal(own.count[..., None, None] * np.linalg.inv(noise))  # of each speaker's observed means
    observed_dim = np.count_nonzero(own.count, 1) * dim
    for _ in range(_EM_ROUNDS):
        # E step: each speaker's true offset from their type's mean, and their Student weight.
        posterior_covariance = np.linalg.solve(np.eye(classes * dim) + covariance @ precision, covariance)
        observed_offset = own.mean.reshape(speakers, -1) - mean[type_of]
        projected = np.einsum("sde,se->sd", precision, observed_offset)
        offset = np.einsum("sde,se->sd", posterior_covariance, projected)
        distance = (projected * (observed_offset - offset)).sum(1) + 1e-9
        weight = student_weight(distance / scale[type_of], SPEAKER_DEGREES_OF_FREEDOM, observed_dim) / scale[type_of]

        # M step.
        mean = mean + (averaging * weight) @ offset / (averaging @ weight)[:, None]
        covariance = (offset.T * weight) @ offset / max(speakers - types, 1) + posterior_covariance.mean(0)
        covariance = _smoothed(covariance, space.mean, speakers)
        relative_distance = (averaging @ distance) / (averaging @ observed_dim) * observed_dim.sum() / distance.sum()
        scale = (size * relative_distance + _SCALE_PRIOR_SPEAKERS) / (size + _SCALE_PRIOR_SPEAKERS)

    # A new speaker lies further out than the training speakers did, as the types' means were fitted to those.
    covariance = covariance * (1 + types / speakers)
    covariance += np.tile(unseen_shift_covariance(space, tokens.speakers), (classes, classes))
    return SpeakerTypes(mean, covariance, noise, scale, np.log(size))


def unseen_shift_covariance(space: SpeakerSpace, speakers: int) -> np.ndarray:
    """Return the covariance [dim, dim] of further shifts to allow, as a few training `speakers` cannot show all."""
    return 3 / (speakers + 1) * space.variance.mean(0)


def _block_diagonal(blocks: np.ndarray) -> np.ndarray:
    """Turn blocks [..., class, dim, dim] into block-diagonal matrices [..., class * dim, class * dim]."""
    *leading, classes, dim, _ = blocks.shape
    return np.einsum("cb,...cde->...cdbe", np.eye(classes), blocks).reshape(*leading, classes * dim, -1)


def _smoothed(covariance: np.ndarray, class_means: np.ndarray, speakers: int) -> np.ndarray:
    """Draw the supervector's covariance towards a structured form, which few speakers can estimate.

    In that form a speaker shifts and stretches the plane of the class means, and beyond that moves each class
    independently.
    """
    classes, dim = class_means.shape
    plane = np.linalg.svd(class_means - class_means.mean(0), full_matrices=False).U[:, : min(2, classes // 4)]
    hat = 1 / classes + plane @ plane.T  # the hat matrix of a regression on the classes' places in the plane
    affine = np.kron(hat, np.eye(dim))
    remainder = np.kron(np.eye(classes) - hat, np.eye(dim))
    per_class = np.einsum("cdce->cde", (remainder @ covariance @ remainder).reshape(classes, dim, classes, dim))
    independent = _block_diagonal(per_class / (1 - np.diag(hat)).clip(0.1)[:, None, None])
    structured = affine @ covariance @ affine + remainder @ independent @ remainder
    prior_speakers = _SMOOTHING_SPEAKERS_PER_CLASS * classes
    return (speakers * covariance + prior_speakers * structured) / (speakers + prior_speakers)
