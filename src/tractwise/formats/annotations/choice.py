"""Choosing among the annotations that lie beside a recording, and listing those that are not used."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tractwise.corpus.problems import Problem, as_problem
from tractwise.corpus.records import Tier, Utterance
from tractwise.errors import TractwiseError
from tractwise.formats.annotations.interpretation import Reading, interpret
from tractwise.formats.annotations.readers import FORMATS
from tractwise.formats.options import Options
from tractwise.problem_kinds import ProblemKind

_PLAIN_SUFFIXES = (".txt", ".lab")


@dataclass
class Annotated:
    """What the files beside a recording say. An utterance's `speaker` is the name that they give, or ""."""

    utterances: list[Utterance]
    tiers: tuple[Tier, ...]  # to copy into the TextGrid that we write
    problems: list[Problem]


def read_annotations(whole: Utterance, paths: list[Path], duration: float | None, options: Options) -> Annotated:
    """Cut `whole`, a recording as one bare utterance, as the best of its annotation files says.

    That is the first in the table of formats that holds labels, with two exceptions (see `_gives_way`).
    `duration` is that of the audio, or None if only the labels are wanted.
    """
    readings: list[Reading] = []
    problems = []
    chosen = None
    for path in sorted(paths, key=lambda path: list(FORMATS).index(path.suffix.lower())):
        try:
            annotation = FORMATS[path.suffix.lower()].read(path, whole.path)
            reading = interpret(path, annotation, whole, duration, options)
        except (TractwiseError, OSError) as error:
            if chosen is None or chosen.is_one_unknown_tier and _is_plain(path):
                raise
            detail = f"{as_problem(whole.recording, error).detail} {chosen.path.name} was read instead."
            problems.append(Problem(whole.recording, ProblemKind.UNREAD_FILE, detail))
            continue
        readings.append(reading)
        if reading.utterances and (chosen is None or _gives_way(chosen, reading)):
            chosen = reading

    with_tiers = [reading for reading in readings if FORMATS[reading.path.suffix.lower()].keeps_tiers]
    carried = chosen if chosen in with_tiers else next(iter(with_tiers), None)
    for reading in readings:
        if reading is chosen or reading is carried and not reading.utterances:
            problems += [Problem(whole.recording, *remark) for remark in reading.remarks]
        elif reason := _why_unread(reading, chosen):
            problems.append(Problem(whole.recording, ProblemKind.UNREAD_FILE, reason))
    return Annotated(chosen.utterances if chosen else [whole], carried.tiers if carried else (), problems)


def _gives_way(chosen: Reading, later: Reading) -> bool:
    """Whether a file is passed over for a later one.

    Beside a plain transcript, a lone tier with a name of its own holds something else. And a plain transcript adds
    nothing to a file with the same words and their times, as when Whisper writes all its formats. If their words
    differ, it is probably the plain one that somebody corrected.
    """
    if chosen.is_one_unknown_tier:
        return _is_plain(later.path) and not later.has_times
    keeps_speakers = later.speaker_count >= chosen.speaker_count
    adds_something = later.has_times and not chosen.has_times or later.speaker_count > chosen.speaker_count
    return not chosen.tiers and keeps_speakers and adds_something and _spoken(later) == _spoken(chosen)


def _why_unread(reading: Reading, chosen: Reading | None) -> str | None:
    """Say why a file was not used, unless nothing is lost by that."""
    if not reading.utterances:
        return None if _is_plain(reading.path) else f"{reading.path} holds no transcript that can be read."
    assert chosen is not None
    is_timit_sentence = chosen.path.suffix.lower() == ".phn"
    if _is_plain(reading.path) and (is_timit_sentence or _spoken(reading) == _spoken(chosen)):
        return None
    return f"{reading.path} was not used, as {chosen.path.name} was read instead. Remove the one that you do not want."


def _is_plain(path: Path) -> bool:
    return path.suffix.lower() in _PLAIN_SUFFIXES


def _spoken(reading: Reading) -> Counter[str]:
    """The words of a file, whatever their case, punctuation and order."""
    text = " ".join(word for utterance in reading.utterances for word in utterance.text)
    return Counter(re.findall(r"\w+", text.casefold()))
