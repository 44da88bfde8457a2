"""The labels that say whose turn it is: `Mary:`, `[SPEAKER_00]:`, `00:01:02 INT:` or `Mary Jones  0:03`.

Speech can look like a label too, as in `Warning: keep out`. So the labels of a file are judged together.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tractwise.formats.annotations.record import Turn
from tractwise.formats.annotations.times import CLOCK

STAMP = rf"[\[(<#]?{CLOCK}(?:-\d)?[\])>#]?"
LABEL_SIGN = re.compile(r"[:：\t\[]")  # every label has one of these

_WORD = r"[^\W_][\w.'’\u0300-\u036f\u0900-\u0dff-]{0,30}\??"  # with combining accents, and Indic vowel signs
_NAME = rf"(?P<name>{_WORD}(?:[ \xa0]{{1,2}}#?{_WORD}){{0,3}}?)"
_ROLE = r"(?: \([^\d()][^()]{0,30}\))?"  # as in `Mary (laughing):`
_COLON = r"(?::(?:\*+|(?=\s|$|[^\W\d]{2}))|：)"
_WITH_COLON = re.compile(
    rf"(?P<before>{STAMP}[\s:–-]*)?"
    rf"\**(?P<bracket>\[)?{_NAME}(?(bracket)\]){_ROLE}\**"  # perhaps in brackets, or in Markdown's bold
    rf"(?P<after>\s*{STAMP})?"
    rf"\s?{_COLON}\s*"
    rf"(?:[\[(#]{CLOCK}(?:-\d)?[\])#]\s*)?"  # a stamp after the colon needs brackets, or it may be speech
    r"(?P<text>.*)"
)
_WITHOUT_COLON = [
    re.compile(rf"{_NAME}\s+(?:- )?{STAMP}(?P<text>)"),  # a line of its own above the turn
    re.compile(rf"{STAMP}\s+{_NAME}(?P<text>)"),
    re.compile(rf"(?:{STAMP}\s+)?{_NAME}\t\s*(?:{STAMP}\t\s*)?(?P<text>.+)"),
    re.compile(rf"(?:{STAMP}\s+)?\[\[?(?P<name>speaker[ _]?\w{{1,3}})\]\]?\s*(?P<text>.*)", re.IGNORECASE),
]
_LABEL_AFTER_SENTENCE = re.compile(r"(?<=[.?!…])\s+(?=[A-Z]\w{0,30}(?: \d+)?:\s)")

NUMBERED_SPEAKER = re.compile(r"(speaker|spk|spkr|sprecher|locuteur|hablante)[ _#-]*(\d+|[a-z])", re.IGNORECASE)
_ROLE_NAMES = re.compile(r"interview(er|ee)|participant|respondent|researcher|moderator|narrator|speaker", re.I)
_NAME_PARTICLES = {"van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "al", "bin"}
_NOT_NAMES = re.compile(
    r"(note|warning|caution|example|look|listen|remember|say|well|so|yes|no|ok|okay|and|but|first|second|third|ps"
    r"|(list|sentence|item|word|part|step|chapter|section|task|passage|trial|block|set|number|line|page|verse|day)s?"
    r"( \w+)?|question \d+|https?)\W*",
    re.IGNORECASE,
)
_LONG_VOWEL = re.compile(r"[^\WA-Z\d]{1,2}(?<=[a-zæ-ʯ]):|[a-zæ-ʯ]+:\w")  # as in `ka: t` and `ka:ta`
_MOST_SINGLE_TURNS = 6  # more labels than this, none of which comes again, are the headwords of a list


class _Label(NamedTuple):
    """What may be a label at the start of a line."""

    name: str
    text: str  # the rest of the line
    is_sure: bool  # nobody would say this
    must_recur: bool  # it is too much like speech to be believed once


def labelled_turns(lines: Sequence[str]) -> list[list[Turn]]:
    """Split each line of a transcript into turns. One that has no label of its own has the speaker ""."""
    pieces = [_LABEL_AFTER_SENTENCE.split(line) if _label_of(line) else [line] for line in lines]
    texts = [piece for line in pieces for piece in line]
    labels = [_label_of(text) for text in texts]
    _drop_labels_without_turns(texts, labels)
    names = _believed_names(labels)
    turns = iter(
        Turn(label.name, label.text) if label and name_key(label.name) in names else Turn("", text)
        for text, label in zip(texts, labels, strict=True)
    )
    return [[next(turns) for _ in line] for line in pieces]


def name_key(name: str) -> str:
    """What the spellings of one name have in common: `Speaker 1`, `SPEAKER_1` and `speaker1` are one person."""
    return re.sub(r"[\s_.\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each spelling of a name to the one that is used most."""
    counts = Counter(names)
    usual: dict[str, str] = {}
    for name, _ in counts.most_common():
        usual.setdefault(name_key(name), " ".join(name.split()))
    return {name: usual[name_key(name)] for name in counts}


def _label_of(line: str) -> _Label | None:
    if not LABEL_SIGN.search(line):
        return None
    match = _WITH_COLON.fullmatch(line)
    if match and _could_be_name(match["name"]) and not _LONG_VOWEL.match(line):
        name, text = match["name"], match["text"]
        is_code = re.fullmatch(r"[A-Z][A-Z\d][A-Z\d_-]*", name) and not text.isupper()  # as in `INT` or `P01`
        is_sure = bool(is_code or _is_role(name) or match["bracket"] or match["before"] or match["after"])
        return _Label(name, text, is_sure, must_recur=name.isdecimal())
    for pattern in _WITHOUT_COLON:
        match = pattern.fullmatch(line)
        if match and _could_be_name(match["name"]) and not match["name"].islower() and not match["name"].isdecimal():
            return _Label(match["name"], match["text"], _is_role(match["name"]), must_recur=bool(match["text"]))
    return None


def _is_role(name: str) -> bool:
    return bool(NUMBERED_SPEAKER.fullmatch(name) or _ROLE_NAMES.fullmatch(name))


def _could_be_name(name: str) -> bool:
    """A name of several words has capitals, unlike `He said`."""
    first, *others = name.split()
    has_capitals = all(not word[0].islower() or word in _NAME_PARTICLES for word in others)
    return _is_role(name) or has_capitals and not _NOT_NAMES.fullmatch(name) and not (others and first.islower())


def _drop_labels_without_turns(texts: list[str], labels: list[_Label | None]) -> None:
    """`0:03 Yeah` is speech if the next line has a stamp too, and a label only if its turn follows."""
    for index, label in enumerate(labels):
        if label and not label.text and not label.is_sure and not texts[index].endswith((":", "：", "*")):
            is_last = index + 1 == len(texts)
            if is_last or re.search(rf"^{STAMP}", texts[index + 1]):
                labels[index] = None


def _believed_names(labels: list[_Label | None]) -> set[str]:
    """The keys of the labels that are names: those that are sure or recur, and all if the text is laid out in turns."""
    found = [label for label in labels if label]
    counts = Counter(name_key(label.name) for label in found)
    starts_with_label = any(labels[:1])
    is_list = len(counts) > _MOST_SINGLE_TURNS and len(counts) == len(found)
    believed = {name_key(label.name) for label in found if _is_role(label.name) or label.is_sure and not is_list}
    believed |= {name for name, count in counts.items() if count > 1 and (starts_with_label or len(counts) > 1)}
    is_dialogue = bool(believed) or starts_with_label and len(found) > 1
    if is_dialogue and not is_list:
        every_line_has_one = len(found) == len(labels)
        for label in found:
            if not label.must_recur and (every_line_has_one or not label.name.islower()):
                believed.add(name_key(label.name))
    return believed
