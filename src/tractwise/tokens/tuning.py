"""Fit the continuous speaker, and let held-out training speakers choose its size, shrinkage and confidence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from tractwise.speakers.space import SpeakerSpace, smooth_variances
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.calibration import ENOUGH, best_scale, held_out, losses
from tractwise.tokens.columns import Tokens, members
from tractwise.tokens.kinds import unmet_shifts
from tractwise.tokens.sampling import FREEDOM, Sampler

_HABIT = 0.5  # where no speaker repeats a class: about what repeated word lists show


class Settings(NamedTuple):
    """`smoothing` draws each class's variance towards their average, in multiples of the average class's tokens."""

    directions: int
    smoothing: float = 0.0
    worth: float = 6.0
    sharpness: float = 1.0


def fit_sampler(
    tokens: Tokens, label: np.ndarray, directions: int | None, smoothing: float | None, full: bool
) -> tuple[Sampler, float]:
    """The sampler, and the power that calibrates its probabilities. Settings given as None are chosen."""
    classes, speakers, dim = label.max() + 1, tokens.speaker.max() + 1, tokens.x.shape[1]
    largest = min(max(speakers // 3, 10), speakers - 1, classes * dim, 30)
    settings = Settings(largest if directions is None else directions, smoothing or 0.0)
    weight, habit = np.ones(len(tokens)), _HABIT if speakers > 1 else 0.0
    for _ in range(2):
        _, habit, weight = _fit(tokens, label, classes, weight, settings.directions, habit, full)
    masks = [*held_out(tokens.speaker), np.zeros(len(tokens), bool)]  # the last holds nothing out
    count = np.bincount(label)
    log_prior = np.log(count / count.sum())

    @cache
    def fitted(part: int, directions: int) -> tuple[SpeakerSpace, float]:
        rows = ~masks[part]
        return _fit(tokens[rows], label[rows], classes, weight[rows], directions, habit, full)[:2]

    def sampler(part: int, settings: Settings) -> Sampler:
        space, habit = fitted(part, settings.directions)
        if settings.smoothing:
            variance = smooth_variances((space.variance.T * count).T, count, settings.smoothing * count.mean())
            space = replace(space, variance=variance)
        if directions is None and speakers < 30 and dim <= 12:
            shifts = np.broadcast_to(np.linalg.cholesky(unmet_shifts(space, speakers)), space.variance.shape)
            space = replace(space, loading=np.dstack([space.loading, shifts]))
        return Sampler(space, habit, settings.sharpness, settings.worth)

    trials = [(part, rows) for part, mask in enumerate(masks[:-1]) for rows in _some_speakers(tokens, mask)]
    if not trials:
        return sampler(-1, settings), 1.0
    truth = label[np.concatenate([rows for _, rows in trials])]

    @cache
    def scores(settings: Settings) -> np.ndarray:
        samplers = [sampler(part, settings) for part in range(len(masks) - 1)]
        draws = [samplers[part].draw(tokens.x[i], np.tile(log_prior, (len(i), 1)), effort=0.25) for part, i in trials]
        return np.log(np.vstack([draw.probabilities for draw in draws]) + 1e-30)

    @cache
    def judged(settings: Settings) -> tuple[np.ndarray, float]:
        scale = best_scale(scores(settings) - log_prior, truth, log_prior, most=2)
        return losses(scale * (scores(settings) - log_prior) + log_prior, truth), scale

    def best(options: Sequence[Settings]) -> Settings:
        """The present settings, unless others beat them by more than the standard error."""
        gains = {option: judged(settings)[0] - judged(option)[0] for option in [settings, *options]}
        return max(gains, key=lambda option: gains[option].mean() - gains[option].std() / np.sqrt(len(truth)))

    if smoothing is None:
        settings = best([settings._replace(smoothing=amount) for amount in (0.3, 1.2, 5.0)])
    if judged(settings)[1] < 0.8:
        settings = settings._replace(sharpness=judged(settings)[1])
    if settings.sharpness < 1 and judged(settings)[1] > 1.25:  # vague labels also blur the speaker, so that overshot
        settings = settings._replace(sharpness=min(settings.sharpness * judged(settings)[1], 1.0))
    if directions is None:
        settings = best([settings._replace(directions=-(-largest // part)) for part in (3, 10)])
    if speakers > 1 and max(len(rows) for _, rows in trials) > 2 * classes:
        settings = best([settings._replace(worth=worth) for worth in (2.0, 24.0)])
    return sampler(-1, settings), best_scale(scores(settings), truth, most=2)


def _some_speakers(tokens: Tokens, mask: np.ndarray) -> list[np.ndarray]:
    """Rows of the speakers in `mask`, thinned to about ENOUGH tokens in all."""
    rows, rng = np.flatnonzero(mask), np.random.default_rng(0)
    speakers = members(tokens[rows].speaker)
    most = max(ENOUGH // len(speakers), 200)
    chosen = [rows[rng.permutation(speakers[s])[:most]] for s in rng.permutation(len(speakers))]
    return chosen[: np.searchsorted(np.cumsum([len(own) for own in chosen]), ENOUGH) + 1]


def _fit(
    tokens: Tokens, label: np.ndarray, classes: int, weight: np.ndarray, directions: int, habit: float, full: bool
) -> tuple[SpeakerSpace, float, np.ndarray]:
    """One round: the space, given the habit's share and the tokens' Student weights; then those anew."""
    x, rows, speakers = tokens.x, np.arange(len(tokens)), tokens.speaker.max() + 1
    cell, dim = tokens.speaker * classes + label, x.shape[1]
    cells = Statistics.weighted(x, rows, cell, weight, speakers * classes)
    share = 1 / (1 - habit + habit * cells.count)  # tokens that share a habit are worth less than independent ones
    own = (cells * share)[np.arange(speakers * classes).reshape(speakers, classes)]
    square = Statistics.weighted(x, rows, label, weight * share[cell], classes, full=full).square
    statistics = Statistics(own.count, own.sum, square[None])  # the fit needs only the speakers' total of squares
    space = SpeakerSpace.fit(statistics, directions, smoothing=(dim + 3) * share[cell].mean(), iterations=6)
    if not full:
        space = replace(space, variance=space.variance[:, :, None] * np.eye(dim))
    z, doubt = space.posterior(own.count, own.sum)
    means, cell_means, whitener = space.means(z), cells.mean, Sampler(space, habit).whitener
    distance, within = np.tensordot(doubt, space.information, ((1, 2), (1, 2))).ravel()[cell], 0.0
    for c, i in enumerate(members(label)):
        distance[i] += (((x[i] - means[tokens.speaker[i], c]) @ whitener[c].T) ** 2).sum(1)
        within += weight[i] @ (((x[i] - cell_means[cell[i]]) @ whitener[c].T) ** 2).mean(1)
    repeats = len(x) - np.count_nonzero(cells.count)
    if speakers > 1:
        habit = float(np.clip(1 - (within / weight.mean() + 5 * (1 - _HABIT)) / (repeats + 5), 0.01, 0.9))
    return space, habit, (FREEDOM + dim) / (FREEDOM + distance)
