"""Features as the models want them: centred, of unit scale, and projected if asked."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tractwise.errors import TractwiseError
from tractwise.speakers.projection import Projection, lda, pca
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.columns import Tokens
from tractwise.tokens.missing import completed, covariance_of, expected

PROJECTIONS = {"lda": lda, "pca": pca}


@dataclass(frozen=True)
class Preparation:
    """`covariance` is there when gaps must be filled: a projection or a scikit-learn scorer needs every feature."""

    centre: np.ndarray
    scale: np.ndarray
    covariance: np.ndarray | None = None
    projection: Projection | None = None

    @classmethod
    def fit(
        cls, tokens: Tokens, label: np.ndarray, names: list[Any], projection: str | None, size: int | None, fill: bool
    ) -> tuple[Self, Tokens]:
        """The preparation, and the training tokens after it, with no gaps."""
        values = [column[~np.isnan(column)] for column in tokens.x.T]
        for name, column in zip(names, values, strict=True):
            if not len(column):
                raise TractwiseError(f"the feature {name!r} is missing from every training token; leave it out")
        centre, scale = np.array([(column.mean(dtype=float), column.std(dtype=float)) for column in values]).T
        plain = cls(centre, np.where(scale > 1e-10 * abs(centre), scale, 1.0))
        tokens = plain(tokens)
        for version in tokens.versions:
            version[:] = completed(version, label, tokens.speaker)
        if not projection:
            return replace(plain, covariance=covariance_of(tokens.x) if fill else None), tokens
        # Principal components are those of the features as given, not as standardised.
        statistics = Statistics.of(tokens.x * plain.scale, label, label.max() + 1, full=True)
        found = PROJECTIONS[projection](
            statistics, size or (max(label.max(), 1) if projection == "lda" else len(names))
        )
        matrix = plain.scale[:, None] * found.matrix
        spread = (tokens.x @ matrix).std(0)
        if not spread.any():
            raise TractwiseError(f"the features do not vary enough for {projection}; give more tokens of each class")
        kept = spread > 1e-8 * spread.max()
        found = Projection(np.zeros(len(names)), matrix[:, kept] / spread[kept], found.share[kept])
        ready = replace(plain, covariance=covariance_of(tokens.x), projection=found)
        return ready, tokens.holding(found(tokens.versions))

    def __call__(self, tokens: Tokens) -> Tokens:
        versions = tokens.versions - self.centre.astype(tokens.x.dtype)
        versions /= self.scale.astype(versions.dtype)
        if self.covariance is not None:
            for version in versions:
                version[:] = expected(version, self.covariance)
        return tokens.holding(self.projection(versions) if self.projection else versions)

    def undo(self, x: np.ndarray) -> np.ndarray:
        """Back to the user's units, unless the features were projected."""
        return x if self.projection else x * self.scale + self.centre
