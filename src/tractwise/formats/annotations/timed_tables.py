"""Transcripts with a start, an end and some text in each row: those of ELAN, Praat, FAVE, Audacity, CORAAL and Whisper.

Headings say which column is which. Without them, a row holds any names, then its times, and then its text.
"""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tractwise.corpus.records import Interval, Tier
from tractwise.errors import TractwiseError
from tractwise.formats.annotations.cues import with_speakers
from tractwise.formats.annotations.record import MAX_TRANSCRIPT_MIB, Annotation, Cue, Turn, bad_line
from tractwise.formats.annotations.speaker_labels import usual_spellings
from tractwise.formats.annotations.table_headings import Columns, parse_headings
from tractwise.formats.annotations.times import TIME, to_seconds
from tractwise.formats.audio import read_header
from tractwise.formats.text import read_text, split_cells
from tractwise.formats.tier_names import Role, TierMeaning
from tractwise.problem_kinds import ProblemKind

_DELIMITERS = "\t;,|"
_SAMPLED_LINES = 60  # from the top, to tell whether a text is a table, and of which kind
_SAMPLED_LETTERS = 50_000
_ROUNDING_S = 0.011  # a duration may differ by this much from the end minus the start
_SLOWEST_WORD_S = 20  # if words seem to take longer, the times are in milliseconds
_WHISPER_HEADINGS = {"start", "end", "text"}
_EXPECTED = "a start, a later end and text"

# A comment, as ELAN names its media with; the frequencies of Audacity's last label; Excel's `sep=;`; an empty row.
_NOT_A_ROW = re.compile(r'"?#file:.*|#(\s[^\t]*)?|\\\t.*|sep=.|```\w*|[\s;,|":-]*')
# A row whose cell in quotes goes on over lines that have no times of their own, or else one line.
_LINE = re.compile(
    r'(?:[^"\n]*[\t;,|])?"(?:[^"\t\n]|"")*+(?:\n(?![^"\n]*\d[\t;,]\d)(?:[^"\t\n]|"")*+){1,20}"(?:[\t;,|].*)?(?:\n|\Z)'
    r"|.*\n|.+"
)
_TOTALS = re.compile(r"((grand )?totals?|sum|mean|average)\W*", re.IGNORECASE)
_FRACTION = r"(?:\d+:)*\d+[.:]\d+"
_SPACED_ROW = re.compile(rf"\s*((?:\S+ +)??(?:{_FRACTION}|0) +{_FRACTION}) +(?![\d.:]+(?: |$))(.*)")


class _Line(NamedTuple):
    number: int
    cells: list[str]


class _Headings(NamedTuple):
    number: int  # of their line
    delimiter: str
    columns: Columns


class _Row(NamedTuple):
    names: tuple[str, ...]  # of the tier or the speaker
    interval: Interval


def read_timed_table(path: Path, audio: Path) -> Annotation:
    """Read a `.tsv` or `.csv` file. One without times, or with headings that are not a transcript's, holds nothing."""
    text = read_text(path, MAX_TRANSCRIPT_MIB)
    return parse_timed_table(text, path, audio, may_be_data=True) or Annotation()


def parse_timed_table(text: str, path: Path, audio: Path, *, may_be_data: bool = False) -> Annotation | None:
    """A tier for each name in the table, or None if the text is no such table."""
    sample = dict(islice(_lines(text[:_SAMPLED_LETTERS]), _SAMPLED_LINES))
    headings = _find_headings(sample)
    if headings:
        body = [line for line in _split(dict(_lines(text)), headings.delimiter) if line.number > headings.number]
        if _fit_headings(body, headings.columns):
            rows = list(_rows_under_headings(_without_totals(body), headings.columns, path))
            return _annotation(rows, headings.columns, audio)

    delimiter = _delimiter_of(list(sample.values()))
    if not _is_table(_split(sample, delimiter), delimiter, path, may_be_data):
        return None
    lines = _without_totals(_split(dict(_lines(text)), delimiter))
    return _annotation(_rows_by_position(lines, path), None, audio)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that may be rows, with their numbers. A cell in quotes may run over several, which are joined."""
    number = 1
    for match in _LINE.finditer(text):
        line = match[0].removesuffix("\n").replace("\n", " ")
        if not _NOT_A_ROW.fullmatch(line):
            yield number, line
        number += match[0].count("\n")


def _find_headings(lines: dict[int, str]) -> _Headings | None:
    for number, line in lines.items():
        for delimiter in (mark for mark in _DELIMITERS if mark in line):
            columns = parse_headings(split_cells(line, delimiter))
            if columns:
                return _Headings(number, delimiter, columns)
    return None


def _fit_headings(lines: list[_Line], columns: Columns) -> bool:
    """Whether any row has its times under their headings, which may be speech or name only some of the columns."""
    wide_enough = (line.cells for line in lines if len(line.cells) > max(columns.start, columns.end))
    return not lines or any(TIME.fullmatch(c[columns.start]) and TIME.fullmatch(c[columns.end]) for c in wide_enough)


def _delimiter_of(lines: list[str]) -> str:
    text = "\n".join(lines)
    if "\t" in text:
        return "\t"
    for delimiter in ";|":
        if 2 * sum(line.count(delimiter) >= 2 for line in lines) > len(lines):
            return delimiter
    return " " if 2 * sum(bool(_SPACED_ROW.fullmatch(line)) for line in lines) > len(lines) else ","


def _split(lines: dict[int, str], delimiter: str) -> list[_Line]:
    if delimiter == " ":
        matches = {number: _SPACED_ROW.fullmatch(line) for number, line in lines.items()}
        return [_Line(n, [*match[1].split(), match[2]] if match else [lines[n]]) for n, match in matches.items()]
    return [_Line(number, split_cells(line, delimiter)) for number, line in lines.items()]


def _is_table(lines: list[_Line], delimiter: str, path: Path, may_be_data: bool) -> bool:
    """Whether most lines are rows. Times in any other order must not be read aloud, so they are an error."""
    rows = [_row_by_position(line.cells) for line in lines]
    if not rows or may_be_data and rows[0] is None:
        return False
    times = [[cell for cell in line.cells if TIME.fullmatch(cell)] for line in lines]
    has_true_times = any(re.search(r"\d[.,:]\d|\d{5}", time) for row in times for time in row)
    if 2 * rows.count(None) <= len(rows):
        return delimiter == "\t" or has_true_times  # "1, 2, go" is speech
    timed = [row for row, line in zip(times, lines, strict=True) if 2 <= len(row) < len(line.cells)]
    if delimiter != "," and has_true_times and 2 * len(timed) > len(lines):
        raise TractwiseError(
            f"{path} holds times, but does not say which column is which. "
            "Add a first line of headings, such as speaker, start, end and text.",
            ProblemKind.BAD_LABELS,
        )
    return False


def _without_totals(lines: list[_Line]) -> list[_Line]:
    """A last row of totals holds that word, and otherwise only numbers."""
    while lines:
        first, *others = [cell for cell in lines[-1].cells if cell] or [""]
        if not (_TOTALS.fullmatch(first) and all(map(TIME.fullmatch, others))):
            break
        lines = lines[:-1]
    return lines


def _rows_under_headings(lines: list[_Line], columns: Columns, path: Path) -> Iterator[_Row]:
    width = len(columns.headings)
    for index, (number, cells) in enumerate(lines):
        if any(cells[width:]) and width - 1 in columns.texts:  # the text holds the delimiter, without quotes
            cells = [*cells[: width - 1], ", ".join(filter(None, cells[width - 1 :]))]
        cells = cells + [""] * (width - len(cells))
        times = cells[columns.start], cells[columns.end]
        if not all(map(TIME.fullmatch, times)) or any(cells[width:]):
            holds_units = index == 0 and not re.search(r"\d", "".join(cells)) and all(len(c) < 12 for c in cells)
            if holds_units or parse_headings(cells):
                continue
            raise bad_line(path, number, _EXPECTED)
        start, end = map(to_seconds, times)
        end = round(start + end, 6) if columns.end_is_duration else end
        if end < start:
            raise bad_line(path, number, _EXPECTED)
        names = tuple(cells[place] for place in (columns.tier, columns.speaker) if place is not None)
        for place, tier in columns.texts.items():
            if cells[place]:
                yield _Row((tier,) if tier else names, Interval(start, end, cells[place]))


def _rows_by_position(lines: list[_Line], path: Path) -> list[_Row]:
    rows: list[_Row] = []
    headings = []
    for number, cells in lines:
        row = _row_by_position(cells)
        has_times = any(map(TIME.fullmatch, cells)) or _SPACED_ROW.match(cells[0])
        if row:
            rows.append(row)
        elif not rows and not has_times:
            headings.append(cells)
        elif cells not in headings:
            raise bad_line(path, number, _EXPECTED)
    first_names = [row.names[0] if row.names else "" for row in rows]
    are_numbered = all(map(str.isdecimal, first_names)) and len(set(first_names)) == len(rows)
    if are_numbered and (len(rows) > 2 or all(len(row.names) > 1 and row.names[1] for row in rows)):
        return [row._replace(names=row.names[1:]) for row in rows]  # the numbers of rows, not of speakers
    return rows


def _row_by_position(cells: list[str]) -> _Row | None:
    """Any names, the start, the end, perhaps the duration, and the text. ELAN may give each time in several ways."""
    *names, label = cells
    while names and label.lower().endswith(".eaf"):  # ELAN's columns of file names
        label = names.pop()
    while not label and names and not TIME.fullmatch(names[-1]):  # empty columns at the end
        label = names.pop()
    fields: list[str] = []
    while names and TIME.fullmatch(names[-1]):
        fields.insert(0, names.pop())
    times = [to_seconds(field) for field in fields]
    if len(times) == 3 and abs(times[1] - times[0] - times[2]) > _ROUNDING_S and fields[0].isdecimal():
        names, times = [*names, fields[0]], times[1:]  # a speaker who goes by a number
    if len(times) > 3:
        times = _without_milliseconds(times)
    distinct = [time for time, _ in groupby(times)][:2]
    only_numbers = label.isdecimal() and all(field.isdecimal() for field in fields)
    if len(times) < 2 or distinct[0] > distinct[-1] or only_numbers:
        return None
    return _Row(tuple(names), Interval(distinct[0], distinct[-1], label))


def _without_milliseconds(times: list[float]) -> list[float]:
    """Leave out each time that repeats the one before it in milliseconds."""
    return [time for before, time in zip([0.0, *times], times, strict=False) if not 0 < time == round(1000 * before)]


def _annotation(rows: list[_Row], columns: Columns | None, audio: Path) -> Annotation:
    are_whole = all(row.interval.start.is_integer() and row.interval.end.is_integer() for row in rows)
    in_milliseconds = bool(columns and columns.in_milliseconds) or are_whole and _are_too_slow(rows, audio)
    if in_milliseconds:
        rows = [_Row(names, Interval(start / 1000, end / 1000, label)) for names, (start, end, label, _) in rows]
    names = [row.names[0] if row.names else "" for row in rows]

    if in_milliseconds and columns and columns.tier is None and set(columns.headings) >= _WHISPER_HEADINGS:
        cues = [
            Cue(*row.interval[:2], (Turn(name, row.interval.label),)) for name, row in zip(names, rows, strict=True)
        ]
        return Annotation(cues=tuple(with_speakers(cues)))

    spelling = usual_spellings(names)
    intervals: dict[str, list[Interval]] = {}
    for name, row in zip(names, rows, strict=True):
        intervals.setdefault(spelling[name], []).append(row.interval)
    tiers = tuple(Tier(name, sorted(own)) for name, own in intervals.items())
    if not columns or columns.speaker is None or columns.tier is not None:
        return Annotation(tiers)
    meanings = tuple(TierMeaning(Role.TURNS, tier.name, is_stated=True) for tier in tiers)
    return Annotation(tiers, meanings=meanings, names_speakers="spkr" in columns.headings)  # CORAAL's heading


def _are_too_slow(rows: list[_Row], audio: Path) -> bool:
    """Whether the times, taken as seconds, would leave too long for each word and run past the audio."""
    spoken = [row.interval for row in rows if row.interval.label]
    if not spoken or median((item.end - item.start) / len(item.label.split()) for item in spoken) < _SLOWEST_WORD_S:
        return False
    try:
        return max(item.end for item in spoken) > read_header(audio).duration + 1
    except TractwiseError:  # labels may be read without their audio
        return True
