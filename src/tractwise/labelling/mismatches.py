"""The rows of `problems.csv` for the places where sound and transcript disagree."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from tractwise.corpus.problems import Problem
from tractwise.corpus.records import Interval, Utterance
from tractwise.labelling.verdicts import OTHER_SOUND
from tractwise.problem_kinds import ProblemKind

_EDGE_S = 1.0  # less other sound than this, at the edge of a timed utterance, is the talk on either side of it
_EDGE_PAUSE_S = 0.8  # by which that talk may stop short of the edge, as readers leave room around a subtitle


class Doubted(NamedTuple):
    """An utterance as it was given, and the doubts that aligning it raised, in the times of its recording."""

    utterance: Utterance
    doubts: Sequence[Interval]


def mismatch_problems(everything: Sequence[Doubted]) -> list[Problem]:
    """List each recording's doubts in order of time, without the other sound that its transcript explains."""
    recordings: dict[str, list[Doubted]] = {}
    for doubted in everything:
        recordings.setdefault(doubted.utterance.recording, []).append(doubted)
    return [problem for own in recordings.values() for problem in _recording_problems(own)]


def _recording_problems(recording: list[Doubted]) -> Iterator[Problem]:
    utterances = [utterance for utterance, _ in recording]
    has_several_speakers = len({utterance.speaker for utterance in utterances}) > 1
    listed = [
        (doubt, utterance)
        for utterance, doubts in recording
        for doubt in doubts
        if doubt.label != OTHER_SOUND or not _is_explained(doubt, utterance, utterances)
    ]
    for (start, end, sentence, _), utterance in sorted(listed, key=lambda pair: pair[0].start):
        when = f"{start:.1f} to {end:.1f} s" if round(end, 1) > round(start, 1) else f"At {start:.1f} s"
        who = f", {utterance.speaker}" if has_several_speakers and not utterance.word_speakers else ""
        yield Problem(utterance.recording, ProblemKind.TRANSCRIPT_MISMATCH, f"{when}{who}: {sentence}")


def _is_explained(sound: Interval, utterance: Utterance, utterances: list[Utterance]) -> bool:
    """Whether other sound in a timed utterance is the talk beside it, or lies in another utterance's time."""
    if utterance.end is None:
        return False
    at_an_edge = min(sound.start - utterance.start, utterance.end - sound.end) < _EDGE_PAUSE_S
    if at_an_edge and sound.end - sound.start < _EDGE_S:
        return True
    return any(other.start < sound.middle < (other.end or inf) for other in utterances if other is not utterance)
