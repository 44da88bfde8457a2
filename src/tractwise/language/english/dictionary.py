"""The bundled CMU Pronouncing Dictionary of American English."""

import gzip
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tractwise.language.phones import Pronunciation

_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW"
_CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
PHONES = frozenset(_CONSONANTS.split()) | {vowel + stress for vowel in _VOWELS.split() for stress in "012"}


def look_up(word: str) -> list[Pronunciation]:
    """The pronunciations of a word in lower case. The lines are sorted, so that they can be searched unparsed."""
    lines = _lines()
    first = bisect_left(lines, word + "\t")
    end = bisect_left(lines, word + "\n", first)
    return list(dict.fromkeys(_parse(line)[1] for line in lines[first:end]))


def entries() -> Iterator[tuple[str, Pronunciation]]:
    """Every word with each of its pronunciations."""
    return map(_parse, _lines())


def _parse(line: str) -> tuple[str, Pronunciation]:
    word, _, phones = line.partition("\t")
    return word, tuple(phones.split())


@cache
def _lines() -> list[str]:
    compressed = (Path(__file__).parent / "cmudict" / "cmudict.tsv.gz").read_bytes()
    return gzip.decompress(compressed).decode().splitlines()
