"""Putting the boundaries that a user placed for part of an utterance into its alignment."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from tractwise.corpus.cutting import with_boundaries
from tractwise.corpus.records import Interval, Source, Utterance

_SAME_UNIT = 0.5  # two intervals stand for one word or phone if they share this much of the shorter


def with_given_boundaries(aligned: Utterance) -> list[Utterance]:
    """Cut an utterance into runs of its `given_phones`, and runs of the aligned phones that lie outside those.

    Each run is an utterance with its own `source`. If the alignment failed, only the given runs are left.
    """
    if not aligned.given_phones:
        return [aligned]
    words = sorted([*aligned.given_words, *_outside(aligned.words, aligned.given_words)], key=_span)
    phones = sorted([*aligned.given_phones, *_outside(aligned.phones, aligned.given_phones)], key=_span)
    given = set(aligned.given_phones)
    runs = [list(run) for _, run in groupby(phones, key=lambda phone: phone in given)]
    cuts = [min(aligned.start, phones[0].start), *(run[0].start for run in runs[1:])]
    ends = [*cuts[1:], aligned.end and max(aligned.end, phones[-1].end)]

    bare = replace(aligned, text=(), phone_text=(), given_words=(), given_phones=(), given_flags=())
    pieces = []
    for number, (run, start, end) in enumerate(zip(runs, cuts, ends, strict=True), 1):
        piece = replace(bare, id=f"{aligned.id}.{number}", start=start, end=end)
        if run[0] in given:
            piece = replace(piece, source=Source.GIVEN, flags=aligned.given_flags)
        own_words = [word for word in words if word.start < run[-1].end and word.end > run[0].start]
        pieces.append(with_boundaries(piece, own_words, run))
    return pieces


def _outside(aligned: Sequence[Interval], given: Sequence[Interval]) -> Iterator[Interval]:
    """The aligned intervals that are not among the given ones, cut back where they reach into one."""
    given_ends = [interval.end for interval in given]
    for interval in aligned:
        start, end = interval.start, interval.end
        for other in given[bisect_right(given_ends, start) :]:
            if other.start >= end:
                break
            shared = min(interval.end, other.end) - max(interval.start, other.start)
            if shared >= _SAME_UNIT * min(interval.end - interval.start, other.end - other.start):
                end = start
            elif other.start <= start:
                start = other.end
            else:
                end = other.start
        if end > start:
            yield interval._replace(start=start, end=end)


def _span(interval: Interval) -> tuple[float, float]:
    return interval.start, interval.end
