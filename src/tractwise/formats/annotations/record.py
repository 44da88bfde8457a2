"""What the reader of an annotation file gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tractwise.corpus.records import Tier
from tractwise.errors import TractwiseError
from tractwise.formats.tier_names import TierMeaning
from tractwise.problem_kinds import ProblemKind

MAX_TRANSCRIPT_MIB = 16  # ten times a day of talk


class Turn(NamedTuple):
    """What one person says, as typed. `speaker` is "" if the file does not name them."""

    speaker: str
    text: str


class Cue(NamedTuple):
    """A span of time, in seconds, and the turns in it. Turns that have no times lie between 0 and infinity."""

    start: float
    end: float
    turns: tuple[Turn, ...]


class Remark(NamedTuple):
    """A problem with a file that is used all the same."""

    kind: ProblemKind
    detail: str


@dataclass(frozen=True)
class Annotation:
    """The content of one file: either tiers of exactly timed labels, or a text in cues whose times are rough."""

    tiers: tuple[Tier, ...] = ()
    cues: tuple[Cue, ...] = ()
    meanings: tuple[TierMeaning, ...] = ()  # one for each tier, if the format says more than the tiers' names do
    names_speakers: bool = False  # the names in `meanings` are people's, even if there is only one
    remarks: tuple[Remark, ...] = ()


def bad_line(path: Path, number: int, expected: str) -> TractwiseError:
    """The error for a line that does not follow its file's format."""
    return TractwiseError(f"{path}, line {number}: expected {expected}. Mend it.", ProblemKind.BAD_LABELS)
