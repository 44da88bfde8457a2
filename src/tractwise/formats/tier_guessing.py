"""Which tiers to use, from their names and their content, when the user has not chosen."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from statistics import median

from tractwise.corpus.records import Interval
from tractwise.formats.flag_tier import is_flag_label
from tractwise.formats.options import Options
from tractwise.formats.tier_names import Role, TierMeaning, may_be_person

Meanings = dict[int, TierMeaning]  # by the tier's position, from 0
Rows = dict[int, list[Interval]]  # likewise: the intervals that are not pauses

_SHORTEST_TYPICAL_TURN_S = 0.15  # a tier whose intervals are mostly shorter holds phones, not a transcript
_MOSTLY = 0.8  # the share of a tier's time, intervals or words that makes it a copy of another
_SLOWEST_WORDS_PER_S = 0.75  # a tier with fewer labels stretches of talk, and does not transcribe them
_SAME_TIME_S = 0.02
_PLAIN_WORD = re.compile(r"\W*[^\W\d_]{2,}(?:['’-][^\W\d_]+)*[.,;?!…\"”)]*")


def by_content(name: str, meaning: TierMeaning, row: list[Interval]) -> TierMeaning:
    """Correct the meaning that a tier's name gives, where its labels show another."""
    if meaning.role is Role.PHONES and all(" " in item.label for item in row):  # "segments" of talk
        return meaning._replace(role=Role.TURNS)
    if meaning.role is Role.FLAGS and not any(is_flag_label(item.label) for item in row):
        return meaning._replace(role=Role.OTHER)
    if meaning.role is Role.OTHER and may_be_person(name) and _is_running_text(row):
        return TierMeaning(Role.UNKNOWN, name.strip())
    return meaning


def having(meanings: Meanings, *roles: Role) -> Meanings:
    """The tiers with one of these roles."""
    return {position: meaning for position, meaning in meanings.items() if meaning.role in roles}


def guess_meanings(named: Meanings, rows: Rows, options: Options) -> Meanings | None:
    """The meanings of the tiers to use, or None if the tiers can be read in several ways."""
    phones = having(named, Role.PHONES) or _taken_as(having(named, Role.VOWELS), Role.PHONES)
    unknown = _taken_as(having(named, Role.UNKNOWN), Role.TURNS)
    with_channels = {position: meaning for position, meaning in unknown.items() if meaning.speaker in options.channels}
    if with_channels and not phones:
        return with_channels

    meanings = phones | having(named, Role.WORDS, Role.TURNS)
    if not meanings:
        if any(_typical_length(rows[position]) < _SHORTEST_TYPICAL_TURN_S for position in unknown):
            return None
        meanings = unknown
    elif phones:
        meanings |= _turns_of_segmented_speakers(unknown, meanings, rows)

    finest = phones or having(meanings, Role.WORDS) or meanings
    if not _name_their_speakers(finest, options) and not _are_different_people([rows[p] for p in finest]):
        return None
    # Beside the finer tiers of several speakers, a coarser tier counts only if it says whose it is.
    one_speaker = len({meaning.speaker for meaning in finest.values()}) == 1
    return {
        position: meaning
        for position, meaning in meanings.items()
        if position in finest or meaning.speaker or one_speaker
    }


def _taken_as(meanings: Meanings, role: Role) -> Meanings:
    return {position: meaning._replace(role=role) for position, meaning in meanings.items()}


def _turns_of_segmented_speakers(unknown: Meanings, known: Meanings, rows: Rows) -> Meanings:
    """The tier `Ann` holds the turns of `Ann - phones`, and so does a tier with the words of a nameless `words`."""
    speakers = {meaning.speaker for meaning in known.values()}
    speakers -= {meaning.speaker for meaning in having(known, Role.TURNS).values()}
    found = {position: meaning for position, meaning in unknown.items() if meaning.speaker in speakers}
    word_tiers = list(having(known, Role.WORDS))
    if speakers == {""} and len(word_tiers) == 1:
        words = rows[word_tiers[0]]
        for position, meaning in unknown.items():
            if len(rows[position]) < len(words) and _shared_words(words, rows[position]) > _MOSTLY:
                return {position: meaning}
    return found


def _name_their_speakers(meanings: Meanings, options: Options) -> bool:
    """Whether tiers of one role are surely different people's. What a tier of turns is called may be no name at all."""
    if all(meaning.is_stated for meaning in meanings.values()):
        return True
    names = {meaning.speaker for meaning in meanings.values()} - {""}
    are_turns = bool(having(meanings, Role.TURNS))
    return len(names) == len(meanings) and (not are_turns or names <= options.channels.keys())


def _are_different_people(rows: list[list[Interval]]) -> bool:
    """Whether no tier comments on another. People may talk at the same time, even for all that one of them says."""
    return not any(_comments_on(one, other) for one, other in permutations(rows, 2))


def _comments_on(inner: list[Interval], outer: list[Interval]) -> bool:
    """Whether a tier lies within another as its translation, as its words or phones, or as the talk in a style."""
    if _shared_time(inner, outer) < _MOSTLY * _total_time(inner):
        return False
    outer_spans = {(round(item.start / _SAME_TIME_S), round(item.end / _SAME_TIME_S)) for item in outer}
    coinciding = sum((round(i.start / _SAME_TIME_S), round(i.end / _SAME_TIME_S)) in outer_spans for i in inner)
    is_translation = coinciding >= _MOSTLY * len(inner)
    is_division = _shared_words(outer, inner) > _MOSTLY or _typical_length(inner) < _SHORTEST_TYPICAL_TURN_S
    is_under_labels = len(_words(outer)) < _SLOWEST_WORDS_PER_S * _total_time(outer) and not _is_running_text(outer)
    return is_translation or is_division or is_under_labels


def _is_running_text(row: list[Interval]) -> bool:
    """Whether the labels are mostly plain words, and some hold several."""
    items = [item for interval in row for item in interval.label.split()]
    plain = sum(bool(_PLAIN_WORD.fullmatch(item)) for item in items)
    return 2 * plain > len(items) and any(len(interval.label.split()) > 2 for interval in row)


def _words(row: list[Interval]) -> list[str]:
    return re.findall(r"\w+", " ".join(item.label for item in row).casefold())


def _shared_words(row: list[Interval], other: list[Interval]) -> float:
    """The share of a tier's words that the other tier has too, as often."""
    words = Counter(_words(row))
    return (words & Counter(_words(other))).total() / max(words.total(), 1)


def _typical_length(row: list[Interval]) -> float:
    return median(item.end - item.start for item in row)


def _total_time(row: Sequence[Interval]) -> float:
    return sum(item.end - item.start for item in row)


def _shared_time(first: Sequence[Interval], second: Sequence[Interval]) -> float:
    """The seconds that two sorted rows of intervals have in common."""
    shared = 0.0
    i = j = 0
    while i < len(first) and j < len(second):
        shared += max(min(first[i].end, second[j].end) - max(first[i].start, second[j].start), 0.0)
        if first[i].end < second[j].end:
            i += 1
        else:
            j += 1
    return shared
