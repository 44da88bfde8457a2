"""From the content of one annotation file to utterances."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tractwise.corpus.records import Corpus, Interval, Tier, Utterance
from tractwise.errors import listing
from tractwise.formats.annotations.cues import ROOM_S, loosened, utterances_of_cues, with_speakers
from tractwise.formats.annotations.record import Annotation, Cue, Remark, Turn
from tractwise.formats.annotations.speaker_labels import NUMBERED_SPEAKER
from tractwise.formats.options import EVERYBODY, Options
from tractwise.formats.segments import utterances_of
from tractwise.formats.textgrid import ROUNDING_S
from tractwise.formats.tier_names import Role
from tractwise.formats.tiers import SpeakerTiers, sort_tiers
from tractwise.problem_kinds import ProblemKind


@dataclass(eq=False)
class Reading:
    """The utterances of one file. Their `speaker` is the name that the file gives, or ""."""

    path: Path
    utterances: list[Utterance]
    tiers: tuple[Tier, ...] = ()
    remarks: list[Remark] = field(default_factory=list)
    has_times: bool = True
    is_one_unknown_tier: bool = False  # all that the file offers is a tier whose name does not say what it holds

    @property
    def speaker_count(self) -> int:
        return len(Corpus(self.utterances).speaker_names())


def interpret(
    path: Path, annotation: Annotation, whole: Utterance, duration: float | None, options: Options
) -> Reading:
    """Cut `whole`, a recording as one bare utterance. `duration` is None if only the labels are wanted."""
    if annotation.tiers:
        reading = _from_tiers(path, annotation, whole, duration is not None, options)
    else:
        reading = _from_cues(path, annotation.cues, whole, duration, options)
    reading.remarks += annotation.remarks
    return reading


def _from_tiers(path: Path, annotation: Annotation, whole: Utterance, fill_gaps: bool, options: Options) -> Reading:
    speakers, unused = sort_tiers(path, annotation.tiers, annotation.meanings, options)
    reading = Reading(path, [], annotation.tiers, _tier_remarks(path, annotation.tiers, unused))
    if len(speakers) == 1 and set(speakers[0].rows) == {Role.TURNS}:
        reading.is_one_unknown_tier = bool(speakers[0].name) and not options.tiers and not annotation.meanings
        reading.utterances = _by_labels(speakers[0], whole)
        if reading.utterances:
            return reading
    for number, speaker in enumerate(speakers, 1):
        # One speaker's tier may be called anything, so its name counts only where the format or the user says so.
        is_named = len(speakers) > 1 or _keeps_lone_name(speaker.name, annotation.names_speakers, options)
        name = (speaker.name or str(number)) if is_named else ""
        reading.utterances += utterances_of(speaker, replace(whole, speaker=name), fill_gaps)
    return reading


def _by_labels(speaker: SpeakerTiers, whole: Utterance) -> list[Utterance]:
    """The utterances of a tier that several people share, with `Name:` before each turn; none if it has no labels."""
    turns = speaker.rows[Role.TURNS]
    lines = [tuple(Turn("", line.strip()) for line in turn.label.split("\n") if line.strip()) for turn in turns]
    cues = with_speakers([Cue(turn.start, turn.end, own) for turn, own in zip(turns, lines, strict=True)])
    has_labels = any(turn.speaker for cue in cues for turn in cue.turns)
    return utterances_of_cues(cues, whole) if has_labels else []


def _keeps_lone_name(name: str, is_a_person: bool, options: Options) -> bool:
    """Whether the only speaker of a file goes by the name in it, and not by their folder or another rule."""
    if options.speakers == "tier" or name in options.channels.keys() - {EVERYBODY}:
        return True
    return is_a_person and bool(name) and options.speakers is None and not NUMBERED_SPEAKER.fullmatch(name)


def _tier_remarks(path: Path, tiers: Sequence[Tier], unused: list[Tier]) -> list[Remark]:
    remarks = []
    if unused:
        names = listing((repr(tier.name) for tier in unused), limit=len(unused))
        detail = f"{path}: the text in {names} was not used. {ProblemKind.UNUSED_TIER.remedy}"
        remarks.append(Remark(ProblemKind.UNUSED_TIER, detail))
    for tier in (tier for tier in tiers if not tier.points):
        faulty = [f"{item.label[:40]!r} at {item.start:g} s" for item in _empty_or_nested(tier.intervals)]
        if faulty:
            detail = (
                f"{path}, tier {tier.name!r}: a TextGrid cannot hold an interval that has no length or lies inside "
                f"another, so ours lacks {listing(faulty, limit=5)}. Correct the times."
            )
            remarks.append(Remark(ProblemKind.BAD_INTERVAL, detail))
    return remarks


def _empty_or_nested(intervals: list[Interval]) -> list[Interval]:
    """The labelled intervals that add no time to those before them."""
    faulty = []
    reached = -math.inf
    for interval in intervals:
        if interval.label.strip():
            if interval.end - max(interval.start, reached) < ROUNDING_S:
                faulty.append(interval)
            reached = max(reached, interval.end)
    return faulty


def _from_cues(path: Path, cues: Sequence[Cue], whole: Utterance, duration: float | None, options: Options) -> Reading:
    utterances = utterances_of_cues(cues, whole)
    has_times = any(utterance.start > 0 or utterance.end is not None for utterance in utterances)
    reading = Reading(path, utterances, has_times=has_times)
    if has_times and duration is not None:
        last = max(utterance.end or utterance.start for utterance in utterances)
        heard = [utterance for utterance in utterances if utterance.start < duration]
        if last > duration + ROOM_S or len(heard) < len(utterances):
            detail = f"{path} runs up to {last:.2f} s, but its audio ends at {duration:.2f} s. The rest was left out."
            reading.remarks.append(Remark(ProblemKind.PAST_THE_END, detail))
        reading.utterances = loosened(heard, duration) or utterances[:1]

    names = Corpus(reading.utterances).speaker_names()
    wanted = {name.casefold() for name in options.tiers}
    if wanted & {name.casefold() for name in names}:
        reading.utterances = [u for u in reading.utterances if u.word_speakers or u.speaker.casefold() in wanted]
    elif len(names) == 1 and not _keeps_lone_name(names[0], True, options):
        reading.utterances = [replace(utterance, speaker="") for utterance in reading.utterances]
    return reading
