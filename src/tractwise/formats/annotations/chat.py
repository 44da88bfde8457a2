"""CHAT, the format of CHILDES and TalkBank. Only the main tiers hold speech; the marks in them are left as typed."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from tractwise.formats.annotations.record import MAX_TRANSCRIPT_MIB, Annotation, Cue, Turn, bad_line
from tractwise.formats.text import read_text

_START = re.compile(r"\s*(?:@(?:UTF8|Begin|PID|Languages|Participants)\b|\*[A-Z][\w+-]*:\s)")
_MAIN_TIER = re.compile(r"\*(?P<speaker>[^\s:]+):(?P<text>.*)")
# A time bullet gives the start and end, in milliseconds, of the words before it. Old ones also name the media file.
_BULLET = re.compile(r"[\x15•·](?:%\w+:\"[^\"]*\"_)?(\d{1,9})_(\d{1,9})-?[\x15•·]")
_UNDERLINING = re.compile(r"\x02[\x01\x02]")
_NO_WORDS = re.compile(r"\s*0?(?:\[[^\[\]]*\]|[\s.?!+/\"])*")  # an action without speech, or only a terminator


def read_chat(path: Path, audio: Path) -> Annotation:
    """Read a `.cha` file."""
    return parse_chat(read_text(path, MAX_TRANSCRIPT_MIB), path)


def is_chat(text: str) -> bool:
    """Whether a text starts with a header or a main tier."""
    return bool(_START.match(text))


def parse_chat(text: str, path: Path) -> Annotation:
    """A cue for each time bullet. Turns without a bullet share the next one's cue, which then starts at the last."""
    cues: list[Cue] = []
    untimed: list[Turn] = []
    for number, speaker, content in _main_tiers(text, path):
        *timed, rest = _BULLET.split(_UNDERLINING.sub("", content))
        for words, start_ms, end_ms in zip(timed[::3], timed[1::3], timed[2::3], strict=True):
            start, end = int(start_ms) / 1000, int(end_ms) / 1000
            if end < start:
                raise bad_line(path, number, "a time bullet that ends later than it starts")
            if untimed:
                start = min(start, cues[-1].end if cues else 0.0)
            own = [] if _NO_WORDS.fullmatch(words) else [Turn(speaker, words)]
            cues.append(Cue(start, end, (*untimed, *own)))
            untimed = []
        if "\x15" in rest:
            rest = re.sub(r"\x15[^\x15]*\x15?", " ", rest)  # a bullet that links a picture or a text
        if not _NO_WORDS.fullmatch(rest):
            untimed.append(Turn(speaker, rest))
    if untimed:
        cues.append(Cue(cues[-1].end if cues else 0.0, math.inf, tuple(untimed)))
    return Annotation(cues=tuple(cues))


def _main_tiers(text: str, path: Path) -> Iterator[tuple[int, str, str]]:
    """The line number, speaker and content of each main tier. Headers start with `@`, and dependent tiers with `%`."""
    tiers: list[tuple[int, list[str]]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if line[:1] in ("*", "%", "@") or _MAIN_TIER.match(line.strip()):
            tiers.append((number, [line.strip()]))
        elif tiers and not re.search(r"\*\w+:\t", line):  # a tier goes on in indented lines
            tiers[-1][1].append(line.strip())
        elif line.strip():
            raise bad_line(path, number, "a header such as @Begin, or a main tier such as *CHI:")
    for number, lines in tiers:
        if lines[0].startswith("*"):
            match = _MAIN_TIER.fullmatch(" ".join(lines))
            if not match:
                raise bad_line(path, number, "a speaker's code and a colon after the *")
            yield number, match["speaker"], match["text"]
