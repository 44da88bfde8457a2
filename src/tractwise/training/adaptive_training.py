"""The stages of training that fit the speaker space and the mixtures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tractwise.hmm.hmnet import SPEECH
from tractwise.hmm.mixtures import Mixtures
from tractwise.labelling.model import Model
from tractwise.parallel import parallel_map
from tractwise.scorers import decoding
from tractwise.scorers.speaker import INDEPENDENCE, TRUST, Evidence, Speaker, frame_weights
from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics
from tractwise.training.batches import Batch, sample, total
from tractwise.training.realignment import realigned, stored_features

DIRECTIONS = 20
SHRINKAGE = 10.0  # observations that draw each state's directions towards those that all states share
VARIANCE_PRIOR = 50.0  # frames of the mean variance that each Gaussian also sees
_TURNS = 12  # from each sampled batch, that the space is fitted to


def fit_mixtures(model: Model, batches: Sequence[Batch], size: int, *, last: bool = False) -> Model:
    """Align, take each speaker out of their frames, and fit `size` Gaussians to what is left.

    The sketch has a quarter as many. Until the `last` stage it is all that is made.
    """
    model = realigned(model, batches)
    turns = Statistics.stacked(
        [turn for part in parallel_map(partial(_turns, model), sample(batches)) for turn in part]
    )
    space = SpeakerSpace.fit(turns * INDEPENDENCE, DIRECTIONS, shrinkage=SHRINKAGE, iterations=3)
    single = Mixtures.single(total(partial(_normalise, model, space), batches, "Normalising"))
    sketch = _grown(single, batches, size // 4, 3 + 2 * last)
    return replace(model, mixtures=_grown(sketch, batches, size, 4) if last else sketch, space=space, sketch=sketch)


def fit_pooled(model: Model, batches: Sequence[Batch], size: int) -> Model:
    """Align, and fit `size` Gaussians to the frames with every speaker left in them."""
    realigned(model, batches)
    single = Mixtures.single(total(partial(_unadapted, model), batches, "Pooling"))
    return replace(model, pooled=_grown(single, batches, size, 5))


def _frames_by_turn(batch: Batch, state: np.ndarray) -> list[np.ndarray]:
    spans = (np.arange(batch.edges[turn.start], batch.edges[turn.stop]) for turn in batch.turns())
    return [span[state[span] >= 0] for span in spans]


def _turns(model: Model, batch: Batch) -> list[Statistics]:
    x, state = stored_features(model, batch), batch.load("state")
    rows = sorted(_frames_by_turn(batch, state), key=len)[-_TURNS:]
    return [Statistics.weighted(x, own, state[own], frame_weights(state[own]), len(model.net)) for own in rows]


def _normalise(model: Model, space: SpeakerSpace, batch: Batch) -> Statistics:
    """Store what the reference speaker would have said, A x + b - W_s z."""
    x, state = stored_features(model, batch), batch.load("state")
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
        statistics = total(partial(_mixture_statistics, mixtures), batches, "Mixtures")
        mixtures = mixtures.updated(statistics, VARIANCE_PRIOR).grown(statistics.count, round(target), 30)
    return mixtures


def _mixture_statistics(mixtures: Mixtures, batch: Batch) -> Statistics:
    state = batch.load("unit")
    return mixtures.statistics(batch.load("x"), np.arange(len(state)), state, np.ones(len(state)))
