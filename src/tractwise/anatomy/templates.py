"""What is known of a vowel before it is heard: a broad prior from its IPA symbol, by scripts/fit_vowel_prior.py."""

import json
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tractwise.language.phones import to_ipa

TUBE_CM = 17.0  # the reference speaker's tube


def as_arrays(reference: dict[str, dict[str, list[float]]]) -> tuple[str, np.ndarray, np.ndarray]:
    """The symbols, log F1-F4 [symbol, formant], and their slopes [symbol, formant, 3].

    The slopes are on log oral length, log pharyngeal length and log pharyngeal area.
    """
    slopes = np.array([[row["oral"], row["pharyngeal"], row["width"]] for row in reference.values()])
    return "".join(reference), np.log([row["hz"] for row in reference.values()]), slopes.mT


SYMBOLS, LOG_HZ, SLOPES = as_arrays(json.loads(Path(__file__).with_name("reference.json").read_bytes()))

_ALIKE = str.maketrans("ɚᵻᵿɩɷɿʅ", "ɝɨʉɪʊɨɨ")
_LEXICAL_SETS = {
    "kit": "ɪ", "dress": "ɛ", "trap": "æ", "lot": "ɑ", "strut": "ʌ", "foot": "ʊ", "bath": "ɑ", "cloth": "ɔ",
    "nurse": "ɜ", "fleece": "i", "face": "eɪ", "palm": "ɑ", "thought": "ɔ", "goat": "oʊ", "goose": "u", "price": "aɪ",
    "choice": "ɔɪ", "mouth": "aʊ", "start": "ɑ", "north": "ɔ", "force": "ɔ", "happy": "i", "comma": "ə",
}  # fmt: skip


class Kind(NamedTuple):
    """Tokens that share a template. Unstressed ones have their own, so that they do not blur the stressed."""

    vowel: str
    ipa: str
    unstressed: bool = False


def ipa_of(label: str) -> str:
    """A vowel in ARPAbet, SAMPA, IPA or Wells's lexical sets, as IPA. Empty if the label is none of those."""
    return (_LEXICAL_SETS.get(label.lower()) or to_ipa(label)) if qualities(label) else ""


@cache
def qualities(label: str) -> list[int]:
    """The places in SYMBOLS of the vowels that a label passes through. Empty if it does not tell."""
    ipa = _LEXICAL_SETS.get(label.lower()) or to_ipa(label)
    letters = unicodedata.normalize("NFD", ipa).translate(_ALIKE)
    places = [SYMBOLS.find(letter) for letter in letters if unicodedata.category(letter) in ("Ll", "Lu")]
    if places and "˞" in ipa:
        places[-1] = SYMBOLS.index("ɝ")
    return places if -1 not in places else []


def weights(kind: Kind, points: np.ndarray) -> np.ndarray:
    """How much of each symbol [point, symbol] a vowel has at these shares of its duration. Even, if it is unknown."""
    if not (places := qualities(kind.ipa)):
        return np.full((len(points), len(SYMBOLS)), 1 / len(SYMBOLS))
    glide = np.interp(points, [0.25, 0.9], [0, 0.8])[:, None]
    start, end, schwa = np.eye(len(SYMBOLS))[[places[0], places[-1], SYMBOLS.index("ə")]]
    reduced = 0.3 * kind.unstressed
    return (1 - reduced) * ((1 - glide) * start + glide * end) + reduced * schwa


def vagueness(kind: Kind) -> np.ndarray:
    """The variance that log F1-F4 gain from not knowing which vowel this is."""
    return LOG_HZ.var(0) * (not qualities(kind.ipa))
