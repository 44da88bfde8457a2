"""Cutting long speech into pieces."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tractwise.corpus.records import Interval, Utterance

LONGEST_S = 30.0  # a longer stretch of aligned speech is cut at its pauses, so that it is read in pieces


def with_boundaries(utterance: Utterance, words: Sequence[Interval], phones: Sequence[Interval]) -> Utterance:
    """The utterance with these boundaries, which also supply any transcript that it lacks."""
    return replace(
        utterance,
        words=tuple(words),
        phones=tuple(phones),
        text=utterance.text or tuple(word.label for word in words),
        phone_text=utterance.phone_text or tuple(phone.label for phone in phones),
    )


def split_aligned(whole: Utterance) -> Iterator[Utterance]:
    """Cut a long utterance with boundaries at its pauses, leaving out the long ones."""
    phones, margin = whole.phones, 0.25
    if phones[-1].end <= 2 * LONGEST_S:
        yield whole
        return
    middles = [(word.start + word.end) / 2 for word in whole.words]
    first, used, start = 0, 0, max(phones[0].start - margin, 0.0)
    for after, phone in enumerate(phones, 1):
        gap = phones[after].start - phone.end if after < len(phones) else float("inf")
        if gap > 2 or gap > 0.1 and phone.end - start > LONGEST_S / 2:
            until = bisect_right(middles, phone.end + gap / 2)
            piece = replace(whole, start=start, end=phone.end + min(gap / 2, margin), text=(), phone_text=())
            yield with_boundaries(piece, whole.words[used:until], phones[first:after])
            first, used, start = after, until, phone.end + max(gap / 2, gap - margin)
