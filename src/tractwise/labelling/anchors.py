"""Matching a long transcript's phones with the recognised ones, when either may have passages that the other lacks."""

from bisect import bisect_left

import numba
import numpy as np

AWAY = -1  # a transcript phone that lies in an unmatched passage
_MATCH, _MISMATCH, _GAP, _LEAVE = 2.0, -0.9, -1.2, -14.0  # roughly log odds against unrelated phones
_BAND = 400  # phones either side of the rough path
_SEED, _COMMON = 5, 100  # phones in a seed; one that is heard more often than this says nothing


def match(written: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """For each written phone, the place in `heard` where it was said, or AWAY.

    Short runs that the two share give a rough path. In a band about that path,
    dynamic programming may leave both strings for a fixed price, and skip any amount of either.
    """
    if not len(heard):
        return np.full(len(written), AWAY)
    rows, columns = np.array([(0, 0), *_seed_chain(written, heard), (len(written), len(heard))]).T
    row = np.arange(len(written) + 1)
    low = np.interp(row - _BAND, rows, columns, left=0).astype(np.int64) - _BAND
    high = np.interp(row + _BAND, rows, columns, right=len(heard)).astype(np.int64) + _BAND
    return _match(written, heard, low.clip(0), high.clip(0, len(heard)) + 1)


def unsaid(place: np.ndarray, heard: int) -> np.ndarray:
    """Which written phones lie in a passage with too little speech for it, rather than just badly recognised."""
    runs = np.flatnonzero(np.diff(place == AWAY, prepend=False, append=False)).reshape(-1, 2)
    bounds, missing = np.concatenate([[-1], place, [heard]]), np.zeros(len(place), bool)
    for first, last in runs:
        missing[first:last] = last - first > 2 * (bounds[last + 1] - bounds[first] - 1) + 14
    return missing


def _seed_chain(written: np.ndarray, heard: np.ndarray) -> list[tuple[int, int]]:
    """The longest chain of places (written, heard), rising in both, at which the next _SEED phones are the same."""
    said, text = heard.tolist(), written.tolist()
    places: dict[tuple[int, ...], list[int]] = {}
    for j in range(len(said) - _SEED, -1, -1):
        places.setdefault(tuple(said[j : j + _SEED]), []).append(j)
    ends: list[int] = []  # where the chain of each length ends soonest
    chains: list[tuple] = [()]  # those chains, as (i, j, the chain before)
    for i in range(len(text) - _SEED + 1):
        found = places.get(tuple(text[i : i + _SEED]), [])
        for j in found if len(found) <= _COMMON else []:
            length = bisect_left(ends, j)
            ends[length : length + 1], chains[length + 1 : length + 2] = [j], [(i, j, chains[length])]
    chain, link = [], chains[-1]
    while link:
        chain.append(link[:2])
        link = link[2]
    return chain[::-1]


@numba.njit(cache=True, nogil=True)
def _match(written: np.ndarray, heard: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Cell (i, j) has used i written and j heard phones. `near` scores it while matching, and `away` while not.

    A cell's move holds where `near` came from in its two low bits, and where `away` did in the next two.
    """
    first = np.zeros(len(low) + 1, np.int64)
    for i in range(len(low)):
        first[i + 1] = first[i] + high[i] - low[i]
    moves = np.empty(first[-1], np.uint8)
    near, away = np.full(len(heard) + 1, -np.inf), np.full(len(heard) + 1, -np.inf)
    for i in range(len(low)):
        diagonal = near[low[i] - 1] if i and low[i] > low[i - 1] else -np.inf
        near_left, away_left = -np.inf, -np.inf
        for j in range(low[i], high[i]):
            same = i > 0 and j > 0 and written[i - 1] == heard[j - 1]
            best, move = (diagonal + (_MATCH if same else _MISMATCH) if i or j else 0.0), 0
            if near[j] + _GAP > best:
                best, move = near[j] + _GAP, 1
            if near_left + _GAP > best:
                best, move = near_left + _GAP, 2
            far, far_move = best + _LEAVE, 0
            if away[j] > far:
                far, far_move = away[j], 1
            if away_left > far:
                far, far_move = away_left, 2
            if far > best:
                best, move = far, 3
            diagonal, near[j], away[j], near_left, away_left = near[j], best, far, best, far
            moves[first[i] + j - low[i]] = move + 4 * far_move

    place, i, j, is_away = np.full(len(written), AWAY), len(written), len(heard), False
    while i > 0:
        move = moves[first[i] + j - low[i]] // 4 if is_away else moves[first[i] + j - low[i]] % 4
        if move == (0 if is_away else 3):
            is_away = not is_away
            continue
        if move != 2:
            i -= 1
            place[i] = AWAY if is_away else max(j - 1, 0)
        if move != 1:
            j -= 1
    return place
