import numpy as np
import pytest

from tractwise.metrics.confusions import confusions
from tractwise.metrics.significance import bootstrap, mcnemar


def test_mcnemar_counts_only_disagreements():
    right, other = [1] * 2 + [0] * 10 + [1, 0] * 20, [0] * 2 + [1] * 10 + [1, 0] * 20
    assert mcnemar(right, other) == mcnemar(other, right) == pytest.approx(2 * (1 + 12 + 66) / 2**12)
    assert mcnemar(right, right) == 1


def test_the_bootstrap_is_as_wide_as_the_speakers_allow():
    speaker = np.repeat(np.arange(400), 10)
    right = speaker % 2 == 0
    assert bootstrap(right, speaker) == pytest.approx((0.5, 0.5 - 1.96 / 40, 0.5 + 1.96 / 40), abs=0.004)
    assert bootstrap(right, speaker, right) == (0, 0, 0)
    assert np.isnan(bootstrap([1, 0], ["ann", "ann"]).low)


def test_confusions_have_a_row_for_each_true_class():
    assert confusions(list("aaab"), list("aacb")).values.tolist() == [[2, 0, 1], [0, 1, 0], [0, 0, 0]]
    assert confusions(list("aaab"), list("aacb"), percent=True).loc["a", "c"] == pytest.approx(100 / 3)
