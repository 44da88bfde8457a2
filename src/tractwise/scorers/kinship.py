"""Phones of one manner sound alike, so a rare phone can borrow from its kin. That is what makes small corpora train."""

import unicodedata
from functools import cache

import numpy as np

from tractwise.corpus.records import SILENCE, UNKNOWN
from tractwise.hmm.hmnet import HMnet
from tractwise.language.phones import is_vowel, to_ipa
from tractwise.speakers.statistics import Statistics

KIN = 30.0  # frames of its kin that a state sees
_LENIENCE = 0.1  # the chance that a phone is said as another of its manner
_MANNERS = ("mɱnɳɲŋɴ", "ptʈckqʔ", "bdɖɟɡgɢɓɗʄɠ", "szʃʒʂʐɕʑ", "fθçxχħɸɬh", "vðʝɣʁʕβɦɮ", "lɭʎɫrɾɽɹɻʀ", "jwɥɰʋʍ")


@cache
def manner(phone: str) -> str:
    """A name that phones of one manner share. A label that is neither IPA nor ARPAbet has no kin."""
    letters = unicodedata.normalize("NFD", to_ipa(phone))
    if is_vowel(phone):
        return "vowel"
    if phone in (SILENCE, UNKNOWN) or letters.isascii() and len(letters) > 2:
        return f" {phone}"
    if letters[0] in "td" and set(letters) & set(_MANNERS[3]):
        return "affricate"
    return next((kin for kin in _MANNERS if letters[0] in kin), f" {phone}")


def with_kin(net: HMnet, statistics: Statistics, frames: float) -> Statistics:
    """Each state's statistics, and `frames` frames like those of all states at its place in phones of its manner."""
    group = 3 * _manners(net) + net.begin // 2
    member = (group[:, None] == group).astype(float)
    kin = Statistics(member @ statistics.count, member @ statistics.sum, member @ statistics.square)
    return statistics + kin * (frames / np.maximum(kin.count, frames / 1e6))


def lenient(net: HMnet, scores: np.ndarray) -> np.ndarray:
    """Log scores [frame, state] in which each state also has a little of what its kin have.

    A vowel that is not said as the lexicon has it is then still a better fit for its frames than the stop beside it.
    """
    manners = _manners(net)
    member = (manners[:, None] == np.arange(manners.max() + 1)).astype(np.float32)
    odds = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -60))
    return np.log(odds + (odds @ (member * _LENIENCE / member.sum(0))).take(manners, 1))


def _manners(net: HMnet) -> np.ndarray:
    """A number for each state, the same for phones of one manner."""
    return np.unique([manner(phone) for phone in net.phones], return_inverse=True)[1][net.centre]
