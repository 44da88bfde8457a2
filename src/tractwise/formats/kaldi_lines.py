"""Kaldi's two kinds of text file: lines of an id and a value, and time-marked conversations (CTM)."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tractwise.corpus.records import Interval
from tractwise.errors import TractwiseError
from tractwise.formats.options import Options
from tractwise.formats.text import read_lines

NUMBER = r"(?:\d+\.?\d*(?:[eE][-+]?\d{1,2})?|\.\d+)"

_CTM_LINE = re.compile(
    rf"(?P<id>.+?)\s+(?P<channel>\w+)\s+(?P<start>{NUMBER})\s+(?P<duration>{NUMBER})\s+(?P<label>\S+)"
    r"(?:\s.*)?"  # a confidence, and in NIST's later form a type and a speaker
)
_WORD_POSITION = re.compile(r"(?<=.)_[BIES]$")  # as in `AE_B`: at the beginning of a word
_QUOTED_ID = re.compile(r'"((?:[^"]|"")+)"(?!\S)')


class CtmEntry(NamedTuple):
    """A line of a CTM, less its id."""

    channel: str
    interval: Interval


def read_keyed(path: Path) -> dict[str, str]:
    """Lines of an id and a value. An id may hold spaces if it is in double quotes."""
    table: dict[str, str] = {}
    for number, line in read_lines(path):
        id, value = _split_id(line)
        if table.setdefault(id, value) != value:
            raise TractwiseError(f"{path}, line {number}: {id} is listed twice, differently. Keep one of the lines.")
    return table


def read_ctm(path: Path, options: Options) -> dict[str, list[CtmEntry]]:
    """For each id, its entries in order of time, without pauses and Kaldi's word-position marks."""
    rows: dict[str, list[CtmEntry]] = defaultdict(list)
    for number, line in read_lines(path):
        if line.startswith(";;"):
            continue
        match = _CTM_LINE.fullmatch(line)
        if not match:
            raise TractwiseError(f"{path}, line {number}: expected an id, a channel, a start, a duration and a label.")
        id = _split_id(match["id"])[0] if line.startswith('"') else match["id"]
        row = rows[id]
        label = options.phone_label(_WORD_POSITION.sub("", match["label"]))
        if label:
            start = float(match["start"])
            end = round(start + float(match["duration"]), 6)
            row.append(CtmEntry(match["channel"], Interval(start, end, label)))
    return {id: sorted(row, key=lambda entry: entry.interval.start) for id, row in rows.items()}


def format_line(id: str, fields: Iterable[str]) -> str:
    """A line that `read_keyed` or `read_ctm` reads back, even if the id holds spaces."""
    if re.search(r'\s|^"', id):
        on_one_line = " ".join(id.splitlines())
        id = '"' + on_one_line.replace('"', '""') + '"'
    return " ".join([id, *fields]) + "\n"


def _split_id(line: str) -> tuple[str, str]:
    quoted = _QUOTED_ID.match(line)
    if quoted:
        return quoted[1].replace('""', '"'), line[quoted.end() :].strip()
    id, *rest = line.split(None, 1)
    return id, "".join(rest)
