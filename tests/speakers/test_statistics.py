import numpy as np
import pytest

from tractwise.speakers.shifts import leave_one_out_shifts, speaker_shifts
from tractwise.speakers.statistics import Statistics


@pytest.mark.parametrize("full", [False, True])
def test_sums_by_two_keys_equal_those_of_each_cell(full):
    rng = np.random.default_rng(0)
    x, weight = rng.normal(size=(40, 2)), rng.random(40)
    first, second = rng.integers(3, size=40), rng.integers(4, size=40)
    found = Statistics.by_two_keys(x, first, second, (3, 5), weight=weight, full=full)
    for cell in np.ndindex(3, 5):
        own = weight * (first == cell[0]) * (second == cell[1])
        assert found.count[cell] == pytest.approx(own.sum())
        assert found.sum[cell] == pytest.approx(own @ x)
        assert found.square[cell] == pytest.approx((x.T * own) @ x if full else own @ x**2)


def test_a_left_out_token_has_the_shift_of_the_other_tokens():
    residual, speaker = np.random.default_rng(0).normal(size=(12, 2)), np.arange(12) % 3
    for j, found in enumerate(leave_one_out_shifts(residual, speaker)):
        assert found == pytest.approx(speaker_shifts(np.delete(residual, j, 0), np.delete(speaker, j))[speaker[j]])
