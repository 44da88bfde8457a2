"""Groups of speakers: Naito's splitting and tree (§2.1, 2.2, 2.4), and Niyogi's k-means and linkage (§3.7)."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tractwise.errors import TractwiseError
from tractwise.speakers.distances import Distance

CANDIDATES = 200  # a larger cluster tries only a sample of this many members as centres, so time and memory are linear
ROOT = -1  # the parent of the topmost nodes
_DEFAULT_CLUSTERS = 5  # Naito's best number; few speakers get the square root of their number instead
_KMEANS_ITERATIONS = 300


@dataclass(frozen=True)
class Clusters:
    """A tree of speaker clusters. A plain clustering is a tree of one level.

    Node n holds the speakers `members[n]`. It is a part of the node `parent[n]`, which comes before it, or of ROOT.
    """

    parent: np.ndarray
    members: Sequence[np.ndarray]

    @classmethod
    def flat(cls, labels: np.ndarray) -> Self:
        """Make a tree of one level, with a node for each distinct value of `labels` [speaker], in sorted order."""
        members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        return cls(np.full(len(members), ROOT), members)

    def __len__(self) -> int:
        return len(self.parent)

    @property
    def labels(self) -> np.ndarray:
        """The deepest node [speaker] that holds each speaker."""
        speakers = max((members.max() + 1 for members in self.members), default=0)
        labels = np.empty(speakers, int)
        for node, members in enumerate(self.members):
            labels[members] = node
        return labels

    @property
    def paths(self) -> list[str]:
        """A name for each node of a tree: "BC" is the third part of the second part of all speakers."""
        paths = {ROOT: ""}
        children_named = np.zeros(len(self) + 1, int)  # the last entry is ROOT's
        for node, parent in enumerate(self.parent):
            paths[node] = paths[parent] + chr(ord("A") + children_named[parent])
            children_named[parent] += 1
        return list(paths.values())[1:]


@dataclass(frozen=True)
class Splitting:
    """How far to split speakers: to a `count` of clusters, a `threshold` or whichever comes first, or to a `tree`."""

    count: int | None = None
    tree: bool = False
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.tree and (self.count, self.threshold) != (None, None):
            raise TractwiseError("--tree sets its own number of clusters. Leave out --clusters and --threshold.")
        if self.count is not None and not (self.count >= 1 and self.count % 1 == 0):
            raise TractwiseError(f"--clusters is {self.count}. Give a whole number from 1.")
        if self.threshold is not None and not self.threshold > 0:
            raise TractwiseError(f"--threshold is {self.threshold}. Give a distance above 0.")

    def __call__(self, distance: Distance, speakers: int) -> Clusters:
        """Cluster the speakers numbered from 0 to `speakers - 1`."""
        if not speakers:
            return Clusters.flat(np.zeros(0))
        if self.tree:
            return tree(distance, speakers)
        if self.count:
            count = self.count
        elif self.threshold:
            count = speakers
        else:
            count = min(_DEFAULT_CLUSTERS, round(speakers**0.5))
        return Clusters.flat(split(distance, speakers, count, threshold=self.threshold or 0.0))


def descend(parent: np.ndarray, score: Callable[[np.ndarray], np.ndarray]) -> int:
    """Follow the best-scoring child from the root to a leaf, and return the best node on the way (Naito §2.4)."""
    score_of = {}
    children = np.flatnonzero(parent == ROOT)
    while len(children):
        scores = score(children)
        node = int(children[np.argmax(scores)])
        score_of[node] = np.max(scores)
        children = np.flatnonzero(parent == node)
    return max(score_of, key=lambda node: score_of[node])


def split(distance: Distance, speakers: int, count: int | None = None, *, threshold: float = 0.0) -> np.ndarray:
    """Return labels [speaker] by Naito's plain clustering: keep halving the cluster with the largest sum of distances.

    It stops at `count` clusters, and leaves whole any cluster whose mean distance to its centre is within
    `threshold`. Clusters are numbered in the order of their centre speakers.
    """
    parts = _split(distance, np.arange(speakers), count or speakers, threshold)
    return Clusters(np.full(len(parts), ROOT), parts).labels


def tree(distance: Distance, speakers: int, branches: int = 5) -> Clusters:
    """Build Naito's tree: split into `branches` clusters, and so again each that has at least that many speakers."""
    members = _split(distance, np.arange(speakers), branches, 0.0)
    parent = [ROOT] * len(members)
    for node, group in enumerate(members):  # the list grows as it is read
        if len(group) < branches:
            continue
        parts = _split(distance, group, branches, 0.0)
        if len(parts) > 1:
            members += parts
            parent += [node] * len(parts)
    return Clusters(np.array(parent), members)


def kmeans(vectors: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """Cluster `vectors` [speaker, dim] by k-means, starting from randomly chosen speakers (Niyogi §3.7.2).

    The labels [speaker] run from 0 without gaps, so a cluster that empties is dropped.
    """
    vectors = vectors - vectors.mean(0)
    centres = np.random.default_rng(seed).permutation(vectors)[:count]
    labels = np.full(len(vectors), -1)
    for _ in range(_KMEANS_ITERATIONS):
        nearest = ((centres**2).sum(1) - 2 * vectors @ centres.T).argmin(1)
        if (nearest == labels).all():
            break
        used, labels = np.unique(nearest, return_inverse=True)
        member = labels == np.arange(len(used))[:, None]
        centres = member @ vectors / member.sum(1, keepdims=True)
    return labels


def complete_linkage(vectors: np.ndarray, count: int) -> np.ndarray:
    """Return labels [speaker] by joining, in turn, the clusters whose farthest members are nearest (Niyogi §3.7.2)."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(vectors) == 1:
        return np.zeros(1, int)
    return fcluster(linkage(vectors, "complete"), count, "maxclust") - 1


def mutual_information(first: np.ndarray, second: np.ndarray) -> float:
    """Return the bits that one labelling [speaker] tells about another (Niyogi Eqs. 3.6-3.8)."""
    rows = np.unique_inverse(first).inverse_indices
    columns = np.unique_inverse(second).inverse_indices
    pairs = rows * len(columns) + columns
    return max(0.0, _entropy(rows) + _entropy(columns) - _entropy(pairs))


def _entropy(labels: np.ndarray) -> float:
    p = np.unique_counts(labels).counts / len(labels)
    return float(-p @ np.log2(p))


class _Cluster(NamedTuple):
    total: float  # the sum of distances to the centre
    centre: int
    members: np.ndarray


def _split(distance: Distance, members: np.ndarray, count: int, threshold: float) -> list[np.ndarray]:
    """Split `members` as `split` describes, and return the members of each part."""
    total = distance(_candidates(members), members).sum(1).min() if threshold else np.inf
    waiting = [(-total, _Cluster(total, members[0], members))]  # a heap, with the largest total on top
    finished: list[_Cluster] = []
    while waiting and len(waiting) + len(finished) < count:
        _, widest = heapq.heappop(waiting)
        if len(widest.members) > 1 and widest.total > threshold * len(widest.members):
            for half in _halve(distance, widest.members):
                heapq.heappush(waiting, (-half.total, half))
        else:
            finished.append(widest)
    finished += [cluster for _, cluster in waiting]
    finished.sort(key=lambda cluster: cluster.centre)
    return [cluster.members for cluster in finished]


def _halve(distance: Distance, members: np.ndarray) -> list[_Cluster]:
    """Try every pair of candidates as centres, each member joining the nearer, and keep the lowest total."""
    candidates = _candidates(members)
    table = distance(candidates, members).astype(np.float32)
    totals = np.full((len(table), len(table)), np.inf)
    for a in range(len(table) - 1):
        totals[a, a + 1 :] = np.minimum(table[a], table[a + 1 :]).sum(1)
    pair = np.array(divmod(totals.argmin(), len(table)))
    side = table[pair].argmin(0)
    halves = []
    for half, centre in enumerate(pair):
        joins = side == half
        if joins.any():  # the second half is empty if all the members are alike
            halves.append(_Cluster(table[centre, joins].sum(), candidates[centre], members[joins]))
    return halves


def _candidates(members: np.ndarray) -> np.ndarray:
    """Return the members to try as centres: all of them, or a fixed sample of CANDIDATES."""
    if len(members) <= CANDIDATES:
        return members
    return np.sort(np.random.default_rng(0).choice(members, CANDIDATES, replace=False))
