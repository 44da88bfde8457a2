import numpy as np
import pytest
from scipy.signal import lfilter

from tractwise.acoustics.frontends import FRONT_ENDS


def whisper(scale):
    signal = np.random.default_rng(0).normal(size=16000)
    for hz in 600, 1500, 2600, 3600:
        signal = lfilter([1], [1, -2 * 0.97 * np.cos(2 * np.pi * hz * scale / 16000), 0.97**2], signal)
    return (0.05 * signal / signal.std()).astype(np.float32)


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_the_warp_that_matches_a_shorter_tract_is_its_scale(name):
    front, warps = FRONT_ENDS[name], [0.87, 1.0, 1.15, 1.32]
    reference = front(whisper(1))
    assert len(reference) == round(1 / front.step)
    apart = [np.std(frames.mean(0) - reference.mean(0)) for frames in front.warped(whisper(1.15), warps)]
    assert warps[np.argmin(apart)] == 1.15


@pytest.mark.parametrize("name", ["auditory", "synchrony"])
def test_the_recorders_gain_does_not_reach_the_auditory_model(name):
    assert FRONT_ENDS[name](whisper(1) / 32) == pytest.approx(FRONT_ENDS[name](whisper(1)), abs=0.01)
