"""Fit the sampler, and let held-out training speakers choose its size, shrinkage and confidence."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tractwise.indexing import rows_of_each
from tractwise.speakers.space import scatter_of, smooth_variances
from tractwise.tokens.arrays import SpeakerTokens, TokenArrays
from tractwise.tokens.calibration import HELD_OUT_TOKENS, best_scale, held_out_masks, log_losses
from tractwise.tokens.normaliser import FEW_FEATURES
from tractwise.tokens.robust_fit import USUAL_HABIT_SHARE, RobustFit, fit_one_round
from tractwise.tokens.sampler import Sampler
from tractwise.tokens.speaker_types import unseen_shift_covariance

_MOST_DIRECTIONS = 30
_FEW_SPEAKERS = 30  # fewer cannot show all the ways in which speakers differ, so free shifts are added to their space
_REWEIGHTING_ROUNDS = 2
_TRIAL_EFFORT = 0.25  # a rough answer for each of many held-out tokens is enough to compare settings
_TRIAL_TOKENS_PER_SPEAKER = 200  # a held-out speaker is never thinned to fewer
_LARGEST_SCALE = 2  # calibration may sharpen probabilities, but by no more than this power
_OVERCONFIDENT = 0.8  # a best scale below this calls for a lower acoustic scale inside the sampler
_UNDERCONFIDENT = 1.25


class Settings(NamedTuple):
    """What the held-out speakers choose. The last two are explained in `Sampler`."""

    directions: int
    smoothing: float = 0.0  # draws each class's covariance towards their average, in multiples of a class's tokens
    max_count_per_class: float = 6.0
    acoustic_scale: float = 1.0


def fit_sampler(
    tokens: TokenArrays, label: np.ndarray, *, directions: int | None, smoothing: float | None, full: bool
) -> tuple[Sampler, float]:
    """Return the sampler, and the power that calibrates its probabilities. Settings given as None are chosen."""
    classes = label.max() + 1
    speakers = tokens.speakers
    dim = tokens.x.shape[1]
    most_directions = min(max(speakers // 3, 10), speakers - 1, classes * dim, _MOST_DIRECTIONS)
    settings = Settings(most_directions if directions is None else directions, smoothing or 0.0)
    free_shifts = directions is None and speakers < _FEW_SPEAKERS and dim <= FEW_FEATURES
    trainer = _Trainer(tokens, label, settings.directions, full=full, free_shifts=free_shifts)
    if not trainer.masks:
        return trainer.sampler(settings), 1.0

    trials = _Trials(trainer)
    if smoothing is None:
        settings = trials.best(settings, [settings._replace(smoothing=amount) for amount in (0.3, 1.2, 5.0)])
    settings = _with_acoustic_scale(settings, trials)
    if directions is None:
        smaller = [settings._replace(directions=math.ceil(most_directions / divisor)) for divisor in (3, 10)]
        settings = trials.best(settings, smaller)
    counts = (2.0, 24.0)
    if speakers > 1 and trials.most_tokens > min(counts) * classes:  # otherwise no speaker reaches any of the limits
        settings = trials.best(settings, [settings._replace(max_count_per_class=count) for count in counts])
    power = best_scale(trials.outcome(settings).log_probabilities, trials.truth, largest=_LARGEST_SCALE)
    return trainer.sampler(settings), power


class _Trainer:
    """Makes samplers with any settings, from all the training tokens or from those outside one held-out fold."""

    def __init__(
        self, tokens: TokenArrays, label: np.ndarray, directions: int, *, full: bool, free_shifts: bool
    ) -> None:
        self.tokens = tokens
        self.label = label
        self.class_counts = np.bincount(label)
        self.masks = held_out_masks(tokens.speaker)
        self._full = full
        self._free_shifts = free_shifts
        self._fits: dict[tuple[int | None, int], RobustFit] = {}
        self._weight = np.ones(len(tokens))
        self._habit_share = USUAL_HABIT_SHARE if tokens.speakers > 1 else 0.0
        for _ in range(_REWEIGHTING_ROUNDS):
            _, self._habit_share, self._weight = self._fit(tokens, label, self._weight, directions)

    def sampler(self, settings: Settings, held_out_fold: int | None = None) -> Sampler:
        """Return a sampler with these settings. Each space is fitted only once."""
        key = held_out_fold, settings.directions
        if key not in self._fits:
            rows = np.ones(len(self.tokens), bool) if held_out_fold is None else ~self.masks[held_out_fold]
            self._fits[key] = self._fit(self.tokens[rows], self.label[rows], self._weight[rows], settings.directions)
        space, habit_share, _ = self._fits[key]
        if settings.smoothing:
            count = self.class_counts
            variance = smooth_variances(scatter_of(space.variance, count), count, settings.smoothing * count.mean())
            space = replace(space, variance=variance)
        if self._free_shifts:
            shifts = np.linalg.cholesky(unseen_shift_covariance(space, self.tokens.speakers))
            space = replace(space, loading=np.dstack([space.loading, np.broadcast_to(shifts, space.variance.shape)]))
        return Sampler(space, habit_share, settings.acoustic_scale, settings.max_count_per_class)

    def _fit(self, tokens: TokenArrays, label: np.ndarray, weight: np.ndarray, directions: int) -> RobustFit:
        classes = len(self.class_counts)
        return fit_one_round(
            tokens, label, weight, self._habit_share, classes=classes, directions=directions, full=self._full
        )


class _Outcome(NamedTuple):
    """How one choice of settings does on the held-out tokens."""

    log_probabilities: np.ndarray  # [token, class]
    scale: float  # the factor on their acoustic part that would calibrate them
    losses: np.ndarray  # [token], after that calibration


class _Trials:
    """Compares settings on held-out training speakers. Each choice of settings is tried only once."""

    def __init__(self, trainer: _Trainer) -> None:
        self._trainer = trainer
        self._log_prior = np.log(trainer.class_counts / trainer.class_counts.sum())
        self._speakers_by_fold = [_thinned_speakers(trainer.tokens, mask) for mask in trainer.masks]
        self._outcomes: dict[Settings, _Outcome] = {}
        speakers = [rows for fold in self._speakers_by_fold for rows in fold]
        self.truth = trainer.label[np.concatenate(speakers)]
        self.most_tokens = max(len(rows) for rows in speakers)

    def outcome(self, settings: Settings) -> _Outcome:
        """Return the result of labelling the held-out tokens under `settings`."""
        if settings not in self._outcomes:
            log_probabilities = np.log(self._probabilities(settings) + 1e-30)
            acoustic = log_probabilities - self._log_prior
            scale = best_scale(acoustic, self.truth, self._log_prior, largest=_LARGEST_SCALE)
            losses = log_losses(scale * acoustic + self._log_prior, self.truth)
            self._outcomes[settings] = _Outcome(log_probabilities, scale, losses)
        return self._outcomes[settings]

    def best(self, present: Settings, others: Sequence[Settings]) -> Settings:
        """Return the `present` settings, unless one of the `others` beats them by more than a standard error."""

        def assured_gain(settings: Settings) -> float:
            gains = self.outcome(present).losses - self.outcome(settings).losses
            return gains.mean() - gains.std() / np.sqrt(len(gains))

        return max([present, *others], key=assured_gain)

    def _probabilities(self, settings: Settings) -> np.ndarray:
        probabilities = []
        for fold, speakers in enumerate(self._speakers_by_fold):
            sampler = self._trainer.sampler(settings, fold)
            for rows in speakers:
                tokens = SpeakerTokens(self._trainer.tokens.x[rows], np.tile(self._log_prior, (len(rows), 1)))
                probabilities.append(sampler.draw(tokens, sampler.schedule(tokens, _TRIAL_EFFORT)).probabilities)
        return np.vstack(probabilities)


def _with_acoustic_scale(settings: Settings, trials: _Trials) -> Settings:
    """Lower the acoustic scale if the densities are overconfident, as they are when features are not Gaussian."""
    scale = trials.outcome(settings).scale
    if scale >= _OVERCONFIDENT:
        return settings
    settings = settings._replace(acoustic_scale=scale)
    correction = trials.outcome(settings).scale
    if correction > _UNDERCONFIDENT:  # vaguer labels also blur the speaker, so the first step can overshoot
        settings = settings._replace(acoustic_scale=min(scale * correction, 1.0))
    return settings


def _thinned_speakers(tokens: TokenArrays, mask: np.ndarray) -> list[np.ndarray]:
    """Return the rows of each speaker in `mask` [token], thinned at random to about HELD_OUT_TOKENS in all."""
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(mask)
    speakers = rows_of_each(tokens[rows].speaker)
    most = max(HELD_OUT_TOKENS // len(speakers), _TRIAL_TOKENS_PER_SPEAKER)
    thinned = [rows[rng.permutation(speakers[s])[:most]] for s in rng.permutation(len(speakers))]
    tokens_so_far = np.cumsum([len(own) for own in thinned])
    return thinned[: np.searchsorted(tokens_so_far, HELD_OUT_TOKENS) + 1]
