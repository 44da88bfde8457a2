"""Formant candidates: the poles of many LPC analyses of one spectrum, each suited to another length of tract."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.fft

from tractwise.acoustics.lpc import predictors, resonances

RATE = 16000
POINTS = np.arange(1, 10) / 10  # where a vowel is measured, as shares of its duration
SPACINGS = np.geomspace(720, 1750, 12)  # Hz per pole pair in each analysis; a tube of L cm has 17500/L
POLES = 6
_ORDERS = (12, 10) * 6
WINDOW_S = 0.03
_WINDOW, _FFT = np.hanning(round(WINDOW_S * RATE)).astype(np.float32), 512


class Candidates(NamedTuple):
    """Poles [..., pole, analysis] in Hz, lowest first and NaN past the last, and each analysis's ceiling."""

    hz: np.ndarray
    widths: np.ndarray
    ceilings: np.ndarray  # [..., 1, analysis]


def find_candidates(frames: np.ndarray, band: float) -> Candidates:
    """Analyse the middle 30 ms of `frames` [frame, sample], which are at RATE and hold nothing above `band` Hz."""
    middle = frames[:, (frames.shape[1] - len(_WINDOW)) // 2 - 1 :][:, : len(_WINDOW) + 1]
    spectrum = scipy.fft.rfft((middle[:, 1:] - np.float32(0.97) * middle[:, :-1]) * _WINDOW, _FFT)
    power = (spectrum.real**2 + spectrum.imag**2).T.astype(np.float64)
    power += 1e-6 * power.max(0) + 1e-30
    analyses = _analyses(band)
    found = [resonances(predictors(cosines @ power), ceiling, POLES) for ceiling, cosines in analyses]
    hz, widths = np.stack(found, -1)
    return Candidates(hz, widths, np.tile(np.array([ceiling for ceiling, _ in analyses], np.float32), (len(hz), 1, 1)))


@lru_cache
def _analyses(band: float) -> list[tuple[float, np.ndarray]]:
    """Selective linear prediction (Makhoul 1975): the autocorrelation of 0 Hz to a ceiling, with no resampling."""
    hz, analyses = np.fft.rfftfreq(_FFT, 1 / RATE), []
    for spacing, most in zip(SPACINGS, _ORDERS, strict=True):
        order = min(most, round(2 * band / spacing))
        ceiling = min(band, order * spacing / 2)
        inside = np.clip((ceiling - hz) / hz[1] + 0.5, 0, 1) * np.where(hz, 1, 0.5)
        analyses.append((ceiling, inside * np.cos(np.outer(np.arange(order + 1), np.pi * hz / ceiling))))
    return analyses
