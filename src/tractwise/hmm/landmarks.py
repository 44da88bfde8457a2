"""Moving an alignment's boundaries to where the sound changes fastest, as a phonetician would place them.

An HMM gives each transition wholly to one phone or the other, as suits its likelihood. A network that learns from
the moved boundaries has no such lean.
"""

import numpy as np

from tractwise.acoustics.spectra import log_mel
from tractwise.hmm.hmnet import PAUSE, HMnet

_REACH = 7  # frames that a boundary may move: spliced features see a sound coming from nearly so far
_SPREAD = 5.0  # frames: a change so far away counts for 0.6 of its size
_SAMPLE, _BANDS = 12, 12  # frames and bands that show a phone's spectrum


def at_landmarks(net: HMnet, powers: np.ndarray, states: np.ndarray) -> np.ndarray:
    """The states of an utterance's frames, with each phone starting at the steepest step from the last phone's
    spectrum towards its own. Every state keeps at least one frame."""
    edges = np.append(np.flatnonzero(np.diff(states, prepend=-1)), len(states))
    visited = states[edges[:-1]]
    firsts = np.append(np.flatnonzero(net.begin[visited] == 0), len(visited))  # each phone's first visit
    loudness = np.exp(0.3 * log_mel(powers, bands=_BANDS))  # Stevens's law: on a log scale, quiet tails would win
    steps = np.diff(loudness, axis=0, prepend=loudness[:1])
    for before, first, after in zip(firsts, firsts[1:], firsts[2:], strict=False):
        start, edge, stop = edges[[before, first, after]]
        ahead = _SAMPLE if net.centre[visited[before]] == PAUSE else _SAMPLE // 2  # a stop's closure, not its burst
        towards = loudness[edge : min(edge + ahead, stop)].mean(0) - loudness[max(edge - _SAMPLE, start) : edge].mean(0)
        frames = np.arange(max(edge - _REACH, start + first - before), min(edge + _REACH, stop - after + first) + 1)
        edge = frames[np.argmax(steps[frames] @ towards * np.exp(-0.5 * ((frames - edge) / _SPREAD) ** 2))]
        edges[before:first] = np.minimum(edges[before:first], edge - np.arange(first - before, 0, -1))
        edges[first:after] = np.maximum(edges[first:after], edge + np.arange(after - first))
        edges[first] = edge
    return np.repeat(visited, np.diff(edges))
