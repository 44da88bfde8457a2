"""Tokens that lack some features: leave those out of the density, or fill them in where a method needs them all."""

from collections.abc import Iterator

import numpy as np

from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.space import smooth_variances
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.columns import members
from tractwise.tokens.representatives import speaker_shifts

_TERMS = 500_000  # expanded at once, to stay in the cache


def patterns(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct masks [pattern, dim] of missing features, and each row's."""
    absent = np.isnan(x)
    if not absent.any():
        return absent[:1], np.zeros(len(x), np.int64)
    return np.unique(absent, axis=0, return_inverse=True)


def _alike(x: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    masks, pattern = patterns(x)
    return zip(masks, members(pattern), strict=True)


def log_density(gaussians: Gaussians, x: np.ndarray) -> np.ndarray:
    """[token, unit], of the features that each token has. Tokens run fastest in memory, for the sums over units."""
    scores = np.empty((len(x), len(gaussians.mean)), np.float32, order="F")
    if not np.isnan(x).any():
        step = max(_TERMS // gaussians.coefficients.shape[1], 1)
        for block in (slice(first, first + step) for first in range(0, len(x), step)):
            np.matmul(gaussians.coefficients, gaussians.expand(x[block]).T, out=scores.T[:, block])
        return scores
    for absent, rows in _alike(x):
        variance = gaussians.variance[:, ~absent]
        marginal = Gaussians(gaussians.mean[:, ~absent], variance[:, :, ~absent] if gaussians.full else variance)
        scores[rows] = log_density(marginal, x[rows][:, ~absent])
    return scores


def expected(x: np.ndarray, covariance: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
    """Centred rows, with each gap at its expectation given the rest of the row, or drawn at random around it."""
    if not np.isnan(x).any():
        return x
    filled, precision = np.nan_to_num(x), np.linalg.inv(covariance)
    for absent, rows in _alike(x):
        doubt = np.linalg.inv(precision[np.ix_(absent, absent)])
        guess = -filled[rows] @ precision[:, absent] @ doubt
        if rng:
            guess += rng.normal(size=guess.shape) @ np.linalg.cholesky(doubt).T
        filled[np.ix_(rows, absent)] = guess
    return filled


def completed(x: np.ndarray, label: np.ndarray, speaker: np.ndarray) -> np.ndarray:
    """Standardised training tokens, with gaps drawn given the class, the speaker and the rest of the row."""
    if not np.isnan(x).any():
        return x
    filled, shift, rng = np.nan_to_num(x), np.zeros_like(x), np.random.default_rng(0)
    for _ in range(10):  # stochastic EM
        centre = Statistics.of(filled - shift, label, label.max() + 1).mean[label]
        shift = speaker_shifts(filled - centre, speaker, leave_out=True)
        filled = centre + shift + expected(x - centre - shift, covariance_of(filled - centre - shift), rng)
    return filled.astype(x.dtype)


def covariance_of(centred: np.ndarray) -> np.ndarray:
    """A covariance matrix that can be inverted, however few the rows."""
    return smooth_variances((centred.T @ centred)[None].astype(float), np.array([len(centred)]), 1.0)[0]
