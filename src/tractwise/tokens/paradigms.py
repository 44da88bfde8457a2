"""Niyogi's paradigms, as functions of scores that any classifier can supply.

Each takes three arrays:
    `scores` [token, group, class]: the log of a(j,i,c) = p(c)·p(x_j|S_i,c), up to a constant for each token j.
    `prior` [group]: the groups' shares π_i.
    `speaker` [token]: speakers numbered from 0. By default one speaker said all the tokens.

Each returns probabilities [token, class], whose largest entry is the paradigm's label. Paradigm 0 is any of them
with one group.
"""

import heapq
import itertools
import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tractwise.indexing import rows_of_each
from tractwise.tokens.calibration import softmax

Paradigm = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

EXPANSIONS = 20_000  # Paradigm 2's limit for one speaker
_IMPOSSIBLE = -1e9  # stands for a log score of minus infinity, which could not be subtracted again
_ROUNDING = 1e-9  # a labelling is better than another only if its log score is higher by this much

log = logging.getLogger("tractwise")


def p1(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """Eq. 2.12: every token may come from a different group."""
    return _sum_over_groups(_likelihoods(scores), prior[None])


def p2(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """Eq. 2.22: the likeliest labelling, summed over the one group. Probabilities are given the other labels."""
    log_weight = np.tile(np.log(prior), (len(scores), 1))  # of each group, from the speaker's other tokens
    for rows in rows_of_each(_speaker_numbers(scores, speaker)):
        if len(rows) > 1:
            labels = best_labelling(scores[rows], prior)
            chosen = scores[rows, :, labels].astype(float).clip(_IMPOSSIBLE)
            log_weight[rows] += chosen.sum(0) - chosen
    return _sum_over_groups(_likelihoods(scores + log_weight[:, :, None]), np.ones((1, len(prior))))


def p3(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """Eq. 2.24: the likeliest group and labelling together."""
    speaker = _speaker_numbers(scores, speaker)
    best_group = (_sum_by_speaker(scores.max(2), speaker) + np.log(prior)).argmax(1)
    return _within_group(scores, best_group[speaker])


def p4(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """§2.2.6: Paradigm 1, with the groups weighted by all of the speaker's tokens."""
    speaker = _speaker_numbers(scores, speaker)
    a = _likelihoods(scores)
    weights = _group_posterior(a, prior, speaker).astype(a.dtype)
    return _sum_over_groups(a, weights.T.take(speaker, 1).T)  # `weights[speaker]`, with tokens fastest in memory


def vote(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """§3.8.2: each token votes for a group, and the winner labels them all. The larger group wins a tie."""
    speaker = _speaker_numbers(scores, speaker)
    choice = (_sum(_likelihoods(scores), 2) * prior).argmax(1)
    votes = _sum_by_speaker(np.eye(len(prior))[choice], speaker)
    winner = (votes + prior / 2).argmax(1)
    return _within_group(scores, winner[speaker])


PARADIGMS = {"p1": p1, "p2": p2, "p3": p3, "p4": p4, "vote": vote}


def group_probabilities(scores: np.ndarray, prior: np.ndarray, speaker: np.ndarray | None = None) -> np.ndarray:
    """Eq. 2.11: p(S_i | a speaker's tokens), [speaker, group]."""
    return _group_posterior(_likelihoods(scores), prior, _speaker_numbers(scores, speaker))


class _Node(NamedTuple):
    """A partial labelling in the A* search. Nodes sort with the highest bound first, and then the newest."""

    negative_bound: float
    negative_age: int
    group_bounds: np.ndarray  # each group's log score, if it may choose the remaining labels for itself
    labels: tuple[int, ...]


def best_labelling(scores: np.ndarray, prior: np.ndarray, expansions: int = EXPANSIONS) -> np.ndarray:
    """Return one speaker's labels [token] that maximise Σ_i π_i·Π_j a(j,i,C_j), by A* search.

    The bound lets each group choose its own remaining labels. If the search outgrows `expansions`, it warns and
    returns the best labelling that no single change improves.
    """
    scores = scores.astype(float).clip(_IMPOSSIBLE)
    best = scores.max(2)
    shortfall = scores - best[:, :, None]  # of each class from the group's best for that token; never above 0
    root_bounds = np.log(prior) + best.sum(0)

    # A group's own favourite labelling is often the answer, and the best of them prunes the search.
    tokens = np.arange(len(scores))
    favourites = scores.argmax(2).T
    values = [np.logaddexp.reduce(root_bounds + shortfall[tokens, :, labels].sum(0)) for labels in favourites]
    labels = favourites[np.argmax(values)].copy()
    to_beat = max(values) + _ROUNDING

    # Tokens on which all groups agree need no search; the most disputed of the rest tighten the bound soonest.
    disputed = np.flatnonzero((favourites != labels).any(0))
    disputed = disputed[np.argsort(shortfall[disputed].min(1).max(1))]

    age = itertools.count()
    queue = [_Node(-np.inf, 0, root_bounds, ())]
    for _ in range(expansions + len(disputed)):
        if not queue:
            return labels
        node = heapq.heappop(queue)
        if len(node.labels) == len(disputed):
            labels[disputed] = node.labels
            return labels
        group_bounds = node.group_bounds + shortfall[disputed[len(node.labels)]].T  # [class, group]
        bounds = np.logaddexp.reduce(group_bounds, 1)
        for c in np.flatnonzero(bounds > to_beat):
            heapq.heappush(queue, _Node(float(-bounds[c]), -next(age), group_bounds[c], (*node.labels, int(c))))
    log.warning("Paradigm 2 stopped after %d expansions: one speaker's labelling may not be the best.", expansions)
    return _hill_climb(shortfall, root_bounds, labels)


def _hill_climb(shortfall: np.ndarray, root_bounds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Make the best change of one label, again and again, until none improves the labelling."""
    tokens = np.arange(len(shortfall))
    while True:
        chosen = shortfall[tokens, :, labels]
        without_token = root_bounds + chosen.sum(0) - chosen
        value = np.logaddexp.reduce(without_token[:, :, None] + shortfall, 1)  # if token j had class c
        j, c = np.unravel_index(value.argmax(), value.shape)
        if value[j, c] <= value[j, labels[j]] + _ROUNDING:
            return labels
        labels[j] = c


def _speaker_numbers(scores: np.ndarray, speaker: np.ndarray | None) -> np.ndarray:
    return np.zeros(len(scores), int) if speaker is None else speaker


def _likelihoods(scores: np.ndarray) -> np.ndarray:
    """Return a(j,i,c), scaled so that each token's largest is 1."""
    a = scores - scores.max((1, 2), keepdims=True)
    floor = -60 if a.dtype == np.float32 else -600  # keeps away from subnormal numbers, which are slow
    np.maximum(a, floor, out=a)
    return np.exp(a, out=a)


def _sum(values: np.ndarray, axis: int) -> np.ndarray:
    """Add up along an axis, strictly in turn. NumPy's own order, and so its rounding, varies with the array's shape."""
    first, *others = np.moveaxis(values, axis, 0)
    total = first.copy("K")
    for term in others:
        total += term
    return total


def _sum_by_speaker(values: np.ndarray, speaker: np.ndarray) -> np.ndarray:
    """Add up `values` [token, group] to [speaker, group]."""
    return np.column_stack([np.bincount(speaker, column) for column in values.T])


def _group_posterior(a: np.ndarray, prior: np.ndarray, speaker: np.ndarray) -> np.ndarray:
    """Return π_i·Π_j Σ_c a(j,i,c), normalised, [speaker, group]."""
    return softmax(_sum_by_speaker(np.log(_sum(a, 2)), speaker) + np.log(prior))


def _sum_over_groups(a: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return Σ_i w(j,i)·a(j,i,c), normalised, [token, class]. This overwrites `a`."""
    a *= weights[:, :, None].astype(a.dtype)
    mixed = _sum(a, 1)
    return mixed / _sum(mixed, 1)[:, None]


def _within_group(scores: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Return the probabilities [token, class] under each token's `group` [token]."""
    chosen = scores[:, 0].copy("K")
    for i in range(1, scores.shape[1]):
        np.copyto(chosen, scores[:, i], where=(group == i)[:, None])
    odds = np.exp(chosen - chosen.max(1, keepdims=True))
    return odds / _sum(odds, 1)[:, None]
