"""Training with no alignment to go by: the reference speaker, the first features, and Baum-Welch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tractwise.hmm import splitting
from tractwise.hmm.hmnet import PAUSE
from tractwise.hmm.mixtures import Mixtures
from tractwise.hmm.search import Posteriors
from tractwise.hmm.search_graph import SearchSettings
from tractwise.parallel import parallel_map
from tractwise.scorers.features import Features
from tractwise.scorers.gaussian import GaussianScorer, state_posteriors
from tractwise.scorers.manners import MANNER_PRIOR_FRAMES, with_manner_prior
from tractwise.scorers.sound import cepstral_front_end
from tractwise.scorers.speaker import Speaker
from tractwise.scorers.vtln import ReferenceSpeaker, warped_cepstra
from tractwise.speakers.projection import Projection
from tractwise.speakers.statistics import Statistics
from tractwise.training.batches import Batch, sample, total
from tractwise.training.transforms import deltas

_TIED = 1e6  # so many frames of their kin make all phones of one manner the same


def fit_warps(batches: Sequence[Batch], name: str) -> ReferenceSpeaker:
    """The reference speaker, from a few seconds of each turn."""
    return ReferenceSpeaker.fit(
        [turn for part in parallel_map(partial(_warped, name), sample(batches)) for turn in part]
    )


def first_features(name: str, plain: bool) -> Features:
    """Before there is an alignment: the front end's frames as they are, or its envelope with slopes and curvatures."""
    dim = cepstral_front_end(name)(np.zeros(1600, np.float32)).shape[1]
    matrix = np.eye(dim) if plain else deltas(dim, 13)
    offsets = np.array([0]) if plain else np.arange(-4, 5) * round(0.01 / cepstral_front_end(name).step)
    return Features(name, offsets, Projection(np.zeros(len(matrix)), matrix, np.zeros(0)))


def flat_start(model: GaussianScorer, batches: Sequence[Batch], passes: int, share: int) -> GaussianScorer:
    """Start with pauses as the quiet frames and all phones as the loud ones; each pass sees one batch in `share`."""
    frames, old = (
        total(partial(_store_features, model), sample(batches)[::3], "Measuring").total(),
        model.features.projection,
    )
    centre = old.centre + frames.mean @ np.linalg.pinv(old.matrix)
    standard = Projection(centre, old.matrix / np.sqrt(frames.variance + 1e-8), old.share)
    model = replace(model, features=replace(model.features, projection=standard))
    quiet_and_loud = total(partial(_store_features, model), batches, "Measuring")
    model = replace(model, mixtures=Mixtures.single(quiet_and_loud[(model.net.centre != PAUSE).astype(int)]))
    for i in range(passes):
        model = _reestimated(
            model, batches[i % share :: share] or batches, _TIED if i < passes // 3 else MANNER_PRIOR_FRAMES
        )
    return model


def baum_welch(model: GaussianScorer, batches: Sequence[Batch], passes: int) -> GaussianScorer:
    """Re-estimate single Gaussians and self-loops."""
    total(partial(_store_features, model), batches, "Measuring")
    for _ in range(passes):
        model = _reestimated(model, batches, MANNER_PRIOR_FRAMES)
    return model


def _warped(name: str, batch: Batch) -> list[np.ndarray]:
    sounds, turns = batch.sounds(), batch.turns()
    return [warped_cepstra(sounds[turn], name, most=max(1500 // len(turns), 20)) for turn in turns]


def _store_features(model: GaussianScorer, batch: Batch) -> Statistics:
    """Store the batch's features as `x`, and return the statistics of its quiet and of its loud frames."""
    sounds = batch.sounds()
    xs: list[np.ndarray] = []
    for turn in batch.turns():
        xs += map(model.features, model.normalised_cepstra(Speaker(), sounds[turn]))
    batch.save(x=(x := np.vstack(xs)))
    return Statistics.of(x, batch.load("loud").astype(np.int64), 2)


def _reestimated(model: GaussianScorer, batches: Sequence[Batch], kin: float) -> GaussianScorer:
    statistics, stays = total(partial(_expected, model), batches, "Baum-Welch")
    net = replace(model.net, loop=splitting.loop_probability(stays, statistics.count))
    return replace(model, net=net, mixtures=Mixtures.single(with_manner_prior(net, statistics, kin)))


def _expected(model: GaussianScorer, batch: Batch) -> tuple[Statistics, np.ndarray]:
    xs, scale = batch.each("x"), 20 * model.features.step
    settings = SearchSettings()
    parts = [
        state_posteriors(model.mixtures, x, script.search(model.net, settings), scale, settings.forced_beam)[1]
        for x, script in zip(xs, batch.scripts, strict=True)
    ]
    frame, state, weight, stays = Posteriors.joined(parts, map(len, xs))
    size = len(model.net)
    return Statistics.weighted(batch.load("x"), frame, state, weight, size), np.bincount(state, stays, size)
