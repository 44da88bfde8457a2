"""Viterbi and forward-backward over a graph, given log scores [frame, state] from any scorer."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numba
import numpy as np

from tractwise.hmm.graph import Graph


class Posteriors(NamedTuple):
    """Frame `frame[i]` is in `state[i]` with probability `weight[i]`, and stays there with probability `stays[i]`."""

    frame: np.ndarray
    state: np.ndarray
    weight: np.ndarray
    stays: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Posteriors"], lengths: Iterable[int]) -> "Posteriors":
        """The posteriors of utterances of these lengths, laid end to end."""
        starts = accumulate(lengths, initial=0)
        moved = (part._replace(frame=part.frame + start) for part, start in zip(parts, starts, strict=False))
        return cls(*map(np.concatenate, zip(*moved, strict=True)))


def viterbi(graph: Graph, scores: np.ndarray, beam: float) -> tuple[float, np.ndarray]:
    """The best path's log probability and its node at each frame; -inf and no nodes if the graph has no path.

    Paths more than `beam` behind the best are dropped. If none that is left reaches an end, the beam widens.
    """
    scores = np.ascontiguousarray(scores, np.float32)
    for width in (beam, 4 * beam, np.inf):
        total, path = _viterbi(graph.state, *graph[2:], scores, float(width))
        if len(path):
            break
    return total, path


def forward_backward(graph: Graph, scores: np.ndarray, beam: float, least: float = 0.01) -> tuple[float, Posteriors]:
    """The log probability of all paths, and the state posteriors above `least`. The beam works as in `viterbi`."""
    scores, probability = np.ascontiguousarray(scores, np.float32), np.exp(graph.weight)
    for width in (beam, 600.0):
        total, *posteriors = _forward_backward(
            graph.state, graph.first, graph.target, probability, np.exp(graph.initial), np.exp(graph.final),
            scores, float(width), least,
        )  # fmt: skip
        if total > -np.inf:
            break
    return total, Posteriors(*posteriors)


@numba.njit(cache=True, nogil=True)
def _room(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    for i in range(len(array)):
        larger[i] = array[i]
    return larger


@numba.njit(cache=True, nogil=True)
def _viterbi(
    state: np.ndarray, first: np.ndarray, target: np.ndarray, weight: np.ndarray,
    initial: np.ndarray, final: np.ndarray, scores: np.ndarray, beam: float,
) -> tuple[float, np.ndarray]:  # fmt: skip
    """A token is a node that survived a frame, with the token that it came from."""
    frames, nodes = len(scores), len(state)
    token_node, token_from = np.empty(16 * frames + nodes, np.int32), np.empty(16 * frames + nodes, np.int32)
    arriving, came_from, alive = initial.copy(), np.full(nodes, -1, np.int32), np.empty(nodes)
    low, high, start, stop = 0, nodes, 0, 0  # nodes low:high may be reached; tokens start:stop are the latest
    for t in range(frames):
        token_node, token_from = _room(token_node, stop + nodes), _room(token_from, stop + nodes)
        best, start = -np.inf, stop
        for n in range(low, high):
            arriving[n] += scores[t, state[n]]
            best = max(best, arriving[n])
        for n in range(low, high):
            if arriving[n] > best - beam:
                token_node[stop], token_from[stop], alive[stop - start] = n, came_from[n], arriving[n]
                stop += 1
            arriving[n] = -np.inf
        low, high = nodes, 0
        for k in range(start, stop):
            n, score = token_node[k], alive[k - start]
            for a in range(np.uint64(first[n]), np.uint64(first[n + 1])):
                j, value = np.uint64(target[a]), score + weight[a]
                low, high = min(low, target[a]), max(high, target[a] + 1)
                better = value > arriving[j]
                came_from[j] = k if better else came_from[j]
                arriving[j] = max(value, arriving[j])

    total, token = -np.inf, -1
    for k in range(start, stop):
        if alive[k - start] + final[token_node[k]] > total:
            total, token = alive[k - start] + final[token_node[k]], k
    path = np.empty(frames if token >= 0 else 0, np.int64)
    for t in range(len(path) - 1, -1, -1):
        path[t], token = token_node[token], token_from[token]
    return total, path


@numba.njit(cache=True, nogil=True)
def _forward_backward(
    state: np.ndarray, first: np.ndarray, target: np.ndarray, probability: np.ndarray,
    initial: np.ndarray, final: np.ndarray, scores: np.ndarray, beam: float, least: float,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """Rabiner's scaled recursions. Tokens `edge[t]:edge[t + 1]` hold frame t's nodes, alphas and scaled emissions."""
    frames, nodes = len(scores), len(state)
    size = 32 * frames + nodes
    token_node, alpha, emission = np.empty(size, np.int32), np.empty(size), np.empty(size)
    edge, arriving, fit = np.zeros(frames + 1, np.int64), initial.copy(), np.empty(nodes)
    low, high, total, floor = 0, nodes, 0.0, np.exp(-beam)
    for t in range(frames):
        stop = edge[t]
        token_node, alpha = _room(token_node, stop + nodes), _room(alpha, stop + nodes)
        emission = _room(emission, stop + nodes)
        peak, best = -np.inf, 1e-300
        for n in range(low, high):
            peak = max(peak, scores[t, state[n]] if arriving[n] > 0 else -np.inf)
        for n in range(low, high):
            fit[n] = np.exp(max(scores[t, state[n]] - peak, -80.0)) if arriving[n] > 0 else 0.0
            best = max(best, arriving[n] * fit[n])
        total += peak + np.log(best)
        for n in range(low, high):
            if arriving[n] * fit[n] > best * floor:
                token_node[stop], alpha[stop], emission[stop] = n, arriving[n] * fit[n] / best, fit[n] / best
                stop += 1
            arriving[n] = 0.0
        edge[t + 1], low, high = stop, nodes, 0
        for k in range(edge[t], stop):
            n, value = token_node[k], alpha[k]
            for a in range(np.uint64(first[n]), np.uint64(first[n + 1])):
                low, high = min(low, target[a]), max(high, target[a] + 1)
                arriving[np.uint64(target[a])] += value * probability[a]

    ending = 0.0
    for k in range(edge[max(frames - 1, 0)], edge[frames]):
        ending += alpha[k] * final[token_node[k]]
    size = edge[frames] if ending > 1e-290 else 0
    frame, where = np.empty(size, np.int64), np.empty(size, np.int64)
    weight, stays = np.empty(size), np.empty(size)
    ahead, beta, kept = np.zeros(nodes), np.empty(nodes), size  # ahead: the next frame's emission times its beta
    for t in range(frames - 1 if size else -1, -1, -1):
        for k in range(edge[t], edge[t + 1]):
            n = token_node[k]
            onward = final[n] / ending if t == frames - 1 else 0.0
            for a in range(np.uint64(first[n]), np.uint64(first[n + 1])):
                onward += probability[a] * ahead[np.uint64(target[a])]
            beta[n] = onward
            if alpha[k] * onward > least:
                kept -= 1
                frame[kept], where[kept], weight[kept] = t, state[n], alpha[k] * onward
                stays[kept] = alpha[k] * probability[first[n]] * ahead[n]  # a node's first arc is its self-loop
        for k in range(edge[t + 1], edge[min(t + 2, frames)]):
            ahead[token_node[k]] = 0.0
        for k in range(edge[t], edge[t + 1]):
            ahead[token_node[k]] = emission[k] * beta[token_node[k]]
    total = total + np.log(ending) if size else -np.inf
    return total, frame[kept:].copy(), where[kept:].copy(), weight[kept:].copy(), stays[kept:].copy()
