"""Formant candidates: the poles of many LPC analyses of one spectrum, each suited to another length of tract."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.fft

from tractwise.acoustics.lpc import predictors, resonances

RATE = 16000
WINDOW_S = 0.03
FRAME = round(WINDOW_S * RATE) + 2  # the window's samples, with one more at each side for pre-emphasis
POINTS = np.arange(1, 10) / 10  # where a vowel is measured, as shares of its duration
SPACINGS = np.geomspace(640, 1750, 14)  # Hz per pole pair in each analysis; a tube of L cm has 17500/L
POLES = 6  # the most pole pairs in one analysis

_PRE_EMPHASIS = np.float32(0.96)
_HAMMING = np.hamming(round(WINDOW_S * RATE)).astype(np.float32)
_BLACKMAN = np.blackman(len(_HAMMING)).astype(np.float32)  # leaks less, so it shows where a band ends
_FFT_SIZE = 512
_BIN_HZ = np.fft.rfftfreq(_FFT_SIZE, 1 / RATE)
_SPECTRAL_FLOOR = 1e-6  # of the highest peak; it keeps the LPC equations well conditioned

_STEP_HZ = 250.0
_EDGE_STEPS = np.arange(13, 29)  # where a band may end
_CLIFF = 300  # the fall in power that marks such an end


class Candidates(NamedTuple):
    """Poles [token, pole, point, analysis] in Hz, lowest first and NaN past the last."""

    hz: np.ndarray
    bandwidths: np.ndarray
    ceilings: np.ndarray  # [token, 1, 1, analysis]: the highest frequency that each analysis sees


class _Analysis(NamedTuple):
    ceiling: float
    cosines: np.ndarray  # [lag, bin]: turns a power spectrum into the autocorrelation of the part below the ceiling


def power_spectra(frames: np.ndarray, window: np.ndarray = _HAMMING) -> np.ndarray:
    """The pre-emphasised power spectrum [..., bin] of the middle WINDOW_S of `frames` [..., sample] at RATE."""
    first = (frames.shape[-1] - len(window)) // 2 - 1
    middle = frames[..., first : first + len(window) + 1]
    windowed = (middle[..., 1:] - _PRE_EMPHASIS * middle[..., :-1]) * window
    windowed -= windowed.sum(axis=-1, keepdims=True) * (window / window.sum())  # a DC offset would draw F1 down
    spectrum = scipy.fft.rfft(windowed, _FFT_SIZE)
    return spectrum.real**2 + spectrum.imag**2


def usable_band(frames: np.ndarray, rate: int) -> float:
    """Up to what frequency `frames` hold sound: less than their file's `rate` allows, if once sampled lower."""
    steps = power_spectra(frames, _BLACKMAN)[..., :-1].reshape(-1, 32, 8).sum((0, 2))
    loudest_beyond = np.maximum.accumulate(steps[::-1])[::-1]
    below = np.minimum(steps[_EDGE_STEPS - 1], steps[_EDGE_STEPS - 2])
    cliffs = _EDGE_STEPS[below > _CLIFF * loudest_beyond[_EDGE_STEPS + 1]]
    return min([0.95 * min(rate, RATE) / 2, *(_STEP_HZ * cliffs[:1] + 50)])


def find_candidates(power: np.ndarray, bands: np.ndarray) -> Candidates:
    """Find the poles of power spectra [token, point, bin], each below the upper edge [token] of its band in Hz."""
    tokens, points, bins = power.shape
    hz = np.empty((tokens, POLES, points, len(SPACINGS)), np.float32)
    bandwidths = np.empty_like(hz)
    ceilings = np.empty((tokens, 1, 1, len(SPACINGS)), np.float32)
    for band in np.unique(bands):
        rows = bands == band
        spectra = power[rows].reshape(-1, bins)
        floor = _SPECTRAL_FLOOR * spectra.max(axis=1, keepdims=True) + 1e-30
        spectra = (spectra + floor).astype(np.float64).T

        analyses = _analyses(band)
        poles = np.array([resonances(predictors(cosines @ spectra), ceiling, POLES) for ceiling, cosines in analyses])
        poles = poles.reshape(len(analyses), 2, POLES, -1, points)  # [analysis, Hz or bandwidth, pole, token, point]
        hz[rows], bandwidths[rows] = poles.transpose(1, 3, 2, 4, 0)
        ceilings[rows] = [analysis.ceiling for analysis in analyses]
    return Candidates(hz, bandwidths, ceilings)


@lru_cache
def _analyses(band: float) -> list[_Analysis]:
    """Set up selective linear prediction (Makhoul 1975) for each spacing. It needs no resampling."""
    analyses = []
    for spacing in SPACINGS:
        order = max(min(2 * POLES, round(2 * band / spacing)), 2)
        ceiling = min(band, order * spacing / 2)
        share_inside = np.clip((ceiling - _BIN_HZ) / _BIN_HZ[1] + 0.5, 0, 1)
        share_inside[0] /= 2  # the bin at 0 Hz is half as wide
        cosines = np.cos(np.outer(np.arange(order + 1), np.pi * _BIN_HZ / ceiling))
        analyses.append(_Analysis(ceiling, share_inside * cosines))
    return analyses
