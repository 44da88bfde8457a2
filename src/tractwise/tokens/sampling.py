"""Label one speaker's tokens together, by Gibbs sampling of the labels and of the speaker.

A token of class c is m_c + W_c z + d_c + e. The speaker's habit d_c, shared by their tokens of that class, takes a
share ρ of the variance S_c, and the token's own noise e the rest. Habits are integrated out, and tails are Student's.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numba
import numpy as np

from tractwise.speakers.space import SpeakerSpace
from tractwise.tokens.missing import patterns

FREEDOM = 8.0  # Student's ν: a mistracked token hardly moves its speaker
SLACK = 0.01  # the odds, against a free place, of a token going to a class that the word list has filled


class Draws(NamedTuple):
    """Class probabilities [token, class], and each draw's counts [draw, class] and whitened sums [draw, class, dim]."""

    probabilities: np.ndarray
    counts: np.ndarray
    totals: np.ndarray


@dataclass(frozen=True)
class Sampler:
    """`habit` is ρ. `sharpness` scales the log densities. A speaker's tokens weigh as `worth` a class at most."""

    space: SpeakerSpace
    habit: float
    sharpness: float = 1.0
    worth: float = np.inf

    @cached_property
    def whitener(self) -> np.ndarray:
        """[class, dim, dim]: turns each class's variance into the identity."""
        return np.linalg.inv(np.linalg.cholesky(self.space.variance))

    @cached_property
    def white(self) -> SpeakerSpace:
        """The space after each class is centred and whitened."""
        mean = self.space.mean
        return SpeakerSpace(np.zeros_like(mean), self.whitener @ self.space.loading, np.ones_like(mean))

    @cached_property
    def alone(self) -> "Sampler":
        """The sampler for tokens of unrelated speakers: z is integrated out, and nothing is left to draw."""
        size = self.space.directions
        anyone = self.space.gaussians(np.zeros(size), np.eye(size))
        return Sampler(SpeakerSpace(anyone.mean, np.zeros((*anyone.mean.shape, 0)), anyone.variance), 0, self.sharpness)

    def draw(
        self,
        x: np.ndarray,
        log_prior: np.ndarray,
        *,
        shift: np.ndarray | None = None,
        places: np.ndarray | None = None,
        effort: float = 1.0,
    ) -> Draws:
        """Sample for tokens `x` [token, dim], with priors [token, class] and means moved by `shift`.

        `places` [class] is a word list: the labels are drawn from it without replacement.
        """
        (classes, dim), whitener = self.space.mean.shape, self.whitener
        u = (np.nan_to_num(x).astype("f4") @ whitener.reshape(-1, dim).T.astype("f4")).reshape(len(x), classes, dim)
        u -= np.einsum("cde,ce->cd", whitener, self.space.mean).astype("f4")
        if shift is not None:
            u -= (shift.swapaxes(0, 1) @ whitener.mT).swapaxes(0, 1)
        # A missing feature is a direction, in each class's whitened space, along which distance does not count.
        masks, pattern = patterns(x)
        gaps = np.zeros((len(masks), classes, masks.sum(1).max(), dim))
        volume = np.tile(np.log(np.einsum("cdd->cd", whitener)).sum(1), (len(masks), 1))
        for k in np.flatnonzero(masks.any(1)):
            q, r = np.linalg.qr(whitener[:, :, masks[k]])
            gaps[k, :, : q.shape[2]] = q.mT
            volume[k] -= np.log(abs(np.einsum("cdd->cd", r))).sum(1)
        # Few tokens leave the speaker in doubt, which takes many short chains to cover; many tokens need one.
        chains, warm, kept = int(np.clip(effort * 400 / len(x), 1, 24)), 6, 10
        if places is not None:
            warm, kept = 40, 20
        elif not self.space.directions and not self.habit:
            chains, warm, kept = 1, 0, 1
        certain = np.isfinite(log_prior).sum(1) == 1
        weight = np.where(certain, 1.0, min(1.0, self.worth * classes / len(x)))
        tokens = u, np.ascontiguousarray(log_prior, float), weight, pattern, gaps, masks.sum(1), volume
        model = self.white.loading, self.white.information, float(self.habit), float(self.sharpness)
        return Draws(*_gibbs(*tokens, *model, np.zeros(0) if places is None else places, chains, warm, kept))

    def speaker(self, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean and covariance of z, doubt about the labels included."""
        z, covariance = self.white.posterior(draws.counts, draws.totals)
        spread = z - z.mean(0)
        return z.mean(0), covariance.mean(0) + spread.T @ spread / len(z)


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "arcp"}, error_model="numpy")
def _gibbs(
    u: np.ndarray,
    log_prior: np.ndarray,
    weight: np.ndarray,
    pattern: np.ndarray,
    gaps: np.ndarray,
    lacking: np.ndarray,
    volume: np.ndarray,
    loading: np.ndarray,
    information: np.ndarray,
    habit: float,
    sharpness: float,
    places: np.ndarray,
    chains: int,
    warm: int,
    kept: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    np.random.seed(0)  # noqa: NPY002 (numba's own generator, one per thread)
    (tokens, classes, dim), size = u.shape, loading.shape[2]
    probabilities = np.zeros((tokens, classes))
    counts, totals = np.zeros((chains * kept, classes)), np.zeros((chains * kept, classes, dim))
    # Per class: the tokens in it, their weight and weighted sum, W_c z, and where its next token is expected.
    taken, n, total = np.zeros(classes), np.zeros(classes), np.zeros((classes, dim))
    shift, centre = np.zeros((classes, dim)), np.zeros((classes, dim))
    spread, log_spread = np.zeros(classes), np.zeros(classes)
    label, mass, value = np.zeros(tokens, np.int64), np.zeros(tokens), np.zeros((tokens, dim))
    z, p, distance = np.zeros(size), np.zeros(classes), np.zeros(classes)

    def expect(c: int) -> None:
        pull = habit / (1 - habit + habit * n[c])
        spread[c] = (1 - habit) * (1 + pull)
        log_spread[c] = np.log(spread[c])
        for d in range(dim):
            centre[c, d] = shift[c, d] + pull * (total[c, d] - n[c] * shift[c, d])

    def move(j: int, sign: float) -> None:
        c = label[j]
        taken[c] += sign
        n[c] += sign * mass[j]
        for d in range(dim):
            total[c, d] += sign * mass[j] * value[j, d]
        expect(c)

    def along(j: int, c: int, gap: int) -> float:
        length = 0.0
        for d in range(dim):
            length += gaps[pattern[j], c, gap, d] * (u[j, c, d] - centre[c, d])
        return length

    for chain in range(chains):
        taken.fill(0)
        n.fill(0)
        total.fill(0)
        for sweep in range(warm + kept):
            heat = 0.15 ** (1 - sweep / warm) if sweep < warm else 1.0  # annealing, to find the speaker's mode
            draw = chain * kept + sweep - warm
            _draw_speaker(n, total, loading, information, habit, z, shift)
            for c in range(classes):
                expect(c)
            for j in range(tokens):
                if sweep:
                    move(j, -1.0)
                gone, top, norm = lacking[pattern[j]], -np.inf, 0.0
                for c in range(classes):
                    square = 0.0
                    for d in range(dim):
                        square += (u[j, c, d] - centre[c, d]) ** 2
                    for gap in range(gone):
                        square -= along(j, c, gap) ** 2
                    distance[c] = max(square, 0.0) / spread[c]
                    fit = (FREEDOM + dim - gone) * np.log(1 + distance[c] / FREEDOM) + (dim - gone) * log_spread[c]
                    p[c] = log_prior[j, c] + sharpness * heat * (volume[pattern[j], c] - fit / 2)
                    if len(places):
                        p[c] += np.log(max(places[c] - taken[c], 0.0) + SLACK * places[c] + 1e-30)
                    top = max(top, p[c])
                for c in range(classes):
                    p[c] = np.exp(p[c] - top)
                    norm += p[c]
                left = np.random.random() * norm  # noqa: NPY002
                for c in range(classes):
                    if left >= 0:
                        label[j] = c
                    left -= p[c]
                    if sweep >= warm:
                        probabilities[j, c] += p[c] / (norm * chains * kept)
                c = label[j]
                precision = np.random.chisquare(FREEDOM + dim - gone) / (FREEDOM + distance[c])  # noqa: NPY002
                mass[j] = heat * weight[j] * precision
                for d in range(dim):
                    value[j, d] = u[j, c, d]
                for gap in range(gone):
                    step = np.sqrt(spread[c] / mass[j]) * np.random.randn() - along(j, c, gap)  # noqa: NPY002
                    for d in range(dim):
                        value[j, d] += step * gaps[pattern[j], c, gap, d]
                move(j, 1.0)
            for c in range(classes if sweep >= warm else 0):
                counts[draw, c] = n[c] / (1 - habit + habit * n[c])
                for d in range(dim):
                    totals[draw, c, d] = total[c, d] / (1 - habit + habit * n[c])
    return probabilities, counts, totals


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _draw_speaker(
    n: np.ndarray,
    total: np.ndarray,
    loading: np.ndarray,
    information: np.ndarray,
    habit: float,
    z: np.ndarray,
    shift: np.ndarray,
) -> None:
    """Draw z given the labels, by the Cholesky factor of its precision, and set `shift` to each W_c z."""
    classes, dim, size = loading.shape
    root = np.zeros((size, size))
    z.fill(0)
    for c in range(classes):
        if n[c] > 1e-9:
            share = 1 / (1 - habit + habit * n[c])
            for k in range(size):
                for m in range(size):
                    root[k, m] += share * n[c] * information[c, k, m]
            for d in range(dim):
                for k in range(size):
                    z[k] += share * total[c, d] * loading[c, d, k]
    for k in range(size):
        root[k, k] += 1
        for m in range(k + 1):
            rest = root[k, m]
            for i in range(m):
                rest -= root[k, i] * root[m, i]
            root[k, m] = np.sqrt(rest) if m == k else rest / root[m, m]
        for i in range(k):
            z[k] -= root[k, i] * z[i]
        z[k] /= root[k, k]
    for k in range(size - 1, -1, -1):
        z[k] += np.random.randn()  # noqa: NPY002
        for i in range(k + 1, size):
            z[k] -= root[i, k] * z[i]
        z[k] /= root[k, k]
    for c in range(classes):
        for d in range(dim):
            rest = 0.0
            for k in range(size):
                rest += loading[c, d, k] * z[k]
            shift[c, d] = rest
