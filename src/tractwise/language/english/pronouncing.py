"""The ways to say an English word, listed or not: as letters, as an elision, in parts, or by a guess."""

import re
from itertools import groupby
from typing import NamedTuple

from tractwise.corpus.text import strip_punctuation
from tractwise.language.english import dictionary
from tractwise.language.english.letter_to_sound import guess
from tractwise.language.english.spelling import with_s, without_accents, without_end, without_start
from tractwise.language.lexicon import Lexicon, join_variants, mix_variants, plain_spelling
from tractwise.language.phones import Pronunciation

_ACRONYM = re.compile(r"(?P<letters>[A-Z]{2,5})(?P<plural>['’]?s)?")
_PART = re.compile(r"[0-9]+(?:[.,:][0-9]+)*(?:(?:st|nd|rd|th)\b)?|[^\W\d_]+(?:['’][^\W\d_]+)*|[&%$£€]")
_MOST_PARTS = 8  # a string with more, such as a checksum, is not read aloud
_LONGEST_SPELT = 5  # letters


class Reading(NamedTuple):
    """The ways to say a word, none if it is unknown, and whether any of them is a guess."""

    pronunciations: list[Pronunciation]
    guessed: bool = False


class Pronouncer:
    """Pronounces words with a lexicon. The rules for English apply only if it is English and in CMUdict's phones."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._labels = _labels_for_cmudict(lexicon)

    def pronounce(self, word: str, *, capitals_tell: bool) -> Reading:
        """With `capitals_tell`, the text around the word is not all in capitals, so `US` may be two letters."""
        known = self._lexicon.pronunciations(word)
        bare = strip_punctuation(word)
        if not self._labels or self._lexicon.own_pronunciations(bare):
            return Reading(known)
        acronym = _ACRONYM.fullmatch(bare) if capitals_tell else None
        letters = self._letter_names(acronym["letters"], plural=bool(acronym["plural"])) if acronym else []
        if known or (acronym and not _has_vowel(bare)):
            return Reading(mix_variants([known, letters]) if letters else known)
        if respelt := self._respelt(word):
            return Reading(respelt)
        parts = _PART.findall(bare)
        if parts != [bare]:
            return self._in_parts(parts, capitals_tell)
        return Reading(mix_variants([letters, self._guess(bare)]), guessed=True)

    def elided(self, word: str) -> list[Pronunciation]:
        """The ways to say a word whose first or last letters, in parentheses, were not said. Empty if unknown."""
        pieces = re.fullmatch(r"(?:\(([a-z]+)\))?([a-z']+)(?:\(([a-z]+)\))?", plain_spelling(word))
        if not pieces or not self._labels:
            return []
        start, said, end = pieces.groups("")
        in_full = self._lexicon.listed(start + said + end)
        variants = in_full
        if start:
            variants = [without_start(phones, start) for phones in variants]
        if end:
            variants = [without_end(phones, end) for phones in variants if phones]
        return mix_variants([variants, in_full if end == "s" else []])  # in prose, "dog(s)" may be either

    def _respelt(self, word: str) -> list[Pronunciation]:
        """A listed word that is drawn out, as in `sooo`, or has lost its h, as in `'ouse`; or a hum such as `mmhm`."""
        plain = strip_punctuation(plain_spelling(word), keep="'")
        if "m" in plain and not plain.strip("hm"):
            return self._relabelled([tuple("M" if letter == "m" else "HH" for letter, _ in groupby(plain))])
        if plain.startswith("'") and (with_h := self._lexicon.listed("h" + plain.strip("'"))):
            return [phones[1:] if phones[0] == "HH" else phones for phones in with_h]
        drawn_out = re.compile(r"([a-z])\1{2,}")
        if not drawn_out.search(plain):
            return []
        return mix_variants(self._lexicon.pronunciations(drawn_out.sub(kept, plain)) for kept in (r"\1", r"\1\1"))

    def _in_parts(self, parts: list[str], capitals_tell: bool) -> Reading:
        """A compound, or a code such as `MP3`, `R&D` or `A.B.C.`"""
        if not 0 < len(parts) <= _MOST_PARTS:
            return Reading([])
        is_code = any(part[0].isdigit() for part in parts) or all(len(part) == 1 for part in parts)
        readings = []
        for part in parts:
            if is_code and part.isalpha() and len(part) <= 2:
                word = self._lexicon.pronunciations(part) if len(part) > 1 else []
                readings.append(Reading(mix_variants([self._letter_names(part), word])))
            elif part[0].isalpha():
                readings.append(self.pronounce(part, capitals_tell=capitals_tell))
            else:
                readings.append(Reading(self._lexicon.pronunciations(part)))
        joined = join_variants([reading.pronunciations for reading in readings])
        return Reading(joined, guessed=any(reading.guessed for reading in readings))

    def _guess(self, word: str) -> list[Pronunciation]:
        plain = re.sub(r"([a-z])\1{2,}", r"\1\1", plain_spelling(word))
        guesses = self._relabelled(list(guess(plain)))
        may_be_letters = len(word) <= _LONGEST_SPELT and (word.isupper() or not _has_vowel(word))
        return mix_variants([guesses, self._letter_names(word) if may_be_letters else []])

    def _letter_names(self, letters: str, *, plural: bool = False) -> list[Pronunciation]:
        names = join_variants([dictionary.look_up(letter + ".")[:1] for letter in letters.lower()])
        return self._relabelled([with_s(phones) if plural else phones for phones in names])

    def _relabelled(self, variants: list[Pronunciation]) -> list[Pronunciation]:
        """CMUdict's phones as the lexicon's, without the variants that need a phone which it lacks."""
        usable = [phones for phones in variants if self._labels.keys() >= set(phones)]
        return [tuple(self._labels[phone] for phone in phones) for phones in usable]


def _labels_for_cmudict(lexicon: Lexicon) -> dict[str, str]:
    """The lexicon's label for each of CMUdict's phones that it has. Empty unless it is English and in those phones."""
    if not lexicon.is_english:
        return {}
    labels = set(lexicon.phones())
    bases = {label.rstrip("012") for label in labels}
    if not bases >= {"UW", "IY"}:  # the vowels of "two" and "three"
        return {}
    has_stress = "UW1" in labels
    usable = (phone for phone in dictionary.PHONES if phone.rstrip("012") in bases)
    return {phone: phone if has_stress else phone.rstrip("012") for phone in usable}


def _has_vowel(word: str) -> bool:
    return bool(re.search("[aeiouy]", without_accents(word.lower())))
