"""A grammar's phones, replaced by the HMnet states that their contexts allow."""

from typing import NamedTuple, Self

import numba
import numpy as np

from tractwise.hmm.grammar import EDGE, Grammar
from tractwise.hmm.hmnet import LENGTH, PAUSE, HMnet


class Graph(NamedTuple):
    """Node n emits by `state[n]`, and belongs to the grammar's node `owner[n]`.

    Its arcs, self-loop included, are `target[a]` with log probability `weight[a]` for a in `first[n]:first[n + 1]`.
    """

    state: np.ndarray
    owner: np.ndarray
    first: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    initial: np.ndarray
    final: np.ndarray

    @classmethod
    def of(cls, grammar: Grammar, net: HMnet, duration_weight: float = 1.0) -> Self:
        """Two states are joined where some triphone that the grammar allows passes through both.

        `duration_weight` scales the log probabilities of staying in a state and of leaving it.
        """
        stay, leave = duration_weight * np.log(net.loop), duration_weight * np.log1p(-net.loop)
        state, owner, source, target, weight, initial, final = _expand(
            grammar.phone, grammar.source, grammar.target, grammar.weight,
            net.centre, net.begin, net.end, net.left, net.right, stay, leave,
        )  # fmt: skip
        order = np.argsort(source, kind="stable")
        first = np.searchsorted(source[order], np.arange(len(state) + 1))
        return cls(state, owner, first, target[order], weight[order], initial, final)


@numba.njit(cache=True, nogil=True)
def _meet(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> bool:
    for i in range(len(a)):  # noqa: SIM110
        if a[i] and b[i] and c[i]:
            return True
    return False


@numba.njit(cache=True, nogil=True)
def _expand(
    phone: np.ndarray, source: np.ndarray, target: np.ndarray, weight: np.ndarray,
    centre: np.ndarray, begin: np.ndarray, end: np.ndarray, left: np.ndarray, right: np.ndarray,
    stay: np.ndarray, leave: np.ndarray,
) -> tuple[np.ndarray, ...]:  # fmt: skip
    before = np.zeros((len(phone), left.shape[1]), np.bool_)
    after = np.zeros((len(phone), left.shape[1]), np.bool_)
    for k in range(len(source)):
        a, b = source[k], target[k]
        if b != EDGE:
            before[b, PAUSE if a == EDGE else phone[a]] = True
        if a != EDGE:
            after[a, PAUSE if b == EDGE else phone[b]] = True

    state, owner, members = [0][:0], [0][:0], np.zeros(len(phone) + 1, np.int64)
    arcs = [(0, 0, 0.0)][:0]
    for n in range(len(phone)):
        for s in range(len(centre)):
            if centre[s] == phone[n] and _meet(left[s], before[n], before[n]) and _meet(right[s], after[n], after[n]):
                state.append(s)
                owner.append(n)
        members[n + 1] = len(state)
        for i in range(members[n], members[n + 1]):
            s = state[i]
            arcs.append((i, i, stay[s]))
            for j in range(members[n], members[n + 1]):
                u = state[j]
                if end[s] == begin[u] and _meet(left[s], left[u], before[n]) and _meet(right[s], right[u], after[n]):
                    arcs.append((i, j, leave[s]))

    initial, final = np.full(len(state), -np.inf), np.full(len(state), -np.inf)
    for k in range(len(source)):
        a, b = source[k], target[k]
        if a == EDGE and b != EDGE:
            for j in range(members[b], members[b + 1]):
                if begin[state[j]] == 0 and left[state[j], PAUSE]:
                    initial[j] = max(initial[j], weight[k])
        elif a != EDGE:
            for i in range(members[a], members[a + 1]):
                s = state[i]
                if end[s] < LENGTH or not right[s, PAUSE if b == EDGE else phone[b]]:
                    continue
                if b == EDGE:
                    final[i] = max(final[i], weight[k] + leave[s])
                    continue
                for j in range(members[b], members[b + 1]):
                    if begin[state[j]] == 0 and left[state[j], phone[a]]:
                        arcs.append((i, j, weight[k] + leave[s]))

    sources, targets, weights = np.empty(len(arcs), np.int64), np.empty(len(arcs), np.int64), np.empty(len(arcs))
    for k in range(len(arcs)):
        sources[k], targets[k], weights[k] = arcs[k]
    return np.array(state), np.array(owner), sources, targets, weights, initial, final
