"""Clipping, as a measure that gives a flag and no column."""

from collections.abc import Sequence

import numpy as np

from tractwise.corpus.flags import Flag
from tractwise.corpus.tokens import Token
from tractwise.measures.excerpts import Excerpt, cut_frames
from tractwise.measures.protocol import Evidence, Measurements

_FRAME = 320  # samples: the middle 20 ms of a token
_NEAR_FULL_SCALE = 0.01
_MOST_CLIPPED = 0.02  # the share of samples at full scale that one or two natural peaks can account for


class Clipping:
    """Flag the tokens whose samples reach full scale."""

    columns: dict[str, int] = {}
    shortest_s = 0.0

    def analyse(self, excerpts: Sequence[Excerpt]) -> Evidence:
        frames = cut_frames(excerpts, np.array([0.5]), _FRAME)[:, 0]
        at_full_scale = np.abs(np.abs(frames) - 1) < _NEAR_FULL_SCALE
        return {"clipped_share": at_full_scale.mean(axis=1)}

    def decide(self, tokens: Sequence[Token], evidence: Evidence) -> Measurements:
        return Measurements({}, {Flag.CLIPPED: evidence["clipped_share"] > _MOST_CLIPPED})
