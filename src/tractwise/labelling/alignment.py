"""What aligning or recognising a sound gives."""

from collections.abc import Sequence
from typing import NamedTuple

from tractwise.corpus.flags import FlaggedSpan
from tractwise.corpus.records import Interval


class Alignment(NamedTuple):
    """Words and phones in seconds, without pauses."""

    words: tuple[Interval, ...] = ()
    phones: tuple[Interval, ...] = ()
    doubts: tuple[Interval, ...] = ()  # where sound and transcript disagree, each with a sentence as its label
    flags: tuple[FlaggedSpan, ...] = ()  # the words whose phones should not be trusted, and why
    places: tuple[int, ...] = ()  # for each aligned word, its place in the transcript's text

    @property
    def confidence(self) -> float | None:
        """The mean confidence of the phones, from 0 to 1."""
        return mean_confidence(self.phones)

    @classmethod
    def joined(cls, parts: Sequence["Alignment"]) -> "Alignment":
        return cls(
            tuple(word for part in parts for word in part.words),
            tuple(phone for part in parts for phone in part.phones),
            tuple(doubt for part in parts for doubt in part.doubts),
            tuple(span for part in parts for span in part.flags),
            tuple(place for part in parts for place in part.places),
        )

    def moved(self, seconds: float) -> "Alignment":
        """Return it so many seconds later."""
        if not seconds:
            return self
        words, phones, doubts = (tuple(moved(item, seconds) for item in row) for row in self[:3])
        flags = tuple(FlaggedSpan(round(a + seconds, 4), round(b + seconds, 4), flag) for a, b, flag in self.flags)
        return Alignment(words, phones, doubts, flags, self.places)


def moved(interval: Interval, seconds: float) -> Interval:
    start, end, label, confidence = interval
    return Interval(round(start + seconds, 4), round(end + seconds, 4), label, confidence)


def mean_confidence(phones: Sequence[Interval]) -> float | None:
    """Return the phones' mean confidence. Placeholders have none, and do not count."""
    known = [phone.confidence for phone in phones if phone.confidence is not None]
    return round(sum(known) / len(known), 3) if known else None
