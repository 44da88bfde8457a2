"""Boundaries finer than the frame step, from a model's scores and then from the sound itself."""

import numba
import numpy as np

from tractwise.acoustics.spectra import log_mel
from tractwise.hmm.splitting import early_share
from tractwise.labelling.decoding import BestPath

_SHARPNESS = 2.0  # of the posterior over a boundary's place, relative to the search's scale
_REACH, _SPREAD = 5, 2.0  # frames: how far the sound may draw a boundary, and the SD of the model's error
_SAMPLE, _SHORTEST = 7, 3  # frames that show a phone's spectrum, and that it keeps


def loudness_of(powers: np.ndarray) -> np.ndarray:
    """[frame, band], by Stevens's law: on a log scale, the steps in quiet tails would be the largest."""
    return np.exp(0.3 * log_mel(powers, bands=12))


def expected(path: BestPath, edges: np.ndarray, begins: np.ndarray) -> np.ndarray:
    """Each boundary's expected place, in frames, between the start of the state before it and the end of the next."""
    start, stop = edges[begins - 1], edges[begins + 1]
    cuts = np.append(0, np.cumsum(stop - start))
    which = np.repeat(np.arange(len(begins)), stop - start)
    frame = np.arange(cuts[-1]) + (start - cuts[:-1])[which]
    before, after = path.column[path.node[start]], path.column[path.node[stop - 1]]
    odds = path.scores[frame, before[which]] - path.scores[frame, after[which]]
    return start + np.bincount(which, early_share(_SHARPNESS * odds.astype(float), cuts), len(begins))


@numba.njit(cache=True, nogil=True)
def sharpened(places: np.ndarray, loudness: np.ndarray) -> np.ndarray:
    """Draw the inner `places` towards where `loudness` [frame, band] steps from one phone's spectrum to the next's."""
    moved, towards = places.copy(), np.empty(loudness.shape[1])
    for i in range(1, len(places) - 1):
        place, at = places[i], int(places[i] + 0.5)
        first, last = max(int(places[i - 1]), at - _SAMPLE), min(int(places[i + 1]), at + _SAMPLE)
        towards[:] = 0
        for t in range(first, last):
            for band in range(len(towards)):
                towards[band] += loudness[t, band] / (last - at if t >= at else first - at)
        total, moment = 1e-30, 0.0
        for t in range(max(at - _REACH, first + 1), min(at + _REACH + 1, last)):
            step = 0.0
            for band in range(len(towards)):
                step += (loudness[t, band] - loudness[t - 1, band]) * towards[band]
            weight = max(step, 0.0) ** 2 * np.exp(-0.5 * ((t - place) / _SPREAD) ** 2)
            total, moment = total + weight, moment + weight * (t - place)
        before, after = max(place - places[i - 1] - _SHORTEST, 0.0), max(places[i + 1] - place - _SHORTEST, 0.0)
        moved[i] += min(max(moment / total, -before / 2), after / 2)
    return moved
