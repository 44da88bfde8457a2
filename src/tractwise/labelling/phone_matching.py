"""Matching a long transcript's phones with the recognised ones, when either may have passages that the other lacks."""

from bisect import bisect_left
from typing import NamedTuple

import numba
import numpy as np

from tractwise.indexing import runs_of

AWAY = -1  # the place of a written phone that lies in an unmatched passage
_MATCH, _MISMATCH, _GAP, _LEAVE = 2.0, -0.9, -1.2, -14.0  # roughly log odds against unrelated phones
_BAND = 400  # phones either side of the rough path
_SEED = 5  # phones in a run that the two strings share
_COMMON = 100  # a run that is heard more often than this says nothing
_SPARE_PHONES = 14  # a passage is unsaid if it has more than twice as many phones as were heard there, and so many more

# Where a cell's best path came from. `_DIAGONAL` is for matching cells, and `_LEFT_MATCH` for those that are away.
_DIAGONAL, _WRITTEN_ONLY, _HEARD_ONLY, _CAME_BACK = range(4)
_LEFT_MATCH = 0


class _Chain(NamedTuple):
    """Seeds that rise in both strings: the last one, and the chain before it."""

    written: int
    heard: int
    before: "_Chain | None"


def match(written: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """Return, for each written phone, the place in `heard` where it was said, or AWAY.

    Short runs that the two share give a rough path. In a band about that path, dynamic programming may leave both
    strings for a fixed price, and skip any amount of either.
    """
    if not len(heard):
        return np.full(len(written), AWAY)
    rows, columns = np.array([(0, 0), *_seed_chain(written, heard), (len(written), len(heard))]).T
    row = np.arange(len(written) + 1)
    low = np.interp(row - _BAND, rows, columns, left=0).astype(np.int64) - _BAND
    high = np.interp(row + _BAND, rows, columns, right=len(heard)).astype(np.int64) + _BAND
    return _match(written, heard, low.clip(0), high.clip(0, len(heard)) + 1)


def unsaid(place: np.ndarray, heard: int) -> np.ndarray:
    """Mark the written phones that lie in a passage with too little speech for it, not just a badly recognised one."""
    passages = runs_of(place == AWAY)
    padded = np.concatenate([[-1], place, [heard]])
    is_unsaid = np.zeros(len(place), bool)
    for first, stop in passages:
        heard_there = padded[stop + 1] - padded[first] - 1
        is_unsaid[first:stop] = stop - first > 2 * heard_there + _SPARE_PHONES
    return is_unsaid


def _seed_chain(written: np.ndarray, heard: np.ndarray) -> list[tuple[int, int]]:
    """The longest chain of places (written, heard), rising in both, at which the next _SEED phones are the same."""
    said, text = heard.tolist(), written.tolist()
    places: dict[tuple[int, ...], list[int]] = {}
    for j in range(len(said) - _SEED, -1, -1):  # falling, so that no chain takes one written place twice
        places.setdefault(tuple(said[j : j + _SEED]), []).append(j)
    # Patience sorting: for each length, keep the chain that ends soonest.
    ends: list[int] = []
    chains: list[_Chain | None] = [None]
    for i in range(len(text) - _SEED + 1):
        found = places.get(tuple(text[i : i + _SEED]), [])
        for j in found if len(found) <= _COMMON else []:
            length = bisect_left(ends, j)
            ends[length : length + 1] = [j]
            chains[length + 1 : length + 2] = [_Chain(i, j, chains[length])]
    seeds = []
    chain = chains[-1]
    while chain:
        seeds.append((chain.written, chain.heard))
        chain = chain.before
    return seeds[::-1]


@numba.njit(cache=True, nogil=True)
def _match(written: np.ndarray, heard: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Cell (i, j) has used i written and j heard phones, for j in `low[i]:high[i]`.

    `near` scores a cell while matching, and `away` while not. A cell's move holds where `near` came from in its two
    low bits, and where `away` did in the next two.
    """
    row_start = np.zeros(len(low) + 1, np.int64)
    for i in range(len(low)):
        row_start[i + 1] = row_start[i] + high[i] - low[i]
    moves = np.empty(row_start[-1], np.uint8)
    near = np.full(len(heard) + 1, -np.inf)  # the row above, overwritten as this one is filled
    away = np.full(len(heard) + 1, -np.inf)
    for i in range(len(low)):
        diagonal = near[low[i] - 1] if i and low[i] > low[i - 1] else -np.inf
        near_left, away_left = -np.inf, -np.inf
        for j in range(low[i], high[i]):
            same = i > 0 and j > 0 and written[i - 1] == heard[j - 1]
            best_near = diagonal + (_MATCH if same else _MISMATCH) if i or j else 0.0
            near_move = _DIAGONAL
            if near[j] + _GAP > best_near:
                best_near, near_move = near[j] + _GAP, _WRITTEN_ONLY
            if near_left + _GAP > best_near:
                best_near, near_move = near_left + _GAP, _HEARD_ONLY
            best_away, away_move = best_near + _LEAVE, _LEFT_MATCH
            if away[j] > best_away:
                best_away, away_move = away[j], _WRITTEN_ONLY
            if away_left > best_away:
                best_away, away_move = away_left, _HEARD_ONLY
            if best_away > best_near:
                best_near, near_move = best_away, _CAME_BACK
            diagonal = near[j]
            near[j] = near_left = best_near
            away[j] = away_left = best_away
            moves[row_start[i] + j - low[i]] = near_move + 4 * away_move

    place = np.full(len(written), AWAY)
    i, j, is_away = len(written), len(heard), False
    while i > 0:
        both = moves[row_start[i] + j - low[i]]
        move = both // 4 if is_away else both % 4
        if move == (_LEFT_MATCH if is_away else _CAME_BACK):
            is_away = not is_away
            continue
        if move != _HEARD_ONLY:
            i -= 1
            place[i] = AWAY if is_away else max(j - 1, 0)
        if move != _WRITTEN_ONLY:
            j -= 1
    return place
