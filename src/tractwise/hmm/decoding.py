"""Searching a speaker's sounds: infer the speaker from a rough pass, then find the best paths as they would speak."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tractwise.hmm.features import Sound, front_end
from tractwise.hmm.grammar import Grammar
from tractwise.hmm.graph import Graph
from tractwise.hmm.hmnet import PLACEHOLDER, SPEECH, HMnet
from tractwise.hmm.mixtures import Mixtures
from tractwise.hmm.network import spectrum_sums
from tractwise.hmm.search import Posteriors, forward_backward, viterbi
from tractwise.hmm.speaker import Evidence, Speaker
from tractwise.hmm.warps import warped

if TYPE_CHECKING:
    from tractwise.hmm.model import Model

SCALE = 1.56  # the weight of a whole phone's Gaussian log likelihoods, however many frames it lasts
PHONE_PENALTY, WORD_PENALTY, DURATION_WEIGHT = 0.3, 1.0, 0.3
FREE_BEAM, FORCED_BEAM, ROUGH_BEAM = 8.0, 25.0, 5.0
_PLACEHOLDER_COST = 0.7  # per frame: it scores this far below the best state of any phone
_PACE_PRIOR = 10.0  # phones


class Task(NamedTuple):
    """A grammar and its graph. It is `free` if it is not one transcript."""

    grammar: Grammar
    graph: Graph
    free: bool
    beam: float

    @classmethod
    def of(cls, grammar: Grammar, net: HMnet, *, free: bool = False, beam: float | None = None) -> "Task":
        return cls(grammar, Graph.of(grammar, net, DURATION_WEIGHT), free, beam or (FREE_BEAM if free else FORCED_BEAM))


class Path(NamedTuple):
    """The graph's `node` at each frame (none if the sound is too short for it), and the scaled `scores` behind it.

    The path's own scores are `scores[frame, column[node]]`.
    """

    total: float
    node: np.ndarray
    scores: np.ndarray
    column: np.ndarray


def cepstra(model: "Model", sound: Sound, speaker: Speaker | None) -> np.ndarray:
    """The front end's frames under the speaker's warp, less their mean. With no speaker, less the sound's own."""
    name = model.features.front_end
    frames = front_end(name).finish(sound.analysis, speaker.warp if speaker else 1.0)
    if model.warps is None:
        return frames
    return frames - (speaker.mean if speaker and speaker.mean is not None else model.warps.unwarped(sound, name))


def hear(model: "Model", sounds: Sequence[Sound], speaker: Speaker) -> None:
    """Update what needs no search: the speaker's warp and mean spectrum."""
    if model.warps:
        speaker.heard = model.warps.hear(warped(sounds, model.features.front_end), speaker.heard)
        speaker.warp, speaker.mean = model.warps.posterior(speaker.heard)
    if model.network:
        before = 0 if speaker.spectrum is None else speaker.spectrum
        speaker.spectrum = np.sum([spectrum_sums(sound.analysis) for sound in sounds], 0) + before


def decode(model: "Model", sounds: Sequence[Sound], tasks: Sequence[Task], speaker: Speaker | None) -> Iterator[Path]:
    """Update `speaker` from all the sounds, then yield each one's best path. With no speaker, nothing adapts."""
    if speaker:
        hear(model, sounds, speaker)
    xs = [model.features(cepstra(model, sound, speaker)) for sound in sounds]
    if speaker and model.space:
        _adapt(model, xs, tasks, speaker)
    mixtures = model.clusters.choose(model, xs, tasks, speaker) if speaker and model.clusters else model.mixtures
    mixtures, speaker = _as_spoken(model, mixtures, speaker), speaker or Speaker()
    for sound, x, task in zip(sounds, xs, tasks, strict=True):
        if model.network:
            scores = model.network.scores(sound.analysis, speaker.warp, speaker.spectrum, sound.samples)
            graph, scores = task.graph, _scaled(scores, model.network.scale, task)
        else:
            graph, scores = scored(mixtures, speaker.transformed(x), task, SCALE / pace(model, speaker))
        yield Path(*viterbi(graph, scores, task.beam), scores, graph.state)


def scored(mixtures: Mixtures, x: np.ndarray, task: Task, scale: float) -> tuple[Graph, np.ndarray]:
    """Scaled scores of the states that the task needs, and its graph with `state` as their columns."""
    if task.free or PLACEHOLDER in task.grammar.phone:
        return task.graph, _scaled(mixtures.scores(x), scale, task)
    states, column = np.unique(task.graph.state, return_inverse=True)
    return task.graph._replace(state=column), mixtures.scores(x, states) * np.float32(scale)


def posteriors(mixtures: Mixtures, x: np.ndarray, task: Task, scale: float, beam: float) -> tuple[float, Posteriors]:
    """Forward-backward over the task: the scaled log likelihood, and the posteriors of the HMnet's states."""
    graph, scores = scored(mixtures, x, task, scale)
    total, found = forward_backward(graph, scores, beam)
    state = np.empty(scores.shape[1], np.int64)
    state[graph.state] = task.graph.state
    return total, found._replace(state=state[found.state])


def pace(model: "Model", speaker: Speaker) -> float:
    """The speaker's frames per phone."""
    frames, phones = speaker.pace
    return float((frames + _PACE_PRIOR * model.pace) / (phones + _PACE_PRIOR))


def _adapt(model: "Model", xs: Sequence[np.ndarray], tasks: Sequence[Task], speaker: Speaker) -> None:
    """Gather evidence from a pass with one Gaussian per state. Without a transcript, do so again once adapted."""
    assert model.space
    evidence, counted = speaker.evidence, speaker.pace
    starts, x = np.cumsum([0, *map(len, xs)]), np.vstack(xs)
    for again in range(PASSES if tasks[0].free else 1):
        rough = _as_spoken(model, model.rough if not (again and FINE) else model.mixtures, speaker)
        scale, parts = SCALE / pace(model, speaker) * ROUGH_SCALE, []
        for start, own, task in zip(starts, xs, tasks, strict=False):
            found = posteriors(rough, speaker.transformed(own), task, scale, ROUGH_BEAM if task.free else FORCED_BEAM)[
                1
            ]
            parts.append(found._replace(frame=found.frame + start))
        frame, state, weight, stays = map(np.concatenate, zip(*parts, strict=True))
        speech = state >= SPEECH
        speaker.pace = counted + (weight @ speech, (weight - stays) @ (speech & (model.net.begin[state] == 0)))
        kept = weight > LEAST
        shares = _as_spoken(model, model.mixtures, speaker).share(
            speaker.transformed(x), frame[kept], state[kept], weight[kept]
        )
        speaker.infer(Evidence.of(model.mixtures, x, *shares).plus(evidence), model.mixtures, model.space)


PASSES, FINE, LEAST, ROUGH_SCALE = 2, False, 0.1, 1.0


def _as_spoken(model: "Model", mixtures: Mixtures, speaker: Speaker | None) -> Mixtures:
    known = model.space and speaker and speaker.z is not None
    return mixtures.shifted(speaker.offsets(model.space)) if known else mixtures  # type: ignore[union-attr,arg-type]


def _scaled(scores: np.ndarray, scale: float, task: Task) -> np.ndarray:
    scores *= np.float32(scale)
    if PLACEHOLDER in task.grammar.phone:
        scores[:, SPEECH - 3 : SPEECH] = scores[:, SPEECH:].max(1, keepdims=True) - _PLACEHOLDER_COST
    return scores
