"""The cheapest formant tracks through a token's candidates, given where the formants are expected.

Costs are rough negative log probabilities, with weights tuned on synthetic vowels. In each analysis at each
point, four poles are named F1-F4; then one analysis is taken at each point, so that the tracks are also smooth.
"""

from typing import NamedTuple

import numba
import numpy as np

from tractwise.acoustics.formants import Candidates

# For F1-F4: the weights of the expectation and of a pole's breadth, and the costs of being absent and of moving by one
# in log frequency.
_HEED = np.array([1.3, 1.3, 1.3, 2], np.float32)
_BREADTH = np.array([1, 1, 1, 0.5], np.float32)
_ABSENT = np.array([3, 3, 3, 1.5], np.float32)
_MOVE = np.array([11, 11, 11, 3.5], np.float32)
_LONGEST_MOVE, _VANISHING, _NEVER = np.float32(0.4), np.float32(0.05), np.float32(1e9)


class Poles(NamedTuple):
    """Candidates [token, pole, point, analysis] with their costs."""

    log_hz: np.ndarray  # the analysis's ceiling, past its last pole
    use: np.ndarray  # of being a formant; negative past the last pole
    skip: np.ndarray  # of being none, though below F4


class Paths(NamedTuple):
    """Frequencies are logarithms, and NaN where a formant is absent."""

    found: np.ndarray  # [token, formant, point, analysis]: what each analysis makes of the formants
    picks: np.ndarray  # likewise: which poles those are
    costs: np.ndarray  # [token, point, analysis]

    def best(self) -> np.ndarray:
        """The formants [token, point, formant] along the best path through the analyses."""
        return _viterbi(self.found, self.costs)


def weigh(candidates: Candidates) -> Poles:
    """A narrow pole is cheap to use and dear to skip."""
    hz, widths, ceilings = candidates
    absent, breadth = np.isnan(hz), (widths / (100 + 0.07 * hz)) ** 2
    use, skip = np.log(1 + breadth), 0.7 * np.log(1 + 4 / (breadth + 0.3))
    return Poles(np.log(np.where(absent, ceilings, hz)), np.where(absent, -1, use), np.where(absent, 0, skip))


def find_paths(poles: Poles, expected: np.ndarray, sd: np.ndarray, misfit: np.ndarray) -> Paths:
    """Log formants are `expected` [token, point, formant] give or take `sd`; `misfit` is each analysis's own cost."""
    count, most, points, analyses = poles.log_hz.shape
    guide = (np.broadcast_to(x, expected.shape).astype(np.float32, "C") for x in (expected, 1 / sd))
    found, picks, costs = _assign(*(x.reshape(count, most, -1) for x in poles), *guide)
    found, picks = (x.reshape(count, 4, points, analyses) for x in (found, picks))
    return Paths(found, picks, costs.reshape(count, points, analyses) + misfit.astype(np.float32))


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _assign(
    log_hz: np.ndarray, use: np.ndarray, skip: np.ndarray, expected: np.ndarray, sharpness: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Name the formants by dynamic programming over poles. A lane is one analysis at one point; lanes run innermost.

    Formant k is pole k + s, where s counts the poles skipped below it and so never falls.
    """
    count, most, lanes = log_hz.shape
    analyses, skips = lanes // expected.shape[1], most - 3
    found, picks = np.empty((count, 4, lanes), np.float32), np.empty((count, 4, lanes), np.int8)
    least, back = np.empty((count, lanes), np.float32), np.zeros((5, skips, lanes), np.int32)
    total = np.empty((skips, lanes), np.float32)  # the least cost of the formants so far, with s skips
    centre, sharp = np.empty(lanes, np.float32), np.empty(lanes, np.float32)
    one = np.float32(1)
    for n in range(count):
        for s in range(skips):
            for i in range(lanes):
                total[s, i] = _NEVER if s else 0
        for k in range(5):  # the fifth step only finds the best ending
            for s in range(1, skips):
                fewer, same, price, before, after = (
                    total[s - 1],
                    total[s],
                    skip[n, k + s - 1],
                    back[k, s - 1],
                    back[k, s],
                )
                for i in range(lanes):
                    skipping = fewer[i] + (price[i] if k < 4 else np.float32(0))
                    after[i] = before[i] if skipping < same[i] else s
                    same[i] = min(skipping, same[i])
            if k == 4:
                break
            for t in range(expected.shape[1]):
                for a in range(analyses):
                    centre[t * analyses + a], sharp[t * analyses + a] = expected[n, t, k], sharpness[n, t, k]
            heed, breadth, absent = _HEED[k], _BREADTH[k], _ABSENT[k]
            for s in range(skips):
                x, own, same = log_hz[n, k + s], use[n, k + s], total[s]
                for i in range(lanes):
                    z = (x[i] - centre[i]) * sharp[i]
                    z = max(z, np.float32(0)) if own[i] < 0 else z  # it may well lie above the ceiling
                    cost = absent if own[i] < 0 else breadth * own[i]
                    same[i] += cost + heed * (np.sqrt(np.sqrt(one + np.float32(0.5) * z * z)) - one)
        for i in range(lanes):
            s, least[n, i] = skips - 1, total[-1, i]
            for k in range(3, -1, -1):
                s = back[k + 1, s, i]
                picks[n, k, i], found[n, k, i] = k + s, np.nan if use[n, k + s, i] < 0 else log_hz[n, k + s, i]
    return found, picks, least


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _viterbi(found: np.ndarray, costs: np.ndarray) -> np.ndarray:
    count, points, analyses = costs.shape
    chosen, back = np.empty((count, points, 4), np.float32), np.zeros((points, analyses), np.int32)
    total, step = np.empty((points, analyses), np.float32), np.empty(analyses * analyses, np.float32)
    moves = np.empty(analyses * analyses, np.float32)
    for n in range(count):
        for a in range(analyses):
            total[0, a] = costs[n, 0, a]
        for t in range(1, points):
            step[:] = 0
            for k in range(4):
                for a in range(analyses):
                    for b in range(analyses):
                        moves[a * analyses + b] = found[n, k, t, a] - found[n, k, t - 1, b]
                for i in range(len(step)):
                    step[i] += _MOVE[k] * (min(abs(moves[i]), _LONGEST_MOVE) if moves[i] == moves[i] else _VANISHING)
            for a in range(analyses):
                best, least = 0, _NEVER
                for b in range(analyses):
                    cost = step[a * analyses + b] + total[t - 1, b]
                    best, least = b if cost < least else best, min(cost, least)
                back[t, a], total[t, a] = best, least + costs[n, t, a]
        last = total[-1].argmin()
        for t in range(points - 1, -1, -1):
            for k in range(4):
                chosen[n, t, k] = found[n, k, t, last]
            last = back[t, last]
    return chosen
