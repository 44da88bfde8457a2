"""Keeping users' text from acting on the terminal."""

import logging

# The C0 and C1 controls and DEL. Tabs and line feeds only lay text out, and our own messages have them.
_CONTROLS = [code for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\t\n"]
_ESCAPES = {code: repr(chr(code)).strip("'") for code in _CONTROLS}


def printable(text: str) -> str:
    r"""Spell out control characters as Python does: a carriage return as `\r`, and an escape as `\x1b`."""
    return text.translate(_ESCAPES)


def escape_notices() -> None:
    """Make every message of the `tractwise` logger printable, whichever handler it goes to."""
    logging.getLogger("tractwise").addFilter(_escape)


def _escape(record: logging.LogRecord) -> bool:
    record.msg = printable(record.getMessage())
    record.args = ()
    return True
