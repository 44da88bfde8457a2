"""Kaldi data directories, and the `text` and CTM files that go with them."""

import logging
import math
import os
import re
import shlex
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from tractwise.corpus.cutting import with_boundaries
from tractwise.corpus.problems import Problem, as_problem
from tractwise.corpus.records import Corpus, Interval, Utterance
from tractwise.corpus.text import split_words
from tractwise.errors import TractwiseError
from tractwise.formats.files import is_result
from tractwise.formats.options import Options
from tractwise.formats.text import read_lines
from tractwise.problem_kinds import ProblemKind

KALDI_FILES = ("wav.scp", "segments", "text", "phones", "phones.ctm", "utt2spk", "spk2utt", "spk2gender", "spk2age")

_NUMBER = r"(\d+\.?\d*(?:e-?\d+)?|\.\d+)"
_CTM_LINE = re.compile(rf"(.+?)\s+(\w+)\s+{_NUMBER}\s+{_NUMBER}\s+(\S+)(?:\s+(?:{_NUMBER}|NA))?")
# Commands that only convert a file, with FILE in its place. They are never run.
_CONVERTERS = re.compile(
    r"sph2pipe( -f (wav|rif)| -p| -c (?P<channel>[12]))* FILE( -)?"
    r"|flac( -[cds]+| --(decode|stdout|silent))+ FILE"
    r"|sox( -t \w+)? FILE( -t wav| -[rb] \d+k?| -e signed(-integer)?| -c 1)* -"
    r"|ffmpeg( -(v|loglevel) \w+| -nostdin)* -i FILE( -f wav| -ar \d+| -ac 1| -acodec pcm_s16le)* (-|pipe:1?)"
    r"|cat FILE"
)


def read_kaldi(folder: Path, options: Options) -> Corpus:
    """Read `wav.scp` and whichever of the other files exist. None of them has to be sorted."""
    present = {name for name in KALDI_FILES if (folder / name).is_file() and not is_result(folder / name)}
    tables = {
        name: read_keyed(folder / name) if name in present else {} for name in KALDI_FILES if name != "phones.ctm"
    }
    speakers = {id: speaker for speaker, ids in tables["spk2utt"].items() for id in ids.split()} | tables["utt2spk"]
    spans = tables["segments"] if "segments" in present else dict.fromkeys(tables["wav.scp"], "")
    ctm = read_ctm(folder / "phones.ctm", options) if "phones.ctm" in present else {}
    corpus = Corpus([])
    for id, span in spans.items():
        recording = span.split()[0] if span else id
        try:
            if recording not in tables["wav.scp"]:
                raise TractwiseError(
                    f"{id} is in {folder / 'segments'}, but wav.scp lacks {recording}.", ProblemKind.NO_AUDIO
                )
            path, channel = _audio_file(folder, recording, tables["wav.scp"][recording])
            start, end, channel = _span(folder, id, span, channel) if "segments" in present else (0.0, None, channel)
        except TractwiseError as error:
            corpus.problems.append(as_problem(recording, error))
            continue
        text = split_words(tables["text"].get(id, ""))
        phone_text = tuple(phone for phone in tables["phones"].get(id, "").split() if not options.is_silence(phone))
        speaker = options.speaker_in(recording) or speakers.get(id) or (recording if not speakers else id)
        utterance = Utterance(id, recording, speaker, path, start, end, channel, text=text, phone_text=phone_text)
        corpus.utterances.append(with_boundaries(utterance, (), _phones_within(utterance, ctm)))
        if speakers and not speakers.get(id):
            detail = f"{folder / 'utt2spk'} lacks {id}, so it is taken as its own speaker."
            corpus.problems.append(Problem(recording, ProblemKind.NO_SPEAKER, detail))
        if present & {"text", "phones"} and not text and not corpus.utterances[-1].phone_text:
            corpus.problems.append(
                Problem(recording, ProblemKind.NO_TRANSCRIPT, f"{folder} has no transcript of {id}.")
            )
    for id in dict.fromkeys([*tables["text"], *tables["phones"], *speakers, *ctm]):
        if id not in spans and id not in tables["wav.scp"]:
            listed = "segments" if "segments" in present else "wav.scp"
            corpus.problems.append(
                Problem(id, ProblemKind.NO_AUDIO, f"{id} is annotated, but {folder / listed} lacks it.")
            )
    used = {span.split()[0] if span else id for id, span in spans.items()}
    for recording in (recording for recording in tables["wav.scp"] if recording not in used):
        corpus.problems.append(Problem(recording, ProblemKind.NO_SEGMENTS, f"{folder / 'segments'} lacks {recording}."))
    if not speakers and not options.speakers and len(used) > 1:
        logging.getLogger("tractwise").warning("Without utt2spk, each recording is taken as its own speaker.")
    for fact, name in (("sex", "spk2gender"), ("age", "spk2age")):
        for speaker, value in tables[name].items():
            corpus.speaker_facts.setdefault(speaker, {})[fact] = value
    return corpus


def read_keyed(path: Path) -> dict[str, str]:
    """Lines of an id and a value. An id may hold spaces if it is in double quotes."""
    table: dict[str, str] = {}
    for number, line in read_lines(path):
        key, value = _split_id(line)
        if table.setdefault(key, value) != value:
            raise TractwiseError(f"{path}, line {number}: {key} is listed twice, differently. Keep one of the lines.")
    return table


def read_ctm(path: Path, options: Options) -> dict[str, list[tuple[str, Interval]]]:
    """For each id, its channels and intervals in order of time, without pauses and Kaldi's word-position marks."""
    rows: dict[str, list[tuple[str, Interval]]] = defaultdict(list)
    for number, line in read_lines(path):
        if line.startswith(";;"):
            continue
        if not (match := _CTM_LINE.fullmatch(line)):
            raise TractwiseError(f"{path}, line {number}: expected an id, a channel, a start, a duration and a label.")
        start, label = float(match[3]), re.sub(r"(?<=.)_[BIES]$", "", match[5])
        row = rows[_split_id(match[1])[0] if line[0] == '"' else match[1]]
        if not options.is_silence(label):
            row.append((match[2], Interval(start, round(start + float(match[4]), 6), label)))
    return {id: sorted(row, key=lambda item: item[1].start) for id, row in rows.items()}


def format_line(id: str, fields: Iterable[str]) -> str:
    """A line that `read_keyed` or `read_ctm` reads back, even if the id holds spaces."""
    quoted = '"' + " ".join(id.replace('"', '""').splitlines()) + '"' if re.search(r'\s|^"', id) else id
    return " ".join([quoted, *fields]) + "\n"


def _split_id(line: str) -> tuple[str, str]:
    if quoted := re.match(r'"((?:[^"]|"")+)"(?!\S)', line):
        return quoted[1].replace('""', '"'), line[quoted.end() :].strip()
    key, *rest = line.split(None, 1)
    return key, "".join(rest)


def _audio_file(folder: Path, recording: str, entry: str) -> tuple[Path, int | None]:
    name, channel = entry, None
    if entry.endswith("|"):
        name, channel = _converted_file(folder, recording, entry)
    elif entry[:1] in ("'", '"') and entry[-1] == entry[0]:
        name = entry[1:-1]
    # Kaldi's recipes give paths from the folder they run in, which is above the data directory.
    names = dict.fromkeys([name, unicodedata.normalize("NFD", name), name.replace("\\", "/")])  # macOS, Windows
    places = (base / name for base in (folder, Path(), *folder.absolute().parents[:3]) for name in names)
    return next(filter(os.path.exists, places), folder / name), channel


def _converted_file(folder: Path, recording: str, entry: str) -> tuple[str, int | None]:
    try:
        program, *arguments = shlex.split(entry[:-1])
    except ValueError:
        program, arguments = "", []
    for index, name in enumerate(arguments[:20]):
        shape = " ".join([Path(program).name, *arguments[:index], "FILE", *arguments[index + 1 :]])
        if match := _CONVERTERS.fullmatch(shape):
            return name, int(match["channel"]) - 1 if match["channel"] else None
    raise TractwiseError(
        f"{folder / 'wav.scp'}: {recording} is a command, and commands are never run: {entry[:200]} "
        "Write its output to a file, and list that file.",
        ProblemKind.COMMAND_IN_WAV_SCP,
    )


def _span(folder: Path, id: str, span: str, channel: int | None) -> tuple[float, float | None, int | None]:
    match = re.fullmatch(rf"\S+\s+{_NUMBER}\s+(?:-1(?:\.0*)?|{_NUMBER})(?:\s+(\d))?", span)
    if not match or match[2] and float(match[2]) <= float(match[1]):
        raise TractwiseError(
            f"{folder / 'segments'}: {id} needs a recording, a start and a later end (or -1), not {span!r}.",
            ProblemKind.BAD_SPAN,
        )
    return float(match[1]), float(match[2]) if match[2] else None, int(match[3]) if match[3] else channel


def _phones_within(utterance: Utterance, ctm: dict[str, list[tuple[str, Interval]]]) -> list[Interval]:
    """A CTM counts time from the utterance that it names, or from the recording."""
    start, end = utterance.start, utterance.end or math.inf
    if utterance.id in ctm and utterance.id != utterance.recording:
        return [Interval(start + phone.start, start + phone.end, phone.label) for _, phone in ctm[utterance.id]]
    row = ctm.get(utterance.recording, [])
    first, last = (bisect_left(row, time, key=lambda item: sum(item[1][:2]) / 2) for time in (start, end))
    own = None if utterance.channel is None else (str(utterance.channel + 1), chr(ord("A") + utterance.channel))
    several = len({channel for channel, _ in row[first:last]}) > 1
    return [phone for channel, phone in row[first:last] if not (several and own) or channel in (own or ())]
