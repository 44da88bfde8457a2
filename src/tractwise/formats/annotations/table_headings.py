"""What the headings of a timed table say about its columns."""

import re
from typing import NamedTuple

_UNIT = r"(?:[\s_.(\[-]+(?P<unit>(?:hh?:)?mm:ss.*|ss\.msec|msec|ms|milliseconds|s|secs?|seconds)[)\]]?)?"
_START = re.compile(rf"(?:(?:begin|beg|start|st|onset)(?:[\s_.-]?time)?|time[\s_.-]?start|[tx]min|from){_UNIT}")
_END = re.compile(rf"(?:(?:end|en|stop|offset)(?:[\s_.-]?time)?|time[\s_.-]?end|[tx]max|to){_UNIT}")
_DURATION = re.compile(rf"(?:duration|dur|length){_UNIT}")
_TEXT = re.compile(r"text|content|transcript(?:ion)?|utterance|sentence|annotation|words?|label|value")
_SPEAKER = re.compile(r"(?:speaker|spkr|spk|participant|talker)(?:[\s_.-]?(?:id|name|label))?|name|who")
_TIER = re.compile(r"tier(?:[\s_.-]?(?:id|name))?")
_NOT_A_TIER = re.compile(r"|file|file path|(?:begin time|end time|duration) - .*")
_FORMANT = re.compile(r"f1\b.*")
_MILLISECONDS = ("msec", "ms", "milliseconds")


class Columns(NamedTuple):
    """The places of a table's columns, from 0."""

    headings: tuple[str, ...]  # in lower case
    start: int
    end: int
    end_is_duration: bool
    in_milliseconds: bool
    texts: dict[int, str]  # each column of text, and the name of the tier that it is by itself, or ""
    speaker: int | None
    tier: int | None


def parse_headings(cells: list[str]) -> Columns | None:
    """The columns that a row of headings names, or None unless it names a start, an end and text."""
    headings = tuple(cell.casefold().strip("*_# ") for cell in cells)

    def find(pattern: re.Pattern[str]) -> int | None:
        return next((place for place, heading in enumerate(headings) if pattern.fullmatch(heading)), None)

    start, end, duration, text = find(_START), find(_END), find(_DURATION), find(_TEXT)
    last = duration if end is None else end
    if start is None or last is None or find(_FORMANT) is not None:
        return None
    if headings[start].startswith("begin time - ") and find(_TIER) is None and headings[-1] != "annotation":
        # ELAN, with a column for each tier
        texts = {place: cells[place] for place, heading in enumerate(headings) if not _NOT_A_TIER.fullmatch(heading)}
    elif text is not None:
        texts = {headings.index("text") if "text" in headings else text: ""}
    else:
        return None
    units = [match["unit"] for match in map(_START.fullmatch, headings) if match]
    return Columns(headings, start, last, end is None, units[0] in _MILLISECONDS, texts, find(_SPEAKER), find(_TIER))
