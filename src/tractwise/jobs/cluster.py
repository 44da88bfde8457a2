"""Group speakers by the size of their vocal tracts, or by how they sound."""

import numpy as np
import pandas as pd

from tractwise.speakers import clustering
from tractwise.speakers.distances import Distance, euclidean

LENGTHS = {"tract": ["oral_cm", "pharyngeal_cm"], "vtl": ["vtl_cm"]}


def tract_clusters(
    speakers: pd.DataFrame, by: str = "tract", clusters: int | None = None, tree: bool = False
) -> pd.Series:
    """The `cluster` column for a table of tract lengths. Cluster 1 has the shortest; it is empty without a length."""
    known = speakers.reset_index(drop=True).dropna(subset=LENGTHS[by]).sort_values("vtl_cm", kind="stable")
    names = _names(euclidean(known[LENGTHS[by]].to_numpy(float)), len(known), clusters, tree) if len(known) else []
    column = pd.Series(names, known.index, "string" if tree else "Int64", "cluster")
    return column.reindex(range(len(speakers))).set_axis(speakers.index)


def _names(distance: Distance, speakers: int, clusters: int | None, tree: bool) -> np.ndarray:
    if tree:
        nodes = clustering.tree(distance, speakers)
        return np.array(nodes.paths)[nodes.labels]
    return clustering.split(distance, speakers, clusters or min(5, round(speakers**0.5))) + 1
