"""The marks that people type in transcripts, and the words that are left to be said."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from tractwise.corpus.flags import Flag
from tractwise.language.lexicon import Lexicon, Pronunciation


class WordKind(Enum):
    """What an item of a transcript stands for."""

    SPOKEN = auto()  # a word with pronunciations
    UNKNOWN = auto()  # a word without one; it is listed as a problem
    UNCLEAR = auto()  # speech that the transcriber could not or would not spell out, such as a fragment
    NOISE = auto()  # laughter, a noise or a pause


class Word(NamedTuple):
    """One item of a transcript. Only a spoken word has pronunciations; the others hold their time and give no rows."""

    spelling: str  # as it goes into the tier of words
    kind: WordKind
    pronunciations: tuple[Pronunciation, ...]
    place: int  # the place in the utterance's `text` at which it begins
    optional: bool = False  # it may not have been said at all, and that would be no mismatch
    flags: tuple[Flag, ...] = ()  # for each of its phones


def read_words(text: Sequence[str], lexicon: Lexicon) -> list[Word]:
    """Turn an utterance's `text` into the items to align."""
    words = []
    for place, spelling in enumerate(text):
        pronunciations = tuple(lexicon.pronunciations(spelling))
        words.append(Word(spelling, WordKind.SPOKEN if pronunciations else WordKind.UNKNOWN, pronunciations, place))
    return words
