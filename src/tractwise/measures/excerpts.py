"""The samples around tokens. Each span of audio is read once, and every measure cuts its own frames from it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numba
import numpy as np

from tractwise.acoustics.formants import RATE
from tractwise.corpus.problems import Problem, as_problem
from tractwise.corpus.records import Utterance
from tractwise.corpus.tokens import Token
from tractwise.errors import TractwiseError
from tractwise.formats.audio import read_audio, resample

MARGIN_S = 0.05  # the sound that a measure can count on at each side of a token
_MIDDLE_S = 0.02
_LONGEST_READ_S = 30.0


class Excerpt(NamedTuple):
    """One span of one recording, and the tokens that lie in it."""

    tokens: Sequence[Token]
    samples: np.ndarray  # at RATE; empty if the recording could not be read
    start: float  # the time of the first sample
    file_rate: int
    raw_middles: np.ndarray  # [token, sample]: the middle 20 ms of each at the file's rate, as resampling blurs peaks
    problem: Problem | None = None  # why it could not be read

    def frames(self, shares: np.ndarray, length: int) -> np.ndarray:
        """Cut frames [token, share, sample] centred at these shares of each token's duration, padded with zeros."""
        return _frames(self.samples, RATE, _times(self.tokens, shares) - self.start, length)


def cut_frames(excerpts: Sequence[Excerpt], shares: np.ndarray, length: int) -> np.ndarray:
    """Cut frames [token, share, sample] for the tokens of all the excerpts, in order."""
    return np.concatenate([excerpt.frames(shares, length) for excerpt in excerpts])


def read_excerpts(tokens: Sequence[Token]) -> list[Excerpt]:
    """Read the sound of these tokens, with one short read for each run of tokens that lie close together."""
    return [_read(run) for run in _runs(tokens)]


def _runs(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    run = [tokens[0]]
    for token in tokens[1:]:
        first = run[0]
        same_signal = token.path == first.path and token.channel == first.channel
        if not same_signal or abs(token.end - first.end) > _LONGEST_READ_S:
            yield run
            run = []
        run.append(token)
    yield run


def _read(tokens: Sequence[Token]) -> Excerpt:
    first = tokens[0]
    start = max(float(np.round(min(token.start for token in tokens) - MARGIN_S, 2)), 0)
    end = max(token.end for token in tokens) + MARGIN_S
    span = Utterance(first.id, first.recording, first.speaker, first.path, start, end, first.channel)
    problem = None
    try:
        samples, file_rate = read_audio(span)
    except TractwiseError as error:
        samples, file_rate, problem = np.zeros(0, np.float32), RATE, as_problem(first.recording, error)
    middles = _times(tokens, np.array([0.5])) - start
    raw_middles = _frames(samples, file_rate, middles, round(_MIDDLE_S * file_rate))[:, 0]
    return Excerpt(tokens, resample(samples, file_rate, RATE), start, file_rate, raw_middles, problem)


def _times(tokens: Sequence[Token], shares: np.ndarray) -> np.ndarray:
    """The times [token, share] at these shares of each token's duration."""
    return np.array([(token.start, token.end) for token in tokens]) @ [1 - shares, shares]


@numba.njit(cache=True, nogil=True)
def _frames(samples: np.ndarray, rate: int, times: np.ndarray, length: int) -> np.ndarray:
    """Cut frames [token, time, sample] centred at `times` [token, time], which count from the first sample."""
    tokens, count = times.shape
    frames = np.zeros((tokens, count, length), np.float32)
    for token in range(tokens):
        for time in range(count):
            first = int(np.rint(times[token, time] * rate)) - length // 2
            for sample in range(max(-first, 0), min(len(samples) - first, length)):
                frames[token, time, sample] = samples[first + sample]
    return frames
