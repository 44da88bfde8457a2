"""Clusters of speakers by the lengths of their vocal tracts, and a clustering as a column of a table."""

import numpy as np
import pandas as pd

from tractwise.errors import TractwiseError
from tractwise.speakers.clustering import Clusters, Splitting
from tractwise.speakers.distances import euclidean

LENGTH_COLUMNS = {"tract": ["oral_cm", "pharyngeal_cm"], "vtl": ["vtl_cm"]}  # the columns behind each choice of `--by`


def check_distance(by: str) -> None:
    """Raise an error unless `by` names a distance between speakers."""
    if by not in (*LENGTH_COLUMNS, "acoustic"):
        raise TractwiseError(f"--by is {by!r}. Choose tract, vtl or acoustic.")


def by_lengths(speakers: pd.DataFrame, by: str, splitting: Splitting) -> tuple[np.ndarray, Clusters]:
    """Cluster the rows of `speakers` that have lengths.

    Returns those rows' positions, the shortest tract first, and clusters whose members are places in that order.
    """
    lengths = speakers[LENGTH_COLUMNS[by]].to_numpy(float)
    shortest_first = np.lexsort([*lengths.T, lengths.sum(1)])  # missing lengths sort last
    measured = np.isfinite(lengths).all(1).sum()
    rows = shortest_first[:measured]
    return rows, splitting(euclidean(lengths[rows]), len(rows))


def tract_clusters(speakers: pd.DataFrame) -> pd.Series:
    """Return the default `cluster` column for a table of tract lengths."""
    rows, clusters = by_lengths(speakers, "tract", Splitting())
    return cluster_column(rows, clusters, len(speakers), tree=False).set_axis(speakers.index)


def cluster_column(rows: np.ndarray, clusters: Clusters, speakers: int, *, tree: bool) -> pd.Series:
    """Name each speaker's cluster: by a number from 1, or by its path in a `tree`. Speakers not in `rows` have none."""
    if tree:
        column = pd.Series(np.array(clusters.paths)[clusters.labels], rows, "string", "cluster")
    else:
        column = pd.Series(clusters.labels + 1, rows, "Int64", "cluster")
    return column.reindex(range(speakers))
