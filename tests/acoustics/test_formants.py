import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from tractwise.acoustics import formants, lpc


def polynomial(hz, widths, rate):
    poles = np.exp((2j * np.array(hz) - np.array(widths)) * np.pi / rate)
    return np.poly([*poles, *poles.conj()]).real


@given(st.integers(0, 1000))
def test_resonances_are_the_poles_that_made_the_predictor(seed):
    random = np.random.default_rng(seed)
    hz, widths = np.arange(500, 5000, 1000) + random.uniform(-350, 350, 5), random.uniform(40, 400, 5)
    a = -np.convolve(polynomial(hz, widths, 10000), np.poly([0.5, -0.4]))[1:]
    found, breadths = lpc.resonances(a[:, None], 5000, 6)
    assert found[:5, 0] == pytest.approx(hz, abs=1)
    assert breadths[:5, 0] == pytest.approx(widths, abs=2)
    assert np.isnan(found[5, 0])  # the two real poles


@pytest.mark.parametrize("offset", [0, 50])
def test_the_analysis_that_suits_a_tube_finds_its_formants(offset):
    hz, pulses = np.arange(500, 8000, 1000), np.arange(4000) % 160 == 0
    samples = lfilter([1], np.convolve(polynomial(hz, [80] * 8, 16000), [1, -0.96]), pulses).astype(np.float32) + offset
    found = formants.find_candidates(formants.power_spectra(samples[None, None]), [formants.Band(0, 7600)])
    assert found.hz[0, :4, 0, np.abs(formants.SPACINGS - 1000).argmin()] == pytest.approx(hz[:4], rel=0.03)
