"""Choose each speaker's frequency warp, without labels, from tokens measured under several."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tractwise.speakers.statistics import Statistics
from tractwise.tokens.columns import Tokens
from tractwise.tokens.missing import covariance_of


@dataclass(frozen=True)
class Warps:
    """A mixture of the classes with one covariance (so `mean` is whitened), and the log prior of each warp."""

    whitener: np.ndarray
    mean: np.ndarray
    log_share: np.ndarray
    log_prior: np.ndarray

    @classmethod
    def fit(cls, tokens: Tokens, label: np.ndarray) -> Self:
        """Alternate between the speakers' warps and the mixture of their warped tokens."""
        warps, chosen = len(tokens.versions), np.zeros(tokens.speaker.max() + 1, int)
        for turn in range(0 if warps > 1 else 3, 4):
            x = warped(tokens, chosen)
            classes = Statistics.of(x, label, label.max() + 1)
            whitener = np.linalg.inv(np.linalg.cholesky(covariance_of(x - classes.mean[label]))).T
            log_prior = np.log(np.bincount(chosen, minlength=warps) + 1.0) * (turn > 0)
            model = cls(whitener.astype("f4"), (classes.mean @ whitener).astype("f4"), np.log(classes.count), log_prior)
            if turn < 3:
                chosen = model.choose(tokens)
        return model

    def choose(self, tokens: Tokens) -> np.ndarray:
        """The index of each speaker's likeliest warp."""
        if len(self.log_prior) == 1:
            return np.zeros(tokens.speaker.max() + 1, int)
        constant = (self.log_share - (self.mean**2).sum(1) / 2).astype("f4")[:, None]
        fits = []
        for version in tokens.versions:
            u = np.nan_to_num(version) @ self.whitener
            scores = self.mean @ u.T + constant
            top = scores.max(0)
            fit = top + np.log(np.exp(np.maximum(scores - top, -50)).sum(0)) - np.einsum("td,td->t", u, u) / 2
            fits.append(np.bincount(tokens.speaker, fit))
        return (np.column_stack(fits) + self.log_prior).argmax(1)


def warped(tokens: Tokens, chosen: np.ndarray) -> np.ndarray:
    """Each token's features under its speaker's warp."""
    return tokens.versions[chosen[tokens.speaker], np.arange(len(tokens))]
