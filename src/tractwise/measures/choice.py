"""Which poles are the formants, decided over all of a speaker's vowels at once.

A formant is expected at log F = speaker's scale + vowel's template. Each token takes the path through its analyses that
best joins that expectation, narrow poles and smoothness; scales and templates are then learned from the other tokens'
paths, and the paths are found again. The expectation only chooses among poles: it never moves one.
"""

from typing import NamedTuple

import numpy as np

from tractwise.acoustics.formants import POINTS, SPACINGS, Candidates
from tractwise.anatomy import templates
from tractwise.measures.paths import Poles, find_paths, weigh

# Standard deviations of log F1-F4: of a token about its template, and of a corpus's template about the prior.
_TOKEN_SD = np.array([0.05, 0.07, 0.07, 0.06], np.float32)
_TEMPLATE_SD = np.array([0.12, 0.12, 0.08, 0.07], np.float32)
_SCALES = np.arange(-0.14, 0.6, 0.08, dtype=np.float32)  # log frequency over the reference's: tubes of 19.5 to 9.5 cm
_SPACING, _SPACING_SD = 980, 0.2  # the analysis that best suits the reference tract, and how much that matters
_ROUNDS, _BELIEF = 2, 3  # rounds of learning; how many tokens a prior is worth


class Formants(NamedTuple):
    """Arrays [token, point, formant]."""

    hz: np.ndarray
    widths: np.ndarray
    support: np.ndarray  # the weighted share of analyses that agree
    expected: np.ndarray  # in Hz, from the other tokens alone


def choose_formants(
    candidates: Candidates, speakers: np.ndarray, vowels: np.ndarray, kinds: list[templates.Kind]
) -> Formants:
    """F1-F4 from candidates [token, pole, point, analysis]. Speakers count from 0; vowels index `kinds`."""
    poles = weigh(candidates)
    prior = np.array([templates.weights(kind, POINTS) @ templates.LOG_HZ for kind in kinds], np.float32)[vowels]
    variance = _TEMPLATE_SD**2 + np.array([templates.vagueness(kind) for kind in kinds], np.float32)[vowels, None]
    sd = np.sqrt(_TOKEN_SD**2 + variance)
    scale = first = _first_scales(poles, speakers, prior, sd)[speakers, None, None]
    cells = np.unique(speakers * len(kinds) + vowels, return_inverse=True)[1]
    expected, by_vowel = prior + first, np.zeros_like(prior)
    for _ in range(_ROUNDS):
        chosen = find_paths(poles, expected, sd, _misfit(scale)).best()
        trust = np.nan_to_num(1 / (1 + ((chosen - expected) / sd) ** 2 / 4))
        rest = np.nan_to_num(chosen - prior - first)
        by_speaker, _ = _others((trust * (rest - by_vowel)).mean(1)[:, None], trust.mean(1)[:, None], speakers, _BELIEF)
        by_vowel, unknown = _others(trust * (rest - by_speaker), trust, vowels, 2 * _TOKEN_SD**2 / variance)
        by_cell, _ = _others(trust * (rest - by_speaker - by_vowel), trust, cells, _BELIEF)
        scale = first + by_speaker[..., 1:].mean(-1, keepdims=True)
        expected = prior + first + by_speaker + by_vowel + by_cell
        sd = np.sqrt(_TOKEN_SD**2 + variance * unknown)
    return Formants(*_agreed(candidates, poles, expected, sd, _misfit(scale)), np.exp(expected))


def _first_scales(poles: Poles, speakers: np.ndarray, prior: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Each speaker's expected scale under the prior alone, from three points in up to 16 of their tokens."""
    tokens = np.split(np.argsort(speakers, kind="stable"), np.cumsum(np.bincount(speakers))[:-1])
    some = np.concatenate([own[:: -(-len(own) // 16)] for own in tokens])
    poles, costs = Poles(*(np.ascontiguousarray(x[some, :, 1::3]) for x in poles)), []
    for scale in _SCALES:
        cost = find_paths(poles, prior[some, 1::3] + scale, sd[some], _misfit(scale)).costs.min(-1).sum(-1)
        costs.append(np.bincount(speakers[some], cost) + 0.5 * ((scale - 0.1) / 0.15) ** 2)
    belief = np.exp(np.min(costs, 0) - costs)
    return (_SCALES @ belief / belief.sum(0)).astype(np.float32)


def _misfit(scale: np.ndarray | np.floating) -> np.ndarray:
    """The cost [token, 1, analysis] of looking for more or fewer poles than a tract of this scale has."""
    return 0.5 * ((np.log(SPACINGS / _SPACING, dtype=np.float32) - scale) / _SPACING_SD) ** 2


def _others(
    weighted: np.ndarray, weights: np.ndarray, groups: np.ndarray, belief: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """For each token, the weighted mean of the others in its group, shrunk to 0, and the share of that shrinkage."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    total, count = (np.add.reduceat(x[order], starts)[groups] - x for x in (weighted, weights))
    return total / (count + belief), belief / (count + belief)


def _agreed(
    candidates: Candidates, poles: Poles, expected: np.ndarray, sd: np.ndarray, misfit: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frequency, bandwidth and support of the best path's formants, averaged over the analyses that find them too."""
    paths = find_paths(poles, expected, sd, misfit)
    chosen = paths.best().mT[..., None]
    merit = np.exp(-0.2 * (paths.costs - paths.costs.min(-1, keepdims=True)) - 0.5 * misfit)[:, None]
    absent = np.isnan(paths.found)
    apart = np.where(absent, 1, paths.found - chosen)
    weights = merit * np.exp(-0.5 * (apart / (0.08 + 40 * np.exp(-chosen))) ** 2) * ~absent
    widths = np.where(absent, 0, np.take_along_axis(candidates.widths, paths.picks, 1))
    total = weights.sum(-1)
    hz = np.exp(chosen[..., 0] + (weights * apart).sum(-1) / total)
    return hz.mT, ((weights * widths).sum(-1) / total).mT, (total / merit.sum(-1)).mT
