"""Tables of tokens, as R, Praat and spreadsheets save them."""

import csv
import io
import logging
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from tractwise.corpus.text import nfc
from tractwise.errors import TractwiseError, listing
from tractwise.formats.numbers import Column
from tractwise.formats.output import FORMULA
from tractwise.formats.text import read_text

TEXT_COLUMNS = (
    "speaker",
    "recording",
    "utterance",
    "file",
    "id",
    "vowel",
    "phone",
    "word",
    "label",
    "previous",
    "next",
)


def read_table(
    source: str | Path | pd.DataFrame,
    *,
    required: Iterable[str] = (),
    text: Iterable[str] = (),
    numeric: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV or tab-separated file, or check a DataFrame in the same way.

    Ids and labels (`TEXT_COLUMNS` and `text`) stay text, with "" for a blank. Other columns become numbers if all their
    cells are numbers or missing; those in `numeric` must. A column that is asked for is found whatever its case, and
    `F1 (Hz)` answers to `f1`. Columns in `required` must exist.
    """
    required, text, numeric = list(required), [*TEXT_COLUMNS, *text], list(numeric)
    name = "The table" if isinstance(source, pd.DataFrame) else str(source)
    table, delimiter = (source, "") if isinstance(source, pd.DataFrame) else _read_cells(Path(source))
    wanted = {_key(column): column for column in (*text, "f0", "f1", "f2", "f3", "f4", *numeric, *required)}
    renamed = {column: wanted.get(_key(column), column) for column in table.columns}
    targets = list(renamed.values())
    table = table.rename(columns={old: new for old, new in renamed.items() if targets.count(new) == 1})
    if absent := [column for column in required if column not in table.columns]:
        raise TractwiseError(f"{name} has no column {listing(absent)}. Its columns are {listing(table.columns, 40)}.")
    unread = {}
    for column in table.columns:
        cells = table[column]
        if column in text and column not in numeric:
            table[column] = cells if delimiter else cells.astype(object).fillna("").astype(str).map(nfc)
        elif (delimiter or column in numeric) and not pd.api.types.is_numeric_dtype(cells):
            unread[column] = Column(cells)
    marks = {mark for found in unread.values() for mark in found.marks}
    for column, found in unread.items():
        try:
            if column in numeric or not found.holds_codes():
                table[column] = found.numbers(marks, delimiter)
        except TractwiseError as error:
            if column in numeric:
                raise TractwiseError(f"{name}, {error}") from None
    return table.reset_index(drop=True) if delimiter else table


def _key(column: object) -> str:
    return re.sub(r"[\s_.]*[(\[]?hz[)\].]?$", "", str(column).strip().casefold())


def _read_cells(path: Path) -> tuple[pd.DataFrame, str]:
    """The cells as text, indexed by line number, and the delimiter."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise TractwiseError(f"{path} is a workbook. Save the sheet as CSV.")
    content = re.sub(r"(?m)^```\w*$", "", read_text(path))
    head = [line for line in content[:100_000].split("\n")[:50] if line.strip()]
    header = next((line for line in head if re.search(r"(?i)(^|[,;\t|])\W*speaker\W*([,;\t|]|$)", line)), None)
    header = header or next(iter(head), "")
    delimiter = max(",;\t|", key=header.count) if re.search(r"[,;\t|]", header) else " "
    skipped = content[: content.find(header)].count("\n")  # a title, or Excel's `sep=;`
    unquoted = delimiter == "\t" and re.search(r'(?m)(^|\t)"[^"\t]*(\t|\Z)', content)  # SAMPA's stress mark is a "
    reader = csv.reader(
        io.StringIO(content),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=delimiter != "\t",
    )
    try:
        rows = {line: row for row in reader if (line := reader.line_num) > skipped and "".join(row).strip()}
    except csv.Error as error:
        raise TractwiseError(f"{path}, line {reader.line_num}: {error}. Check the quotation marks.") from error
    if len(rows) < 2:
        raise TractwiseError(f"{path} has no rows under a header.")
    first = rows.pop(min(rows))
    columns = [_unescape(cell) for cell in first]
    if all(len(row) == len(columns) + 1 and row[0].isdigit() for row in rows.values()):  # R's row names
        columns.insert(0, "")
    for line, row in rows.items():
        if "".join(row[len(columns) :]).strip():
            raise TractwiseError(
                f"{path}, line {line}: {len(row)} cells under {len(columns)} headings. "
                f"Put quotes around cells that hold {delimiter!r}, such as numbers with a decimal comma."
            )
    if twice := [column for column in dict.fromkeys(columns) if column and columns.count(column) > 1]:
        raise TractwiseError(f"{path} has more than one column named {listing(twice)}. Rename them.")
    rows = {line: row for line, row in rows.items() if row != first}
    for line in _not_tokens(rows):
        logging.getLogger("tractwise").warning("%s, line %d holds units or totals, and was left out.", path, line)
        del rows[line]
    cells = pd.DataFrame(list(rows.values()), index=list(rows), dtype=object).reindex(columns=range(len(columns)))
    named = {column: _distinct(cells[index].fillna(""), _unescape) for index, column in enumerate(columns) if column}
    return pd.DataFrame(named), delimiter


def _not_tokens(rows: dict[int, list[str]]) -> list[int]:
    """The numbers of a first line of units and of last lines of totals, where there are any."""
    lines, found = list(rows), []
    units = r"(?i)[(\[]?(k?hz|m?s|sec|db|bark|mel|erb|cm|%|-|)[)\]]?"
    if len(lines) > 1 and all(re.fullmatch(units, cell.strip()) for cell in rows[lines[0]]):
        found.append(lines.pop(0))
    totals = r"(?i)\s*((grand )?totals?|sum|mean|average|sd):?\s{2}[-+\d\s.,]*"  # then a blank cell, and only numbers
    while len(lines) > 1 and re.fullmatch(totals, " ".join(rows[lines[-1]])):
        found.append(lines.pop())
    return found


def _distinct(cells: pd.Series, function: Callable[[str], Any]) -> pd.Series:
    """Apply a function once to each different cell."""
    codes, values = pd.factorize(cells)
    return pd.Series([function(value) for value in values]).take(codes).set_axis(cells.index)


def _unescape(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell
