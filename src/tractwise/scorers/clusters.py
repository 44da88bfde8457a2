"""An HMnet for each cluster of speakers, and the choice among them (Naito, Deng & Sagisaka 1998, §2.4 and §5.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from tractwise.errors import TractwiseError
from tractwise.hmm.mixtures import Mixtures
from tractwise.hmm.search import viterbi
from tractwise.scorers import decoding
from tractwise.scorers.decoding import Task
from tractwise.scorers.speaker import Speaker
from tractwise.speakers.clustering import ROOT, Clusters, descend
from tractwise.speakers.distances import controlled
from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.statistics import Statistics

if TYPE_CHECKING:
    from tractwise.labelling.model import Model

Phrase = tuple[np.ndarray, Task]  # features [frame, dim], and their transcript or, without one, any phones

PHRASES = 7  # that a cluster is selected on


@dataclass(frozen=True)
class ClusterModels:
    """Gaussians for the states of one HMnet: `mean` and `variance` are [node, state, dim].

    `parent` is as in `Clusters`. `lengths` is [node, 2], the mean oral and pharyngeal lengths of a node's speakers, or
    [node, 1] if they were clustered by the sum; it is 0 where unknown.
    """

    parent: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    lengths: np.ndarray

    @classmethod
    def fit(cls, speakers: Statistics, clusters: Clusters, lengths: np.ndarray) -> Self:
        """A Baum-Welch step from the pooled model, whose statistics [speaker, state] are added up within each node."""
        pooled, means, variances, centres = speakers.total(), [], [], []
        for members in clusters.members:
            gaussians, known = controlled(speakers[members].total()[None], pooled), np.isfinite(lengths[members])
            means.append(gaussians.mean[0])
            variances.append(gaussians.variance[0])
            centres.append(lengths[members].sum(0, where=known) / np.maximum(known.sum(0), 1))
        return cls(clusters.parent, np.array(means), np.array(variances), np.array(centres))

    def __len__(self) -> int:
        return len(self.parent)

    def mixtures(self, node: int) -> Mixtures:
        """A node's model."""
        states = self.mean.shape[1]
        return Mixtures(Gaussians(self.mean[node], self.variance[node]), np.ones(states), np.arange(states))

    def select(self, model: "Model", phrases: Sequence[Phrase]) -> int:
        """The node with the highest Viterbi likelihood, among the best child at each level of the tree."""

        def likelihood(node: int) -> float:
            mixtures = self.mixtures(node)
            totals = np.array([best_path(model, mixtures, phrase)[0] for phrase in phrases])
            return totals[np.isfinite(totals)].sum()  # a phrase with too few frames fits no node

        return descend(self.parent, lambda nodes: np.array([likelihood(node) for node in nodes]))

    def nearest(self, oral_cm: float, pharyngeal_cm: float) -> int:
        """The cluster of the nearest tracts, which one /a/ and one /i/ can tell. In a tree it is of the first level."""
        own = [oral_cm, pharyngeal_cm] if self.lengths.shape[1] == 2 else [oral_cm + pharyngeal_cm]
        if not np.isfinite(own).all():
            raise TractwiseError("A length is missing. Measure an /a/ and an /i/ of this speaker.")
        return int(np.where(self.parent == ROOT, np.linalg.norm(self.lengths - own, axis=1), np.inf).argmin())

    def choose(self, model: "Model", xs: Sequence[np.ndarray], tasks: Sequence[Task], speaker: Speaker) -> Mixtures:
        """The model for a speaker: of the cluster that they were given, or else of the best on their first phrases."""
        if speaker.cluster is None or 0 < len(speaker.phrases) < PHRASES:
            speaker.phrases = [*speaker.phrases, *zip(xs, tasks, strict=True)][:PHRASES]
            speaker.cluster = self.select(model, speaker.phrases)
        return self.mixtures(speaker.cluster)


def best_path(model: "Model", mixtures: Mixtures, phrase: Phrase) -> tuple[float, np.ndarray]:
    """The scaled Viterbi likelihood of a phrase under one cluster's `mixtures`, and its graph's node at each frame."""
    x, task = phrase
    graph, scores = decoding.scored(mixtures, x, task, decoding.SCALE / model.pace)
    return viterbi(graph, scores, task.beam)
