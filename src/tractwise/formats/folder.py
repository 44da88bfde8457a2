"""A folder of recordings, each with the annotations that lie beside it. A TIMIT tree is one such folder."""

import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tractwise.corpus.cutting import with_boundaries
from tractwise.corpus.problems import Problem, as_problem
from tractwise.corpus.records import Corpus, Utterance
from tractwise.corpus.text import nfc
from tractwise.errors import TractwiseError
from tractwise.formats.audio import AUDIO_SUFFIXES, read_header
from tractwise.formats.files import is_result
from tractwise.formats.options import Options
from tractwise.formats.textgrid import read_textgrid
from tractwise.formats.tiers import find_voices, utterances_of
from tractwise.formats.transcripts import read_timit_labels, read_transcript
from tractwise.problem_kinds import ProblemKind

ANNOTATION_SUFFIXES = {".textgrid", ".lab", ".txt", ".phn", ".wrd"}
_UNREAD_SUFFIXES = {".eaf", ".cha", ".trs", ".exb", ".srt", ".vtt", ".doc", ".docx", ".odt", ".rtf"}
_NOT_TRANSCRIPTS = re.compile(
    r"readme.*|licen[cs]e.*|copying|notes|(.*[\W_])?(lexicon|dict(ionary)?)|prompts|spkrinfo|spkrsent|timitdic", re.I
)
_NOT_SPEAKERS = re.compile(r"(audio|sound|wav|flac|mp3|recording|clip|interview)s?([\W_]?files)?|data", re.I)

log = logging.getLogger("tractwise")


def read_folder(source: Path, options: Options, *, need_audio: bool = True) -> Corpus:
    """Read one audio file, or all those in and below a folder. Without `need_audio`, lone annotations count too."""
    root = source if source.is_dir() else source.parent
    corpus, recordings = Corpus([]), {}
    groups = list(_groups(source, corpus.problems))
    has_audio = any(files.keys() & AUDIO_SUFFIXES for files in groups)
    for files in groups:
        sounds = [path for suffix, path in files.items() if suffix in AUDIO_SUFFIXES]
        sounds.sort(key=lambda path: path.suffix.lower() not in (".wav", ".flac"))
        if not source.is_dir():
            sounds = [source]
        elif not sounds and not need_audio:
            lone = (files[suffix] for suffix in (".textgrid", ".lab", ".txt") if suffix in files)
            sounds = [p for p in lone if not (has_audio and is_result(p) or _NOT_TRANSCRIPTS.fullmatch(p.stem))][:1]
        first = (sounds or list(files.values()))[0]
        recording = first.relative_to(root).with_name(_stem(first)).as_posix()
        if sounds:
            recordings[recording] = (sounds[0], files)
            for copy in sounds[1:]:
                if _stem(copy) == copy.stem:
                    detail = f"{copy} was left out, as {sounds[0].name} has the same name. Rename it if it differs."
                    corpus.problems.append(Problem(recording, ProblemKind.DUPLICATE_AUDIO, detail))
        elif files.keys() & ANNOTATION_SUFFIXES and not (_NOT_TRANSCRIPTS.fullmatch(first.stem) or is_result(first)):
            detail = f"{first} has no audio file of the same name beside it. Rename or move one of the two."
            corpus.problems.append(Problem(recording, ProblemKind.NO_AUDIO, detail))

    speakers = _speakers(list(recordings), options)
    voices: list[tuple[str, Utterance]] = []
    for recording, (path, files) in recordings.items():
        try:
            voices += _read_recording(Utterance(recording, recording, speakers[recording], path), files, options)
        except (TractwiseError, OSError) as error:
            corpus.problems.append(as_problem(recording, error))
        if ".phn" in files and re.fullmatch(r"[mf][a-z]{3}\d", path.parent.name.lower()):
            corpus.speaker_facts[speakers[recording]] = {"sex": path.parent.name[0].lower()}
    corpus.utterances = _name_speakers(voices, options)

    bare = [u for u in corpus.utterances if not (u.text or u.phone_text)]
    expected = len(bare) < len(corpus.utterances) or any(
        problem.problem == ProblemKind.NO_AUDIO for problem in corpus.problems
    )
    for u in bare:
        unread = [path.name for suffix, path in recordings[u.recording][1].items() if suffix in _UNREAD_SUFFIXES]
        if expected or unread:
            detail = f"{u.path} has no words in a .txt, .lab or .TextGrid file of the same name beside it."
            remedy = f" Export {unread[0]} as one of those." if unread else ""
            corpus.problems.append(Problem(u.recording, ProblemKind.NO_TRANSCRIPT, detail + remedy))
    loose = [u for u in corpus.utterances if u.speaker == nfc(u.recording)]
    if need_audio and options.speakers is None and len({u.speaker for u in loose}) > 1:
        log.warning("Each file outside a speaker's sub-folder is taken as its own speaker. --speakers changes that.")
    return corpus


def has_audio_beside(path: Path) -> bool:
    """Whether a file is the annotation of a recording."""
    return any(path.with_suffix(case).exists() for suffix in AUDIO_SUFFIXES for case in (suffix, suffix.upper()))


def _groups(source: Path, problems: list[Problem]) -> Iterator[dict[str, Path]]:
    """The files that share a folder and a name, by their suffix in lower case."""

    def closed(error: OSError) -> None:
        problems.append(as_problem(Path(error.filename).name, error))

    visited, suffixes = set(), AUDIO_SUFFIXES | ANNOTATION_SUFFIXES | _UNREAD_SUFFIXES
    top = source if source.is_dir() else source.parent
    for folder, subfolders, names in os.walk(top, onerror=closed, followlinks=True):
        if "wav.scp" in names and Path(folder) != top:
            detail = f"{folder} is a Kaldi data directory. Give it as the corpus, to use its transcripts and speakers."
            problems.append(Problem(Path(folder).relative_to(top).as_posix(), ProblemKind.NESTED_CORPUS, detail))
        real = os.path.realpath(folder)
        again = real in visited
        visited.add(real)
        subfolders[:] = sorted(
            n for n in subfolders if source.is_dir() and not again and n[0] != "." and n != "__MACOSX"
        )
        groups: dict[str, dict[str, Path]] = defaultdict(dict)
        for path in (Path(folder, name) for name in sorted(names) if name[0] != "." and not again):
            if path.suffix.lower() in suffixes:
                groups[nfc(_stem(path))].setdefault(path.suffix.lower(), path)
        yield from groups.values() if source.is_dir() else [groups[nfc(_stem(source))]]


def _stem(path: Path) -> str:
    """The name without its suffix. Some copies of TIMIT hold `SA1.WAV.wav` beside `SA1.WAV`."""
    return path.stem.removesuffix(".WAV")


def _speakers(recordings: list[str], options: Options) -> dict[str, str]:
    """A speaker is the folder that holds the file: by its name if no other has that name, and else by its path."""
    folders = {r: [part for part in r.split("/")[:-1] if not _NOT_SPEAKERS.fullmatch(part)] for r in recordings}
    leaves = Counter(parts[-1] for parts in {tuple(parts) for parts in folders.values() if parts})
    first = -1 if all(count == 1 for count in leaves.values()) else 0
    return {r: nfc(options.speaker_in(r) or "/".join(parts[first:]) or r) for r, parts in folders.items()}


def _read_recording(whole: Utterance, files: dict[str, Path], options: Options) -> list[tuple[str, Utterance]]:
    """A recording's utterances, each with the name that its tier gives to the speaker."""
    if ".phn" in files:
        rate = read_header(whole.path).rate
        words = read_timit_labels(files[".wrd"], rate, options) if ".wrd" in files else []
        return [("", with_boundaries(whole, words, read_timit_labels(files[".phn"], rate, options)))]
    transcript, grid = files.get(".lab") or files.get(".txt"), files.get(".textgrid")
    text, timed = read_transcript(transcript, whole.path) if transcript else ((), [])
    voices = find_voices(grid, read_textgrid(grid), options) if grid else []
    if len(voices) == 1 and text and voices[0].name and set(voices[0].tiers) == {"turns"} and not options.tiers:
        voices = []  # beside a transcript, a lone tier with a name of its own holds something else
    if transcript and timed and not voices:
        voices = find_voices(transcript, timed, options)
    named = len(voices) > 1 or options.speakers == "tier"
    return [
        ((voice.name or str(number)) if named or voice.name and voice.name in options.channels else "", utterance)
        for number, voice in enumerate(voices, 1)
        for utterance in utterances_of(voice, whole)
    ] or [("", replace(whole, text=text))]


def _name_speakers(voices: list[tuple[str, Utterance]], options: Options) -> list[Utterance]:
    """Tiers named alike in two interviews may be two people, so they get the file's or folder's name in front."""
    owners = Counter(name for name, _ in {(name, utterance.speaker) for name, utterance in voices})
    sizes, seen = Counter(utterance.recording for _, utterance in voices), Counter[str]()
    utterances = []
    for name, utterance in voices:
        if name:
            shared = owners[name] > 1 and options.speakers != "tier"
            utterance = replace(utterance, speaker=f"{utterance.speaker}/{name}" if shared else name)
        if sizes[utterance.recording] > 1:
            seen[utterance.recording] += 1
            utterance = replace(utterance, id=f"{utterance.recording}#{seen[utterance.recording]:04}")
        utterances.append(utterance)
    return utterances
