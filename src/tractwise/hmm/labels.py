"""From a path through a graph to words and phones in time, each with a confidence."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from tractwise.corpus.records import Interval
from tractwise.hmm.decoding import Path, Task
from tractwise.hmm.hmnet import PLACEHOLDER, HMnet
from tractwise.hmm.splitting import early_share
from tractwise.hmm.transcripts import Script

_SHARPNESS = 2.0  # of the posterior over a boundary's place, relative to the search's scale


class Alignment(NamedTuple):
    """Words and phones in seconds, without pauses. `confidence` is the phones' mean, from 0 to 1.

    `doubts` are stretches in which the sound disagrees with the transcript.
    """

    words: tuple[Interval, ...]
    phones: tuple[Interval, ...]
    doubts: tuple[Interval, ...] = ()

    @property
    def confidence(self) -> float:
        return float(np.mean([phone.confidence or 0 for phone in self.phones])) if self.phones else 0.0

    def moved(self, seconds: float) -> "Alignment":
        def move(item: Interval) -> Interval:
            return Interval(round(item.start + seconds, 4), round(item.end + seconds, 4), *item[2:])

        return Alignment(*(tuple(map(move, row)) for row in self))


def visits(net: HMnet, task: Task, node: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames at which a path enters each state, then its end; and which of those visits begin a phone."""
    edges = np.append(np.flatnonzero(np.diff(node, prepend=-1)), len(node))
    return edges, np.flatnonzero(net.begin[task.graph.state[node[edges[:-1]]]] == 0)


def phone_posteriors(net: HMnet, scores: np.ndarray) -> np.ndarray:
    """[frame, phone] from scaled log scores [frame, state], every state being as likely as any other."""
    odds = np.exp(scores - scores.max(1, keepdims=True))
    phones = odds @ (net.centre[:, None] == np.arange(len(net.phones))).astype(np.float32)
    phones[:, PLACEHOLDER] = 0
    return phones / np.maximum(phones.sum(1, keepdims=True), 1e-30)


def alignment(net: HMnet, task: Task, script: Script | None, path: Path, heard: np.ndarray, step: float) -> Alignment:
    """Label a path. `heard` [frame, phone] are posteriors that did not see the grammar."""
    edges, begins = visits(net, task, path.node)
    frames = np.append(edges[begins], len(path.node))
    owner = task.graph.owner[path.node[frames[:-1]]]
    phone, origin = task.grammar.phone[owner], task.grammar.origin[owner]
    shared = np.flatnonzero((origin[:, 0] < 0) & (origin[:, 2] == 0))  # a first phone that several words share
    origin[shared, :2] = origin[shared + 1, :2]
    times = np.round(step * np.concatenate([[0], _boundaries(path, edges, begins[1:]), frames[-1:]]), 4).tolist()
    said = np.repeat(phone, np.diff(frames))
    agreement = heard[np.arange(len(said)), said]
    confidence = np.round(np.add.reduceat(agreement, frames[:-1]).astype(float) / np.diff(frames), 3).tolist()

    phones, owners, count = [], [], 0
    for i, (word, variant, place) in enumerate(origin.tolist()):
        if word >= 0 or phone[i] > PLACEHOLDER:
            label = list(script.units[word].values())[variant][place] if script else net.phones[phone[i]]
            phones.append(Interval(times[i], times[i + 1], label, confidence[i]))
            owners.append((count := count + (place == 0), word))
    words = spans(phones, owners, script.words) if script and script.words else ()
    return Alignment(words, tuple(phones))


def spans(phones: list[Interval], owners: list[tuple[int, int]], words: tuple[str, ...]) -> tuple[Interval, ...]:
    """One interval for each run of phones with the same owner, whose second number is its place in `words`."""
    intervals = []
    for (_, word), run in groupby(zip(owners, phones, strict=True), key=lambda pair: pair[0]):
        own = [phone for _, phone in run]
        confidence = round(sum(phone.confidence or 0 for phone in own) / len(own), 3)
        intervals.append(Interval(own[0].start, own[-1].end, words[word], confidence))
    return tuple(intervals)


def _boundaries(path: Path, edges: np.ndarray, begins: np.ndarray) -> np.ndarray:
    """Each boundary's expected place, in frames, between the start of the state before it and the end of the next."""
    start, stop = edges[begins - 1], edges[begins + 1]
    cuts = np.append(0, np.cumsum(stop - start))
    which = np.repeat(np.arange(len(begins)), stop - start)
    frame = np.arange(cuts[-1]) + (start - cuts[:-1])[which]
    before, after = path.column[path.node[start]], path.column[path.node[stop - 1]]
    odds = path.scores[frame, before[which]] - path.scores[frame, after[which]]
    return start + np.bincount(which, early_share(_SHARPNESS * odds.astype(float), cuts), len(begins))
