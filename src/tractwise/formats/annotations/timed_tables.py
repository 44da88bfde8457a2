"""Transcripts with a start, an end and some text on each line, as ELAN, FAVE, Audacity and HTK write them."""

import re
from itertools import groupby
from pathlib import Path

from tractwise.corpus.records import Interval, Tier
from tractwise.errors import TractwiseError
from tractwise.formats.annotations.record import Annotation
from tractwise.formats.text import split_cells
from tractwise.problem_kinds import ProblemKind

_TIME = re.compile(r"(\d{1,2}:){0,2}\d{1,9}([.,]\d+)?")
_HTK_LINE = re.compile(r" *(\d{1,12}) +(\d{5,12}) +([^\d\s]\S*)( +-?[\d.]+)?\s*")
_HTK_UNITS_PER_S = 1e7
_ROUNDING_S = 0.011  # a duration may differ by this much from the end minus the start


def parse_timed_table(text: str, path: Path) -> Annotation | None:
    """A tier for each name in the table, or None if most lines have no times."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    delimiter = "\t" if "\t" in text else ";" if text.count(";") >= 2 * len(lines) else ","
    rows = [_htk_row(line) or _timed_row(split_cells(line, delimiter)) for _, line in lines]
    is_counting = delimiter != "\t" and not re.search(r"\d[.:]\d|;\d+,\d|\d{5}", text)  # as in "1, 2, go"
    if not rows or is_counting or 2 * rows.count(None) > len(rows):
        return None
    tiers: dict[str, list[Interval]] = {}
    for (number, line), row in zip(lines, rows, strict=True):
        if row:
            name, interval = row
            tiers.setdefault(name, []).append(interval)
        elif tiers or re.search(r"\d", line):  # not a heading
            raise TractwiseError(
                f"{path}, line {number}: expected a start, an end and text. Mend it.", ProblemKind.BAD_LABELS
            )
    return Annotation(tuple(Tier(name, sorted(intervals)) for name, intervals in tiers.items()))


def _htk_row(line: str) -> tuple[str, Interval] | None:
    """The start, the end, the label and perhaps a score."""
    match = _HTK_LINE.fullmatch(line)
    if not match:
        return None
    return "", Interval(int(match[1]) / _HTK_UNITS_PER_S, int(match[2]) / _HTK_UNITS_PER_S, match[3])


def _timed_row(cells: list[str]) -> tuple[str, Interval] | None:
    """Any names, the start, the end, perhaps the duration, and the text. ELAN gives each time twice."""
    *names, label = cells
    while not label and names and not _TIME.fullmatch(names[-1]):  # empty columns at the end
        label = names.pop()
    fields: list[str] = []
    while names and _TIME.fullmatch(names[-1]):
        fields.insert(0, names.pop())
    times = [_seconds(field) for field in fields]
    if len(times) == 3 and abs(times[1] - times[0] - times[2]) > _ROUNDING_S and fields[0].isdecimal():
        names, times = [*names, fields[0]], times[1:]  # a speaker who goes by a number
    distinct = [time for time, _ in groupby(times)][:2]
    only_numbers = label.isdecimal() and all(field.isdecimal() for field in fields)
    if len(times) < 2 or distinct[0] > distinct[-1] or only_numbers:
        return None
    return names[0] if names else "", Interval(distinct[0], distinct[-1], label)


def _seconds(field: str) -> float:
    parts = field.replace(",", ".").split(":")
    return round(sum(float(part) * 60**place for place, part in enumerate(reversed(parts))), 6)
