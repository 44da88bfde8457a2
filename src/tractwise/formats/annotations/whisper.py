"""The JSON of Whisper and WhisperX, and that of whisper.cpp and of the Whisper pipeline in Transformers."""

import json
import math
from pathlib import Path

from tractwise.corpus.text import nfc
from tractwise.errors import TractwiseError
from tractwise.formats.annotations.cues import with_speakers
from tractwise.formats.annotations.record import Annotation, Cue, Turn
from tractwise.formats.text import read_text
from tractwise.problem_kinds import ProblemKind

MAX_JSON_MIB = 256  # with a record for each word, a day of talk takes about 100

_SEGMENT_LISTS = ("segments", "transcription", "chunks")


def read_whisper(path: Path, audio: Path) -> Annotation:
    """A cue for each segment, with its speaker if it has one. Any other JSON file holds nothing for us."""
    text = read_text(path, MAX_JSON_MIB)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        if not any(f'"{key}"' in text for key in _SEGMENT_LISTS):
            return Annotation()
        detail = f"{path} is cut short, or is not JSON ({error}). Export it again."
        raise TractwiseError(detail, ProblemKind.BAD_LABELS) from error

    segments = _segments(document)
    if not segments and isinstance(document, dict) and isinstance(document.get("text"), str):
        return Annotation(cues=(Cue(0.0, math.inf, (Turn("", nfc(document["text"])),)),))
    cues = []
    for number, segment in enumerate(segments, 1):
        try:
            cues.append(_cue(segment))
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
            detail = f"{path}, segment {number}: expected a start, a later end and text. Mend it."
            raise TractwiseError(detail, ProblemKind.BAD_LABELS) from error
    return Annotation(cues=tuple(with_speakers(cues)))


def _segments(document: object) -> list[dict]:
    """The list whose items hold text, whether it is the whole document or stands under one of the usual keys."""
    candidates = [document.get(key) for key in _SEGMENT_LISTS] if isinstance(document, dict) else [document]
    for segments in candidates:
        if isinstance(segments, list) and any(isinstance(item, dict) and "text" in item for item in segments):
            return segments
    return []


def _cue(segment: dict) -> Cue:
    if "offsets" in segment:  # whisper.cpp
        start, end = segment["offsets"]["from"] / 1000, segment["offsets"]["to"] / 1000
    elif "timestamp" in segment:  # Transformers, whose last chunk may have no end
        start, end = segment["timestamp"]
        end = math.inf if end is None else end
    else:
        start, end = segment["start"], segment["end"]
    start, end = float(start), float(end)
    if not (math.isfinite(start) and start <= end):
        raise ValueError("the times are out of order, or not numbers")
    speaker = segment.get("speaker")
    turn = Turn("" if speaker is None else nfc(str(speaker)), nfc(segment["text"].strip()))
    return Cue(start, end, (turn,))
