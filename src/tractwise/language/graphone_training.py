"""Training a joint-sequence model: align letters with phones by EM, then count n-grams of the pairs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tractwise.language.graphones import EDGE, GraphoneModel, NGrams
from tractwise.language.phones import Pronunciation

Entry = tuple[str, Pronunciation]

_MOST_PHONES = 2  # for one letter, as for the x of "box"
_EM_ITERATIONS = 8
_RARE = 4  # a graphone seen fewer times comes from an abbreviation or a slip in the dictionary
_PAIR_WEIGHT = 0.1  # unchecked, EM prefers a silent letter beside one with two phones to two letters with one each


class _Batch(NamedTuple):
    """Entries with the same numbers of letters and of phones."""

    entries: list[Entry]
    letters: np.ndarray  # [entry, letter]
    chunks: list[np.ndarray]  # for each width 0, 1, 2: [entry, start] a number for the phones start:start + width


def train_graphones(entries: Iterable[Entry], order: int = 7) -> GraphoneModel:
    """A model of words and their pronunciations, whose vowels carry the stress digits 0, 1 and 2."""
    aligned = align_letters(entries)
    counts = Counter(graphone for word in aligned for graphone in word)
    aligned = [word for word in aligned if all(counts[graphone] >= _RARE for graphone in word)]
    graphones = ["", *sorted({graphone for word in aligned for graphone in word})]
    numbers = {graphone: number for number, graphone in enumerate(graphones)}
    ngrams = count_ngrams([[numbers[graphone] for graphone in reversed(word)] for word in aligned], order)
    stresses = np.bincount([min("".join(word).count("1"), 2) for word in aligned], minlength=3) + 1
    return GraphoneModel(graphones, ngrams, stresses / stresses.sum())


def align_letters(entries: Iterable[Entry]) -> list[list[str]]:
    """Each entry as its most probable graphones. Those with too many phones for their letters are left out."""
    batches, shape = _batches(entries)
    joint = np.ones(shape)  # P(letter, chunk of phones)
    for _ in range(_EM_ITERATIONS):
        counts = sum(_expected_counts(batch, joint) for batch in batches)
        joint = counts / np.sum(counts) + 1e-12
    return [word for batch in batches for word in _best_alignments(batch, joint)]


def count_ngrams(sequences: Sequence[Sequence[int]], order: int) -> NGrams:
    """Modified Kneser-Ney counts and discounts (Chen & Goodman 1998) of sequences of the symbols 1, 2, ..."""
    stream = np.array([symbol for sequence in sequences for symbol in (EDGE, *sequence, EDGE)])
    place = np.concatenate([np.arange(len(sequence) + 2) for sequence in sequences])  # within its sequence
    vocabulary = stream.max() + 1

    # For each length, the distinct n-grams, and which of them ends at each place of the stream (-1 for none).
    keys, ending_at = [np.zeros(1, int)], [np.zeros(len(stream), int)]
    for length in range(1, order + 1):
        fits = place >= length - 1
        parents = np.roll(ending_at[-1], 1)
        distinct, which = np.unique((parents * vocabulary + stream)[fits], return_inverse=True)
        keys.append(distinct)
        ending_at.append(np.full(len(stream), -1))
        ending_at[-1][fits] = which

    # An n-gram counts once for each distinct symbol before it, or for each occurrence if nothing can be before it.
    counts = [np.zeros(1, int)]
    for length in range(1, order + 1):
        counted = (place >= length - 1) & (place > 0)
        if length < order:
            _, first_occurrences = np.unique(ending_at[length + 1], return_index=True)
            counted &= (place == length - 1) | np.isin(np.arange(len(stream)), first_occurrences)
        counts.append(np.bincount(ending_at[length][counted], minlength=len(keys[length])))

    children = [np.bincount(longer // vocabulary, minlength=len(shorter)) for shorter, longer in pairwise(keys)]
    return NGrams(
        symbol=_compact([key % vocabulary for key in keys]),
        children=_compact([*children, np.zeros_like(keys[-1])]),
        count=_compact(counts),
        sizes=np.array([len(key) for key in keys]),
        discounts=np.array([_discounts(count) for count in counts], np.float32),
    )


def _discounts(counts: np.ndarray) -> list[float]:
    """D(c) = c - (c + 1) Y n(c + 1) / n(c), kept between 0 and c when there are few data."""
    n = np.bincount(counts, minlength=5)[:5] + 1  # how many n-grams have each count
    y = n[1] / (n[1] + 2 * n[2])
    return [0, *(np.clip(c - (c + 1) * y * n[c + 1] / n[c], 0.1, c - 0.01) for c in (1, 2, 3))]


def _compact(parts: list[np.ndarray]) -> np.ndarray:
    """The parts end to end, in the smallest type of integer that holds them."""
    whole = np.concatenate(parts)
    return whole.astype(np.min_scalar_type(whole.max()))


def _batches(entries: Iterable[Entry]) -> tuple[list[_Batch], tuple[int, int]]:
    """The batches, and how many letters and chunks there are. Chunks are numbered without regard to stress."""
    groups: dict[tuple[int, int], list[Entry]] = defaultdict(list)
    for word, phones in entries:
        if 0 < len(phones) <= _MOST_PHONES * len(word):
            groups[len(word), len(phones)].append((word, phones))
    letters = sorted({letter for group in groups.values() for word, _ in group for letter in word})
    bases = sorted({phone.rstrip("012") for group in groups.values() for _, phones in group for phone in phones})
    batches = []
    for group in groups.values():
        spelt = np.array([[letters.index(letter) for letter in word] for word, _ in group])
        single = 1 + np.array([[bases.index(phone.rstrip("012")) for phone in phones] for _, phones in group])
        silent = np.zeros((len(group), single.shape[1] + 1), int)
        pair = single[:, :-1] * (len(bases) + 1) + single[:, 1:]
        batches.append(_Batch(group, spelt, [silent, single, pair]))
    return batches, (len(letters), (len(bases) + 1) ** 2)


def _arcs(batch: _Batch, joint: np.ndarray) -> list[np.ndarray]:
    """For each width, the weight [entry, letter, start] of that letter standing for the phones start:start + width."""
    arcs = [joint[batch.letters[:, :, None], chunks[:, None, :]] for chunks in batch.chunks]
    arcs[2] *= _PAIR_WEIGHT
    return arcs


def _expected_counts(batch: _Batch, joint: np.ndarray) -> np.ndarray:
    """The E step: how often each letter stands for each chunk, by the forward-backward algorithm."""
    arcs = _arcs(batch, joint)
    entries, letters, ends = arcs[0].shape
    forward, backward = np.zeros((2, entries, letters + 1, ends))  # [entry, letters read, phones read]
    forward[:, 0, 0] = backward[:, -1, -1] = 1
    for early, late in zip(range(letters), reversed(range(letters)), strict=True):
        for width, arc in enumerate(arcs):
            forward[:, early + 1, width:] += forward[:, early, : ends - width] * arc[:, early]
            backward[:, late, : ends - width] += backward[:, late + 1, width:] * arc[:, late]
    counts = np.zeros(joint.size)
    for width, arc in enumerate(arcs):
        posterior = forward[:, :-1, : ends - width] * arc * backward[:, 1:, width:] / forward[:, -1:, -1:]
        cells = batch.letters[:, :, None] * joint.shape[1] + batch.chunks[width][:, None, :]
        counts += np.bincount(cells.ravel(), posterior.ravel(), joint.size)
    return counts.reshape(joint.shape)


def _best_alignments(batch: _Batch, joint: np.ndarray) -> list[list[str]]:
    """Viterbi's algorithm. Costs are whole numbers, so that a tie, as in a double letter, always falls one way."""
    costs = [np.round(-1000 * np.log(arc)) for arc in _arcs(batch, joint)]
    entries, letters, ends = costs[0].shape
    best = np.full((entries, ends), np.inf)
    best[:, 0] = 0
    widths = np.zeros((entries, letters, ends), int)
    for letter in range(letters):
        choices = np.full((len(costs), entries, ends), np.inf)
        for width, cost in enumerate(costs):
            choices[width, :, width:] = best[:, : ends - width] + cost[:, letter]
        best = choices.min(0)
        widths[:, letter] = choices.argmin(0)
    return [_trace_back(*entry, table) for entry, table in zip(batch.entries, widths.tolist(), strict=True)]


def _trace_back(word: str, phones: Pronunciation, widths: list[list[int]]) -> list[str]:
    graphones = []
    end = len(phones)
    for place in reversed(range(len(word))):
        start = end - widths[place][end]
        graphones.append(" ".join([word[place], *phones[start:end]]))
        end = start
    return graphones[::-1]
