"""Choosing among the annotations that lie beside a recording, and turning the chosen one into utterances."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from tractwise.corpus.records import Tier, Utterance
from tractwise.formats.annotations.readers import FORMATS
from tractwise.formats.annotations.record import Annotation
from tractwise.formats.options import Options
from tractwise.formats.segments import utterances_of
from tractwise.formats.tier_names import Role
from tractwise.formats.tiers import SpeakerTiers, sort_tiers


@dataclass
class Annotated:
    """What the files beside a recording say. An utterance's `speaker` is the name that they give, or ""."""

    utterances: list[Utterance] = field(default_factory=list)
    tiers: tuple[Tier, ...] = ()  # to copy into the TextGrid that we write


def read_annotations(whole: Utterance, beside: dict[str, Path], options: Options) -> Annotated:
    """Cut `whole`, a recording as one bare utterance, as the first of the files `beside` it that holds labels says."""
    paths = [beside[suffix] for suffix in FORMATS if suffix in beside]
    annotations = {path: FORMATS[path.suffix.lower()].read(path, whole.path) for path in paths}
    has_plain_text = any(annotation.text for annotation in annotations.values())
    found = Annotated()
    for path, annotation in annotations.items():
        if FORMATS[path.suffix.lower()].keeps_tiers:
            found.tiers = annotation.tiers
        if not found.utterances:
            found.utterances = _utterances(whole, path, annotation, has_plain_text, options)
    found.utterances = found.utterances or [whole]
    return found


def _utterances(
    whole: Utterance, path: Path, annotation: Annotation, has_plain_text: bool, options: Options
) -> list[Utterance]:
    if annotation.text:
        return [replace(whole, text=annotation.text)]
    speakers = sort_tiers(path, annotation.tiers, options)
    if has_plain_text and not options.tiers and _is_one_unknown_tier(speakers):
        return []
    utterances = []
    for number, speaker in enumerate(speakers, 1):
        # One speaker's tier may be called anything, so its name counts only where the user says so.
        is_named = len(speakers) > 1 or options.speakers == "tier" or speaker.name in options.channels.keys() - {""}
        name = (speaker.name or str(number)) if is_named else ""
        utterances += utterances_of(speaker, replace(whole, speaker=name))
    return utterances


def _is_one_unknown_tier(speakers: list[SpeakerTiers]) -> bool:
    """Beside a transcript, a lone tier with a name of its own holds something else."""
    return len(speakers) == 1 and bool(speakers[0].name) and set(speakers[0].rows) == {Role.TURNS}
