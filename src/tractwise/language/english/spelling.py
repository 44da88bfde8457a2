"""Rules of English spelling, which give the pronunciation of a word from a listed one. Phones are CMUdict's."""

import re
import unicodedata

from tractwise.language.phones import Pronunciation

_SIBILANTS = ("S", "Z", "SH", "ZH", "CH", "JH")
_VOICELESS = ("P", "T", "K", "F", "TH")
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "th", "þ": "th", "ı": "i"})
_SOUND = re.compile(r"(?P<vowel>[aeiou]+|y$)|[tscw]h|ng|ck|(?P<consonant>[a-z])(?P=consonant)?")  # spells one phone


def without_accents(word: str) -> str:
    """`café` as `cafe`."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word)).translate(_PLAIN_LETTERS)


def with_s(stem: Pronunciation) -> Pronunciation:
    """The possessive or plural of a stem."""
    if stem[-1] in _SIBILANTS:
        return (*stem, "IH0", "Z")
    return (*stem, "S" if stem[-1] in _VOICELESS else "Z")


def with_dropped_g(participle: Pronunciation) -> Pronunciation:
    """`walking` as `walkin'`."""
    return (*participle[:-1], "N") if participle[-1] == "NG" else participle


def without_start(phones: Pronunciation, letters: str) -> Pronunciation:
    """A word's phones without those of its first `letters`, as in `(be)cause`. Empty if they cannot be told."""
    sounds = _vowel_pattern(letters)
    if [_is_vowel(phone) for phone in phones[: len(sounds)]] != sounds:
        return ()
    if phones[len(sounds) - 1].startswith("ER"):  # the r of `(a)round` is part of its first vowel
        return ("R", *phones[len(sounds) :])
    return phones[len(sounds) :]


def without_end(phones: Pronunciation, letters: str) -> Pronunciation:
    """A word's phones without those of its last `letters`, as in `an(d)`. Empty if they cannot be told."""
    if letters == "g" and phones[-1] in ("NG", "N"):
        return with_dropped_g(phones)
    sounds = _vowel_pattern(letters if _is_vowel(phones[-1]) else letters.removesuffix("e"))
    if [_is_vowel(phone) for phone in phones[-len(sounds) :]] != sounds:
        return ()
    return phones[: -len(sounds)]


def _vowel_pattern(letters: str) -> list[bool]:
    """For each sound that the letters spell, whether it is a vowel."""
    return [bool(sound["vowel"]) for sound in _SOUND.finditer(letters)]


def _is_vowel(phone: str) -> bool:
    return phone[0] in "AEIOU"
