"""The simplest model of a speaker: one shift, added to all their tokens."""

import numpy as np

from tractwise.speakers.statistics import Statistics


def speaker_shifts(residual: np.ndarray, speaker: np.ndarray) -> np.ndarray:
    """Return each speaker's mean [speaker, dim] of `residual` [token, dim], drawn towards zero by one more token."""
    own = Statistics.of(residual, speaker, speaker.max() + 1)
    return own.sum / (own.count[:, None] + 1)


def leave_one_out_shifts(residual: np.ndarray, speaker: np.ndarray) -> np.ndarray:
    """Return for each token [token, dim] the shift that `speaker_shifts` finds from its speaker's other tokens."""
    own = Statistics.of(residual, speaker, speaker.max() + 1)
    return (own.sum[speaker] - residual) / own.count[speaker, None]
