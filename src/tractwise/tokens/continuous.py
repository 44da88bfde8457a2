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
from tractwise.tokens.few import Kinds, enumerate_labels, is_few
from tractwise.tokens.sampling import Sampler
from tractwise.tokens.tuning import fit_sampler
from tractwise.tokens.warps import Warps, warped

_BATCH = 16  # speakers in one task
_BLOCK = 10_000  # tokens sampled at once; a speaker with more is split, which costs nothing by then


class Inference(NamedTuple):
    """Probabilities [token, class], and each speaker's warp (an index) and mean and covariance of z."""

    probabilities: np.ndarray
    warp: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray


@dataclass(frozen=True)
class Continuous:
    """A fitted model. Raising its sampler's probabilities to `power` calibrates them."""

    warps: Warps
    context: Context
    sampler: Sampler
    kinds: Kinds
    power: float
    log_prior: np.ndarray

    @classmethod
    def fit(
        cls, tokens: Tokens, label: np.ndarray, *, directions: int | None, smoothing: float | None, full: bool
    ) -> Self:
        """Fit to complete tokens: warps, then context, then the space."""
        if np.bincount(tokens.speaker).max() == 1:  # no speakers to learn from: one crowd, as it sounds
            tokens, directions = Tokens(tokens.versions[:1], np.zeros_like(label), tokens.context), 0
        warps = Warps.fit(tokens, label)
        context, x = Context.fit(tokens.holding(warped(tokens, warps.choose(tokens))), label)
        sampler, kinds, power = fit_sampler(tokens.holding(x.astype(float)), label, directions, smoothing, full)
        return cls(warps, context, sampler, kinds, power, np.log(np.bincount(label) / len(label)))

    def infer(
        self, tokens: Tokens, known: np.ndarray | None = None, word_list: np.ndarray | None = None, locate: bool = False
    ) -> Inference:
        """Label the tokens, given `known` labels (-1 elsewhere). z is worked out only if `locate`."""
        warp, space = self.warps.choose(tokens), self.sampler.space
        x, speakers = warped(tokens, warp), members(tokens.speaker)
        log_prior = np.zeros((len(x), len(self.log_prior))) + self.context.odds(tokens.context)
        log_prior += self.log_prior if word_list is None else 0
        if known is not None:
            log_prior[(known[:, None] >= 0) & (known[:, None] != np.arange(log_prior.shape[1]))] = -np.inf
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
            return Inference(softmax(self.power * np.log(probabilities)), warp, mean, covariance)

    def _label(self, pieces: list[Any], word_list: np.ndarray | None, locate: bool) -> list[tuple[Any, Any, Any]]:
        results = []
        for x, log_prior, context in pieces:
            shift, places, few = self.context.shift(context), _places(word_list, len(x)), is_few(x)
            if locate or not few:
                draws = self.sampler.draw(x, log_prior, shift=shift, places=places)
            p = enumerate_labels(self.sampler, self.kinds, x, log_prior, shift, places) if few else draws.probabilities
            results.append((p, *(self.sampler.speaker(draws) if locate else (0, 0))))
        return results

    def normalised(self, tokens: Tokens, inference: Inference) -> np.ndarray:
        """The warped features, less the shift that the speaker gives the average class."""
        shared = np.tensordot(np.exp(self.log_prior), self.sampler.space.loading, 1)
        return warped(tokens, inference.warp) - (inference.mean @ shared.T)[tokens.speaker]


def _places(word_list: np.ndarray | None, tokens: int) -> np.ndarray | None:
    """The word list, repeated until it has room for all the tokens."""
    return None if word_list is None else np.ceil(word_list * np.ceil(tokens / word_list.sum() - 1e-9) - 1e-9)
