"""The ways to turn samples at 16 kHz into frames, under one interface. A new one is a line in `FRONT_ENDS`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tractwise.acoustics import auditory, spectra

_WARP_POINTS = 256  # frequencies at which an LPC spectrum is read, to warp it
_KNEE = 0.8  # the fraction of the band above which that warp fades out, so that the band keeps its top


@dataclass(frozen=True)
class FrontEnd:
    """Feature extraction in two steps, so that many warps can be tried on one analysis.

    A warp is the speaker's frequencies over the reference speaker's.

    Attributes:
        step: the frame shift in seconds. Frame t covers t·step to (t+1)·step.
        analyse: the costly step, from samples to [frame, coefficient].
        finish: the cheap step, from that analysis and a warp to features [frame, dim].
    """

    step: float
    analyse: Callable[[np.ndarray], np.ndarray]
    finish: Callable[[np.ndarray, float], np.ndarray]

    def __call__(self, samples: np.ndarray, warp: float = 1.0) -> np.ndarray:
        """Compute the features, float32 [frame, dim]."""
        return self.finish(self.analyse(samples), warp)

    def warped(self, samples: np.ndarray, warps: Iterable[float]) -> list[np.ndarray]:
        """Compute the features at each of several warps, from one analysis."""
        analysis = self.analyse(samples)
        return [self.finish(analysis, warp) for warp in warps]


def _lpc_cepstra(samples: np.ndarray) -> np.ndarray:
    from tractwise.acoustics.lpc import lpc_cepstra  # only here, as defining its kernels slows the start-up

    return lpc_cepstra(samples, spectra.RATE)


def _warp_lpc_cepstra(features: np.ndarray, warp: float) -> np.ndarray:
    if warp == 1:
        return features
    order = features.shape[1] // 2
    return features @ _cepstral_warp_matrix(warp, order)


@lru_cache
def _cepstral_warp_matrix(warp: float, order: int) -> np.ndarray:
    """The linear map [2·order + 1, 2·order + 1] that warps cepstra and their slopes, and keeps the slope of power.

    The log spectrum is Σ c_n·cos(nω). It is read at the warped frequencies, and turned back into cepstra.
    """
    angles = (np.arange(_WARP_POINTS) + 0.5) * np.pi / _WARP_POINTS
    knee = _KNEE * np.pi / max(warp, 1)
    warped_angles = np.interp(angles, [0, knee, np.pi], [0, knee * warp, np.pi])
    n = np.arange(1, order + 1)[:, None]
    cepstra_to_cepstra = np.cos(n * warped_angles) @ np.cos(n * angles).T / (_WARP_POINTS / 2)

    matrix = np.eye(2 * order + 1, dtype=np.float32)
    matrix[:order, :order] = cepstra_to_cepstra
    matrix[order:-1, order:-1] = cepstra_to_cepstra
    return matrix


def _mean_rate(samples: np.ndarray) -> np.ndarray:
    return auditory.mean_rate(auditory.at_level(samples))


def _synchrony(samples: np.ndarray) -> np.ndarray:
    return auditory.synchrony(auditory.at_level(samples))


def _warp_channels(responses: np.ndarray, warp: float) -> np.ndarray:
    return responses @ _channel_warp_matrix(warp)


@lru_cache
def _channel_warp_matrix(warp: float) -> np.ndarray:
    """The linear map [channel, channel] by which each channel reads the response at its frequency times the warp."""
    hz = auditory.PEAK_HZ
    unit_responses = np.eye(len(hz))
    return np.array([np.interp(hz * warp, hz, response) for response in unit_responses], np.float32)


FRONT_ENDS = {
    "mel": FrontEnd(spectra.STEP / spectra.RATE, spectra.band_powers, spectra.mel_cepstra),
    "lpc": FrontEnd(0.005, _lpc_cepstra, _warp_lpc_cepstra),
    "auditory": FrontEnd(auditory.STEP / auditory.RATE, _mean_rate, _warp_channels),
    "synchrony": FrontEnd(auditory.STEP / auditory.RATE, _synchrony, _warp_channels),
}
