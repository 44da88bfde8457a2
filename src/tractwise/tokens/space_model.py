"""The method `space`: a speaker is a point z in the speaker space and, where there are spectra, a frequency warp."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator

from tractwise.indexing import rows_of_each
from tractwise.parallel import parallel_map
from tractwise.tokens import beam_search
from tractwise.tokens.arrays import SpeakerTokens, TokenArrays
from tractwise.tokens.calibration import softmax
from tractwise.tokens.context import ContextEffects
from tractwise.tokens.external_classifiers import CalibratedClassifier
from tractwise.tokens.normaliser import Normaliser
from tractwise.tokens.row_order import RowOrder
from tractwise.tokens.sampler import Sampler
from tractwise.tokens.speaker_types import SpeakerTypes, fit_speaker_types
from tractwise.tokens.tuning import fit_sampler

_MOST_EXPECTED_ERRORS = 3.0  # beyond this, the likely labellings outnumber the beam, and sampling does better
_SPEAKERS_PER_BATCH = 16  # of work for one thread
_TOKENS_PER_PART = 10_000  # a speaker with more is split into parts, each of which still locates them well enough
_LONE_TOKENS_AT_ONCE = 2000


class Inference(NamedTuple):
    """What the model makes of unlabelled tokens. The last two have no directions unless z was asked for."""

    probabilities: np.ndarray  # [token, class]
    x: np.ndarray  # the features after the normaliser, [token, dim]
    warp: np.ndarray  # the index of each speaker's warp, [speaker]
    z_mean: np.ndarray  # [speaker, direction]
    z_covariance: np.ndarray  # [speaker, direction, direction]


class _Part(NamedTuple):
    """The tokens of one speaker that are labelled together: all of them, unless they are very many."""

    speaker: int
    rows: np.ndarray
    x: np.ndarray
    log_prior: np.ndarray
    context: np.ndarray


class _LabelledPart(NamedTuple):
    probabilities: np.ndarray
    z_mean: np.ndarray
    z_covariance: np.ndarray


@dataclass(frozen=True)
class SpaceModel:
    """The fitted model. Tokens pass through its parts in this order."""

    normaliser: Normaliser | None  # for spectra
    context: ContextEffects
    log_prior: np.ndarray  # [class]
    speaker_types: SpeakerTypes | None  # for the beam search, where that is affordable
    sampler: Sampler
    calibration_power: float  # the probabilities are raised to this power
    external: CalibratedClassifier | None = None  # if there is one, it labels the normalised features

    @classmethod
    def fit(
        cls, tokens: TokenArrays, label: np.ndarray, *, directions: int | None, smoothing: float | None, full: bool
    ) -> Self:
        """Fit to labelled tokens that lack no features. `directions` and `smoothing` are chosen if they are None."""
        if np.bincount(tokens.speaker).max() == 1:
            # With one token each, speakers cannot be told from noise. All the tokens then count as one speaker's.
            tokens = TokenArrays(tokens.by_warp[:1], np.zeros_like(label), tokens.context)
            directions = 0
        normaliser = Normaliser.fit(tokens, label)
        if normaliser:
            normalised, _ = normaliser(tokens, rows_of_each(tokens.speaker))
            tokens = tokens.with_features(normalised)
        context, without_context = ContextEffects.fit(tokens, label)
        tokens = tokens.with_features(without_context.astype(float))
        sampler, power = fit_sampler(tokens, label, directions=directions, smoothing=smoothing, full=full)
        speaker_types = None
        if sampler.space.directions and beam_search.is_affordable(*sampler.space.mean.shape):
            speaker_types = fit_speaker_types(sampler, tokens, label)
        return cls(normaliser, context, np.log(np.bincount(label) / len(label)), speaker_types, sampler, power)

    def with_classifier(
        self, template: BaseEstimator, tokens: TokenArrays, label: np.ndarray, *, calibrate: bool
    ) -> Self:
        """Return the model with a copy of `template`, fitted to the normalised training tokens, to give the labels."""
        x = self.normalised(self.infer(tokens, locate=True), tokens.speaker)
        speaker = tokens.speaker if calibrate else None
        return replace(
            self, external=CalibratedClassifier.fit(template, x, label, len(self.log_prior), speaker=speaker)
        )

    def probabilities(self, tokens: TokenArrays, known: np.ndarray | None, word_list: np.ndarray | None) -> np.ndarray:
        """Return the probabilities [token, class], for the arguments of `infer`."""
        inference = self.infer(tokens, known, word_list, locate=self.external is not None)
        if self.external is None:
            return inference.probabilities
        probabilities = np.exp(self.external.log_probabilities(self.normalised(inference, tokens.speaker)))
        if known is not None:
            probabilities[known >= 0] = inference.probabilities[known >= 0]
        return probabilities

    def normalised(self, inference: Inference, speaker: np.ndarray) -> np.ndarray:
        """Return the features [token, dim] after the normaliser, less the shift that z gives the average class."""
        average_loading = np.tensordot(np.exp(self.log_prior), self.sampler.space.loading, 1)
        return inference.x - (inference.z_mean @ average_loading.T)[speaker]

    def infer(
        self, tokens: TokenArrays, known: np.ndarray | None = None, word_list: np.ndarray | None = None, *, locate: bool
    ) -> Inference:
        """Label the tokens and, if `locate`, find the posterior of each speaker's z.

        `known` [token] holds the labels that are known in advance, and -1 elsewhere. `word_list` [class] holds the
        counts in the list that each speaker read.
        """
        log_prior = self._token_log_priors(tokens, known, word_list)
        order = RowOrder.of(tokens, known)
        if self.normaliser:
            x, warp = self.normaliser(tokens, order.speaker_rows, log_prior)
            order.average_duplicates(x)
        else:
            x, warp = tokens.x, np.zeros(tokens.speakers, int)
        directions = self.sampler.space.directions if locate else 0
        probabilities = np.empty_like(log_prior)
        z_mean = np.zeros((tokens.speakers, directions))
        z_covariance = np.zeros((tokens.speakers, directions, directions))

        token_counts = np.bincount(tokens.speaker)
        parts = []
        for speaker, own in enumerate(order.speaker_rows):
            if len(own) > 1 or directions:
                parts += [_Part(speaker, rows, x[rows], log_prior[rows], tokens.context[rows]) for rows in _split(own)]
        batches = [parts[first : first + _SPEAKERS_PER_BATCH] for first in range(0, len(parts), _SPEAKERS_PER_BATCH)]
        label_batch = partial(self._label_batch, word_list=word_list, locate=directions > 0)
        results = parallel_map(label_batch, batches) if len(batches) > 1 else map(label_batch, batches)
        for part, labelled in zip(parts, chain.from_iterable(results), strict=True):
            probabilities[part.rows] = labelled.probabilities
            z_mean[part.speaker] += labelled.z_mean * len(part.rows) / token_counts[part.speaker]
            z_covariance[part.speaker] += labelled.z_covariance * len(part.rows) / token_counts[part.speaker]

        # A speaker's only token has an exact answer, and thousands of them can be labelled at once.
        alone = np.flatnonzero(token_counts[tokens.speaker] == 1)
        list_log_prior = 0 if word_list is None else np.log(word_list + 1e-30)
        for first in range(0, len(alone), _LONE_TOKENS_AT_ONCE):
            rows = alone[first : first + _LONE_TOKENS_AT_ONCE]
            block = SpeakerTokens(
                x[rows], log_prior[rows] + list_log_prior, self.context.mean_shift(tokens.context[rows])
            )
            probabilities[rows] = self.sampler.without_speaker.draw(block).probabilities

        order.average_duplicates(probabilities)
        with np.errstate(divide="ignore"):
            calibrated = softmax(self.calibration_power * np.log(probabilities))
        return Inference(calibrated, x, warp, z_mean, z_covariance)

    def _token_log_priors(
        self, tokens: TokenArrays, known: np.ndarray | None, word_list: np.ndarray | None
    ) -> np.ndarray:
        """Return [token, class]. A word list takes the place of the classes' frequencies in training."""
        classes = len(self.log_prior)
        log_prior = np.zeros((len(tokens), classes)) + self.context.log_prior_shift(tokens.context)
        if word_list is None:
            log_prior += self.log_prior
        if known is not None:
            ruled_out = (known[:, None] >= 0) & (known[:, None] != np.arange(classes))
            log_prior[ruled_out] = -np.inf
        return log_prior

    def _label_batch(self, parts: list[_Part], word_list: np.ndarray | None, locate: bool) -> list[_LabelledPart]:
        return [self._label_part(part, word_list, locate) for part in parts]

    def _label_part(self, part: _Part, word_list: np.ndarray | None, locate: bool) -> _LabelledPart:
        """Label by the beam search if it can be trusted, and otherwise by the sampler, which alone can find z."""
        if word_list is not None:
            word_list = _repeated_to_hold(word_list, len(part.x))
        tokens = SpeakerTokens(part.x, part.log_prior, self.context.mean_shift(part.context), word_list)
        probabilities = self._search(tokens)
        z_mean, z_covariance = np.zeros(0), np.zeros((0, 0))
        if probabilities is None or locate:
            draws = self.sampler.draw(tokens)
            if locate:
                z_mean, z_covariance = self.sampler.speaker_posterior(draws)
            if probabilities is None:
                probabilities = draws.probabilities
        return _LabelledPart(probabilities, z_mean, z_covariance)

    def _search(self, tokens: SpeakerTokens) -> np.ndarray | None:
        """Return the beam search's probabilities [token, class], or None if the tokens are too many or too unclear."""
        if self.speaker_types is None or len(tokens.x) > beam_search.MOST_TOKENS:
            return None
        probabilities = beam_search.sum_over_labellings(self.speaker_types, tokens, self.sampler.acoustic_scale)
        expected_errors = (1 - probabilities.max(1)).sum()
        return probabilities if expected_errors < _MOST_EXPECTED_ERRORS else None


def _split(rows: np.ndarray) -> list[np.ndarray]:
    """Deal one speaker's rows into parts of at most _TOKENS_PER_PART."""
    parts = math.ceil(len(rows) / _TOKENS_PER_PART)
    return [rows[first::parts] for first in range(parts)]


def _repeated_to_hold(word_list: np.ndarray, tokens: int) -> np.ndarray:
    """Return the whole counts [class] of the word list, repeated until it has room for all the tokens."""
    repeats = np.ceil(tokens / word_list.sum() - 1e-9)
    return np.ceil(word_list * repeats - 1e-9)
