import numpy as np
import pytest
import soxr
from scipy import signal

from tractwise.acoustics import band


def band_of(samples, f0, rate=44100):
    frames = samples[: 20 * 800].astype(np.float32).reshape(20, 800)
    evidence = band.BandEvidence(
        band.step_powers(frames[:, None]), band.bass_spectra(frames[:, : band.FRAME]), np.full(20, f0)
    )
    return band.find_bands(evidence, [np.arange(20)], [rate])[0]


@pytest.mark.parametrize(("rate", "least", "most"), [(8000, 3500, 4000), (11025, 5000, 5500), (16000, 7600, 7600)])
def test_the_band_of_upsampled_sound_is_that_of_the_original(rate, least, most):
    noise = soxr.resample(np.random.default_rng(0).normal(size=2 * rate), rate, 16000)
    assert least <= band_of(noise, np.nan).upper <= most


@pytest.mark.parametrize("f0", [100, 160, 200])
@pytest.mark.parametrize("edges", [(300, 3400), (600, 3400), (40, 3400), (40, 7900)])
def test_both_edges_of_a_filtered_voice_are_found(f0, edges):
    pulses = signal.lfilter([1], [1, -0.8], np.arange(20000) % (16000 // f0) == 0)
    found = band_of(signal.fftconvolve(pulses, signal.firwin(1001, edges, pass_zero=False, fs=16000), "valid"), f0)
    assert found.lower == (pytest.approx(edges[0], abs=f0) if edges[0] > f0 else 0)
    assert found.upper == pytest.approx(min(edges[1], 7600), abs=200)
