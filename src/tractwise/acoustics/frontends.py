"""The ways to turn samples at 16 kHz into frames, under one interface."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tractwise.acoustics import auditory, spectra

_LPC_CEPSTRA = 16


@dataclass(frozen=True)
class FrontEnd:
    """Frame t covers t·step to (t+1)·step seconds. `analyse` is the costly part, and `finish` applies a warp to it.

    A warp is the speaker's frequencies over the reference speaker's.
    """

    step: float
    analyse: Callable[[np.ndarray], np.ndarray]
    finish: Callable[[np.ndarray, float], np.ndarray]

    def __call__(self, samples: np.ndarray, warp: float = 1.0) -> np.ndarray:
        """Features, float32 [frame, dim]."""
        return self.finish(self.analyse(samples), warp)

    def warped(self, samples: np.ndarray, warps: Iterable[float]) -> list[np.ndarray]:
        """The features at each of several warps, from one analysis."""
        analysis = self.analyse(samples)
        return [self.finish(analysis, warp) for warp in warps]


def _lpc(samples: np.ndarray) -> np.ndarray:
    from tractwise.acoustics.lpc import lpc_cepstra

    return lpc_cepstra(samples, spectra.RATE)


def _mean_rate(samples: np.ndarray) -> np.ndarray:
    return auditory.mean_rate(auditory.at_level(samples))


def _synchrony(samples: np.ndarray) -> np.ndarray:
    return auditory.synchrony(auditory.at_level(samples))


def _warp_lpc(frames: np.ndarray, warp: float) -> np.ndarray:
    return frames if warp == 1 else frames @ _cepstral_warp(warp)


def _warp_channels(frames: np.ndarray, warp: float) -> np.ndarray:
    return frames @ _channel_warp(warp)


@lru_cache
def _cepstral_warp(warp: float) -> np.ndarray:
    """Read the log spectrum at warped frequencies and go back to cepstra; likewise for deltas, but not for power."""
    angle, n = (np.arange(256) + 0.5) * np.pi / 256, np.arange(1, _LPC_CEPSTRA + 1)[:, None]
    knee = 0.8 * np.pi / max(warp, 1)
    block = np.cos(n * np.interp(angle, [0, knee, np.pi], [0, knee * warp, np.pi])) @ np.cos(n * angle).T / 128
    matrix = np.eye(2 * _LPC_CEPSTRA + 1, dtype=np.float32)
    matrix[:-1, :-1] = np.kron(np.eye(2), block)
    return matrix


@lru_cache
def _channel_warp(warp: float) -> np.ndarray:
    """Each channel reads, between its neighbours, the response at its own frequency times the warp."""
    hz = auditory.PEAK_HZ
    return np.array([np.interp(hz * warp, hz, channel) for channel in np.eye(len(hz))], np.float32)


FRONT_ENDS = {
    "mel": FrontEnd(spectra.STEP / spectra.RATE, spectra.band_powers, spectra.mel_cepstra),
    "lpc": FrontEnd(0.005, _lpc, _warp_lpc),
    "auditory": FrontEnd(auditory.STEP / auditory.RATE, _mean_rate, _warp_channels),
    "synchrony": FrontEnd(auditory.STEP / auditory.RATE, _synchrony, _warp_channels),
}
