"""What aligning and recognising share: a model's parts, the best path through a sound, and its phone posteriors."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tractwise.hmm.grammar import phone_grammar
from tractwise.hmm.hmnet import PLACEHOLDER, HMnet
from tractwise.hmm.search import viterbi
from tractwise.hmm.search_graph import SearchGraph, SearchSettings
from tractwise.labelling.likeness import likeness
from tractwise.labelling.script import ScriptWriter
from tractwise.language.lexicon import Lexicon
from tractwise.scorers.features import Features
from tractwise.scorers.scorer import Input, Scorer
from tractwise.scorers.sound import Sound
from tractwise.scorers.state_scores import StateScores

_SLOW_VOWEL_S = 0.18  # the median vowel lasts half as long in running speech


@dataclass(frozen=True, repr=False, eq=False)
class Decoder:
    """All that a search needs."""

    scorer: Scorer
    bigram: np.ndarray  # log p(next phone | phone)
    lexicon: Lexicon = field(default_factory=Lexicon)
    settings: SearchSettings = SearchSettings()

    @property
    def net(self) -> HMnet:
        return self.scorer.gaussian.net

    @property
    def features(self) -> Features:
        return self.scorer.gaussian.features

    @cached_property
    def script_writer(self) -> ScriptWriter:
        return ScriptWriter(self.net.phones, self.lexicon)

    @cached_property
    def phone_search(self) -> SearchGraph:
        """The search for any phones, under the bigram."""
        grammar = phone_grammar(self.bigram, self.settings.phone_penalty)
        return SearchGraph.of(grammar, self.net, self.settings, self.settings.phone_beam, free=True)

    def sound(self, samples: np.ndarray) -> Sound:
        """Analyse samples at 16 kHz, and find where they hold speech."""
        return Sound.of(samples, self.features.front_end).with_speech_activity(self.features.front_end)

    def phone_posteriors(self, prepared: object) -> np.ndarray:
        """Return the posteriors [frame, phone] of a sound from `Scorer.adapt`, all states being equally likely."""
        posteriors = self._posteriors(self.scorer.free_scores(prepared))
        if likeness(self.net.phones).typical_vowel_frames(posteriors) * self.features.step >= _SLOW_VOWEL_S:
            return self._posteriors(self.scorer.free_scores(prepared, slow=True))
        return posteriors

    def _posteriors(self, scores: np.ndarray) -> np.ndarray:
        odds = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -60))
        phones = odds @ self._state_phones
        return phones / np.maximum(phones.sum(1, keepdims=True), 1e-30)

    @cached_property
    def _state_phones(self) -> np.ndarray:
        """[state, phone]: 1 for a state's own phone. The placeholder is no phone."""
        own = self.net.centre[:, None] == np.arange(len(self.net.phones))
        own[:, PLACEHOLDER] = False
        return own.astype(np.float32)


class BestPath(NamedTuple):
    """The result of one search. The path's own scores are `scores[frame, column[node]]`."""

    node: np.ndarray  # of the search's graph, at each frame; empty if the sound is too short for the graph
    scores: np.ndarray  # [frame, column], scaled
    column: np.ndarray  # [node]

    @classmethod
    def through(cls, scores: StateScores, search: SearchGraph) -> "BestPath":
        _, node = viterbi(scores.graph, scores.values, search.beam)
        return cls(node, scores.values, scores.graph.state)


def best_path(scorer: Scorer[Input], sound: Input, search: SearchGraph) -> BestPath:
    """Score a sound that `scorer.adapt` has prepared, and run Viterbi."""
    return BestPath.through(scorer.scores(sound, search), search)
