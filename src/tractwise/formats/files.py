"""Writing files so that nothing is lost: whole or not at all, and never over somebody's work."""

import hashlib
import logging
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LEDGER = ".tractwise"  # in each output folder: a digest of every result written there

_seen: dict[Path, set[bytes]] = {}  # ledgers as last read, so that a rerun does not read one for every file in it

log = logging.getLogger("tractwise")


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Give a temporary path to write to, with the same suffix. It becomes `path` only if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():  # such as /dev/stdout, which must not be replaced
        yield Path(path)
        return
    target = Path(path).resolve()
    temporary = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        os.replace(temporary, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        if temporary.exists():
            temporary.unlink()


def write_result(text: str, path: str | Path, *, is_input: bool = False) -> Path:
    """Write a file whose name we chose, and return where it went.

    An earlier result is replaced. Any other file there, or a result that was edited since, is somebody's work: it
    stays, and ours goes beside it as `NAME.new.EXT`.
    """
    path, data = Path(path), as_utf8(text)
    if path.is_file() and not is_input and path.read_bytes() == data:
        return path
    if is_input or path.exists() and not is_result(path):
        written = write_result(text, path.with_name(f"{path.stem}.new{path.suffix}"))
        log.warning("Kept %s, which is an input or was edited. The result is in %s.", path, written.name)
        return written
    with atomic(path) as temporary:
        temporary.write_bytes(data)
        with (path.parent / LEDGER).open("ab") as ledger:
            ledger.write(_digest(data))
    return path


def as_utf8(text: str) -> bytes:
    """Valid UTF-8, even of file names that the locale could not decode."""
    return text.encode(errors="surrogateescape").decode(errors="replace").encode()


def is_result(path: Path) -> bool:
    """Whether `write_result` wrote this file, and nobody has changed it since."""
    ledger = path.parent / LEDGER
    if not (ledger.is_file() and path.is_file()):
        return False
    digest, key = _digest(path.read_bytes()), ledger.resolve()
    if digest not in _seen.get(key, ()):
        _seen[key] = set(re.findall(rb"\w{12}\n", ledger.read_bytes()))
    return digest in _seen[key]


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest()[:12].encode() + b"\n"
