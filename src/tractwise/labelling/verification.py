"""How likely it is that an aligned word is the word that was said there.

A small network weighs how well each word's phones fit the sound against how well its neighbours' do, and the rest of
the speaker's. So an accent, which lowers every fit a little, is told from a wrong word, which lowers one a lot. It is
fitted by scripts/fit_verifier.py, on speech whose transcripts were given slips on purpose.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tractwise.labelling.intervals import PathPhones
from tractwise.labelling.likeness import Likeness

WEIGHTS = Path(__file__).parents[1] / "models" / "verifiers.npz"
_FLOOR = 1e-3  # on a posterior, so that one hopeless frame does not decide
_SQUEEZED_S = 0.035  # a phone this short may be there only because the transcript demands it
_LONG_PHONE_S = 0.12  # longer phones tell no more
_NEIGHBOURS = 5  # words on either side that show how well the transcript fits hereabouts
_TYPICAL_FIT, _TYPICAL_WEIGHT = -1.0, 1.0  # what a mean over few words is drawn to, and as if by how many
_NEARBY_TYPICAL_WEIGHT = 0.2  # likewise for a mean over neighbours
_DEPARTURE_FIT = -3.0  # in those means, a word beside a skip or an aside counts as if it fitted this badly


class PhoneFits(NamedTuple):
    """How well each phone of a path fits its frames. Fits are mean log posteriors, so 0 is perfect."""

    seconds: np.ndarray
    is_vowel: np.ndarray
    exact: np.ndarray
    at_best: np.ndarray  # the log of the mean posterior, which a few good frames are enough to raise
    near: np.ndarray  # a vowel's neighbours count as it
    manner: np.ndarray  # all phones of its manner count as it
    rival: np.ndarray  # of whichever phone is likeliest at each frame, which is low where the sound is unclear
    distance: np.ndarray  # for a vowel, the mean distance of the vowels heard in it, in steps on the IPA chart

    @classmethod
    def of(cls, phones: PathPhones, posteriors: np.ndarray, likeness: Likeness, step: float) -> "PhoneFits":
        own = phones.own(posteriors)
        tolerant = [own, phones.own(posteriors @ likeness.near), phones.own(posteriors @ likeness.same_manner)]
        exact, near, manner, rival = phones.means(np.log(np.column_stack([*tolerant, posteriors.max(1)]) + _FLOOR)).T
        at_best = np.log(phones.means(own) + _FLOOR)
        is_vowel = likeness.is_vowel[phones.phone]
        vowels_heard = phones.means(posteriors[:, likeness.is_vowel])[is_vowel] + 1e-9
        steps = likeness.vowel_distance[likeness.is_vowel.cumsum()[phones.phone[is_vowel]] - 1]
        distance = np.zeros(len(is_vowel))
        distance[is_vowel] = (vowels_heard * steps).sum(1) / vowels_heard.sum(1)
        return cls(step * np.diff(phones.edges), is_vowel, exact, at_best, near, manner, rival, distance)


class Surroundings(NamedTuple):
    """What the placement found at a word and beside it."""

    posterior: float
    aside_before: bool
    aside_after: bool
    skip_before: bool
    skip_after: bool
    pause_before: bool
    pause_after: bool

    @property
    def place_certainty(self) -> float:
        """The probability that a word which sounds right is also in its right place, where the network cannot tell."""
        if (self.skip_before and self.aside_after) or (self.aside_before and self.skip_after):
            return 0.5  # a word was replaced, and this one may lie on either side of what was said for it
        if self.pause_before and self.pause_after and self.posterior:
            return self.posterior  # in a list, it may have taken the place of a like word
        return 1.0


class WordEvidence(NamedTuple):
    """One utterance's words: the `fits` [phone, field of PhoneFits] of word w are rows `first[w]:first[w + 1]`."""

    fits: np.ndarray
    first: np.ndarray
    surroundings: list[Surroundings]


def word_confidences(utterances: Sequence[WordEvidence], verifier: str) -> list[np.ndarray]:
    """Return the probability [word] that each word of one speaker's utterances is right."""
    weights = _weights(verifier)
    x = (word_features(utterances) - weights["mean"]) / weights["sd"]
    hidden = np.tanh(x.clip(-4, 4) @ weights["hidden"] + weights["hidden_bias"])
    confidence = 1 / (1 + np.exp(-(hidden @ weights["output"] + weights["output_bias"])))
    confidence *= [row.place_certainty for own in utterances for row in own.surroundings]
    return np.split(confidence, np.cumsum([len(own.surroundings) for own in utterances])[:-1])


def word_features(utterances: Sequence[WordEvidence]) -> np.ndarray:
    """Return the verifier's inputs [word, feature] for all the words of one speaker's utterances."""
    fits = PhoneFits(*np.vstack([own.fits for own in utterances]).T)
    phones = np.concatenate([np.diff(own.first) for own in utterances])
    first = np.cumsum(phones) - phones
    utterance = np.repeat(np.arange(len(utterances)), [len(own.surroundings) for own in utterances])
    beside = Surroundings(*np.array([row for own in utterances for row in own.surroundings], float).T)

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, first)

    def mean_over(chosen: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The mean over a word's `chosen` phones, or the typical fit if it has none."""
        return (total(chosen * values) + 0.01 * _TYPICAL_FIT) / (total(chosen) + 0.01)

    def mean_of_speaker(values: np.ndarray) -> np.ndarray:
        return (values.sum() - values + _TYPICAL_WEIGHT * _TYPICAL_FIT) / (len(values) - 1 + _TYPICAL_WEIGHT)

    fit = total(fits.near) / phones
    consonants = mean_over(1 - fits.is_vowel, fits.exact)
    vowels_exact = mean_over(fits.is_vowel, fits.exact)
    vowels_near = mean_over(fits.is_vowel, fits.near)
    departures = _DEPARTURE_FIT * np.max(
        [beside.aside_before, beside.aside_after, beside.skip_before, beside.skip_after], 0
    )
    features = {
        "phones": np.log(phones),
        "mean duration": np.log(np.minimum(total(fits.seconds) / phones, _LONG_PHONE_S)),
        "share of squeezed phones": total(1.0 * (fits.seconds < _SQUEEZED_S)) / phones,
        "mean fit": fit,
        "total misfit": np.sqrt(-np.minimum(total(fits.near), 0)),
        "worst fit": np.minimum.reduceat(fits.near, first),
        "fit at best": total(fits.at_best) / phones,
        "fit of manners": total(fits.manner) / phones,
        "clarity": total(fits.rival) / phones,
        "worst consonant": np.minimum.reduceat(np.where(fits.is_vowel, 0, fits.at_best), first),
        "farthest vowel": np.maximum.reduceat(fits.distance, first),
        "most stretched phone": np.log(np.maximum.reduceat(fits.seconds, first) / np.median(fits.seconds)),
        "consonants": consonants,
        "vowels, exactly": vowels_exact,
        "vowels, nearly": vowels_near,
        "vowels, as any vowel": mean_over(fits.is_vowel, fits.manner),
        "support of the placement": np.log(beside.posterior + 0.01),
        "doubt of the placement": np.log(np.maximum(1 - beside.posterior, 0) + 0.001),
        **{name: getattr(beside, name) for name in Surroundings._fields[1:]},
        "word before": _mean_of_others(fit, utterance, -1, 0),
        "word after": _mean_of_others(fit, utterance, 0, 1),
        "words nearby": _mean_of_others(fit, utterance, -_NEIGHBOURS, _NEIGHBOURS),
        "departures nearby": _mean_of_others(departures, utterance, -_NEIGHBOURS, _NEIGHBOURS),
        "speaker's consonants": mean_of_speaker(consonants),
        "speaker's vowels, exactly": mean_of_speaker(vowels_exact),
        "speaker's vowels, nearly": mean_of_speaker(vowels_near),
        "speaker's departures": mean_of_speaker(departures),
    }
    return np.column_stack(list(features.values()))


def _mean_of_others(values: np.ndarray, utterance: np.ndarray, low: int, high: int) -> np.ndarray:
    """The mean over the words from `low` to `high` places away in the same utterance, without the word itself."""
    place = np.arange(len(values))
    start = np.maximum(place + low, np.searchsorted(utterance, utterance))
    stop = np.minimum(place + high + 1, np.searchsorted(utterance, utterance, "right"))
    sums = np.append(0, np.cumsum(values))
    weight = _NEARBY_TYPICAL_WEIGHT
    return (sums[stop] - sums[start] - values + weight * _TYPICAL_FIT) / (stop - start - 1 + weight)


@cache
def _weights(verifier: str) -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as file:
        return {name.partition("/")[2]: file[name] for name in file if name.startswith(f"{verifier}/")}
