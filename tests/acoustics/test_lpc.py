import numpy as np
import scipy.linalg
import scipy.signal
from numpy.testing import assert_allclose

from tractwise.acoustics.lpc import lpc_cepstra, predictors


def test_predictors_solve_the_normal_equations():
    frames = np.random.default_rng(0).normal(size=(5, 100))
    lags = np.array([np.correlate(x, x, "full")[99:110] for x in frames])
    assert_allclose(predictors(lags.T.copy()).T, [scipy.linalg.solve_toeplitz(r[:-1], r[1:]) for r in lags])


def test_cepstra_are_those_of_the_all_pole_spectrum_and_slopes_are_regressions():
    x = scipy.signal.lfilter([1], [1, -1.2, 0.8], np.random.default_rng(1).normal(0, 0.1, 24000)).astype(np.float32)
    features = lpc_cepstra(x, 12000)
    assert features.shape == (400, 33)
    frames = [(x[1:] - 0.98 * x[:-1])[t * 60 - 91 :][:240] * np.hamming(240) for t in range(296, 305)]
    r = np.correlate(frames[4], frames[4], "full")[239:256]
    spectrum = np.fft.rfft(np.r_[1, -scipy.linalg.solve_toeplitz(r[:-1], r[1:])], 4096)
    assert_allclose(features[300, :16], np.fft.irfft(-2 * np.log(np.abs(spectrum)))[1:17], atol=1e-4)
    static = np.column_stack([features[296:305, :16], np.log(np.square(frames).sum(1))])
    assert_allclose(features[300, 16:], np.polyfit(np.arange(9), static, 1)[0], atol=1e-4)


def test_silence_and_scraps_give_finite_frames():
    for count in 0, 79, 80, 1000:
        features = lpc_cepstra(np.zeros(count), 16000)
        assert features.shape == (count // 80, 33) and np.isfinite(features).all()
