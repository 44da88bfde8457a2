"""Times as transcripts write them: `62.5`, `62,5`, `6.25e1` or `00:01:02.500`."""

import re

CLOCK = r"(?:\d{1,3}:){1,2}\d{1,2}(?:[.,]\d+)?"
TIME = re.compile(r"(?:\d{1,3}:){1,2}\d{1,9}(?:[.,]\d+)?|[-+]?(?:\d{1,9}(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?")


def to_seconds(time: str) -> float:
    """The value of a string that matches `TIME`."""
    parts = time.replace(",", ".").split(":")
    return round(sum(float(part) * 60**place for place, part in enumerate(reversed(parts))), 6)
