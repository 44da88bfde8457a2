"""Sorting a recording's tiers: whose words, whose phones, whose turns, and which are none of these."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path
from statistics import median

from tractwise.corpus.records import Interval, Tier
from tractwise.errors import TractwiseError, listing
from tractwise.formats.options import Options
from tractwise.formats.tier_names import Role, TierMeaning, meaning_of
from tractwise.problem_kinds import ProblemKind

Meanings = dict[int, TierMeaning]  # by the tier's position, from 0
Rows = dict[int, list[Interval]]  # likewise: the intervals that are not pauses

_SHORTEST_TYPICAL_TURN_S = 0.15  # a tier whose intervals are mostly shorter holds phones, not a transcript
_MOSTLY_COVERED = 0.9  # the share of a tier's time that lies under another's, if it only comments on that one


@dataclass
class SpeakerTiers:
    """One speaker's intervals by role, without pauses. `name` is empty if the tiers do not say who speaks."""

    name: str
    rows: dict[Role, list[Interval]] = field(default_factory=dict)


def sort_tiers(path: Path, tiers: Sequence[Tier], options: Options) -> list[SpeakerTiers]:
    """Sort the tiers of the file at `path` by speaker and role, as the options say or else as their names do."""
    rows = {position: _spoken(tier, options) for position, tier in enumerate(tiers) if not tier.points}
    rows = {position: row for position, row in rows.items() if row}
    named = {position: meaning_of(tiers[position].name) for position in rows}
    meanings = _chosen(path, tiers, named, options) or _guessed(named, rows, options)
    if meanings is None:
        raise TractwiseError(
            f"{path}: cannot tell which tiers hold each speaker's transcript or phones. Choose among "
            f"{_candidates(tiers)} with --tiers, --word-tiers or --phone-tiers.",
            ProblemKind.UNCLEAR_TIERS,
        )
    for position, meaning in meanings.items():
        if meaning.role is Role.PHONES and position in rows:
            rows[position] = _phones(tiers[position], options)
    return _by_speaker(meanings, rows)


def _spoken(tier: Tier, options: Options) -> list[Interval]:
    return [_relabelled(item, item.label.strip()) for item in tier.intervals if not options.is_silence(item.label)]


def _phones(tier: Tier, options: Options) -> list[Interval]:
    labels = (options.phone_label(item.label) for item in tier.intervals)
    return [_relabelled(item, label) for item, label in zip(tier.intervals, labels, strict=True) if label]


def _relabelled(interval: Interval, label: str) -> Interval:
    """The same object where the label stays, so that a corpus does not hold each interval twice."""
    return interval if label == interval.label else interval._replace(label=label)


def _by_speaker(meanings: Meanings, rows: Rows) -> list[SpeakerTiers]:
    names = {meaning.speaker for meaning in meanings.values()} - {""}
    roles_differ = len({meaning.role for meaning in meanings.values()}) == len(meanings)
    only_name = names.pop() if len(names) == 1 and roles_differ else ""  # as with `Ann - words` and `phones`

    speakers: dict[tuple[str, int], SpeakerTiers] = {}
    seen: Counter[TierMeaning] = Counter()
    for position, meaning in sorted(meanings.items()):
        seen[meaning] += 1
        repeat = seen[meaning]  # a tier's name that comes again is another speaker's
        name = only_name or meaning.speaker
        speaker = speakers.setdefault((name, repeat), SpeakerTiers(name if repeat == 1 else f"{name} {repeat}".strip()))
        speaker.rows[meaning.role] = rows.get(position, [])
    return [speaker for speaker in speakers.values() if any(speaker.rows.values())]


def _chosen(path: Path, tiers: Sequence[Tier], named: Meanings, options: Options) -> Meanings:
    """The meanings that `--tiers`, `--word-tiers` and `--phone-tiers` give."""
    meanings = {}
    if options.phone_tiers and not options.tiers and not options.word_tiers:
        meanings = _having(named, Role.WORDS)
    for position in _select(path, tiers, options.tiers):
        role, speaker = meaning_of(tiers[position].name)
        meanings[position] = TierMeaning(role if role in (Role.WORDS, Role.PHONES) else Role.TURNS, speaker)
    for chosen_role, wanted in ((Role.WORDS, options.word_tiers), (Role.PHONES, options.phone_tiers)):
        positions = _select(path, tiers, wanted)
        for position in positions:
            role, speaker = meaning_of(tiers[position].name)
            names_speaker = role is chosen_role or len(positions) > 1
            meanings[position] = TierMeaning(chosen_role, speaker if names_speaker else "")
    return meanings


def _select(path: Path, tiers: Sequence[Tier], wanted: tuple[str, ...]) -> list[int]:
    """The positions of the interval tiers with the wanted names, or numbers from 1."""
    names = {name.casefold() for name in wanted}
    numbers = names - {tier.name.strip().casefold() for tier in tiers}
    positions = [
        position
        for position, tier in enumerate(tiers)
        if not tier.points and (tier.name.strip().casefold() in names or str(position + 1) in numbers)
    ]
    if wanted and not positions:
        raise TractwiseError(
            f"{path} has no interval tier {listing(wanted)}. Choose among {_candidates(tiers)}.",
            ProblemKind.UNCLEAR_TIERS,
        )
    return positions


def _candidates(tiers: Sequence[Tier]) -> str:
    return listing(f"{number} {tier.name!r}" for number, tier in enumerate(tiers, 1) if not tier.points)


def _guessed(named: Meanings, rows: Rows, options: Options) -> Meanings | None:
    """The meanings of the tiers to use, from their names and content, or None if they can be read in several ways."""
    named = {position: _by_content(meaning, rows[position]) for position, meaning in named.items()}
    phones = _having(named, Role.PHONES) or _taken_as(_having(named, Role.VOWELS), Role.PHONES)
    unknown = _taken_as(_having(named, Role.UNKNOWN), Role.TURNS)
    with_channels = {position: meaning for position, meaning in unknown.items() if meaning.speaker in options.channels}
    if with_channels and not phones:
        return with_channels

    meanings = phones | _having(named, Role.WORDS, Role.TURNS)
    if not meanings:
        if any(_typical_length(rows[position]) < _SHORTEST_TYPICAL_TURN_S for position in unknown):
            return None
        meanings = unknown

    finest = phones or _having(meanings, Role.WORDS) or meanings
    if not _name_their_speakers(finest, options) and not _take_turns([rows[position] for position in finest]):
        return None
    # Beside the finer tiers of several speakers, a coarser tier counts only if it says whose it is.
    one_speaker = len({meaning.speaker for meaning in finest.values()}) == 1
    return {
        position: meaning
        for position, meaning in meanings.items()
        if position in finest or meaning.speaker or one_speaker
    }


def _by_content(meaning: TierMeaning, row: list[Interval]) -> TierMeaning:
    """A tier called `segments` may hold stretches of talk, and not phones."""
    if meaning.role is Role.PHONES and all(" " in item.label for item in row):
        return meaning._replace(role=Role.TURNS)
    return meaning


def _having(meanings: Meanings, *roles: Role) -> Meanings:
    return {position: meaning for position, meaning in meanings.items() if meaning.role in roles}


def _taken_as(meanings: Meanings, role: Role) -> Meanings:
    return {position: meaning._replace(role=role) for position, meaning in meanings.items()}


def _typical_length(row: list[Interval]) -> float:
    return median(item.end - item.start for item in row)


def _name_their_speakers(meanings: Meanings, options: Options) -> bool:
    """Whether tiers of one role are surely different people's. What a tier of turns is called may be no name at all."""
    names = {meaning.speaker for meaning in meanings.values()} - {""}
    are_turns = bool(_having(meanings, Role.TURNS))
    return len(names) == len(meanings) and (not are_turns or names <= options.channels.keys())


def _take_turns(rows: list[list[Interval]]) -> bool:
    """Speakers overlap now and then. A tier of styles or translations lies over nearly all of another."""
    return all(_shared_time(one, other) < _MOSTLY_COVERED * _total_time(one) for one, other in permutations(rows, 2))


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
