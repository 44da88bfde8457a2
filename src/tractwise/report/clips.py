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
EMPHASIS = 0.9
MARGIN_S = 0.16
LONGEST_S = 1.2  # of a longer vowel, only the middle is kept


class Clip(NamedTuple):
    """`sound` is empty if the recording could not be read again."""

    start: float
    end: float
    sound: str
    phones: list[Interval]


def cut(token: tuple[Utterance, float, float]) -> Clip:
    """The clip around the vowel that has this utterance, start and end."""
    utterance, start, end = token
    reach = min((end - start) / 2 + MARGIN_S, LONGEST_S / 2)
    start, end = max((start + end) / 2 - reach, 0), (start + end) / 2 + reach
    try:
        samples, _ = read_audio(replace(utterance, start=start, end=end), RATE)
    except TractwiseError:
        samples = np.zeros(0, np.float32)
    end = start + len(samples) / RATE if len(samples) else end
    first = bisect_right(utterance.phones, start, key=lambda phone: phone.end)
    last = bisect_right(utterance.phones, end, key=lambda phone: phone.start)
    phones = [p._replace(start=max(p.start, start), end=min(p.end, end)) for p in utterance.phones[first:last]]
    return Clip(start, end, encode(samples), phones)


def encode(samples: np.ndarray) -> str:
    """Pre-emphasised samples, each as its signed square root in one byte, in base 64. page.js undoes this."""
    emphasised = np.append(samples[:1] * (1 - EMPHASIS), samples[1:] - EMPHASIS * samples[:-1])
    roots = np.sign(emphasised) * np.sqrt(np.abs(emphasised) / np.abs(emphasised).max(initial=1e-9))
    return base64.b64encode(np.round(127 * roots).astype(np.int8).tobytes()).decode()
