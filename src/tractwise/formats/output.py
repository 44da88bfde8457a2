"""Records to files: tables, TextGrids, CTMs and transcripts."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from tractwise.corpus.problems import Problem
from tractwise.errors import TractwiseError
from tractwise.formats.audio import AUDIO_SUFFIXES
from tractwise.formats.files import as_utf8, atomic, write_result
from tractwise.formats.folder import ANNOTATION_SUFFIXES, has_audio_beside
from tractwise.formats.kaldi import KALDI_FILES

# What a spreadsheet would run as a formula. Numbers, lone signs and SAMPA's @, @: and @U are not.
FORMULA = re.compile(r"(?![-+]?\d*\.?\d*(?:[eE][-+]?\d+)?\Z|=\Z|@[A-Za-z:`~]?\Z)'*\s*[-+=@]")


def check_output(output: str | Path | None, *inputs: object, folder: bool = False) -> None:
    """Before long work, refuse an output file (or `folder`) that cannot be written or would replace an input.

    `inputs` are the job's arguments as given; those that are not paths are ignored.
    """
    if output is None:
        return
    path = Path(output)
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest.is_dir() != (folder or nearest != path):
        kind = "a folder" if nearest.is_dir() else "a file"
        raise TractwiseError(f"Cannot write to {path}, as {nearest} is {kind}. Choose another name for -o.")
    if not os.access(nearest, os.W_OK):
        raise TractwiseError(f"Cannot write to {path}: no permission. Choose another place for -o.")
    if path.is_file():
        annotation = path.suffix.lower() in ANNOTATION_SUFFIXES and has_audio_beside(path)
        kaldi = path.name in KALDI_FILES and (path.parent / "wav.scp").exists()
        given = any(isinstance(item, str | Path) and Path(item).exists() and path.samefile(item) for item in inputs)
        if given or annotation or kaldi or path.suffix.lower() in AUDIO_SUFFIXES:
            raise TractwiseError(f"{path} is an input, and would be overwritten. Choose another name for -o.")


def write_table(table: Any, path: str | Path, *, keep: bool = False) -> Path:
    """Write a DataFrame, or dicts or named tuples with the same keys, as CSV.

    With `keep`, for a name that the user did not choose, a file of theirs at `path` is kept (see `write_result`).
    """
    if hasattr(table, "columns"):
        text = _format_csv(table.columns, _rows(table))
    else:
        rows = (row if isinstance(row, Mapping) else row._asdict() for row in table)
        first = next(rows, {})
        text = _format_csv(first, ([row.get(name) for name in first] for row in chain([first] if first else [], rows)))
    if keep:
        return write_result(text, path)
    with atomic(path) as temporary:
        temporary.write_bytes(as_utf8(text))
    return Path(path)


def write_problems(problems: Iterable[Problem], path: str | Path) -> Path:
    """Write `problems.csv`, with its header even if all went well."""
    return write_result(_format_csv(Problem._fields, dict.fromkeys(problems)), path)


def _rows(table: Any) -> Iterator[tuple]:
    """A DataFrame's rows as Python objects, which are large, so only a few thousand exist at a time."""
    for first in range(0, len(table), 4096):
        part = table.iloc[first : first + 4096]
        cells = part.astype(dict.fromkeys(part.select_dtypes("float32"), str)).astype(object)
        yield from cells.where(part.notna().to_numpy(), None).itertuples(index=False, name=None)


def _format_csv(columns: Iterable[Any], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if value and not value[0].isalnum() and FORMULA.match(value) else value
    return None if isinstance(value, float) and value != value else value
