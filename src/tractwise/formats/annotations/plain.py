"""Plain transcripts: words, perhaps in turns with `Name:` before each. Time stamps are too rough to be used."""

import logging
import math
import re
from itertools import takewhile
from pathlib import Path

from tractwise.formats.annotations.cues import with_speakers
from tractwise.formats.annotations.record import Annotation, Cue, Turn
from tractwise.formats.annotations.speaker_labels import LABEL_SIGN, STAMP

_LEADING_STAMP = re.compile(rf"^{STAMP}(?:[\s:–-]+|$)")
_HEADER_FIELD = re.compile(
    r"(title|date|time|place|location|duration|length|file( ?name)?|recording|recorded( by| on)?|project|language"
    r"|transcri(ber|bed by|pt|ption)|speakers|participants|keywords|(interview|participant) (id|date|number))\s?:",
    re.IGNORECASE,
)
_HEADER_LINES = 20
_LONGEST_TITLE = 40  # words; more than this before the first label is somebody's turn
_STAMPED_SHARE = 1 / 3  # of the lines, if the times that begin them are stamps and not speech

log = logging.getLogger("tractwise")


def parse_plain(text: str, path: Path) -> Annotation:
    """One cue without times, which holds all the turns."""
    whole = Cue(0.0, math.inf, (Turn("", text),))
    if not LABEL_SIGN.search(text):
        return Annotation(cues=(whole,))
    lines = [Turn("", line.strip()) for line in text.split("\n") if line.strip()]
    body = [line for number, line in enumerate(lines) if number >= _HEADER_LINES or not _is_header_field(line.text)]
    (labelled,) = with_speakers([whole._replace(turns=tuple(body))])
    if any(turn.speaker for turn in labelled.turns):
        turns = _without_stamps(_without_title(labelled.turns, path), always=True)
    else:
        turns = _without_stamps(tuple(lines), always=False)
    return Annotation(cues=(whole._replace(turns=turns),))


def _is_header_field(line: str) -> bool:
    return line[0].isupper() and bool(_HEADER_FIELD.match(line))


def _without_title(turns: tuple[Turn, ...], path: Path) -> tuple[Turn, ...]:
    title = [turn.text for turn in takewhile(lambda turn: not turn.speaker, turns)]
    words = " ".join(_LEADING_STAMP.sub("", line) for line in title).split()
    if len(words) > _LONGEST_TITLE:
        return turns
    if words:
        log.warning("%s: %r stands before the first speaker's name, and was taken for a title.", path, " ".join(words))
    return turns[len(title) :]


def _without_stamps(turns: tuple[Turn, ...], *, always: bool) -> tuple[Turn, ...]:
    """Take the stamps from the starts of lines if many lines have one. With `always`, a stamp alone on a line goes."""
    rests = [_LEADING_STAMP.sub("", turn.text) for turn in turns]
    stamped = sum(rest != turn.text for rest, turn in zip(rests, turns, strict=True))
    is_stamped = stamped > 1 and stamped >= _STAMPED_SHARE * len(turns) and any(rests)
    return tuple(
        turn._replace(text=rest) if is_stamped or always and not rest else turn
        for turn, rest in zip(turns, rests, strict=True)
    )
