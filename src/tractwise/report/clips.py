"""A token with its surroundings: the sound, from which the page draws a spectrogram, and the phones."""

import base64
from bisect import bisect_right
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tractwise.corpus.records import Interval, Utterance
from tractwise.errors import TractwiseError
from tractwise.formats.audio import read_audio

RATE = 11000
PRE_EMPHASIS = 0.9
MARGIN_S = 0.16  # the context at each side of the vowel
LONGEST_S = 1.2  # of a longer vowel, only the middle is kept


class VowelPlace(NamedTuple):
    """Where a vowel lies."""

    utterance: Utterance
    start: float
    end: float


class Clip(NamedTuple):
    """A short span of a recording, and the phones in it."""

    start: float
    end: float
    sound: str  # from `encode`; empty if the recording could not be read again
    phones: list[Interval]


def cut(vowel: VowelPlace) -> Clip:
    """Cut the clip around a vowel."""
    middle = (vowel.start + vowel.end) / 2
    half_length = min((vowel.end - vowel.start) / 2 + MARGIN_S, LONGEST_S / 2)
    start = max(middle - half_length, 0)
    end = middle + half_length
    try:
        samples, _ = read_audio(replace(vowel.utterance, start=start, end=end), RATE)
    except TractwiseError:
        samples = np.zeros(0, np.float32)
    if len(samples):  # the recording may end first
        end = start + len(samples) / RATE

    phones = vowel.utterance.phones
    first = bisect_right(phones, start, key=lambda phone: phone.end)
    last = bisect_right(phones, end, key=lambda phone: phone.start)
    shown = [phone._replace(start=max(phone.start, start), end=min(phone.end, end)) for phone in phones[first:last]]
    return Clip(start, end, encode(samples), shown)


def encode(samples: np.ndarray) -> str:
    """Pre-emphasise samples, and write each as its signed square root in one byte, in base 64. page.js undoes this."""
    emphasised = np.append(samples[:1] * (1 - PRE_EMPHASIS), samples[1:] - PRE_EMPHASIS * samples[:-1])
    magnitudes = np.abs(emphasised)
    companded = np.sign(emphasised) * np.sqrt(magnitudes / magnitudes.max(initial=1e-9))
    return base64.b64encode(np.round(127 * companded).astype(np.int8).tobytes()).decode()
