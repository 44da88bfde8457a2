"""Band powers, computed once, and the warped mel cepstra that follow from them by two small matrix products."""

from functools import lru_cache

import numba
import numpy as np
import scipy.fft

RATE = 16000
STEP = 160  # frame t covers samples t·STEP to (t+1)·STEP, under a window centred on them
BANDS = 64
_WINDOW, _FFT, _BLOCK = np.hamming(400).astype(np.float32), 512, 512
_FLOOR = 1e-7  # about the power of 16-bit rounding noise, so that digital silence looks like a quiet room

Warp = float | tuple[tuple[float, float], ...]
"""A speaker's frequencies over the reference speaker's: one factor, or (reference Hz, factor) knots."""


def band_powers(samples: np.ndarray) -> np.ndarray:
    """Power in narrow mel bands, [frame, BANDS], of samples at RATE on a full scale of 1."""
    samples = np.ascontiguousarray(samples, np.float32)
    powers = np.empty((len(samples) // STEP, BANDS), np.float32)
    for first in range(0, len(powers), _BLOCK):
        block = powers[first : first + _BLOCK]
        spectrum = scipy.fft.rfft(_frames(samples, first, len(block), _WINDOW))
        np.matmul(_power(spectrum), _narrow_bands(), out=block)
    return powers


def log_mel(powers: np.ndarray, warp: Warp = 1.0, bands: int = 26) -> np.ndarray:
    """Log energies [frame, bands] of a mel filter bank, moved to where this speaker's formants lie."""
    return np.log(powers @ _warped_bank(warp, bands) + np.float32(_FLOOR))


def mel_cepstra(powers: np.ndarray, warp: Warp = 1.0, count: int = 13) -> np.ndarray:
    """Cepstra [frame, count] from c0 up."""
    energies = log_mel(powers, warp)
    return energies @ _cosines(energies.shape[1], count)


def _mel(hz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(hz) / 700)


def _edges(bands: int, low: float, high: float) -> np.ndarray:
    return 700 * np.expm1(np.linspace(_mel(low), _mel(high), bands + 2) / 1127)


def _triangles(hz: np.ndarray, edges: np.ndarray) -> np.ndarray:
    rising = (hz[:, None] - edges[:-2]) / np.diff(edges)[:-1]
    falling = (edges[2:] - hz[:, None]) / np.diff(edges)[1:]
    return np.maximum(0, np.minimum(rising, falling)).astype(np.float32)


@lru_cache
def _narrow_bands() -> np.ndarray:
    return _triangles(np.fft.rfftfreq(_FFT, 1 / RATE), _edges(BANDS, 20, 7900))


@lru_cache(1024)
def _warped_bank(warp: Warp, bands: int) -> np.ndarray:
    edges = _edges(bands, 60, 7700)
    factor = np.interp(edges, *np.transpose(warp)) if isinstance(warp, tuple) else warp
    # The warp fades out above a knee, so that the last filter still ends at the top of the band.
    knee = np.searchsorted(np.maximum(edges, edges * factor), 0.8 * edges[-1]) - 1
    moved = edges * factor
    moved[knee:] = np.interp(edges[knee:], edges[[knee, -1]], [moved[knee], edges[-1]])
    return _triangles(_edges(BANDS, 20, 7900)[1:-1], moved)


@lru_cache
def _cosines(bands: int, count: int) -> np.ndarray:
    return np.ascontiguousarray(scipy.fft.dct(np.eye(bands, dtype=np.float32), norm="ortho")[:, :count])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _frames(samples: np.ndarray, first: int, count: int, window: np.ndarray) -> np.ndarray:
    """Pre-emphasised, windowed frames. The signal is mirrored at its ends."""
    start, last = first * STEP + (STEP - len(window)) // 2, len(samples) - 1
    signal = np.empty(count * STEP + len(window), np.float32)
    for n in range(len(signal)):
        at = max(last - abs(last - abs(start + n)), 1)
        signal[n] = samples[at] - np.float32(0.97) * samples[at - 1]
    frames = np.zeros((count, _FFT), np.float32)
    for t in range(count):
        frame, piece = frames[t], signal[t * STEP :]
        for n in range(len(window)):
            frame[n] = piece[n] * window[n]
    return frames


@numba.njit(cache=True, nogil=True, fastmath=True)
def _power(spectrum: np.ndarray) -> np.ndarray:
    return spectrum.real**2 + spectrum.imag**2
