"""A small convolutional network that scores the HMnet's states. Using it needs only numpy.

A layer at 10 ms reads the log mel energies. Gated convolutions at 40 ms, told about the speaker, bring in about a
second of context on either side. A last layer at 10 ms joins the two, which keeps boundaries sharp.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numba
import numpy as np

from tractwise.acoustics.spectra import BANDS, log_mel
from tractwise.scorers.encoder import Encoder

MEL_BANDS = 40
WINDOW = 7  # frames under the first layer
STRIDE = 4  # frames to one step of the gated convolutions
TAPS = 9  # steps under one of them
BLOCKS = 6
_CHUNK, _REACH = 2048, STRIDE * (BLOCKS * (TAPS // 2) + 1)  # frames scored at a time, and the context that they need


@dataclass(frozen=True)
class Network:
    """`weights` by name, the pretrained encoder that they read, and how the search weighs their scores."""

    weights: Mapping[str, np.ndarray]
    encoder: Encoder | None = None
    scale: float = 0.4  # of a frame's score
    penalty: float = -0.7  # for each recognised phone

    def scores(
        self, powers: np.ndarray, warp: float = 1.0, spectrum: np.ndarray | None = None, samples: Any = None
    ) -> np.ndarray:
        """Log scores [frame, state] of band powers, each frame's up to a constant. An encoder needs the `samples`.

        The speaker is a `warp` and the `spectrum_sums` of their speech; with no `spectrum`, nobody in particular.
        """
        mel = normalised_mel(powers, warp, spectrum_sums(powers) if spectrum is None else spectrum)
        encoded = self.encoder(samples) if self.encoder else None
        scores = np.empty((len(mel), len(self.weights["states_bias"])), np.float32)
        for first in range(0, len(mel), _CHUNK):
            frames = np.arange(max(first - _REACH, 0), min(first + _CHUNK + _REACH, len(mel)))
            side = side_of(frames, None if spectrum is None else warp, encoded)
            logits = forward(self.weights, windows_of(mel[frames]), side, partial(np.maximum, 0), _normalise, convolve)
            scores[first : first + _CHUNK] = logits[first - frames[0] : len(frames)][:_CHUNK]
        return scores


def forward(
    weights: Mapping[str, Any], windows: Any, side: Any, rectify: Callable, normalise: Callable, convolve: Callable
) -> Any:
    """Logits [frame, state] from `windows` [frame, ...] and `side` [step, ...], in numpy or in torch."""
    local = rectify(windows @ weights["local"] + weights["local_bias"])
    trunk = local.reshape(len(side), -1) @ weights["down"] + side @ weights["side"]
    for block in range(BLOCKS):
        normal = normalise(trunk)
        values = rectify(convolve(normal @ weights[f"values{block}"], weights[f"taps{block}"], weights[f"bias{block}"]))
        trunk = trunk + (values * (normal @ weights[f"gates{block}"])) @ weights[f"mix{block}"]
    joined = (normalise(trunk) @ weights["up"]).reshape(len(local), -1) + local @ weights["skip"]
    return rectify(joined) @ weights["states"] + weights["states_bias"]


def spectrum_sums(powers: np.ndarray) -> np.ndarray:
    """Sums of the log band powers over the louder frames, then their count. They add up over a speaker's utterances."""
    loudness = powers.sum(1)
    weight = loudness / (loudness + 0.1 * loudness.sum() / max(len(powers), 1) + np.float32(1e-6))
    return np.append(weight @ np.log(powers + np.float32(1e-7)), weight.sum()).astype(float)


def normalised_mel(powers: np.ndarray, warp: float, spectrum: np.ndarray) -> np.ndarray:
    """Warped log mel energies, less the speaker's mean. A floor 50 dB down hides how quiet the quiet is."""
    mean = np.exp(spectrum[:BANDS] / (spectrum[BANDS] + 1e-9)).astype(np.float32)
    mel = log_mel(np.vstack([mean, powers + np.float32(1e-5) * mean]), warp, MEL_BANDS)
    return (mel[1:] - mel[0]) / 3


def side_of(frames: np.ndarray, warp: float | None, encoded: np.ndarray | None) -> np.ndarray:
    """[step, ...]: whether the speaker is known, their log warp, and the two encoder frames within the step."""
    speaker = np.full((-(-len(frames) // STRIDE), 2), 0 if warp is None else [1, 10 * np.log(warp)], np.float32)
    if encoded is None:
        return speaker
    rows = frames.take(np.arange(0, len(speaker) * STRIDE, 2), mode="clip") // 2
    return np.hstack([speaker, encoded[rows].reshape(len(speaker), -1)])


def windows_of(mel: np.ndarray) -> np.ndarray:
    """[frame, WINDOW · bands]. The first and last frames repeat, up to a whole number of steps."""
    frames = np.arange(len(mel) + -len(mel) % STRIDE)[:, None] + np.arange(WINDOW) - WINDOW // 2
    return mel.take(frames, 0, mode="clip").reshape(len(frames), -1)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _normalise(rows: np.ndarray) -> np.ndarray:
    normal = np.empty_like(rows)
    for t in range(len(rows)):
        row, total, squares = rows[t], np.float32(0), np.float32(0)
        for c in range(len(row)):
            total += row[c]
            squares += row[c] * row[c]
        mean = np.float32(total / len(row))
        scale = np.float32(1 / np.sqrt(abs(squares / len(row) - mean * mean) + 1e-5))
        for c in range(len(row)):
            normal[t, c] = (row[c] - mean) * scale
    return normal


@numba.njit(cache=True, nogil=True, fastmath=True)
def convolve(values: np.ndarray, taps: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Filter each channel of `values` [step, channel] by its own `taps` [tap, channel], with zeros past the ends."""
    result, half = np.empty_like(values), len(taps) // 2
    for t in range(len(values)):
        row = result[t]
        for c in range(len(row)):
            row[c] = bias[c]
        for k in range(max(half - t, 0), min(len(values) + half - t, len(taps))):
            value, tap = values[t + k - half], taps[k]
            for c in range(len(row)):
                row[c] += value[c] * tap[c]
    return result
