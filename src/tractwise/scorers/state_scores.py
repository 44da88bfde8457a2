"""What every scorer hands to the search."""

from typing import NamedTuple

import numpy as np

from tractwise.hmm.graph import Graph


class StateScores(NamedTuple):
    """Scaled log scores `values` [frame, column], and a search graph whose `state` gives each node's column."""

    values: np.ndarray
    graph: Graph
