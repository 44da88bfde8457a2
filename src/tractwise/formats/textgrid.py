"""Praat's TextGrid files.

Praat reads text as a stream of numbers and quoted strings and skips all else, so long and short layouts are alike.
"""

import io
import re
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tractwise.corpus.records import Interval, Tier
from tractwise.corpus.text import nfc
from tractwise.errors import TractwiseError
from tractwise.formats.text import decode_text, read_bytes
from tractwise.problem_kinds import ProblemKind

ROUNDING_S = 1e-6  # a gap or an interval shorter than this is none

_BINARY_MARK = b"ooBinaryFile\x08TextGrid"
_TOKEN = re.compile(
    r'"(?P<string>[^"]*(?:""[^"]*)*)"'
    r'|(?<![^\s=])(?P<number>[-+]?\.?\d[^\s"!]*)'
    r"|![^\n]*"  # a comment
    r'|\[[^\]\n"]*\]'  # an index, whose digits are not a number
)
_NUMBER = re.compile(r"[-+]?\d*\.?\d*([eE][-+]?\d{1,2})?")


class TextGrid(NamedTuple):
    """The tiers in order, with their blank intervals, and the span of time that they cover."""

    start: float
    end: float
    tiers: list[Tier]


def read_textgrid(path: str | Path) -> TextGrid:
    """Read a TextGrid in any of Praat's layouts: long, short, chronological or binary."""
    data = read_bytes(path)
    if not data.startswith(_BINARY_MARK):
        return _parse_text(_TextTokens(path, decode_text(data, path)))
    try:
        return _parse_binary(_BinaryFields(data[len(_BINARY_MARK) :]))
    except (struct.error, UnicodeError) as error:
        raise TractwiseError(f"{path} is cut short or damaged. Save it again.", ProblemKind.BAD_TEXTGRID) from error


class _TextTokens:
    """The strings and numbers of a TextGrid in text, to be taken one by one."""

    def __init__(self, path: str | Path, text: str) -> None:
        self.path = path
        self.text = text
        self.rest = (match for match in _TOKEN.finditer(text) if match.lastgroup)

    def string(self) -> str:
        token = self._next()
        if token["string"] is None:
            raise self._unexpected(token, "a label in quotes")
        return token["string"].replace('""', '"')

    def number(self) -> float:
        token = self._next()
        if token["number"] is None or not _NUMBER.fullmatch(token["number"]):
            raise self._unexpected(token, "a number")
        return float(token["number"])

    def line_of(self, token: re.Match[str]) -> int:
        return self.text.count("\n", 0, token.start()) + 1

    def _next(self) -> re.Match[str]:
        token = next(self.rest, None)
        if token is None:
            raise _damaged(f"{self.path} is cut short, or is not a TextGrid. Save it again.")
        return token

    def _unexpected(self, token: re.Match[str], wanted: str) -> TractwiseError:
        place = f"{self.path}, line {self.line_of(token)}"
        return _damaged(f"{place}: expected {wanted}, found {token[0][:40]!r}. Mend that line.")


def _damaged(message: str) -> TractwiseError:
    return TractwiseError(message, ProblemKind.BAD_TEXTGRID)


def _parse_text(tokens: _TextTokens) -> TextGrid:
    chronological = "chronological" in tokens.string()
    if not chronological and not tokens.string().startswith("TextGrid"):
        raise _damaged(f"{tokens.path} is not a TextGrid. Save it from Praat as a text file.")
    start = tokens.number()
    end = tokens.number()
    has_tiers = chronological or not re.match(r"[^<]{,300}<absent>", tokens.text)

    tiers = []
    for _ in range(int(tokens.number()) if has_tiers else 0):
        tier = _take_tier_heading(tokens)
        size = 0 if chronological else int(tokens.number())
        tier.intervals.extend(_take_interval(tokens, tier.points) for _ in range(size))
        tiers.append(tier)

    # In the chronological layout the intervals come last, each after the number of its tier.
    for token in tokens.rest:
        if not (chronological and token[0].isdecimal() and 0 < int(token[0]) <= len(tiers)):
            raise _damaged(
                f"{tokens.path} holds more than its sizes say, from line {tokens.line_of(token)}. "
                "Correct the `size` before that line."
            )
        tier = tiers[int(token[0]) - 1]
        tier.intervals.append(_take_interval(tokens, tier.points))
    return TextGrid(start, end, [tier._replace(intervals=sorted(tier.intervals)) for tier in tiers])


def _take_tier_heading(tokens: _TextTokens) -> Tier:
    kind = tokens.string()
    name = tokens.string()
    tokens.number()  # the tier's own start
    tokens.number()  # and its end
    return Tier(name, [], points=kind != "IntervalTier")


class _BinaryFields:
    """The fields of a binary TextGrid, to be taken one by one."""

    def __init__(self, data: bytes) -> None:
        self.stream = io.BytesIO(data)

    def take(self, size: int) -> bytes:
        return struct.unpack(f"{size}s", self.stream.read(size))[0]

    def integer(self, size: int) -> int:
        return int.from_bytes(self.take(size), "big")

    def number(self) -> float:
        return struct.unpack(">d", self.take(8))[0]

    def string(self) -> str:
        length = self.integer(2)
        if length < 0xFFFF:
            return self.take(length).decode("latin-1")
        letters = []
        for _ in range(self.integer(2)):  # UTF-16, counted in letters, of which some take two units
            letter = self.take(2)
            if 0xD8 <= letter[0] < 0xDC:
                letter += self.take(2)
            letters.append(letter.decode("utf-16-be"))
        return nfc("".join(letters))


def _parse_binary(fields: _BinaryFields) -> TextGrid:
    start = fields.number()
    end = fields.number()
    has_tiers = fields.integer(1)
    tiers = []
    for _ in range(fields.integer(4) if has_tiers else 0):
        points = fields.take(fields.integer(1)) != b"IntervalTier"
        name = fields.string()
        fields.take(16)  # the tier's own start and end
        intervals = [_take_interval(fields, points) for _ in range(fields.integer(4))]
        tiers.append(Tier(name, intervals, points))
    return TextGrid(start, end, tiers)


def _take_interval(source: _TextTokens | _BinaryFields, is_point: bool) -> Interval:
    start = source.number()
    end = start if is_point else source.number()
    return Interval(start, end, source.string())


def format_textgrid(tiers: Iterable[Tier], duration: float) -> str:
    """A long-form TextGrid whose interval tiers run from 0 to `duration` without gaps."""
    tiers = list(tiers)
    heading = (
        'File type = "ooTextFile"\n'
        'Object class = "TextGrid"\n'
        "\n"
        "xmin = 0 \n"
        f"xmax = {_time(duration)} \n"
        "tiers? <exists> \n"
        f"size = {len(tiers)} \n"
        "item []: \n"
    )
    return heading + "".join(_format_tier(number, tier, duration) for number, tier in enumerate(tiers, 1))


def _format_tier(number: int, tier: Tier, duration: float) -> str:
    if tier.points:
        kind, unit = "TextTier", "points"
        items = [_format_point(index, point) for index, point in enumerate(tier.intervals, 1)]
    else:
        kind, unit = "IntervalTier", "intervals"
        intervals = without_gaps(tier.intervals, 0.0, duration)
        items = [_format_interval(index, interval) for index, interval in enumerate(intervals, 1)]
    heading = (
        f"    item [{number}]:\n"
        f'        class = "{kind}" \n'
        f"        name = {_quoted(tier.name)} \n"
        "        xmin = 0 \n"
        f"        xmax = {_time(duration)} \n"
        f"        {unit}: size = {len(items)} \n"
    )
    return heading + "".join(items)


def _format_point(index: int, point: Interval) -> str:
    return (
        f"        points [{index}]:\n"
        f"            number = {_time(point.start)} \n"
        f"            mark = {_quoted(point.label)} \n"
    )


def _format_interval(index: int, interval: Interval) -> str:
    return (
        f"        intervals [{index}]:\n"
        f"            xmin = {_time(interval.start)} \n"
        f"            xmax = {_time(interval.end)} \n"
        f"            text = {_quoted(interval.label)} \n"
    )


def without_gaps(intervals: Iterable[Interval], start: float, stop: float) -> Iterator[Interval]:
    """The intervals from `start` to `stop`, with blank ones in between. Where two overlap, the earlier one wins."""
    now = start
    for interval in sorted(intervals, key=lambda interval: (interval.start, interval.end)):
        end = stop if interval.end > stop - ROUNDING_S else interval.end
        if end - max(interval.start, now) < ROUNDING_S:
            continue
        if interval.start - now >= ROUNDING_S:
            yield Interval(now, interval.start, "")
            now = interval.start
        yield Interval(now, end, interval.label)
        now = end
    if now < stop:
        yield Interval(now, stop, "")


def _time(seconds: float) -> str:
    return f"{seconds:.12f}".rstrip("0").rstrip(".")


def _quoted(label: str) -> str:
    return '"' + label.replace('"', '""') + '"'
