"""The stages of training. Each takes a model and the batches, and returns a better model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from tractwise.hmm import decoding, splitting
from tractwise.hmm.batches import Batch
from tractwise.hmm.features import Features, deltas, front_end, semi_tied, splice
from tractwise.hmm.hmnet import PAUSE, SPEECH, HMnet
from tractwise.hmm.kinship import with_kin
from tractwise.hmm.landmarks import at_landmarks
from tractwise.hmm.mixtures import VARIANCE_FLOOR, Mixtures
from tractwise.hmm.model import Model
from tractwise.hmm.search import Posteriors
from tractwise.hmm.speaker import INDEPENDENCE, TRUST, Evidence, Speaker, frame_weights
from tractwise.hmm.warps import Warps, warped
from tractwise.parallel import parallel_map
from tractwise.speakers.projection import Projection, lda
from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics

DIMENSIONS, DIRECTIONS, SHRINKAGE = 40, 20, 10.0
VARIANCE_PRIOR, KIN = 50.0, 30.0  # frames of the mean variance, and of a phone's kin, that each estimate also sees
_TIED = 1e6  # so many frames of their kin make all phones of one manner the same
_CONTEXT_S = 0.06  # either side of a frame
_SAMPLE, _TURNS = (
    24,
    12,
)  # batches, and turns from each, that stand for a larger corpus, where a fit needs them all in memory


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
        model = _reestimated(model, batches[i % share :: share] or batches, _TIED if i < passes // 3 else KIN)
    return model


def baum_welch(model: Model, batches: Sequence[Batch], passes: int) -> Model:
    """Re-estimate single Gaussians and self-loops."""
    _total(partial(_quiet_and_loud, model), batches, "Measuring")
    for _ in range(passes):
        model = _reestimated(model, batches, KIN)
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
    return replace(model, net=net, mixtures=Mixtures.single(with_kin(net, statistics, KIN)), space=None, sketch=None)


def fit_mixtures(model: Model, batches: Sequence[Batch], size: int, *, last: bool = False) -> Model:
    """Align, take each speaker out of their frames, and fit `size` Gaussians to what is left.

    The sketch has a quarter as many. Until the `last` stage it is all that is made.
    """
    model = _aligned(model, batches)
    turns = _stacked([turn for part in parallel_map(partial(_turns, model), _sample(batches)) for turn in part])
    space = SpeakerSpace.fit(turns * INDEPENDENCE, DIRECTIONS, shrinkage=SHRINKAGE, iterations=3)
    single = Mixtures.single(_total(partial(_normalise, model, space), batches, "Normalising"))
    sketch = _grown(single, batches, size // 4, 3 + 2 * last)
    return replace(model, mixtures=_grown(sketch, batches, size, 4) if last else sketch, space=space, sketch=sketch)


def fit_pooled(model: Model, batches: Sequence[Batch], size: int) -> Model:
    """Align, and fit `size` Gaussians to the frames with every speaker left in them."""
    _aligned(model, batches)
    single = Mixtures.single(_total(partial(_unadapted, model), batches, "Pooling"))
    return replace(model, pooled=_grown(single, batches, size, 5))


def speakers(model: Model, batch: Batch) -> list[Speaker]:
    """Align a batch and return its turns' speakers. It stores `cepstra` and `state` (-1 where alignment failed)."""
    sounds, found, cepstra, states = batch.sounds(), [], [], []
    for turn in batch.turns():
        tasks = [model.task(script) for script in batch.scripts[turn]]
        found.append(speaker := Speaker())
        for sound, task, path in zip(
            sounds[turn], tasks, decoding.decode(model, sounds[turn], tasks, speaker), strict=True
        ):
            state = task.graph.state[path.node]
            if len(state) and model.features.front_end == "mel":
                state = at_landmarks(model.net, sound.analysis, state)
            states.append(state if len(state) else np.full(len(sound.loud), -1))
            cepstra.append(decoding.cepstra(model, sound, speaker))
    batch.save(cepstra=np.vstack(cepstra), state=np.concatenate(states))
    return found


def _visits(net: HMnet, batch: Batch) -> np.ndarray:
    """[visit, 5]: the first frame, end frame and state of each stay in a state, and the phones on either side."""
    state = batch.load("state")
    edges = np.union1d(np.flatnonzero(np.diff(state)) + 1, batch.edges)
    aligned = state[edges[:-1]] >= 0
    start, stop = edges[:-1][aligned], edges[1:][aligned]
    begins = net.begin[state[start]] == 0
    phone, place = net.centre[state[start[begins]]], begins.cumsum() - 1
    first = np.isin(start[begins], batch.edges)  # of an utterance
    left, right = np.where(first, PAUSE, np.roll(phone, 1)), np.roll(np.where(first, PAUSE, phone), -1)
    return np.column_stack([start, stop, state[start], left[place], right[place]])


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


def _reestimated(model: Model, batches: Sequence[Batch], kin: float) -> Model:
    statistics, stays = _total(partial(_expected, model), batches, "Baum-Welch")
    net = replace(model.net, loop=splitting.loop_probability(stays, statistics.count))
    return replace(model, net=net, mixtures=Mixtures.single(with_kin(net, statistics, kin)))


def _expected(model: Model, batch: Batch) -> tuple[Statistics, np.ndarray]:
    xs, scale = batch.each("x"), 20 * model.features.step
    parts = [
        decoding.posteriors(model.mixtures, x, model.task(script), scale, decoding.FORCED_BEAM)[1]
        for x, script in zip(xs, batch.scripts, strict=True)
    ]
    frame, state, weight, stays = Posteriors.joined(parts, map(len, xs))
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
    start, stop, state = _visits(model.net, batch)[:, :3].T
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
    table = _visits(model.net, batch)
    first = np.flatnonzero(model.net.begin[table[:, 2]] % 2 == 0)
    last = np.append(first[1:], len(table))[: len(first)] - 1
    joined = np.column_stack([table[first, 0], table[last, 1], root[table[first, 2]], table[first, 3:]])
    return splitting.contexts(_features(model, batch), joined, halves)


def _frames_by_turn(batch: Batch, state: np.ndarray) -> list[np.ndarray]:
    spans = (np.arange(batch.edges[turn.start], batch.edges[turn.stop]) for turn in batch.turns())
    return [span[state[span] >= 0] for span in spans]


def _turns(model: Model, batch: Batch) -> list[Statistics]:
    x, state = _features(model, batch), batch.load("state")
    rows = sorted(_frames_by_turn(batch, state), key=len)[-_TURNS:]
    return [Statistics.weighted(x, own, state[own], frame_weights(state[own]), len(model.net)) for own in rows]


def _normalise(model: Model, space: SpeakerSpace, batch: Batch) -> Statistics:
    """Store what the reference speaker would have said, A x + b - W_s z."""
    x, state = _features(model, batch), batch.load("state")
    for own in _frames_by_turn(batch, state):
        evidence = Evidence.of(x[own], np.arange(len(own)), state[own], np.ones(len(own)), len(model.net))
        (speaker := Speaker()).infer(evidence, space, TRUST)
        x[own] = speaker.transformed(x[own]) - (space.loading @ speaker.z)[state[own]]
    return _keep(model, batch, x, state)


def _unadapted(model: Model, batch: Batch) -> Statistics:
    x = np.vstack([model.features(decoding.cepstra(model, sound, None)) for sound in batch.sounds()])
    return _keep(model, batch, x, batch.load("state"))


def _keep(model: Model, batch: Batch, x: np.ndarray, state: np.ndarray) -> Statistics:
    """Store frames for fitting mixtures: in order of state, and with a quarter of the pauses."""
    kept = np.flatnonzero(state >= np.where(np.arange(len(state)) % 4, SPEECH, 0))
    kept = kept[np.argsort(state[kept].astype(np.int16), kind="stable")]
    batch.save(x=x[kept], unit=state[kept])
    return Statistics.of(x[kept], state[kept], len(model.net))


def _grown(mixtures: Mixtures, batches: Sequence[Batch], size: int, settling: int) -> Mixtures:
    """Grow by about half at each EM step, then take `settling` more."""
    steps = max(round(np.log(max(size, 1) / len(mixtures)) / np.log(1.5)), 0)
    for target in [*np.geomspace(len(mixtures), max(size, 1), steps + 1)[1:], *[0] * settling]:
        statistics = _total(partial(_mixture_statistics, mixtures), batches, "Mixtures")
        mixtures = mixtures.updated(statistics, VARIANCE_PRIOR).grown(statistics.count, round(target), 30)
    return mixtures


def _mixture_statistics(mixtures: Mixtures, batch: Batch) -> Statistics:
    state = batch.load("unit")
    return mixtures.statistics(batch.load("x"), np.arange(len(state)), state, np.ones(len(state)))


def first_features(name: str, plain: bool) -> Features:
    """Before there is an alignment: the front end's frames as they are, or its envelope with slopes and curvatures."""
    dim = front_end(name)(np.zeros(1600, np.float32)).shape[1]
    matrix = np.eye(dim) if plain else deltas(dim, 13)
    offsets = np.array([0]) if plain else np.arange(-4, 5) * round(0.01 / front_end(name).step)
    return Features(name, offsets, Projection(np.zeros(len(matrix)), matrix, np.zeros(0)))
