"""What training says about its progress. Each stage logs at INFO, and each of its iterations at DEBUG."""

import logging
from typing import NamedTuple, Self

import numpy as np

from tractwise.hmm.mixtures import Mixtures, variance_floor
from tractwise.speakers.statistics import Statistics

log = logging.getLogger("tractwise")


class Update(NamedTuple):
    """What one re-estimation achieved. Log likelihoods are EM's auxiliary function, per frame."""

    frames: float
    log_likelihood: float
    gain: float
    gaussians: int
    floored_variances: int
    unvisited_gaussians: int

    @classmethod
    def of(cls, before: Mixtures, after: Mixtures, statistics: Statistics) -> Self:
        """Compare the mixtures `before` and `after` an update from `statistics` [Gaussian]."""
        frames = float(statistics.count.sum())
        old = before.expected_log_likelihood(statistics) / max(frames, 1)
        new = after.expected_log_likelihood(statistics) / max(frames, 1)
        unvisited = int(np.count_nonzero(statistics.count < 1))
        return cls(frames, new, new - old, len(after), floored_variances(after, statistics), unvisited)

    def __str__(self) -> str:
        return (
            f"log likelihood {self.log_likelihood:.3f} per frame over {self.frames:.0f} frames, gain {self.gain:.3f}; "
            f"{self.gaussians} Gaussians, {self.unvisited_gaussians} without data; "
            f"{self.floored_variances} variances floored"
        )


def floored_variances(mixtures: Mixtures, statistics: Statistics) -> int:
    """Count the variances that lie on the floor for the data in `statistics`."""
    floor = variance_floor(statistics.total())
    return int(np.count_nonzero(mixtures.gaussians.variance <= floor * 1.001))  # the margin allows for rounding


def log_iteration(stage: str, updates: list[Update]) -> None:
    """Log the latest of a stage's updates."""
    log.debug("%s, iteration %d: %s", stage, len(updates), updates[-1])


def log_stage(stage: str, updates: list[Update]) -> None:
    """Log where a stage ended, with the gain of all its updates together."""
    summary = updates[-1]._replace(gain=sum(update.gain for update in updates))
    log.info("%s, %d iterations: %s", stage, len(updates), summary)
