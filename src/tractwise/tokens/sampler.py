"""Label one speaker's tokens together, by Gibbs sampling of the labels and of the speaker.

A token of class c is m_c + W_c z + d_c + e, where m_c + W_c z comes from the speaker space. The speaker's habit d_c is
a random effect that all their tokens of that class share. It takes a share ρ of the variance S_c, and the token's own
noise e takes the rest. Habits are integrated out, and the noise has the heavy tails of Student's t.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tractwise.speakers.space import SpeakerSpace
from tractwise.tokens.arrays import SpeakerTokens
from tractwise.tokens.gibbs import MissingFeatures, Schedule, WhitenedModel, WhitenedTokens, run_chains
from tractwise.tokens.missing import missing_patterns

# Few tokens leave the speaker in doubt, which takes many short chains to cover. Many tokens need only one.
_TOKENS_OVER_ALL_CHAINS = 400
_MOST_CHAINS = 24


class Draws(NamedTuple):
    """The sampler's result: the labels' probabilities, and each draw's statistics for the posterior of z."""

    probabilities: np.ndarray  # [token, class]
    counts: np.ndarray  # effective counts, [draw, class]
    sums: np.ndarray  # of the whitened tokens, [draw, class, dim]


@dataclass(frozen=True)
class Sampler:
    """A speaker space with full covariances, and the settings under which tokens are labelled in it."""

    space: SpeakerSpace
    habit_share: float  # ρ
    acoustic_scale: float = 1.0  # multiplies the log densities, against the log priors
    # A speaker's unlabelled tokens are weighted down until they count as no more than this many for each class.
    # Otherwise the model's own errors, repeated in hundreds of tokens, would make it sure of a wrong speaker.
    max_count_per_class: float = np.inf

    @cached_property
    def whitener(self) -> np.ndarray:
        """The matrices [class, dim, dim] that turn each class's covariance into the identity."""
        return np.linalg.inv(np.linalg.cholesky(self.space.variance))

    @cached_property
    def whitened_space(self) -> SpeakerSpace:
        """The space after each class is centred and whitened."""
        mean = self.space.mean
        return SpeakerSpace(np.zeros_like(mean), self.whitener @ self.space.loading, np.ones_like(mean))

    @cached_property
    def without_speaker(self) -> "Sampler":
        """The sampler for tokens that each have another speaker: z is integrated out, and nothing is left to draw."""
        directions = self.space.directions
        anyone = self.space.gaussians(np.zeros(directions), np.eye(directions))
        no_loading = np.zeros((*anyone.mean.shape, 0))
        return Sampler(SpeakerSpace(anyone.mean, no_loading, anyone.variance), 0.0, self.acoustic_scale)

    @property
    def independent(self) -> bool:
        """Whether tokens tell nothing about each other, so that one call may hold those of many speakers."""
        return not self.space.directions and not self.habit_share

    def draw(self, tokens: SpeakerTokens, schedule: Schedule | None = None) -> Draws:
        """Sample the labels of one speaker's tokens, by default on the usual `schedule`."""
        count, classes = tokens.log_prior.shape
        known = np.isfinite(tokens.log_prior).sum(1) == 1
        whitened = WhitenedTokens(
            residual=self._whitened_residuals(tokens),
            log_prior=np.ascontiguousarray(tokens.log_prior, float),
            weight=np.where(known, 1.0, min(1.0, self.max_count_per_class * classes / count)),
            word_list=np.zeros(0) if tokens.word_list is None else tokens.word_list,
        )
        space = self.whitened_space
        model = WhitenedModel(space.loading, space.information, float(self.habit_share), float(self.acoustic_scale))
        return Draws(*run_chains(whitened, self._missing_features(tokens.x), model, schedule or self.schedule(tokens)))

    def schedule(self, tokens: SpeakerTokens, effort: float = 1.0) -> Schedule:
        """Decide how long to sample. `effort` scales the number of chains."""
        chains = int(np.clip(effort * _TOKENS_OVER_ALL_CHAINS / len(tokens.x), 1, _MOST_CHAINS))
        if tokens.word_list is not None:  # labels that compete for places mix slowly
            return Schedule(chains, burn_in=40, draws=20)
        if self.independent:  # one sweep is exact
            return Schedule(chains=1, burn_in=0, draws=1)
        return Schedule(chains, burn_in=6, draws=10)

    def speaker_posterior(self, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean [direction] and covariance of z, which includes the uncertainty of the labels."""
        z, covariance = self.whitened_space.posterior(draws.counts, draws.sums)
        deviation = z - z.mean(0)
        return z.mean(0), covariance.mean(0) + deviation.T @ deviation / len(z)

    def _whitened_residuals(self, tokens: SpeakerTokens) -> np.ndarray:
        """Return each token's offset from each class's mean, in that class's whitened units, [token, class, dim]."""
        classes, dim = self.space.mean.shape
        # A float32 product rounds a row according to its place. One speaker's tokens come in a fixed order, but
        # independent tokens come in any order and company.
        dtype = np.float64 if self.independent else np.float32
        all_whiteners = self.whitener.reshape(-1, dim).T.astype(dtype)
        whitened = np.nan_to_num(tokens.x).astype(dtype) @ all_whiteners
        residual = whitened.astype(np.float32, copy=False).reshape(-1, classes, dim)
        residual -= np.einsum("cde,ce->cd", self.whitener, self.space.mean).astype(np.float32)
        if tokens.context_shift is not None:
            residual -= (tokens.context_shift.swapaxes(0, 1) @ self.whitener.mT).swapaxes(0, 1)
        return residual

    def _missing_features(self, x: np.ndarray) -> MissingFeatures:
        """Find the directions that the missing features of `x` [token, dim] span in each class's whitened space."""
        classes, dim = self.space.mean.shape
        masks, pattern = missing_patterns(x)
        gaps = masks.sum(1)
        axes = np.zeros((len(masks), classes, gaps.max(), dim))
        log_jacobian = np.tile(np.log(np.einsum("cdd->cd", self.whitener)).sum(1), (len(masks), 1))
        for k in np.flatnonzero(gaps):
            q, r = np.linalg.qr(self.whitener[:, :, masks[k]])
            axes[k, :, : gaps[k]] = q.mT
            log_jacobian[k] -= np.log(abs(np.einsum("cdd->cd", r))).sum(1)
        return MissingFeatures(pattern, gaps, axes, log_jacobian)
