"""A first, coarse step for spectra: each speaker's frequency warp, and a linear map towards the average speaker.

Spectra vary between speakers in more ways than a space learnt from a hundred of them can hold. Under the right warp,
a token of class c is taken as m_c + b + A m_c + e, with the speaker's b and A drawn towards zero.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tractwise.speakers.statistics import Statistics
from tractwise.tokens.calibration import softmax
from tractwise.tokens.columns import Tokens, members
from tractwise.tokens.missing import covariance_of

_RIDGE = 2.0  # the prior: A explains about half of how a speaker's classes differ from everyone's
_PLENTY = 800  # tokens beyond which A grows no surer, as what is left is the speaker's habit and not noise


@dataclass(frozen=True)
class Normaliser:
    """After `whitener`, e has unit variance, of which a share `personal` [dim] repeats within a speaker's class.

    `mean` [class, dim], its covariance `spread`, and the covariance `shifts` of b are in those units.
    Unless `linear`, only the warp is applied.
    """

    whitener: np.ndarray
    personal: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    shifts: np.ndarray
    log_prior: np.ndarray
    linear: bool

    @classmethod
    def fit(cls, tokens: Tokens, label: np.ndarray) -> Self | None:
        """Alternate between the speakers' warps and the model. None if there are no warps, and little to map."""
        (warps, count, dim), speakers = tokens.versions.shape, tokens.speaker.max() + 1
        linear = dim > 12 and speakers > 1 and count >= 50 * speakers
        if warps == 1 and not linear:
            return None
        model, certain = cls._of(tokens.x, label, tokens.speaker, linear), np.where(np.eye(label.max() + 1), 0, -np.inf)
        for _ in range(3 if warps > 1 else 0):
            warp = [
                model._locate(tokens.versions[:, i], certain[label[i]], 1)[0].argmax() for i in members(tokens.speaker)
            ]
            model = cls._of(tokens.versions[np.take(warp, tokens.speaker), range(count)], label, tokens.speaker, linear)
        return model

    @classmethod
    def _of(cls, x: np.ndarray, label: np.ndarray, speaker: np.ndarray, linear: bool) -> Self:
        def means(values: np.ndarray, unit: np.ndarray) -> np.ndarray:
            return Statistics.of(values, unit, unit.max() + 1).mean.astype("f4")

        mean, cell = means(x, label), np.unique(speaker * len(x) + label, return_inverse=True)[1]
        shift = means(x - mean[label], speaker)
        rest = x - mean[label] - shift[speaker]
        whitener = np.linalg.inv(np.linalg.cholesky(covariance_of(rest))).T
        within = covariance_of(rest - means(rest, cell)[cell]) * len(x) / max(len(x) - cell.max() - 1, 1)
        share, axes = np.linalg.eigh(whitener.T @ within @ whitener)
        whitener, count = (whitener @ axes).astype("f4"), np.bincount(label)
        mean, shift = mean @ whitener, shift @ whitener
        spread = (mean.T * count) @ mean / len(x)
        return cls(whitener, (1 - share).clip(1e-3), mean, spread, covariance_of(shift), np.log(count), linear)

    def __call__(self, tokens: Tokens, log_prior: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The features [token, dim] and the index of each speaker's warp, given priors [token, class] if any."""
        x, warps, back = np.empty_like(tokens.x), [], np.linalg.inv(self.whitener)
        for rows in members(tokens.speaker):
            prior = self.log_prior if log_prior is None else log_prior[rows]
            weights, shift, label = self._locate(tokens.versions[:, rows], prior, 3)
            x[rows] = np.tensordot(weights, tokens.versions[:, rows], 1)
            if self.linear:
                u = np.nan_to_num(x[rows]) @ self.whitener - shift
                label = self._scores(u - self._bend(u, self.mean[label]), prior).argmax(1)
                x[rows] -= (shift + self._bend(u, self.mean[label])) @ back
            warps.append(weights.argmax())
        return x, np.array(warps)

    def _scores(self, u: np.ndarray, log_prior: np.ndarray) -> np.ndarray:
        """Log p(c)·p(u|c), [..., token, class], but for the term -|u|²/2."""
        return u @ self.mean.T + (log_prior - (self.mean**2).sum(1) / 2).astype("f4")

    def _locate(self, versions: np.ndarray, log_prior: np.ndarray, turns: int) -> tuple[np.ndarray, ...]:
        """For one speaker, a weight for each warp; b; and each token's likeliest class."""
        whitened, count = np.nan_to_num(versions).astype("f4") @ self.whitener, versions.shape[1]
        gain = np.linalg.solve(np.eye(len(self.shifts)) + count * self.shifts, self.shifts).astype("f4")
        shift = whitened.sum(1) @ gain / 2
        for _ in range(turns):  # under every warp, as one class warped may pass for another
            label = self._scores(whitened - shift[:, None], log_prior).argmax(2)
            total = (whitened - self.mean[label]).sum(1)
            shift = total @ gain
        rest, prior = whitened - self.mean[label], np.broadcast_to(log_prior, (count, len(self.mean)))
        fit = prior[range(count), label].sum(1) - (np.einsum("wtd,wtd->w", rest, rest) - (total * shift).sum(1)) / 2
        weights = softmax(fit * min(2 / count, 1))  # blunt, so that the mix lies between neighbouring warps
        return weights, weights @ shift, label[weights.argmax()]

    def _bend(self, u: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """A u for each token. A comes from a ridge regression for each output, the weaker the more personal that is."""
        centred = expected - expected.mean(0)
        size, axes = np.linalg.eigh(centred.T @ centred)
        ridge = _RIDGE * (1 + len(u) / _PLENTY) * np.trace(self.spread) / self.personal
        matrix = axes @ (axes.T @ centred.T @ (u - expected) / (size[:, None] + ridge))
        return (u - u.mean(0)) @ matrix
