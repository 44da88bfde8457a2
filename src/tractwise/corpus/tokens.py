"""The token: one phone of one speaker. `measures.tokens.build_tokens` makes them."""

from pathlib import Path
from typing import NamedTuple

from tractwise.corpus.flags import KNOWN_WRONG, Flag
from tractwise.corpus.records import Source


class Token(NamedTuple):
    """One phone of one speaker, in its context. It holds no samples."""

    id: str  # unique in the corpus, and unchanged when boundaries move or other words are corrected
    recording: str
    speaker: str
    word: str  # as spelt but without the punctuation around it, or "" if the phone lies in no word
    phone: str  # the label without its stress mark
    ipa: str
    stress: int | None
    previous: str  # the label of the phone that touches it, or `SILENCE`
    next: str  # likewise
    start: float
    end: float
    source: Source
    confidence: float | None  # from 0 to 1, if a model placed the phone
    flags: frozenset[Flag]  # what is known against it before it is measured
    path: Path
    channel: int | None

    @property
    def is_known_wrong(self) -> bool:
        """Whether the token must be kept out of everything that is learned from tokens."""
        return not KNOWN_WRONG.isdisjoint(self.flags)
