"""Tables of tokens, as R, Praat and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tractwise.corpus.output import FORMULA
from tractwise.corpus.text import listing, nfc, read_text
from tractwise.errors import TractwiseError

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
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "--undefined--", "undefined", "?", "-", "–", "—", "."}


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
    for column in table.columns:
        cells = table[column]
        if column in text and column not in numeric:
            table[column] = cells if delimiter else cells.astype(object).fillna("").astype(str).map(nfc)
        elif (delimiter or column in numeric) and not pd.api.types.is_numeric_dtype(cells):
            table[column] = _numbers(cells, name, column in numeric, delimiter)
    return table.reset_index(drop=True) if delimiter else table


def _key(column: object) -> str:
    return re.sub(r"[\s_.]*[(\[]?hz[)\].]?$", "", str(column).strip().casefold())


def _read_cells(path: Path) -> tuple[pd.DataFrame, str]:
    """The cells as text, indexed by line number, and the delimiter."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise TractwiseError(f"{path} is a workbook. Save the sheet as CSV.")
    content = read_text(path)
    head = [line for line in content[:100_000].split("\n")[:50] if line.strip()]
    header = next((line for line in head if re.search(r"(?i)(^|[,;\t|])\W*speaker\W*([,;\t|]|$)", line)), None)
    header = header or next(iter(head), "")
    delimiter = max(",;\t|", key=header.count)
    skipped = content[: content.find(header)].count("\n")  # a title, or Excel's `sep=;`
    reader = csv.reader(io.StringIO(content), delimiter=delimiter, skipinitialspace=True, strict=delimiter != "\t")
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
    cells = pd.DataFrame(list(rows.values()), index=list(rows), dtype=object).reindex(columns=range(len(columns)))
    named = {column: _distinct(cells[index].fillna(""), _unescape) for index, column in enumerate(columns) if column}
    return pd.DataFrame(named), delimiter


def _distinct(cells: pd.Series, function: Callable[[str], Any]) -> pd.Series:
    """Apply a function once to each different cell."""
    codes, values = pd.factorize(cells)
    return pd.Series([function(value) for value in values]).take(codes).set_axis(cells.index)


def _unescape(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell


def _numbers(cells: pd.Series, name: str, needed: bool, delimiter: str) -> pd.Series:
    """The column as numbers. If it is not one of numbers, the column as it is, or an error if they are `needed`."""
    cells = cells.astype(object).fillna("").astype(str)
    values = [value for value in cells.unique().tolist() if value.strip().lower() not in _MISSING]
    if not needed and (not values or any(re.fullmatch(r"0\d+", value) for value in values)):
        return cells if values or cells.any() else pd.Series(np.nan, cells.index)
    plain = [re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", value).replace("−", "-") for value in values]
    with_comma = [value for value in plain if "," in value]
    grouped = all(re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", value) for value in with_comma)
    if with_comma and grouped and not any("." in value or "," not in value for value in plain) and delimiter != ",":
        if needed:
            raise TractwiseError(
                f"{name}, column {cells.name}: {with_comma[0]} may have a decimal comma or a thousands separator. "
                "Save the numbers without separators, or with a decimal point."
            )
        return cells
    if with_comma and not grouped:
        plain = [re.sub(r"\.(?=\d{3}(\D|$))", "", value).replace(",", ".") for value in plain]
    numbers = pd.to_numeric(pd.Series([value.replace(",", "") for value in plain], values, object), errors="coerce")
    if numbers.isna().any():
        if needed:
            value = numbers.index[numbers.isna()][0]
            raise TractwiseError(
                f"{name}, line {cells.index[cells == value][0]}: {cells.name} is {value!r}, which is not a number. "
                "Correct it or leave it blank."
            )
        return cells
    return cells.map(numbers.where(np.isfinite(numbers)))
