"""Training speech on disk, a few minutes to a batch, so that memory stays flat and only statistics travel."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from operator import add
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tractwise.acoustics.spectra import RATE
from tractwise.corpus.problems import Problem, as_problem
from tractwise.corpus.records import Corpus, Utterance
from tractwise.errors import TractwiseError
from tractwise.formats.audio import duration, read_audio
from tractwise.formats.files import atomic
from tractwise.labelling.script import Script
from tractwise.parallel import parallel_map
from tractwise.problem_kinds import ProblemKind
from tractwise.scorers.sound import Sound

TURN_S = 300.0  # a speaker is inferred from at most about this much speech at a time
_SAMPLE = 24  # batches


class Turn(NamedTuple):
    """Some of one speaker's utterances, and their length in seconds."""

    utterances: list[Utterance]
    seconds: float


def seconds_of(utterance: Utterance) -> float:
    return (utterance.end or duration(utterance.path)) - utterance.start


def turns(corpus: Corpus) -> Iterator[Turn]:
    """Each speaker's utterances, in order, in equal shares of at most about TURN_S."""
    for utterances in corpus.by_speaker().values():
        seconds = np.array([seconds_of(utterance) for utterance in utterances]) + 1e-6
        share = ((seconds.cumsum() - seconds / 2) / seconds.sum() * np.ceil(seconds.sum() / TURN_S)).astype(int)
        for rows in np.split(np.arange(len(share)), np.flatnonzero(np.diff(share)) + 1):
            yield Turn([utterances[row] for row in rows], float(seconds[rows].sum()))


@dataclass(frozen=True)
class Batch:
    """Utterance i has the frames `edges[i]:edges[i + 1]` of each stored array, and belongs to turn `turn[i]`."""

    folder: Path
    utterances: Sequence[Utterance]
    scripts: Sequence[Script]
    turn: np.ndarray
    edges: np.ndarray

    def save(self, **arrays: np.ndarray) -> None:
        for name, array in arrays.items():
            with atomic(self.folder / f"{name}.npy") as temporary, temporary.open("wb") as file:
                np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
                file.write(np.ascontiguousarray(array).data)  # numpy's own writer would hide that the disk is full

    def load(self, name: str) -> np.ndarray:
        return np.load(self.folder / f"{name}.npy")

    def each(self, name: str) -> list[np.ndarray]:
        """A stored array, cut into utterances."""
        return np.split(self.load(name), self.edges[1:-1])

    def turns(self) -> list[slice]:
        """The utterances of each turn."""
        cuts = [*np.flatnonzero(np.diff(self.turn, prepend=-1)).tolist(), len(self.turn)]
        return [slice(a, b) for a, b in pairwise(cuts)]

    def sounds(self) -> list[Sound]:
        return [Sound(*pair) for pair in zip(self.each("analysis"), self.each("loud"), strict=True)]


def analysed(front_end: str, batch: Batch) -> tuple[Batch, list[Problem]]:
    """Read and store a batch's sounds. What cannot be read, or is too short for its phones, is left out."""
    sounds, problems = {}, []
    for i, (utterance, script) in enumerate(zip(batch.utterances, batch.scripts, strict=True)):
        try:
            sound = Sound.of(read_audio(utterance, RATE)[0], front_end)
            if len(sound.loud) < 3 * len(script.plain):
                raise too_short(utterance)
            sounds[i] = sound._replace(samples=None)
        except (TractwiseError, OSError) as error:
            problems.append(as_problem(utterance.recording, error))
    if sounds:
        batch.save(analysis=np.vstack([s.analysis for s in sounds.values()]))
        batch.save(loud=np.concatenate([s.loud for s in sounds.values()]))
    utterances, scripts = [batch.utterances[i] for i in sounds], [batch.scripts[i] for i in sounds]
    edges = np.cumsum([0, *(len(sound.loud) for sound in sounds.values())])
    return replace(batch, utterances=utterances, scripts=scripts, turn=batch.turn[list(sounds)], edges=edges), problems


def total(function: Callable[[Batch], Any], batches: Sequence[Batch], description: str) -> Any:
    """The sum over batches, taken in their order. Tuples add up item by item."""
    parts = parallel_map(function, batches, description)
    return reduce(lambda a, b: tuple(map(add, a, b)) if isinstance(a, tuple) else a + b, parts)


def sample(batches: Sequence[Batch]) -> Sequence[Batch]:
    """An even sample that stands for a large corpus, where a fit needs it all in memory."""
    return batches[:: -(-len(batches) // _SAMPLE)]


def too_short(utterance: Utterance) -> TractwiseError:
    detail = f"{place_of(utterance)} is too short for its phones, which need 30 ms each."
    return TractwiseError(f"{detail} Check its transcript and times.", ProblemKind.TOO_SHORT)


def place_of(u: Utterance) -> str:
    """Where to find an utterance, for a message."""
    return f"{u.path}" if u.end is None else f"{u.path} from {u.start:.2f} to {u.end:.2f} s"
