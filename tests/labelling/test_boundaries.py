import numpy as np
import pytest

from tractwise.hmm.hmnet import HMnet
from tractwise.labelling.boundaries import sharpened
from tractwise.scorers.manners import lenient_scores


def test_a_boundary_goes_to_a_step_nearby_but_leaves_each_phone_three_frames():
    loudness = np.repeat(np.array([[1, 0], [0, 1]], np.float32), 20, 0)
    assert sharpened(np.array([0, 17.6, 40]), loudness) == pytest.approx([0, 20, 40])
    assert sharpened(np.array([0, 8.3, 40]), loudness) == pytest.approx([0, 8.3, 40])
    assert sharpened(np.array([0, 18, 22, 40.0]), loudness)[1:3] == pytest.approx([18.5, 21.5])


def test_a_wrong_vowel_fits_better_than_a_stop():
    net = HMnet.monophones({"a", "i", "d"})
    scores = lenient_scores(net, np.where(net.centre == net.number["a"], 0, -50).astype(np.float32)[None])[0]
    assert scores[net.centre == net.number["i"]] == pytest.approx(np.log(0.1 * 3 / 6))
    assert scores[net.centre == net.number["d"]].max() < -49
