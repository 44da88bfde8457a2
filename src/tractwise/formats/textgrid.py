"""Praat's TextGrid files.

Praat reads text as a stream of numbers and quoted strings and skips all else, so long and short layouts are alike.
"""

import re
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from tractwise.corpus.records import Interval, Tier
from tractwise.corpus.text import nfc
from tractwise.errors import TractwiseError
from tractwise.formats.text import read_text
from tractwise.problem_kinds import ProblemKind

_BINARY = b"ooBinaryFile\x08TextGrid"
_TOKEN = re.compile(r'"([^"]*(?:""[^"]*)*)"|(?<![^\s=])([-+]?\.?\d[^\s"!]*)|![^\n]*|\[[^\]\n"]*\]')


def read_textgrid(path: str | Path) -> list[Tier]:
    """The tiers of a long, short, chronological or binary TextGrid, in order, with their blank intervals."""
    with open(path, "rb") as file:
        if file.read(len(_BINARY)) == _BINARY:
            try:
                return _read_binary(file)
            except (struct.error, UnicodeError) as error:
                raise TractwiseError(
                    f"{path} is cut short or damaged. Save it again.", ProblemKind.BAD_TEXTGRID
                ) from error
    text = read_text(path)
    tokens = (match for match in _TOKEN.finditer(text) if match.lastindex)

    def take(group: int) -> str:
        match = next(tokens, None)
        if match is None:
            raise TractwiseError(f"{path} is cut short, or is not a TextGrid. Save it again.", ProblemKind.BAD_TEXTGRID)
        if match[group] is None or group == 2 and not re.fullmatch(r"[-+]?\d*\.?\d*([eE][-+]?\d{1,2})?", match[2]):
            line, wanted = text.count("\n", 0, match.start()) + 1, "a label in quotes" if group == 1 else "a number"
            raise TractwiseError(
                f"{path}, line {line}: expected {wanted}, found {match[0][:40]!r}. Mend that line.",
                ProblemKind.BAD_TEXTGRID,
            )
        return match[group]

    def string() -> str:
        return take(1).replace('""', '"')

    def number() -> float:
        return float(take(2))

    def empty_tier() -> Tier:
        kind, name, _, _ = string(), string(), number(), number()
        return Tier(name, [], kind != "IntervalTier")

    def extend(tier: Tier) -> None:
        start = number()
        tier.intervals.append(Interval(start, start if tier.points else number(), string()))

    chronological = "chronological" in string()
    if not chronological and not string().startswith("TextGrid"):
        raise TractwiseError(f"{path} is not a TextGrid. Save it from Praat as a text file.", ProblemKind.BAD_TEXTGRID)
    number(), number()
    tiers = []
    for _ in range(0 if re.match(r"[^<]{,300}<absent>", text) and not chronological else int(number())):
        tiers.append(empty_tier())
        for _ in range(0 if chronological else int(number())):
            extend(tiers[-1])
    for match in tokens:
        if not (chronological and match[0].isdigit() and 0 < int(match[0]) <= len(tiers)):
            raise TractwiseError(
                f"{path} holds more than its sizes say, from line {text.count(chr(10), 0, match.start()) + 1}. "
                "Correct the `size` before that line.",
                ProblemKind.BAD_TEXTGRID,
            )
        extend(tiers[int(match[0]) - 1])
    return [tier._replace(intervals=sorted(tier.intervals)) for tier in tiers]


def _read_binary(file: BinaryIO) -> list[Tier]:
    def take(layout: str) -> Any:
        return struct.unpack(">" + layout, file.read(struct.calcsize(">" + layout)))[-1]

    def string() -> str:
        if (length := take("H")) < 0xFFFF:
            return take(f"{length}s").decode("latin-1")
        letters = []
        for _ in range(take("H")):  # UTF-16, counted in letters, of which some take two units
            unit = take("2s")
            letters.append((unit + take("2s") if 0xD8 <= unit[0] < 0xDC else unit).decode("utf-16-be"))
        return nfc("".join(letters))

    tiers = []
    for _ in range(take("I") if take("dd?") else 0):
        points = take(f"{take('B')}s") != b"IntervalTier"
        tiers.append(Tier(string(), [], points))
        for _ in range(take("ddI")):
            start = take("d")
            tiers[-1].intervals.append(Interval(start, start if points else take("d"), string()))
    return tiers


def format_textgrid(tiers: Iterable[Tier], duration: float) -> str:
    """A long-form TextGrid whose interval tiers run from 0 to `duration` without gaps."""
    tiers = list(tiers)
    span = f"xmin = 0 \n{{0}}xmax = {_time(duration)} \n{{0}}"
    parts = [
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{span.format("")}'
        f"tiers? <exists> \nsize = {len(tiers)} \nitem []: \n"
    ]
    for position, tier in enumerate(tiers, 1):
        kind, unit = ("TextTier", "points") if tier.points else ("IntervalTier", "intervals")
        items = tier.intervals if tier.points else list(without_gaps(tier.intervals, 0.0, duration))
        parts.append(
            f'    item [{position}]:\n        class = "{kind}" \n        name = {_quoted(tier.name)} \n'
            f"        {span.format(' ' * 8)}{unit}: size = {len(items)} \n"
        )
        for index, (start, end, label, _) in enumerate(items, 1):
            if tier.points:
                fields = f"number = {_time(start)} \n            mark"
            else:
                fields = f"xmin = {_time(start)} \n            xmax = {_time(end)} \n            text"
            parts.append(f"        {unit} [{index}]:\n            {fields} = {_quoted(label)} \n")
    return "".join(parts)


def without_gaps(intervals: Iterable[Interval], start: float, stop: float) -> Iterator[Interval]:
    """The intervals from `start` to `stop`, with blank ones in between."""
    tiny, now = 1e-6, start  # a gap smaller than this is rounding
    for interval in sorted(intervals, key=lambda interval: interval[:2]):
        end = stop if interval.end > stop - tiny else interval.end
        if end - max(interval.start, now) < tiny:
            continue
        if interval.start - now >= tiny:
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
