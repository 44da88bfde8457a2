"""A mixture of diagonal Gaussians for each state: scoring, re-estimation and growth."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numba
import numpy as np

from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.statistics import Statistics

VARIANCE_FLOOR = 0.01  # as a share of the variance of all the data
_BLOCK = 128  # frames scored at a time: their densities stay in the cache


@dataclass(frozen=True)
class Mixtures:
    """Gaussian g has `weight[g]` in the mixture of `state[g]`. They are sorted by state, and each state has some."""

    gaussians: Gaussians
    weight: np.ndarray
    state: np.ndarray

    @classmethod
    def single(cls, statistics: Statistics, prior: float = 1.0) -> Self:
        """One Gaussian per state, as if each had also seen `prior` frames of all the data."""
        pooled = statistics.total()
        smooth = statistics + pooled[None] * (prior / pooled.count)
        variance = np.maximum(smooth.variance, VARIANCE_FLOOR * pooled.variance + 1e-8)
        return cls(Gaussians(smooth.mean, variance), np.ones(len(variance)), np.arange(len(variance)))

    def __len__(self) -> int:
        return len(self.state)

    @cached_property
    def first(self) -> np.ndarray:
        """State s has the Gaussians `first[s]:first[s + 1]`."""
        return np.searchsorted(self.state, np.arange(self.state[-1] + 2))

    @cached_property
    def _coefficients(self) -> np.ndarray:
        coefficients = self.gaussians.coefficients.copy()
        coefficients[:, 0] += np.log(self.weight)
        return coefficients

    def shifted(self, offsets: np.ndarray) -> "Mixtures":
        """With each state's means moved by its row of `offsets`."""
        gaussians = Gaussians(self.gaussians.mean + offsets[self.state], self.gaussians.variance)
        return Mixtures(gaussians, self.weight, self.state)

    def merged(self) -> "Mixtures":
        """One Gaussian per state, with the mean and variance of its mixture."""
        weight, old = self.weight[:, None], self.gaussians
        mean = self.per_state(weight * old.mean)
        variance = self.per_state(weight * (old.variance + (old.mean - mean[self.state]) ** 2))
        return Mixtures(Gaussians(mean, variance), np.ones(len(mean)), np.arange(len(mean)))

    def scores(self, x: np.ndarray, states: np.ndarray | None = None) -> np.ndarray:
        """Log likelihoods [frame, state] under all states, or under the sorted `states` alone."""
        coefficients, first = self._coefficients, self.first
        if states is not None:
            wanted = np.zeros(len(first) - 1, bool)
            wanted[states] = True
            coefficients, first = coefficients[wanted[self.state]], np.append(0, np.diff(first)[states].cumsum())
        terms, scores = self.gaussians.expand(x), np.empty((len(x), len(first) - 1), np.float32)
        if len(coefficients) == len(first) - 1:
            return terms @ coefficients.T
        for t in range(0, len(x), _BLOCK):
            peak, total = _sum_exp(coefficients @ terms[t : t + _BLOCK].T, first)
            scores[t : t + _BLOCK] = (peak + np.log(total)).T
        return scores

    def share(
        self, x: np.ndarray, frame: np.ndarray, state: np.ndarray, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Sparse posteriors of states as posteriors of Gaussians: (frame, Gaussian, weight)."""
        return _share(self.gaussians.expand(x), self._coefficients, self.first, frame, state, weight)

    def statistics(self, x: np.ndarray, frame: np.ndarray, state: np.ndarray, weight: np.ndarray) -> Statistics:
        """The Gaussians' statistics under sparse posteriors of states."""
        return Statistics.weighted(x, *self.share(x, frame, state, weight), len(self))

    def per_state(self, values: np.ndarray) -> np.ndarray:
        """Add up the Gaussians' values within each state."""
        return np.add.reduceat(values, self.first[:-1])

    def updated(self, statistics: Statistics, prior: float = 10.0) -> "Mixtures":
        """One EM step. Each variance also sees `prior` frames of the mean variance; unvisited Gaussians stay."""
        count, seen = statistics.count[:, None], statistics.count[:, None] > 1
        typical = (count * statistics.variance).sum(0) / count.sum()
        variance = (count * statistics.variance + prior * typical) / (count + prior + 1e-10)
        variance = np.maximum(variance, VARIANCE_FLOOR * statistics.total().variance + 1e-8)
        old, weight = self.gaussians, statistics.count + 0.1
        gaussians = Gaussians(np.where(seen, statistics.mean, old.mean), np.where(seen, variance, old.variance))
        return Mixtures(gaussians, weight / self.per_state(weight)[self.state], self.state)

    def grown(self, count: np.ndarray, size: int, least: float = 60.0) -> "Mixtures":
        """Split Gaussians in two, towards `size` in all. A state's due grows with the cube root of its frames.

        `count` is each Gaussian's frames; one with fewer than `least` is not split.
        """
        due = self.per_state(count) ** (1 / 3) / np.diff(self.first)
        order = np.lexsort((-count, self.state))
        rank = np.empty(len(self))
        rank[order] = np.arange(len(self)) - self.first[self.state]
        claim = np.where(count >= least, due[self.state] / (1 + rank / np.diff(self.first)[self.state]), 0)
        chosen = np.argsort(-claim, kind="stable")[: max(0, min(size - len(self), np.count_nonzero(claim)))]
        copies = np.bincount(chosen, minlength=len(self)) + 1
        parent = np.repeat(np.arange(len(self)), copies)
        side = (copies[parent] - 1) * np.where(np.diff(parent, prepend=-1) == 0, -1, 1)
        direction = np.random.default_rng(len(self)).choice([-0.2, 0.2], self.gaussians.mean.shape)[parent]
        old = self.gaussians[parent]
        gaussians = Gaussians(old.mean + side[:, None] * direction * np.sqrt(old.variance), old.variance)
        return Mixtures(gaussians, (self.weight / copies)[parent], self.state[parent])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sum_exp(densities: np.ndarray, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each state's largest log density [state, frame], and the sum of its densities over that."""
    frames = densities.shape[1]
    peaks, totals = np.empty((len(first) - 1, frames), np.float32), np.zeros((len(first) - 1, frames), np.float32)
    for s in range(len(peaks)):
        for t in range(frames):
            peaks[s, t] = densities[first[s], t]
        for g in range(np.uint64(first[s] + 1), np.uint64(first[s + 1])):
            for t in range(frames):
                peaks[s, t] = max(peaks[s, t], densities[g, t])
        for g in range(np.uint64(first[s]), np.uint64(first[s + 1])):
            for t in range(frames):
                # exp(d) = exp(d / 64)^64, from a series that compiles to vector instructions; within 1e-4
                y = max(densities[g, t] - peaks[s, t], np.float32(-20)) * np.float32(1 / 64)
                y = np.float32(1) + y * (np.float32(1) + y * np.float32(0.5))
                for _ in range(6):
                    y *= y
                totals[s, t] += y
    return peaks, totals


@numba.njit(cache=True, nogil=True, fastmath=True)
def _share(
    terms: np.ndarray, coefficients: np.ndarray, first: np.ndarray,
    frame: np.ndarray, state: np.ndarray, weight: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    size = 0
    for s in state:
        size += first[s + 1] - first[s]
    rows, units, weights = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    density, kept = np.empty(len(coefficients), np.float32), 0
    for i in range(len(frame)):
        t, low, high = np.uint64(frame[i]), np.uint64(first[state[i]]), np.uint64(first[state[i] + 1])
        peak, total = np.float32(-1e30), np.float32(0)
        for g in range(low, high):
            dot = np.float32(0)
            for d in range(terms.shape[1]):
                dot += terms[t, d] * coefficients[g, d]
            density[g], peak = dot, max(peak, dot)
        for g in range(low, high):
            density[g] = np.exp(density[g] - peak) if density[g] > peak - 5 else 0
            total += density[g]
        for g in range(low, high):
            if density[g] > 0:
                rows[kept], units[kept], weights[kept] = t, g, weight[i] * density[g] / total
                kept += 1
    return rows[:kept], units[:kept], weights[:kept]
