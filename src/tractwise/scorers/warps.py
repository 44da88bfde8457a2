"""A speaker's frequency warp and mean cepstrum, inferred from loud frames alone: no transcript and no decoding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tractwise.hmm.mixtures import Mixtures
from tractwise.scorers.features import Sound, front_end
from tractwise.speakers.statistics import Statistics

WARPS = np.exp(np.linspace(-0.3, 0.3, 17))
_ENVELOPE = 13  # the cepstra that show formants rather than harmonics
_SPACING = 0.04  # seconds between the frames that are looked at, which are then nearly independent
_MOST = 600  # frames looked at in one go
_PRIOR = 10.0  # the mean cepstrum is drawn to the training speakers' as if by this many frames
_TEMPER, _SPREAD = 0.2, 0.15  # the weight of a frame's log likelihood; the prior's SD of the log warp


class Heard(NamedTuple):
    """Evidence from so many `frames`: their `sum` [warp, dim] and `log_likelihood` [warp] at each of WARPS."""

    frames: float
    sum: np.ndarray
    log_likelihood: np.ndarray


@dataclass(frozen=True)
class Warps:
    """The reference speaker: a mixture `voice` of centred cepstra, and their typical `mean`."""

    voice: Mixtures
    mean: np.ndarray

    @classmethod
    def fit(cls, speakers: Sequence[np.ndarray], size: int = 64) -> Self:
        """Alternate between the mixture and each speaker's best warp, given `warped` frames [warp, frame, dim]."""
        middle = len(WARPS) // 2
        chosen, voice = np.full(len(speakers), middle), None
        centred = [(own - own.mean(1, keepdims=True))[..., :_ENVELOPE] for own in speakers]
        for components in (8, 16, 32, size, size):
            x = np.vstack([own[warp] for own, warp in zip(centred, chosen, strict=True)])
            frame, state, weight = np.arange(len(x)), np.zeros(len(x), int), np.ones(len(x))
            voice = voice or Mixtures.single(Statistics.of(x, state, 1))
            for _ in range(6):
                statistics = voice.statistics(x, frame, state, weight)
                voice = voice.updated(statistics).grown(statistics.count, components)
            chosen = np.array([_log_likelihood(voice, own).argmax() for own in centred])
            chosen = np.clip(chosen - round(chosen.mean()) + middle, 0, len(WARPS) - 1)
        assert voice
        return cls(voice, np.mean([own[warp].mean(0) for own, warp in zip(speakers, chosen, strict=True)], 0))

    def hear(self, frames: np.ndarray, before: Heard | None) -> Heard:
        """Add `warped` frames to the evidence."""
        before = before or Heard(0, np.zeros((len(WARPS), 1)), np.zeros(len(WARPS)))
        count, total = before.frames + frames.shape[1], before.sum + frames.sum(1)
        centred = (frames - self._mean(count, total)[:, None])[..., :_ENVELOPE]
        return Heard(count, total, before.log_likelihood + _log_likelihood(self.voice, centred))

    def posterior(self, heard: Heard) -> tuple[float, np.ndarray]:
        """The expected warp, to the nearest half percent, and the mean cepstrum under it."""
        log_p = _TEMPER * heard.log_likelihood - np.log(WARPS) ** 2 / (2 * _SPREAD**2)
        p = np.exp(log_p - log_p.max())
        p /= p.sum()
        return float(np.exp(round(200 * p @ np.log(WARPS)) / 200)), self._mean(heard.frames, p @ heard.sum)

    def unwarped(self, sound: Sound, name: str) -> np.ndarray:
        """The mean cepstrum of one sound with no warp: the channel is still taken out when the speaker is not."""
        frames = warped([sound], name, [1.0])[0]
        return self._mean(len(frames), frames.sum(0))

    def _mean(self, count: float, total: np.ndarray) -> np.ndarray:
        return ((total + _PRIOR * self.mean) / (count + _PRIOR)).astype(np.float32)


def warped(sounds: Iterable[Sound], name: str, warps: Iterable[float] = WARPS, most: int = _MOST) -> np.ndarray:
    """An even sample of the sounds' loud frames, as cepstra [warp, frame, dim]."""
    rows = np.vstack([sound.analysis[sound.loud] for sound in sounds])
    rows = rows[:: max(round(_SPACING / front_end(name).step), -(-len(rows) // most))]
    return np.stack([front_end(name).finish(np.ascontiguousarray(rows), warp) for warp in warps])


def _log_likelihood(voice: Mixtures, centred: np.ndarray) -> np.ndarray:
    return voice.scores(centred.reshape(-1, centred.shape[2])).reshape(len(centred), -1).sum(1)
