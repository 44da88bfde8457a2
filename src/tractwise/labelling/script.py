"""Words and phone labels, as the numbers of a model's phones."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tractwise.corpus.records import UNKNOWN
from tractwise.hmm.grammar import PHONE_PAUSE, WORD_PAUSE, Grammar, Pronunciation, transcript_grammar
from tractwise.hmm.hmnet import PLACEHOLDER, HMnet
from tractwise.hmm.search_graph import SearchGraph, SearchSettings
from tractwise.language.lexicon import Lexicon
from tractwise.language.phones import PhoneSet

Labels = tuple[str, ...]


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

    def search(self, net: HMnet, settings: SearchSettings) -> SearchGraph:
        """Build the forced-alignment graph."""
        return SearchGraph.of(self.grammar(), net, settings, settings.forced_beam)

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
    known = _phone_set(phones)
    found = known.counterpart(known[label])
    return phones.index(found.label) if found else PLACEHOLDER


_phone_set = lru_cache(16)(PhoneSet)
