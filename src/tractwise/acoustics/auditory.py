"""Seneff's auditory model (1988): 40 critical-band filters, hair cells, and their mean rate and synchrony."""

import numba
import numpy as np

# Bryant & Gowdy's (1993) filters for 16 kHz, as given in Slaney's Auditory Toolbox, from the highest channel down.
# Radius and angle of the cascade's zero; radius and angle of the resonator's pole; radius of the resonator's zero;
# then, derived from those, the gain and the frequency of the peak in Hz.
_FILTERS = """
    0     3.14159   0.740055  2.633909  0.8       0.0253398  6337.5
    0.86  2.997077  0.753637  2.178169  0.8       0.0528207  5347.5
    0.86  2.879267  0.775569  1.856744  0.8       0.0784611  4621.0
    0.86  2.761458  0.798336  1.617919  0.8       0.101845   4066.5
    0.86  2.643648  0.819169  1.433496  0.8       0.123483   3628.5
    0.86  2.525839  0.837158  1.286795  0.8       0.144983   3273.5
    0.8   2.964876  0.852598  1.167321  0.8       0.15542    2984.0
    0.86  2.408029  0.865429  1.068141  0.8       0.17493    2737.5
    0.86  2.29022   0.876208  0.984489  0.8       0.197152   2527.5
    0.86  2.17241   0.885329  0.912985  0.8       0.220674   2346.5
    0.86  2.054601  0.893116  0.851162  0.8       0.244002   2188.5
    0.86  1.936791  0.899823  0.797179  0.8       0.273016   2050.5
    0.8   2.788161  0.906118  0.749633  0.8       0.275198   1931.0
    0.86  1.818981  0.911236  0.70744   0.8       0.305041   1821.5
    0.86  1.701172  0.915747  0.669742  0.8       0.343316   1723.5
    0.86  1.583362  0.919753  0.635858  0.8       0.378969   1635.0
    0.86  1.465552  0.923335  0.605237  0.8       0.410322   1555.0
    0.86  1.347743  0.926565  0.57743   0.8       0.448504   1481.0
    0.8   2.611447  0.929914  0.552065  0.8       0.416849   1417.5
    0.86  1.229933  0.932576  0.528834  0.8       0.45528    1355.5
    0.86  1.112123  0.944589  0.487783  0.75      0.282668   1244.0
    0.86  0.994314  0.957206  0.452645  0.660714  0.129147   1149.0
    0.86  0.876504  0.956548  0.42223   0.672143  0.147591   1071.0
    0.86  0.758694  0.956653  0.395644  0.682143  0.174346   1002.0
    0.8   2.434732  0.956518  0.372208  0.690966  0.164406   944.0
    0.86  0.640885  0.956676  0.351393  0.69881   0.202744   889.0
    0.86  0.523075  0.956741  0.316044  0.712143  0.234268   798.5
    0.8   2.258018  0.956481  0.287157  0.723052  0.213145   728.5
    0.8   2.081304  0.956445  0.263108  0.732143  0.194335   670.0
    0.8   1.904589  0.956481  0.242776  0.739835  0.180408   621.0
    0.86  0.405265  0.958259  0.217558  0.749384  0.189457   556.0
    0.8   1.727875  0.963083  0.197086  0.757143  0.140778   506.0
    0.8   1.55116   0.969757  0.175115  0.769048  0.0969745  450.5
    0.8   1.374446  0.97003   0.153697  0.780662  0.102484   398.0
    0.8   1.197732  0.970382  0.134026  0.791337  0.103122   350.0
    0.8   1.021017  0.970721  0.118819  0.799596  0.0954778  312.5
    0.8   1.5       0.970985  0.106711  0.8       0.0984292  283.0
    0.8   1.2       0.971222  0.096843  0.8       0.0813057  258.5
    0.8   1         0.97144   0.088645  0.8       0.075163   238.5
    0.8   0.9       0.971645  0.081727  0.8       0.0769881  221.0
"""
_RZ, _TZ, _RP, _TP, _R2, _GAIN, _PEAK = np.array(_FILTERS.split(), float).reshape(-1, 7).T
_PREFILTER = (0.86, 3.1148863), (0.99, 0.0), (0.5, 0.0), (0.95, 3.14159)

RATE, STEP, CHANNELS = 16000, 80, 40
PEAK_HZ = _PEAK[::-1]  # of the outputs' channels, which run upwards
LEVEL = 0.3  # the RMS amplitude to which `at_level` brings an utterance; phones differ most from 0.2 to 0.5

_G, _A, _B = np.array([2.35, 10, 65], np.float32)  # the rectifier
_INFLOW, _DECAY = np.array([58.3333, 8.3333], np.float32)  # short-term adaptation, per second
_P, _Q, _K = np.array([0.209611, 0.979382181, 0.002], np.float32)  # low-pass pole; the rapid AGC's pole and depth
_BETA, _S, _DELTA = 0.99, 4.0, 35.0  # the synchrony detector
_ONE, _PERIOD = np.float32(1), np.float32(1 / RATE)
_STORE = _G * _INFLOW / (_INFLOW + _DECAY)  # the adaptation's store at rest


def at_level(samples: np.ndarray) -> np.ndarray:
    """Samples at a standard loudness: the model is not linear, and recording gain is no trait of a speaker."""
    return samples * np.float32(LEVEL / max(samples.std(), 1e-5)) if len(samples) else samples


def mean_rate(samples: np.ndarray) -> np.ndarray:
    """Firing rates [5 ms frame, channel] for samples at RATE on a full scale of 1. Silence gives 16.57."""
    return _respond(samples, False)[0]


def synchrony(samples: np.ndarray) -> np.ndarray:
    """The generalised synchrony detector [5 ms frame, channel]: how far each channel beats at its own frequency."""
    _, agreeing, differing = _respond(samples, True)
    return _S * np.arctan2(np.maximum(agreeing - _DELTA, 0), _S * differing)


def _quadratic(radius: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """The coefficients [3, filter] of 1 - 2r cos(t) z⁻¹ + r² z⁻²."""
    return np.array([np.ones_like(radius), -2 * radius * np.cos(angle), radius**2])


_CASCADE = np.hstack([_quadratic(*np.array(_PREFILTER).T), _quadratic(_RZ, _TZ) / _quadratic(_RZ, _TZ).sum(0)])
_RESONATORS = np.vstack([_quadratic(_R2, _TP / 2)[1:], _quadratic(_RP, _TP)[1:], _GAIN], dtype=np.float32)


def _respond(samples: np.ndarray, periodic: bool) -> np.ndarray:
    """Frame means [3, frame, channel] of y, and if `periodic` of |y[n] + y[n-n0]| and |y[n] - β^n0 y[n-n0]|."""
    x, delay = np.ascontiguousarray(samples, np.float32), np.rint(RATE / _PEAK).astype(np.int64)
    return _model(x, _CASCADE, _RESONATORS, delay, (_BETA**delay).astype(np.float32), periodic)[..., ::-1]


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _model(
    x: np.ndarray, cascade: np.ndarray, resonators: np.ndarray, delay: np.ndarray, fade: np.ndarray, periodic: bool
) -> np.ndarray:
    """A frame at a time. Arrays over channels are flat, with fixed offsets, so that they compile to vector code."""
    c, block = CHANNELS, STEP * CHANNELS
    means = np.zeros((3, len(x) // STEP, c), np.float32)
    u, past = np.zeros((cascade.shape[1] + 1, STEP + 2)), cascade.shape[1] - c
    y, r, s = np.empty(2 * block, np.float32), np.zeros(9 * c, np.float32), np.empty(6 * c, np.float32)
    for k in range(c):
        for i in range(5):
            r[(4 + i) * c + k], s[(1 + i) * c + k] = resonators[i, k], _DECAY * _STORE
        s[k] = _STORE
    for i in range(block):
        y[block + i] = _DECAY * _STORE / (1 + _K * _DECAY * _STORE)
    for t in range(means.shape[1]):
        for i in range(block):
            y[i] = y[block + i]
        # Stage I. The cascade of zeros is in double precision, as its later sections amplify rounding noise.
        for n in range(STEP):
            u[0, n + 2] = x[t * STEP + n]
        for k in range(cascade.shape[1]):
            b0, b1, b2, before, after = cascade[0, k], cascade[1, k], cascade[2, k], u[k], u[k + 1]
            for n in range(STEP):
                after[n + 2] = b0 * before[n + 2] + b1 * before[n + 1] + b2 * before[n]
            before[0], before[1] = before[STEP], before[STEP + 1]
        for n in range(STEP):
            for k in range(c):
                y[block + n * c + k] = u[past + 1 + k, n + 2]
        for n in range(STEP):
            for k in range(c):
                v = y[block + n * c + k] * r[8 * c + k] + np.float32(1e-15)  # keeps silence clear of denormals
                for i in (0, 2 * c):  # the resonator, twice
                    out = v + r[i + k]
                    r[i + k] = r[4 * c + k] * v - r[6 * c + k] * out + r[i + c + k]
                    r[i + c + k] = r[5 * c + k] * v - r[7 * c + k] * out
                    v = out
                y[block + n * c + k] = v
        # Stage II
        for i in range(block):
            y[block + i] = _rectify(y[block + i])
        for n in range(STEP):
            for k in range(c):
                w = max(np.float32(0), _INFLOW * (y[block + n * c + k] - s[k]))
                s[k] += (w - _DECAY * s[k]) * _PERIOD
                for i in range(1, 5):
                    w = s[i * c + k] = _P * s[i * c + k] + (_ONE - _P) * w
                y[block + n * c + k] = w / (_ONE + _K * s[5 * c + k])
                s[5 * c + k] = _Q * s[5 * c + k] + (_ONE - _Q) * w
        # Stage III
        for n in range(STEP):
            for k in range(c):
                means[0, t, k] += y[block + n * c + k] * np.float32(1 / STEP)
        for k in range(c if periodic else 0):
            agreeing = differing = np.float32(0)
            for n in range(STEP):
                now, then = y[block + n * c + k], y[np.uint64(block + (n - delay[k]) * c + k)]
                agreeing, differing = agreeing + now + then, differing + abs(now - fade[k] * then)
            means[1, t, k], means[2, t, k] = agreeing / STEP, differing / STEP
    return means


@numba.njit(cache=True, inline="always", fastmath=True, error_model="numpy")
def _rectify(v: np.float32) -> np.float32:
    """G(1 + A atan(Bv)) for v > 0, else G exp(ABv), from series that vectorise; within 0.001."""
    z = (_B * abs(v) - _ONE) / (_B * abs(v) + _ONE)
    series = np.float32(0.0208351)  # atan(x) = atan(1) + atan(z), by Abramowitz & Stegun 4.4.47
    for coefficient in (-0.0851330, 0.1801410, -0.3302995, 0.9998660):
        series = series * z * z + np.float32(coefficient)
    e = max(-abs(v) * (_A * _B / np.float32(32)), np.float32(-0.5))
    e = _ONE + e * (_ONE + e * (np.float32(1 / 2) + e * np.float32(1 / 6)))
    for _ in range(5):
        e *= e
    return _G * (_ONE + _A * (np.float32(0.7854096) + z * series) if v > 0 else e)
