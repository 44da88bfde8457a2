"""Linear prediction by the autocorrelation method, and the LPC cepstra of Naito, Deng & Sagisaka's Table 1."""

import numba
import numpy as np

from tractwise.corpus.audio import resample

RATE, STEP, ORDER = 12000, 60, 16  # 5 ms frames
_WINDOW, _BLOCK, _REACH = np.hamming(240), 256, 4


def lpc_cepstra(samples: np.ndarray, rate: int) -> np.ndarray:
    """[frame, 33]: 16 cepstra, their slopes, and the slope of log power.

    Frame t covers t·5 ms to (t+1)·5 ms, under a 20 ms Hamming window centred on that span.
    """
    count = len(samples) * RATE // (rate * STEP)
    if not count:
        return np.empty((0, 2 * ORDER + 1), np.float32)
    signal = resample(np.asarray(samples, np.float32), rate, RATE).astype(np.float64)
    signal = np.pad(signal, ((len(_WINDOW) - STEP) // 2 + 1, len(_WINDOW)), "reflect")
    signal = signal[1:] - 0.98 * signal[:-1]
    static = np.empty((count, ORDER + 1), np.float32)
    for first in range(0, count, _BLOCK):
        block = static[first : first + _BLOCK]
        lags = _autocorrelation(signal[first * STEP :], len(block), _WINDOW)
        block[:, :ORDER] = _cepstra(predictors(lags)).T
        block[:, ORDER] = np.log(lags[0])
    padded = np.pad(static, ((_REACH, _REACH), (0, 0)), "edge")
    slopes = sum(k * padded[_REACH + k :][:count] for k in range(-_REACH, _REACH + 1))
    return np.hstack([static[:, :ORDER], slopes / np.float32(2 * sum(k * k for k in range(_REACH + 1)))])


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def predictors(lags: np.ndarray) -> np.ndarray:
    """Levinson's recursion on many frames at once: autocorrelations [1 + order, frame] to a_1..a_order [order, frame].

    The model is x[n] ≈ Σ a_k·x[n−k].
    """
    order, count = len(lags) - 1, lags.shape[1]
    a, before = np.zeros((order, count)), np.zeros((order, count))
    error, reflection = lags[0].copy(), np.zeros(count)
    for m in range(order):
        for t in range(count):
            reflection[t] = lags[m + 1, t]
        for k in range(m):
            for t in range(count):
                reflection[t] -= a[k, t] * lags[m - k, t]
                before[k, t] = a[k, t]
        for t in range(count):
            a[m, t] = reflection[t] / error[t]
            error[t] *= 1 - a[m, t] * a[m, t]
        for k in range(m):
            for t in range(count):
                a[k, t] -= a[m, t] * before[m - 1 - k, t]
    return a


@numba.njit(cache=True, nogil=True, fastmath=True)
def _autocorrelation(signal: np.ndarray, count: int, window: np.ndarray) -> np.ndarray:
    lags, frame = np.zeros((ORDER + 1, count)), np.zeros(len(window) + ORDER)
    for t in range(count):
        piece = signal[t * STEP :]
        for n in range(len(window)):
            frame[n] = piece[n] * window[n]
        for k in range(ORDER + 1):
            total, later = 0.0, frame[k:]
            for n in range(len(window)):
                total += frame[n] * later[n]
            lags[k, t] = total
        lags[0, t] += 1e-8  # the power of 16-bit rounding noise, so that digital silence has a flat spectrum
    return lags


@numba.njit(cache=True, nogil=True, fastmath=True)
def _cepstra(a: np.ndarray) -> np.ndarray:
    """c_n = a_n + Σ_(k<n) (k/n)·c_k·a_(n−k)."""
    c = a.copy()
    for n in range(1, len(a) + 1):
        for k in range(1, n):
            for t in range(a.shape[1]):
                c[n - 1, t] += k / n * c[k - 1, t] * a[n - k - 1, t]
    return c
