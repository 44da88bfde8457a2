"""Cutting long speech into pieces."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from tractwise.corpus.records import Interval, Utterance

LONGEST_S = 30.0  # a longer stretch of aligned speech is cut at its pauses, so that it is read in pieces

SHORTEST_PIECE_S, LONGEST_PIECE_S = 8.0, 24.0  # between two cuts that are chosen by the sound
_RATE = 16000  # of the samples in which quiet moments are sought
_FRAME = 160  # samples, or 10 ms
_QUIET_FRAMES = 30  # energy is averaged over 0.3 s, so that a pause counts as quiet and a stop's closure does not

Reader = Callable[[float, float], np.ndarray]
"""Gives the samples at 16 kHz between two times in seconds."""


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


def cut_at_quiet_moments(read: Reader, seconds: float) -> Iterator[tuple[float, np.ndarray]]:
    """Cut `seconds` of sound into pieces of at most `LONGEST_S`, and give each piece's start and samples.

    Each cut is at the quietest moment between `SHORTEST_PIECE_S` and `LONGEST_PIECE_S` after the one before.
    Only one piece is in memory at a time.
    """
    earliest_frame = round(SHORTEST_PIECE_S * _RATE / _FRAME)
    start = 0.0
    while seconds - start > LONGEST_S:
        samples = read(start, start + LONGEST_PIECE_S)
        frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
        if len(frames) <= 2 * earliest_frame:  # the file is shorter than its header says
            break
        energy = np.diff(frames).var(1)  # the difference is a pre-emphasis, which discounts hum
        smoothed = np.convolve(energy[earliest_frame:], np.hanning(_QUIET_FRAMES), "valid")
        quietest_frame = earliest_frame + _QUIET_FRAMES // 2 + int(smoothed.argmin())
        cut = quietest_frame * _FRAME
        yield start, samples[:cut]
        start += cut / _RATE
    rest = read(start, min(seconds, start + LONGEST_S))
    if len(rest) >= _FRAME:
        yield start, rest
