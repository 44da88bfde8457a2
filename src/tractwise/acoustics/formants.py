"""Formant candidates: the poles of many LPC analyses of one spectrum, each suited to another length of tract."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.fft

from tractwise.acoustics.lpc import predictors, resonances

RATE, WINDOW_S = 16000, 0.03
POINTS = np.arange(1, 10) / 10  # where a vowel is measured, as shares of its duration
SPACINGS = np.geomspace(640, 1750, 14)  # Hz per pole pair in each analysis; a tube of L cm has 17500/L
POLES = 6
_WINDOW, _FFT = np.hamming(round(WINDOW_S * RATE)).astype(np.float32), 512
_LEAKLESS = np.blackman(len(_WINDOW)).astype(np.float32)
_HZ = np.fft.rfftfreq(_FFT, 1 / RATE)
_EDGES = np.arange(13, 29)  # where a band may end, in steps of 250 Hz
_CLIFF = 300  # the fall in power that marks such an end


class Candidates(NamedTuple):
    """Poles [token, pole, point, analysis] in Hz, lowest first and NaN past the last, and each analysis's ceiling."""

    hz: np.ndarray
    widths: np.ndarray
    ceilings: np.ndarray  # [token, 1, 1, analysis]


def power_spectra(frames: np.ndarray, window: np.ndarray = _WINDOW) -> np.ndarray:
    """The pre-emphasised spectrum [..., bin] of the middle WINDOW_S of `frames` [..., sample], which are at RATE."""
    middle = frames[..., (frames.shape[-1] - len(_WINDOW)) // 2 - 1 :][..., : len(_WINDOW) + 1]
    windowed = (middle[..., 1:] - np.float32(0.96) * middle[..., :-1]) * window
    windowed -= windowed.sum(-1, keepdims=True) * (window / window.sum())  # a recorder's offset would draw F1 down
    spectrum = scipy.fft.rfft(windowed, _FFT)
    return spectrum.real**2 + spectrum.imag**2


def usable_band(frames: np.ndarray, rate: int) -> float:
    """Up to what frequency `frames` hold sound: less than their file's `rate` allows, if once sampled lower."""
    steps = power_spectra(frames, _LEAKLESS)[..., :-1].reshape(-1, 32, 8).sum((0, 2))
    beyond = np.maximum.accumulate(steps[::-1])[::-1]
    cliffs = _EDGES[np.minimum(steps[_EDGES - 1], steps[_EDGES - 2]) > _CLIFF * beyond[_EDGES + 1]]
    return min([0.95 * min(rate, RATE) / 2, *(250.0 * cliffs[:1] + 50)])


def find_candidates(power: np.ndarray, bands: np.ndarray) -> Candidates:
    """Analyse spectra [token, point, bin], of which each token's reach up to its band in Hz."""
    count, points, bins = power.shape
    poles = np.empty((2, count, POLES, points, len(SPACINGS)), np.float32)
    ceilings = np.empty((count, 1, 1, len(SPACINGS)), np.float32)
    for band in np.unique(bands):
        own, analyses = bands == band, _analyses(band)
        spectra = power[own].reshape(-1, bins)
        spectra = (spectra + (1e-6 * spectra.max(1, keepdims=True) + 1e-30)).astype(np.float64).T
        found = np.array([resonances(predictors(cosines @ spectra), ceiling, POLES) for ceiling, cosines in analyses])
        poles[:, own] = found.reshape(len(SPACINGS), 2, POLES, -1, points).transpose(1, 3, 2, 4, 0)
        ceilings[own] = [ceiling for ceiling, _ in analyses]
    return Candidates(poles[0], poles[1], ceilings)


@lru_cache
def _analyses(band: float) -> list[tuple[float, np.ndarray]]:
    """Selective linear prediction (Makhoul 1975): the autocorrelation of 0 Hz to a ceiling, with no resampling."""
    analyses = []
    for spacing in SPACINGS:
        order = max(min(2 * POLES, round(2 * band / spacing)), 2)
        ceiling = min(band, order * spacing / 2)
        inside = np.clip((ceiling - _HZ) / _HZ[1] + 0.5, 0, 1) * np.where(_HZ, 1, 0.5)
        analyses.append((ceiling, inside * np.cos(np.outer(np.arange(order + 1), np.pi * _HZ / ceiling))))
    return analyses
