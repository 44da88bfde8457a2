"""A Praat TextGrid as the annotation of a recording."""

from pathlib import Path

from tractwise.corpus.records import Interval, Tier
from tractwise.errors import TractwiseError
from tractwise.formats.annotations.record import Annotation, Remark
from tractwise.formats.audio import read_header
from tractwise.formats.textgrid import TextGrid, read_textgrid
from tractwise.problem_kinds import ProblemKind

_SMALLEST_SHIFT_S = 0.002  # less is rounding
_LENGTH_TOLERANCE_S = 0.1  # compressed audio is padded by up to this much


def read_praat(path: Path, audio: Path) -> Annotation:
    """Read a TextGrid's tiers, with times that count from the start of the audio."""
    grid = read_textgrid(path)
    if not _keeps_times_of_longer_sound(grid, audio):
        return Annotation(tuple(grid.tiers))
    detail = (
        f"{path} starts at {grid.start:g} s and is as long as its audio, as when Praat extracts a part and preserves "
        "its times. It was moved to start at 0."
    )
    tiers = tuple(_shifted(tier, -grid.start) for tier in grid.tiers)
    return Annotation(tiers, remarks=(Remark(ProblemKind.SHIFTED_TIMES, detail),))


def _keeps_times_of_longer_sound(grid: TextGrid, audio: Path) -> bool:
    """An audio file always starts at 0, but the TextGrid of an extract may start where the extract did."""
    if abs(grid.start) < _SMALLEST_SHIFT_S:
        return False
    try:
        duration = read_header(audio).duration
    except TractwiseError:  # labels may be read without their audio
        return False
    error_if_shifted = abs(grid.end - grid.start - duration)
    return error_if_shifted < min(_LENGTH_TOLERANCE_S, abs(grid.end - duration))


def _shifted(tier: Tier, seconds: float) -> Tier:
    intervals = [Interval(round(i.start + seconds, 9), round(i.end + seconds, 9), i.label) for i in tier.intervals]
    return tier._replace(intervals=intervals)
