"""Fundamental frequency, as a measure."""

from collections.abc import Sequence

import numpy as np

from tractwise.acoustics import pitch
from tractwise.corpus.flags import Flag
from tractwise.corpus.tokens import Token
from tractwise.measures.excerpts import Excerpt, cut_frames
from tractwise.measures.protocol import Evidence, Measurements, number_speakers, trusted

_SHARES = np.array([0.3, 0.5, 0.7])  # of a token's duration
_HIGH_PITCH_HZ = 350  # harmonics so far apart leave F1 ill defined


class Pitch:
    """The median f0 of the voiced ones among three frames of each token."""

    columns = {"f0": 1}
    shortest_s = 0.0

    def analyse(self, excerpts: Sequence[Excerpt]) -> Evidence:
        frames = cut_frames(excerpts, _SHARES, pitch.FRAME)
        candidates = pitch.pitch_candidates(frames.reshape(-1, pitch.FRAME))
        return {"candidates": candidates.reshape(len(frames), len(_SHARES), -1, 2)}

    def decide(self, tokens: Sequence[Token], evidence: Evidence) -> Measurements:
        f0 = pitch.choose_pitch(evidence["candidates"], number_speakers(tokens), trusted(tokens))
        return Measurements({"f0": f0}, {Flag.UNVOICED: np.isnan(f0), Flag.HIGH_PITCH: f0 > _HIGH_PITCH_HZ})
