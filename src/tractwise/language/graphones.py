"""Letter-to-sound conversion by a joint-sequence model (Bisani & Ney 2008).

A graphone is one letter with the phones, none to two, that it stands for. A word with its pronunciation is a sequence
of graphones, and the model is an n-gram over such sequences. It reads a word from its end, because a suffix often
settles the stress and the vowels before it.
"""

from collections import defaultdict
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tractwise.language.phones import Pronunciation

EDGE = 0  # the number of the graphone that stands before and after every word

_BEAM = 16  # hypotheses kept after each letter
_BEAM_RATIO = 1e-3  # and none less probable than this, relative to the best


class Guess(NamedTuple):
    """A pronunciation, and its probability given the spelling."""

    phones: Pronunciation
    probability: float


@dataclass(frozen=True)
class NGrams:
    """An n-gram model with interpolated Kneser-Ney smoothing, as a tree.

    Node 0 is the empty n-gram, and each other node adds one symbol to its parent. The nodes are in order of length,
    then of parent, then of symbol.
    """

    symbol: np.ndarray  # [node]
    children: np.ndarray  # [node] how many it has
    count: np.ndarray  # [node] Kneser-Ney's count
    sizes: np.ndarray  # [length] how many nodes there are of each length, from 0
    discounts: np.ndarray  # [length, 4] for counts of 0, 1, 2, and 3 or more

    @property
    def order(self) -> int:
        return len(self.sizes) - 1

    def start(self) -> np.ndarray:
        """The context [1, length] before a word's first symbol."""
        context = np.full((1, self.order), -1)
        context[0, :2] = 0, 1 + EDGE
        return context

    def step(self, contexts: np.ndarray, symbols: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """P(symbol | context) [context, symbol], and the contexts [context, symbol, length] that follow.

        A context [length] holds the node of its last 0, 1, 2, ... symbols, or -1 where there is no such node.
        With c for counts and D for discounts (Chen & Goodman 1998),

            P(s | h) = (c(hs) - D) / c(h) + backoff(h) P(s | h without its oldest symbol).
        """
        keys, share, backoff = self._tables
        wanted = contexts.T[:, :, None] * self.sizes[1] + symbols  # [length, context, symbol]
        nodes = keys[:-1].searchsorted(wanted)
        nodes[keys[nodes] != wanted] = -1
        probability = 1 / self.sizes[1]
        for shares, backoffs in zip(share[nodes], backoff[contexts.T[:, :, None]], strict=True):
            probability = shares + backoffs * probability
        following = np.concatenate([np.zeros_like(nodes[:1]), nodes[:-1]])
        return probability, following.transpose(1, 2, 0)

    @cached_property
    def _tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each node's key, which rises with its number, its (c - D) / c(parent), and its backoff weight.

        The last two have one more entry, for node -1.
        """
        nodes = len(self.symbol)
        parent = np.repeat(np.arange(nodes), self.children)
        length = np.repeat(np.arange(self.order + 1, dtype=np.uint8), self.sizes)
        count = self.count[1:]
        discounted = count - self.discounts[length[1:], np.minimum(count, 3)]
        share = discounted / np.bincount(parent, count)[parent]
        backoff = 1 - np.bincount(parent, share, nodes + 1)
        keys = np.r_[np.iinfo(np.int64).min, parent * self.sizes[1] + self.symbol[1:]]
        return keys, np.r_[0, share, 0].astype(np.float32), backoff.astype(np.float32)


@dataclass(frozen=True)
class GraphoneModel:
    """Graphones, such as `x K S` or the silent `e`, and an n-gram over their numbers. Phones carry stress digits."""

    graphones: list[str]
    ngrams: NGrams
    stress_prior: np.ndarray  # [3] the share of words with no primary stress, with one, and with more

    def guess(self, word: str) -> list[Guess]:
        """Pronunciations of `word`, the most probable first. Letters that the model does not know are passed over.

        Pronunciations that differ only in stress count as one, which has the stress of the most probable.
        """
        totals: dict[Pronunciation, float] = defaultdict(float)
        stressed: dict[Pronunciation, Pronunciation] = {}
        for phones, probability in self._search(word):
            unstressed = tuple(phone.rstrip("012") for phone in phones)
            totals[unstressed] += probability
            stressed.setdefault(unstressed, phones)
        ranked = sorted(totals, key=totals.__getitem__, reverse=True)
        return [Guess(stressed[phones], totals[phones]) for phones in ranked if phones]

    def save(self, path: Path) -> None:
        np.savez_compressed(path, graphones=self.graphones, stress_prior=self.stress_prior, **asdict(self.ngrams))

    @classmethod
    def load(cls, path: Path) -> "GraphoneModel":
        with np.load(path) as arrays:
            ngrams = NGrams(**{field.name: arrays[field.name] for field in fields(NGrams)})
            return cls(arrays["graphones"].tolist(), ngrams, arrays["stress_prior"])

    def _search(self, word: str) -> list[Guess]:
        """Beam search over the word's graphone sequences, the most probable first."""
        contexts = self.ngrams.start()
        paths = np.zeros((1, 0), int)  # [hypothesis, letter] graphones, in the order of the word
        weights = np.ones(1)
        stresses = np.zeros(1, int)  # how many primary stresses each hypothesis has
        # A hypothesis with no stress may yet get one, so until the end it is weighed like one that has.
        running_prior = self.stress_prior[[1, 1, 2]]
        for letter in reversed(word):
            if letter not in self._by_letter:
                continue
            graphones = self._by_letter[letter]
            probability, following = self.ngrams.step(contexts, graphones)
            new_weights = weights[:, None] * probability
            new_stresses = np.minimum(stresses[:, None] + self._primary_stresses[graphones], 2)
            old, new = _best(new_weights * running_prior[new_stresses])
            contexts = following[old, new]
            paths = np.column_stack([graphones[new], paths[old]])
            weights = new_weights[old, new] / new_weights.max()
            stresses = new_stresses[old, new]
        ending, _ = self.ngrams.step(contexts, np.array([EDGE]))
        weights = weights * ending[:, 0] * self.stress_prior[stresses]
        weights /= weights.sum()
        return [Guess(self._phones_of(paths[n]), float(weights[n])) for n in np.argsort(-weights, kind="stable")]

    def _phones_of(self, path: np.ndarray) -> Pronunciation:
        return tuple(phone for number in path.tolist() for phone in self.graphones[number].split()[1:])

    @cached_property
    def _by_letter(self) -> dict[str, np.ndarray]:
        letters = np.array([graphone[:1] for graphone in self.graphones])
        return {letter: np.flatnonzero(letters == letter) for letter in set(letters.tolist())}

    @cached_property
    def _primary_stresses(self) -> np.ndarray:
        return np.array([graphone.count("1") for graphone in self.graphones])


def _best(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the entries that are within the beam."""
    rows, columns = np.nonzero(weights >= _BEAM_RATIO * weights.max())
    kept = np.argsort(-weights[rows, columns], kind="stable")[:_BEAM]
    return rows[kept], columns[kept]
