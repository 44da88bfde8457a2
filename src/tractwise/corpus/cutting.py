"""Cutting long speech into pieces: by its boundaries where it has them, and otherwise by its sound."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from math import inf
from operator import attrgetter

import numpy as np

from tractwise.corpus.flags import Flag
from tractwise.corpus.records import Interval, Utterance

LONGEST_S = 30.0  # of a piece, where there is a choice
LONGEST_WHOLE_S = 60.0  # an utterance up to this long is read, or trained on, in one piece

_LONG_PAUSE_S = 2.0  # always ends a piece
_SHORT_PAUSE_S = 0.1  # ends a piece that has lasted for `_ENOUGH_S`
_ENOUGH_S = LONGEST_S / 2
_MARGIN_S = 0.25  # of pause, that a piece keeps at either end
_ROOM_S = 0.5  # likewise, where the words' times are only rough
_ROUNDING_S = 0.001  # two intervals that overlap by less than this only touch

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


def split_aligned(whole: Utterance) -> list[Utterance]:
    """Cut a recording with phone boundaries at its pauses, if it is long. It is never cut within running speech."""
    if whole.phones[-1].end <= LONGEST_WHOLE_S:
        return [whole]
    return list(_cut_at_pauses(whole, longest_run_s=inf))


def cut_to_length(utterance: Utterance, seconds: float) -> list[Utterance]:
    """Cut an utterance that lasts `seconds`, if that is too long for one search.

    With boundaries it is cut at pauses, or between words where there are none. Without them it is cut into equal
    pieces, which have no transcript.
    """
    if seconds <= LONGEST_WHOLE_S:
        return [utterance]
    if utterance.words or utterance.phones:
        return list(_cut_at_pauses(utterance, longest_run_s=LONGEST_S))
    count = int(seconds / LONGEST_WHOLE_S) + 1
    edges = utterance.start + np.linspace(0, seconds, count + 1)
    return [_piece(utterance, start, end, (), ()) for start, end in pairwise(edges.tolist())]


def without_flagged(utterance: Utterance, flags: Collection[Flag]) -> list[Utterance]:
    """Cut out every word that has one of these flags, even in part, and return the pieces that are left.

    A piece keeps none of the pause next to a cut, where there may be speech that the transcript lacks.
    """
    first, last = utterance.start + _ROUNDING_S, (utterance.end or inf) - _ROUNDING_S
    spans = [span for span in utterance.flags if span.flag in flags and span.end > first and span.start < last]
    if not spans:
        return [utterance]
    span_starts = sorted(span.start for span in spans)
    span_ends = sorted(span.end for span in spans)

    def spans_before(segment: Interval) -> int | None:
        """None if a span overlaps the segment."""
        begun = bisect_left(span_starts, segment.end - _ROUNDING_S)
        ended = bisect_right(span_ends, segment.start + _ROUNDING_S)
        return ended if begun == ended else None

    pieces = []
    for count, group in groupby(utterance.words or utterance.phones, key=spans_before):
        if count is None:
            continue
        run = list(group)
        start = run[0].start if count > 0 else utterance.start
        end = run[-1].end if count < len(spans) else utterance.end
        first_phone, next_phone = (
            bisect_left(utterance.phones, time, key=attrgetter("middle")) for time in (start, end or inf)
        )
        words = run if utterance.words else ()
        pieces.append(_piece(utterance, start, end, words, utterance.phones[first_phone:next_phone]))
    return pieces


def _cut_at_pauses(whole: Utterance, longest_run_s: float) -> Iterator[Utterance]:
    """Cut at every long pause, which is left out, and at a short one once a piece is long enough.

    A piece that has run for `longest_run_s` without a pause is cut where a word ends.
    """
    segments = whole.phones or whole.words
    word_middles = [word.middle for word in whole.words]
    start = max(segments[0].start - _MARGIN_S, whole.start)
    first_segment = first_word = 0
    for following, segment in enumerate(segments, 1):
        pause = segments[following].start - segment.end if following < len(segments) else inf
        length = segment.end - start
        at_pause = pause > _LONG_PAUSE_S or (pause > _SHORT_PAUSE_S and length > _ENOUGH_S)
        if not at_pause and (length <= longest_run_s or _is_within_word(whole, segment, segments[following])):
            continue
        next_word = bisect_right(word_middles, segment.end + pause / 2)
        end = min(segment.end + min(pause / 2, _MARGIN_S), whole.end or inf)
        yield _piece(whole, start, end, whole.words[first_word:next_word], whole.phones[first_segment:following])
        start = segment.end + max(pause / 2, pause - _MARGIN_S)
        first_segment, first_word = following, next_word


def _is_within_word(whole: Utterance, before: Interval, after: Interval) -> bool:
    """Whether two neighbouring segments belong to one word."""
    place = bisect_right(whole.words, before.middle, key=lambda word: word.start) - 1
    return place >= 0 and whole.words[place].end > after.middle


def _piece(
    whole: Utterance, start: float, end: float | None, words: Sequence[Interval], phones: Sequence[Interval]
) -> Utterance:
    """A part of an utterance, whose transcripts are the labels of these boundaries."""
    bare = replace(whole, start=start, end=end, text=(), word_speakers=(), phone_text=())
    return with_boundaries(bare, words, phones)


def cut_between_words(words: Sequence[Interval], seconds: float) -> Iterator[tuple[float, float, slice]]:
    """Cut `seconds` of sound by the rough times of its words, each labelled with its speaker.

    Cuts fall where the speaker changes, at long pauses, and otherwise at the widest gap in reach. Each piece is given
    as its start, its end and its words.
    """
    if not words:
        return
    # Gap n lies before word n, from `ends[n]` to `starts[n]`.
    ends = np.array([-inf] + [word.end for word in words])
    starts = np.array([word.start for word in words] + [inf])
    gaps = starts - ends
    changes_speaker = np.array([False, *(one.label != other.label for one, other in pairwise(words)), False])
    forced_cuts = np.flatnonzero(changes_speaker | (gaps > _LONG_PAUSE_S))
    room = np.minimum(gaps / 2, _ROOM_S)
    first = 0
    while first < len(words):
        stop = int(forced_cuts[np.searchsorted(forced_cuts, first, "right")])
        if ends[stop] - starts[first] > LONGEST_PIECE_S:
            low, high = np.searchsorted(ends, starts[first] + np.array([SHORTEST_PIECE_S, LONGEST_PIECE_S]))
            stop = int(low + gaps[low : max(high, low + 1)].argmax())
        start = max(float(starts[first] - room[first]), 0.0)
        end = min(float(ends[stop] + room[stop]), seconds)
        yield round(start, 2), round(end, 2), slice(first, stop)
        first = stop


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
