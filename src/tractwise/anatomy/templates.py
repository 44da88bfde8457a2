"""Vowel templates: what is known of a vowel's formants before it is heard, from its IPA symbol.

`scripts/fit_vowel_prior.py` fits the table in `reference.json`.
"""

import json
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tractwise.language.phones import Phone, PhoneSet

TUBE_CM = 17.0  # the length of the reference speaker's tube


class Reference(NamedTuple):
    """The reference speaker's vowels."""

    symbols: str  # one IPA letter for each
    log_hz: np.ndarray  # [symbol, formant]: log F1-F4
    slopes: np.ndarray  # [symbol, formant, 3]: on log oral length, log pharyngeal length and log pharyngeal area


def as_arrays(rows: dict[str, dict[str, list[float]]]) -> Reference:
    """Turn the rows of `reference.json` into arrays."""
    log_hz = np.log([row["hz"] for row in rows.values()])
    slopes = np.array([[row["oral"], row["pharyngeal"], row["width"]] for row in rows.values()])
    return Reference("".join(rows), log_hz, slopes.mT)


SYMBOLS, LOG_HZ, SLOPES = as_arrays(json.loads(Path(__file__).with_name("reference.json").read_bytes()))

_NEAREST_SYMBOL = str.maketrans("ɚᵻᵿɩɷɿʅ", "ɝɨʉɪʊɨɨ")  # for letters that have no template of their own
_RHOTIC_HOOK = "˞"

_GLIDE_SPAN = (0.25, 0.9)  # a diphthong moves between these shares of its duration
_GLIDE_REACH = 0.8  # and gets this far towards its second vowel
_REDUCTION = 0.3  # an unstressed vowel lies this far towards schwa


class VowelType(NamedTuple):
    """The tokens that share a template. Unstressed ones have their own, so that they do not blur the stressed."""

    label: str
    ipa: str
    unstressed: bool = False


def vowel_ipa(phone: Phone) -> str:
    """The IPA of a label that is known to be a vowel, such as `AA1` or `FLEECE`. Empty if the label does not tell."""
    return phone.ipa if qualities(phone.ipa) else ""


def ipa_by_label(labels: Iterable[str]) -> dict[str, str]:
    """Apply `vowel_ipa` to labels of one alphabet."""
    distinct = set(labels)
    phones = PhoneSet(distinct)
    return {label: vowel_ipa(phones[label]) for label in distinct}


@cache
def qualities(ipa: str) -> str:
    """The SYMBOLS through which a vowel passes, in order. Empty if it has a letter that is not one of them."""
    decomposed = unicodedata.normalize("NFD", ipa).translate(_NEAREST_SYMBOL)
    letters = "".join(letter for letter in decomposed if unicodedata.category(letter) in ("Ll", "Lu"))
    if letters and _RHOTIC_HOOK in ipa:
        letters = letters[:-1] + "ɝ"
    return letters if set(letters) <= set(SYMBOLS) else ""


def symbol_weights(vowel: VowelType, shares: np.ndarray) -> np.ndarray:
    """How much of each symbol [share, symbol] a vowel has at these shares of its duration. Even, if it is unknown."""
    symbols = qualities(vowel.ipa)
    if not symbols:
        return np.full((len(shares), len(SYMBOLS)), 1 / len(SYMBOLS))
    start, end, schwa = np.eye(len(SYMBOLS))[[SYMBOLS.index(symbol) for symbol in (symbols[0], symbols[-1], "ə")]]
    glide = np.interp(shares, _GLIDE_SPAN, [0, _GLIDE_REACH])[:, None]
    full_vowel = (1 - glide) * start + glide * end
    reduction = _REDUCTION if vowel.unstressed else 0.0
    return (1 - reduction) * full_vowel + reduction * schwa


def identity_variance(vowel: VowelType) -> np.ndarray:
    """The variance [formant] that log F1-F4 gain if the label does not tell which vowel this is."""
    return np.zeros(LOG_HZ.shape[1]) if qualities(vowel.ipa) else LOG_HZ.var(axis=0)
