"""Text files: their bytes, their encoding, and their lines and cells."""

import csv
import logging
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from tractwise.corpus.problems import Problem
from tractwise.corpus.text import nfc
from tractwise.errors import TractwiseError
from tractwise.problem_kinds import ProblemKind

MAX_TEXT_MIB = 1024

# Control codes that no text holds, and the five bytes that Windows-1252 leaves undefined. CHAT uses the codes 01, 02
# and 15 as marks, so they are not among these.
_NOT_TEXT = re.compile(r"[\x00\x03-\x08\x0e-\x14\x16-\x19\x81\x8d\x8f\x90\x9d]")
_RICH_TEXT = "{\\rtf"
_BYTE_ORDER_MARK = "\ufeff"
_DOS_END_OF_FILE = "\x1a"
_LEGACY_NAMES = {"sloppy-windows-1252": "Windows-1252", "macroman": "Mac Roman"}  # ftfy's names, and the usual ones

_named_encoding: ContextVar[str | None] = ContextVar("named_encoding", default=None)
_problem_list: ContextVar[tuple[str, list[Problem]] | None] = ContextVar("problem_list", default=None)

log = logging.getLogger("tractwise")


@contextmanager
def text_encoding(name: str | None) -> Iterator[None]:
    """Within this block, read the files that are not Unicode in the encoding `name`. None changes nothing."""
    if name is not None:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise TractwiseError(f"--encoding is {name!r}. Give a name such as cp1251, latin2 or shift_jis.") from None
    token = _named_encoding.set(name or _named_encoding.get())
    try:
        yield
    finally:
        _named_encoding.reset(token)


@contextmanager
def listing_assumed_encodings(recording: str, problems: list[Problem]) -> Iterator[None]:
    """Within this block, an assumed encoding is added to `problems` under `recording`, instead of being logged."""
    token = _problem_list.set((recording, problems))
    try:
        yield
    finally:
        _problem_list.reset(token)


def read_bytes(path: str | Path, limit_mib: int = MAX_TEXT_MIB) -> bytes:
    """The content of a file, or of a pipe that some program is writing to."""
    with open(path, "rb", opener=_open_without_waiting) as file:
        status = os.fstat(file.fileno())
        if status.st_size > limit_mib * 2**20:
            detail = f"{path} is larger than the limit of {limit_mib} MiB. Split it."
            raise TractwiseError(detail, ProblemKind.TOO_LARGE)
        if stat.S_ISREG(status.st_mode):
            return file.read()
        data = file.read() if stat.S_ISFIFO(status.st_mode) else b""
    if not data:
        detail = f"{path} is a device or an empty pipe, not a file. Save its text as a file."
        raise TractwiseError(detail, ProblemKind.UNREADABLE_FILE)
    return data


def read_text(path: str | Path, limit_mib: int = MAX_TEXT_MIB) -> str:
    """The text of a file, as `decode_text` gives it."""
    return decode_text(read_bytes(path, limit_mib), path)


def decode_text(data: bytes, path: str | Path) -> str:
    """The text in the bytes of the file at `path`, in Unicode's composed form (NFC) and with `\\n` for every line end.

    UTF-8 and UTF-16 are recognised. Any other file is read in the encoding given to `text_encoding`. Without one,
    Windows-1252 is assumed, and the user is told.
    """
    try:
        text, assumed_encoding = _decode(data)
    except UnicodeError as error:
        raise _not_text(path) from error
    if _NOT_TEXT.search(text) or text.startswith(_RICH_TEXT):
        raise _not_text(path)
    if assumed_encoding:
        _report_assumption(path, assumed_encoding)
    text = nfc(text).replace(_BYTE_ORDER_MARK, "").rstrip(_DOS_END_OF_FILE)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, trimmed, each after its number from 1."""
    lines = enumerate(read_text(path).split("\n"), 1)
    return ((number, line.strip()) for number, line in lines if line.strip())


def split_cells(line: str, delimiter: str) -> list[str]:
    """The cells of a row, trimmed and without their quotes. A lone `"` is the stress mark of SAMPA, and stays."""
    quotes_pair_up = line.count('"') % 2 == 0
    a_quote_ends_a_cell = f'"{delimiter}' in line or line.endswith('"')
    if quotes_pair_up and a_quote_ends_a_cell and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line], delimiter=delimiter))
    else:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def _open_without_waiting(path: str, flags: int) -> int:
    """Open a file. The usual way would wait for ever on a named pipe that no program writes to."""
    if os.name == "nt":
        return os.open(path, flags)
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def _decode(data: bytes) -> tuple[str, str | None]:
    """The text, and the name of its encoding if that had to be assumed."""
    if data.isascii():  # spares most runs the 50 ms that ftfy takes to import
        text, encoding = data.decode(), "ascii"
    else:
        import ftfy

        text, encoding = ftfy.guess_bytes(data)
    named_encoding = _named_encoding.get()
    is_unicode = encoding not in _LEGACY_NAMES and "\0" not in text  # UTF-16 without its mark is full of zeros
    if named_encoding and not is_unicode:
        return data.decode(named_encoding), None
    return text, _LEGACY_NAMES.get(encoding)


def _not_text(path: str | Path) -> TractwiseError:
    encoding = _named_encoding.get() or "Windows-1252"
    return TractwiseError(
        f"{path} is not plain text in UTF-8, UTF-16 or {encoding}. "
        "Save it as UTF-8 text, or name its encoding with --encoding.",
        ProblemKind.UNREADABLE_TEXT,
    )


def _report_assumption(path: str | Path, encoding: str) -> None:
    detail = f"{path} is not Unicode, and was read as {encoding}. If that is wrong, name its encoding with --encoding."
    problem_list = _problem_list.get()
    if problem_list is None:
        log.warning("%s: %s", ProblemKind.ASSUMED_ENCODING.capitalize(), detail)
    else:
        recording, problems = problem_list
        problems.append(Problem(recording, ProblemKind.ASSUMED_ENCODING, detail))
