"""Dividing a long sound and its script into sections, at anchors where the recognised phones agree with the written."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from tractwise.corpus.records import Interval
from tractwise.hmm.hmnet import HMnet
from tractwise.labelling.phone_matching import AWAY, match, unsaid
from tractwise.labelling.script import Script

_SHORTEST_S, _USUAL_S, _LONGEST_S = 8.0, 24.0, 150.0  # of a section; it grows past the usual for want of an anchor
_RUN = 4  # phones on either side of a sure anchor, all heard as written
_DISTINCT = 6  # different phones among those; in a list such as heed, hid, head, fewer agree by chance
_NEARNESS = [1, 1, 1, 2, 2, 3, 3, 2, 2, 1, 1, 1]  # how much each phone around an anchor adds to its merit
_PAUSE_MERIT, _PAUSE_S = 20.0, 0.3  # for each second of a pause at the anchor, up to so long
_PASSAGE = 24  # so many words in a row with no speech for them are left out before the search,
_MARGIN = 6  # except for these at either end, whose fate the search decides


class Section(NamedTuple):
    """A stretch of the sound, and the numbers of the script's items that may have been said in it."""

    start: float
    end: float
    items: Sequence[int]


class _Anchors(NamedTuple):
    """The places between two items at which the phones on both sides were matched with neighbouring heard ones."""

    time: np.ndarray
    item: np.ndarray  # the one after
    merit: np.ndarray
    is_sure: np.ndarray


def sections(script: Script, heard: Sequence[Interval], net: HMnet, seconds: float) -> list[Section]:
    """Divide a sound of so many `seconds`, in which these phones were `heard`."""
    written = np.array([phone for item in script.items for phone in item.variants[0]])
    first_phones = np.cumsum([0, *(len(item.variants[0]) for item in script.items)])
    said = np.array([net.number[phone.label] for phone in heard], int)
    starts, ends = np.array([(phone.start, phone.end) for phone in heard]).reshape(-1, 2).T
    place = match(written, said)
    anchors = _anchors(written, place, np.append(said, -1)[place] == written, first_phones, starts, ends)

    matched = np.flatnonzero(place != AWAY)
    matched_times = np.concatenate([[0], starts[place[matched]], [seconds]])
    matched_items = np.concatenate([[0], np.searchsorted(first_phones, matched, "right") - 1, [len(script.items)]])
    cuts = [(0.0, 0)]
    while cut := _next_cut(anchors, cuts[-1][0], seconds):
        time, item = cut
        if item is None:  # nothing is anchored here, so the unmatched words are shared out by time
            item = round(float(np.interp(time, matched_times, matched_items)))
        cuts.append((time, max(item, cuts[-1][1])))
    cuts.append((seconds, len(script.items)))

    is_unsaid = np.add.reduceat(unsaid(place, len(said)), first_phones[:-1]) > 0
    return [Section(start, end, _without_passages(range(i, j), is_unsaid)) for (start, i), (end, j) in pairwise(cuts)]


def _anchors(
    written: np.ndarray,
    place: np.ndarray,
    is_same: np.ndarray,
    first_phones: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> _Anchors:
    """`place` and `is_same` are by written phone; `starts` and `ends` are by heard phone."""
    item = np.arange(1, len(first_phones) - 1)
    phone = first_phones[1:-1]
    adjacent = (place[phone - 1] != AWAY) & (place[phone] == place[phone - 1] + 1)
    item, phone = item[adjacent], phone[adjacent]
    before, after = ends[place[phone - 1]], starts[place[phone]]
    agreement = np.convolve(is_same, _NEARNESS)[phone + len(_NEARNESS) // 2 - 1]
    merit = agreement + _PAUSE_MERIT * np.minimum(after - before, _PAUSE_S)
    run_agrees = np.convolve(is_same, np.ones(2 * _RUN, int))[phone + _RUN - 1] == 2 * _RUN
    run_is_unbroken = place.take(phone + _RUN - 1, mode="clip") - place.take(phone - _RUN, mode="clip") == 2 * _RUN - 1
    run = np.sort(written.take(phone[:, None] + np.arange(-_RUN, _RUN), mode="clip"))
    run_is_varied = np.count_nonzero(np.diff(run), axis=1) + 1 >= _DISTINCT
    return _Anchors(np.round((before + after) / 2, 2), item, merit, run_agrees & run_is_unbroken & run_is_varied)


def _next_cut(anchors: _Anchors, now: float, seconds: float) -> tuple[float, int | None] | None:
    """The time and item of the cut after `now`, or None if the rest is one section."""
    if seconds - now <= _USUAL_S + _SHORTEST_S:
        return None
    low, usual, high = np.searchsorted(anchors.time, now + np.array([_SHORTEST_S, _USUAL_S, _LONGEST_S]))
    sure = low + np.flatnonzero(anchors.is_sure[low:high])
    if len(sure):
        candidates = sure[sure < usual] if sure[0] < usual else sure[:1]
    elif seconds - now <= _LONGEST_S:
        return None
    elif low < high:
        candidates = np.arange(low, high)
    else:
        next_anchor = np.append(anchors.time, seconds)[high]
        return float(min(now + _LONGEST_S, next_anchor - _SHORTEST_S)), None
    best = candidates[anchors.merit[candidates].argmax()]
    return float(anchors.time[best]), int(anchors.item[best])


def _without_passages(items: range, is_unsaid: np.ndarray) -> list[int]:
    kept = []
    for unspoken, run in groupby(items, key=is_unsaid.__getitem__):
        words = list(run)
        if unspoken and len(words) > _PASSAGE:
            del words[_MARGIN:-_MARGIN]
        kept += words
    return kept
