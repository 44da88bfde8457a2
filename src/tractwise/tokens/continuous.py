"""The method `space`: a speaker is a frequency warp, where there is audio, and a point z."""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from tractwise.parallel import parallel_map
from tractwise.tokens.calibration import softmax
from tractwise.tokens.columns import Tokens, members
from tractwise.tokens.context import Context
from tractwise.tokens.few import is_few, sum_over_labellings
from tractwise.tokens.kinds import Kinds
from tractwise.tokens.normaliser import Normaliser
from tractwise.tokens.sampling import Sampler
from tractwise.tokens.tuning import fit_sampler

_DOUBT = 3.0  # expected errors, beyond which labellings outnumber the beam, and sampling does better
_BATCH = 16  # speakers in one task
_BLOCK = 10_000  # tokens sampled at once; a speaker with more is split, which costs nothing by then


class Inference(NamedTuple):
    """Probabilities [token, class], the normaliser's `x`, and each speaker's warp (an index) and posterior of z."""

    probabilities: np.ndarray
    x: np.ndarray
    warp: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray


@dataclass(frozen=True)
class Continuous:
    """A fitted model. Raising its sampler's probabilities to `power` calibrates them."""

    normaliser: Normaliser | None
    context: Context
    sampler: Sampler
    kinds: Kinds | None
    power: float
    log_prior: np.ndarray

    @classmethod
    def fit(
        cls, tokens: Tokens, label: np.ndarray, *, directions: int | None, smoothing: float | None, full: bool
    ) -> Self:
        """Fit to complete tokens: the normaliser, then context, then the space."""
        if np.bincount(tokens.speaker).max() == 1:  # no speakers to learn from: one crowd, as it sounds
            tokens, directions = Tokens(tokens.versions[:1], np.zeros_like(label), tokens.context), 0
        normaliser = Normaliser.fit(tokens, label)
        context, x = Context.fit(tokens.holding(normaliser(tokens)[0]) if normaliser else tokens, label)
        tokens = tokens.holding(x.astype(float))
        sampler, power = fit_sampler(tokens, label, directions, smoothing, full)
        small = sampler.space.directions and is_few(2, *sampler.space.mean.shape)
        kinds = Kinds.fit(sampler, tokens, label) if small else None
        return cls(normaliser, context, sampler, kinds, power, np.log(np.bincount(label) / len(label)))

    def infer(
        self, tokens: Tokens, known: np.ndarray | None = None, word_list: np.ndarray | None = None, locate: bool = False
    ) -> Inference:
        """Label the tokens, given `known` labels (-1 elsewhere). z is worked out only if `locate`."""
        space, speakers = self.sampler.space, members(tokens.speaker)
        log_prior = np.zeros((len(tokens), len(self.log_prior))) + self.context.odds(tokens.context)
        log_prior += self.log_prior if word_list is None else 0
        if known is not None:
            log_prior[(known[:, None] >= 0) & (known[:, None] != np.arange(log_prior.shape[1]))] = -np.inf
        x, warp = self.normaliser(tokens, log_prior) if self.normaliser else (tokens.x, np.zeros(len(speakers), int))
        probabilities, size = np.empty_like(log_prior), space.directions if locate else 0
        mean, covariance = np.zeros((len(speakers), size)), np.zeros((len(speakers), size, size))

        # Each piece is a speaker and their rows, sorted so that the order of the table does not matter.
        pieces = [
            (s, rows[np.lexsort(x[rows, :3].T)][first :: -(-len(rows) // _BLOCK)])
            for s, rows in enumerate(speakers)
            if len(rows) > 1 or size
            for first in range(-(-len(rows) // _BLOCK))
        ]
        batches = [pieces[first : first + _BATCH] for first in range(0, len(pieces), _BATCH)]
        work = [[(x[rows], log_prior[rows], tokens.context[rows]) for _, rows in batch] for batch in batches]
        label = partial(self._label, word_list=word_list, locate=bool(size))
        results = chain.from_iterable(parallel_map(label, work) if len(work) > 1 else map(label, work))
        for (s, rows), (p, z, doubt) in zip(pieces, results, strict=True):
            probabilities[rows] = p
            mean[s] += z * len(rows) / len(speakers[s])
            covariance[s] += doubt * len(rows) / len(speakers[s])
        alone = np.flatnonzero(np.bincount(tokens.speaker)[tokens.speaker] == 1)
        for i in (alone[first : first + _BLOCK] for first in range(0, len(alone), _BLOCK)):
            prior = log_prior[i] + (0 if word_list is None else np.log(word_list + 1e-30))
            probabilities[i] = self.sampler.alone.draw(x[i], prior, shift=self.context.shift(tokens.context[i]))[0]
        with np.errstate(divide="ignore"):
            return Inference(softmax(self.power * np.log(probabilities)), x, warp, mean, covariance)

    def _label(self, pieces: list[Any], word_list: np.ndarray | None, locate: bool) -> list[tuple[Any, ...]]:
        results = []
        for x, log_prior, context in pieces:
            shift, places = self.context.shift(context), _places(word_list, len(x))
            p = None
            if self.kinds and is_few(len(x), *self.sampler.space.mean.shape):
                p = sum_over_labellings(self.kinds, self.sampler.sharpness, x, log_prior, shift, places)
                p = p if (1 - p.max(1)).sum() < _DOUBT else None
            if p is None or locate:
                draws = self.sampler.draw(x, log_prior, shift=shift, places=places)
                p = draws.probabilities if p is None else p
            results.append((p, *(self.sampler.speaker(draws) if locate else (0, 0))))
        return results

    def normalised(self, tokens: Tokens, inference: Inference) -> np.ndarray:
        """The normaliser's features, less the shift that the speaker gives the average class."""
        shared = np.tensordot(np.exp(self.log_prior), self.sampler.space.loading, 1)
        return inference.x - (inference.mean @ shared.T)[tokens.speaker]


def _places(word_list: np.ndarray | None, tokens: int) -> np.ndarray | None:
    """The word list, repeated until it has room for all the tokens."""
    return None if word_list is None else np.ceil(word_list * np.ceil(tokens / word_list.sum() - 1e-9) - 1e-9)
