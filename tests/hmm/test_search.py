from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from tractwise.hmm.graph import Graph
from tractwise.hmm.search import forward_backward, viterbi


def random_problem(seed, nodes=4, frames=5):
    rng = np.random.default_rng(seed)
    moves = np.where(
        (rng.random((nodes, nodes)) < 0.5) | np.eye(nodes, dtype=bool), rng.normal(size=(nodes, nodes)), -np.inf
    )
    arcs = [(a, b) for a in range(nodes) for b in np.roll(np.arange(nodes), -a) if moves[a, b] > -np.inf]
    source, target = np.array(arcs).T
    initial, final = np.where(rng.random((2, nodes)) < 0.6, rng.normal(size=(2, nodes)), -np.inf)
    state, first = rng.integers(3, size=nodes), np.searchsorted(source, np.arange(nodes + 1))
    graph = Graph(state, np.arange(nodes), first, target.copy(), moves[source, target], initial, final)
    scores = (3 * rng.normal(size=(frames, 3))).astype(np.float32)
    paths = np.array(list(product(range(nodes), repeat=frames)))
    totals = initial[paths[:, 0]] + moves[paths[:, :-1], paths[:, 1:]].sum(1) + final[paths[:, -1]]
    return graph, scores, paths, totals + scores[np.arange(frames), state[paths]].sum(1)


@given(st.integers(0, 10**6))
def test_viterbi_finds_the_best_of_all_paths(seed):
    graph, scores, paths, totals = random_problem(seed)
    total, path = viterbi(graph, scores, 1000)
    assert total == pytest.approx(totals.max(), abs=1e-4)
    assert path.tolist() == (paths[totals.argmax()].tolist() if total > -np.inf else [])


@given(st.integers(0, 10**6))
def test_forward_backward_sums_over_all_paths(seed):
    graph, scores, paths, totals = random_problem(seed)
    total, found = forward_backward(graph, scores, 500, least=0)
    assert total == pytest.approx(logsumexp(totals), abs=1e-4)
    if total > -np.inf:
        p, states = np.exp(totals - total), graph.state[paths][..., None] == np.arange(3)
        weight, stays = np.zeros((2, 5, 3))
        np.add.at(weight, (found.frame, found.state), found.weight)
        np.add.at(stays, (found.frame, found.state), found.stays)
        assert weight == pytest.approx(np.tensordot(p, states, 1), abs=1e-4)
        staying = states[:, :-1] & (paths[:, :-1] == paths[:, 1:])[..., None]
        assert stays[:-1] == pytest.approx(np.tensordot(p, staying, 1), abs=1e-4)


@given(st.integers(0, 10**6))
def test_a_narrow_beam_still_reaches_an_end(seed):
    graph, scores, _, totals = random_problem(seed)
    assert np.isfinite(viterbi(graph, scores, 0.01)[0]) == np.isfinite(totals.max())
