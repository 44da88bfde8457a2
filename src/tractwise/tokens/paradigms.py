"""Niyogi's paradigms, as functions of scores that any classifier can supply.

Each takes `scores` [token, group, class], the log of a(j,i,c) = p(c)·p(x_j|S_i,c) up to a constant per token;
`prior` [group], the shares π_i; and `speaker` [token], numbered from 0 (default: one speaker said them all).
Each returns [token, class] probabilities whose largest entry is the paradigm's label. Paradigm 0 is any of them
with one group.
"""

import heapq
import itertools
import logging

import numpy as np

from tractwise.tokens.calibration import softmax
from tractwise.tokens.columns import members

EXPANSIONS = 20_000  # Paradigm 2's limit for one speaker

log = logging.getLogger("tractwise")


def p1(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """Eq. 2.12: every token may come from a different group."""
    return _mix(_scaled(scores), prior[None])


def p2(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """Eq. 2.22: the likeliest labelling, summed over the one group. Probabilities are given the other labels."""
    others = np.tile(np.log(prior), (len(scores), 1))
    for rows in members(_numbers(scores, speaker)):
        if len(rows) > 1:
            chosen = scores[rows, :, best_labelling(scores[rows], prior)].astype(float).clip(-1e9)
            others[rows] += chosen.sum(0) - chosen
    return _mix(_scaled(scores + others[:, :, None]), np.ones((1, len(prior))))


def p3(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """Eq. 2.24: the likeliest group and labelling together."""
    speaker = _numbers(scores, speaker)
    return _within(scores, (_by_speaker(scores.max(2), speaker) + np.log(prior)).argmax(1)[speaker])


def p4(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """§2.2.6: Paradigm 1, with the groups weighted by all of the speaker's tokens."""
    speaker, a = _numbers(scores, speaker), _scaled(scores)
    return _mix(a, _weights(a, prior, speaker).T.astype(a.dtype).take(speaker, 1).T)


def vote(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """§3.8.2: each token votes for a group, and the winner labels them all. The larger group wins a tie."""
    speaker = _numbers(scores, speaker)
    ballots = np.eye(len(prior))[(_scaled(scores).sum(2) * prior).argmax(1)]
    return _within(scores, (_by_speaker(ballots, speaker) + prior / 2).argmax(1)[speaker])


PARADIGMS = {"p1": p1, "p2": p2, "p3": p3, "p4": p4, "vote": vote}


def group_probabilities(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """Eq. 2.11: p(S_i | a speaker's tokens), [speaker, group]."""
    return _weights(_scaled(scores), prior, _numbers(scores, speaker))


def best_labelling(scores: np.ndarray, prior: np.ndarray, expansions: int = EXPANSIONS) -> np.ndarray:
    """One speaker's argmax of Σ_i π_i·Π_j a(j,i,C_j), by A*.

    The bound lets each group choose its own remaining labels. If the search outgrows `expansions`, it warns and
    returns the best labelling that no single change improves.
    """
    scores = scores.astype(float).clip(-1e9)
    best = scores.max(2)
    loss, root = scores - best[:, :, None], np.log(prior) + best.sum(0)
    # A group's own favourite labelling is often the answer, and the best of them prunes the search.
    favourites = scores.argmax(2).T
    values = [np.logaddexp.reduce(root + loss[np.arange(len(loss)), :, labels].sum(0)) for labels in favourites]
    labels, floor = favourites[np.argmax(values)].copy(), max(values) + 1e-9
    # Tokens on which all groups agree need no search; the most disputed of the rest tighten the bound soonest.
    disputed = np.flatnonzero((favourites != labels).any(0))
    disputed = disputed[np.argsort(loss[disputed].min(1).max(1))]
    tick = itertools.count()
    queue: list[tuple[float, int, np.ndarray, tuple[int, ...]]] = [(-np.inf, 0, root, ())]
    for _ in range(expansions + len(disputed)):
        if not queue:
            return labels
        *_, groups, path = heapq.heappop(queue)
        if len(path) == len(disputed):
            labels[disputed] = path
            return labels
        children = groups + loss[disputed[len(path)]].T
        bounds = np.logaddexp.reduce(children, 1)
        for c in np.flatnonzero(bounds > floor):
            heapq.heappush(queue, (float(-bounds[c]), -next(tick), children[c], (*path, int(c))))
    log.warning("Paradigm 2 stopped after %d expansions: one speaker's labelling may not be the best.", expansions)
    return _climb(loss, root, labels)


def _climb(loss: np.ndarray, root: np.ndarray, labels: np.ndarray) -> np.ndarray:
    rows = np.arange(len(loss))
    while True:
        chosen = loss[rows, :, labels]
        value = np.logaddexp.reduce((root + chosen.sum(0) - chosen)[:, :, None] + loss, 1)
        j, c = np.unravel_index(value.argmax(), value.shape)
        if value[j, c] <= value[j, labels[j]] + 1e-9:
            return labels
        labels[j] = c


def _numbers(scores: np.ndarray, speaker: np.ndarray | None) -> np.ndarray:
    return np.zeros(len(scores), int) if speaker is None else speaker


def _scaled(scores: np.ndarray) -> np.ndarray:
    """a(j,i,c), with each token's largest at 1. The floor keeps float32 away from its slow, tiny numbers."""
    a = scores - scores.max((1, 2), keepdims=True)
    return np.exp(np.maximum(a, -60 if a.dtype == np.float32 else -600, out=a), out=a)


def _by_speaker(values: np.ndarray, speaker: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(speaker, column) for column in values.T])


def _weights(a: np.ndarray, prior: np.ndarray, speaker: np.ndarray) -> np.ndarray:
    return softmax(_by_speaker(np.log(a.sum(2)), speaker) + np.log(prior))


def _mix(a: np.ndarray, weights: np.ndarray) -> np.ndarray:
    a *= weights[:, :, None].astype(a.dtype)
    mixed = a.sum(1)
    return mixed / mixed.sum(1, keepdims=True)


def _within(scores: np.ndarray, group: np.ndarray) -> np.ndarray:
    chosen = scores[:, 0].copy("K")
    for i in range(1, scores.shape[1]):
        np.copyto(chosen, scores[:, i], where=(group == i)[:, None])
    return softmax(chosen)
