"""Features as the models want them: standardised, and projected if the user asks."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tractwise.errors import TractwiseError
from tractwise.speakers.projection import Projection, lda, pca
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.arrays import TokenArrays
from tractwise.tokens.missing import impute, impute_labelled, regular_covariance

PROJECTIONS = {"lda": lda, "pca": pca}


@dataclass(frozen=True)
class Preprocessing:
    """Subtract `centre` [dim], divide by `scale` [dim], and apply any `projection`.

    If there is a `covariance`, missing features are imputed from it, since a projection and a scikit-learn
    classifier need them all.
    """

    centre: np.ndarray
    scale: np.ndarray
    covariance: np.ndarray | None = None
    projection: Projection | None = None

    @classmethod
    def fit(
        cls,
        tokens: TokenArrays,
        label: np.ndarray,
        feature_names: Sequence[Hashable],
        *,
        projection: str | None,
        dimensions: int | None,
        always_impute: bool,
    ) -> tuple[Self, TokenArrays]:
        """Fit to the training tokens. Also return those tokens preprocessed, with their missing features imputed."""
        fitted = cls(*_centre_and_scale(tokens.x, feature_names))
        tokens = fitted(tokens)
        for x in tokens.by_warp:
            x[:] = impute_labelled(x, label, tokens.speaker)
        if projection or always_impute:
            fitted = replace(fitted, covariance=regular_covariance(tokens.x))
        if projection:
            project = _fit_projection(tokens.x, label, fitted.scale, projection, dimensions)
            fitted = replace(fitted, projection=project)
            tokens = tokens.with_features(project(tokens.by_warp))
        return fitted, tokens

    def __call__(self, tokens: TokenArrays) -> TokenArrays:
        """Return the tokens preprocessed."""
        by_warp = tokens.by_warp - self.centre.astype(tokens.x.dtype)
        by_warp /= self.scale.astype(by_warp.dtype)
        if self.covariance is not None:
            for x in by_warp:
                x[:] = impute(x, self.covariance)
        if self.projection:
            # In float32, the product would round a row differently according to its place among the others.
            by_warp = np.stack([self.projection(x.astype(float, copy=False)).astype(x.dtype) for x in by_warp])
        return tokens.with_features(by_warp)

    def to_user_units(self, x: np.ndarray) -> np.ndarray:
        """Undo the standardisation of `x` [token, dim]. Projected features stay as they are."""
        return x if self.projection else x * self.scale + self.centre


def _centre_and_scale(x: np.ndarray, names: Sequence[Hashable]) -> tuple[np.ndarray, np.ndarray]:
    """Return each feature's mean and standard deviation. A constant feature gets the scale 1."""
    centre, scale = np.empty((2, len(names)))
    for d, name in enumerate(names):
        values = x[:, d][~np.isnan(x[:, d])]
        if not len(values):
            raise TractwiseError(f"the feature {name!r} is missing from every training token; leave it out")
        centre[d] = values.mean(dtype=float)
        scale[d] = values.std(dtype=float)
    return centre, np.where(scale > 1e-10 * abs(centre), scale, 1.0)


def _fit_projection(
    x: np.ndarray, label: np.ndarray, scale: np.ndarray, name: str, dimensions: int | None
) -> Projection:
    """Fit a projection of standardised features `x`, whose outputs have variance 1. Constant outputs are dropped."""
    classes = label.max() + 1
    if not dimensions:
        dimensions = max(classes - 1, 1) if name == "lda" else x.shape[1]
    # Principal components are those of the features as given, not as standardised.
    unscaled = PROJECTIONS[name](Statistics.of(x * scale, label, classes, full=True), dimensions)
    matrix = scale[:, None] * unscaled.matrix
    deviation = (x @ matrix).std(0)
    if not deviation.any():
        raise TractwiseError(f"the features do not vary enough for {name}; give more tokens of each class")
    kept = deviation > 1e-8 * deviation.max()
    return Projection(np.zeros(x.shape[1]), matrix[:, kept] / deviation[kept], unscaled.share[kept])
