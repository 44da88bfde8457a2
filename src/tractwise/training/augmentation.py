"""Other rooms, microphones and noises for the training speech, made cheaply on its band powers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numba
import numpy as np

from tractwise.acoustics.spectra import BANDS, RATE, STEP, band_powers

_HZ = 700 * np.expm1(np.linspace(np.log1p(20 / 700), np.log1p(7900 / 700), BANDS + 2)[1:-1])
_ECHO, _NOISE, _NARROW, _GATE = 0.17, 0.25, 0.1, 0.08  # how often each is drawn


@dataclass(frozen=True)
class Conditions:
    """How one session was recorded. Levels are powers relative to that of the speech."""

    reverberation: float  # seconds for the echo to fall by 60 dB
    echo: float
    noise: np.ndarray  # [frame, band], to be repeated
    channel: np.ndarray  # gain in each band
    gate: float  # sound below this level is turned down, as noise suppressors and editors do

    @classmethod
    def draw(cls, rng: np.random.Generator, voices: Iterable[np.ndarray]) -> Self:
        """Random conditions; `voices` are band powers to make babble of."""
        echoes, noisy, narrow, gated = rng.random(4) < [_ECHO, _NOISE, _NARROW, _GATE]
        noise = np.zeros((1, BANDS), np.float32)
        if noisy:
            if rng.random() < 0.3:
                noise = sum((np.resize(voice, _white().shape) / (voice.mean() + 1e-12) for voice in voices), noise)
            else:
                noise = _white() * _curve(rng, 5) * (_HZ / 1000) ** -rng.uniform(0, 2)
                noise *= np.exp(rng.uniform(0, 0.7) * np.sin(np.arange(len(noise)) * rng.uniform(0, 0.3)))[:, None]
            noise = noise * _power(-rng.uniform(3, 30)) / (_level(noise) + 1e-20)
        channel = _curve(rng, 2) * _power(rng.normal(0, 3))
        if narrow:
            low, high = (rng.uniform(200, 350), rng.uniform(3300, 3900)) if rng.random() < 0.7 else (50, 5200)
            channel = channel * (1 / (1 + (low / _HZ) ** 8) / (1 + (_HZ / high) ** 60) + _power(-rng.uniform(45, 80)))
        return cls(
            rng.uniform(0.2, 0.9),
            echoes * _power(rng.uniform(-12, 5)),
            noise.astype(np.float32),
            channel.astype(np.float32),
            gated * _power(-rng.uniform(25, 40)),
        )

    def __call__(self, powers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The band powers [frame, band] as they would have been recorded."""
        level = _level(powers)
        if self.gate:
            loudness = (powers @ _flattening())[:, None] + np.float32(1e-20)
            powers = powers * (loudness / (loudness + np.float32(self.gate * level))) ** 2
        if self.echo:
            decay = _power(-60 * STEP / RATE / self.reverberation * (_HZ / 1000).clip(1) ** 0.25).astype(np.float32)
            flutter = _stretch(_white(), len(powers), rng) / _white_mean()
            powers = (powers + _tail(powers, decay) * flutter * np.float32(self.echo)) / np.float32(1 + self.echo)
        return (powers + np.float32(level) * _stretch(self.noise, len(powers), rng)) * self.channel


def mask(mel: np.ndarray, rng: np.random.Generator) -> None:
    """Blank two ranges of bands and some short spans of time, in place (SpecAugment: Park et al. 2019)."""
    for width in rng.integers(0, 8, 2):
        first = rng.integers(mel.shape[1] - width + 1)
        mel[:, first : first + width] = 0
    for first in rng.integers(len(mel), size=rng.poisson(len(mel) / 100)):
        mel[first : first + rng.integers(1, 13)] = 0


def _power(decibels: np.ndarray | float) -> np.ndarray:
    return 10 ** (np.asarray(decibels) / 10)


def _level(powers: np.ndarray) -> float:
    """The mean power of the sound, before pre-emphasis."""
    return float((powers @ _flattening()).mean())


def _curve(rng: np.random.Generator, decibels: float) -> np.ndarray:
    """A smooth random gain over the bands."""
    return _power(np.interp(np.arange(BANDS), np.linspace(0, BANDS - 1, 8), rng.normal(0, decibels, 8)))


def _stretch(loop: np.ndarray, frames: int, rng: np.random.Generator) -> np.ndarray:
    return loop.take(np.arange(frames) + rng.integers(len(loop)), 0, mode="wrap")


@lru_cache
def _flattening() -> np.ndarray:
    return (1 / np.abs(1 - 0.97 * np.exp(2j * np.pi * _HZ / RATE)) ** 2).astype(np.float32)


@lru_cache
def _white() -> np.ndarray:
    return band_powers(np.random.default_rng(0).normal(size=10 * RATE))


@lru_cache
def _white_mean() -> np.ndarray:
    return _white().mean(0)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _tail(powers: np.ndarray, decay: np.ndarray) -> np.ndarray:
    """The power of a diffuse echo that dies away by `decay` each frame, and in all equals the direct sound's."""
    tail = np.zeros_like(powers)
    for t in range(1, len(powers)):
        for band in range(len(decay)):
            tail[t, band] = decay[band] * tail[t - 1, band] + (1 - decay[band]) * powers[t - 1, band] + 1e-20
    return tail
