"""Seneff's auditory model (1988).

Stage I is a bank of 40 critical-band filters: a cascade of zeros, with a resonator branching off after each. Stage II
is the hair cell and its synapse: a rectifier, short-term adaptation, a low-pass filter and a rapid automatic gain
control (AGC). Stage III gives the mean rate of firing, and its synchrony with the channel's own frequency.
"""

import numba
import numpy as np

RATE = 16000
STEP = 80  # 5 ms
CHANNELS = 40
LEVEL = 0.3  # the RMS amplitude to which `at_level` brings an utterance; phones differ most from 0.2 to 0.5
_SILENT_RMS = 1e-5  # a quieter utterance is amplified no more than one of this level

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
_TABLE = np.array(_FILTERS.split(), float).reshape(CHANNELS, -1)
_PREFILTER_ZEROS = np.array([(0.86, 3.1148863), (0.99, 0.0), (0.5, 0.0), (0.95, 3.14159)])  # radius and angle
_FIRST_CHANNEL_TAP = 1 + len(_PREFILTER_ZEROS)  # the cascade's taps before it are the input and the prefilter's
PEAK_HZ = _TABLE[::-1, -1]  # of the outputs' channels, which run upwards

# The rectifier: G·(1 + A·atan(B·v)) for v > 0, and otherwise G·exp(A·B·v)
_G = np.float32(2.35)
_A = np.float32(10)
_B = np.float32(65)

# Short-term adaptation: the rectifier's output flows into a reservoir, which leaks. Both rates are per second.
_INFLOW = np.float32(58.3333)
_LEAK = np.float32(8.3333)
_RESERVOIR_AT_REST = _G * _INFLOW / (_INFLOW + _LEAK)
_FLOW_AT_REST = _LEAK * _RESERVOIR_AT_REST

_LOW_PASS_POLE = np.float32(0.209611)  # 0.04 ms, in each of four sections
_AGC_POLE = np.float32(0.979382181)  # 3 ms
_AGC_DEPTH = np.float32(0.002)

# The generalised synchrony detector
_BETA = 0.99  # how much the delayed response fades with each sample of delay
_SATURATION = 4.0
_DELTA = 35.0  # a threshold just above the numerator's value in silence

_ONE = np.float32(1)  # a plain 1 would take the arithmetic to double precision
_SAMPLE_PERIOD = np.float32(1 / RATE)

# The kernels keep their tables flat. Each name below is where a row of CHANNELS values starts: with offsets that are
# known when it compiles, numba can see that the rows do not overlap, and takes many channels in each instruction.
_FIRST_PASS, _SECOND_PASS = 0, 2 * CHANNELS  # the resonators' table: two rows of memory for each pass,
_B1, _B2, _A1, _A2, _GAIN = range(4 * CHANNELS, 9 * CHANNELS, CHANNELS)  # and then their coefficients
_RESERVOIR, _LOW_PASS, _AGC = 0, CHANNELS, 5 * CHANNELS  # the synapses' table, with four rows for the low-pass filter
_FRAME = STEP * CHANNELS  # the values in a frame of responses, flat [sample, channel]


def at_level(samples: np.ndarray) -> np.ndarray:
    """Bring samples to a standard loudness: the model is not linear, and recording gain is no trait of a speaker."""
    if len(samples) == 0:
        return samples
    return samples * np.float32(LEVEL / max(samples.std(), _SILENT_RMS))


def mean_rate(samples: np.ndarray) -> np.ndarray:
    """Compute firing rates [5 ms frame, channel] for samples at RATE on a full scale of 1. Silence gives 16.57."""
    rates, _, _ = _frame_means(samples, with_synchrony=False)
    return rates


def synchrony(samples: np.ndarray) -> np.ndarray:
    """Compute the generalised synchrony detector [5 ms frame, channel].

    It compares a channel's response y with itself one period earlier, n0 = RATE / peak frequency:
    S·atan((<y[n] + y[n−n0]> − δ) / (S·<|y[n] − β^n0·y[n−n0]|>)), where <> is the mean over the frame.
    """
    _, sums, differences = _frame_means(samples, with_synchrony=True)
    return _SATURATION * np.arctan2(np.maximum(sums - _DELTA, 0), _SATURATION * differences)


def _quadratic(radius: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """The coefficients [3, filter] of 1 − 2r·cos(θ)·z⁻¹ + r²·z⁻², whose roots have this radius and angle."""
    return np.array([np.ones_like(radius), -2 * radius * np.cos(angle), radius**2])


def _design_filters() -> tuple[np.ndarray, np.ndarray]:
    """The cascade's coefficients [3, section], and the resonators' flat table with its memory at rest."""
    zero_radius, zero_angle, pole_radius, pole_angle, resonator_zero_radius, gain, _ = _TABLE.T
    zeros = _quadratic(zero_radius, zero_angle)
    cascade = np.hstack([_quadratic(*_PREFILTER_ZEROS.T), zeros / zeros.sum(axis=0)])  # a gain of 1 at 0 Hz

    memory = np.zeros((4, CHANNELS))
    _, b1, b2 = _quadratic(resonator_zero_radius, pole_angle / 2)
    _, a1, a2 = _quadratic(pole_radius, pole_angle)
    return cascade, np.vstack([memory, b1, b2, a1, a2, gain], dtype=np.float32).ravel()


_CASCADE, _RESONATORS = _design_filters()


def _frame_means(samples: np.ndarray, with_synchrony: bool) -> np.ndarray:
    """The means [3, frame, channel] of y, and if wanted of y[n] + y[n−n0] and of |y[n] − β^n0·y[n−n0]|."""
    samples = np.ascontiguousarray(samples, np.float32)
    periods = np.rint(RATE / PEAK_HZ[::-1]).astype(np.int64)
    fades = (_BETA**periods).astype(np.float32)
    synapses = np.full(6 * CHANNELS, _FLOW_AT_REST)
    synapses[_RESERVOIR:_LOW_PASS] = _RESERVOIR_AT_REST
    means = _run_model(samples, _CASCADE, _RESONATORS.copy(), synapses, periods, fades, with_synchrony)
    return means[..., ::-1]


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _run_model(
    samples: np.ndarray,
    cascade: np.ndarray,
    resonators: np.ndarray,
    synapses: np.ndarray,
    periods: np.ndarray,
    fades: np.ndarray,
    with_synchrony: bool,
) -> np.ndarray:
    """Run the three stages a frame at a time, with the channels from the highest down."""
    frame_count = len(samples) // STEP
    means = np.zeros((3, frame_count, CHANNELS), np.float32)
    taps = np.zeros((cascade.shape[1] + 1, 2 + STEP))
    two_frames = np.full(2 * _FRAME, _FLOW_AT_REST / (1 + _AGC_DEPTH * _FLOW_AT_REST), np.float32)
    response = two_frames[_FRAME:]
    for t in range(frame_count):
        for i in range(_FRAME):
            two_frames[i] = two_frames[_FRAME + i]

        _apply_cascade(samples[t * STEP :], cascade, taps, response)
        _apply_resonators(response, resonators)

        for i in range(_FRAME):
            response[i] = _rectify(response[i])
        _apply_synapses(response, synapses)

        rates = means[0, t]
        for n in range(STEP):
            for k in range(CHANNELS):
                rates[k] += response[n * CHANNELS + k] * np.float32(1 / STEP)
        if with_synchrony:
            for k in range(CHANNELS):
                means[1, t, k], means[2, t, k] = _compare_with_delayed(two_frames, k, periods[k], fades[k])
    return means


@numba.njit(cache=True, inline="always", fastmath=True, error_model="numpy")
def _apply_cascade(samples: np.ndarray, cascade: np.ndarray, taps: np.ndarray, response: np.ndarray) -> None:
    """Filter a frame of samples through the cascade of zeros, and put each channel's tap in `response`.

    `taps` [1 + section, 2 + STEP] holds the signal before and after each section, with two samples of the frame
    before. It is in double precision, as the later sections amplify rounding noise.
    """
    for n in range(STEP):
        taps[0, n + 2] = samples[n]
    for section in range(cascade.shape[1]):
        b0, b1, b2 = cascade[0, section], cascade[1, section], cascade[2, section]
        before, after = taps[section], taps[section + 1]
        for n in range(STEP):
            after[n + 2] = b0 * before[n + 2] + b1 * before[n + 1] + b2 * before[n]
        before[0], before[1] = before[STEP], before[STEP + 1]

    for n in range(STEP):
        for k in range(CHANNELS):
            response[n * CHANNELS + k] = taps[_FIRST_CHANNEL_TAP + k, n + 2]


@numba.njit(cache=True, inline="always", fastmath=True, error_model="numpy")
def _apply_resonators(response: np.ndarray, table: np.ndarray) -> None:
    """Filter a frame in place, twice, through each channel's resonator, in transposed direct form II."""
    for n in range(STEP):
        for k in range(CHANNELS):
            x = response[n * CHANNELS + k] * table[_GAIN + k] + np.float32(1e-15)  # keeps silence clear of denormals
            for memory in (_FIRST_PASS, _SECOND_PASS):
                y = x + table[memory + k]
                table[memory + k] = table[_B1 + k] * x - table[_A1 + k] * y + table[memory + CHANNELS + k]
                table[memory + CHANNELS + k] = table[_B2 + k] * x - table[_A2 + k] * y
                x = y
            response[n * CHANNELS + k] = x


@numba.njit(cache=True, inline="always", fastmath=True, error_model="numpy")
def _rectify(v: np.float32) -> np.float32:
    """The half-wave rectifier, within 0.001. It uses series, as atan and exp would not compile to vector code."""
    # atan(x) = atan(1) + atan(z), and atan(z) is Abramowitz & Stegun's 4.4.47.
    z = (_B * abs(v) - _ONE) / (_B * abs(v) + _ONE)
    series = np.float32(0.0208351)
    for coefficient in (-0.0851330, 0.1801410, -0.3302995, 0.9998660):
        series = series * z * z + np.float32(coefficient)
    arctangent = np.float32(0.7854096) + z * series

    # exp(x) = exp(x/32)^32, and exp(x/32) is its Taylor series.
    small = max(-abs(v) * (_A * _B / np.float32(32)), np.float32(-0.5))
    exponential = _ONE + small * (_ONE + small * (np.float32(1 / 2) + small * np.float32(1 / 6)))
    for _ in range(5):
        exponential *= exponential
    return _G * (_ONE + _A * arctangent if v > 0 else exponential)


@numba.njit(cache=True, inline="always", fastmath=True, error_model="numpy")
def _apply_synapses(response: np.ndarray, table: np.ndarray) -> None:
    """Turn a rectified frame into firing rates, in place: short-term adaptation, low-pass filter and rapid AGC."""
    for n in range(STEP):
        for k in range(CHANNELS):
            flow = max(np.float32(0), _INFLOW * (response[n * CHANNELS + k] - table[_RESERVOIR + k]))
            table[_RESERVOIR + k] += (flow - _LEAK * table[_RESERVOIR + k]) * _SAMPLE_PERIOD

            for section in range(4):
                memory = _LOW_PASS + section * CHANNELS + k
                flow = _LOW_PASS_POLE * table[memory] + (_ONE - _LOW_PASS_POLE) * flow
                table[memory] = flow

            response[n * CHANNELS + k] = flow / (_ONE + _AGC_DEPTH * table[_AGC + k])
            table[_AGC + k] = _AGC_POLE * table[_AGC + k] + (_ONE - _AGC_POLE) * flow


@numba.njit(cache=True, inline="always", fastmath=True, error_model="numpy")
def _compare_with_delayed(
    two_frames: np.ndarray, channel: int, period: int, fade: np.float32
) -> tuple[np.float32, np.float32]:
    """The means of y[n] + y[n−period] and of |y[n] − fade·y[n−period]| over the second of two frames."""
    total = np.float32(0)
    difference = np.float32(0)
    for n in range(STEP):
        now = two_frames[_FRAME + n * CHANNELS + channel]
        earlier = two_frames[np.uint64(_FRAME + (n - period) * CHANNELS + channel)]  # unsigned, so never wrapped round
        total = total + now + earlier
        difference = difference + abs(now - fade * earlier)
    return total / STEP, difference / STEP
