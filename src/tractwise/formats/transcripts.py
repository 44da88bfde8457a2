"""Transcripts in text files: plain words, lines with times, and TIMIT's label files."""

import re
from itertools import groupby
from pathlib import Path

from tractwise.corpus.records import Interval, Tier
from tractwise.corpus.text import split_words
from tractwise.errors import TractwiseError
from tractwise.formats.audio import read_header
from tractwise.formats.options import Options
from tractwise.formats.text import read_lines, read_text, split_cells
from tractwise.problem_kinds import ProblemKind

MAX_TRANSCRIPT_MIB = 16  # ten times a day of talk
_TIME = re.compile(r"(\d{1,2}:){0,2}\d{1,9}([.,]\d+)?")


def read_transcript(path: Path, audio: Path) -> tuple[tuple[str, ...], list[Tier]]:
    """The words of a plain transcript, or the tiers of one with times, as ELAN, FAVE, Audacity and HTK write them."""
    text = read_text(path, MAX_TRANSCRIPT_MIB)
    if timit := re.fullmatch(r"0 (\d{4,9}) (.*)\s*", text):  # the first and last sample, then the sentence
        header = read_header(audio)
        if abs(int(timit[1]) / header.rate - header.duration) < 0.5:
            return split_words(timit[2]), []
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    delimiter = "\t" if "\t" in text else ";" if text.count(";") >= 2 * len(lines) else ","
    rows = [_htk_row(line) or _timed_row(split_cells(line, delimiter)) for _, line in lines]
    counting = delimiter != "\t" and not re.search(r"\d[.:]\d|;\d+,\d|\d{5}", text)  # as in "1, 2, go"
    if 2 * rows.count(None) > len(rows) or counting or not rows:
        return split_words(text), []
    tiers: dict[str, list[Interval]] = {}
    for (number, line), row in zip(lines, rows, strict=True):
        if row:
            tiers.setdefault(row[0], []).append(row[1])
        elif tiers or re.search(r"\d", line):  # not a heading
            raise TractwiseError(
                f"{path}, line {number}: expected a start, an end and text. Mend it.", ProblemKind.BAD_LABELS
            )
    return (), [Tier(name, sorted(intervals)) for name, intervals in tiers.items()]


def read_timit_labels(path: Path, rate: int, options: Options) -> list[Interval]:
    """A `.PHN` or `.WRD` file, without its pauses."""
    intervals = []
    for number, line in read_lines(path):
        if not (match := re.fullmatch(r"(\d+)\s+(\d+)\s+(\S+)", line)):
            raise TractwiseError(
                f"{path}, line {number}: expected first sample, last sample and label.", ProblemKind.BAD_LABELS
            )
        if not options.is_silence(match[3]):
            intervals.append(Interval(int(match[1]) / rate, int(match[2]) / rate, match[3]))
    return intervals


def _htk_row(line: str) -> tuple[str, Interval] | None:
    """HTK counts in units of 100 ns, and may add a score."""
    match = re.fullmatch(r" *(\d{1,12}) +(\d{5,12}) +([^\d\s]\S*)( +-?[\d.]+)?\s*", line)
    return match and ("", Interval(int(match[1]) / 1e7, int(match[2]) / 1e7, match[3]))


def _timed_row(cells: list[str]) -> tuple[str, Interval] | None:
    """Any names, the start, the end, perhaps the duration, and the text. ELAN gives each time twice."""
    *names, label = cells
    while not label and names and not _TIME.fullmatch(names[-1]):  # empty columns at the end
        label = names.pop()
    fields: list[str] = []
    while names and _TIME.fullmatch(names[-1]):
        fields.insert(0, names.pop())
    times = [_seconds(field) for field in fields]
    if len(times) == 3 and abs(times[1] - times[0] - times[2]) > 0.011 and fields[0].isdecimal():
        names, times = [*names, fields[0]], times[1:]  # a speaker who goes by a number
    distinct = [time for time, _ in groupby(times)][:2]
    if len(times) < 2 or distinct[0] > distinct[-1] or label.isdecimal() and all(map(str.isdecimal, fields)):
        return None
    return names[0] if names else "", Interval(distinct[0], distinct[-1], label)


def _seconds(field: str) -> float:
    return round(sum(float(part) * 60**i for i, part in enumerate(field.replace(",", ".").split(":")[::-1])), 6)
