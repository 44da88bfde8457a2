"""A corpus's labels to files: TextGrids, CTMs and transcripts."""

import re
from collections.abc import Iterator
from pathlib import Path

from tractwise.corpus.records import SILENCE, Corpus, Interval, Recording, Tier, Utterance
from tractwise.formats.files import is_result, write_result
from tractwise.formats.kaldi_lines import format_line
from tractwise.formats.pairing import has_audio_beside
from tractwise.formats.recordings import read_recording
from tractwise.formats.textgrid import format_textgrid, without_gaps
from tractwise.formats.tier_names import Role, meaning_of
from tractwise.problem_kinds import ProblemKind

_TEXTGRID_SUFFIXES = (".TextGrid", ".textgrid", ".Textgrid", ".TEXTGRID")
_UNSAFE_IN_PATH = re.compile(
    r"^/|/$|(?<=/)/"  # an absolute path, or an empty part
    r"|(?<![^/])\.(?=\.?(?:/|$))"  # `.` and `..`
    r"|[\\\0]|(?<=^\w):"  # Windows' separator and drives
    r"|%(?=2F|2E|5C|00|3A|25)"  # what would read as one of these escapes
)


def write_text(corpus: Corpus, path: str | Path, *, words: bool = False) -> Path:
    """Write a line per utterance: its id, then its phones or its words."""
    lines = []
    for utterance in corpus.utterances:
        if words:
            labels = [word.label for word in utterance.words] or list(utterance.text)
        else:
            labels = [phone.label for phone in utterance.phones]
        lines.append(format_line(utterance.id, labels))
    return write_result("".join(lines), path)


def write_ctm(corpus: Corpus, path: str | Path) -> Path:
    """Write a line per phone and pause: recording, channel, start in the recording, duration and label."""
    lines = (line for utterance in corpus.utterances if utterance.phones for line in _ctm_lines(corpus, utterance))
    return write_result("".join(lines), path)


def _ctm_lines(corpus: Corpus, utterance: Utterance) -> Iterator[str]:
    channel = (utterance.channel or 0) + 1
    stop = utterance.end or _recording_of(corpus, utterance).duration
    for interval in without_gaps(utterance.phones, utterance.start, stop):
        start = round(interval.start, 3)
        duration = round(interval.end, 3) - start
        if interval.label or duration > 0:
            label = "_".join(interval.label.split()) or SILENCE
            yield format_line(utterance.recording, [str(channel), f"{start:.3f}", f"{duration:.3f}", label])


def write_textgrids(corpus: Corpus, folder: str | Path) -> None:
    """Write `RECORDING.TextGrid` for each recording with boundaries, after any tiers that it came with."""
    by_recording: dict[str, list[Utterance]] = {}
    for utterance in corpus.utterances:
        by_recording.setdefault(utterance.recording, []).append(utterance)
    written = set()
    for id, utterances in by_recording.items():
        if any(utterance.phones or utterance.words for utterance in utterances):
            recording = _recording_of(corpus, utterances[0])
            path = _textgrid_path(folder, id)
            text = format_textgrid(_tiers(recording, utterances), recording.duration)
            write_result(text, path, is_input=_is_annotation_of(path, recording))
            written.add(id)

    # An earlier run's result goes if its recording now fails, but not if the audio is only missing.
    failed = {*by_recording, *(problem.recording for problem in corpus.problems)} - written
    failed -= {problem.recording for problem in corpus.problems if problem.problem == ProblemKind.NO_AUDIO}
    for id in failed:
        path = _textgrid_path(folder, id)
        if is_result(path) and not has_audio_beside(path):
            path.unlink()


def _recording_of(corpus: Corpus, utterance: Utterance) -> Recording:
    """A corpus that was built from utterances alone has no recordings, so the audio's header is read."""
    return corpus.recordings.get(utterance.recording) or read_recording(utterance.recording, utterance.path)


def _is_annotation_of(path: Path, recording: Recording) -> bool:
    beside = (recording.path.with_suffix(suffix) for suffix in _TEXTGRID_SUFFIXES)
    return path.exists() and any(file.exists() and path.samefile(file) for file in beside)


def _tiers(recording: Recording, utterances: list[Utterance]) -> list[Tier]:
    """The given tiers, then each speaker's words and phones unless one of the given tiers holds them already."""
    given = list(recording.tiers)
    added = []
    speakers = Corpus(utterances).by_speaker()
    for speaker, own in speakers.items():
        name = recording.local_name(speaker)
        prefix = f"{name} - " if len(speakers) > 1 or _is_one_of_several(name, recording.tiers) else ""
        words = [word for utterance in own for word in utterance.words]
        phones = [phone for utterance in own for phone in utterance.phones]
        for role, intervals in ((Role.WORDS, words), (Role.PHONES, phones)):
            if not any(_holds(tier, role, intervals) for tier in recording.tiers):
                given = [_as_original(tier) if _is_replaced(tier, prefix, role) else tier for tier in given]
                added.append(Tier(prefix + role, intervals))
    return given + added


def _is_one_of_several(name: str, tiers: tuple[Tier, ...]) -> bool:
    """Whether the given tiers name this speaker and others."""
    meanings = (meaning_of(tier.name) for tier in tiers if not tier.points)
    names = {meaning.speaker for meaning in meanings if meaning.role is not Role.OTHER} - {""}
    return name in names and len(names) > 1


def _holds(tier: Tier, role: Role, intervals: list[Interval]) -> bool:
    """Whether a given tier has all these intervals. Their ends may have been clipped to the audio."""
    if not intervals:
        return meaning_of(tier.name).role is role
    in_tier = {(max(item.start, 0), item.label.strip()) for item in tier.intervals}
    return all((item.start, item.label) in in_tier for item in intervals)


def _is_replaced(tier: Tier, prefix: str, role: Role) -> bool:
    meaning = meaning_of(tier.name)
    return meaning.role is role and (not prefix or meaning == meaning_of(prefix + role))


def _as_original(tier: Tier) -> Tier:
    return tier._replace(name=f"{tier.name} (original)")


def _textgrid_path(folder: str | Path, recording: str) -> Path:
    """A path that stays inside the output folder. Two ids never give one path."""
    name = _UNSAFE_IN_PATH.sub(lambda match: f"%{ord(match[0]):02X}", recording)
    return Path(folder, f"{name}.TextGrid")
