"""Words and phone labels, as the numbers of a model's phones."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tractwise.corpus.records import UNKNOWN
from tractwise.hmm.grammar import PHONE_PAUSE, WORD_PAUSE, Grammar, Pronunciation, transcript_grammar
from tractwise.hmm.hmnet import PLACEHOLDER
from tractwise.language.lexicon import Lexicon
from tractwise.language.phones import fold_timit, strip_stress, to_ipa

Labels = tuple[str, ...]

_TIMIT = {"q": "t", "dx": "d"} | {f"{stop}cl": stop for stop in "bdgptk"}  # the nearest phones of other models


class Script(NamedTuple):
    """`words` as spelt, and for each the ways to say it: phone numbers, with the labels that they stand for.

    In a script of phones each phone is a unit of its own, and `words` is empty.
    """

    words: tuple[str, ...]
    units: list[dict[Pronunciation, Labels]]

    @classmethod
    def of_words(cls, words: Sequence[str], lexicon: Lexicon, phones: Labels) -> "Script":
        """A word that the lexicon lacks is one placeholder phone."""
        return cls(
            tuple(words), [_unit(tuple(lexicon.pronunciations(word)) or ((UNKNOWN,),), phones) for word in words]
        )

    @classmethod
    def of_phones(cls, labels: Sequence[str], phones: Labels) -> "Script":
        return cls((), [_unit(((label,),), phones) for label in labels])

    def grammar(self, *, asides: bool = False, skips: bool = False) -> Grammar:
        pause = WORD_PAUSE if self.words else PHONE_PAUSE
        return transcript_grammar([list(unit) for unit in self.units], pause, asides=asides, skips=skips)

    def part(self, places: Sequence[int]) -> "Script":
        return Script(tuple(self.words[i] for i in places if self.words), [self.units[i] for i in places])

    @property
    def plain(self) -> list[int]:
        """The phones of each unit's first pronunciation."""
        return [phone for unit in self.units for phone in next(iter(unit))]

    @property
    def unknown_words(self) -> list[str]:
        return [word for word, unit in zip(self.words, self.units, strict=False) if (UNKNOWN,) in unit.values()]

    @property
    def unknown_phones(self) -> list[str]:
        pairs = (pair for unit in self.units for way in unit.items() for pair in zip(*way, strict=True))
        return [label for phone, label in pairs if phone == PLACEHOLDER and label != UNKNOWN]


@lru_cache(2**16)
def _unit(variants: tuple[Labels, ...], phones: Labels) -> dict[Pronunciation, Labels]:
    """Of variants that differ only in stress, the first is kept."""
    unit: dict[Pronunciation, Labels] = {}
    for labels in variants:
        unit.setdefault(tuple(_number(label, phones) for label in labels), labels)
    return unit


@lru_cache(2**12)
def _number(label: str, phones: Labels) -> int:
    """A label is the model's phone of that name, or else the one with the same IPA symbol, or else the placeholder."""
    if strip_stress(label) in phones:
        return phones.index(strip_stress(label))
    sounds = {_sound(phone): number for number, phone in enumerate(phones)}
    return sounds.get(_sound(label)) or sounds.get(_sound(_TIMIT.get(label) or fold_timit(label)), PLACEHOLDER)


def _sound(label: str) -> str:
    """IPA without the distinctions that ARPAbet does not make."""
    return to_ipa(strip_stress(label)).translate(str.maketrans("əɚɜgrɫɐɒ", "ʌɝɝɡɹlʌɑ", "ːʰ\u0361")) or label
