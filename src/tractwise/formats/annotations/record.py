"""What the reader of an annotation file gives."""

from dataclasses import dataclass

from tractwise.corpus.records import Tier

MAX_TRANSCRIPT_MIB = 16  # ten times a day of talk


@dataclass(frozen=True)
class Annotation:
    """The content of one file: either tiers of timed labels, or the words of a plain transcript."""

    tiers: tuple[Tier, ...] = ()
    text: tuple[str, ...] = ()
