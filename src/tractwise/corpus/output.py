"""Records to files: tables, TextGrids, CTMs and transcripts."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from tractwise.corpus.audio import AUDIO_SUFFIXES, duration
from tractwise.corpus.files import as_utf8, atomic, is_result, write_result
from tractwise.corpus.folder import ANNOTATION_SUFFIXES, has_audio_beside
from tractwise.corpus.kaldi import KALDI_FILES, format_line
from tractwise.corpus.records import SILENCE, Corpus, Interval, Problem, Utterance
from tractwise.corpus.textgrid import Tier, format_textgrid, read_textgrid, without_gaps
from tractwise.corpus.tiers import role_of
from tractwise.errors import TractwiseError

# What a spreadsheet would run as a formula. Numbers, lone signs and SAMPA's @, @: and @U are not.
FORMULA = re.compile(r"(?![-+]?\d*\.?\d*(?:[eE][-+]?\d+)?\Z|=\Z|@[A-Za-z:`~]?\Z)'*\s*[-+=@]")


def check_output(output: str | Path | None, *inputs: object, folder: bool = False) -> None:
    """Before long work, refuse an output file (or `folder`) that cannot be written or would replace an input.

    `inputs` are the job's arguments as given; those that are not paths are ignored.
    """
    if output is None:
        return
    path = Path(output)
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest.is_dir() != (folder or nearest != path):
        kind = "a folder" if nearest.is_dir() else "a file"
        raise TractwiseError(f"Cannot write to {path}, as {nearest} is {kind}. Choose another name for -o.")
    if not os.access(nearest, os.W_OK):
        raise TractwiseError(f"Cannot write to {path}: no permission. Choose another place for -o.")
    if path.is_file():
        annotation = path.suffix.lower() in ANNOTATION_SUFFIXES and has_audio_beside(path)
        kaldi = path.name in KALDI_FILES and (path.parent / "wav.scp").exists()
        given = any(isinstance(item, str | Path) and Path(item).exists() and path.samefile(item) for item in inputs)
        if given or annotation or kaldi or path.suffix.lower() in AUDIO_SUFFIXES:
            raise TractwiseError(f"{path} is an input, and would be overwritten. Choose another name for -o.")


def write_table(table: Any, path: str | Path, *, keep: bool = False) -> Path:
    """Write a DataFrame, or dicts or named tuples with the same keys, as CSV.

    With `keep`, for a name that the user did not choose, a file of theirs at `path` is kept (see `write_result`).
    """
    if hasattr(table, "columns"):
        text = _format_csv(table.columns, _rows(table))
    else:
        rows = (row if isinstance(row, Mapping) else row._asdict() for row in table)
        first = next(rows, {})
        text = _format_csv(first, ([row.get(name) for name in first] for row in chain([first] if first else [], rows)))
    if keep:
        return write_result(text, path)
    with atomic(path) as temporary:
        temporary.write_bytes(as_utf8(text))
    return Path(path)


def write_problems(problems: Iterable[Problem], path: str | Path) -> Path:
    """Write `problems.csv`, with its header even if all went well."""
    return write_result(_format_csv(Problem._fields, dict.fromkeys(problems)), path)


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
    orphans = {problem.recording for problem in corpus.problems if problem.problem == "no audio"}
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


def _rows(table: Any) -> Iterator[tuple]:
    """A DataFrame's rows as Python objects, which are large, so only a few thousand exist at a time."""
    for first in range(0, len(table), 4096):
        part = table.iloc[first : first + 4096]
        cells = part.astype(dict.fromkeys(part.select_dtypes("float32"), str)).astype(object)
        yield from cells.where(part.notna().to_numpy(), None).itertuples(index=False, name=None)


def _format_csv(columns: Iterable[Any], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if value and not value[0].isalnum() and FORMULA.match(value) else value
    return None if isinstance(value, float) and value != value else value
