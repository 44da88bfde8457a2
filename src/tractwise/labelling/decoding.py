"""Searching a speaker's sounds: infer the speaker from all of them, then find each one's best path."""

from typing import NamedTuple

import numpy as np

from tractwise.hmm.search import viterbi
from tractwise.hmm.search_graph import SearchGraph
from tractwise.scorers.scorer import Input, Scorer


class BestPath(NamedTuple):
    """The result of one search. The path's own scores are `scores[frame, column[node]]`."""

    node: np.ndarray  # of the search's graph, at each frame; empty if the sound is too short for the graph
    scores: np.ndarray  # [frame, column], scaled
    column: np.ndarray  # [node]


def best_path(scorer: Scorer[Input], sound: Input, search: SearchGraph) -> BestPath:
    """Score a sound that `scorer.adapt` has prepared, and run Viterbi."""
    scores = scorer.scores(sound, search)
    _, node = viterbi(scores.graph, scores.values, search.beam)
    return BestPath(node, scores.values, scores.graph.state)
