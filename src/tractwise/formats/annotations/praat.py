"""A Praat TextGrid as the annotation of a recording."""

from pathlib import Path

from tractwise.formats.annotations.record import Annotation
from tractwise.formats.textgrid import read_textgrid


def read_praat(path: Path, audio: Path) -> Annotation:
    """Read a TextGrid's tiers."""
    return Annotation(tuple(read_textgrid(path)))
