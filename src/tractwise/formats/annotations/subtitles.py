"""Subtitles in SubRip (`.srt`) and WebVTT (`.vtt`), and text in which each line follows its start and end."""

import html
import re
from itertools import islice
from pathlib import Path

from tractwise.errors import TractwiseError
from tractwise.formats.annotations.cues import with_speakers
from tractwise.formats.annotations.record import MAX_TRANSCRIPT_MIB, Annotation, Cue, Remark, Turn, bad_line
from tractwise.formats.annotations.times import CLOCK, to_seconds
from tractwise.formats.text import read_text
from tractwise.problem_kinds import ProblemKind

_TIMING = re.compile(
    rf"[\[(]?(?P<start>{CLOCK}|\d+\.\d+)s?\s*(?P<arrow>--?>|[-–—→])\s*(?P<end>{CLOCK}|\d+\.\d+)s?[\])]?:?"
    r"(?:\s+(?:align|line|position|size|vertical|region|[XY][12]):\S+)*"  # where the cue is drawn
    r"(?:\s+(?P<text>.*))?"
)
_NOT_A_CUE = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^<>]*)>")
_MARKUP = re.compile(
    r"<rt>[^<]*"  # a reading, printed above its characters
    r"|</?(?:[ibuscv]|lang|ruby|rt|font)(?:\.[^\s<>]*)?>|<(?:font|lang) [^<>]*>"
    rf"|<{CLOCK}>"  # when a word lights up
    r"|\{\\[^{}]*\}",  # SubStation's styles, which many SubRip files keep
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"<br ?/?>|\\N")
_WORD_BY_WORD = re.compile(rf"<{CLOCK}>|<u>")  # the marks of captions that show each line again and again
_SPEAKER_CHANGE = re.compile(r"(?:>>+|[-–—](?!\d))\s*")
_LINES_BEFORE_FIRST_CUE = 5


def read_subtitles(path: Path, audio: Path) -> Annotation:
    """Read a `.srt` or `.vtt` file."""
    return parse_subtitles(read_text(path, MAX_TRANSCRIPT_MIB), path)


def is_subtitles(text: str) -> bool:
    """Whether a text starts as subtitles do. `9:00 - 9:30` may be speech, but `[0:00 - 0:30]` is not."""
    if text.startswith("WEBVTT"):
        return True
    for line in islice(re.finditer(r"\S.*", text), _LINES_BEFORE_FIRST_CUE):
        timing = _TIMING.fullmatch(line[0].strip())
        if timing and (">" in timing["arrow"] or line[0][0] in "[(" or len(timing["start"]) > len("00:00")):
            return True
    return False


def parse_subtitles(text: str, path: Path) -> Annotation:
    """The cues, with the speakers that voice tags and `Name:` labels give."""
    cues = [Cue(start, end, _turns(lines)) for start, end, lines in _blocks(text, path)]
    if _WORD_BY_WORD.search(text):
        cues = _without_repeats(cues)
    changes_speaker = any(_SPEAKER_CHANGE.match(turn.text) for cue in cues for turn in cue.turns)
    cues = with_speakers([cue._replace(turns=tuple(map(_without_change_mark, cue.turns))) for cue in cues])
    remarks = []
    if changes_speaker and not any(turn.speaker for cue in cues for turn in cue.turns):
        detail = f"{path} marks changes of speaker but names nobody, so all is taken as one person's. Add `Name:`."
        remarks.append(Remark(ProblemKind.NO_SPEAKER, detail))
    return Annotation(cues=tuple(cues), remarks=tuple(remarks))


def _blocks(text: str, path: Path) -> list[tuple[float, float, list[str]]]:
    """The start, the end and the lines of text of each cue."""
    lines = [line.strip() for line in text.split("\n")]
    timings = {index: timing for index, line in enumerate(lines) if (timing := _TIMING.fullmatch(line))}
    for index, line in enumerate(lines):
        if index not in timings and re.search(r"\d\s*-->|-->\s*\d", line):
            raise bad_line(path, index + 1, "a start and an end, as in 00:00:01.500 --> 00:00:03.000")
    is_webvtt = text.lstrip().startswith("WEBVTT")
    if not timings:
        if is_webvtt or not text.strip():
            return []
        raise TractwiseError(f"{path} has no times, so it is not subtitles. Name it .txt.", ProblemKind.BAD_LABELS)

    firsts = list(timings)
    heading = [line for line in lines[: firsts[0]] if line]
    is_numbered = bool(heading) and heading[-1].isdecimal()
    blocks = []
    for first, following in zip(firsts, [*firsts[1:], len(lines)], strict=True):
        timing = timings[first]
        start, end = to_seconds(timing["start"]), to_seconds(timing["end"])
        if end < start:
            raise bad_line(path, first + 1, "an end that is later than the start")
        body = lines[first + 1 : following]
        if following < len(lines):
            body = _without_identifier(body, is_webvtt, is_numbered)
        for index in range(1, len(body) - 1):
            if is_numbered and body[index].isdecimal() and not body[index - 1] and body[index + 1]:
                raise bad_line(path, first + index + 3, "the start and the end of a cue")
        blocks.append((start, end, [timing["text"] or "", *(_without_notes(body) if is_webvtt else body)]))
    return blocks


def _without_identifier(body: list[str], is_webvtt: bool, is_numbered: bool) -> list[str]:
    """The lines between two timings, less the number or name of the second cue."""
    if is_webvtt and len(body) > 1 and body[-1] and not body[-2]:
        return body[:-1]
    last = max((index for index, line in enumerate(body) if line), default=0)
    return body[:last] if is_numbered and body and body[last].isdecimal() else body


def _without_notes(body: list[str]) -> list[str]:
    cue, *others = "\n".join(body).split("\n\n")
    kept = [cue, *(block for block in others if not _NOT_A_CUE.match(block.lstrip()))]
    return "\n".join(kept).split("\n")


def _turns(lines: list[str]) -> tuple[Turn, ...]:
    """A turn for each line, and for each voice in it, without markup."""
    turns = []
    before, *voices = _VOICE.split("\n".join(lines))
    for voice, marked_up in zip(["", *voices[::2]], [before, *voices[1::2]], strict=True):
        text = html.unescape(_MARKUP.sub("", _LINE_BREAK.sub("\n", marked_up)))
        speaker = html.unescape(voice).strip()
        turns += [Turn(speaker, line.strip()) for line in text.split("\n") if line.strip()]
    return tuple(turns)


def _without_repeats(cues: list[Cue]) -> list[Cue]:
    """Rolling and word-by-word captions show a line in several cues that touch. It lasts from its first to its last."""
    kept: list[Cue] = []
    for previous, cue in zip([None, *cues], cues, strict=False):
        shown = previous.turns if previous and cue.start <= previous.end else ()
        new = tuple(turn for turn in cue.turns if turn not in shown)
        if new or not kept:
            kept.append(cue._replace(turns=new))
        elif cue.turns:
            kept[-1] = kept[-1]._replace(end=cue.end)
    return kept


def _without_change_mark(turn: Turn) -> Turn:
    mark = _SPEAKER_CHANGE.match(turn.text)
    return turn._replace(text=turn.text[mark.end() :]) if mark else turn
