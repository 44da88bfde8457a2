"""Linear prediction by the autocorrelation method, and the LPC cepstra of Naito, Deng & Sagisaka's Table 1."""

import numba
import numpy as np

from tractwise.formats.audio import resample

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


def resonances(a: np.ndarray, ceiling: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies and bandwidths [count, frame] of the poles of predictors `a` that span 0 to `ceiling` Hz.

    Real poles, which only tilt the spectrum, are left out. `count` is at least half the order; spare places are NaN.
    """
    radian = float(ceiling) / np.pi
    cosines, radii = _lowest(*_roots(a.astype(np.float32)), np.cos(90 / radian), -np.cos(50 / radian), count)
    return np.arccos(cosines) * radian, np.log(radii) * (-2 * radian)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _lowest(real: np.ndarray, imaginary: np.ndarray, most: float, least: float, count: int) -> np.ndarray:
    """Cosines and radii [2, count, frame] of the roots above the real axis with cosines in range, sorted by angle."""
    found = np.full((2, count, real.shape[1]), np.nan, np.float32)
    for t in range(real.shape[1]):
        filled = 0
        for i in range(len(real)):
            radius = np.sqrt(real[i, t] * real[i, t] + imaginary[i, t] * imaginary[i, t])
            cosine = real[i, t] / radius
            if imaginary[i, t] > 0 and least < cosine < most and filled < count:
                place, filled = filled, filled + 1
                while place and found[0, place - 1, t] < cosine:
                    found[0, place, t], found[1, place, t] = found[0, place - 1, t], found[1, place - 1, t]
                    place -= 1
                found[0, place, t], found[1, place, t] = cosine, radius
    return found


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _roots(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Roots of z^p − Σ a_k·z^(p−k), by Durand and Kerner's steps z_i −= P(z_i)/Π_(j≠i)(z_i − z_j).

    Frames run innermost, a batch at a time, so that the processor takes many in each instruction.
    """
    order, count, batch = a.shape[0], a.shape[1], 64
    real, imaginary = np.zeros((order, count), np.float32), np.zeros((order, count), np.float32)
    x = np.zeros((order, batch), np.float32)
    y, c, px = x.copy(), x.copy(), x[0].copy()  # the roots are x + jy, P is px + j·py, and Π is qx + j·qy
    py, qx, qy = px.copy(), px.copy(), px.copy()
    for first in range(0, count, batch):
        for i in range(order):
            angle = 2 * np.pi * (i + 0.4) / order
            x0, y0 = 0.9 * np.cos(angle), 0.9 * np.sin(angle)
            for t in range(batch):
                x[i, t], y[i, t], c[i, t] = x0, y0, a[i, min(first + t, count - 1)]
        for _ in range(40):
            moving = 0
            for i in range(order):
                for t in range(batch):
                    px[t], py[t], qx[t], qy[t] = 1, 0, 1, 0
                for j in range(order):
                    for t in range(batch):
                        px[t], py[t] = px[t] * x[i, t] - py[t] * y[i, t] - c[j, t], px[t] * y[i, t] + py[t] * x[i, t]
                    if j != i:
                        for t in range(batch):
                            dx, dy = x[i, t] - x[j, t], y[i, t] - y[j, t]
                            qx[t], qy[t] = qx[t] * dx - qy[t] * dy, qx[t] * dy + qy[t] * dx
                for t in range(batch):
                    norm = qx[t] * qx[t] + qy[t] * qy[t] + np.float32(1e-30)
                    dx, dy = (px[t] * qx[t] + py[t] * qy[t]) / norm, (py[t] * qx[t] - px[t] * qy[t]) / norm
                    size = dx * dx + dy * dy
                    damping = np.float32(1) / (np.float32(1) + np.float32(4) * size)
                    x[i, t] -= damping * dx
                    y[i, t] -= damping * dy
                    moving += size > np.float32(1e-6)
            if moving == 0:
                break
        for i in range(order):
            for t in range(min(batch, count - first)):
                real[i, first + t], imaginary[i, first + t] = x[i, t], y[i, t]
    return real, imaginary
