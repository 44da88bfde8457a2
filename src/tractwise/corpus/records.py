"""What a corpus is made of. Times are seconds from the start of the recording."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

SILENCE = "sil"  # the pause, in a model and in a CTM
UNKNOWN = "spn"  # the placeholder phone of a word that the lexicon lacks


class Interval(NamedTuple):
    """A word or phone in time. `confidence`, from 0 to 1, is there when a model placed it."""

    start: float
    end: float
    label: str
    confidence: float | None = None


class Problem(NamedTuple):
    """A row of `problems.csv`: where, a short kind, and a sentence with the remedy."""

    recording: str
    problem: str
    detail: str


@dataclass(frozen=True)
class Utterance:
    """One speaker's stretch of one recording, and what is known of it. It holds no samples."""

    id: str
    recording: str
    speaker: str
    path: Path
    start: float = 0.0
    end: float | None = None  # None: to the end of the recording
    channel: int | None = None  # counted from 0; None: all channels, mixed
    text: tuple[str, ...] = ()  # the words, as spelt
    phone_text: tuple[str, ...] = ()  # a phone transcript, without pauses
    words: tuple[Interval, ...] = ()  # boundaries, without pauses
    phones: tuple[Interval, ...] = ()  # likewise
    recognized: bool = False  # the phones are a model's guess, not a transcript's
    doubts: tuple[Interval, ...] = ()  # where alignment found that sound and transcript disagree


@dataclass
class Corpus:
    """Utterances, what went wrong on the way to them, and facts about speakers such as `sex` and `age`."""

    utterances: list[Utterance]
    problems: list[Problem] = field(default_factory=list)
    speaker_facts: dict[str, dict[str, str]] = field(default_factory=dict)

    def by_speaker(self) -> dict[str, list[Utterance]]:
        """Each speaker's utterances, in corpus order."""
        speakers: dict[str, list[Utterance]] = {}
        for utterance in self.utterances:
            speakers.setdefault(utterance.speaker, []).append(utterance)
        return speakers
