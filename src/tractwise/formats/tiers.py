"""Sorting a recording's tiers: whose words, whose phones, whose turns, and which are none of these."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tractwise.corpus.records import Interval, Tier
from tractwise.errors import TractwiseError, listing
from tractwise.formats.options import Options
from tractwise.formats.tier_guessing import Meanings, Rows, by_content, guess_meanings, having
from tractwise.formats.tier_names import Role, TierMeaning, meaning_of
from tractwise.problem_kinds import ProblemKind


@dataclass
class SpeakerTiers:
    """One speaker's intervals by role, without pauses. `name` is empty if the tiers do not say who speaks."""

    name: str
    rows: dict[Role, list[Interval]] = field(default_factory=dict)
    has_only_vowels: bool = False  # the row of phones is not meant to cover the words


def sort_tiers(
    path: Path, tiers: Sequence[Tier], stated: Sequence[TierMeaning], options: Options
) -> tuple[list[SpeakerTiers], list[Tier]]:
    """Sort the tiers of the file at `path` by speaker and role, and also return those whose text is not used.

    The options decide; or else the meanings that the format states, if any; or else the tiers' names and content.
    """
    with_text = {position: _spoken(tier, options) for position, tier in enumerate(tiers)}
    with_text = {position: row for position, row in with_text.items() if row}
    rows = {position: row for position, row in with_text.items() if not tiers[position].points}
    by_name = dict(enumerate(stated or [meaning_of(tier.name) for tier in tiers]))
    named = {position: by_content(tiers[position].name, by_name[position], row) for position, row in rows.items()}
    meanings = _chosen(path, tiers, by_name, named, options) or guess_meanings(named, rows, options)
    if meanings is None:
        raise TractwiseError(
            f"{path}: cannot tell which tiers hold each speaker's transcript or phones. Choose among "
            f"{_candidates(tiers)} with --tiers, --word-tiers or --phone-tiers.",
            ProblemKind.UNCLEAR_TIERS,
        )
    for position in having(meanings, Role.PHONES).keys() & rows.keys():
        rows[position] = _phones(tiers[position], options)
    speakers = _by_speaker(meanings, rows)

    flag_tiers = having(named, Role.FLAGS)
    for speaker in speakers:
        own = [position for position, meaning in flag_tiers.items() if meaning.speaker in (speaker.name, "")]
        if own:
            speaker.rows[Role.FLAGS] = rows[own[0]]
        speaker.has_only_vowels = any(speaker.rows.get(Role.PHONES) is rows[p] for p in having(named, Role.VOWELS))
    return speakers, [tiers[position] for position in with_text if position not in meanings | flag_tiers]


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
    seen: Counter[tuple[Role, str]] = Counter()
    for position, meaning in sorted(meanings.items()):
        seen[meaning.role, meaning.speaker] += 1
        repeat = seen[meaning.role, meaning.speaker]  # a tier's name that comes again is another speaker's
        name = only_name or meaning.speaker
        speaker = speakers.setdefault((name, repeat), SpeakerTiers(name if repeat == 1 else f"{name} {repeat}".strip()))
        speaker.rows[meaning.role] = rows.get(position, [])
    return [speaker for speaker in speakers.values() if any(speaker.rows.values())]


def _chosen(path: Path, tiers: Sequence[Tier], by_name: Meanings, named: Meanings, options: Options) -> Meanings:
    """The meanings that `--tiers`, `--word-tiers` and `--phone-tiers` give."""
    meanings = {}
    if options.phone_tiers and not options.tiers and not options.word_tiers:
        meanings = having(named, Role.WORDS)
    for position in _select(path, tiers, options.tiers):
        role, speaker, _ = by_name[position]
        speaker = speaker or (tiers[position].name.strip() if role is Role.OTHER else "")
        meanings[position] = TierMeaning(role if role in (Role.WORDS, Role.PHONES) else Role.TURNS, speaker)
    for chosen_role, wanted in ((Role.WORDS, options.word_tiers), (Role.PHONES, options.phone_tiers)):
        positions = _select(path, tiers, wanted)
        for position in positions:
            role, speaker, _ = by_name[position]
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
