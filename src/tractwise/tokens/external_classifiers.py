"""Any scikit-learn classifier in place of the Gaussians, such as the perceptrons of Niyogi §3.8.2."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from tractwise.tokens.calibration import best_scale, held_out_masks, softmax

_LEAST_PROBABILITY = 1e-12
_PRIOR_SPEAKERS = 20  # per unit of shrinkage: a classifier needs many more speakers than a mean does


@dataclass(frozen=True)
class CalibratedClassifier:
    """A fitted classifier whose log scores are multiplied by `scale`, so that its probabilities suit new speakers."""

    classifier: BaseEstimator | None  # None if the training tokens were all of one class
    seen_classes: np.ndarray
    classes: int
    scale: float = 1.0

    @classmethod
    def fit(
        cls, template: BaseEstimator, x: np.ndarray, label: np.ndarray, classes: int, *, speaker: np.ndarray | None
    ) -> Self:
        """Fit a copy of `template`. If each token's `speaker` is given, calibrate it on some who were held out."""
        seen = np.unique(label)
        if len(seen) < 2:
            return cls(None, seen, classes)
        scale = 1.0
        held_out = np.zeros(len(x), bool) if speaker is None else _hold_out(speaker, label, classes)
        if held_out.any():
            trial = cls.fit(template, x[~held_out], label[~held_out], classes, speaker=None)
            scale = best_scale(trial.log_probabilities(x[held_out]), label[held_out])
        return cls(clone(template).fit(x, label), seen, classes, scale)

    def log_probabilities(self, x: np.ndarray) -> np.ndarray:
        """Return log p(c|x), [token, class]."""
        if self.classifier is None:
            scores = np.zeros((len(x), 1))
        elif hasattr(self.classifier, "predict_proba"):
            scores = np.log(np.maximum(self.classifier.predict_proba(x), _LEAST_PROBABILITY))
        else:
            margin = self.classifier.decision_function(x)
            scores = margin if margin.ndim == 2 else np.column_stack([np.zeros(len(x)), margin])
        probabilities = np.full((len(x), self.classes), _LEAST_PROBABILITY)
        probabilities[:, self.seen_classes] += softmax(self.scale * scores)
        return np.log(probabilities)


def _hold_out(speaker: np.ndarray, label: np.ndarray, classes: int) -> np.ndarray:
    """Return a mask [token] of some speakers. If each has only one class, as for the gate, every class gives some."""
    one_class_each = len(np.unique(speaker * classes + label)) == len(np.unique(speaker))
    stratum = label if one_class_each else np.zeros_like(label)
    held_out = np.zeros(len(label), bool)
    for value in np.unique(stratum):
        masks = held_out_masks(speaker[stratum == value])
        if masks:
            held_out[stratum == value] = masks[0]
    return held_out


@dataclass(frozen=True)
class GroupClassifiers:
    """A mixture of experts (§3.8.2): a classifier for p(c|x,S_i) in each group, and a `gate` for p(S_i|x).

    If there is a `pooled` classifier, each expert is mixed with it, and keeps `own_share` [group] of the weight.
    """

    experts: list[CalibratedClassifier]
    gate: CalibratedClassifier
    log_token_share: np.ndarray  # log p(S_i) as the gate learnt it, [group]
    pooled: CalibratedClassifier | None
    own_share: np.ndarray

    @classmethod
    def fit(
        cls,
        template: BaseEstimator,
        x: np.ndarray,
        label: np.ndarray,
        group: np.ndarray,
        *,
        speaker: np.ndarray,
        shrinkage: float,
        calibrate: bool,
    ) -> Self:
        """Fit copies of the classifier `template` to tokens `x` [token, dim], each with a `label` and a `group`."""

        def fit_copy(target: np.ndarray, rows: np.ndarray | slice = slice(None)) -> CalibratedClassifier:
            return CalibratedClassifier.fit(
                template, x[rows], target[rows], target.max() + 1, speaker=speaker[rows] if calibrate else None
            )

        groups = group.max() + 1
        speakers_in_group = np.array([len(np.unique(speaker[group == i])) for i in range(groups)])
        return cls(
            experts=[fit_copy(label, group == i) for i in range(groups)],
            gate=fit_copy(group),
            log_token_share=np.log(np.bincount(group) / len(group)),
            pooled=fit_copy(label) if shrinkage and groups > 1 else None,
            own_share=speakers_in_group / (speakers_in_group + _PRIOR_SPEAKERS * shrinkage),
        )

    def scores(self, x: np.ndarray) -> np.ndarray:
        """Return Eq. 3.17: log p(c|x,S_i)·p(S_i|x)/p(S_i), [token, group, class]."""
        scores = np.stack([expert.log_probabilities(x) for expert in self.experts], 1)
        if self.pooled:
            share = self.own_share[:, None]
            scores = np.logaddexp(scores + np.log(share), self.pooled.log_probabilities(x)[:, None] + np.log1p(-share))
        return scores + (self.gate.log_probabilities(x) - self.log_token_share)[:, :, None]
