"""Oral and pharyngeal length from F1-F3 of /a/ and /i/, by the triangle grid of Naito, Deng & Sagisaka (1998, §3)."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tractwise.anatomy import tube

# One American man's /a/ and /i/ by MRI (Story, Titze & Hoffman 1996): cm², glottis first.
# fmt: off
AREAS = (
    np.array([0.45, 0.20, 0.26, 0.21, 0.32, 0.30, 0.33, 1.05, 1.12, 0.85, 0.63, 0.39, 0.26, 0.28, 0.23, 0.32, 0.29,
              0.28, 0.40, 0.66, 1.20, 1.05, 1.62, 2.09, 2.56, 2.78, 2.86, 3.02, 3.75, 4.60, 5.09, 6.02, 6.55, 6.29,
              6.27, 5.94, 5.28, 4.70, 3.87, 4.13, 4.25, 4.27, 4.69, 5.03]),
    np.array([0.33, 0.30, 0.36, 0.34, 0.68, 0.50, 2.43, 3.15, 2.66, 2.49, 3.39, 3.80, 3.78, 4.35, 4.50, 4.43, 4.68,
              4.52, 4.15, 4.09, 3.51, 2.95, 2.03, 1.66, 1.38, 1.05, 0.60, 0.35, 0.32, 0.12, 0.10, 0.16, 0.25, 0.24,
              0.38, 0.28, 0.36, 0.65, 1.58, 2.05, 2.01, 1.58]),
)
# fmt: on
SECTION_CM, PHARYNGEAL_SECTIONS = 0.396825, 19
REFERENCE_CM = SECTION_CM * np.array([24, PHARYNGEAL_SECTIONS])  # oral (the mean of both vowels), pharyngeal
GRID = np.linspace(0.7, 1.3, 25)


class Stretch(NamedTuple):
    """The tube that best matches a speaker."""

    factors: np.ndarray  # oral, pharyngeal; times REFERENCE_CM they are lengths
    residual: float  # RMS of the six log formants left unexplained
    at_limit: bool  # a factor is at 70% or 130%, so the true one may lie beyond
    jacobian: np.ndarray  # [2, 6]: how the factors move with the log formants there


def forward(factors: np.ndarray) -> np.ndarray:
    """F1-F3 of /a/, then of /i/ [..., 6], in Hz, for (oral, pharyngeal) stretch factors [..., 2]."""
    sections = [tube.stretched(np.full(len(areas), SECTION_CM), PHARYNGEAL_SECTIONS, factors) for areas in AREAS]
    return np.concatenate([tube.formants(*vowel).real for vowel in zip(AREAS, sections, strict=True)], -1)


def invert(hz: np.ndarray) -> Stretch:
    """The stretch whose six formants, as `forward` orders them, lie nearest to `hz` in log frequency."""
    factors, corners, solvers = _triangles()
    target = np.log(hz)
    inside = np.einsum("twf,tf->tw", solvers, target - corners[:, 0])
    options = [np.column_stack([1 - inside.sum(1), inside])]  # weights of the corners: in the plane, then on each edge
    for a, b in (0, 1), (0, 2), (1, 2):
        edge = corners[:, b] - corners[:, a]
        along = np.clip(((target - corners[:, a]) * edge).sum(1) / (edge**2).sum(1), 0, 1)[:, None]
        options.append((1 - along) * np.eye(3)[a] + along * np.eye(3)[b])
    weights = np.stack(options, 1)
    errors = np.where((weights >= 0).all(-1), ((weights @ corners - target) ** 2).mean(-1), np.inf)
    triangle, option = np.unravel_index(errors.argmin(), errors.shape)
    best = weights[triangle, option] @ factors[triangle]
    jacobian = (factors[triangle, 1:] - factors[triangle, 0]).T @ solvers[triangle]
    return Stretch(best, float(np.sqrt(errors.min())), bool(np.isclose(best[:, None], GRID[[0, -1]]).any()), jacobian)


@cache
def _triangles() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each half cell's corners as factors [triangle, 3, 2] and log formants [triangle, 3, 6], and its least squares."""
    factors = np.stack(np.meshgrid(GRID, GRID, indexing="ij"), -1).reshape(-1, 2)
    n = len(GRID)
    cells = np.arange(n * n).reshape(n, n)[:-1, :-1].reshape(-1, 1)
    index = np.concatenate([cells + [0, 1, n], cells + [n + 1, 1, n]], dtype=int)
    corners = np.log(forward(factors))[index]
    return factors[index], corners, np.linalg.pinv((corners[:, 1:] - corners[:, :1]).transpose(0, 2, 1))
