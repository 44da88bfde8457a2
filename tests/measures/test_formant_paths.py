from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tractwise.acoustics.formants import Candidates
from tractwise.measures import formant_paths as paths


@given(st.integers(0, 1000))
def test_paths_agree_with_brute_force(seed):
    random, points, analyses = np.random.default_rng(seed), 4, 3
    hz, widths = np.sort(random.uniform(200, 5500, (1, 6, points, analyses)), 1), random.uniform(30, 900, (1, 6, 4, 3))
    hz[:, random.integers(3, 7) :, 0] = np.nan
    poles = paths.pole_costs(
        Candidates(*(np.float32(x) for x in (hz, widths, np.full((1, 1, 1, analyses), 6000))), np.array([False]))
    )
    expected, misfit = np.log([[[500, 1500, 2500, 3500]] * points]), random.uniform(0, 1, analyses)
    found = paths.assign_poles(poles, expected, np.array(0.1), misfit)

    def cost(picks, t, a):
        log_hz, use, skip = (x[0, :, t, a] for x in poles)
        z, absent = (log_hz[picks] - expected[0, t]) / 0.1, use[picks] < 0
        z[absent] = z[absent].clip(0)
        own = np.where(absent, paths._ABSENCE_COST, paths._BANDWIDTH_WEIGHT * use[picks])
        own += paths._EXPECTATION_WEIGHT * ((1 + z**2 / 2) ** 0.25 - 1)
        return own.sum() + sum(skip[m] for m in range(picks[-1]) if m not in picks) + misfit[a]

    for t, a in product(range(points), range(analyses)):
        least = min(cost(list(picks), t, a) for picks in combinations(range(6), 4))
        assert found.costs[0, t, a] == pytest.approx(least, rel=1e-4)
        assert cost(found.poles[0, :, t, a].tolist(), t, a) == pytest.approx(least, rel=1e-4)

    def total(path):
        moves = np.minimum(np.abs(np.diff(found.log_hz[0][:, range(points), path])), paths._LONGEST_MOVE)
        return found.costs[0, range(points), path].sum() + paths._MOVE_COST @ np.nan_to_num(moves, nan=0.05).sum(1)

    best = min(product(range(analyses), repeat=points), key=total)
    np.testing.assert_array_equal(found.best_path()[0], found.log_hz[0][:, range(points), best].T)
