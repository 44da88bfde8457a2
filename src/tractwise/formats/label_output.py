"""A corpus's labels to files: TextGrids, CTMs and transcripts."""

import re
from contextlib import suppress
from pathlib import Path

from tractwise.corpus.records import SILENCE, Corpus, Interval, Tier, Utterance
from tractwise.errors import TractwiseError
from tractwise.formats.audio import duration
from tractwise.formats.files import is_result, write_result
from tractwise.formats.folder import has_audio_beside
from tractwise.formats.kaldi import format_line
from tractwise.formats.textgrid import format_textgrid, read_textgrid, without_gaps
from tractwise.formats.tiers import role_of
from tractwise.problem_kinds import ProblemKind


def write_text(corpus: Corpus, path: str | Path, *, words: bool = False) -> Path:
    """Write a line per utterance: its id, then its phones or its words."""
    lines = (
        format_line(u.id, [item.label for item in (u.words if words else u.phones)] or (u.text if words else ()))
        for u in corpus.utterances
    )
    return write_result("".join(lines), path)


def write_ctm(corpus: Corpus, path: str | Path) -> Path:
    """Write a line per phone and pause: recording, channel, start in the recording, duration and label."""
    lines = []
    for u in (utterance for utterance in corpus.utterances if utterance.phones):
        for start, end, label, _ in without_gaps(u.phones, u.start, u.end or duration(u.path)):
            start, end = round(start, 3), round(end, 3)
            fields = [
                str((u.channel or 0) + 1),
                f"{start:.3f}",
                f"{end - start:.3f}",
                "_".join(label.split()) or SILENCE,
            ]
            if label or end > start:
                lines.append(format_line(u.recording, fields))
    return write_result("".join(lines), path)


def write_textgrids(corpus: Corpus, folder: str | Path) -> None:
    """Write `RECORDING.TextGrid` for each recording with boundaries, after any tiers that it came with."""
    recordings: dict[str, list[Utterance]] = {}
    for utterance in corpus.utterances:
        recordings.setdefault(utterance.recording, []).append(utterance)
    orphans = {problem.recording for problem in corpus.problems if problem.problem == ProblemKind.NO_AUDIO}
    done = {name for name, utterances in recordings.items() if any(u.phones or u.words for u in utterances)}
    for recording in dict.fromkeys([*recordings, *(problem.recording for problem in corpus.problems)]):
        path = Path(folder, _safe_name(recording) + ".TextGrid")
        if recording in done:
            audio = recordings[recording][0].path
            beside = (audio.with_suffix(suffix) for suffix in (".TextGrid", ".textgrid", ".Textgrid", ".TEXTGRID"))
            source, given = next(filter(Path.is_file, beside), None), []
            with suppress(TractwiseError):  # a Kaldi directory does not depend on the TextGrids beside its audio
                given = read_textgrid(source) if source else []
            text = format_textgrid(_tiers(recordings[recording], given), duration(audio))
            write_result(text, path, is_input=bool(source and path.exists() and path.samefile(source)))
        elif recording not in orphans and is_result(path) and not has_audio_beside(path):
            path.unlink()  # an earlier run's, which the inputs no longer bear out


def _tiers(utterances: list[Utterance], given: list[Tier]) -> list[Tier]:
    """The given tiers, then each speaker's words and phones unless one of the given tiers holds them already."""
    tiers, speakers = list(given), Corpus(utterances).by_speaker()
    owners = {owner for kind, owner in (role_of(tier.name) for tier in given if not tier.points) if kind != "other"}
    for speaker, spoken in speakers.items():
        name = speaker.rpartition("/")[2]
        prefix = f"{name} - " if len(speakers) > 1 or name in owners and len(owners - {""}) > 1 else ""
        for role in ("words", "phones"):
            intervals: list[Interval] = [item for utterance in spoken for item in getattr(utterance, role)]
            starts = {(item.start, item.label) for item in intervals}
            if any(
                starts <= {(max(item.start, 0), item.label.strip()) for item in tier.intervals}
                and (starts or role_of(tier.name)[0] == role)
                for tier in given
            ):
                continue
            for index, tier in enumerate(given):
                if role_of(tier.name)[0] == role and (not prefix or role_of(tier.name) == role_of(prefix + role)):
                    tiers[index] = tier._replace(name=f"{tier.name} (original)")
            tiers.append(Tier(prefix + role, intervals))
    return tiers


def _safe_name(recording: str) -> str:
    """An id as a path that stays inside the output folder. Two ids never give one name."""
    return re.sub(
        r"^/|/$|(?<=/)/|(?<![^/])\.(?=\.?(?:/|$))|[\\\0]|(?<=^\w):|%(?=2F|2E|5C|00|3A|25)", _escape, recording
    )


def _escape(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):02X}"
