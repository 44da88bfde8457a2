import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tractwise.speakers import clustering
from tractwise.speakers.distances import euclidean

seeds = st.integers(0, 10**6)


def blobs(count, each, seed=0):
    truth = np.repeat(np.arange(count), each)
    return 30 * np.eye(count)[truth] + np.random.default_rng(seed).normal(size=(len(truth), count)), truth


def spread(points):
    return np.linalg.norm(points[:, None] - points, axis=2).sum(1).min()


@given(seeds)
def test_a_halving_is_the_best_of_all_partitions(seed):
    points = np.random.default_rng(seed).normal(size=(7, 2))
    sides = [np.array([0, *rest], bool) for rest in itertools.product([0, 1], repeat=6) if any(rest)]
    found = clustering.split(euclidean(points), 7, 2) == 0
    best = min(spread(points[side]) + spread(points[~side]) for side in sides)
    assert spread(points[found]) + spread(points[~found]) == pytest.approx(best)


def test_the_cluster_with_the_largest_sum_is_halved_next():
    points = np.array([0, 1, 2, 3, 100, 101, 110, 111])
    assert list(clustering.split(euclidean(points), 8, 3)) == [0, 0, 0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(("threshold", "count"), [(1000, 1), (6, 2), (2, 3), (0.0, 8)])
def test_a_threshold_stops_the_splitting(threshold, count):
    points = np.array([0, 1, 2, 3, 100, 101, 110, 111])
    assert len(set(clustering.split(euclidean(points), 8, threshold=threshold))) == count


def test_speakers_who_are_alike_stay_together():
    points = np.array([1.0] * 6 + [2.0] * 6)
    assert list(clustering.split(euclidean(points), 12, 5)) == [0] * 6 + [1] * 6
    assert len(clustering.tree(euclidean(points), 12)) == 2
    assert list(clustering.split(euclidean(points[:1]), 1, 3)) == [0]


@given(seeds, st.integers(2, 5))
def test_every_node_of_a_tree_is_shared_out_among_its_children(seed, branches):
    tree = clustering.tree(euclidean(np.random.default_rng(seed).normal(size=(40, 2))), 40, branches)
    for node, members in [(-1, range(40)), *enumerate(tree.members)]:
        children = [tree.members[child] for child in np.flatnonzero(tree.parent == node)]
        assert len(children) == (branches if len(members) >= branches else 0)
        assert not children or sorted(np.concatenate(children)) == list(members)
    paths = tree.paths
    assert len(set(paths)) == len(tree)
    assert all(path[:-1] == [*paths, ""][parent] for path, parent in zip(paths, tree.parent, strict=True))


def test_descent_keeps_the_best_level_of_the_greedy_path():
    parent = np.array([-1, -1, 0, 0, 1, 1, 2, 2])
    assert clustering.descend(parent, np.array([2, 1, 5, 3, 99, 0, 4, 1]).__getitem__) == 2
    assert clustering.descend(parent, np.array([2, 1, 1, 0, 99, 0, 0, 7]).__getitem__) == 7


def test_ten_thousand_speakers_need_no_table_of_all_pairs():
    points, truth = blobs(2, 5000)
    tracemalloc.start()
    labels = clustering.split(euclidean(points), len(points), 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (labels == truth).all()
    assert peak < 100e6


@given(seeds)
def test_kmeans_ends_with_everyone_nearest_their_own_mean(seed):
    points = np.random.default_rng(seed).normal(size=(30, 3))
    labels = clustering.kmeans(points, 4, seed)
    means = np.array([points[labels == k].mean(0) for k in range(labels.max() + 1)])
    assert (np.linalg.norm(points[:, None] - means, axis=2).argmin(1) == labels).all()


def test_linkage_is_complete():
    labels = clustering.complete_linkage(np.array([[0], [1], [2.1], [3.3], [4.9]]), 2)  # single linkage cuts off 4.9
    assert list(labels == labels[0]) == [True, True, False, False, False]


def test_mutual_information_reproduces_the_thesis():
    counts = [593, 62, 67, 278]  # Tables 3.6 and 3.7
    bits = clustering.mutual_information(np.repeat(list("mmff"), counts), np.repeat([0, 1, 0, 1], counts))
    assert bits == pytest.approx(0.384, abs=0.001)
