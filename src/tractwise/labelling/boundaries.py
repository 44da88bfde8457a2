"""Boundaries finer than the frame step: first from a model's scores, and then from the sound itself."""

import numba
import numpy as np

from tractwise.acoustics.spectra import log_mel
from tractwise.hmm.splitting import early_share
from tractwise.labelling.decoding import BestPath

_SHARPNESS = 2.0  # of the posterior over a boundary's place, relative to the search's scale
_LOUDNESS_BANDS = 12
# In frames:
_REACH = 5  # how far the sound may draw a boundary
_MODEL_ERROR_SD = 2.0
_SAMPLE = 7  # how much of a phone shows its spectrum
_SHORTEST_PHONE = 3


def loudness_of(powers: np.ndarray) -> np.ndarray:
    """Return loudness [frame, band] by Stevens's law. On a log scale, the steps in quiet tails would be the largest."""
    return np.exp(0.3 * log_mel(powers, bands=_LOUDNESS_BANDS))


def expected_places(path: BestPath, visits: np.ndarray, begins: np.ndarray) -> np.ndarray:
    """Return the posterior mean, in frames, of the boundary at the start of each of the visits `begins`.

    The path enters a state at each frame in `visits`. A boundary may lie anywhere in the visits on either side of it.
    """
    start, stop = visits[begins - 1], visits[begins + 1]
    edges = np.append(0, np.cumsum(stop - start))  # of each boundary's frames, when all are laid end to end
    boundary = np.repeat(np.arange(len(begins)), stop - start)
    frame = np.arange(edges[-1]) + (start - edges[:-1])[boundary]
    column_before = path.column[path.node[start]][boundary]
    column_after = path.column[path.node[stop - 1]][boundary]
    log_odds = path.scores[frame, column_before] - path.scores[frame, column_after]
    lies_before = early_share(_SHARPNESS * log_odds.astype(float), edges)
    return start + np.bincount(boundary, lies_before, len(begins))


@numba.njit(cache=True, nogil=True)
def drawn_to_steps(places: np.ndarray, loudness: np.ndarray) -> np.ndarray:
    """Draw the inner `places` towards where `loudness` [frame, band] steps from one phone's spectrum to the next's."""
    moved = places.copy()
    bands = loudness.shape[1]
    change = np.empty(bands)  # the mean spectrum after a boundary, less that before it
    for i in range(1, len(places) - 1):
        place, nearest = places[i], int(places[i] + 0.5)
        first = max(int(places[i - 1]), nearest - _SAMPLE)
        last = min(int(places[i + 1]), nearest + _SAMPLE)
        change[:] = 0
        for t in range(first, last):
            for band in range(bands):
                change[band] += loudness[t, band] / (last - nearest if t >= nearest else first - nearest)

        total, moment = 1e-30, 0.0
        for t in range(max(nearest - _REACH, first + 1), min(nearest + _REACH + 1, last)):
            step = 0.0
            for band in range(bands):
                step += (loudness[t, band] - loudness[t - 1, band]) * change[band]
            weight = max(step, 0.0) ** 2 * np.exp(-0.5 * ((t - place) / _MODEL_ERROR_SD) ** 2)
            total += weight
            moment += weight * (t - place)

        spare_before = max(place - places[i - 1] - _SHORTEST_PHONE, 0.0)
        spare_after = max(places[i + 1] - place - _SHORTEST_PHONE, 0.0)
        moved[i] += min(max(moment / total, -spare_before / 2), spare_after / 2)
    return moved
