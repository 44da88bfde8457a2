"""A folder of recordings, each with the annotations that lie beside it. A TIMIT tree is one such folder."""

import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tractwise.corpus.audio import AUDIO_SUFFIXES, read_header
from tractwise.corpus.checks import as_problem
from tractwise.corpus.files import is_result
from tractwise.corpus.options import Options
from tractwise.corpus.records import Corpus, Interval, Problem, Utterance
from tractwise.corpus.text import nfc, read_lines, read_text, split_words
from tractwise.corpus.textgrid import read_textgrid
from tractwise.corpus.tiers import find_voices, utterances_of, with_boundaries
from tractwise.errors import TractwiseError

ANNOTATION_SUFFIXES = {".textgrid", ".lab", ".txt", ".phn", ".wrd"}
_NOT_TRANSCRIPTS = re.compile(r"readme|licen[cs]e|copying|notes|.*lexicon|.*dict|prompts|spkrinfo|spkrsent", re.I)

log = logging.getLogger("tractwise")


def read_folder(source: Path, options: Options, *, need_audio: bool = True) -> Corpus:
    """Read one audio file, or all those in and below a folder. Without `need_audio`, a lone TextGrid counts too."""
    root = source if source.is_dir() else source.parent
    corpus, recordings = Corpus([]), {}
    groups = list(_groups(source))
    has_audio = any(files.keys() & AUDIO_SUFFIXES for files in groups)
    for files in groups:
        sounds = [path for suffix, path in files.items() if suffix in AUDIO_SUFFIXES]
        sounds.sort(key=lambda path: path.suffix.lower() not in (".wav", ".flac"))
        if not source.is_dir():
            sounds = [source]
        elif (
            not sounds and not need_audio and ".textgrid" in files and not (has_audio and is_result(files[".textgrid"]))
        ):
            sounds = [files[".textgrid"]]
        first = (sounds or list(files.values()))[0]
        recording = first.relative_to(root).with_name(_stem(first)).as_posix()
        if sounds:
            recordings[recording] = (sounds[0], files)
            for copy in sounds[1:]:
                if _stem(copy) == copy.stem:
                    detail = f"{copy} was left out, as {sounds[0].name} has the same name. Rename it if it differs."
                    corpus.problems.append(Problem(recording, "duplicate audio", detail))
        elif not _NOT_TRANSCRIPTS.match(first.stem) and not is_result(first):
            detail = f"{first} has no audio file of the same name beside it. Rename or move one of the two."
            corpus.problems.append(Problem(recording, "no audio", detail))

    speakers = _speakers(list(recordings), options.speakers)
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
    if len(bare) < len(corpus.utterances) or any(problem.problem == "no audio" for problem in corpus.problems):
        for u in bare:
            detail = f"{u.path} has no words in a .txt, .lab or .TextGrid file of the same name beside it."
            corpus.problems.append(Problem(u.recording, "no transcript", detail))
    loose = [u for u in corpus.utterances if u.speaker == u.recording]
    if need_audio and options.speakers is None and len({u.speaker for u in loose}) > 1:
        log.warning("Each file that is not in a sub-folder is taken as its own speaker. --speakers changes that.")
    return corpus


def _groups(source: Path) -> Iterator[dict[str, Path]]:
    """The files that share a folder and a name, by their suffix in lower case."""
    visited = set()
    for folder, subfolders, names in os.walk(source if source.is_dir() else source.parent, followlinks=True):
        real = os.path.realpath(folder)
        again = real in visited
        visited.add(real)
        subfolders[:] = sorted(
            n for n in subfolders if source.is_dir() and not again and n[0] != "." and n != "__MACOSX"
        )
        groups: dict[str, dict[str, Path]] = defaultdict(dict)
        for path in (Path(folder, name) for name in sorted(names) if name[0] != "." and not again):
            if path.suffix.lower() in AUDIO_SUFFIXES or path.suffix.lower() in ANNOTATION_SUFFIXES:
                groups[nfc(_stem(path))].setdefault(path.suffix.lower(), path)
        yield from groups.values() if source.is_dir() else [groups[nfc(_stem(source))]]


def _stem(path: Path) -> str:
    """The name without its suffix. Some copies of TIMIT hold `SA1.WAV.wav` beside `SA1.WAV`."""
    return path.stem.removesuffix(".WAV")


def _speakers(recordings: list[str], rule: str | None) -> dict[str, str]:
    folders = {recording: recording.split("/")[:-1] for recording in recordings}
    leaves = Counter(parts[-1] for parts in {tuple(parts) for parts in folders.values() if parts})
    unique = all(count == 1 for count in leaves.values())

    def speaker(recording: str) -> str:
        name = recording.rpartition("/")[2]
        if rule == "one":
            return "speaker"
        if rule == "prefix":
            return re.split(r"(?<=.)[-_ ]", name)[0]
        if rule and rule.isdecimal():
            return name[: int(rule)]
        if rule == "file" or not folders[recording]:
            return recording
        return folders[recording][-1] if unique else "/".join(folders[recording])

    return {recording: speaker(recording) for recording in recordings}


def _read_recording(whole: Utterance, files: dict[str, Path], options: Options) -> list[tuple[str, Utterance]]:
    """A recording's utterances, each with the name that its tier gives to the speaker."""
    if ".phn" in files:
        rate = read_header(whole.path).rate
        words = _timit_labels(files[".wrd"], rate, options) if ".wrd" in files else []
        return [("", with_boundaries(whole, words, _timit_labels(files[".phn"], rate, options)))]
    transcript = files.get(".lab") or files.get(".txt")
    text = split_words(read_text(transcript)) if transcript else ()
    if ".textgrid" in files:
        voices = find_voices(files[".textgrid"], read_textgrid(files[".textgrid"]), options)
        if len(voices) == 1 and text and voices[0].name and set(voices[0].tiers) == {"turns"} and not options.tiers:
            voices = []  # beside a transcript, a lone tier with a name of its own holds something else
        named = len(voices) > 1 or options.speakers == "tier"
        if voices:
            return [
                ((voice.name or str(number)) if named or voice.name in options.channels else "", utterance)
                for number, voice in enumerate(voices, 1)
                for utterance in utterances_of(voice, whole)
            ]
    return [("", replace(whole, text=text))]


def _timit_labels(path: Path, rate: int, options: Options) -> list[Interval]:
    intervals = []
    for number, line in read_lines(path):
        if not (match := re.fullmatch(r"(\d+)\s+(\d+)\s+(\S+)", line)):
            raise TractwiseError(f"{path}, line {number}: expected first sample, last sample and label.", "bad labels")
        if not options.is_silence(match[3]):
            intervals.append(Interval(int(match[1]) / rate, int(match[2]) / rate, match[3]))
    return intervals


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
