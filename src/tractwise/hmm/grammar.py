"""What may be said, as a graph of phones: one transcript, any phones, or any words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

import numpy as np

from tractwise.hmm.hmnet import PAUSE, PLACEHOLDER

Pronunciation = tuple[int, ...]
Transcript = Sequence[Sequence[Pronunciation]]  # for each word, the ways to say it

EDGE = -1  # as an arc's source, the start of the utterance; as its target, the end
WORD_PAUSE, PHONE_PAUSE, EDGE_PAUSE = 0.2, 0.08, 0.9  # probabilities of a pause after a word, a phone, and at the ends
_DEPARTURE = -25.0  # log probability that speech leaves its transcript


class Grammar(NamedTuple):
    """Node n is phone `phone[n]`; arc a leads from `source[a]` to `target[a]` with log probability `weight[a]`.

    `origin` is [node, 3]: the node's word, pronunciation and place in it, or -1 for what belongs to no word.
    """

    phone: np.ndarray
    origin: np.ndarray
    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[tuple[int, int, int, int]] = []
        self.arcs: list[tuple[int, int, float]] = []

    def node(self, phone: int, word: int = -1, variant: int = -1, place: int = -1) -> int:
        self.nodes.append((phone, word, variant, place))
        return len(self.nodes) - 1

    def chain(self, phones: Pronunciation, word: int, variant: int) -> tuple[int, int]:
        """Add a pronunciation; return its first and last nodes."""
        nodes = [self.node(phone, word, variant, place) for place, phone in enumerate(phones)]
        self.arcs += [(a, b, 0.0) for a, b in pairwise(nodes)]
        return nodes[0], nodes[-1]

    def join(self, exits: Iterable[tuple[int, float]], node: int, weight: float = 0.0) -> None:
        self.arcs += [(source, node, leaving + weight) for source, leaving in exits]

    def pause(self, exits: list[tuple[int, float]], probability: float) -> list[tuple[int, float]]:
        """Allow a pause after `exits`; return the exits that follow."""
        node = self.node(PAUSE)
        self.join([*exits, (node, 0.0)], node, log(probability))
        return [*((source, weight + log(1 - probability)) for source, weight in exits), (node, 0.0)]

    def build(self) -> Grammar:
        nodes, (source, target, weight) = np.array(self.nodes), zip(*self.arcs, strict=True)
        return Grammar(nodes[:, 0].copy(), nodes[:, 1:], np.array(source), np.array(target), np.array(weight))


def transcript_grammar(transcript: Transcript, pause: float, *, asides: bool = False, skips: bool = False) -> Grammar:
    """The words in order, with optional pauses.

    With `asides`, untranscribed speech may come between them. With `skips`, any run of them may be left out.
    """
    graph, exits = _Builder(), [(EDGE, 0.0)]
    pauses: list[tuple[int, float]] = []
    for word in range(len(transcript) + 1):
        exits = graph.pause(exits, pause if 0 < word < len(transcript) else EDGE_PAUSE)
        if skips:
            graph.join(pauses, exits[-1][0], _DEPARTURE)
            pauses.append(exits[-1])
        if asides:
            aside = graph.node(PLACEHOLDER)
            graph.join(exits, aside, _DEPARTURE)
            exits += graph.pause([(aside, 0.0)], 0.5)
            graph.join(exits[-1:], aside)
        if word < len(transcript):
            chains = [graph.chain(phones, word, variant) for variant, phones in enumerate(transcript[word])]
            for first, _ in chains:
                graph.join(exits, first)
            exits = [(last, 0.0) for _, last in chains]
    graph.join(exits, EDGE)
    return graph.build()


def phone_bigram(sentences: Iterable[Sequence[int]], phones: int) -> np.ndarray:
    """log p(next | previous), with Witten-Bell smoothing. PAUSE stands for either end of the sentence."""
    counts = np.zeros((phones, phones))
    for sentence in sentences:
        np.add.at(counts, ([PAUSE, *sentence], [*sentence, PAUSE]), 1)
    unigram, kinds = (counts.sum(0) + 0.1) / (counts.sum() + 0.1 * phones), (counts > 0).sum(1, keepdims=True) + 1e-3
    return np.log((counts + kinds * unigram) / (counts.sum(1, keepdims=True) + kinds))


def phone_grammar(bigram: np.ndarray, penalty: float) -> Grammar:
    """Any phones, under a bigram, each costing `penalty`. A pause keeps the phone before it as the history."""
    graph, phones = _Builder(), range(PLACEHOLDER + 1, len(bigram))
    nodes = {phone: graph.node(phone) for phone in phones}
    exits = {phone: graph.pause([(node, 0.0)], PHONE_PAUSE) for phone, node in nodes.items()}
    exits[PAUSE] = graph.pause([(EDGE, 0.0)], EDGE_PAUSE)
    for previous, leaving in exits.items():
        for phone, node in nodes.items():
            graph.join(leaving, node, bigram[previous, phone] - penalty)
        graph.join(leaving[-1:] if previous == PAUSE else leaving, EDGE, bigram[previous, PAUSE])
    return graph.build()


def word_grammar(words: Transcript, sentences: Iterable[Sequence[int]], penalty: float) -> Grammar:
    """Any of `words`, under a Witten-Bell bigram of `sentences`; with no sentences, a uniform loop.

    Unseen pairs pass through first phones that the words share, so arcs grow with the words, not their square.
    """
    pairs = Counter(pair for sentence in sentences for pair in pairwise([EDGE, *sentence, EDGE]))
    unigram = np.ones(len(words) + 1)  # the last entry is the end of the sentence
    followers: dict[int, dict[int, int]] = {}
    for (previous, word), count in pairs.items():
        unigram[word] += count
        followers.setdefault(previous, {})[word] = count
    unigram /= unigram.sum()

    graph = _Builder()
    firsts: dict[int, list[int]] = {EDGE: [EDGE]}
    exits = {EDGE: graph.pause([(EDGE, 0.0)], EDGE_PAUSE)}
    shared: dict[int, int] = {}
    unseen = [(EDGE, log(unigram[EDGE]))]  # where an unseen pair leads
    for word, variants in enumerate(words):
        chains = [graph.chain(phones, word, variant) for variant, phones in enumerate(variants)]
        firsts[word], exits[word] = [first for first, _ in chains], [(last, 0.0) for _, last in chains]
        for phones, first in zip(variants, firsts[word], strict=True):
            if len(phones) == 1:
                unseen.append((first, log(unigram[word]) - penalty))
                continue
            if phones[0] not in shared:
                shared[phones[0]] = graph.node(phones[0], place=0)
                unseen.append((shared[phones[0]], -log(len(words)) - penalty))
            graph.join([(shared[phones[0]], log(len(words)))], first + 1, log(unigram[word]))
    unheard = [exit for word in range(len(words)) if word not in followers for exit in exits.pop(word)]
    for previous, leaving in [*exits.items(), *([(len(words), unheard)] if unheard else [])]:
        leaving = leaving if previous == EDGE else graph.pause(leaving, WORD_PAUSE)
        seen = followers.get(previous, {})
        kinds, total = max(len(seen), 1), max(len(seen) + sum(seen.values()), 1)
        for node, weight in unseen:
            graph.join(leaving, node, weight + log(kinds / total))
        for word, count in seen.items():
            for first in firsts[word]:
                graph.join(leaving, first, log((count + kinds * unigram[word]) / total) - penalty * (word != EDGE))
    return graph.build()
