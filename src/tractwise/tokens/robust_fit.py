"""Fit the speaker space to labelled tokens, under the sampler's model of habits and heavy-tailed noise."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tractwise.indexing import rows_of_each
from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics
from tractwise.speakers.student import student_weight
from tractwise.tokens.arrays import TokenArrays
from tractwise.tokens.gibbs import TOKEN_DEGREES_OF_FREEDOM

USUAL_HABIT_SHARE = 0.5  # about what repeated word lists show; it stands where no speaker repeats a class
_HABIT_PRIOR_REPEATS = 5  # the usual share counts as this many repeated tokens
_HABIT_SHARE_RANGE = (0.01, 0.9)
_EM_ITERATIONS = 6


class RobustFit(NamedTuple):
    """A space with full covariance matrices, and the habit share and Student weights [token] that it implies."""

    space: SpeakerSpace
    habit_share: float
    weight: np.ndarray


def fit_one_round(
    tokens: TokenArrays,
    label: np.ndarray,
    weight: np.ndarray,
    habit_share: float,
    *,
    classes: int,
    directions: int,
    full: bool,
) -> RobustFit:
    """Fit the space, given the tokens' Student weights [token] and the habit share, and then estimate those anew."""
    x = tokens.x
    dim = x.shape[1]
    cells = Statistics.by_two_keys(x, tokens.speaker, label, (tokens.speakers, classes), weight=weight)

    # Tokens that share a habit tell less than independent ones: their weight is divided by the design effect.
    cell_discount = 1 / (1 - habit_share + habit_share * cells.count)
    discount = cell_discount[tokens.speaker, label]
    own = cells * cell_discount
    pooled = Statistics.weighted(x, np.arange(len(x)), label, weight * discount, classes, full=full)
    statistics = Statistics(own.count, own.sum, pooled.square[None])
    space = SpeakerSpace.fit(statistics, directions, smoothing=(dim + 3) * discount.mean(), iterations=_EM_ITERATIONS)
    if not full:
        space = replace(space, variance=space.variance[:, :, None] * np.eye(dim))

    # Each token's expected squared distance from its speaker's class mean, and the variance within a cell.
    z, z_covariance = space.posterior(own.count, own.sum)
    speaker_means = space.means(z)
    cell_means = cells.mean
    whitener = np.linalg.inv(np.linalg.cholesky(space.variance))
    distance = np.tensordot(z_covariance, space.information, ((1, 2), (1, 2)))[tokens.speaker, label]
    within_cells = 0.0
    for c, rows in enumerate(rows_of_each(label)):
        speaker = tokens.speaker[rows]
        distance[rows] += (((x[rows] - speaker_means[speaker, c]) @ whitener[c].T) ** 2).sum(1)
        within_cells += weight[rows] @ (((x[rows] - cell_means[speaker, c]) @ whitener[c].T) ** 2).mean(1)

    if tokens.speakers > 1:
        repeats = len(x) - np.count_nonzero(cells.count)
        prior_scatter = _HABIT_PRIOR_REPEATS * (1 - USUAL_HABIT_SHARE)
        noise_share = (within_cells / weight.mean() + prior_scatter) / (repeats + _HABIT_PRIOR_REPEATS)
        habit_share = float(np.clip(1 - noise_share, *_HABIT_SHARE_RANGE))
    return RobustFit(space, habit_share, student_weight(distance, TOKEN_DEGREES_OF_FREEDOM, dim))
