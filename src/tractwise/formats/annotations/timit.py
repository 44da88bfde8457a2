"""TIMIT's label files, which count time in samples."""

import re
from pathlib import Path

from tractwise.corpus.records import Interval, Tier
from tractwise.errors import TractwiseError
from tractwise.formats.annotations.record import Annotation
from tractwise.formats.audio import read_header
from tractwise.formats.text import read_lines
from tractwise.problem_kinds import ProblemKind

_LABEL_LINE = re.compile(r"(?P<first>\d+)\s+(?P<last>\d+)\s+(?P<label>\S+)")
_SENTENCE_FILE = re.compile(r"0 (?P<last>\d{4,9}) (?P<sentence>.*)\s*")
_SPEAKER_FOLDER = re.compile(r"(?P<sex>[mf])[a-z]{3}\d")
_LENGTH_TOLERANCE_S = 0.5  # "0 1984 was it" is a transcript unless the audio is about 1984 samples long


def read_timit(path: Path, audio: Path) -> Annotation:
    """Read a `.PHN` file, and the `.WRD` file beside it if there is one."""
    rate = read_header(audio).rate
    word_files = [path.with_suffix(suffix) for suffix in (".WRD", ".wrd", ".Wrd")]
    word_file = next((file for file in word_files if file.exists()), None)
    words = _read_labels(word_file, rate) if word_file else []
    return Annotation((Tier("words", words), Tier("phones", _read_labels(path, rate))))


def timit_sentence(text: str, audio: Path) -> str | None:
    """The sentence of a `.TXT` file that starts with its first and last sample, or None for any other text."""
    match = _SENTENCE_FILE.fullmatch(text)
    if not match:
        return None
    header = read_header(audio)
    fits = abs(int(match["last"]) / header.rate - header.duration) < _LENGTH_TOLERANCE_S
    return match["sentence"] if fits else None


def timit_sex(audio: Path) -> str | None:
    """The sex, "f" or "m", that a speaker's folder such as `FCJF0` gives."""
    match = _SPEAKER_FOLDER.fullmatch(audio.parent.name.lower())
    return match["sex"] if match else None


def _read_labels(path: Path, rate: int) -> list[Interval]:
    intervals = []
    for number, line in read_lines(path):
        match = _LABEL_LINE.fullmatch(line)
        if not match:
            raise TractwiseError(
                f"{path}, line {number}: expected first sample, last sample and label.", ProblemKind.BAD_LABELS
            )
        intervals.append(Interval(int(match["first"]) / rate, int(match["last"]) / rate, match["label"]))
    return intervals
