"""Why a token's formants may be wrong, or worth a look."""

from itertools import compress

import numpy as np

from tractwise.measures.choice import Formants

_LEAST_SUPPORT = 0.55  # the share of analyses that must agree
_KINK = 0.15  # how far a point may lie off the line between its neighbours, in log(Hz + 500)
_UNUSUAL, _LEAST_SD = 4.5, 0.06  # standard deviations from the expected log frequency
_SPARSE_HZ = 350  # harmonics so far apart leave F1 ill defined


def doubts(found: Formants, f0: np.ndarray) -> dict[str, np.ndarray]:
    """Each reason, with the tokens to which it applies. F1-F3 are judged, from 20 to 80% of the vowel."""
    hz, middle = found.hz[:, 1:-1, :3], found.hz.shape[1] // 2
    kinks = np.abs(np.diff(np.log(hz + 500), 2, axis=1)) / 2
    off = np.abs(np.log(found.hz / found.expected))[:, middle, :3]
    spread = np.maximum(1.48 * np.median(np.nan_to_num(off), 0), _LEAST_SD)
    by_formant = {
        "missing": np.isnan(hz).any(1),
        "uncertain": found.support[:, 1:-1, :3].mean(1) < _LEAST_SUPPORT,
        "jumps": (kinks > _KINK).any(1),
        "unusual": off > _UNUSUAL * spread,
    }
    reasons = {"unvoiced": np.isnan(f0), "high pitch": f0 > _SPARSE_HZ}
    first = np.stack([*by_formant.values(), np.ones_like(off, bool)]).argmax(0)  # one reason a formant is enough
    return reasons | {f"F{k + 1} {name}": first[:, k] == n for k in range(3) for n, name in enumerate(by_formant)}


def as_text(reasons: dict[str, np.ndarray]) -> np.ndarray:
    """Each token's reasons, joined by semicolons."""
    rows = np.column_stack(list(reasons.values())).tolist()
    return np.array(["; ".join(compress(reasons, row)) for row in rows], object)
