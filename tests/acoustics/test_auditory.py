import numpy as np
import pytest
from scipy.signal import lfilter

from tractwise.acoustics import auditory as ear

KILOHERTZ = 16  # the channel that peaks at 1002 Hz


def quadratic(r, t):
    return np.array([1, -2 * r * np.cos(t), r * r])


def filter_bank(x):
    for zero in (0.86, 3.1148863), (0.99, 0), (0.5, 0), (0.95, 3.14159):
        x = lfilter(quadratic(*zero), 1, x)
    channels = []
    for rz, tz, rp, tp, r2, gain, _ in ear._TABLE:
        x = lfilter(quadratic(rz, tz) / quadratic(rz, tz).sum(), 1, x)
        resonator = quadratic(r2, tp / 2), quadratic(rp, tp)
        channels.append(gain * lfilter(*resonator, lfilter(*resonator, x)))
    return np.array(channels[::-1]).T


def hair_cells(v):
    """Stage II as written, a sample at a time in double precision."""
    h = 2.35 * np.where(v > 0, 1 + 10 * np.arctan(65 * v), np.exp(650 * np.minimum(v, 0)))
    store = np.full(40, 2.35 * 58.3333 / (58.3333 + 8.3333))
    smooth, level, y = [8.3333 * store] * 4, 8.3333 * store, []
    for row in h:
        w = np.maximum(0, 58.3333 * (row - store))
        store = store + (w - 8.3333 * store) / 16000
        for i in range(4):
            w = smooth[i] = 0.209611 * smooth[i] + (1 - 0.209611) * w
        y.append(w / (1 + 0.002 * level))
        level = 0.979382181 * level + (1 - 0.979382181) * w
    return np.array(y)


def tone(amplitude):
    return np.append(amplitude * np.sin(2 * np.pi * np.arange(4800) / 16), np.zeros(8000))


def test_filters_peak_where_the_table_says():
    response = np.abs(np.fft.rfft(filter_bank(np.eye(1, 2048)[0]), 32000, axis=0))
    assert response.argmax(0) / 2 == pytest.approx(ear.PEAK_HZ, abs=1)


def test_kernel_matches_the_equations():
    x = np.random.default_rng(0).normal(size=2400) * np.geomspace(1e-4, 0.3, 2400)
    y = hair_cells(filter_bank(x))
    assert ear.mean_rate(x) == pytest.approx(y.reshape(-1, 80, 40).mean(1), rel=2e-3, abs=0.02)
    delay = np.rint(16000 / ear.PEAK_HZ).astype(int)
    then = np.array([np.roll(y[:, k], delay[k]) for k in range(40)]).T
    above, below = (np.abs(z).reshape(-1, 80, 40).mean(1) for z in (y + then, y - 0.99**delay * then))
    expected = 4 * np.arctan(np.maximum(above - 35, 0) / (4 * below))
    assert ear.synchrony(x)[1:] == pytest.approx(expected[1:], abs=0.01)


def test_silence_rests():
    assert ear.mean_rate(np.zeros(1600)) == pytest.approx(16.57, abs=0.01)
    assert not ear.synchrony(np.zeros(1600)).any()


@pytest.mark.parametrize(
    ("amplitude", "onset", "steady", "recovery"),
    [(0.001, 23.9, 18.5, 35), (0.01, 123.9, 52.5, 165), (0.1, 318.9, 139.5, 310)],
)
def test_a_tone_excites_adapts_and_masks(amplitude, onset, steady, recovery):
    rate = ear.mean_rate(tone(amplitude))
    own = rate[:, KILOHERTZ]
    assert (own.max(), own[59]) == pytest.approx((onset, steady), rel=0.01)
    assert rate[59].argmax() == KILOHERTZ
    assert 5 * (np.flatnonzero(own < 0.9 * 16.57)[-1] + 1 - 60) == pytest.approx(recovery, abs=5)
    assert amplitude < 0.01 or ear.synchrony(tone(amplitude))[59].argmax() == KILOHERTZ
