"""The stage of training that chooses the features and ties the triphones' states."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from tractwise.hmm import splitting
from tractwise.hmm.hmnet import SPEECH, HMnet
from tractwise.hmm.mixtures import VARIANCE_FLOOR, Mixtures
from tractwise.parallel import parallel_map
from tractwise.scorers.adaptation import frame_weights
from tractwise.scorers.features import Features, splice
from tractwise.scorers.gaussian import GaussianScorer
from tractwise.scorers.manners import MANNER_PRIOR_FRAMES, with_manner_prior
from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.projection import lda
from tractwise.speakers.statistics import Statistics
from tractwise.training.batches import Batch, sample, total
from tractwise.training.realignment import realigned, stored_features, stored_visits
from tractwise.training.transforms import semi_tied

DIMENSIONS = 40
_CONTEXT_S = 0.06  # either side of a frame


def split_states(model: GaussianScorer, batches: Sequence[Batch], size: int, *, discriminants: bool) -> GaussianScorer:
    """Align, choose the features that best tell the states apart if asked to, and grow a new HMnet of `size` states."""
    model = realigned(model, batches)
    if discriminants:
        model = replace(model, features=_discriminants(model, batches))
    net = HMnet.monophones(set(model.net.phones))
    root = 3 * model.net.centre + model.net.begin // 2
    plain = splitting.Contexts.merged(list(parallel_map(partial(_contexts, model, root, None), sample(batches)[::3])))
    halves = Mixtures.single(plain.by_state(len(net))).gaussians
    parts = parallel_map(partial(_contexts, model, root, halves), batches, "Splitting states")
    data = reduce(lambda a, b: splitting.Contexts.merged([a, b]), parts)
    floor = VARIANCE_FLOOR * data.halves.total().total().variance + 1e-8
    net, statistics = splitting.grow(net, data, size, floor, 1 / model.features.step)
    return replace(
        model, net=net, mixtures=Mixtures.single(with_manner_prior(net, statistics, MANNER_PRIOR_FRAMES)), adaptive=None
    )


def _discriminants(model: GaussianScorer, batches: Sequence[Batch]) -> Features:
    """LDA of spliced frames with the states as classes, then turned to suit diagonal Gaussians."""
    offsets = np.arange(-6, 7) * round(_CONTEXT_S / 6 / model.features.step)
    projection = lda(total(partial(_spliced, offsets, len(model.net)), batches, "Discriminants"), DIMENSIONS)
    model = replace(model, features=Features(model.features.front_end, offsets, projection))
    states = total(partial(_covariances, model), sample(batches), "Discriminants")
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


def _covariances(model: GaussianScorer, batch: Batch) -> Statistics:
    state = batch.load("state")
    frame = np.flatnonzero(state >= SPEECH)[::2]
    return Statistics.of(stored_features(model, batch)[frame], state[frame], len(model.net), full=True)


def _contexts(model: GaussianScorer, root: np.ndarray, halves: Gaussians | None, batch: Batch) -> splitting.Contexts:
    """Statistics by monophone state and neighbours. Two halves of one temporal split make one visit again."""
    table = stored_visits(model.net, batch)
    first = np.flatnonzero(model.net.begin[table[:, 2]] % 2 == 0)
    last = np.append(first[1:], len(table))[: len(first)] - 1
    joined = np.column_stack([table[first, 0], table[last, 1], root[table[first, 2]], table[first, 3:]])
    return splitting.contexts(stored_features(model, batch), joined, halves)
