"""ELAN's `.eaf` files.

A tier is either independent, or depends on a parent tier. An annotation either has two time slots, or refers to an
annotation of the parent tier and shares its time. An independent tier and those below it make a family, in which only
one tier is the transcript: the others translate it, gloss it or divide it into words.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote
from xml.etree import ElementTree

from tractwise.corpus.records import Interval, Tier
from tractwise.corpus.text import nfc
from tractwise.errors import TractwiseError
from tractwise.formats.annotations.record import Annotation
from tractwise.formats.text import read_text
from tractwise.formats.tier_names import Role, TierMeaning, meaning_of
from tractwise.problem_kinds import ProblemKind

MAX_EAF_MIB = 256

_REFERENCE_CODE = re.compile(r"\S*\d\S*")  # as in `story.001`, with which Toolbox and FLEx number utterances


@dataclass(eq=False)
class _ElanTier:
    """A tier, and what ELAN knows of it."""

    name: str
    parent: str | None
    participant: str
    role: Role  # by its name, or else by its type
    intervals: list[Interval]
    has_own_times: bool  # each of its annotations has a start and an end of its own


def read_elan(path: Path, audio: Path) -> Annotation:
    """Read all tiers, and say which of them are transcripts, and whose."""
    try:
        document = ElementTree.fromstring(read_text(path, MAX_EAF_MIB).lstrip())
        if document.tag != "ANNOTATION_DOCUMENT":
            raise ValueError("it has no ANNOTATION_DOCUMENT")
        tiers = _read_tiers(document, _time_origin(document, audio))
    except (ElementTree.ParseError, ValueError, KeyError) as error:
        if isinstance(error, TractwiseError):
            raise
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        detail = f"{path} is damaged, or is not an ELAN file ({reason}). Save it again from ELAN."
        raise TractwiseError(detail, ProblemKind.BAD_LABELS) from error
    return Annotation(
        tiers=tuple(Tier(tier.name, tier.intervals) for tier in tiers),
        meanings=_meanings(tiers),
        names_speakers=any(tier.participant for tier in tiers),
    )


def _time_origin(document: ElementTree.Element, audio: Path) -> float:
    """The time in the audio, in seconds, at which ELAN's clock starts. It is not 0 if media were synchronised."""
    descriptors = document.findall("HEADER/MEDIA_DESCRIPTOR")
    for descriptor in descriptors:
        name = PureWindowsPath(unquote(descriptor.get("MEDIA_URL", ""))).name
        if len(descriptors) == 1 or nfc(name).casefold() == nfc(audio.name).casefold():
            return int(descriptor.get("TIME_ORIGIN", 0)) / 1000
    return 0.0


def _read_tiers(document: ElementTree.Element, origin: float) -> list[_ElanTier]:
    times = {}
    for slot in document.iter("TIME_SLOT"):
        milliseconds = slot.get("TIME_VALUE")
        times[slot.attrib["TIME_SLOT_ID"]] = None if milliseconds is None else origin + int(milliseconds) / 1000
    elements = document.findall("TIER")
    spans: dict[str, tuple[float, float]] = {}
    for element in elements:
        spans |= _timed_spans(element.findall("ANNOTATION/ALIGNABLE_ANNOTATION"), times)
    parents = {item.attrib["ANNOTATION_ID"]: item.attrib["ANNOTATION_REF"] for item in document.iter("REF_ANNOTATION")}
    coded_types = {
        kind.get("LINGUISTIC_TYPE_ID")
        for kind in document.iter("LINGUISTIC_TYPE")
        if kind.get("CONTROLLED_VOCABULARY_REF")
    }

    tiers = []
    for element in elements:
        annotations = element.findall("ANNOTATION/*")
        values: dict[tuple[float, float], list[str]] = defaultdict(list)
        for annotation in _in_order(annotations):
            span = spans[_timed_ancestor(annotation.attrib["ANNOTATION_ID"], parents)]
            values[span].append(nfc(annotation.findtext("ANNOTATION_VALUE") or ""))
        name = nfc(element.attrib["TIER_ID"])
        kind = element.get("LINGUISTIC_TYPE_REF", "")
        role = meaning_of(name).role
        if role is Role.UNKNOWN:
            role = Role.OTHER if kind in coded_types else meaning_of(kind).role
        are_alignable = all(annotation.tag == "ALIGNABLE_ANNOTATION" for annotation in annotations)
        tier = _ElanTier(
            name=name,
            parent=element.get("PARENT_REF"),
            participant=nfc(element.get("PARTICIPANT", "")).strip(),
            role=role,
            intervals=sorted(Interval(*span, " ".join(filter(None, labels))) for span, labels in values.items()),
            has_own_times=are_alignable and len(values) == len(annotations),
        )
        tiers.append(tier)
    return tiers


def _timed_spans(
    annotations: list[ElementTree.Element], times: dict[str, float | None]
) -> dict[str, tuple[float, float]]:
    """The span of each annotation of a tier. Neighbours that meet at a slot without a time share their outer span."""
    spans: dict[str, tuple[float, float]] = {}
    run: list[str] = []
    start = 0.0
    for annotation in annotations:
        own_start = times[annotation.attrib["TIME_SLOT_REF1"]]
        end = times[annotation.attrib["TIME_SLOT_REF2"]]
        if own_start is not None and not run:
            start = own_start
        run.append(annotation.attrib["ANNOTATION_ID"])
        if end is not None:
            spans |= dict.fromkeys(run, (start, end))
            run = []
            start = end
    last_time = max((time for time in times.values() if time is not None), default=0.0) if run else 0.0
    return spans | dict.fromkeys(run, (start, last_time))


def _timed_ancestor(id: str, parents: dict[str, str]) -> str:
    seen = set()
    while id in parents:
        if id in seen:
            raise ValueError(f"annotation {id} refers to itself")
        seen.add(id)
        id = parents[id]
    return id


def _in_order(annotations: list[ElementTree.Element]) -> Iterable[ElementTree.Element]:
    """The parts of a divided annotation each name the one before, and need not stand in that order."""
    following = {annotation.get("PREVIOUS_ANNOTATION"): annotation for annotation in annotations}
    ordered: dict[ElementTree.Element, None] = {}
    for first in (annotation for annotation in annotations if not annotation.get("PREVIOUS_ANNOTATION")):
        annotation: ElementTree.Element | None = first
        while annotation is not None and annotation not in ordered:
            ordered[annotation] = None
            annotation = following.get(annotation.attrib["ANNOTATION_ID"])
    return ordered | dict.fromkeys(annotations)


def _meanings(tiers: list[_ElanTier]) -> tuple[TierMeaning, ...]:
    speakers: dict[_ElanTier, str] = {}
    roles: dict[_ElanTier, Role] = {}
    transcripts: dict[str, list[_ElanTier]] = defaultdict(list)  # by participant
    for family in _families(tiers):
        participant = next((tier.participant for tier in family if tier.participant), "")
        speakers |= dict.fromkeys(family, participant or meaning_of(family[0].name).speaker)
        boundaries = [t for t in family if t.has_own_times and t.role in (Role.WORDS, Role.PHONES, Role.VOWELS)]
        roles |= {tier: tier.role for tier in boundaries}
        transcript = None if family[0] in boundaries else _transcript_in([t for t in family if t not in boundaries])
        if transcript:
            transcripts[participant].append(transcript)

    for participant, own in transcripts.items():
        # A participant's other independent tiers hold such things as gestures.
        for tier in [max(own, key=_likeness_to_transcript)] if participant else own:
            is_unknown = tier.role is Role.UNKNOWN and not tier.parent
            roles[tier] = Role.UNKNOWN if is_unknown else Role.TURNS
    if set(roles.values()) - {Role.UNKNOWN}:
        roles |= {tier: Role.TURNS for tier, role in roles.items() if role is Role.UNKNOWN and tier.participant}
    return tuple(TierMeaning(roles.get(tier, Role.OTHER), speakers.get(tier, "")) for tier in tiers)


def _families(tiers: list[_ElanTier]) -> list[list[_ElanTier]]:
    """Each independent tier with the tiers below it, the nearest first."""
    names = {tier.name for tier in tiers}
    families = [[tier] for tier in tiers if nfc(tier.parent or "") not in names or not tier.parent]
    for family in families:
        for member in family:  # which grows on the way
            family += [tier for tier in tiers if nfc(tier.parent or "") == member.name and tier not in family]
    return families


def _transcript_in(family: list[_ElanTier]) -> _ElanTier | None:
    """The independent tier, unless that only marks or numbers the utterances; then the likeliest tier below it."""
    root, *dependents = family
    labels = [interval.label.strip() for interval in root.intervals if interval.label.strip()]
    is_numbered = all(map(_REFERENCE_CODE.fullmatch, labels)) and bool(dependents)
    if labels and root.role is not Role.OTHER and not is_numbered:
        return root
    filled = [tier for tier in dependents if any(interval.label.strip() for interval in tier.intervals)]
    for role in (Role.TURNS, Role.WORDS, Role.UNKNOWN) if is_numbered else (Role.TURNS,):
        for tier in filled:
            if tier.role is role:
                return tier
    return root if labels and root.role is not Role.OTHER else None


def _likeness_to_transcript(tier: _ElanTier) -> tuple[bool, bool, int]:
    words = sum(len(interval.label.split()) for interval in tier.intervals)
    return tier.role is Role.TURNS, tier.name.casefold() == tier.participant.casefold(), words
