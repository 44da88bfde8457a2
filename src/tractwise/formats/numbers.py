"""A table's cells to numbers, whichever marks its author's country uses for decimals and thousands."""

import re

import numpy as np
import pandas as pd

from tractwise.errors import TractwiseError

_MISSING = {"", "na", "n/a", "<na>", "nan", "null", "none", "--undefined--", "undefined", "?", "-", "–", "—", "."}
_MISSING |= {"#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
_PLAIN = re.compile(r"[-\d.,]*")
_DECIMAL = {mark: re.compile(rf"[-+]?[\d.,]*\{mark}\d+([eE][-+]?\d+)?") for mark in ".,"}
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d*)?") for mark in ".,"}


class Column:
    """Cells that may be numbers. Each different one is looked at once."""

    def __init__(self, cells: pd.Series) -> None:
        self.cells = cells.astype(object).fillna("").astype(str)
        self.values = [value for value in self.cells.unique().tolist() if value.strip().lower() not in _MISSING]
        self.plain = [
            value if _PLAIN.fullmatch(value) else re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", value).replace("−", "-")
            for value in self.values
        ]
        # 512,3 and 0.125 show a decimal mark, but 2.280 could hold either kind.
        self.marks = {
            mark
            for mark in ".,"
            if any(mark in v and _DECIMAL[mark].fullmatch(v) and not _GROUPED[mark].fullmatch(v) for v in self.plain)
        }

    def holds_codes(self) -> bool:
        """Whether the cells are names such as 007 or NA, which only look like numbers or missing ones."""
        return any(v[0] == "0" and v[1:].isdecimal() for v in self.values) or not self.values and self.cells.any()

    def numbers(self, table_marks: set[str], delimiter: str) -> pd.Series:
        """The cells as numbers. The decimal marks of the whole table count where this column shows none."""
        marks = self.marks or table_marks
        if not marks and (value := self._ambiguous(delimiter)):
            reason = "whose mark may be for decimals or for thousands. Save the numbers with one or two decimals."
            raise self._refusal(value, reason)
        thousands = "." if marks == {","} else ","
        plain = (
            v.replace(thousands, "") if thousands in v and _GROUPED[thousands].fullmatch(v) else v for v in self.plain
        )
        numbers = pd.to_numeric(pd.Series([v.replace(",", ".") for v in plain], self.values, object), errors="coerce")
        if numbers.isna().any():
            raise self._refusal(numbers.isna().idxmax(), "which is not a number. Correct it or leave it blank.")
        return self.cells.map(numbers.where(np.isfinite(numbers)))

    def _ambiguous(self, delimiter: str) -> str | None:
        """Without semicolons a point is a decimal point, unless 980 stands beside 2.280."""
        marked = [v for v in self.values if _GROUPED["."].fullmatch(v) or _GROUPED[","].fullmatch(v)]
        if not marked:
            return None
        if "," in marked[0]:
            return None if delimiter == "," else marked[0]
        hundreds = any(re.fullmatch(r"\d{3}", v) for v in self.values) and all(v[1] == "." for v in marked)
        return marked[0] if delimiter == ";" or hundreds else None

    def _refusal(self, value: object, reason: str) -> TractwiseError:
        return TractwiseError(f"line {(self.cells == value).idxmax()}: {self.cells.name} is {value!r}, {reason}")
