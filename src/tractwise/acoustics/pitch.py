"""Pitch by autocorrelation (Boersma 1993), with each token's octave settled by its speaker's other tokens."""

import numpy as np
import scipy.fft

from tractwise.acoustics.formants import RATE

FRAME = 736  # 46 ms
_LOWEST, _HIGHEST, _FFT, _KEPT = 57, 800, 1024, 5
_WINDOW = np.hanning(FRAME).astype(np.float32)
_LAGS = np.arange(RATE // _HIGHEST, RATE // _LOWEST)
_TAPER = np.correlate(_WINDOW, _WINDOW, "full")[FRAME - 1 :][: _LAGS[-1] + 2] / (_WINDOW @ _WINDOW)
_LOW_PASS = (1 / (1 + (np.fft.rfftfreq(_FFT, 1 / RATE) / 1500) ** 2)).astype(np.float32)
_LOW_PASS[:3] = 0  # rumble
_VOICED = 0.4


def pitch_candidates(frames: np.ndarray) -> np.ndarray:
    """(Hz, strength) [frame, candidate, 2] of the best peaks of the autocorrelation of `frames` [frame, FRAME]."""
    spectrum = scipy.fft.rfft((frames - frames.mean(1, keepdims=True)) * _WINDOW, _FFT)
    # Flattening the spectrum a little keeps one harmonic under F1 from passing for the fundamental.
    r = scipy.fft.irfft(np.abs(spectrum) ** np.float32(1.5) * _LOW_PASS)[:, : len(_TAPER)]
    r /= r[:, :1] * _TAPER + np.float32(1e-30)
    before, peak, after = r[:, _LAGS[0] - 1 : -2], r[:, _LAGS[0] : -1], r[:, _LAGS[0] + 1 :]
    merit = np.where((peak > before) & (peak >= after), peak - 0.03 * np.log2(_LAGS, dtype=np.float32), -9)
    best = np.argpartition(-merit, _KEPT)[:, :_KEPT]
    before, peak, after, merit = (np.take_along_axis(x, best, 1) for x in (before, peak, after, merit))
    shift = np.where(merit > -9, (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-9), 0)
    strength = np.where(merit > -9, np.minimum(peak + shift * (after - before) / 4, 1), 0)
    return np.stack([RATE / (_LAGS[best] + shift), strength], -1).astype(np.float32)


def choose_pitch(candidates: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """Each token's f0 in Hz from candidates [token, frame, candidate, 2]: the median of its voiced frames, or NaN."""
    octaves, strength = np.log2(candidates[..., 0]), candidates[..., 1]
    first, usual = _median_best(octaves, strength), np.zeros(len(speakers))
    for speaker in np.unique(speakers[np.isfinite(first)]):
        usual[speakers == speaker] = np.nanmedian(first[speakers == speaker])
    # Far from the speaker's usual pitch, a period must be the clearer to be believed.
    return 2 ** _median_best(octaves, strength - 0.3 * np.clip(np.abs(octaves - usual[:, None, None]) - 0.4, 0, 1.5))


def _median_best(octaves: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Multiples of a period repeat as well as the period does, so the higher candidate has a small advantage."""
    best = np.take_along_axis(octaves, (strength + 0.03 * octaves).argmax(-1)[..., None], -1)[..., 0]
    ranked = np.sort(np.where(strength.max(-1) > _VOICED, best, np.nan))
    return ranked[np.arange(len(ranked)), (np.isfinite(ranked).sum(1) - 1) // 2]
