"""Training with no alignment to go by: the reference speaker, the first features, the flat start and Baum-Welch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from tractwise.hmm.hmnet import PAUSE, HMnet, self_loop_probability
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
from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.projection import Projection
from tractwise.speakers.statistics import Statistics
from tractwise.training.batches import Batch, even_sample, sum_over
from tractwise.training.diagnostics import Update, log_iteration, log_stage
from tractwise.training.transforms import DELTA_REACH, delta_matrix

_TYPICAL_PHONE_S = 0.1
_DELTA_STEP_S = 0.01  # between the frames that deltas are taken over
_FIRST_CEPSTRA = 13  # the usual MFCCs
_VTLN_FRAMES_PER_BATCH = 1500  # that the reference speaker is fitted to
_FEWEST_VTLN_FRAMES = 20  # of each speaker, however many a batch holds
_TIED_MANNER_FRAMES = 1e6  # so strong a prior makes all phones of one manner the same
_ACOUSTIC_SCALE_PER_S = 20  # times the frame step: frames 50 ms apart are taken to be independent


class _BaumWelchStatistics(NamedTuple):
    """Each state's frames, and the expected number of them after which it was not left."""

    frames: Statistics
    stays: np.ndarray


def untrained_scorer(net: HMnet, front_end: str, batches: Sequence[Batch], *, normalised: bool) -> GaussianScorer:
    """Return a scorer whose states are all the same Gaussian.

    If `normalised`, it has a reference speaker for VTLN and mean normalisation, and reads cepstra with their deltas.
    Otherwise it reads the front end's frames as they are.
    """
    features = _first_features(front_end, with_deltas=normalised)
    shape = len(net), features.projection.matrix.shape[1]
    mixtures = Mixtures.of_gaussians(Gaussians(np.zeros(shape), np.ones(shape)))
    reference = _reference_speaker(batches, front_end) if normalised else None
    return GaussianScorer(net, features, mixtures, _TYPICAL_PHONE_S / features.step, reference)


def flat_start(scorer: GaussianScorer, batches: Sequence[Batch], iterations: int, stride: int) -> GaussianScorer:
    """Start with the pause as the quiet frames and every phone as the loud ones, and run Baum-Welch.

    Each iteration sees one batch in every `stride`. For the first third of them, phones of one manner are tied.
    """
    scorer = _standardised(scorer, batches)
    quiet_and_loud = sum_over(batches, partial(_store_features, scorer), "Measuring")
    is_loud = (scorer.net.centre != PAUSE).astype(int)
    scorer = replace(scorer, mixtures=Mixtures.single(quiet_and_loud[is_loud]))
    updates = []
    for iteration in range(iterations):
        subset = batches[iteration % stride :: stride] or batches
        manner_frames = _TIED_MANNER_FRAMES if iteration < iterations // 3 else MANNER_PRIOR_FRAMES
        scorer, update = _reestimate(scorer, subset, manner_frames)
        updates.append(update)
        log_iteration("Flat start", updates)
    log_stage("Flat start", updates)
    return scorer


def baum_welch(scorer: GaussianScorer, batches: Sequence[Batch], iterations: int) -> GaussianScorer:
    """Re-estimate one Gaussian and a self-loop for each state."""
    sum_over(batches, partial(_store_features, scorer), "Measuring")
    updates = []
    for _ in range(iterations):
        scorer, update = _reestimate(scorer, batches, MANNER_PRIOR_FRAMES)
        updates.append(update)
        log_iteration("Baum-Welch", updates)
    log_stage("Baum-Welch", updates)
    return scorer


def _first_features(front_end: str, *, with_deltas: bool) -> Features:
    front = cepstral_front_end(front_end)
    dim = front(np.zeros(1600, np.float32)).shape[1]
    if with_deltas:
        matrix = delta_matrix(dim, _FIRST_CEPSTRA)
        offsets = np.arange(-DELTA_REACH, DELTA_REACH + 1) * round(_DELTA_STEP_S / front.step)
    else:
        matrix = np.eye(dim)
        offsets = np.array([0])
    return Features(front_end, offsets, Projection(np.zeros(len(matrix)), matrix, np.zeros(0)))


def _reference_speaker(batches: Sequence[Batch], front_end: str) -> ReferenceSpeaker:
    """Fit the reference speaker to a few seconds of each speaker."""
    by_batch = parallel_map(partial(_sample_warped_cepstra, front_end), even_sample(batches))
    return ReferenceSpeaker.fit(list(chain.from_iterable(by_batch)))


def _sample_warped_cepstra(front_end: str, batch: Batch) -> list[np.ndarray]:
    sounds = batch.sounds()
    shares = batch.shares()
    most = max(_VTLN_FRAMES_PER_BATCH // len(shares), _FEWEST_VTLN_FRAMES)
    return [warped_cepstra(sounds[share], front_end, most=most) for share in shares]


def _standardised(scorer: GaussianScorer, batches: Sequence[Batch]) -> GaussianScorer:
    """Give the features a mean of 0 and a variance of 1, as scoring in float32 needs."""
    frames = sum_over(even_sample(batches)[::3], partial(_store_features, scorer), "Measuring").total()
    old = scorer.features.projection
    centre = old.centre + frames.mean @ np.linalg.pinv(old.matrix)
    projection = Projection(centre, old.matrix / np.sqrt(frames.variance + 1e-8), old.share)
    return replace(scorer, features=replace(scorer.features, projection=projection))


def _store_features(scorer: GaussianScorer, batch: Batch) -> Statistics:
    """Store the batch's "features", and return the statistics of its quiet and of its loud frames."""
    sounds = batch.sounds()
    by_utterance = []
    for share in batch.shares():
        by_utterance += [scorer.features(cepstra) for cepstra in scorer.normalised_cepstra(Speaker(), sounds[share])]
    features = np.vstack(by_utterance)
    batch.save("features", features)
    return Statistics.of(features, batch.load("loud").astype(np.int64), 2)


def _reestimate(
    scorer: GaussianScorer, batches: Sequence[Batch], manner_frames: float
) -> tuple[GaussianScorer, Update]:
    """One iteration of Baum-Welch, in which each state also sees `manner_frames` of the phones of its manner."""
    statistics, stays = sum_over(batches, partial(_accumulate, scorer), "Baum-Welch")
    net = replace(scorer.net, loop=self_loop_probability(stays, statistics.count))
    mixtures = Mixtures.single(with_manner_prior(net, statistics, manner_frames))
    return replace(scorer, net=net, mixtures=mixtures), Update.of(scorer.mixtures, mixtures, statistics)


def _accumulate(scorer: GaussianScorer, batch: Batch) -> _BaumWelchStatistics:
    """The E step: forward-backward over each utterance's transcript."""
    settings = SearchSettings()
    scale = _ACOUSTIC_SCALE_PER_S * scorer.features.step
    features = batch.load("features")
    by_utterance = []
    for x, script in zip(batch.split(features), batch.scripts, strict=True):
        search = script.search(scorer.net, settings)
        _, posteriors = state_posteriors(scorer.mixtures, x, search, scale, settings.forced_beam)
        by_utterance.append(posteriors)
    found = Posteriors.joined(by_utterance, np.diff(batch.edges))
    states = len(scorer.net)
    frames = Statistics.weighted(features, found.frame, found.state, found.weight, states)
    return _BaumWelchStatistics(frames, np.bincount(found.state, found.stays, states))
