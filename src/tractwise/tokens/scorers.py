"""Any scikit-learn classifier behind the paradigms, such as the MLPs of Niyogi §3.8.2."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from tractwise.tokens.calibration import best_scale, held_out, softmax


@dataclass(frozen=True)
class Calibrated:
    """A fitted classifier whose log scores are multiplied by `scale`, so that they suit new speakers."""

    classifier: Any
    seen: np.ndarray
    classes: int
    scale: float = 1.0

    @classmethod
    def fit(cls, template: Any, x: np.ndarray, label: np.ndarray, classes: int, speaker: np.ndarray | None) -> Self:
        """Fit a copy of `template`. Given the tokens' speakers, calibrate it on some who were held out."""
        seen, scale = np.unique(label), 1.0
        if speaker is not None and len(seen) > 1:
            # Speakers are held out class by class where each has only one, as in the group network.
            by_class = len(np.unique(speaker * classes + label)) == len(np.unique(speaker))
            out = np.zeros(len(x), bool)
            for rows in [label == c for c in seen] if by_class else [~out]:
                out[rows] = next(iter(held_out(speaker[rows])), False)
            if out.any():
                scale = best_scale(cls.fit(template, x[~out], label[~out], classes, None).log(x[out]), label[out])
        return cls(clone(template).fit(x, label) if len(seen) > 1 else None, seen, classes, scale)

    def log(self, x: np.ndarray) -> np.ndarray:
        """Log probabilities, [token, class]."""
        if self.classifier is None:
            scores = np.zeros((len(x), 1))
        elif hasattr(self.classifier, "predict_proba"):
            scores = np.log(np.maximum(self.classifier.predict_proba(x), 1e-12))
        else:
            margin = self.classifier.decision_function(x)
            scores = margin if margin.ndim == 2 else np.column_stack([np.zeros(len(x)), margin])
        probabilities = np.full((len(x), self.classes), 1e-12)
        probabilities[:, self.seen] += softmax(self.scale * scores)
        return np.log(probabilities)


@dataclass(frozen=True)
class GroupClassifiers:
    """§3.8.2: a classifier for p(c|x,S_i) in each group, and one for p(S_i|x).

    Each group's is mixed with the `pooled` one, keeping a share `own` [group].
    """

    members: list[Calibrated]
    gate: Calibrated
    log_share: np.ndarray
    pooled: Calibrated | None
    own: np.ndarray

    @classmethod
    def fit(
        cls,
        template: Any,
        x: np.ndarray,
        label: np.ndarray,
        group: np.ndarray,
        speaker: np.ndarray,
        shrinkage: float,
        calibrate: bool,
    ) -> Self:
        """Fit copies of the scikit-learn classifier `template`."""
        classes, groups = label.max() + 1, group.max() + 1

        def fit(rows: Any, target: np.ndarray, count: int) -> Calibrated:
            return Calibrated.fit(template, x[rows], target[rows], count, speaker[rows] if calibrate else None)

        sizes = np.array([len(np.unique(speaker[group == i])) for i in range(groups)])
        return cls(
            [fit(group == i, label, classes) for i in range(groups)],
            fit(slice(None), group, groups),
            np.log(np.bincount(group) / len(group)),
            fit(slice(None), label, classes) if shrinkage and groups > 1 else None,
            sizes / (sizes + 20 * shrinkage),  # a classifier needs many more speakers than a mean does
        )

    def scores(self, x: np.ndarray) -> np.ndarray:
        """Eq. 3.17: log p(c|x,S_i)·p(S_i|x)/p(S_i), [token, group, class]."""
        scores = np.stack([member.log(x) for member in self.members], 1)
        if self.pooled:
            own = self.own[:, None]
            scores = np.logaddexp(scores + np.log(own), self.pooled.log(x)[:, None] + np.log1p(-own))
        return scores + (self.gate.log(x) - self.log_share)[:, :, None]
