"""From a text in cues to utterances."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tractwise.corpus.records import Utterance
from tractwise.corpus.text import split_words
from tractwise.formats.annotations.record import Cue, Turn
from tractwise.formats.annotations.speaker_labels import labelled_turns, usual_spellings

ROOM_S = 0.75  # the times of subtitles and of speech recognisers are often out by half a second and more
_TOUCHING_S = 0.3  # too short for anybody else's turn


def with_speakers(cues: Sequence[Cue]) -> list[Cue]:
    """Take the `Name:` labels out of the turns that have no speaker. A turn without a label goes on from the last."""
    unnamed = [turn.text for cue in cues for turn in cue.turns if not turn.speaker]
    labelled = iter(labelled_turns(unnamed))
    speaker = ""
    named = []
    for cue in cues:
        turns = []
        for given in cue.turns:
            for turn in [given] if given.speaker else next(labelled):
                speaker = turn.speaker or speaker
                turns.append(Turn(speaker, turn.text))
        named.append(cue._replace(turns=tuple(turns)))
    return named


def utterances_of_cues(cues: Iterable[Cue], whole: Utterance) -> list[Utterance]:
    """An utterance for each cue with words. If several people speak in it, it says who says each word."""
    cues = list(cues)
    spelling = usual_spellings(turn.speaker for cue in cues for turn in cue.turns)
    utterances = []
    for cue in cues:
        text: list[str] = []
        speakers: list[str] = []
        for turn in cue.turns:
            words = split_words(turn.text)
            text += words
            speakers += [spelling[turn.speaker]] * len(words)
        if text:
            utterance = replace(
                whole,
                speaker=speakers[0],
                start=max(cue.start, 0.0),
                end=None if cue.end == math.inf else cue.end,
                text=tuple(text),
                word_speakers=tuple(speakers) if len(set(speakers)) > 1 else (),
            )
            utterances.append(utterance)
    return utterances


def loosened(utterances: Iterable[Utterance], duration: float) -> list[Utterance]:
    """Allow for rough times: give utterances room where nobody else speaks, and join one speaker's that then touch."""
    joined: list[list[Utterance]] = []
    latest: dict[str, list[Utterance]] = {}  # each speaker's last run
    for utterance in _with_room(sorted(utterances, key=lambda utterance: utterance.start), duration):
        run = None if utterance.word_speakers else latest.get(utterance.speaker)
        if run and utterance.start <= _end_of(run[-1]) + _TOUCHING_S:
            run.append(replace(utterance, end=max(run[-1], utterance, key=_end_of).end))
        else:
            joined.append([utterance])
            for speaker in set(utterance.word_speakers):
                latest.pop(speaker, None)
            if not utterance.word_speakers:
                latest[utterance.speaker] = joined[-1]
    return [replace(run[0], end=run[-1].end, text=tuple(word for u in run for word in u.text)) for run in joined]


def _with_room(utterances: list[Utterance], duration: float) -> list[Utterance]:
    """Widen utterances, which are in order of time, into the pauses before and after each stretch of talk."""
    stretches: list[list[Utterance]] = []
    ends = [0.0]  # of the talk before each stretch, and after the last
    for utterance in utterances:
        if not stretches or utterance.start > ends[-1]:
            stretches.append([])
            ends.append(0.0)
        stretches[-1].append(utterance)
        ends[-1] = max(ends[-1], _end_of(utterance))
    starts = [stretch[0].start for stretch in stretches] + [duration]

    widened = []
    for index, stretch in enumerate(stretches):
        for utterance in stretch:
            start, end = utterance.start, _end_of(utterance)
            if start == starts[index]:
                start = max(start - ROOM_S, ends[index])
            if end == ends[index + 1]:
                end = min(end + ROOM_S, starts[index + 1])
            widened.append(replace(utterance, start=round(start, 6), end=round(end, 6) if end < duration else None))
    return widened


def _end_of(utterance: Utterance) -> float:
    return math.inf if utterance.end is None else utterance.end
