"""The posterior of each speaker's tract, from all their vowels.

A cell is one speaker's mean of one log formant of one vowel:

    cell = prior template + d + J·(m + θ) + e

J holds the tube model's slopes on the tract's parameters. θ is how the speaker departs from the corpus's mean tract m,
and d how the corpus's vowel departs from the prior. e is the speaker's own way with that vowel, plus the scatter of its
tokens. All are Gaussian given their variances, so the posterior is closed-form; the variances come from the corpus by
EM, and e and d have Student's heavy tails by reweighting.
"""

from typing import NamedTuple

import numpy as np

from tractwise.anatomy import templates

GROWTH = 1.0  # the slope of log(pharyngeal / oral) on log size, from childhood on (Fitch & Giedd 1999)
PHARYNGEAL_SHARE = 0.44  # of the reference tract

# The parameters, all logarithms over the reference tract's, with their standard deviations in θ and in m.
SIZE, SPLIT, WIDTH = range(3)
_SPEAKER_SD, _CORPUS_SD = np.array([
    (0.2, 0.3),  # size
    (0.14, 0.12),  # pharyngeal over oral length, beyond what size predicts
    (0.2, 0.2),  # pharyngeal area
    (0.02, 0.015),  # shapes that sound just like another size,
    (0.1, 0.15),  # or like another split
    (0.03, 0.05), (0.02, 0.02), (0.015, 0.015), (0.025, 0.04),  # shapes that shift one of F1-F4
]).T  # fmt: skip
_USUAL = -0.12 * np.eye(len(_SPEAKER_SD))[SIZE]  # the prior mean of m
# Slopes of log oral length, log pharyngeal length and log pharyngeal area on the first five parameters.
_SPLIT = np.array([-PHARYNGEAL_SHARE, 1 - PHARYNGEAL_SHARE, 0])
_TUBE = np.column_stack([[1, 1, 0] + GROWTH * _SPLIT, _SPLIT, [0, 0, 1], [1, 1, 0], _SPLIT])

# Prior standard deviations of log F1-F4: of d, of a speaker's own way with a vowel, and of a token about its cell.
_TEMPLATE_SD = np.array([0.1, 0.1, 0.04, 0.04])
_CELL_SD = np.array([0.055, 0.045, 0.035, 0.04])
_TOKEN_SD = np.array([0.07, 0.06, 0.045, 0.05])
_FREEDOM, _BELIEF, _ROUNDS = 4, 6, 12  # Student's ν; how many observations a prior variance is worth; rounds of EM


class Tracts(NamedTuple):
    """Posteriors by speaker."""

    mean: np.ndarray  # [speaker, parameter]
    covariance: np.ndarray  # [speaker, parameter, parameter]
    sampling: np.ndarray  # likewise: how the mean would vary if the speaker said as many other tokens
    shifts: np.ndarray  # [speaker, formant]: log frequency over the reference tract's, for an average vowel


class _Solution(NamedTuple):
    theta: np.ndarray  # [speaker, parameter]
    own: np.ndarray  # the covariance of θ given m and d
    gain: np.ndarray  # [speaker, parameter, cell]: θ = gain·(cells − d − J·m)
    shared: np.ndarray  # m, then d
    unsure: np.ndarray  # their covariance


def fit_tracts(log_hz: np.ndarray, speakers: np.ndarray, vowels: np.ndarray, kinds: list[templates.Kind]) -> Tracts:
    """From log F1-F4 [token, 4], NaN where missing. Speakers count from 0; vowels index `kinds`."""
    mixes = np.array([templates.weights(kind, np.array([0.5]))[0] for kind in kinds])
    slopes = _slopes(np.tensordot(mixes, templates.SLOPES, 1)).reshape(-1, len(_USUAL))  # J
    cells, counts, scatter = _cells(log_hz - (mixes @ templates.LOG_HZ)[vowels], speakers, vowels, len(kinds))
    cells, seen, counts = cells - slopes @ _USUAL, counts > 0, np.maximum(counts, 1)
    design, manner = np.hstack([slopes, np.eye(len(slopes))]), np.tile(_CELL_SD**2, len(kinds))
    noise = manner + scatter / counts
    template = np.ravel([_TEMPLATE_SD**2 + templates.vagueness(kind) for kind in kinds])
    speaker, scale, trust, template_trust = _SPEAKER_SD**2, np.ones(len(slopes)), seen * 1.0, np.ones(len(slopes))
    for _ in range(_ROUNDS):
        weights = trust / (noise * scale)
        fit = _solve(cells, weights, design, speaker, np.concatenate([_CORPUS_SD**2, template / template_trust]))
        errors = (cells - design @ fit.shared - fit.theta @ slopes.T) ** 2 + ((fit.own @ slopes.T) * slopes.T).sum(1)
        errors += 1 / (weights.sum(0) + template_trust / template)
        trust = seen * _trust(errors / (noise * scale))
        template_trust = _trust((fit.shared**2 + fit.unsure.diagonal())[len(_USUAL) :] / template)
        scale = _shrunk((trust * errors / noise).sum(0), seen.sum(0), 1)
        informed = (1 - fit.own[:, SPLIT, SPLIT] / speaker[SPLIT]).sum()  # MacKay's update, as EM's crawls here
        speaker[SPLIT] = ((fit.theta[:, SPLIT] ** 2).sum() + _BELIEF * _SPEAKER_SD[SPLIT] ** 2) / (informed + _BELIEF)
    mean = _USUAL + fit.shared[: len(_USUAL)] + fit.theta
    passed_on = np.eye(len(_USUAL), len(fit.shared)) - fit.gain @ design  # how errors in m and d reach m + θ
    afresh = (manner + scatter) / counts * scale * _FREEDOM / (_FREEDOM - 2)
    return Tracts(
        mean,
        fit.own + passed_on @ fit.unsure @ passed_on.mT,
        fit.gain * afresh[:, None] @ fit.gain.mT,
        mean @ _slopes(templates.SLOPES.mean(0)).T,
    )


def lengths(mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Total, oral and pharyngeal length of the tube in cm [speaker, 3], and their slopes [speaker, 3, parameter]."""
    real = _TUBE[:2, :2] @ np.eye(2, len(_USUAL))  # only size and split are lengths
    parts = templates.TUBE_CM * np.array([1 - PHARYNGEAL_SHARE, PHARYNGEAL_SHARE]) * np.exp(mean @ real.T)
    adding = np.array([[1, 1], [1, 0], [0, 1]])
    return parts @ adding.T, adding @ (parts[..., None] * real)


def _solve(
    cells: np.ndarray, weights: np.ndarray, design: np.ndarray, speaker: np.ndarray, shared: np.ndarray
) -> _Solution:
    """The Gaussian posterior, given the cells' precisions and the variances of θ and of (m, d). `design` is [J, I]."""
    slopes = design[:, : len(speaker)]
    loaded = weights[:, None] * slopes.T
    own = np.linalg.inv(loaded @ slopes + np.diag(1 / speaker))
    gain = own @ loaded
    # What the cells say of d + J·m, with every θ integrated out.
    loaded = loaded.reshape(-1, len(slopes))
    precision = np.diag(weights.sum(0)) - loaded.T @ gain.reshape(loaded.shape)
    evidence = (weights * cells).sum(0) - loaded.T @ (gain @ cells[..., None]).ravel()
    unsure = np.linalg.inv(design.T @ precision @ design + np.diag(1 / shared))
    best = unsure @ (design.T @ evidence)
    return _Solution((gain @ (cells - design @ best)[..., None])[..., 0], own, gain, best, unsure)


def _slopes(tube: np.ndarray) -> np.ndarray:
    """From slopes [..., formant, 3] on the tube's oral length, pharyngeal length and area, those on the parameters."""
    return np.concatenate([tube @ _TUBE, np.broadcast_to(np.eye(4), (*tube.shape[:-1], 4))], -1)


def _cells(x: np.ndarray, speakers: np.ndarray, vowels: np.ndarray, kinds: int) -> tuple[np.ndarray, ...]:
    """Robust means and counts [speaker, cell] of `x` [token, formant], and the variance of tokens about them [cell]."""
    shape, seen = (speakers.max() + 1, 4 * kinds), np.isfinite(x)
    place, x = ((speakers * kinds + vowels)[:, None] * 4 + np.arange(4))[seen], x[seen]

    def total(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(place, values, np.prod(shape)).reshape(shape)

    counts, trust = total(None), np.ones(len(x))
    for _ in range(6):
        means = total(trust**2 * x) / np.maximum(
            total(trust**2), 1e-30
        )  # squared, so that a mistrack counts for nothing
        errors = (x - means.ravel()[place]) ** 2
        scatter = _shrunk(total(trust * errors).sum(0), np.maximum(counts - 1, 0).sum(0), _TOKEN_SD**2)
        trust = _trust(errors / scatter[place % len(scatter)])
    return means, counts, scatter


def _trust(squares: np.ndarray) -> np.ndarray:
    """The weight that Student's distribution gives to an error, from its square in standard deviations."""
    return (_FREEDOM + 1) / (_FREEDOM + squares)


def _shrunk(squares: np.ndarray, counts: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    """Variances [cell]: each falls back on its formant's over all vowels, and that on the prior."""
    squares, counts = squares.reshape(-1, 4), counts.reshape(-1, 4)
    pooled = (squares.sum(0) + _BELIEF * prior) / (counts.sum(0) + _BELIEF)
    return np.ravel((squares + _BELIEF * pooled) / (counts + _BELIEF))
