"""A grammar made ready for the search, and the weights and beams that the search uses."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tractwise.hmm.grammar import Grammar
from tractwise.hmm.graph import Graph
from tractwise.hmm.hmnet import PLACEHOLDER, PLACEHOLDER_STATES, SPEECH, HMnet


@dataclass(frozen=True)
class SearchSettings:
    """The weights and beams of a search, which a model's file keeps. The defaults suit Gaussian mixtures.

    Penalties, costs and beams are natural log probabilities. A cost is paid at every frame.
    """

    acoustic_scale: float = 1.56  # of a whole phone's log likelihood for Gaussians, and of a frame's for a network
    duration_weight: float = 0.3  # of the log probabilities of staying in a state and of leaving it
    phone_penalty: float = -0.1  # for each recognised phone
    word_penalty: float = 1.0  # for each recognised word
    placeholder_cost: float = 0.7  # the placeholder scores this far below the best state of any phone
    pause_bonus: float = 0.08  # without it, phones take over more of the pauses beside them at each training stage
    loud_pause_cost: float = 0.0  # in alignment, for a pause at a frame that is as loud as speech
    departure_weight: float = 2.0  # of the costs of leaving a transcript, which a weaker model should do less readily
    phone_beam: float = 8.0
    word_beam: float = 14.0  # to which the log of the vocabulary's size is added
    forced_beam: float = 25.0
    first_pass_beam_share: float = 0.6  # the pass that estimates the speaker uses this much of the beam


class SearchGraph(NamedTuple):
    """A grammar with its graph of states. It is `free` if it allows any phones or words, not one transcript."""

    grammar: Grammar
    graph: Graph
    settings: SearchSettings
    beam: float
    free: bool

    @classmethod
    def of(cls, grammar: Grammar, net: HMnet, settings: SearchSettings, beam: float, *, free: bool = False) -> Self:
        """Expand `grammar` into the states of `net`."""
        return cls(grammar, Graph.of(grammar, net, settings.duration_weight), settings, beam, free)

    @property
    def has_placeholder(self) -> bool:
        return PLACEHOLDER in self.grammar.phone

    def score_placeholder(self, scores: np.ndarray) -> None:
        """Fill in the placeholder's columns of scaled `scores` [frame, state], so that it matches any speech."""
        if self.has_placeholder:
            best_phone = scores[:, SPEECH:].max(1, keepdims=True)
            scores[:, PLACEHOLDER_STATES] = best_phone - self.settings.placeholder_cost
