"""The one place where the phones of a labelled corpus become tokens."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from math import inf
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from tractwise.corpus.flags import Flag
from tractwise.corpus.records import SILENCE, Corpus, Interval, Source, Utterance
from tractwise.corpus.tokens import Token
from tractwise.language.phones import Phone, PhoneSet

_TOUCHING_S = 0.005  # rounding leaves gaps and overlaps as small as this between boundaries that are meant to meet
_LONGEST_HIDDEN_SPEECH_S = 3.0  # a longer gap is mostly a pause, in which the others take their turns
_OUTER_PUNCTUATION = re.compile(r'^[¿¡"“„«…]+|[.,;:!?"”“»…—。、，？！]+$')  # not apostrophes or hyphens
_NO_FLAGS: frozenset[Flag] = frozenset()  # shared, as most tokens have none


def phone_sets(corpus: Corpus) -> dict[Source, PhoneSet]:
    """Settle the alphabet of each source's labels. A model's need not be that of the TextGrids beside its output."""
    given: set[str] = set()
    modelled: set[str] = set()
    for utterance in corpus.utterances:
        labels = given if utterance.source is Source.GIVEN else modelled
        labels.update(phone.label for phone in utterance.phones)
    return dict.fromkeys(Source, PhoneSet(modelled)) | {Source.GIVEN: PhoneSet(given)}


def build_tokens(
    corpus: Corpus, phones: Mapping[Source, PhoneSet], wanted: Callable[[Phone], bool]
) -> list[list[Token]]:
    """Make a token of every wanted phone, in one list for each utterance of the corpus.

    `phones` comes from `phone_sets`. A token's id is `recording:speaker:word.2.3` for the third phone of the second
    time that the speaker says that word in that recording. A phone outside any word is named by its start instead.
    """
    other_speech = _speech_of_others(corpus)
    occurrences: Counter[str] = Counter()
    return [
        list(_utterance_tokens(u, phones[u.source], wanted, outside, other_speech[u.path, u.speaker], occurrences))
        for u, outside in zip(corpus.utterances, _touching_phones(corpus), strict=True)
    ]


class _Timeline:
    """Stretches of time, which may overlap each other."""

    def __init__(self, spans: Iterable[tuple[float, float]]) -> None:
        ordered = sorted(spans)
        self._starts = [start for start, _ in ordered]
        self._latest_ends = list(accumulate((end for _, end in ordered), max))

    def overlaps(self, start: float, end: float) -> bool:
        """Whether any stretch does more than touch the span from `start` to `end`."""
        begun = bisect_right(self._starts, end - _TOUCHING_S)
        return begun > 0 and self._latest_ends[begun - 1] > start + _TOUCHING_S


def _speech_of_others(corpus: Corpus) -> dict[tuple[Path, str], _Timeline]:
    """For each audio file and each speaker in it, find when the other speakers talk."""
    by_file: dict[Path, list[Utterance]] = defaultdict(list)
    for utterance in corpus.utterances:
        by_file[utterance.path].append(utterance)
    timelines = {}
    for path, utterances in by_file.items():
        for speaker in {utterance.speaker for utterance in utterances}:
            others = (utterance for utterance in utterances if utterance.speaker != speaker)
            timelines[path, speaker] = _Timeline(span for other in others for span in _speech_spans(other))
    return timelines


def _speech_spans(utterance: Utterance) -> list[tuple[float, float]]:
    """When the speaker talks, as exactly as is known."""
    intervals = utterance.phones or utterance.words
    if not intervals:
        return [(utterance.start, utterance.end or inf)]
    return [(interval.start, interval.end) for interval in intervals] + _doubtful_gaps(utterance)


def _doubtful_gaps(utterance: Utterance) -> list[tuple[float, float]]:
    """The gaps of a timed utterance that may be no pauses: beside a mismatched word, or in place of an unheard one.

    Another voice is the usual reason why the aligner misses a word, so that is just where overlap must be expected.
    """
    words = utterance.words
    if not words:
        return []
    # Gap n lies before word n.
    starts = [utterance.start, *(word.end for word in words)]
    ends = [*(word.start for word in words), utterance.end or inf]
    doubtful = set()
    for span in utterance.flags:
        if span.flag is Flag.TRANSCRIPT_MISMATCH:
            word = bisect_right(ends, (span.start + span.end) / 2) - 1
            doubtful |= {word, word + 1}
    if utterance.source is Source.ALIGNED:
        for edit in Levenshtein.editops([word.label for word in words], utterance.text):
            if edit.tag == "insert" and utterance.text[edit.dest_pos][0].isalnum():  # a mark need not be heard
                doubtful.add(edit.src_pos)
    gaps = [gap for number, gap in enumerate(zip(starts, ends, strict=True)) if number in doubtful]
    return [(start, end) for start, end in gaps if _TOUCHING_S < end - start <= _LONGEST_HIDDEN_SPEECH_S]


def _utterance_tokens(
    utterance: Utterance,
    phones: PhoneSet,
    wanted: Callable[[Phone], bool],
    outside: tuple[str, str],
    other_speech: _Timeline,
    occurrences: Counter[str],
) -> Iterator[Token]:
    """Yield an utterance's tokens. `occurrences` counts the names that earlier ids have used, and is updated."""

    def unique_name(name: str) -> str:
        full_name = f"{utterance.recording}:{utterance.speaker}:{name}"
        occurrences[full_name] += 1
        return f"{full_name}.{occurrences[full_name]}"

    intervals, words = utterance.phones, utterance.words
    middles = [interval.middle for interval in intervals]
    word_starts = [word.start for word in words]
    spellings = [_OUTER_PUNCTUATION.sub("", word.label) for word in words]
    word_ids = [unique_name(spelling.casefold()) for spelling in spellings]
    marked = utterance.flags_by_phone()

    for index, interval in enumerate(intervals):
        phone = phones[interval.label]
        if not wanted(phone):
            continue

        word_index = bisect_right(word_starts, middles[index]) - 1
        if word_index >= 0 and words[word_index].end >= middles[index]:
            word = spellings[word_index]
            first_phone = bisect_left(middles, word_starts[word_index])
            token_id = f"{word_ids[word_index]}.{index - first_phone + 1}"
        else:
            word = ""
            token_id = unique_name(f"{1000 * interval.start:.0f}ms")

        flags = set(marked.get(index, ()))
        if other_speech.overlaps(interval.start, interval.end):
            flags.add(Flag.OVERLAPPED)

        previous, following = _neighbours(intervals, index, outside)
        yield Token(
            id=token_id,
            recording=utterance.recording,
            speaker=utterance.speaker,
            word=word,
            phone=phone.base,
            ipa=phone.ipa,
            stress=phone.stress,
            previous=previous,
            next=following,
            start=interval.start,
            end=interval.end,
            source=utterance.source,
            confidence=interval.confidence,
            flags=frozenset(flags) if flags else _NO_FLAGS,
            path=utterance.path,
            channel=utterance.channel,
        )


def _touching_phones(corpus: Corpus) -> list[tuple[str, str]]:
    """For each utterance, the labels that touch its first and last phones from the same speaker's other utterances."""
    before = [SILENCE] * len(corpus.utterances)
    after = [SILENCE] * len(corpus.utterances)
    in_order = sorted(
        (u.recording, u.speaker, u.phones[0].start, n) for n, u in enumerate(corpus.utterances) if u.phones
    )
    for (*first_owner, _, first), (*second_owner, _, second) in pairwise(in_order):
        last_phone = corpus.utterances[first].phones[-1]
        next_phone = corpus.utterances[second].phones[0]
        if first_owner == second_owner and abs(next_phone.start - last_phone.end) < _TOUCHING_S:
            after[first] = next_phone.label
            before[second] = last_phone.label
    return list(zip(before, after, strict=True))


def _neighbours(phones: Sequence[Interval], index: int, outside: tuple[str, str]) -> tuple[str, str]:
    """The labels before and after a phone, which at the ends are those `outside`. A gap is a pause."""
    previous, following = outside
    if index > 0:
        before = phones[index - 1]
        previous = before.label if phones[index].start - before.end < _TOUCHING_S else SILENCE
    if index + 1 < len(phones):
        after = phones[index + 1]
        following = after.label if after.start - phones[index].end < _TOUCHING_S else SILENCE
    return previous, following
