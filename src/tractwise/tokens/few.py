"""A speaker with few tokens: sum over their likely labellings, with the speaker integrated out exactly.

Sampling is poor here, as quite different speakers may explain the tokens. Given their labels, tokens are jointly
normal, so each labelling in a beam carries a Kalman filter over the speaker's class means.
"""

import numba
import numpy as np

from tractwise.tokens.calibration import softmax
from tractwise.tokens.kinds import FREEDOM, Kinds
from tractwise.tokens.sampling import SLACK

_BEAM, _WIDTH = 200, 8.0  # labellings kept after each token, and how far their log score may trail the best
_STRAY, _STRAY_VARIANCE = 0.01, 9.0  # the odds of a mistracked token, and how much its noise grows


def sum_over_labellings(
    kinds: Kinds,
    sharpness: float,
    x: np.ndarray,
    log_prior: np.ndarray,
    shift: np.ndarray | None,
    places: np.ndarray | None,
) -> np.ndarray:
    """Probabilities [token, class], for the arguments of `Sampler.draw`."""
    seen = np.nan_to_num(x)
    order = np.argsort(-((seen - seen.mean(0)) ** 2).sum(1), kind="stable")  # the outermost tell the most
    tokens = x[:, None] - (np.zeros(kinds.noise.shape[:2]) if shift is None else shift)
    model = kinds.mean, kinds.covariance, kinds.noise, kinds.scale, kinds.log_share, float(sharpness)
    labels, score = _search(tokens.astype(float), log_prior, order, *model, np.zeros(0) if places is None else places)
    found = np.tensordot(softmax(score), labels[:, :, None] == np.arange(len(kinds.noise)), 1)
    return found + 1e-3 * softmax(log_prior)  # about what the beam may have lost


def is_few(tokens: int, classes: int, dim: int) -> bool:
    """Whether a speaker's tokens are few and small enough for the beam."""
    return tokens <= 24 and (classes * dim) ** 2 * dim <= 30_000


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "arcp"}, error_model="numpy")
def _search(
    x: np.ndarray,
    log_prior: np.ndarray,
    order: np.ndarray,
    first_mean: np.ndarray,
    first_covariance: np.ndarray,
    noise: np.ndarray,
    scale: np.ndarray,
    log_share: np.ndarray,
    sharpness: float,
    places: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The labellings [labelling, token] that survive, and their log scores. `x` is [token, class, dim]."""
    (tokens, classes, dim), (kinds, size) = x.shape, first_mean.shape
    # Each labelling's filter, its squared distance so far under each kind, and the rest of its score. The first
    # index alternates between the labellings before a token and those after it.
    mean, covariance = np.empty((2, _BEAM, kinds, size)), np.empty((2, _BEAM, size, size))
    distance, rest = np.zeros((2, _BEAM, kinds)), np.zeros((2, _BEAM))
    labels, scores = np.full((2, _BEAM, tokens), -1), np.empty(_BEAM * classes * 2)
    root, away, gain, square = np.empty((dim, dim)), np.empty((kinds, dim)), np.empty((dim, size)), np.empty(kinds)
    seen, log_scale, fit = np.empty(dim, np.int64), np.log(scale), np.empty(kinds)
    for i in range(size):
        for k in range(kinds):
            mean[0, 0, k, i] = first_mean[k, i]
        for m in range(size):
            covariance[0, 0, i, m] = first_covariance[i, m]

    def extend(old: int, child: int, j: int, have: int) -> float:
        """Give token j a class and a noise. Sets `root`, `away` and `square`, and returns the rest of the score."""
        b, c, stray = child // (2 * classes), child // 2 % classes, child % 2
        volume = 1.0
        for d in range(have):
            for e in range(d + 1):
                value = covariance[old, b, c * dim + seen[d], c * dim + seen[e]]
                value += noise[c, seen[d], seen[e]] * (_STRAY_VARIANCE if stray else 1.0)
                for f in range(e):
                    value -= root[d, f] * root[e, f]
                root[d, e] = np.sqrt(value) if d == e else value / root[e, e]
            volume *= root[d, d]
        for k in range(kinds):
            square[k] = distance[old, b, k]
            for d in range(have):
                value = x[j, c, seen[d]] - mean[old, b, k, c * dim + seen[d]]
                for e in range(d):
                    value -= root[d, e] * away[k, e]
                away[k, d] = value / root[d, d]
                square[k] += away[k, d] ** 2 / scale[k]
        odds = _STRAY if stray else 1.0
        if len(places):
            free = places[c]
            for i in range(tokens):
                free -= labels[old, b, i] == c
            odds *= max(free, 0.0) + SLACK * places[c] + 1e-30
        return rest[old, b] + log_prior[j, c] + np.log(odds) - sharpness * np.log(volume)

    np.random.seed(0)  # noqa: NPY002 (numba's own generator, one per thread)
    beam, heard, new = 1, 0, 0
    for j in order:
        old, new, have = new, 1 - new, 0
        for d in range(dim):
            seen[have] = d
            have += not np.isnan(x[j, 0, d])
        heard += have
        for child in range(beam * classes * 2):
            scores[child], top = extend(old, child, j, have), -np.inf
            for k in range(kinds):
                fit[k] = log_share[k] - (heard * log_scale[k] + (FREEDOM + heard) * np.log(FREEDOM + square[k])) / 2
                top = max(top, fit[k])
            total = 0.0
            for k in range(kinds):
                total += np.exp(fit[k] - top)
            scores[child] += sharpness * (top + np.log(total))
        # Priority sampling: a labelling below the bar survives by chance, and then stands for those that did not.
        live = scores[: beam * classes * 2]
        priority, bar = live - np.log(np.random.random(len(live))), live.max() - _WIDTH  # noqa: NPY002
        kept = np.flatnonzero(priority > bar)
        if len(kept) > _BEAM:
            kept = kept[np.argsort(-priority[kept])]
            kept, bar = kept[:_BEAM], priority[kept[_BEAM]]
        beam = len(kept)
        for n in range(beam):
            child = int(kept[n])
            b, c = child // (2 * classes), child // 2 % classes
            rest[new, n] = extend(old, child, j, have) + max(bar - scores[child], 0.0)
            for i in range(tokens):
                labels[new, n, i] = c if i == j else labels[old, b, i]
            if j == order[-1]:
                continue
            for d in range(have):
                for i in range(size):
                    value = covariance[old, b, c * dim + seen[d], i]
                    for e in range(d):
                        value -= root[d, e] * gain[e, i]
                    gain[d, i] = value / root[d, d]
            for k in range(kinds):
                distance[new, n, k] = square[k]
                _add(mean[old, b, k], 1.0, away[k], gain, have, mean[new, n, k])
            for i in range(size):
                _add(covariance[old, b, i], -1.0, gain[:, i], gain, have, covariance[new, n, i])
    return labels[new, :beam], np.maximum(scores[kept], bar)


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _add(start: np.ndarray, sign: float, weights: np.ndarray, rows: np.ndarray, count: int, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = start[i]
    for d in range(count):
        weight = sign * weights[d]
        for i in range(len(out)):
            out[i] += weight * rows[d, i]
