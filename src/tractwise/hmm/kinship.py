"""Phones of one manner sound alike, so a rare phone can borrow from its kin. That is what makes small corpora train."""

import unicodedata

import numpy as np

from tractwise.corpus.phones import is_vowel, to_ipa
from tractwise.hmm.hmnet import HMnet
from tractwise.speakers.statistics import Statistics

KIN = 30.0  # frames of its kin that a state sees
_MANNERS = ("mɱnɳɲŋɴ", "ptʈckqʔ", "bdɖɟɡgɢɓɗʄɠ", "szʃʒʂʐɕʑ", "fθçxχħɸɬh", "vðʝɣʁʕβɦɮ", "lɭʎɫrɾɽɹɻʀ", "jwɥɰʋʍ")


def manner(phone: str) -> str:
    """A name that phones of one manner share. A label that is neither IPA nor ARPAbet has no kin."""
    letters = unicodedata.normalize("NFD", to_ipa(phone))
    if is_vowel(phone):
        return "vowel"
    if phone in ("sil", "spn") or letters.isascii() and len(letters) > 2:
        return f" {phone}"
    if letters[0] in "td" and set(letters) & set(_MANNERS[3]):
        return "affricate"
    return next((kin for kin in _MANNERS if letters[0] in kin), f" {phone}")


def with_kin(net: HMnet, statistics: Statistics, frames: float) -> Statistics:
    """Each state's statistics, and `frames` frames like those of all states at its place in phones of its manner."""
    manners = np.unique([manner(phone) for phone in net.phones], return_inverse=True)[1]
    group = 3 * manners[net.centre] + net.begin // 2
    member = (group[:, None] == group).astype(float)
    kin = Statistics(member @ statistics.count, member @ statistics.sum, member @ statistics.square)
    return statistics + kin * (frames / np.maximum(kin.count, frames / 1e6))
