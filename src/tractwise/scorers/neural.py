"""Scoring states with a network that is told the speaker's warp and mean spectrum, and may read an encoder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from tractwise.hmm.hmnet import PAUSE_STATES
from tractwise.hmm.search_graph import SearchGraph, SearchSettings
from tractwise.scorers import network
from tractwise.scorers.encoder import Encoder
from tractwise.scorers.gaussian import GaussianScorer
from tractwise.scorers.manners import lenient_scores
from tractwise.scorers.parts import Part, Parts, require
from tractwise.scorers.sound import Sound
from tractwise.scorers.speaker import Speaker
from tractwise.scorers.state_scores import StateScores
from tractwise.scorers.vtln import ReferenceSpeaker, VtlnStatistics, warped_cepstra

# A network that doubts a phone would rather call it a pause, so in alignment a loud pause has a cost.
NETWORK_SETTINGS = SearchSettings(
    acoustic_scale=0.4, phone_penalty=-0.7, pause_bonus=0.0, loud_pause_cost=0.5, departure_weight=1.0
)


@dataclass
class NetworkEvidence:
    """A speaker's sums for their warp and their mean spectrum."""

    vtln: VtlnStatistics = VtlnStatistics()
    spectrum_sums: np.ndarray | int = 0


@dataclass
class NetworkInput:
    """A sound with its speaker's `warp` and `spectrum_sums`. With no warp, the speaker is nobody in particular."""

    sound: Sound
    warp: float | None
    spectrum_sums: np.ndarray
    logits: np.ndarray | None = None  # kept once they are computed


@dataclass(frozen=True, eq=False)
class NetworkScorer:
    """The network's `weights` by name, and the pretrained `encoder` that they read, if any."""

    name: ClassVar[str] = "network"
    verifier: ClassVar[str] = "network"

    gaussian: GaussianScorer
    weights: Mapping[str, np.ndarray]
    encoder: Encoder | None = None

    @property
    def reference(self) -> ReferenceSpeaker:
        assert self.gaussian.reference
        return self.gaussian.reference

    def adapt(
        self, speaker: Speaker | None, sounds: Sequence[Sound], searches: Sequence[SearchGraph]
    ) -> list[NetworkInput]:
        sums = [network.spectrum_sums(sound.own_analysis) for sound in sounds]
        if speaker is None:
            return [NetworkInput(sound, None, own) for sound, own in zip(sounds, sums, strict=True)]
        evidence = speaker.evidence_as(NetworkEvidence, self.gaussian.fingerprint)
        evidence.vtln = self.reference.accumulate(evidence.vtln, warped_cepstra(sounds, "mel"))
        evidence.spectrum_sums = total = np.sum(sums, 0) + evidence.spectrum_sums
        speaker.warp, _ = self.reference.estimate(evidence.vtln)
        return [NetworkInput(sound, speaker.warp, total) for sound in sounds]

    def scores(self, prepared: NetworkInput, search: SearchGraph) -> StateScores:
        values = self.free_scores(prepared)
        if not search.free:
            values = lenient_scores(self.gaussian.net, values)
        values = values * np.float32(search.settings.acoustic_scale)
        search.score_placeholder(values)
        if not search.free:
            values[prepared.sound.loud, PAUSE_STATES] -= search.settings.loud_pause_cost
        return StateScores(values, search.graph)

    def free_scores(self, prepared: NetworkInput, *, slow: bool = False) -> np.ndarray:
        if slow and not self.encoder:  # at twice its speed, it is more like the speech that the network has heard
            mel = network.normalised_mel(prepared.sound.analysis[::2], prepared.warp or 1.0, prepared.spectrum_sums)
            return np.repeat(network.logits(self.weights, mel, prepared.warp), 2, axis=0)[: prepared.sound.frames]
        if prepared.logits is None:
            mel = network.normalised_mel(prepared.sound.analysis, prepared.warp or 1.0, prepared.spectrum_sums)
            encoded = None
            if self.encoder:
                assert prepared.sound.samples is not None
                encoded = self.encoder(prepared.sound.samples)
            prepared.logits = network.logits(self.weights, mel, prepared.warp, encoded)
        return prepared.logits

    def parts(self) -> dict[str, Part]:
        weights = {f"network/{name}": weight for name, weight in self.weights.items()}
        return self.gaussian.parts() | weights | (self.encoder.parts() if self.encoder else {})

    @classmethod
    def read(cls, parts: Parts) -> Self:
        gaussian = GaussianScorer.read(parts)
        require(gaussian.reference is not None and gaussian.features.front_end == "mel", "features/front_end")
        encoder = Encoder.read(parts) if "encoder/name" in parts else None
        widths = network.Widths(
            local=len(parts.array("network/local_bias", "local")),
            trunk=len(parts.array("network/up", "trunk", "up")),
            inner=len(parts.array("network/bias0", "inner")),
            joined=len(parts.array("network/states", "joined", "state")),
        )
        weights = {}
        for name, shape in network.weight_shapes(widths, encoder.width if encoder else 0, len(gaussian.net)).items():
            axes = [str(size) for size in shape]
            parts.sizes |= zip(axes, shape, strict=True)
            weights[name] = parts.array(f"network/{name}", *axes)
        return cls(gaussian, weights, encoder)
