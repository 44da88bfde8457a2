"""Training an HMnet for each cluster of speakers from a pooled one (Naito, Deng & Sagisaka 1998, §5)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from tractwise.anatomy.lengths import from_two_vowels
from tractwise.corpus.records import Corpus
from tractwise.errors import TractwiseError, listing
from tractwise.labelling.corpus import label_corpus
from tractwise.labelling.model import Model
from tractwise.measures.vowel_table import measure_vowels
from tractwise.measures.vowels import vowel_tokens
from tractwise.scorers.cluster import ClusterModels, ClusterScorer
from tractwise.speakers.clustering import Clusters, Splitting
from tractwise.speakers.distances import bhattacharyya, controlled
from tractwise.speakers.length_clusters import LENGTH_COLUMNS, by_lengths, check_distance
from tractwise.training.batches import Batch
from tractwise.training.diagnostics import log
from tractwise.training.speaker_statistics import state_statistics

_CLUSTERS = 5  # by default, as in the paper's figures


class ClusterTrainer:
    """Makes cluster models from a pooled `model`. It reads the corpus once, as a cluster's statistics are sums.

    `lengths` is a table as `tract` gives it. The default is Naito's estimate from /a/ and /i/. With `by_words`, words
    are preferred to a phone transcript.
    """

    def __init__(
        self, model: Model, corpus: Corpus, lengths: pd.DataFrame | None = None, *, by_words: bool = False
    ) -> None:
        if model.scorer.gaussian.reference:
            raise TractwiseError("This model adapts to speakers by itself. Train one with the recipe naito1998.")
        self.pooled = model
        self.speakers = corpus.speaker_names()
        self.lengths = _two_vowel_lengths(model, corpus, by_words) if lengths is None else lengths
        self.statistics = state_statistics(model, corpus, by_words=by_words)  # [speaker, state]

    def clusters(self, by: str = "tract", clusters: int = _CLUSTERS, *, tree: bool = False) -> Clusters:
        """Cluster the speakers as `cluster` does. Members are places in `speakers`; one without lengths is in none."""
        check_distance(by)
        splitting = Splitting(None if tree else clusters, tree)
        if by == "acoustic":
            own_models = controlled(self.statistics, self.statistics.total())
            return splitting(bhattacharyya(own_models), len(self.speakers))
        measured, found = by_lengths(self._lengths_by_speaker(), by, splitting)
        return replace(found, members=[measured[members] for members in found.members])

    def fit(self, by: str = "tract", clusters: int = _CLUSTERS, *, tree: bool = False) -> Model:
        """Return the pooled model together with one for each cluster, or for each node of the tree."""
        found = self.clusters(by, clusters, tree=tree)
        if not len(found):
            raise TractwiseError("No speaker has tract lengths, for want of /a/ and /i/. Cluster by acoustic.")
        lengths = self._lengths_by_speaker()[LENGTH_COLUMNS.get(by, LENGTH_COLUMNS["tract"])].to_numpy(float)
        models = ClusterModels.fit(self.statistics, found, lengths)
        log.info("Cluster models: %d by %s, from %d speakers", len(models), by, len(self.speakers))
        return replace(self.pooled, scorer=ClusterScorer(self.pooled.scorer.gaussian, models))

    def _lengths_by_speaker(self) -> pd.DataFrame:
        return self.lengths.set_index("speaker").reindex(self.speakers)


@dataclass(frozen=True)
class Clustering:
    """The last stage of a recipe that has clusters. Its options are checked when it is made, before any training."""

    by: str
    clusters: int | None
    tree: bool
    by_words: bool

    def __post_init__(self) -> None:
        check_distance(self.by)
        Splitting(self.clusters, self.tree)

    def __call__(self, model: Model, batches: Sequence[Batch]) -> Model:
        corpus = Corpus([utterance for batch in batches for utterance in batch.utterances])
        if self.clusters == 1 or len(corpus.speaker_names()) == 1:
            return model
        trainer = ClusterTrainer(model, corpus, by_words=self.by_words)
        by = self.by
        enough = max(2, len(trainer.speakers) / 2)
        if by in LENGTH_COLUMNS and trainer.lengths["vtl_cm"].count() < enough:
            log.warning("Too few speakers say both /a/ and /i/ for their lengths, so they are clustered acoustically.")
            by = "acoustic"
        return trainer.fit(by, self.clusters or _CLUSTERS, tree=self.tree)


def _two_vowel_lengths(model: Model, corpus: Corpus, by_words: bool) -> pd.DataFrame:
    """Each speaker's lengths, to the three decimals that `tract` gives."""
    labelled = label_corpus(corpus, model, by_words=by_words)
    try:
        vowels = vowel_tokens(labelled)
    except TractwiseError:  # none of the labels is a known vowel
        return pd.DataFrame(columns=["speaker", *LENGTH_COLUMNS["tract"], *LENGTH_COLUMNS["vtl"]])
    lengths = from_two_vowels(measure_vowels(vowels).table).round(3)
    measured = set(lengths.speaker[lengths.vtl_cm.notna()])
    without_length = [speaker for speaker in corpus.speaker_names() if speaker not in measured]
    if without_length:
        log.warning("No length for %s: it needs F1-F3 of both /a/ and /i/.", listing(without_length))
    return lengths
