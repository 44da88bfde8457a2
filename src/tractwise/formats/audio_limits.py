"""Which audio is refused, and with what words."""

from pathlib import Path

from tractwise.errors import TractwiseError
from tractwise.problem_kinds import ProblemKind

MAX_HOURS = 24
RATES = range(4000, 768_001)


def check_limits(path: Path, rate: int, frames: int) -> None:
    """Refuse a recording whose sample rate or length, in frames, is past the limits."""
    if rate not in RATES:
        raise unreadable(f"{path} is sampled at {rate} Hz, outside the limits of 4 to 768 kHz. Resample it.")
    if frames > MAX_HOURS * 3600 * rate:
        raise unreadable(f"{path} is longer than the limit of {MAX_HOURS} hours. Split it.")


def not_audio(path: Path, reason: str) -> TractwiseError:
    """The error for a file that a decoder has turned down, for this `reason`."""
    reason = reason.rstrip(".")
    return unreadable(f"{path} is not audio, or is damaged or cut short ({reason}). Copy or export it again.")


def unreadable(detail: str) -> TractwiseError:
    """An error that is listed as `unreadable audio`."""
    return TractwiseError(detail, ProblemKind.UNREADABLE_AUDIO)
