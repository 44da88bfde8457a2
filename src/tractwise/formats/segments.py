"""Cutting a recording into one speaker's utterances, by the finest of their tiers."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from tractwise.corpus.cutting import split_aligned, with_boundaries
from tractwise.corpus.flags import Flag, FlaggedSpan
from tractwise.corpus.records import UNKNOWN, Interval, Source, Utterance
from tractwise.corpus.text import split_words
from tractwise.formats.flag_tier import uncorrected_flags
from tractwise.formats.tier_names import Role
from tractwise.formats.tiers import SpeakerTiers

_PAUSE_LINE = re.compile(r"\(pause [\d.]+\)")  # CORAAL gives each pause a line of its own
_NOT_A_WORD = re.compile(r"[\[{<(/&+*].*|.*-|xxx|yyy|www", re.IGNORECASE)  # no lexicon would give these any phones
_NOTE = re.compile(r"\[.*?\]|\{.*?\}|<.*?>|\(.*?\)")
_FEWEST_PHONES_PER_LETTER = 0.55  # English has about 0.8, and French 0.7
_SHORTEST_UNSEGMENTED_S = 0.3  # a turn with less time free of phones has no room for more words
_LONGEST_PAUSE_IN_PHRASE_S = 0.5


class _Row:
    """Sorted intervals, to be looked up by time."""

    def __init__(self, intervals: Sequence[Interval]) -> None:
        self.intervals = intervals
        self.middles = [item.middle for item in intervals]

    def between(self, start: float, end: float | None) -> Sequence[Interval]:
        """The intervals whose middles lie in a span."""
        last = len(self.middles) if end is None else bisect_left(self.middles, end)
        return self.intervals[bisect_left(self.middles, start) : last]

    def overlaps(self, span: Interval) -> bool:
        after = bisect_right(self.middles, span.middle)
        near = self.intervals[max(after - 1, 0) : after + 1]
        return any(min(item.end, span.end) - max(item.start, span.start) > 0.001 for item in near)


def utterances_of(speaker: SpeakerTiers, whole: Utterance, fill_gaps: bool) -> list[Utterance]:
    """The parts of `whole`, a recording as one bare utterance, in which the speaker's tiers have labels.

    With `fill_gaps`, words that the phone tier does not cover become utterances without phones, to be aligned.
    """
    words, phones = speaker.rows.get(Role.WORDS, []), speaker.rows.get(Role.PHONES, [])
    turns = [turn for turn in speaker.rows.get(Role.TURNS, []) if not _PAUSE_LINE.fullmatch(turn.label)]
    if phones:
        flags = uncorrected_flags(speaker.rows.get(Role.FLAGS, []), phones)
        gaps = []
        if fill_gaps and not speaker.has_only_vowels:
            gaps = _unsegmented(whole, turns, _Row(words), _Row(phones), flags)
        pieces = _with_flags(list(_segmented(whole, _Row(words), _Row(phones), gaps)), flags)
        return sorted(pieces + gaps, key=lambda utterance: utterance.start)
    if words and not turns and all(len(split_words(word.label)) <= 1 for word in words):
        pieces = list(split_aligned(with_boundaries(whole, words, words)))
        utterances = [_transcribed(whole, piece.start, piece.end, " ".join(piece.text)) for piece in pieces]
    else:
        utterances = [_transcribed(whole, turn.start, turn.end, turn.label) for turn in turns or words]
    return [utterance for utterance in utterances if utterance.text]


def _transcribed(whole: Utterance, start: float, end: float | None, text: str) -> Utterance:
    return replace(whole, start=max(start, 0.0), end=end, text=split_words(text))


def _unsegmented(
    whole: Utterance, turns: list[Interval], words: _Row, phones: _Row, flags: list[FlaggedSpan]
) -> list[Utterance]:
    """The utterances that have yet to be aligned, in order: turns that lack phones, and other words that do."""
    open_turns = [turn for turn in turns if _lacks_phones(turn, phones.between(turn.start, turn.end))]
    flag_starts = [span.start for span in flags]
    flag_ends = [span.end for span in flags]
    gaps = [
        replace(
            _transcribed(whole, turn.start, turn.end, turn.label),
            given_words=tuple(word for word in words.between(turn.start, turn.end) if phones.overlaps(word)),
            given_phones=tuple(phones.between(turn.start, turn.end)),
            given_flags=tuple(flags[bisect_right(flag_ends, turn.start) : bisect_left(flag_starts, turn.end)]),
        )
        for turn in open_turns
    ]
    in_open_turns = {word for turn in open_turns for word in words.between(turn.start, turn.end)}
    guessed = {span.start for span in flags if span.flag is Flag.GUESSED_PRONUNCIATION}
    guessed -= {span.start for span in flags if span.flag is not Flag.GUESSED_PRONUNCIATION}

    def is_open(word: Interval) -> bool:
        """Whether a word has no phones, or only a placeholder or a guess that a lexicon may now mend."""
        own = phones.between(word.start, word.end)
        if own:
            is_settled = not all(phone.label == UNKNOWN or phone.start in guessed for phone in own)
        else:
            is_settled = phones.overlaps(word) or word.end <= word.start
        return not is_settled and word not in in_open_turns and not _NOT_A_WORD.fullmatch(word.label)

    for are_open, run in groupby(words.intervals, is_open):
        for phrase in _phrases(list(run)) if are_open else ():
            gaps.append(_transcribed(whole, phrase[0].start, phrase[-1].end, " ".join(w.label for w in phrase)))
    return sorted((gap for gap in gaps if gap.text), key=lambda gap: gap.start)


def _lacks_phones(turn: Interval, phones: Sequence[Interval]) -> bool:
    """Whether a turn has too few phones for its words, and time for more."""
    words = _NOTE.sub("", turn.label).split()
    if not phones:
        return bool(words)
    letters = sum(map(str.isalpha, "".join(words)))
    free_time = turn.end - turn.start - sum(phone.end - phone.start for phone in phones)
    has_placeholder = any(phone.label == UNKNOWN for phone in phones)  # which stands for any number of phones
    are_too_few = len(phones) < _FEWEST_PHONES_PER_LETTER * letters and not has_placeholder
    return len(words) > 1 and are_too_few and free_time > _SHORTEST_UNSEGMENTED_S


def _phrases(words: list[Interval]) -> Iterator[list[Interval]]:
    first = 0
    for index in range(1, len(words) + 1):
        if index == len(words) or words[index].start - words[index - 1].end > _LONGEST_PAUSE_IN_PHRASE_S:
            yield words[first:index]
            first = index


def _segmented(whole: Utterance, words: _Row, phones: _Row, gaps: list[Utterance]) -> Iterator[Utterance]:
    """The utterances with boundaries that lie around the gaps."""
    if not gaps:
        yield from split_aligned(with_boundaries(whole, words.intervals, phones.intervals))
        return
    starts = [0.0, *(gap.end or 0.0 for gap in gaps)]
    ends = [*(gap.start for gap in gaps), None]
    for start, end in zip(starts, ends, strict=True):
        own_phones = phones.between(start, end)
        if own_phones:
            start = max(min(start, own_phones[0].start), 0.0)
            piece = replace(whole, start=start, end=None if end is None else max(end, own_phones[-1].end))
            yield from split_aligned(with_boundaries(piece, words.between(start, end), own_phones))


def _with_flags(pieces: list[Utterance], flags: list[FlaggedSpan]) -> list[Utterance]:
    """Give each piece its flags. One whose phones are all just as a model heard them is still that model's."""
    starts = [span.start for span in flags]
    flagged = []
    for piece in pieces:
        own = flags[bisect_left(starts, piece.phones[0].start) : bisect_right(starts, piece.phones[-1].start)]
        is_recognized = sum(span.flag is Flag.RECOGNIZED for span in own) == len(piece.phones)
        flagged.append(replace(piece, flags=tuple(own), source=Source.RECOGNIZED if is_recognized else Source.GIVEN))
    return flagged
