"""Group speakers by the size of their vocal tracts, or by how they sound."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tractwise.corpus.records import Corpus
from tractwise.errors import TractwiseError, listing
from tractwise.formats.output import check_output, write_table
from tractwise.formats.read import is_table, read_corpus
from tractwise.formats.tables import read_table
from tractwise.jobs.options import command
from tractwise.speakers.clustering import Clusters, Splitting
from tractwise.speakers.distances import bhattacharyya, controlled, euclidean
from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.statistics import Statistics

LENGTHS = {"tract": ["oral_cm", "pharyngeal_cm"], "vtl": ["vtl_cm"]}
_FORMANTS = ["f1", "f2", "f3"]
_AMOUNT = 4  # observations of the average unit, against one of the pooled model

log = logging.getLogger("tractwise")


@command
def cluster(
    source: str | Path | Corpus | pd.DataFrame,
    output: str | Path | None = None,
    *,
    by: str = "tract",
    clusters: int | None = None,
    tree: bool = False,
    threshold: float | None = None,
    model: Any = None,
    lexicon: str | Path | None = None,
) -> pd.DataFrame:
    """`speaker` and `cluster` for a corpus, a table of vowels, or a table of lengths as `tract` writes it.

    Clusters are numbered from 1, the shortest tracts first. It is empty for a speaker of whom nothing was measured.

    Args:
        by: "tract" (oral and pharyngeal length), "vtl" (their sum), or "acoustic" (the Bhattacharyya distance between
            speakers' own HMnets or, for a table, between their vowels' formants).
        clusters: how many. The default is five, or fewer for few speakers.
        tree: split each cluster into five again, and name it by its path: `BC` is the third part of the second.
        threshold: split until each cluster's speakers are on average this near its centre.
    """
    check_distance(by)
    splitting = Splitting(clusters, tree, threshold)
    check_output(output, source, model, lexicon)
    if isinstance(source, str | Path) and not Path(source).expanduser().exists():
        raise TractwiseError(f"{source} does not exist. Give a CSV table or a corpus.")
    if by == "acoustic":
        names, rows, voices = _vowel_models(source) if is_table(source) else _hmnets(source, model, lexicon)
        found = splitting(bhattacharyya(voices), len(rows))
    else:
        lengths = _lengths(source, by, model, lexicon)
        names, (rows, found) = lengths["speaker"].tolist(), by_lengths(lengths, by, splitting)
    if not len(rows):
        raise TractwiseError("Nothing could be measured of any speaker. Check the audio, or the table's values.")
    table = pd.DataFrame({"speaker": names, "cluster": _column(rows, found, len(names), tree)})
    if left_out := table["speaker"][table["cluster"].isna()].tolist():
        log.warning("In no cluster, as nothing was measured: %s", listing(left_out))
    if clusters and len(found) < clusters and threshold is None:
        log.warning("There are only %d different speakers, so there are no more clusters than that.", len(found))
    if output is not None:
        write_table(table, output)
    return table


def tract_clusters(speakers: pd.DataFrame) -> pd.Series:
    """The default `cluster` column for a table of tract lengths."""
    return _column(*by_lengths(speakers, "tract", Splitting()), len(speakers), False).set_axis(speakers.index)


def check_distance(by: str) -> None:
    if by not in (*LENGTHS, "acoustic"):
        raise TractwiseError(f"--by is {by!r}. Choose tract, vtl or acoustic.")


def by_lengths(speakers: pd.DataFrame, by: str, splitting: Splitting) -> tuple[np.ndarray, Clusters]:
    """The rows that have lengths, the shortest first, and the clusters of those."""
    lengths = speakers[LENGTHS[by]].to_numpy(float)
    rows = np.lexsort([*lengths.T, lengths.sum(1)])[: np.isfinite(lengths).all(1).sum()]
    return rows, splitting(euclidean(lengths[rows]), len(rows))


def _column(rows: np.ndarray, found: Clusters, size: int, tree: bool) -> pd.Series:
    names = np.array(found.paths)[found.labels] if tree else found.labels + 1
    return pd.Series(names, rows, "string" if tree else "Int64", "cluster").reindex(range(size))


def _lengths(source: Any, by: str, model: Any, lexicon: str | Path | None) -> pd.DataFrame:
    if is_table(source):
        source = read_table(source, required=["speaker"], numeric=[*LENGTHS["tract"], "vtl_cm", *_FORMANTS, "f4"])
        if set(LENGTHS["tract"]) <= set(source) and "vtl_cm" not in source:
            source["vtl_cm"] = source["oral_cm"] + source["pharyngeal_cm"]
        if set(LENGTHS[by]) <= set(source):
            lengths = source[LENGTHS[by]].astype(float)
            lengths = lengths.where((lengths > 0) & np.isfinite(lengths))
            return lengths.groupby(source["speaker"], sort=False).mean().reset_index()
        if "vtl_cm" in source and "f1" not in source:
            raise TractwiseError("The table has no oral_cm and pharyngeal_cm. Cluster its vtl_cm with --by vtl.")
    from tractwise.jobs.tract import tract

    return tract(source, model=model, lexicon=lexicon)


def _vowel_models(source: Any) -> tuple[list[str], np.ndarray, Gaussians]:
    """The speakers, the numbers of those with data, and their Gaussians for the log of each formant of each vowel."""
    table = read_table(source, required=["speaker", "vowel", "f1", "f2"], numeric=_FORMANTS)
    speaker, names = pd.factorize(table["speaker"])
    hz = table.reindex(columns=_FORMANTS).to_numpy(float)
    token, formant = np.nonzero((hz > 0) & np.isfinite(hz) & (table["vowel"] != "").to_numpy()[:, None])
    if not len(token):
        raise TractwiseError("No row of the table has a vowel and a formant.")
    units, unit = np.unique(len(_FORMANTS) * pd.factorize(table["vowel"])[0][token] + formant, return_inverse=True)
    cell = np.arange(len(names) * len(units)).reshape(len(names), -1)
    own = Statistics.of(np.log(hz[token, formant])[:, None], cell[speaker[token], unit], cell.size)[cell]
    return list(names), *_voices(own)


def _hmnets(source: Any, model: Any, lexicon: str | Path | None) -> tuple[list[str], np.ndarray, Gaussians]:
    """Likewise for a corpus. A speaker visits few of a large model's states, so they are tied across contexts."""
    from tractwise.hmm.hmnet import SPEECH
    from tractwise.jobs.cluster_models import state_statistics
    from tractwise.labelling.model import load

    corpus, loaded = read_corpus(source), load(model, lexicon=lexicon)
    own = state_statistics(loaded, corpus, by_words=lexicon is not None, tied=True)
    return list(corpus.by_speaker()), *_voices(own[:, SPEECH:])


def _voices(own: Statistics) -> tuple[np.ndarray, Gaussians]:
    """Scale all speakers to one amount of speech, in place, or those who said little would resemble each other."""
    amount = own.count.mean(1)
    if not len(rows := np.flatnonzero(amount)):
        raise TractwiseError("No speech was found. Check the audio.")
    for part in own.count, own.sum, own.square:
        part.T[...] *= _AMOUNT / np.maximum(amount, 1e-10)
    voices = controlled(own, own.total())
    return rows, voices if len(rows) == len(amount) else voices[rows]
