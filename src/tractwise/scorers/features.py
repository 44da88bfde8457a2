"""From samples to the vectors that an HMnet's states model, with the speaker's warp and mean spectrum taken out."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np
import scipy.fft

from tractwise.acoustics.frontends import FRONT_ENDS, FrontEnd
from tractwise.acoustics.spectra import RATE, mel_cepstra
from tractwise.speakers.projection import Projection

CEPSTRA = 18
_LEVEL = 1e-4  # the power that loud frames are brought to, after a first difference
_RANGE = 7.0  # nepers below the loudest frames at which speech is taken to end


@cache
def front_end(name: str) -> FrontEnd:
    """The named front end, giving cepstra: neighbouring auditory channels are too alike for diagonal Gaussians."""
    plain = FRONT_ENDS[name]
    if name == "mel":
        return replace(plain, finish=partial(mel_cepstra, count=CEPSTRA))
    if name == "lpc":
        return plain
    return replace(plain, finish=lambda frames, warp: scipy.fft.dct(plain.finish(frames, warp))[:, :CEPSTRA] / 100)


class Sound(NamedTuple):
    """A stretch of speech after the costly, speaker-independent part of a front end. `loud` marks frames of speech."""

    analysis: np.ndarray
    loud: np.ndarray
    samples: np.ndarray | None = None

    @classmethod
    def of(cls, samples: np.ndarray, name: str) -> Self:
        """Analyse samples at RATE, brought to one level so that the recorder's gain does not matter."""
        step = round(front_end(name).step * RATE)
        slope = np.diff(samples[: len(samples) // step * step].reshape(-1, step))
        energy = np.log(np.einsum("tn,tn->t", slope, slope) / step + 1e-12)
        if not len(energy):
            return cls(np.empty((0, 0), np.float32), np.empty(0, bool), samples)
        quiet, peak = np.sort(energy)[[len(energy) // 20, -1 - len(energy) // 20]]
        loud = energy >= max((quiet + peak) / 2, peak - _RANGE)
        gain = np.sqrt(_LEVEL / max(np.exp(energy[loud].mean()), 1e-10))
        analysis = front_end(name).analyse(samples * np.float32(gain))[: len(loud)]
        return cls(analysis, loud[: len(analysis)], samples)


@dataclass(frozen=True)
class Features:
    """A front end's frames at `offsets` around each frame, side by side, then projected."""

    front_end: str
    offsets: np.ndarray
    projection: Projection

    @property
    def step(self) -> float:
        return front_end(self.front_end).step

    def __call__(self, cepstra: np.ndarray) -> np.ndarray:
        return self.projection(splice(cepstra, self.offsets))


def splice(frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """[frame, offsets · dim]. The first and last frames stand in for those beyond them."""
    return frames.take(np.arange(len(frames))[:, None] + offsets, 0, mode="clip").reshape(len(frames), -1)


def deltas(dim: int, kept: int) -> np.ndarray:
    """The matrix from nine spliced frames to the first `kept` values of the middle one, their slopes and curvatures."""
    slope = np.arange(-2, 3) / 10
    filters = np.stack([np.eye(9)[4], np.pad(slope, 2), np.convolve(slope, slope)], 1)
    return np.kron(filters, np.eye(dim, kept))


def semi_tied(count: np.ndarray, covariance: np.ndarray, iterations: int = 12) -> np.ndarray:
    """The square matrix under which the units' covariances are closest to diagonal (Gales 1999), row by row."""
    dim = covariance.shape[1]
    matrix, flat = np.eye(dim), covariance.reshape(len(count), -1)
    for _ in range(iterations):
        variance = flat @ (matrix[:, :, None] * matrix[:, None, :]).reshape(dim, -1).T
        scatter = ((count[:, None] / variance).T @ flat).reshape(dim, dim, dim) / count.sum()
        for i, inverse in enumerate(np.linalg.inv(scatter)):
            cofactor = np.linalg.inv(matrix)[:, i]
            matrix[i] = inverse @ cofactor / np.sqrt(cofactor @ inverse @ cofactor)
    return matrix
