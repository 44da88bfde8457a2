"""Moving an alignment's boundaries to where the sound changes fastest, as a phonetician would place them.

An HMM gives each transition wholly to one phone or the other, as suits its likelihood. A model that learns from
the moved boundaries has no such lean.
"""

import numba
import numpy as np

from tractwise.hmm.hmnet import PAUSE, HMnet
from tractwise.labelling.boundaries import loudness_of

_REACH = 7  # frames that a boundary may move: spliced features see a sound coming from nearly so far
_SPREAD = 5.0  # frames: a change so far away counts for 0.6 of its size
_SAMPLE = 12  # frames that show a phone's spectrum


def at_landmarks(net: HMnet, powers: np.ndarray, states: np.ndarray) -> np.ndarray:
    """The states of an utterance's frames, with each phone starting at the steepest step from the last phone's
    spectrum towards its own. Every state keeps at least one frame."""
    edges = np.append(np.flatnonzero(np.diff(states, prepend=-1)), len(states))
    visited = states[edges[:-1]]
    firsts = np.append(np.flatnonzero(net.begin[visited] == 0), len(visited))  # each phone's first visit
    loudness = loudness_of(powers)
    _move(edges, firsts, net.centre[visited] == PAUSE, loudness)
    return np.repeat(visited, np.diff(edges))


@numba.njit(cache=True, nogil=True)
def _move(edges: np.ndarray, firsts: np.ndarray, paused: np.ndarray, loudness: np.ndarray) -> None:
    """Visit v starts at frame `edges[v]`. The visits on either side of a boundary give way to it."""
    for phone in range(1, len(firsts) - 1):
        before, first, after = firsts[phone - 1], firsts[phone], firsts[phone + 1]
        start, edge, stop = edges[before], edges[first], edges[after]
        ahead = _SAMPLE if paused[before] else _SAMPLE // 2  # a stop's closure, not its burst
        last, own = loudness[max(edge - _SAMPLE, start) : edge], loudness[edge : min(edge + ahead, stop)]
        towards, best = own.sum(0) / len(own) - last.sum(0) / len(last), -np.inf
        for t in range(max(edge - _REACH, start + first - before), min(edge + _REACH, stop - after + first) + 1):
            step = ((loudness[t] - loudness[t - 1]) * towards).sum() * np.exp(-0.5 * ((t - edge) / _SPREAD) ** 2)
            if step > best:
                best, edges[first] = step, t
        for visit in range(before, first):
            edges[visit] = min(edges[visit], edges[first] + visit - first)
        for visit in range(first, after):
            edges[visit] = max(edges[visit], edges[first] + visit - first)
