"""A corpus in shares of one speaker's speech, from each of which that speaker is inferred."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tractwise.corpus.records import Corpus, Utterance
from tractwise.formats.audio import duration

SHARE_S = 300.0  # more speech adds little to a speaker's estimate, and would take more memory


class Share(NamedTuple):
    """Some of one speaker's utterances, their places in the corpus, and their length in seconds."""

    utterances: list[Utterance]
    places: list[int]
    seconds: float


def seconds_of(utterance: Utterance) -> float:
    """Return the length of an utterance."""
    return (utterance.end or duration(utterance.path)) - utterance.start


def speaker_shares(corpus: Corpus) -> Iterator[Share]:
    """Yield each speaker's utterances, in order, in equal shares of at most about SHARE_S."""
    places_by_speaker: dict[str, list[int]] = {}
    for place, utterance in enumerate(corpus.utterances):
        places_by_speaker.setdefault(utterance.speaker, []).append(place)
    for places in places_by_speaker.values():
        seconds = np.array([seconds_of(corpus.utterances[place]) for place in places]) + 1e-6
        middles = seconds.cumsum() - seconds / 2
        share = (middles / seconds.sum() * np.ceil(seconds.sum() / SHARE_S)).astype(int)
        for rows in np.split(np.arange(len(share)), np.flatnonzero(np.diff(share)) + 1):
            own = [places[row] for row in rows]
            yield Share([corpus.utterances[place] for place in own], own, float(seconds[rows].sum()))
