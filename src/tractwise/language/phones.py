"""Phones and phone sets: what a user's labels stand for.

A label alone is ambiguous. `V` is a consonant in ARPAbet and a vowel in SAMPA, and `y` is a glide in TIMIT and a
vowel in IPA. So the alphabet is settled from all the labels of a corpus or a model together.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from tractwise.corpus.records import UNKNOWN, is_silence
from tractwise.language.alphabets import (
    ARPABET,
    ARPABET_REDUCED,
    ARPABET_VOWELS,
    IPA_VOWELS,
    NON_SYLLABIC,
    TIMIT_39,
    from_sampa,
    from_trigraphs,
)
from tractwise.language.english.lexical_sets import LEXICAL_SETS

Pronunciation = tuple[str, ...]  # phone labels

_SIBILANTS = "szʃʒʂʐɕʑ"
_MANNERS = {
    "nasal": "mɱnɳɲŋɴ",
    "voiceless stop": "ptʈckqʔ",
    "voiced stop": "bdɖɟɡgɢɓɗʄɠ",
    "sibilant": _SIBILANTS,
    "voiceless fricative": "fθçxχħɸɬh",
    "voiced fricative": "vðʝɣʁʕβɦɮ",
    "liquid": "lɭʎɫrɾɽɹɻʀ",
    "glide": "jwɥɰʋʍ",
}
_STRESS_MARKS = {"ˈ": 1, "ˌ": 2, '"': 1, "%": 2, r"\'1": 1, r"\'2": 2}  # IPA's, SAMPA's and Praat's
_OFFGLIDES = {"j": "ɪ", "w": "ʊ"}  # `aj` and `aɪ` are two spellings of one diphthong
_BROAD = str.maketrans("əɚɜgrɫɐɒ", "ʌɝɝɡɹlʌɑ", "ːʰ\u0361")  # takes out the distinctions that ARPAbet does not make
_NEAREST_TO_TIMIT = {"q": "t", "dx": "d"} | {f"{stop}cl": stop for stop in "bdgptk"}

_ARPABET_SHARE = 0.9  # of an ARPAbet set's labels; the rest are for noises and the like
_PATTERN = 3  # so many labels of one form are a convention, where one or two may be stray words


class Alphabet(Enum):
    """A way to write phones. Praat's trigraphs are a way to type IPA."""

    ARPABET = auto()
    SAMPA = auto()
    IPA = auto()


@dataclass(frozen=True)
class Phone:
    """One of the user's labels, as its phone set reads it."""

    label: str
    base: str  # the label without its stress mark
    ipa: str  # without stress; a label that is in no known alphabet stands for itself
    stress: int | None  # 1 for primary, 2 for secondary, 0 for none; None if the label does not say
    is_vowel: bool
    manner: str  # such as "vowel" or "voiced stop"; a pause or an unknown label has a manner of its own


class PhoneSet:
    """The labels of a corpus or a model. Their alphabet is settled once, from all of them together."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.labels = tuple(sorted(set(labels)))
        self._bases = {_split_stress(label)[0] for label in self.labels}
        self.alphabet = _settle_alphabet(self._bases)
        self._exceptions = _local_values(self._bases, self.alphabet)
        self._has_rhymes = sum(bool(re.fullmatch(r"[aeiou]+ng?\d?", base)) for base in self._bases) >= _PATTERN
        self._has_keywords = sum(base.lower() in LEXICAL_SETS for base in self._bases) >= _PATTERN
        self._phones = {label: self._read(label) for label in self.labels}

    def __getitem__(self, label: str) -> Phone:
        """The phone with this label. A label from outside the set is read in the set's alphabet."""
        return self._phones.get(label) or self._read(label)

    def __contains__(self, label: str) -> bool:
        return label in self._phones

    def __iter__(self) -> Iterator[Phone]:
        return iter(self._phones.values())

    @cached_property
    def vowels(self) -> dict[str, str]:
        """The label of each vowel, with its IPA."""
        return {phone.label: phone.ipa for phone in self if phone.is_vowel}

    @cached_property
    def is_arpabet(self) -> bool:
        """Whether nearly every label is ARPAbet's or TIMIT's, in either case, so that case tells no phones apart."""
        bases = {base.upper() for base in self._bases if not is_silence(fold_timit(base))}
        has_vowels = bool(bases & ARPABET_VOWELS.keys())
        return has_vowels and len(bases & ARPABET.keys()) >= _ARPABET_SHARE * len(bases)

    def counterpart(self, phone: Phone) -> Phone | None:
        """The phone of this set that stands for a `phone` of another set, or None if there is none.

        That is the phone of the same name, or else one with the same broad IPA. TIMIT's closures, flaps and other
        fine distinctions go to the nearest ordinary phone.
        """
        for name in (phone.label, phone.base):
            if name in self._phones:
                return self._phones[name]
        nearest = _NEAREST_TO_TIMIT.get(phone.label) or fold_timit(phone.label)
        nearest_ipa = ARPABET.get(nearest.upper(), nearest) if nearest != phone.label else phone.ipa
        return self._by_sound.get(_broad(phone.ipa)) or self._by_sound.get(_broad(nearest_ipa))

    @cached_property
    def _by_sound(self) -> dict[str, Phone]:
        return {_broad(phone.ipa): phone for phone in self}

    def _read(self, label: str) -> Phone:
        base, stress = _split_stress(label)
        ipa = self._to_ipa(label, base)
        is_keyword = base.lower() in LEXICAL_SETS
        is_vowel = self._has_keywords if is_keyword else _is_vowel(ipa, rhymes=self._has_rhymes)
        return Phone(label, base, ipa, stress, is_vowel, "vowel" if is_vowel else _consonant_manner(ipa, base))

    def _to_ipa(self, label: str, base: str) -> str:
        """Some files of a corpus may be in another alphabet, so a label that can only be of that one is read in it."""
        if is_silence(label) or label == UNKNOWN:
            return label
        if known := self._exceptions.get(base) or LEXICAL_SETS.get(base.lower()):
            return known
        if base.upper() in ARPABET and self._reads_as_arpabet(label, base):
            return ARPABET_REDUCED.get(label.upper()) or ARPABET[base.upper()]
        ipa = from_trigraphs(base)
        is_word = re.search(r"[A-Za-z]{4}|^[<\[{(].+[>\]})]$", base)  # such as `NOISE` or `{LG}`
        if ipa == base and not is_word and (self.alphabet is Alphabet.SAMPA or _is_sampa_vowel(base)):
            ipa = from_sampa(base)
        if len(ipa) == 2 and ipa[0] in IPA_VOWELS:
            return ipa[0] + _OFFGLIDES.get(ipa[1], ipa[1])
        return ipa

    def _reads_as_arpabet(self, label: str, base: str) -> bool:
        has_stress_digit = label[-1].isdigit()
        if self.alphabet is Alphabet.ARPABET or has_stress_digit:
            return True
        if self.alphabet is Alphabet.IPA and base.isupper():
            return True
        # Digraphs such as `sh`, `ng` and `iy` mean the same in most home-made alphabets; `ae` and `OY` do not.
        return len(base) > 1 and not _is_sampa_vowel(base) and base not in ("el", "em", "en", "eng")


def fold_timit(phone: str) -> str:
    """The class of a TIMIT phone among the usual 39: `sil` for closures, and empty for `q`."""
    return TIMIT_39.get(phone, phone)


def _split_stress(label: str) -> tuple[str, int | None]:
    """`AH0` as (`AH`, 0) and `ˈa` as (`a`, 1). Other digits, such as tones and SAMPA's vowels, stay in the base."""
    if label.endswith(("0", "1", "2")) and label[:-1].upper() in ARPABET_VOWELS:
        return label[:-1], int(label[-1])
    for mark, stress in _STRESS_MARKS.items():
        if label.startswith(mark) and label != mark:
            return label.removeprefix(mark), stress
    return label, None


def _settle_alphabet(bases: set[str]) -> Alphabet:
    """The vowels tell: ARPAbet's have two letters, and SAMPA's mix small letters with capitals and signs."""
    arpabet_vowels = {base.upper() for base in bases} & ARPABET_VOWELS.keys()
    other_vowels = bases & (IPA_VOWELS | set("EIOU{@"))
    if len(arpabet_vowels) > len(other_vowels):
        return Alphabet.ARPABET
    initials = {base[0] for base in bases if _is_sampa_vowel(base)}
    has_sampa_vowels = initials & set("EIOU{@3") or {"M", "m"} <= bases
    return Alphabet.SAMPA if has_sampa_vowels and initials & set("aeiou{@") else Alphabet.IPA


def _local_values(bases: set[str], alphabet: Alphabet) -> dict[str, str]:
    """The IPA of labels to which this set, to judge by the others, does not give their alphabet's usual value."""
    values = {}
    is_german = bases & {"6", "C", "9", "2:"} and not bases & {"{", "V"}
    if alphabet is Alphabet.SAMPA and is_german:
        values["Q"] = "ʔ"
    # A practical spelling has `y` for the glide. It then has no `j`, or uses it for the affricate beside `ch`.
    has_front_rounded_vowels = any(set(base) & set("øœʏöüY29") for base in bases) or bases & {"yː", "y:"}
    has_consonants = len(bases & set("ptkbdmnslw")) >= _PATTERN
    j_is_the_glide = "j" in bases and not bases & {"ch", "sh", "č", "š"}
    if has_consonants and not j_is_the_glide and not has_front_rounded_vowels:
        values["y"] = "j"
    return values


def _is_sampa_vowel(base: str) -> bool:
    """Whether a label can only be SAMPA's vowels: not ARPAbet's `V`, the tone of `a1` or a code such as `V1`."""
    is_vowels = re.fullmatch(r"([aeiouyAEIOUVYQ{}@&1236789]([:~`\\]|_.)*){1,3}", base)
    return bool(is_vowels) and base not in ("V", "Y", "Q") and not re.search(r"[a-z][1-578]|^[A-Z]\d", base)


def _is_vowel(ipa: str, *, rhymes: bool) -> bool:
    """Whether IPA begins with a syllabic vowel and is no word. With `rhymes`, a nasal may follow, as in Pinyin."""
    symbols = unicodedata.normalize("NFD", ipa).partition("_")[0]
    letters = "".join(symbol for symbol in symbols if unicodedata.category(symbol) in ("Ll", "Lu", "Lo"))
    if not letters or letters[0] not in IPA_VOWELS or symbols[0] in "<[(*!#+":
        return False
    if symbols.count(NON_SYLLABIC) == sum(letter in IPA_VOWELS for letter in letters):
        return False
    if not letters.isascii():
        return True
    return bool(re.fullmatch(r"[aeiouy]{1,3}([jwrh]|ng?|m)?" if rhymes else r"[aeiouy]{1,3}[jwrh]?", letters))


def _consonant_manner(ipa: str, base: str) -> str:
    symbols = unicodedata.normalize("NFD", ipa)
    is_name = symbols.isascii() and len(symbols) > 2  # such as `sil` or `pcl`
    if symbols and not is_name:
        if symbols[0] in "td" and set(symbols) & set(_SIBILANTS):
            return "affricate"
        for manner, members in _MANNERS.items():
            if symbols[0] in members:
                return manner
    return f"only {base}"


def _broad(ipa: str) -> str:
    return ipa.translate(_BROAD) or ipa
