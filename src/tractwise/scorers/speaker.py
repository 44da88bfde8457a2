"""What a model has inferred of one speaker."""

from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from tractwise.errors import TractwiseError

Sums = TypeVar("Sums")  # one kind of scorer's evidence


@dataclass
class Speaker:
    """What a model believes of one speaker. Pass the same one with each utterance, and it sharpens.

    Attributes:
        warp: their frequencies over the reference speaker's.
        z, covariance: their place in the speaker space and its posterior covariance, if the model has a space.
        cluster: the number of their cluster, if the model has clusters.
        evidence: the sums from which the model's scorer inferred these. Only that scorer reads them.
        model_fingerprint: tells which model gathered the evidence.
    """

    warp: float = 1.0
    z: np.ndarray | None = None
    covariance: np.ndarray | None = field(default=None, repr=False)
    cluster: int | None = field(default=None, repr=False)
    evidence: object = field(default=None, repr=False)
    model_fingerprint: int | None = field(default=None, repr=False)

    def evidence_as(self, kind: type[Sums], model_fingerprint: int) -> Sums:
        """Return the evidence, which starts as an empty `kind`. Another model's sums would mislead, and are refused."""
        if self.evidence is None:
            self.evidence = kind()
            self.model_fingerprint = model_fingerprint
        if not isinstance(self.evidence, kind) or model_fingerprint != self.model_fingerprint:
            raise TractwiseError("This Speaker belongs to another model. Make a new Speaker for each model.")
        return self.evidence
