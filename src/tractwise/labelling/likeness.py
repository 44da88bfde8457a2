"""Which of a model's phones a speaker may say in place of which, without saying another word.

Accents, children, mergers and vowel shifts move a vowel to a neighbour on the IPA chart, seldom across it.
"""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tractwise.hmm.hmnet import PLACEHOLDER
from tractwise.indexing import runs_of
from tractwise.language.phones import PhoneSet

# Openness (0 close to 3 open) and backness (0 front to 2 back) on the IPA chart, whose open row is the shortest.
_CHART = {
    "iy": (0.0, 0.0), "ɨʉᵻᵿɿʅ": (0.0, 1.0), "ɯu": (0.0, 2.0), "ɪʏɩ": (0.7, 0.4), "ʊɷ": (0.7, 1.7),
    "eø": (1.0, 0.2), "ɘɵ": (1.0, 1.1), "ɤo": (1.2, 2.0), "əɚ": (1.5, 1.2),
    "ɛœ": (1.8, 0.4), "ɜɝɞ": (1.7, 1.2), "ʌ": (2.0, 1.4), "ɔ": (2.1, 2.0),
    "æ": (2.5, 0.6), "ɐ": (2.5, 1.3), "aɶ": (3.0, 1.1), "ɑɒ": (2.9, 1.7),
}  # fmt: skip
_PLACES = {symbol: place for symbols, place in _CHART.items() for symbol in symbols}
_NEAR = 1.25  # steps on the chart: as far as from [ɑ] to [ɔ] or [æ], or from [ɪ] to [ɛ]
_NUCLEUS_SHARE = 0.7  # of a diphthong's distance from another vowel; the rest is its glide's


class Likeness(NamedTuple):
    """`near` and `same_manner` are [said, meant], with 1 where the one phone is like the other."""

    is_vowel: np.ndarray  # [phone]
    near: np.ndarray  # a vowel and its neighbours; a consonant and itself
    same_manner: np.ndarray
    vowel_distance: np.ndarray  # [vowel, vowel], in steps on the chart

    def typical_vowel_frames(self, posteriors: np.ndarray) -> float:
        """Return the median length of the runs of `posteriors` [frame, phone] that sound like vowels, or else 1."""
        in_vowel = posteriors[:, self.is_vowel].sum(1) > 0.5
        lengths = np.diff(runs_of(in_vowel))
        return float(np.median(lengths)) if len(lengths) else 1.0


@lru_cache(16)
def likeness(labels: tuple[str, ...]) -> Likeness:
    """Compare the phones of a model."""
    phone_set = PhoneSet(labels)
    phones = [phone_set[label] for label in labels]
    is_vowel = np.array([phone.is_vowel for phone in phones])
    is_vowel[: PLACEHOLDER + 1] = False
    manners = np.array([phone.manner for phone in phones])
    ends = np.array([_nucleus_and_glide(phone.ipa) for phone in phones])  # [phone, 2, chart axis]
    distance = np.linalg.norm(ends[:, None] - ends, axis=-1) @ [_NUCLEUS_SHARE, 1 - _NUCLEUS_SHARE]
    near = (is_vowel[:, None] & is_vowel & (distance <= _NEAR)) | np.eye(len(phones), dtype=bool)
    return Likeness(
        is_vowel,
        near.astype(np.float32),
        (manners[:, None] == manners).astype(np.float32),
        distance[is_vowel][:, is_vowel],
    )


def _nucleus_and_glide(ipa: str) -> list[tuple[float, float]]:
    places = [_PLACES[symbol] for symbol in unicodedata.normalize("NFD", ipa) if symbol in _PLACES] or [_PLACES["ə"]]
    return [places[0], places[-1]]
