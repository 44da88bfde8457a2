"""Pitch by autocorrelation (Boersma 1993), with each token's octave settled by its speaker's other tokens."""

import numpy as np
import scipy.fft

from tractwise.acoustics.spectra import RATE

FRAME = 736  # samples: 46 ms, or between two and three of the longest periods
_LOWEST_HZ, _HIGHEST_HZ = 57, 800
_CANDIDATES = 5  # kept of each frame
_VOICING_THRESHOLD = 0.4  # of the normalised autocorrelation
_OCTAVE_COST = 0.03  # multiples of a period repeat as well as the period does, so each octave down costs this much
_NO_PEAK = -9  # the merit of a lag that is not a peak

# Away from the speaker's usual pitch by more than the free range, a candidate loses strength, up to a limit.
_FREE_OCTAVES, _COST_PER_OCTAVE, _MOST_OCTAVES = 0.4, 0.3, 1.5

_FFT_SIZE = 1024
_WINDOW = np.hanning(FRAME).astype(np.float32)
_LAGS = np.arange(RATE // _HIGHEST_HZ, RATE // _LOWEST_HZ)
_WINDOW_AUTOCORRELATION = np.correlate(_WINDOW, _WINDOW, "full")[FRAME - 1 :][: _LAGS[-1] + 2] / (_WINDOW @ _WINDOW)
_SPECTRAL_EXPONENT = np.float32(1.5)  # below 2, so that one harmonic under F1 does not pass for the fundamental
_LOW_PASS = (1 / (1 + (np.fft.rfftfreq(_FFT_SIZE, 1 / RATE) / 1500) ** 2)).astype(np.float32)
_LOW_PASS[:3] = 0  # rumble


def pitch_candidates(frames: np.ndarray) -> np.ndarray:
    """Find (Hz, strength) [frame, candidate, 2] of the best autocorrelation peaks of `frames` [frame, FRAME]."""
    windowed = (frames - frames.mean(axis=1, keepdims=True)) * _WINDOW
    spectrum = np.abs(scipy.fft.rfft(windowed, _FFT_SIZE)) ** _SPECTRAL_EXPONENT * _LOW_PASS
    autocorrelation = scipy.fft.irfft(spectrum)[:, : len(_WINDOW_AUTOCORRELATION)]
    autocorrelation /= autocorrelation[:, :1] * _WINDOW_AUTOCORRELATION + np.float32(1e-30)

    before = autocorrelation[:, _LAGS[0] - 1 : -2]
    peak = autocorrelation[:, _LAGS[0] : -1]
    after = autocorrelation[:, _LAGS[0] + 1 :]
    is_peak = (peak > before) & (peak >= after)
    merit = np.where(is_peak, peak - _OCTAVE_COST * np.log2(_LAGS, dtype=np.float32), _NO_PEAK)
    best = np.argpartition(-merit, _CANDIDATES)[:, :_CANDIDATES]
    before, peak, after, is_peak = (np.take_along_axis(array, best, 1) for array in (before, peak, after, is_peak))

    # A parabola through the three lags places the peak between them.
    shift = np.where(is_peak, (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-9), 0)
    strength = np.where(is_peak, np.minimum(peak + shift * (after - before) / 4, 1), 0)
    return np.stack([RATE / (_LAGS[best] + shift), strength], axis=-1).astype(np.float32)


def choose_pitch(candidates: np.ndarray, speakers: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    """Choose each token's f0 in Hz, or NaN, from candidates [token, frame, candidate, 2] and `speakers` [token].

    A speaker's usual pitch rests on their `trusted` [token] tokens. Without any, each token stands alone.
    """
    octaves = np.log2(candidates[..., 0])
    strength = candidates[..., 1]
    first_guess = _median_of_voiced_frames(octaves, strength)

    usual = np.nan_to_num(first_guess).astype(float)
    informative = trusted & np.isfinite(first_guess)
    for speaker in np.unique(speakers[informative]):
        own = speakers == speaker
        usual[own] = np.median(first_guess[own & informative])
    excess_octaves = np.clip(np.abs(octaves - usual[:, None, None]) - _FREE_OCTAVES, 0, _MOST_OCTAVES)
    return 2 ** _median_of_voiced_frames(octaves, strength - _COST_PER_OCTAVE * excess_octaves)


def _median_of_voiced_frames(octaves: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Take each frame's best candidate, and then each token's lower median [token] over its voiced frames."""
    best = (strength + _OCTAVE_COST * octaves).argmax(axis=-1, keepdims=True)
    best_octaves = np.take_along_axis(octaves, best, axis=-1)[..., 0]
    voiced = strength.max(axis=-1) > _VOICING_THRESHOLD
    ranked = np.sort(np.where(voiced, best_octaves, np.nan))  # NaN sorts last
    return ranked[np.arange(len(ranked)), (voiced.sum(axis=1) - 1) // 2]
