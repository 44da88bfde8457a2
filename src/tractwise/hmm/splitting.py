"""Maximum-likelihood successive state splitting (Ostendorf & Singer 1997).

With the alignment fixed, every split of every state is scored from statistics per triphone, and the best is made.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numba
import numpy as np

from tractwise.hmm.hmnet import PLACEHOLDER, HMnet
from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.statistics import Statistics


@dataclass(frozen=True)
class Contexts:
    """Row r is a state between two neighbours: `key` [row, 3] holds (state, left, right).

    It was entered `visits` times; `halves` [row, 2] are the statistics of the early and late part of those visits.
    """

    key: np.ndarray
    visits: np.ndarray
    halves: Statistics

    @staticmethod
    def merged(parts: list["Contexts"]) -> "Contexts":
        key, row = np.unique(np.concatenate([part.key for part in parts]), axis=0, return_inverse=True)
        halves = Statistics(*(np.concatenate([vars(p.halves)[name] for p in parts]) for name in vars(parts[0].halves)))
        visits = np.bincount(row, np.concatenate([part.visits for part in parts]))
        return Contexts(key, visits, _grouped(halves, row))

    def by_state(self, states: int) -> Statistics:
        """The statistics of each state's early half and then its late half, [2·state]."""
        member = (self.key[:, 0] == np.arange(states)[:, None]).astype(float)
        sums = (np.tensordot(member, array, 1) for array in vars(self.halves).values())
        return Statistics(*(array.reshape(2 * states, *array.shape[2:]) for array in sums))


class Split(NamedTuple):
    """`factor` is "left", "right" or "time". A contextual split moves the phones in `moved` to the new state."""

    gain: float
    factor: str = ""
    moved: np.ndarray | None = None


def contexts(x: np.ndarray, visits: np.ndarray, halves: Gaussians | None) -> Contexts:
    """Statistics of `visits` [visit, 5]: (first frame, end frame, state, left, right).

    Each visit is shared between two children in series by its posterior under `halves` [2·state]: the E step of
    the search for a temporal split. With no `halves`, every cut is equally likely.
    """
    start, stop, state = visits[:, :3].T
    key, row = np.unique(visits[:, 2:], axis=0, return_inverse=True)
    visit = np.repeat(np.arange(len(visits)), stop - start)
    edges = np.append(0, np.cumsum(stop - start))
    frame = np.arange(len(visit)) + (start - edges[:-1])[visit]
    odds = np.zeros(len(frame))
    if halves is not None:
        difference = halves.coefficients[::2] - halves.coefficients[1::2]
        odds[:] = np.einsum("td,td->t", halves.expand(x[frame]), difference[state[visit]])
    early = early_share(odds, edges)
    unit, weight = np.append(2 * row[visit], 2 * row[visit] + 1), np.append(early, 1 - early)
    s = Statistics.weighted(x, np.tile(frame, 2), unit, weight, 2 * len(key))
    return Contexts(key, np.bincount(row), s[np.arange(2 * len(key)).reshape(-1, 2)])


def grow(net: HMnet, data: Contexts, size: int, floor: np.ndarray, least: float) -> tuple[HMnet, Statistics]:
    """Split until there are `size` states, or no split leaves `least` frames in each child.

    Returns the new HMnet and its states' statistics.
    """
    held = [Contexts(data.key[rows], data.visits[rows], data.halves[rows]) for rows in _rows(data.key[:, 0], len(net))]
    best = [best_split(net, s, held[s], floor, least) for s in range(len(net))]
    while len(net) < size and max(split.gain for split in best) > 0:
        s = max(range(len(net)), key=lambda s: best[s].gain)
        if best[s].factor != "time" or _may_lengthen(net, s):
            net, held[s], child = _apply(net, s, held[s], best[s])
            held.append(child)
            best.append(best_split(net, len(net) - 1, child, floor, least))
        best[s] = best_split(net, s, held[s], floor, least)
    statistics = Statistics.stacked([state.halves.total().total() for state in held])
    visits = np.array([state.visits.sum() for state in held])
    return replace(net, loop=loop_probability(statistics.count - visits, statistics.count)), statistics


def loop_probability(stays: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Self-loop probabilities, near 3/4 where there are few frames."""
    return np.clip((stays + 3) / (frames + 4), 0.05, 0.99)


def cost(statistics: Statistics, floor: np.ndarray) -> np.ndarray:
    """Minus the log likelihood of the frames under their own Gaussian, up to a constant per frame."""
    return statistics.count / 2 * np.log(np.maximum(statistics.variance, floor)).sum(-1)


def best_split(net: HMnet, s: int, data: Contexts, floor: np.ndarray, least: float) -> Split:
    """The split of state s that raises the likelihood of its `data` most. The pause and placeholder stay whole."""
    rows = data.halves.total(1)
    splits = [Split(0.0)]
    if net.centre[s] <= PLACEHOLDER or rows.count.sum() < 2 * least:
        return splits[0]
    parent = cost(rows.total(), floor)
    for factor, column in (("left", 1), ("right", 2)):
        phones, group = np.unique(data.key[:, column], return_inverse=True)
        children, side = _partition(_grouped(rows, group), floor, least)
        moved = np.isin(np.arange(len(net.phones)), phones[side])  # unseen phones stay with the heavier child
        splits.append(Split(parent - children, factor, moved))
    halves, visits = data.halves.total(), data.visits.sum()
    if _may_lengthen(net, s) and halves.count.min() >= max(least, visits):
        durations = _durations(halves.count, visits).sum() - _durations(halves.count.sum(), visits)
        splits.append(Split(parent - cost(halves, floor).sum() + durations, "time"))
    return max(splits, key=lambda split: split.gain)


def _durations(frames: np.ndarray, visits: float) -> np.ndarray:
    """The log likelihood of a state's self-loops and exits."""
    stays = np.maximum(frames - visits, 1e-10)
    return stays * np.log(stays / frames) + visits * np.log(visits / frames)


def _partition(phones: Statistics, floor: np.ndarray, least: float) -> tuple[float, np.ndarray]:
    """The cheapest division of the phones in two that Chou's algorithm finds: its cost, and the lighter side.

    It starts from each cut along the principal axis of the phones' means.
    """
    whole, best = phones.total(), (np.inf, np.zeros(len(phones.count), bool))
    packed = np.hstack([phones.count[:, None], phones.sum, phones.square])
    deviation = (phones.mean - whole.mean) / np.sqrt(np.maximum(whole.variance, floor))
    axis = np.linalg.svd(deviation * np.sqrt(phones.count)[:, None], full_matrices=False)[2][0]
    side = (deviation @ axis)[None] > np.sort(deviation @ axis)[:-1, None]  # [start, phone]
    for _ in range(4):
        sums = np.stack([~side, side], 1) @ packed
        children = Statistics(sums[..., 0], *np.split(sums[..., 1:], 2, -1))
        costs = np.where(children.count.min(1) >= least, cost(children, floor).sum(1), np.inf)
        if not len(costs) or costs.min() >= best[0]:
            break
        i = costs.argmin()
        best = costs[i], side[i] ^ (children.count[i, 1] > children.count[i, 0])
        fit = Gaussians(children.mean[i], np.maximum(children.variance[i], floor)).coefficients @ packed.T
        side = (fit[1] > fit[0])[None]
    return best


def _may_lengthen(net: HMnet, s: int) -> bool:
    """A chain has at most four states."""
    halved = (net.centre == net.centre[s]) & (net.end - net.begin == 1)
    return not ((net.left[halved] @ net.left[s]) & (net.right[halved] @ net.right[s])).any()


def _apply(net: HMnet, s: int, data: Contexts, split: Split) -> tuple[HMnet, Contexts, Contexts]:
    """The HMnet with a new last state, and the data of state s and of that one."""
    states = np.append(np.arange(len(net)), s)
    net = HMnet(net.phones, *(a[states] for a in (net.centre, net.begin, net.end, net.left, net.right, net.loop)))
    if split.moved is None:
        net.end[s] = net.begin[-1] = net.begin[s] + 1
        return net, replace(data, halves=data.halves[:, :1]), replace(data, halves=data.halves[:, 1:])
    accepts, column = (net.left, 1) if split.factor == "left" else (net.right, 2)
    accepts[s] &= ~split.moved
    accepts[-1] &= split.moved
    moved = split.moved[data.key[:, column]]
    kept, child = (Contexts(data.key[rows], data.visits[rows], data.halves[rows]) for rows in (~moved, moved))
    return net, kept, child


def _rows(group: np.ndarray, groups: int) -> list[np.ndarray]:
    return np.split(np.argsort(group, kind="stable"), np.bincount(group, minlength=groups).cumsum()[:-1])


def _grouped(statistics: Statistics, group: np.ndarray) -> Statistics:
    """Add up the rows of each group. No group is empty."""
    order = np.argsort(group, kind="stable")
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))
    return Statistics(*(np.add.reduceat(array[order], starts) for array in vars(statistics).values()))


@numba.njit(cache=True, nogil=True)
def early_share(odds: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each frame's probability of lying before its visit's cut, from its log odds of early against late."""
    early = np.zeros(len(odds))
    for v in range(len(edges) - 1):
        start, last = edges[v], edges[v + 1] - 1
        running, peak, total = 0.0, -np.inf, 0.0
        for t in range(start, last):  # the log likelihood of a cut after frame t
            running += odds[t]
            early[t], peak = running, max(peak, running)
        for t in range(last - 1, start - 1, -1):
            total += np.exp(early[t] - peak)
            early[t] = total
        for t in range(start, last):
            early[t] /= total
        if start == last:
            early[start] = 0.5
    return early
