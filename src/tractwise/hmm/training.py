"""The stages of training. Each takes a model and the batches, and returns a better model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from tractwise.hmm import decoding, splitting
from tractwise.hmm.batches import Batch
from tractwise.hmm.decoding import Task
from tractwise.hmm.features import Features, deltas, front_end, semi_tied, splice
from tractwise.hmm.hmnet import PAUSE, SPEECH, HMnet
from tractwise.hmm.labels import visits
from tractwise.hmm.mixtures import VARIANCE_FLOOR, Mixtures
from tractwise.hmm.model import Model
from tractwise.hmm.speaker import INDEPENDENCE, Evidence, Speaker, frame_weights
from tractwise.hmm.warps import Warps, warped
from tractwise.parallel import parallel_map
from tractwise.speakers.projection import Projection, lda
from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics

DIMENSIONS, DIRECTIONS, SHRINKAGE = 40, 40, 10.0
VARIANCE_PRIOR = 50.0
_CONTEXT_S = 0.06  # either side of a frame
_SAMPLE = 24  # batches that stand for a larger corpus, where a fit needs them all in memory


def fit_warps(batches: Sequence[Batch], name: str) -> Warps:
    """The reference speaker, from a few seconds of each turn."""
    return Warps.fit([turn for part in parallel_map(partial(_warped, name), _sample(batches)) for turn in part])


def flat_start(model: Model, batches: Sequence[Batch], passes: int, share: int) -> Model:
    """Start with pauses as the quiet frames and all phones as the loud ones; each pass sees one batch in `share`."""
    quiet, loud = _total(partial(_quiet_and_loud, model), batches, "Measuring")
    scale = 1 / np.sqrt((quiet + loud).variance + 1e-8)
    old = model.features.projection
    centre = old.centre + (quiet + loud).mean @ np.linalg.pinv(old.matrix)
    model = replace(
        model, features=replace(model.features, projection=Projection(centre, old.matrix * scale, old.share))
    )
    both = _stacked(_total(partial(_quiet_and_loud, model), batches, "Measuring"))
    model = replace(model, mixtures=Mixtures.single(both[(model.net.centre != PAUSE).astype(int)]))
    for i in range(passes):
        model = _reestimated(model, batches[i % share :: share] or batches)
    return model


def baum_welch(model: Model, batches: Sequence[Batch], passes: int) -> Model:
    """Re-estimate single Gaussians and self-loops."""
    _total(partial(_quiet_and_loud, model), batches, "Measuring")
    for _ in range(passes):
        model = _reestimated(model, batches)
    return model


def split_states(model: Model, batches: Sequence[Batch], size: int, *, discriminants: bool) -> Model:
    """Align, choose the features that best tell the states apart if asked to, and grow a new HMnet of `size` states."""
    model = _aligned(model, batches)
    if discriminants:
        model = replace(model, features=_discriminants(model, batches))
    net = HMnet.monophones(set(model.phones))
    root = 3 * model.net.centre + model.net.begin // 2
    plain = splitting.Contexts.merged(list(parallel_map(partial(_contexts, model, root, None), _sample(batches)[::3])))
    halves = Mixtures.single(plain.by_state(len(net))).gaussians
    parts = parallel_map(partial(_contexts, model, root, halves), batches, "Splitting states")
    data = reduce(lambda a, b: splitting.Contexts.merged([a, b]), parts)
    floor = VARIANCE_FLOOR * data.halves.total().total().variance + 1e-8
    net, statistics = splitting.grow(net, data, size, floor, 1 / model.features.step)
    return replace(model, net=net, mixtures=Mixtures.single(statistics), space=None)


def grow_mixtures(model: Model, batches: Sequence[Batch], size: int, passes: int) -> Model:
    """Align, take each speaker out of their frames, and fit `size` Gaussians to what is left."""
    model = _aligned(model, batches)
    evidence = [turn for part in parallel_map(partial(_evidence, model), _sample(batches), "Speakers") for turn in part]
    count, total = (INDEPENDENCE * np.array(sums) for sums in zip(*evidence, strict=True))
    # Within a speaker, a state's residuals have the variance of its Gaussians.
    variance = model.mixtures.per_state(model.mixtures.weight[:, None] * model.mixtures.gaussians.variance)
    square = count.sum(0)[:, None] * variance + (total**2 / (count[..., None] + 1e-10)).sum(0)
    space = SpeakerSpace.fit(Statistics(count, total, square[None]), DIRECTIONS, shrinkage=SHRINKAGE, iterations=3)
    loading = space.loading.astype(np.float16).astype(np.float32)
    model = replace(model, space=SpeakerSpace(np.zeros_like(variance), loading, variance))
    _total(partial(_normalise, model), batches, "Normalising")
    mixtures = model.mixtures
    for left in range(passes, 0, -1):
        statistics = _total(partial(_mixture_statistics, mixtures), batches, "Mixtures")
        mixtures = mixtures.updated(statistics, VARIANCE_PRIOR)
        if left > 3:  # the last passes only settle them
            mixtures = mixtures.grown(
                statistics.count, round(len(mixtures) * (size / len(mixtures)) ** (1 / (left - 3)))
            )
    return replace(model, mixtures=mixtures)


def speakers(model: Model, batch: Batch) -> list[Speaker]:
    """Align a batch and return its turns' speakers. It stores `cepstra`, `visits` and `state` (-1 where it failed)."""
    sounds, found, cepstra, rows = batch.sounds(), [], [], [np.empty((0, 5), np.int64)]
    for turn in batch.turns():
        tasks = [Task.of(script.grammar(), model.net) for script in batch.scripts[turn]]
        found.append(speaker := Speaker())
        paths = decoding.decode(model, sounds[turn], tasks, speaker)
        for start, task, path in zip(batch.edges[turn], tasks, paths, strict=True):
            if len(path.node):
                edges, begins = visits(model.net, task, path.node)
                state = task.graph.state[path.node[edges[:-1]]]
                phones = np.concatenate([[PAUSE], model.net.centre[state[begins]], [PAUSE]])
                place = np.searchsorted(begins, np.arange(len(state)), "right")
                rows.append(
                    np.stack([start + edges[:-1], start + edges[1:], state, phones[place - 1], phones[place + 1]], 1)
                )
        cepstra += [decoding.cepstra(model, sound, speaker) for sound in sounds[turn]]
    table = np.vstack(rows)
    change = np.zeros(batch.edges[-1] + 1, np.int64)
    change[table[:, 0]] += table[:, 2] + 1
    change[table[:, 1]] -= table[:, 2] + 1
    batch.save(cepstra=np.vstack(cepstra), visits=table, state=change.cumsum()[:-1] - 1)
    return found


def _total(function: Callable[[Batch], Any], batches: Sequence[Batch], description: str) -> Any:
    """The sum over batches, taken in their order. Tuples add up item by item."""
    parts = parallel_map(function, batches, description)
    return reduce(lambda a, b: tuple(map(add, a, b)) if isinstance(a, tuple) else a + b, parts)


def _sample(batches: Sequence[Batch]) -> Sequence[Batch]:
    return batches[:: -(-len(batches) // _SAMPLE)]


def _stacked(parts: Sequence[Statistics]) -> Statistics:
    return Statistics(*map(np.array, zip(*(vars(part).values() for part in parts), strict=True)))


def _warped(name: str, batch: Batch) -> list[np.ndarray]:
    sounds, turns = batch.sounds(), batch.turns()
    return [warped(sounds[turn], name, most=max(1500 // len(turns), 20)) for turn in turns]


def _quiet_and_loud(model: Model, batch: Batch) -> tuple[Statistics, Statistics]:
    """Store the batch's features as `x`, and return the statistics of its quiet and of its loud frames."""
    sounds, xs = batch.sounds(), []
    for turn in batch.turns():
        decoding.hear(model, sounds[turn], speaker := Speaker())
        xs += [model.features(decoding.cepstra(model, sound, speaker)) for sound in sounds[turn]]
    batch.save(x=(x := np.vstack(xs)))
    both = Statistics.of(x, batch.load("loud").astype(np.int64), 2)
    return both[0], both[1]


def _reestimated(model: Model, batches: Sequence[Batch]) -> Model:
    statistics, stays = _total(partial(_expected, model), batches, "Baum-Welch")
    net = replace(model.net, loop=splitting.loop_probability(stays, statistics.count))
    return replace(model, net=net, mixtures=Mixtures.single(statistics))


def _expected(model: Model, batch: Batch) -> tuple[Statistics, np.ndarray]:
    parts, scale = [], 20 * model.features.step
    for start, x, script in zip(batch.edges, batch.each("x"), batch.scripts, strict=False):
        found = decoding.posteriors(model.mixtures, x, Task.of(script.grammar(), model.net), scale, 25.0)[1]
        parts.append(found._replace(frame=found.frame + start))
    frame, state, weight, stays = map(np.concatenate, zip(*parts, strict=True))
    size = len(model.net)
    return Statistics.weighted(batch.load("x"), frame, state, weight, size), np.bincount(state, stays, size)


def _aligned(model: Model, batches: Sequence[Batch]) -> Model:
    """Store every batch's alignment, and take the self-loops and pace from it."""
    frames, entries = _total(partial(_durations, model), batches, "Aligning")
    net = replace(model.net, loop=splitting.loop_probability(frames - entries, frames))
    pace = (frames[SPEECH:].sum() + model.pace) / (entries[SPEECH:] @ (net.begin[SPEECH:] == 0) + 1)
    return replace(model, net=net, pace=float(pace))


def _durations(model: Model, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    speakers(model, batch)
    start, stop, state = batch.load("visits")[:, :3].T
    return np.bincount(state, stop - start, len(model.net)), np.bincount(state, minlength=len(model.net))


def _features(model: Model, batch: Batch) -> np.ndarray:
    return np.vstack([model.features(cepstra) for cepstra in batch.each("cepstra")])


def _discriminants(model: Model, batches: Sequence[Batch]) -> Features:
    """LDA of spliced frames with the states as classes, then turned to suit diagonal Gaussians."""
    offsets = np.arange(-6, 7) * round(_CONTEXT_S / 6 / model.features.step)
    projection = lda(_total(partial(_spliced, offsets, len(model.net)), batches, "Discriminants"), DIMENSIONS)
    model = replace(model, features=Features(model.features.front_end, offsets, projection))
    states = _total(partial(_covariances, model), _sample(batches), "Discriminants")
    count, identity = states.count[:, None, None], np.eye(projection.matrix.shape[1])
    turn = semi_tied(states.count + 1, (count * states.variance + 100 * identity) / (count + 100))
    return replace(model.features, projection=replace(projection, matrix=projection.matrix @ turn.T))


def _spliced(offsets: np.ndarray, states: int, batch: Batch) -> Statistics:
    """Each state's count and sum; the squares come already added up over states."""
    state, x = batch.load("state"), splice(batch.load("cepstra"), offsets)
    weight = frame_weights(state) * (state >= 0)
    sums = Statistics.weighted(x, np.arange(len(x)), state.clip(0), weight, states)
    x *= np.sqrt(weight, dtype=np.float32)[:, None]
    return replace(sums, square=(x.T @ x)[None].astype(float))


def _covariances(model: Model, batch: Batch) -> Statistics:
    state = batch.load("state")
    frame = np.flatnonzero(state >= SPEECH)[::2]
    return Statistics.of(_features(model, batch)[frame], state[frame], len(model.net), full=True)


def _contexts(model: Model, root: np.ndarray, halves: Any, batch: Batch) -> splitting.Contexts:
    """Statistics by monophone state and neighbours. Two halves of one temporal split make one visit again."""
    table = batch.load("visits")
    first = np.flatnonzero(model.net.begin[table[:, 2]] % 2 == 0)
    last = np.append(first[1:], len(table))[: len(first)] - 1
    joined = np.column_stack([table[first, 0], table[last, 1], root[table[first, 2]], table[first, 3:]])
    return splitting.contexts(_features(model, batch), joined, halves)


def _turn_evidence(model: Model, batch: Batch, x: np.ndarray) -> list[tuple[slice, Evidence]]:
    state, found = batch.load("state"), []
    for turn in batch.turns():
        rows = slice(batch.edges[turn.start], batch.edges[turn.stop])
        frame = np.flatnonzero(state[rows] >= 0)
        shares = model.mixtures.share(x[rows], frame, state[rows][frame], np.ones(len(frame)))
        found.append((rows, Evidence.of(model.mixtures, x[rows], *shares)))
    return found


def _evidence(model: Model, batch: Batch) -> list[tuple[np.ndarray, np.ndarray]]:
    return [(own.count, own.residual) for _, own in _turn_evidence(model, batch, _features(model, batch))[:16]]


def _normalise(model: Model, batch: Batch) -> int:
    """Store as `x` what the reference speaker would have said: A x + b - W_s z."""
    assert model.space
    x, state = _features(model, batch), batch.load("state")
    for rows, evidence in _turn_evidence(model, batch, x):
        (speaker := Speaker()).infer(evidence, model.mixtures, model.space)
        x[rows] = speaker.transformed(x[rows]) - speaker.offsets(model.space)[state[rows]]
    batch.save(x=x)
    return len(x)


def _mixture_statistics(mixtures: Mixtures, batch: Batch) -> Statistics:
    state = batch.load("state")
    frame = np.flatnonzero(state >= 0)
    frame = frame[np.argsort(state[frame].astype(np.int16), kind="stable")]  # a state's Gaussians stay in the cache
    return mixtures.statistics(batch.load("x"), frame, state[frame], np.ones(len(frame)))


def first_features(name: str, plain: bool) -> Features:
    """Before there is an alignment: the front end's frames as they are, or its envelope with slopes and curvatures."""
    dim = front_end(name)(np.zeros(1600, np.float32)).shape[1]
    matrix = np.eye(dim) if plain else deltas(dim, 13)
    offsets = np.array([0]) if plain else np.arange(-4, 5) * round(0.01 / front_end(name).step)
    return Features(name, offsets, Projection(np.zeros(len(matrix)), matrix, np.zeros(0)))
