"""From a path through a graph to words and phones in time, each with a confidence."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from tractwise.corpus.records import Interval
from tractwise.hmm.hmnet import PAUSE, PLACEHOLDER, HMnet
from tractwise.hmm.search_graph import SearchGraph
from tractwise.labelling import boundaries
from tractwise.labelling.decoding import BestPath
from tractwise.labelling.script import Script

_ALONE = 3.0  # a frame judged alone counts for so much more than among its neighbours, which resemble it
_STRETCH = 20  # phones in a row that are judged together
_UNLIKE = 0.47  # right transcripts seldom have a mean fourth root of confidence under this, and wrong ones mostly do
_SPEECH_S = 0.6  # a pause or phone that holds this much other speech, beyond a tenth of its length, is an omission
_OMITTED = "There is speech that the transcript lacks."


class Alignment(NamedTuple):
    """Words and phones in seconds, without pauses. `confidence` is the phones' mean, from 0 to 1.

    `doubts` are stretches in which the sound disagrees with the transcript.
    """

    words: tuple[Interval, ...]
    phones: tuple[Interval, ...]
    doubts: tuple[Interval, ...] = ()

    @property
    def confidence(self) -> float | None:
        return mean_confidence(self.phones)

    @classmethod
    def joined(cls, parts: Sequence["Alignment"]) -> "Alignment":
        return cls(*(tuple(item for part in parts for item in part[row]) for row in range(3)))

    def moved(self, seconds: float) -> "Alignment":
        def move(item: Interval) -> Interval:
            return Interval(round(item.start + seconds, 4), round(item.end + seconds, 4), *item[2:])

        return Alignment(*(tuple(map(move, row)) for row in self))


def visits(net: HMnet, task: SearchGraph, node: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames at which a path enters each state, then its end; and which of those visits begin a phone."""
    edges = np.append(np.flatnonzero(np.diff(node, prepend=-1)), len(node))
    return edges, np.flatnonzero(net.begin[task.graph.state[node[edges[:-1]]]] == 0)


def phone_posteriors(net: HMnet, scores: np.ndarray) -> np.ndarray:
    """[frame, phone] from scaled log scores [frame, state], every state being as likely as any other."""
    odds = np.exp(_ALONE * (scores - scores.max(1, keepdims=True)))
    phones = odds @ (net.centre[:, None] == np.arange(len(net.phones))).astype(np.float32)
    phones[:, PLACEHOLDER] = 0
    return phones / np.maximum(phones.sum(1, keepdims=True), 1e-30)


def alignment(
    net: HMnet,
    task: SearchGraph,
    script: Script | None,
    path: BestPath,
    heard: np.ndarray,
    step: float,
    powers: np.ndarray | None,
) -> Alignment:
    """Label a path. `heard` [frame, phone] are posteriors that did not see the grammar; `powers` are band powers."""
    edges, begins = visits(net, task, path.node)
    pause = net.centre[task.graph.state[path.node[edges[begins]]]] == PAUSE
    begins = begins[np.append(True, ~(pause[1:] & pause[:-1]))]  # pauses in a row are one
    frames = np.append(edges[begins], len(path.node))
    owner = task.graph.owner[path.node[frames[:-1]]]
    phone, origin = task.grammar.phone[owner], task.grammar.origin[owner]
    shared = np.flatnonzero((origin[:, 0] < 0) & (origin[:, 2] == 0))  # a first phone that several words share
    origin[shared, :2] = origin[shared + 1, :2]
    places = np.concatenate([[0], boundaries.expected(path, edges, begins[1:]), frames[-1:]])
    places = places if powers is None else boundaries.sharpened(places, boundaries.loudness_of(powers))
    times = np.round(step * places, 4).tolist()
    said = np.repeat(phone, np.diff(frames))
    agreement = heard[np.arange(len(said)), said]
    confidence = np.round(np.add.reduceat(agreement, frames[:-1]).astype(float) / np.diff(frames), 3).tolist()

    phones, owners, count = [], [], 0
    for i, (word, variant, place) in enumerate(origin.tolist()):
        if word >= 0 or phone[i] > PLACEHOLDER:
            label = list(script.units[word].values())[variant][place] if script else net.phones[phone[i]]
            phones.append(Interval(times[i], times[i + 1], label, confidence[i] if phone[i] != PLACEHOLDER else None))
            owners.append((count := count + (place == 0), word))
    words = spans(phones, owners, script.words) if script and script.words else ()
    if task.free or script is None:
        return Alignment(words, tuple(phones))
    other = np.maximum(agreement, heard[:, PAUSE]) < 0.05
    doubts = [Interval(times[i], times[i + 1], _OMITTED) for i in _untranscribed(phone, origin, frames, other, step)]
    placed, ends = [-1, *(word for _, word in owners), len(script.units)], [0.0, *(phone.end for phone in phones)]
    for (before, after), end in zip(pairwise(placed), ends, strict=True):
        if after > before + 1:
            doubts.append(unspoken(end, end, script.part(range(before + 1, after))))
    return Alignment(words, tuple(phones), tuple(sorted(doubts + _unlike(phones))))


def unspoken(start: float, end: float, script: Script) -> Interval:
    """The doubt about a part of the transcript that was not found in the sound."""
    shown = script.words or [next(iter(unit.values()))[0] for unit in script.units]
    text = " ".join(shown if len(shown) < 12 else [*shown[:5], "…", *shown[-5:]])
    return Interval(start, end, f'"{text}" was not heard, and was left out ({len(shown)} in all).')


def _untranscribed(
    phone: np.ndarray, origin: np.ndarray, frames: np.ndarray, other: np.ndarray, step: float
) -> np.ndarray:
    """The asides, and the pauses and phones that were stretched over frames of `other` speech."""
    stretched = step * np.add.reduceat(other - 0.1, frames[:-1]) > _SPEECH_S
    return np.flatnonzero(np.where(phone == PLACEHOLDER, origin[:, 0] < 0, stretched))


def _unlike(phones: list[Interval]) -> list[Interval]:
    """The stretches in which phone after phone has a low confidence."""
    known = [phone for phone in phones if phone.confidence is not None]
    size, doubts = min(len(known), _STRETCH), []
    if size < 3:
        return []
    fit = np.convolve(np.array([phone.confidence for phone in known]) ** 0.25, np.ones(size) / size, "valid")
    low = fit < _UNLIKE * min(size / 10, 1) ** 0.5  # a few phones may fit badly by chance
    edges = np.flatnonzero(np.diff(np.convolve(low, np.ones(size)) > 0, prepend=False, append=False))
    for first, last in edges.reshape(-1, 2):
        doubts.append(Interval(known[first].start, known[last - 1].end, "The sound does not match the transcript."))
    return doubts


def spans(phones: list[Interval], owners: list[tuple[int, int]], words: tuple[str, ...]) -> tuple[Interval, ...]:
    """One interval for each run of phones with the same owner, whose second number is its place in `words`."""
    intervals = []
    for (_, word), run in groupby(zip(owners, phones, strict=True), key=lambda pair: pair[0]):
        own = [phone for _, phone in run]
        intervals.append(Interval(own[0].start, own[-1].end, words[word], mean_confidence(own)))
    return tuple(intervals)


def mean_confidence(phones: Sequence[Interval]) -> float | None:
    """Placeholders have no confidence, and do not count."""
    known = [phone.confidence for phone in phones if phone.confidence is not None]
    return round(sum(known) / len(known), 3) if known else None


def with_words(found: Alignment, spoken: Script, phones: Script) -> Alignment:
    """Add words to an alignment of `phones`: each phone joins the word whose pronunciation it is matched with."""
    word = np.repeat(np.arange(len(spoken.units)), [len(next(iter(unit))) for unit in spoken.units])
    blocks = Levenshtein.opcodes(phones.plain, spoken.plain)
    places = [np.linspace(b.dest_start, b.dest_end, b.src_end - b.src_start, endpoint=False) for b in blocks]
    owner = word.take(np.concatenate(places).astype(int), mode="clip").tolist()
    if len(found.phones) != len(owner):
        return found
    return found._replace(words=spans(list(found.phones), [(i, i) for i in owner], spoken.words))
