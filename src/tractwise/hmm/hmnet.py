"""The hidden Markov network (Takami & Sagayama 1992): states that phones in different contexts share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tractwise.corpus.records import SILENCE, UNKNOWN

PAUSE, PLACEHOLDER = 0, 1  # phone numbers, the same in every HMnet
SPEECH = 6  # the first state of a real phone: the three states each of those two come first, and are never split
PAUSE_STATES, PLACEHOLDER_STATES = slice(0, 3), slice(3, 6)
LENGTH = 6  # a phone runs from position 0 to LENGTH: a state spans 2, or 1 after a temporal split


@dataclass(frozen=True)
class HMnet:
    """State s models positions `begin[s]` to `end[s]` of phone `centre[s]`, between the neighbours that it accepts.

    `left` and `right` are boolean [state, phone]. Every triphone, seen in training or not, has exactly one chain.
    `loop` is the probability of staying for another frame.
    """

    phones: tuple[str, ...]
    centre: np.ndarray
    begin: np.ndarray
    end: np.ndarray
    left: np.ndarray
    right: np.ndarray
    loop: np.ndarray

    @classmethod
    def monophones(cls, inventory: set[str]) -> Self:
        """Three states for each phone, the pause and the placeholder, accepting any context."""
        phones = (SILENCE, UNKNOWN, *sorted(inventory - {SILENCE, UNKNOWN}))
        centre, begin = np.repeat(np.arange(len(phones)), 3), np.tile(np.arange(0, LENGTH, 2), len(phones))
        anything = np.ones((len(centre), len(phones)), bool)
        return cls(phones, centre, begin, begin + 2, anything, anything.copy(), np.full(len(centre), 0.75))

    def __len__(self) -> int:
        return len(self.centre)

    @cached_property
    def number(self) -> dict[str, int]:
        """Each phone's place in `phones`."""
        return {phone: i for i, phone in enumerate(self.phones)}

    def chain(self, left: int, centre: int, right: int) -> np.ndarray:
        """The states of a triphone, in order."""
        states = np.flatnonzero((self.centre == centre) & self.left[:, left] & self.right[:, right])
        return states[np.argsort(self.begin[states])]
