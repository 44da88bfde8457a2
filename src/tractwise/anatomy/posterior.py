"""The posterior of each speaker's tract, from all their vowels.

A cell is one speaker's mean of one log formant of one vowel:

    cell = prior template + d + J·(m + θ) + e

J holds the tube model's slopes on the tract's parameters. θ is how the speaker departs from the corpus's mean tract m,
and d how the corpus's vowel departs from the prior. e is the speaker's own way with that vowel, plus the scatter of its
tokens. All are Gaussian given their variances, so the posterior is exact; the variances come from the corpus by EM, and
e and d have Student's heavy tails by reweighting.
"""

from typing import NamedTuple

import numpy as np

from tractwise.anatomy import templates

# The parameters, all logarithms over the reference tract's: size, pharyngeal over oral length beyond what size
# predicts, pharyngeal area, and a shift of each formant for the shapes that those leave out.
SIZE, SPLIT, WIDTH = range(3)
GROWTH = 1.0  # the slope of log(pharyngeal / oral) on log size, from childhood on
PHARYNGEAL_SHARE = 0.44  # of the reference tract
_SPEAKER_SD = np.array([0.2, 0.1, 0.2, 0.03, 0.02, 0.015, 0.025])
_CORPUS_SD = np.array([0.3, 0.05, 0.2, 0.05, 0.02, 0.015, 0.04])
_TEMPLATE_SD = np.array([0.1, 0.1, 0.04, 0.04])
_CELL_SD = np.array([0.055, 0.045, 0.035, 0.04])
_TOKEN_SD = np.array([0.07, 0.06, 0.045, 0.05])
_USUAL_SIZE = -0.12
_UNHEARD_SD = 0.02  # changes of shape that sound just like a change of size
_FREEDOM, _BELIEF, _ROUNDS = 4, 6, 12  # Student's ν; how many observations a prior variance is worth; rounds of EM
_TO_TUBE = np.array([[1 - PHARYNGEAL_SHARE * GROWTH, -PHARYNGEAL_SHARE, 0],
                     [1 + (1 - PHARYNGEAL_SHARE) * GROWTH, 1 - PHARYNGEAL_SHARE, 0],
                     [0, 0, 1]])  # fmt: skip


class Tracts(NamedTuple):
    """Posteriors by speaker."""

    mean: np.ndarray  # [speaker, parameter]
    covariance: np.ndarray  # [speaker, parameter, parameter]
    sampling: np.ndarray  # the part of it that other tokens of the same speaker would draw afresh
    shifts: np.ndarray  # [speaker, formant]: log frequency over the reference tract's, for an average vowel


def fit_tracts(log_hz: np.ndarray, speakers: np.ndarray, vowels: np.ndarray, kinds: list[templates.Kind]) -> Tracts:
    """From log F1-F4 [token, 4], NaN where missing. Speakers and vowels are numbers; `kinds` describes the vowels."""
    mixes = np.array([templates.weights(kind, np.array([0.5]))[0] for kind in kinds])
    slopes = _slopes(np.einsum("vs,skp->vkp", mixes, templates.SLOPES))
    spread = np.array([templates.vagueness(kind) for kind in kinds])
    means, counts, scatter = _cells(log_hz - (mixes @ templates.LOG_HZ)[vowels], speakers, vowels, len(kinds))
    seen, cells = counts > 0, means.size // len(means)
    slopes, counts, seen = slopes.reshape(cells, -1), np.maximum(counts, 1).reshape(-1, cells), seen.reshape(-1, cells)
    means = means.reshape(-1, cells) - _USUAL_SIZE * slopes[:, SIZE]
    template_variance, usual = (_TEMPLATE_SD**2 + spread).ravel(), np.tile(_CELL_SD**2, len(kinds))
    noise = usual + scatter.ravel() / counts
    scale, trust, template_trust, speaker_variance = np.ones(cells), np.ones_like(means), 1, _SPEAKER_SD**2
    for _ in range(_ROUNDS):
        weights = seen * trust / (noise * scale)
        own = np.linalg.inv(
            np.einsum("sc,cp,cq->spq", weights, slopes, slopes, optimize=True) + np.diag(1 / speaker_variance)
        )
        gain = own @ (weights[:, None] * slopes.T)  # [speaker, parameter, cell]: θ = gain·(cells − shared)
        # What all speakers share, d + J·m, with every θ integrated out.
        loaded = (weights[:, None] * slopes.T).reshape(-1, cells)
        precision = np.diag(weights.sum(0)) - loaded.T @ gain.reshape(-1, cells)
        evidence = (weights * means).sum(0) - loaded.T @ (gain @ means[..., None]).ravel()
        design = np.hstack([slopes, np.eye(cells)])
        prior = np.concatenate([_CORPUS_SD**2, template_variance / template_trust])
        unsure = np.linalg.inv(design.T @ precision @ design + np.diag(1 / prior))
        shared = unsure @ design.T @ evidence
        theta = (gain @ (means - design @ shared)[..., None])[..., 0]
        errors = (means - design @ shared - theta @ slopes.T) ** 2 + np.einsum(
            "cp,spq,cq->sc", slopes, own, slopes, optimize=True
        )
        errors += 1 / (weights.sum(0) + 1 / prior[-cells:])
        trust = (_FREEDOM + 1) / (_FREEDOM + errors / (noise * scale))
        template_trust = (_FREEDOM + 1) / (_FREEDOM + (shared**2 + np.diag(unsure))[-cells:] / template_variance)
        scale = _shrunk((seen * trust * errors / noise).sum(0).reshape(-1, 4), seen.sum(0).reshape(-1, 4), 1).ravel()
        speaker_variance[SPLIT] = (
            (theta**2 + own.diagonal(0, 1, 2))[:, SPLIT].sum() + _BELIEF * _SPEAKER_SD[SPLIT] ** 2
        ) / (len(theta) + _BELIEF)
    count = len(_SPEAKER_SD)
    passed_on = np.eye(count, len(shared)) - gain @ design
    covariance = own + passed_on @ unsure @ passed_on.transpose(0, 2, 1)
    covariance[:, SIZE, SIZE] += _UNHEARD_SD**2
    mean = theta + shared[:count] + _USUAL_SIZE * np.eye(count)[SIZE]
    return Tracts(mean, covariance, own - own / speaker_variance @ own, mean @ _slopes(templates.SLOPES.mean(0)).T)


def lengths(mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Total, oral and pharyngeal length of the tube in cm [speaker, 3], and their slopes [speaker, 3, parameter]."""
    parts = (
        templates.TUBE_CM * np.array([1 - PHARYNGEAL_SHARE, PHARYNGEAL_SHARE]) * np.exp(mean[:, :3] @ _TO_TUBE[:2].T)
    )
    slopes = parts[..., None] * _TO_TUBE[:2] @ np.eye(3, mean.shape[1])
    adding = np.array([[1, 1], [1, 0], [0, 1]])
    return parts @ adding.T, adding @ slopes


def _slopes(tube: np.ndarray) -> np.ndarray:
    """From slopes [..., formant, 3] on the tube's oral length, pharyngeal length and area, those on the parameters."""
    return np.concatenate([tube @ _TO_TUBE, np.broadcast_to(np.eye(4), (*tube.shape[:-1], 4))], -1)


def _cells(x: np.ndarray, speakers: np.ndarray, vowels: np.ndarray, kinds: int) -> tuple[np.ndarray, ...]:
    """Robust means and counts [speaker, vowel, formant], and the variance of tokens about them [vowel, formant]."""
    shape, seen = (speakers.max() + 1, kinds, 4), np.isfinite(x)
    cell, x = ((speakers * kinds + vowels)[:, None] * 4 + np.arange(4))[seen], x[seen]

    def total(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(cell, values, np.prod(shape)).reshape(shape)

    counts, trust = total(None), np.ones(len(x))
    for _ in range(6):
        means = total(trust * x) / np.maximum(total(trust), 1e-9)
        errors = (x - means.ravel()[cell]) ** 2
        scatter = _shrunk(total(trust * errors).sum(0), np.maximum(counts - 1, 0).sum(0), _TOKEN_SD**2)
        trust = (_FREEDOM + 1) / (_FREEDOM + errors / scatter.ravel()[cell % scatter.size])
    return means, counts, scatter


def _shrunk(squares: np.ndarray, counts: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    """Variances [vowel, formant]: each falls back on its formant's over all vowels, and that on the prior."""
    pooled = (squares.sum(0) + _BELIEF * prior) / (counts.sum(0) + _BELIEF)
    return (squares + _BELIEF * pooled) / (counts + _BELIEF)
