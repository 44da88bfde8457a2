"""Missing features (NaN): marginalised out of a density, or imputed where a method needs them all."""

from collections.abc import Iterator

import numpy as np

from tractwise.indexing import rows_of_each
from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.shifts import leave_one_out_shifts
from tractwise.speakers.space import smooth_variances
from tractwise.speakers.statistics import Statistics

_TERMS_AT_ONCE = 250_000  # of expanded features, so that a block stays in the processor's cache
_IMPUTATION_ROUNDS = 10


def missing_patterns(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct masks [pattern, dim] of missing features in `x` [token, dim], and each token's pattern."""
    missing = np.isnan(x)
    if not missing.any():
        return missing[:1], np.zeros(len(x), np.int64)
    return np.unique(missing, axis=0, return_inverse=True)


def _rows_by_pattern(x: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    masks, pattern = missing_patterns(x)
    return zip(masks, rows_of_each(pattern), strict=True)


def marginal_log_density(gaussians: Gaussians, x: np.ndarray) -> np.ndarray:
    """Return the log density [token, unit] of the features that each token has.

    The result is float32, with tokens running fastest in memory, which makes sums over units fast. It is computed in
    float64, since a matrix product rounds a row differently according to its place among the others.
    """
    scores = np.empty((len(x), len(gaussians.mean)), np.float32, order="F")
    if not np.isnan(x).any():
        coefficients = gaussians.coefficients.astype(float)
        step = max(_TERMS_AT_ONCE // max(coefficients.shape), 1)
        for first in range(0, len(x), step):
            block = slice(first, first + step)
            scores.T[:, block] = coefficients @ gaussians.expand(x[block], float).T
        return scores
    for missing, rows in _rows_by_pattern(x):
        variance = gaussians.variance[:, ~missing]
        if gaussians.full:
            variance = variance[:, :, ~missing]
        marginal = Gaussians(gaussians.mean[:, ~missing], variance)
        scores[rows] = marginal_log_density(marginal, x[rows][:, ~missing])
    return scores


def impute(x: np.ndarray, covariance: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
    """Fill the gaps in centred Gaussian rows `x` [token, dim], given the rest of each row.

    A gap gets its conditional mean or, with `rng`, a draw from its conditional distribution.
    """
    if not np.isnan(x).any():
        return x
    filled = np.nan_to_num(x)
    precision = np.linalg.inv(covariance)
    for missing, rows in _rows_by_pattern(x):
        conditional_covariance = np.linalg.inv(precision[np.ix_(missing, missing)])
        values = -filled[rows] @ precision[:, missing] @ conditional_covariance
        if rng:
            values += rng.normal(size=values.shape) @ np.linalg.cholesky(conditional_covariance).T
        filled[np.ix_(rows, missing)] = values
    return filled


def impute_labelled(x: np.ndarray, label: np.ndarray, speaker: np.ndarray) -> np.ndarray:
    """Fill the gaps in standardised tokens by stochastic EM, given the class, the speaker and the rest of the row."""
    if not np.isnan(x).any():
        return x
    rng = np.random.default_rng(0)
    filled = np.nan_to_num(x)
    shift = np.zeros_like(x)
    for _ in range(_IMPUTATION_ROUNDS):
        class_mean = Statistics.of(filled - shift, label, label.max() + 1).mean[label]
        shift = leave_one_out_shifts(filled - class_mean, speaker)
        covariance = regular_covariance(filled - class_mean - shift)
        filled = class_mean + shift + impute(x - class_mean - shift, covariance, rng)
    return filled.astype(x.dtype)


def regular_covariance(centred: np.ndarray) -> np.ndarray:
    """Return a covariance matrix of `centred` [row, dim] that can be inverted, however few the rows."""
    scatter = (centred.T @ centred).astype(float)
    return smooth_variances(scatter[None], np.array([len(centred)]), smoothing=1.0)[0]
