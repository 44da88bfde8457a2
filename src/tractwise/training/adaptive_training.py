"""The stages of training that fit the speaker space and the mixtures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tractwise.hmm.hmnet import SPEECH
from tractwise.hmm.mixtures import Mixtures
from tractwise.parallel import parallel_map
from tractwise.scorers.adaptation import OBSERVATIONS_PER_FRAME, Adaptation, AdaptationStatistics, frame_weights
from tractwise.scorers.gaussian import AdaptiveParts, GaussianScorer
from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics
from tractwise.training.batches import Batch, sample, total
from tractwise.training.realignment import realigned, stored_features

DIRECTIONS = 20
SHRINKAGE = 10.0  # observations that draw each state's directions towards those that all states share
VARIANCE_PRIOR = 50.0  # frames of the mean variance that each Gaussian also sees
Z_SHARE = 0.7  # the share of W z that training takes out, as it knows the transcript and recognition does not
_TURNS = 12  # from each sampled batch, that the space is fitted to


def fit_mixtures(model: GaussianScorer, batches: Sequence[Batch], size: int, *, last: bool = False) -> GaussianScorer:
    """Align, take each speaker out of their frames, and fit `size` Gaussians to what is left.

    The sketch has a quarter as many. Until the `last` stage it is all that is made.
    """
    model = realigned(model, batches)
    turns = Statistics.stacked(
        [turn for part in parallel_map(partial(_turns, model), sample(batches)) for turn in part]
    )
    space = SpeakerSpace.fit(turns * OBSERVATIONS_PER_FRAME, DIRECTIONS, shrinkage=SHRINKAGE, iterations=3)
    single = Mixtures.single(total(partial(_normalise, model, space), batches, "Normalising"))
    sketch = _grown(single, batches, size // 4, 3 + 2 * last)
    return replace(
        model, mixtures=_grown(sketch, batches, size, 4) if last else sketch, adaptive=AdaptiveParts(space, sketch)
    )


def fit_pooled(model: GaussianScorer, batches: Sequence[Batch], size: int) -> GaussianScorer:
    """Fit `size` Gaussians to the last stage's alignment, with every speaker left in the frames."""
    single = Mixtures.single(total(partial(_unadapted, model), batches, "Pooling"))
    return replace(model, pooled_mixtures=_grown(single, batches, size, 5))


def _frames_by_turn(batch: Batch, state: np.ndarray) -> list[np.ndarray]:
    spans = (np.arange(batch.edges[turn.start], batch.edges[turn.stop]) for turn in batch.turns())
    return [span[state[span] >= 0] for span in spans]


def _turns(model: GaussianScorer, batch: Batch) -> list[Statistics]:
    x, state = stored_features(model, batch), batch.load("state")
    rows = sorted(_frames_by_turn(batch, state), key=len)[-_TURNS:]
    return [Statistics.weighted(x, own, state[own], frame_weights(state[own]), len(model.net)) for own in rows]


def _normalise(model: GaussianScorer, space: SpeakerSpace, batch: Batch) -> Statistics:
    """Store what the reference speaker would have said, A x + b - W_s z."""
    x, state = stored_features(model, batch), batch.load("state")
    for own in _frames_by_turn(batch, state):
        statistics = AdaptationStatistics.of(x[own], np.arange(len(own)), state[own], np.ones(len(own)), len(model.net))
        speaker = Adaptation.estimate(statistics, space, Z_SHARE)
        x[own] = speaker.transformed(x[own]) - (space.loading @ speaker.z)[state[own]]
    return _keep(model, batch, x, state)


def _unadapted(model: GaussianScorer, batch: Batch) -> Statistics:
    x = np.vstack([model.unadapted(sound).features for sound in batch.sounds()])
    return _keep(model, batch, x, batch.load("state"))


def _keep(model: GaussianScorer, batch: Batch, x: np.ndarray, state: np.ndarray) -> Statistics:
    """Store frames for fitting mixtures: in order of state, and with a quarter of the pauses."""
    kept = np.flatnonzero(state >= np.where(np.arange(len(state)) % 4, SPEECH, 0))
    kept = kept[np.argsort(state[kept].astype(np.int16), kind="stable")]
    batch.save(x=x[kept], unit=state[kept])
    return Statistics.of(x[kept], state[kept], len(model.net))


def _grown(mixtures: Mixtures, batches: Sequence[Batch], size: int, settling: int) -> Mixtures:
    """Grow by about half at each EM step, then take `settling` more."""
    steps = max(round(np.log(max(size, 1) / len(mixtures)) / np.log(1.5)), 0)
    for target in [*np.geomspace(len(mixtures), max(size, 1), steps + 1)[1:], *[0] * settling]:
        statistics = total(partial(_mixture_statistics, mixtures), batches, "Mixtures")
        mixtures = mixtures.updated(statistics, VARIANCE_PRIOR).grown(statistics.count, round(target), 30)
    return mixtures


def _mixture_statistics(mixtures: Mixtures, batch: Batch) -> Statistics:
    state = batch.load("unit")
    return mixtures.statistics(batch.load("x"), np.arange(len(state)), state, np.ones(len(state)))
