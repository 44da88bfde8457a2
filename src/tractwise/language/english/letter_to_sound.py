"""Guessed pronunciations of English words, from a joint-sequence model of CMUdict."""

import re
from functools import cache, lru_cache
from pathlib import Path

from tractwise.language.english import dictionary
from tractwise.language.english.spelling import without_accents
from tractwise.language.graphones import GraphoneModel
from tractwise.language.phones import Pronunciation

MODEL_FILE = Path(__file__).with_name("letter_to_sound.npz")

_MOST_GUESSES = 3
_LEAST_ODDS = 0.05  # against the first guess; a less probable one would more often mislead the aligner than help it
_WORD = re.compile(r"[a-z']{1,40}")


@lru_cache(2**14)
def guess(word: str) -> tuple[Pronunciation, ...]:
    """Up to three pronunciations of a word in lower case, the best first. None unless it is in Latin letters."""
    letters = without_accents(word)
    return best_guesses(_model(), letters) if _WORD.fullmatch(letters) else ()


def best_guesses(model: GraphoneModel, word: str) -> tuple[Pronunciation, ...]:
    """Those of a model's guesses that are worth offering to the aligner."""
    guesses = model.guess(word)[:_MOST_GUESSES]
    return tuple(phones for phones, probability in guesses if probability >= _LEAST_ODDS * guesses[0].probability)


def training_entries() -> list[tuple[str, Pronunciation]]:
    """CMUdict without its abbreviations in dots, its compounds with hyphens and its words with digits."""
    return [(word, phones) for word, phones in dictionary.entries() if _WORD.fullmatch(word)]


@cache
def _model() -> GraphoneModel:
    return GraphoneModel.load(MODEL_FILE)
