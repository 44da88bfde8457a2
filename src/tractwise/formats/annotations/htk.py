"""The label files of HTK, and those of ESPS's xlabel, which Festival and the Buckeye corpus use."""

import re
from pathlib import Path
from statistics import median

from tractwise.corpus.records import Interval, Tier
from tractwise.formats.annotations.record import Annotation, bad_line

# The start and the end, then a label for each level, the finest first. A score may follow each label.
_HTK_LINE = re.compile(r" *(?P<start>\d{1,12}) +(?P<end>\d{5,12}) +(?P<labels>[^\d\s].*?)\s*")
_HTK_UNITS_PER_S = 1e7
_SCORE = re.compile(r"-?[\d.]+(e[-+]?\d+)?")
_MOST_LEVELS = 3  # states, phones and words
_XLABEL_LINE = re.compile(r"\s*(?P<end>\d+\.\d+)\s+(?P<colour>-?\d+)(?:\s+(?P<label>[^;]*).*)?")
_XLABEL_HEADER = re.compile(r"(?:.*\n){0,20}?#[ \t]*\n(?=\s*\d+\.\d+\s+-?\d+\s)")
_LONGEST_TYPICAL_PHONE_S = 0.15
_LONGEST_PHONE_LABEL = 4


def parse_htk(text: str, path: Path) -> Annotation | None:
    """The tiers of an HTK label file, or None for any other text."""
    if not _HTK_LINE.fullmatch(text.lstrip("\n").partition("\n")[0]):
        return None
    finest: list[Interval] = []
    words: list[Interval] = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() in ("", "."):
            continue
        match = _HTK_LINE.fullmatch(line)
        if not match:
            raise bad_line(path, number, "a start, an end and a label")
        labels = [field for field in match["labels"].split() if not _SCORE.fullmatch(field)] or [""]
        if len(labels) > _MOST_LEVELS:
            return None
        start, end = int(match["start"]) / _HTK_UNITS_PER_S, int(match["end"]) / _HTK_UNITS_PER_S
        finest.append(Interval(start, end, labels[0]))
        if len(labels) > 1:
            words.append(Interval(start, end, labels[-1]))
        elif words and labels[0] not in ("sil", "sp"):  # a word lasts until the next one, or a pause
            words[-1] = words[-1]._replace(end=end)
    if words:
        return Annotation((Tier("words", words), Tier("phones", finest)))
    return Annotation((_named_by_content(finest),))


def parse_xlabel(text: str, path: Path) -> Annotation | None:
    """The tier of an xlabel file, or None for any other text. After a header, a line gives the end of each label."""
    header = _XLABEL_HEADER.match(text)
    if not header:
        return None
    intervals = []
    start = 0.0
    for number, line in enumerate(text[header.end() :].split("\n"), header[0].count("\n") + 1):
        if not line.strip():
            continue
        match = _XLABEL_LINE.fullmatch(line)
        if not match or float(match["end"]) < start:
            raise bad_line(path, number, "a later time, a colour and a label")
        intervals.append(Interval(start, float(match["end"]), (match["label"] or "").strip()))
        start = intervals[-1].end
    return Annotation((_named_by_content(intervals),))


def _named_by_content(intervals: list[Interval]) -> Tier:
    """These files do not say what they hold. Phones are brief, and have short labels."""
    are_brief = median(item.end - item.start for item in intervals) < _LONGEST_TYPICAL_PHONE_S
    have_short_labels = all(len(item.label) <= _LONGEST_PHONE_LABEL for item in intervals if item.label.isalnum())
    return Tier("phones" if are_brief and have_short_labels else "", sorted(intervals))
