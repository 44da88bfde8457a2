"""Text files: their bytes, lines and cells."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from tractwise.corpus.text import nfc
from tractwise.errors import TractwiseError
from tractwise.problem_kinds import ProblemKind


def read_text(path: str | Path, limit_mib: int = 1024) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, composed (NFC), with `\\n` for every line end."""
    if Path(path).stat().st_size > limit_mib * 2**20:
        raise TractwiseError(f"{path} is larger than the limit of {limit_mib} MiB. Split it.", ProblemKind.TOO_LARGE)
    try:
        text = _decode(Path(path).read_bytes())
    except UnicodeError:
        text = "\0"
    if re.search(r"[\x00-\x08\x0e-\x19\x81\x8d\x8f\x90\x9d]", text) or text.startswith("{\\rtf"):
        raise TractwiseError(
            f"{path} is not plain text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 text.",
            ProblemKind.UNREADABLE_TEXT,
        )
    return nfc(text).replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def _decode(data: bytes) -> str:
    if data.isascii():  # spares most runs the import
        return data.decode()
    import ftfy

    return ftfy.guess_bytes(data)[0]


def read_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """The lines that hold something, trimmed, with their numbers."""
    return ((number, text) for number, line in enumerate(read_text(path).split("\n"), 1) if (text := line.strip()))


def split_cells(line: str, delimiter: str) -> list[str]:
    """A spreadsheet row's cells, without their quotes. A lone `"` is SAMPA's, and stays."""
    quoted = line.count('"') % 2 == 0 and re.search(rf'"({delimiter}|$)', line) and len(line) < 2**16
    cells = next(csv.reader([line], delimiter=delimiter)) if quoted else line.split(delimiter)
    return [cell.strip() for cell in cells]
