"""Naito's system around a pooled HMnet: speakers' own HMnets, a model for each cluster, and tests of those models."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from tractwise.acoustics.spectra import RATE
from tractwise.corpus.cutting import cut_to_length
from tractwise.corpus.problems import Problem, as_problem, report_problems
from tractwise.corpus.records import Corpus, Source, Utterance
from tractwise.errors import TractwiseError
from tractwise.formats.audio import read_audio
from tractwise.hmm.hmnet import PLACEHOLDER, SPEECH
from tractwise.hmm.search_graph import SearchGraph, SearchSettings
from tractwise.jobs.labelling import script_of, with_phones
from tractwise.jobs.tract import tract
from tractwise.labelling.labels import visits
from tractwise.labelling.model import Model
from tractwise.parallel import parallel_map
from tractwise.scorers.cluster import ClusterModels, ClusterScorer, Phrase
from tractwise.scorers.gaussian import state_posteriors
from tractwise.scorers.speaker import Speaker
from tractwise.speakers.clustering import Clusters, Splitting
from tractwise.speakers.distances import bhattacharyya, controlled
from tractwise.speakers.length_clusters import LENGTHS, by_lengths, check_distance
from tractwise.speakers.statistics import Statistics
from tractwise.training.batches import Batch, Turn, seconds_of, too_short, turns
from tractwise.training.recipes import Stage

log = logging.getLogger("tractwise")


class Phrases:
    """A speaker's utterances, analysed once for all the cluster models that come from one pooled `model`."""

    def __init__(self, model: Model, utterances: Sequence[Utterance], *, by_words: bool = False) -> None:
        self.model, self.by_words = model, by_words
        self.utterances, self.sounds, self.problems = list[Utterance](), [], list[Problem]()
        for utterance in utterances:
            try:
                sound = model.sound(read_audio(utterance, RATE)[0])
                if not len(sound.loud):
                    raise too_short(utterance)
                self.utterances.append(utterance)
                self.sounds.append(sound._replace(samples=None))
            except (TractwiseError, OSError) as error:
                self.problems.append(as_problem(utterance.recording, error))
        self.xs = [model.scorer.gaussian.unadapted(sound).features for sound in self.sounds]

    def select(self, clusters: ClusterModels, *, transcribed: bool = True) -> int:
        """The cluster that suits these phrases best."""
        tasks = map(self._task, self.utterances) if transcribed else [self.model.phone_search] * len(self.xs)
        return clusters.select(list(map(Phrase, self.xs, tasks)), self.model.scorer.gaussian.frames_per_phone)

    def recognize(self, clusters: ClusterModels, node: int) -> Corpus:
        """The utterances with, as their `phone_text`, the phones that one cluster's model hears."""
        net, task, mixtures, heard = self.model.net, self.model.phone_search, clusters.mixtures(node), []
        for utterance, x in zip(self.utterances, self.xs, strict=True):
            path = Phrase(x, task).best_path(mixtures, self.model.scorer.gaussian.frames_per_phone)[1]
            edges, begins = visits(net, task, path)
            phones = [
                net.phones[net.centre[state]] for state in task.graph.state[path[edges[begins]]] if state >= SPEECH
            ]
            heard.append(
                replace(utterance, text=(), words=(), phones=(), phone_text=tuple(phones), source=Source.RECOGNIZED)
            )
        return Corpus(heard)

    def statistics(self, unit: np.ndarray) -> Statistics:
        """Baum-Welch statistics of each state's `unit`. A frequency warp may help to align, but stays in the frames."""
        model, settings, units = self.model.scorer.gaussian, self.model.settings, unit.max() + 1
        total = Statistics(np.zeros(units), *np.zeros((2, units, model.mixtures.gaussians.mean.shape[1])))
        cepstra = model.normalised_cepstra(Speaker(), self.sounds) if self.sounds else []
        for utterance, own, x in zip(self.utterances, cepstra, self.xs, strict=True):
            warped, task = model.features(own), self._task(utterance)
            beam = settings.first_pass_beam_share if task.free else settings.forced_beam
            found = state_posteriors(
                model.single_gaussians, warped, task, settings.acoustic_scale / model.frames_per_phone, beam
            )[1]
            total += Statistics.weighted(x, found.frame, unit[found.state], found.weight, units)
            if not len(found.frame):
                self.problems.append(as_problem(utterance.recording, too_short(utterance)))
        return total

    def _task(self, utterance: Utterance) -> SearchGraph:
        """Its transcript or, if the model cannot read most of that, any phones."""
        script = script_of(utterance, self.model.net.phones, self.model.lexicon, self.by_words)
        if 2 * script.plain.count(PLACEHOLDER) >= len(script.units):
            return self.model.phone_search
        return self.model.task(script)


class ClusterTrainer:
    """Makes cluster models of a pooled `model`. It hears the corpus once, as a cluster's statistics are sums.

    `lengths` is a table as `tract` gives it. The default is Naito's estimate from /a/ and /i/.
    """

    def __init__(
        self, model: Model, corpus: Corpus, lengths: pd.DataFrame | None = None, *, by_words: bool = False
    ) -> None:
        if model.scorer.gaussian.reference:
            raise TractwiseError("This model adapts to speakers by itself. Train one with the recipe naito1998.")
        if lengths is None:
            labelled = with_phones(corpus, model=model, lexicon=model.lexicon if by_words else None)
            try:
                lengths = tract(labelled, method="two-vowels")
            except TractwiseError:  # none of the labels is a known vowel
                lengths = pd.DataFrame(columns=["speaker", *LENGTHS["tract"], *LENGTHS["vtl"]])
        self.pooled, self.speakers = model, list(corpus.by_speaker())
        self.statistics, self.lengths = state_statistics(model, corpus, by_words=by_words), lengths

    def clusters(self, by: str = "tract", clusters: int = 5, *, tree: bool = False) -> Clusters:
        """As `cluster` makes them; members are places in `speakers`. A speaker without the lengths is in none."""
        check_distance(by)
        splitting = Splitting(None if tree else clusters, tree)
        if by == "acoustic":
            return splitting(bhattacharyya(controlled(self.statistics, self.statistics.total())), len(self.speakers))
        rows, found = by_lengths(self._lengths, by, splitting)
        return replace(found, members=[rows[members] for members in found.members])

    def fit(self, by: str = "tract", clusters: int = 5, *, tree: bool = False) -> Model:
        """The pooled model, with one for each cluster or node of the tree."""
        if not len(found := self.clusters(by, clusters, tree=tree)):
            raise TractwiseError("No speaker has tract lengths, for want of /a/ and /i/. Cluster by acoustic.")
        lengths = self._lengths[LENGTHS.get(by, LENGTHS["tract"])].to_numpy(float)
        return replace(
            self.pooled,
            scorer=ClusterScorer(self.pooled.scorer.gaussian, ClusterModels.fit(self.statistics, found, lengths)),
        )

    @property
    def _lengths(self) -> pd.DataFrame:
        return self.lengths.set_index("speaker").reindex(self.speakers)


def cluster_stage(by: str, clusters: int | None, tree: bool, *, by_words: bool) -> Stage:
    """The last stage of the recipe naito1998. Its settings are checked now, before any training."""
    check_distance(by)
    Splitting(clusters, tree)

    def stage(model: Model, batches: Sequence[Batch]) -> Model:
        corpus = Corpus([utterance for batch in batches for utterance in batch.utterances])
        if clusters == 1 or len(corpus.by_speaker()) == 1:
            return model
        trainer = ClusterTrainer(model, corpus, by_words=by_words)
        if by in LENGTHS and trainer.lengths["vtl_cm"].count() < max(2, len(trainer.speakers) / 2):
            log.warning("Too few speakers say both /a/ and /i/ for their lengths, so they are clustered acoustically.")
            return trainer.fit("acoustic", clusters or 5, tree=tree)
        return trainer.fit(by, clusters or 5, tree=tree)

    return Stage(f"clusters-{by}-{clusters}-{tree}", stage)


def state_statistics(model: Model, corpus: Corpus, *, by_words: bool = False, tied: bool = False) -> Statistics:
    """[speaker, state], in the order of `by_speaker`. If `tied`, each phone has three states whatever its context."""
    unit = model.net.monophone_state if tied else np.arange(len(model.net))
    number = {speaker: n for n, speaker in enumerate(corpus.by_speaker())}
    shares = list(turns(Corpus([piece for u in corpus.utterances for piece in cut_to_length(u, seconds_of(u))])))
    shape = len(number), unit.max() + 1, model.scorer.gaussian.mixtures.gaussians.mean.shape[1]
    own, problems = Statistics(np.zeros(shape[:2], np.float32), *np.zeros((2, *shape), np.float32)), []
    results = parallel_map(
        partial(_statistics, replace(model, scorer=model.scorer.gaussian, settings=SearchSettings()), by_words, unit),
        shares,
        "Speakers",
    )
    for turn, (found, trouble) in zip(shares, results, strict=True):
        for name in "count", "sum", "square":
            getattr(own, name)[number[turn.utterances[0].speaker]] += getattr(found, name)
        problems += trouble
    report_problems(problems, bool(own.count.any()))
    return own


def _statistics(model: Model, by_words: bool, unit: np.ndarray, turn: Turn) -> tuple[Statistics, list[Problem]]:
    phrases = Phrases(model, turn.utterances, by_words=by_words)
    return phrases.statistics(unit), phrases.problems
