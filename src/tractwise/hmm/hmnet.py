"""The hidden Markov network, or HMnet (Takami & Sagayama 1992): HMM states that triphones share.

It ties states as a phonetic decision tree does, and a state may also have been split in time.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tractwise.corpus.records import SILENCE, UNKNOWN

PAUSE, PLACEHOLDER = 0, 1  # phone numbers, the same in every HMnet

# The states of those two phones come first, and are never split.
PAUSE_STATES, PLACEHOLDER_STATES = slice(0, 3), slice(3, 6)
SPEECH = 6  # the first state of a real phone

MONOPHONE_STATES = 3
_STATE_SPAN = 2  # positions under a monophone's state, so that each half of a temporal split has one
LENGTH = MONOPHONE_STATES * _STATE_SPAN  # a phone runs from position 0 to this
_FIRST_SELF_LOOP = 0.75  # a state then lasts four frames on average


@dataclass(frozen=True)
class HMnet:
    """Each state models a span of positions in one phone, between the neighbours that it accepts.

    Every triphone, seen in training or not, has exactly one chain of states.
    """

    phones: tuple[str, ...]
    centre: np.ndarray  # [state]: the number of its phone
    begin: np.ndarray  # [state]: the position in the phone at which it begins
    end: np.ndarray  # [state]: likewise, at which it ends
    left: np.ndarray  # [state, phone]: whether that phone may come before
    right: np.ndarray  # [state, phone]: whether it may come after
    loop: np.ndarray  # [state]: the probability of staying for another frame

    @classmethod
    def monophones(cls, inventory: set[str]) -> Self:
        """Give each phone, the pause and the placeholder three states that accept any context."""
        phones = (SILENCE, UNKNOWN, *sorted(inventory - {SILENCE, UNKNOWN}))
        centre = np.repeat(np.arange(len(phones)), MONOPHONE_STATES)
        begin = np.tile(np.arange(0, LENGTH, _STATE_SPAN), len(phones))
        any_context = np.ones((len(centre), len(phones)), bool)
        loop = np.full(len(centre), _FIRST_SELF_LOOP)
        return cls(phones, centre, begin, begin + _STATE_SPAN, any_context, any_context.copy(), loop)

    def __len__(self) -> int:
        """The number of states."""
        return len(self.centre)

    @cached_property
    def number(self) -> dict[str, int]:
        """Each phone's place in `phones`."""
        return {phone: i for i, phone in enumerate(self.phones)}

    @property
    def monophone_state(self) -> np.ndarray:
        """For each state, the state of `monophones` from which it was split."""
        return MONOPHONE_STATES * self.centre + self.begin // _STATE_SPAN

    @property
    def is_late_half(self) -> np.ndarray:
        """For each state, whether it is the second of the two that a temporal split made."""
        return self.begin % _STATE_SPAN != 0

    def chain(self, left: int, centre: int, right: int) -> np.ndarray:
        """Return the states of a triphone, in order."""
        states = np.flatnonzero((self.centre == centre) & self.left[:, left] & self.right[:, right])
        return states[np.argsort(self.begin[states])]


def self_loop_probability(stays: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Estimate each state's self-loop from its `frames`, after `stays` of which it was not left.

    A prior of one visit keeps the estimate near its first value where there are few frames.
    """
    prior_frames = 1 / (1 - _FIRST_SELF_LOOP)
    return np.clip((stays + _FIRST_SELF_LOOP * prior_frames) / (frames + prior_frames), 0.05, 0.99)
