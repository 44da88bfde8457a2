"""Which poles are the formants, decided over all of a speaker's vowels at once.

A formant is expected at log F = speaker's scale + vowel's template. Each token takes the path through its analyses that
best joins that expectation, narrow poles and smoothness; scales and templates are then learned from the other tokens'
paths, and the paths are found again. The expectation only chooses among poles: it never moves one.
"""

from itertools import combinations
from typing import NamedTuple

import numba
import numpy as np

from tractwise.acoustics.formants import POINTS, POLES, SPACINGS, Candidates
from tractwise.anatomy import templates

K = dict(
    w0=100.0,
    w1=0.07,
    use=1.0,
    skip=1.0,
    skip0=1.0,
    low=0.5,
    dens=0.2,
    dens0=-0.05,
    jump=8.0,
    cap=0.4,
    miss=3.0,
    miss4=1.5,
    t=1.0,
    f4=0.5,
    near=0.06,
    temp=1.0,
    s1=0.08,
    s2=0.07,
    s3=0.05,
    s4=0.06,
    p1=0.14,
    p2=0.14,
    p3=0.06,
    p4=0.05,
    kl=2.0,
    kc=3.0,
    ks=3.0,
    rounds=3,
    j1=1.0,
    j3=1.0,
    j4=0.3,
    wide=0.0,
    same=0.0,
)
_PICKS = np.array(list(combinations(range(POLES), 4)))  # the ways to take F1-F4 from an analysis's poles
_ANALYSES = len(SPACINGS)
_SCALES = np.arange(-0.14, 0.6, 0.08)  # log frequency over the reference speaker's: tubes of 19.5 to 9.5 cm


class Formants(NamedTuple):
    """Arrays [token, point, formant]."""

    hz: np.ndarray
    widths: np.ndarray
    support: np.ndarray  # the weighted share of analyses that agree
    surprise: np.ndarray  # distance from the expected value, in standard deviations


class _Poles(NamedTuple):
    """Candidates [token, pole, point, analysis] with their costs."""

    log_hz: np.ndarray  # the ceiling, past the last pole
    use: np.ndarray  # of being a formant; negative past the last pole
    skip: np.ndarray  # of being none, yet below F4


def choose_formants(
    candidates: Candidates, speakers: np.ndarray, vowels: np.ndarray, labels: list[templates.Kind]
) -> Formants:
    """F1-F4 from candidates [token, point, pole, analysis]. Speakers and vowels are numbers; `labels` names vowels."""
    token_sd = np.array([K["s1"], K["s2"], K["s3"], K["s4"]])
    poles = _poles(candidates)
    mixes = np.array([templates.weights(label, POINTS) for label in labels])
    prior = (mixes @ templates.LOG_HZ)[vowels]
    named = np.array([bool(templates.qualities(label.ipa)) for label in labels])[vowels, None, None]
    prior_variance = np.array([K["p1"], K["p2"], K["p3"], K["p4"]]) ** 2 + ~named * templates.LOG_HZ.var(0)
    sd = np.sqrt(token_sd**2 + prior_variance)
    first = _first_scales(poles, speakers, prior, sd)[speakers, None, None]
    scale, expected = first, prior + first
    cells = np.unique(speakers * len(labels) + vowels, return_inverse=True)[1]
    by_vowel = by_cell = np.zeros_like(prior)
    for _ in range(K["rounds"]):
        found, _, path = _paths(poles, expected, sd, scale)
        chosen = np.take_along_axis(found, path[:, None, :, None], -1)[..., 0].transpose(0, 2, 1)
        trust = np.nan_to_num(1 / (1 + ((chosen - expected) / sd) ** 2 / 4))
        rest = np.nan_to_num(chosen - prior - first)
        by_speaker, _ = _others(
            ((rest - by_vowel) * trust).mean(1, keepdims=True), trust.mean(1, keepdims=True), speakers, K["ks"]
        )
        by_vowel, unknown = _others((rest - by_speaker) * trust, trust, vowels, K["kl"] * token_sd**2 / prior_variance)
        by_cell, _ = _others((rest - by_speaker - by_vowel) * trust, trust, cells, K["kc"])
        scale = first + by_speaker[..., 1:].mean(-1, keepdims=True)
        expected = prior + first + by_speaker + by_vowel + by_cell
        sd = np.sqrt(token_sd**2 + prior_variance * unknown)
    return _formants(candidates, poles, expected, sd, scale)


def _others(weighted, weights, groups, shrinkage):
    """For each token, the mean of the others in its group, shrunk to 0, and the share that shrinkage has in it."""
    order = np.argsort(groups, kind="stable")
    _, starts, groups = (
        np.unique(groups, return_counts=True, return_inverse=True)[0],
        *np.unique(groups[order], return_index=True)[1:],
        np.unique(groups, return_inverse=True)[1],
    )
    total, count = (np.add.reduceat(x[order], starts)[groups] - x for x in (weighted, weights))
    return total / (count + shrinkage), shrinkage / (count + shrinkage)


def _poles(candidates):
    hz, widths, ceilings = (x.transpose(0, 2, 1, 3) for x in candidates)
    absent = np.isnan(hz)
    breadth = widths / (K["w0"] + K["w1"] * hz)
    use = np.where(absent, -1, K["use"] * np.log1p(breadth**2))
    skip = np.where(
        absent,
        0,
        (K["wide"] + K["skip"] * np.log1p(K["skip0"] * 4 / (breadth**2 + 0.3))) * np.where(hz < 400, K["low"], 1),
    )
    return _Poles(*(np.ascontiguousarray(x, np.float32) for x in (np.log(np.where(absent, ceilings, hz)), use, skip)))


def _first_scales(poles, speakers, prior, sd):
    """Each speaker's best scale under the prior alone, from three points in up to 16 of their tokens."""
    order = np.argsort(speakers, kind="stable")
    some = np.concatenate(
        [own[:: -(-len(own) // 16)] for own in np.split(order, np.cumsum(np.bincount(speakers))[:-1])]
    )
    poles = _Poles(*(np.ascontiguousarray(x[some, :, 1::3]) for x in poles))
    costs = []
    for scale in _SCALES:
        _, cost, _ = _paths(poles, prior[some, 1::3] + scale, sd[some], np.full(len(some), scale))
        costs.append(np.bincount(speakers[some], cost.min(-1).sum(-1)) + 0.5 * ((scale - 0.1) / 0.15) ** 2)
    belief = np.exp(np.min(costs, 0) - costs)
    return _SCALES @ belief / belief.sum(0)


def _paths(poles, expected, sd, scale):
    misfit = 0.5 * ((np.log(SPACINGS / 1030) - K["dens0"] - scale.reshape(-1, 1)) / K["dens"]) ** 2
    f = lambda x: np.ascontiguousarray(x, np.float32)
    found, cost = _assign(
        *(x.reshape(len(x), POLES, -1) for x in poles),
        f(expected),
        f(np.broadcast_to(1 / sd, expected.shape)),
        f([K["t"]] * 3 + [K["f4"]]),
        f([K["miss"]] * 3 + [K["miss4"]]),
    )
    found = found.reshape(len(found), 4, -1, _ANALYSES)
    cost = cost.reshape(len(found), -1, _ANALYSES) + f(misfit[:, None])
    return (
        found,
        cost,
        _viterbi(found, cost, f([K["j1"], 1, K["j3"], K["j4"]]) * np.float32(K["jump"]), np.float32(K["cap"])),
    )


def _formants(candidates, poles, expected, sd, scale):
    found, cost, path = _paths(poles, expected, sd, scale)
    chosen = np.take_along_axis(found, path[:, None, :, None], -1)
    widths = candidates.widths.transpose(0, 2, 1, 3)
    widths = np.stack([np.where(poles.log_hz == found[:, k, None], widths, 0).sum(1) for k in range(4)], 1)
    fit = np.exp(
        -0.5 * ((np.log(SPACINGS / 1030) - K["dens0"] - scale.reshape(-1, 1, 1, 1)) / K["dens"] / K["temp"]) ** 2
    )
    weight = np.nan_to_num(fit * np.exp(-0.5 * ((found - chosen) / K["near"]) ** 2))
    total = np.where(np.isnan(chosen[..., 0]), np.nan, weight.sum(-1))
    log_hz, widths = ((np.nansum(weight * x, -1) / total).transpose(0, 2, 1) for x in (found, widths))
    return Formants(np.exp(log_hz), widths, (total / fit.sum(-1)).transpose(0, 2, 1), (log_hz - expected) / sd)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _assign(log_hz, use, skip, expected, sharpness, heed, missing):
    count, _, lanes = log_hz.shape
    found, best = np.zeros((count, 4, lanes), np.float32), np.zeros((count, lanes), np.float32)
    role, below = np.zeros((4, POLES, lanes), np.float32), np.zeros((POLES + 1, lanes), np.float32)
    centre, sharp, pick = np.zeros(lanes, np.float32), np.zeros(lanes, np.float32), np.zeros(lanes, np.int32)
    for n in range(count):
        for m in range(POLES):
            for i in range(lanes):
                below[m + 1, i] = below[m, i] + skip[n, m, i]
        for k in range(4):
            for t in range(lanes // _ANALYSES):
                for a in range(_ANALYSES):
                    centre[t * _ANALYSES + a], sharp[t * _ANALYSES + a] = expected[n, t, k], sharpness[n, t, k]
            h, gone = np.float32(4) * heed[k], missing[k]
            for m in range(k, k + POLES - 3):
                x, u, s, out = log_hz[n, m], use[n, m], skip[n, m], role[k, m]
                for i in range(lanes):
                    z = (x[i] - centre[i]) * sharp[i]
                    z = max(z, np.float32(0)) if u[i] < 0 else z
                    own = gone if u[i] < 0 else u[i]
                    out[i] = (
                        h * (np.sqrt(np.sqrt(np.float32(1) + np.float32(0.5) * z * z)) - np.float32(1)) + own - s[i]
                    )
        least = best[n]
        for i in range(lanes):
            least[i] = 1e9
        for p in range(len(_PICKS)):
            c1, c2, c3, c4, rest = (
                role[0, _PICKS[p, 0]],
                role[1, _PICKS[p, 1]],
                role[2, _PICKS[p, 2]],
                role[3, _PICKS[p, 3]],
                below[_PICKS[p, 3] + 1],
            )
            for i in range(lanes):
                cost = c1[i] + c2[i] + c3[i] + c4[i] + rest[i]
                pick[i] = p if cost < least[i] else pick[i]
                least[i] = min(cost, least[i])
        for k in range(4):
            for i in range(lanes):
                m = _PICKS[pick[i], k]
                found[n, k, i] = np.nan if use[n, m, i] < 0 else log_hz[n, m, i]
    return found, best


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _viterbi(found, cost, jump, cap):
    count, points, _ = cost.shape
    path, back = np.zeros((count, points), np.int64), np.zeros((points, _ANALYSES), np.int64)
    total, step = np.zeros((points, _ANALYSES), np.float32), np.zeros(_ANALYSES, np.float32)
    for n in range(count):
        for t in range(points):
            for a in range(_ANALYSES):
                for b in range(_ANALYSES):
                    step[b] = total[t - 1, b] if t else 0
                for k in range(4 if t else 0):
                    here, weight = found[n, k, t, a], jump[k]
                    for b in range(_ANALYSES):
                        move = abs(here - found[n, k, t - 1, b])
                        step[b] += weight * (min(move, cap) if move == move else np.float32(0.05))
                best = 0
                for b in range(_ANALYSES):
                    best = b if step[b] < step[best] else best
                back[t, a], total[t, a] = best, step[best] + cost[n, t, a]
        last = 0
        for a in range(_ANALYSES):
            last = a if total[-1, a] < total[-1, last] else last
        for t in range(points - 1, -1, -1):
            path[n, t], last = last, back[t, last]
    return path
