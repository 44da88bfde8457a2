"""Pronunciations: a user's lexicon, the bundled CMUdict, and the spellings under which a word is looked up."""

import gzip
import logging
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice, product
from pathlib import Path
from typing import Any

from tractwise.corpus.text import nfc, strip_punctuation
from tractwise.errors import TractwiseError, listing
from tractwise.formats.text import read_lines, split_cells
from tractwise.language.english.numerals import readings

Pronunciation = tuple[str, ...]

MAX_VARIANTS = 8  # of a word put together from parts
MAX_WORD_LENGTH = 200
_TYPOGRAPHY = str.maketrans("’‘ʼ`´‐‑–—", "'''''----", "\u00ad\u200c\u200d\u200e\u200f\u2060")
_CMU_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW"
_CMU_CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
_POSSESSIVE = dict.fromkeys(("S", "Z", "SH", "ZH", "CH", "JH"), "IH0 Z") | dict.fromkeys(
    ("P", "T", "K", "F", "TH"), "S"
)
_HEADING = re.compile(r"phone(me)?s|pronunciations?|transcription|ipa|arpabet|sampa", re.I)
_PROBABILITY = re.compile(r"\d*[.,]\d+(e-?\d+)?|\d+e-\d+")


@dataclass
class Lexicon:
    """Words and their pronunciations. With `cmudict`, words that `entries` lacks are looked up in CMUdict."""

    entries: dict[str, list[Pronunciation]] = field(default_factory=dict)
    cmudict: bool = False

    def pronunciations(self, word: str) -> list[Pronunciation]:
        """The ways to say `word`: by its exact spelling, a plainer one, or its parts. Empty if it is unknown."""
        if len(word) > MAX_WORD_LENGTH:
            return []
        word = nfc(word)
        plain = plain_spelling(word)
        if found := self.entries.get(word) or self._listed(plain):
            return found
        if plain[:1] in ("[", "{", "<"):  # a note such as [laughs] is not the word "laughs"
            return []
        bare = strip_punctuation(plain)
        spellings = (bare + "." if "." in bare else "", strip_punctuation(plain, keep="'"), bare)
        if found := self.entries.get(strip_punctuation(word)) or next(filter(None, map(self._listed, spellings)), []):
            return found
        if self._is_english:
            if spoken := [p for words in readings(strip_punctuation(plain, keep="%&")) for p in self._joined(words)]:
                return list(dict.fromkeys(spoken))[:MAX_VARIANTS]
            if found := self._listed(re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", bare))):
                return found
        if self.cmudict and bare.endswith("'s") and (stems := self._listed(bare[:-2])):
            return [(*stem, *_POSSESSIVE.get(stem[-1], "Z").split()) for stem in stems]
        parts = [part for part in re.split(r"[-_/…]|\.{2,}|(?<!\d)[,;]", bare) if strip_punctuation(part)]
        return (self._listed("".join(parts)) or self._joined(parts)) if len(parts) > 1 else []

    def phones(self) -> list[str]:
        """Every phone, sorted, with its stress digit if it has one."""
        phones = {phone for variants in self.entries.values() for variant in variants for phone in variant}
        if self.cmudict:
            phones |= {*_CMU_CONSONANTS.split(), *(vowel + digit for vowel in _CMU_VOWELS.split() for digit in "012")}
        return sorted(phones)

    def __or__(self, other: "Lexicon") -> "Lexicon":
        """Both lexicons. As with dicts, a word that `other` lists gets its pronunciations from `other` alone."""
        kept = {
            word: variants for word, variants in self.entries.items() if plain_spelling(word) not in other._by_plain
        }
        return Lexicon(kept | other.entries, self.cmudict or other.cmudict)

    def to_json(self) -> dict[str, Any]:
        """Plain data for a model file. CMUdict is named, not copied."""
        entries = {word: [" ".join(variant) for variant in variants] for word, variants in self.entries.items()}
        return {"entries": entries, "cmudict": self.cmudict}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Lexicon":
        """The inverse of `to_json`."""
        entries = {word: [tuple(text.split()) for text in texts] for word, texts in data["entries"].items()}
        return cls(entries, data["cmudict"])

    def _listed(self, plain: str) -> list[Pronunciation]:
        return self._by_plain.get(plain) or (list(dict.fromkeys(_search_cmudict(plain))) if self.cmudict else [])

    def _joined(self, words: list[str]) -> list[Pronunciation]:
        return [sum(parts, ()) for parts in islice(product(*map(self.pronunciations, words)), MAX_VARIANTS)]

    @cached_property
    def _by_plain(self) -> dict[str, list[Pronunciation]]:
        index: dict[str, list[Pronunciation]] = {}
        for word, variants in self.entries.items():
            known = index.setdefault(plain_spelling(word), [])
            known += [variant for variant in variants if variant not in known]
        return index

    @cached_property
    def _is_english(self) -> bool:
        return all(self._listed(word) for word in ("two", "three"))


def english() -> Lexicon:
    """The CMU Pronouncing Dictionary of American English, in ARPAbet with stress digits."""
    return Lexicon(cmudict=True)


def read_lexicon(path: str | Path | Lexicon) -> Lexicon:
    """Read a line per pronunciation: the word, any probabilities, then phones, as Kaldi, MFA and CMUdict write it."""
    if isinstance(path, Lexicon):
        return path
    lines = {
        number: re.sub(r"\s#\s+[a-z]{3}.*", "", line)
        for number, line in read_lines(path)
        if not line.startswith((";;;", "# ", "##", "```"))
    }
    listed = sum(bool(re.match(r"[^\s,;]+[,;] ?\S", line)) for line in lines.values()) > len(lines) / 2  # as CSV
    rows = {number: _word_and_fields(line, listed) for number, line in lines.items()}
    if rows and _HEADING.fullmatch(" ".join(rows[min(rows)][1])):
        del rows[min(rows)]
    # 1 is also a vowel in SAMPA: it is a probability only in a column that holds nothing else.
    while (firsts := [fields[0] for _, fields in rows.values() if fields]) and all(
        first in ("0", "1") or _PROBABILITY.fullmatch(first) for first in firsts
    ):
        rows = {number: (word, fields[1:]) for number, (word, fields) in rows.items()}
    entries: dict[str, list[Pronunciation]] = {}
    bad = []
    for number, (word, fields) in rows.items():
        phones = tuple(item for item in fields if not _PROBABILITY.fullmatch(item) and item[0] + item[-1] != "[]")
        if not phones:
            bad.append(f"line {number} ({word})")
        elif phones not in (variants := entries.setdefault(re.sub(r"(?<=.)\(\d+\)$", "", word), [])):
            variants.append(phones)
    remedy = "Write a word and then its phones, spaced out, on each line."
    if not entries or len(bad) > len(rows) / 2:
        raise TractwiseError(f"{path} has no phones on {listing(bad, 3) or 'any line'}. {remedy}")
    if bad:
        logging.getLogger("tractwise").warning("%s has no phones on %s: left out. %s", path, listing(bad), remedy)
    return Lexicon(entries)


def _word_and_fields(line: str, listed: bool) -> tuple[str, list[str]]:
    """In a column of its own, the word may hold spaces."""
    delimiter = "\t" if "\t" in line else (";" if ";" in line else ",") if listed else None
    word, *rest = split_cells(line, delimiter) if delimiter else line.split()
    return word, " ".join(rest).split()


def plain_spelling(word: str) -> str:
    """Lower case, with straight apostrophes and plain hyphens."""
    return word.translate(_TYPOGRAPHY).casefold()


@cache
def _cmudict() -> list[str]:
    return (
        gzip.decompress((Path(__file__).parent / "english" / "cmudict" / "cmudict.tsv.gz").read_bytes())
        .decode()
        .splitlines()
    )


def _search_cmudict(word: str) -> Iterator[Pronunciation]:
    lines, key = _cmudict(), word + "\t"
    for index in range(bisect_left(lines, key), len(lines)):
        if not lines[index].startswith(key):
            return
        yield tuple(lines[index][len(key) :].split())
