"""A first, coarse normalisation of spectra: a frequency warp (VTLN) and a linear transform for each speaker.

Spectra vary between speakers in more ways than a space learnt from a hundred of them can hold. Under the right warp,
a token of class c is taken as m_c + b + A m_c + e, where the speaker's bias b and matrix A are drawn towards zero.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tractwise.indexing import rows_of_each
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.arrays import TokenArrays
from tractwise.tokens.calibration import softmax
from tractwise.tokens.missing import regular_covariance

FEW_FEATURES = 12  # up to this many are formants or the like, whose variation the speaker space holds by itself
_TOKENS_FOR_TRANSFORM = 50  # the average speaker needs this many, or A would be mostly its prior
_RIDGE = 2.0  # the prior on A, which then explains about half of how a speaker's classes differ from everyone's
_SATURATION = 800  # tokens beyond which A grows no surer, as what is left is the speaker's habit and not noise
_WARP_EVIDENCE = 2  # a speaker's warps are weighed as if by this many tokens, so that neighbouring warps are mixed
_ROUNDS = 3  # between the warps and the model in training, and between the labels and the bias afterwards


class _WarpFit(NamedTuple):
    """How one speaker's tokens fit the model."""

    weights: np.ndarray  # of the warps, adding up to 1
    bias: np.ndarray  # b, [dim]
    label: np.ndarray  # each token's likeliest class under the best warp


@dataclass(frozen=True)
class Normaliser:
    """The model of the average speaker. Its arrays are in whitened units, in which e has unit variance."""

    whitener: np.ndarray  # from features to those units, [dim, dim]
    habit_share: np.ndarray  # the share of e's variance that repeats within one speaker's class, [dim]
    mean: np.ndarray  # m_c, [class, dim]
    mean_covariance: np.ndarray  # of m_c, over the training tokens
    bias_covariance: np.ndarray  # of b, over the training speakers
    log_prior: np.ndarray  # [class], up to a constant
    transforms: bool  # whether b and A are taken out; otherwise only the warp is applied

    @classmethod
    def fit(cls, tokens: TokenArrays, label: np.ndarray) -> Self | None:
        """Alternate between the model and the speakers' warps. Return None if there is nothing to normalise."""
        warps, count, dim = tokens.by_warp.shape
        enough_tokens = tokens.speakers > 1 and count >= _TOKENS_FOR_TRANSFORM * tokens.speakers
        transforms = dim > FEW_FEATURES and enough_tokens
        if warps == 1 and not transforms:
            return None
        model = cls._estimate(tokens.x, label, tokens.speaker, transforms)
        if warps == 1:
            return model
        prior_given_label = np.where(np.eye(label.max() + 1), 0, -np.inf)
        for _ in range(_ROUNDS):
            warp = np.empty(tokens.speakers, int)
            for s, rows in enumerate(rows_of_each(tokens.speaker)):
                fit = model._fit_warps(tokens.by_warp[:, rows], prior_given_label[label[rows]], rounds=1)
                warp[s] = fit.weights.argmax()
            warped = tokens.by_warp[warp[tokens.speaker], np.arange(count)]
            model = cls._estimate(warped, label, tokens.speaker, transforms)
        return model

    @classmethod
    def _estimate(cls, x: np.ndarray, label: np.ndarray, speaker: np.ndarray, transforms: bool) -> Self:
        """Estimate the model from tokens `x` [token, dim] that are already warped."""
        mean = _means(x, label)
        bias = _means(x - mean[label], speaker)
        residual = x - mean[label] - bias[speaker]
        whitener = np.linalg.inv(np.linalg.cholesky(regular_covariance(residual))).T

        # Turn the whitened axes so that the variance within one speaker's class is diagonal too.
        cell = np.unique_inverse(speaker * len(x) + label).inverse_indices
        repeats = max(len(x) - cell.max() - 1, 1)
        within_cell = regular_covariance(residual - _means(residual, cell)[cell]) * len(x) / repeats
        noise_share, axes = np.linalg.eigh(whitener.T @ within_cell @ whitener)
        whitener = (whitener @ axes).astype(np.float32)

        mean = mean @ whitener
        count = np.bincount(label)
        return cls(
            whitener,
            habit_share=(1 - noise_share).clip(1e-3),
            mean=mean,
            mean_covariance=(mean.T * count) @ mean / len(x),
            bias_covariance=regular_covariance(bias @ whitener),
            log_prior=np.log(count),
            transforms=transforms,
        )

    def __call__(
        self, tokens: TokenArrays, speaker_rows: list[np.ndarray], log_prior: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the normalised features [token, dim], and the index of each speaker's best warp [speaker].

        `speaker_rows` holds each speaker's rows, in the order in which to add them up. No labels are used, other than
        through `log_prior` [token, class] if it is given.
        """
        x = np.empty_like(tokens.x)
        warp = np.empty(tokens.speakers, int)
        unwhitener = np.linalg.inv(self.whitener)
        for s, rows in enumerate(speaker_rows):
            prior = self.log_prior if log_prior is None else log_prior[rows]
            by_warp = tokens.by_warp[:, rows]
            fit = self._fit_warps(by_warp, prior, _ROUNDS)
            warp[s] = fit.weights.argmax()
            x[rows] = np.tensordot(fit.weights, by_warp, 1)
            if self.transforms:
                whitened = np.nan_to_num(x[rows]) @ self.whitener - fit.bias
                label = self._class_scores(whitened - self._linear_part(whitened, fit.label), prior).argmax(1)
                x[rows] -= (fit.bias + self._linear_part(whitened, label)) @ unwhitener
        return x, warp

    def _class_scores(self, whitened: np.ndarray, log_prior: np.ndarray) -> np.ndarray:
        """Return log p(c)·p(x|c), [..., token, class], without the terms that are the same for every class."""
        return whitened @ self.mean.T + (log_prior - (self.mean**2).sum(1) / 2).astype(np.float32)

    def _fit_warps(self, by_warp: np.ndarray, log_prior: np.ndarray, rounds: int) -> _WarpFit:
        """Weigh the warps of one speaker's tokens [warp, token, dim], each with its own labels and bias.

        The labels are found afresh under every warp, since one class, once warped, may pass for another.
        """
        _, count, dim = by_warp.shape
        whitened = np.nan_to_num(by_warp).astype(np.float32) @ self.whitener
        # The posterior mean of b is the sum of the residuals, times this matrix.
        gain = np.linalg.solve(np.eye(dim) + count * self.bias_covariance, self.bias_covariance).astype(np.float32)
        bias = whitened.sum(1) @ gain / 2  # before there are labels, half of the speaker's mean is put down to them
        for _ in range(rounds):
            label = self._class_scores(whitened - bias[:, None], log_prior).argmax(2)
            residual = whitened - self.mean[label]
            residual_sum = residual.sum(1)
            bias = residual_sum @ gain

        label_score = np.broadcast_to(log_prior, (count, len(self.mean)))[np.arange(count), label].sum(1)
        squared_distance = np.einsum("wtd,wtd->w", residual, residual) - (residual_sum * bias).sum(1)
        log_likelihood = label_score - squared_distance / 2
        weights = softmax(log_likelihood * min(_WARP_EVIDENCE / count, 1))
        return _WarpFit(weights, weights @ bias, label[weights.argmax()])

    def _linear_part(self, whitened: np.ndarray, label: np.ndarray) -> np.ndarray:
        """Estimate one speaker's A, and return its effect [token, dim] on their tokens.

        Each output has its own ridge regression, and the larger its habit share, the weaker the ridge.
        """
        class_mean = self.mean[label]
        centred = class_mean - class_mean.mean(0)
        eigenvalues, axes = np.linalg.eigh(centred.T @ centred)
        ridge = _RIDGE * (1 + len(whitened) / _SATURATION) * np.trace(self.mean_covariance) / self.habit_share
        matrix = axes @ (axes.T @ centred.T @ (whitened - class_mean) / (eigenvalues[:, None] + ridge))
        return (whitened - whitened.mean(0)) @ matrix


def _means(x: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Return the mean [key, dim] of the rows of `x` that have each `key` [row]."""
    return Statistics.of(x, key, key.max() + 1).mean.astype(np.float32)
