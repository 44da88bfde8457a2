"""Tokens as the models see them: arrays of numbers, with speakers and categories numbered from 0."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class TokenArrays:
    """The features, speakers and contexts of many tokens."""

    by_warp: np.ndarray  # the features under each frequency warp, [warp, token, dim], the unwarped first
    speaker: np.ndarray  # [token]
    context: np.ndarray  # the level of each context column, [token, column]; -1 is a level not seen in training

    @property
    def x(self) -> np.ndarray:
        """The unwarped features, [token, dim]."""
        return self.by_warp[0]

    @property
    def speakers(self) -> int:
        """The number of speakers."""
        return self.speaker.max() + 1

    def __len__(self) -> int:
        return len(self.speaker)

    def __getitem__(self, rows: np.ndarray) -> "TokenArrays":
        """Return some of the tokens, with their speakers numbered afresh in order of appearance."""
        speaker, _ = pd.factorize(self.speaker[rows])
        return TokenArrays(self.by_warp[:, rows], speaker, self.context[rows])

    def with_features(self, x: np.ndarray) -> "TokenArrays":
        """Return the same tokens with other features, [token, dim] or [warp, token, dim]."""
        return replace(self, by_warp=x if x.ndim == 3 else x[None])


class SpeakerTokens(NamedTuple):
    """One speaker's unlabelled tokens, and what is known of their labels before they are heard."""

    x: np.ndarray  # [token, dim], with NaN for a missing feature
    log_prior: np.ndarray  # [token, class]; a known label is the only finite entry of its row
    context_shift: np.ndarray | None = None  # what a token's context adds to each class's mean, [token, class, dim]
    word_list: np.ndarray | None = None  # counts [class], from which the labels are drawn without replacement
