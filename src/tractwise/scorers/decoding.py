"""Searching a speaker's sounds: infer the speaker from a rough pass, then find the best paths as they would speak."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tractwise.hmm.grammar import Grammar
from tractwise.hmm.graph import Graph
from tractwise.hmm.hmnet import PLACEHOLDER, SPEECH, HMnet
from tractwise.hmm.mixtures import Mixtures
from tractwise.hmm.search import Posteriors, forward_backward, viterbi
from tractwise.scorers.features import Sound, front_end
from tractwise.scorers.kinship import lenient
from tractwise.scorers.network import spectrum_sums
from tractwise.scorers.speaker import ENOUGH, Evidence, Speaker
from tractwise.scorers.warps import warped

if TYPE_CHECKING:
    from tractwise.labelling.model import Model

SCALE = 1.56  # the weight of a whole phone's Gaussian log likelihoods, however many frames it lasts
PHONE_PENALTY, WORD_PENALTY, DURATION_WEIGHT = -0.1, 1.0, 0.3
FREE_BEAM, WORD_BEAM, FORCED_BEAM = 8.0, 14.0, 25.0
ROUGH_BEAM = 0.6  # the share of the beam that the first pass uses
_PLACEHOLDER_COST = 0.7  # per frame: it scores this far below the best state of any phone
_PAUSE_BONUS = 0.08  # per frame: without it, phones take over more of the pauses beside them at each training stage
_LOUD_PAUSE_COST = 0.5  # per frame: a network that doubts a phone would otherwise rather call it a pause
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
    if model.network:
        known = speaker or Speaker()
        for sound, task in zip(sounds, tasks, strict=True):
            scores = model.network.scores(sound.analysis, known.warp, known.spectrum, sound.samples)
            scores = _scaled(scores if task.free else lenient(model.net, scores), model.network.scale, task)
            if not task.free:
                scores[sound.loud, :3] -= _LOUD_PAUSE_COST
            yield Path(viterbi(task.graph, scores, task.beam)[1], scores, task.graph.state)
        return
    xs = [model.features(cepstra(model, sound, speaker)) for sound in sounds]
    mixtures = model.mixtures if speaker else model.pooled or model.mixtures
    if speaker and model.space and model.sketch:
        _adapt(model, xs, tasks, speaker)
        mixtures, xs = mixtures.shifted(model.space.loading @ speaker.z), list(map(speaker.transformed, xs))
    if speaker and model.clusters:
        mixtures = model.clusters.choose(model, xs, tasks, speaker)
    for x, task in zip(xs, tasks, strict=True):
        graph, scores = scored(mixtures, x, task, SCALE / pace(model, speaker or Speaker()))
        yield Path(viterbi(graph, scores, task.beam)[1], scores, graph.state)


def scored(mixtures: Mixtures, x: np.ndarray, task: Task, scale: float) -> tuple[Graph, np.ndarray]:
    """Scaled scores of the states that the task needs, and its graph with `state` as their columns."""
    graph = task.graph
    if task.free and len(mixtures) > 2 * len(mixtures.first):
        # Spliced frames change slowly: scoring every other one costs recognition no accuracy.
        even = mixtures.scores(x[::2])
        scores = np.repeat(even, 2, 0)[: len(x)]
        scores[1 : 2 * len(even) - 1 : 2] = (even[:-1] + even[1:]) / 2
    elif task.free or PLACEHOLDER in task.grammar.phone:
        scores = mixtures.scores(x)
    else:
        states, column = np.unique(graph.state, return_inverse=True)
        graph, scores = graph._replace(state=column), mixtures.scores(x, states)
    scores = _scaled(scores, scale, task)
    scores[:, :3] += _PAUSE_BONUS
    return graph, scores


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


def _adapt(model: "Model", xs: list[np.ndarray], tasks: Sequence[Task], speaker: Speaker) -> None:
    """Gather evidence and the pace from a quick pass. Without a transcript, replace them by those of a better one."""
    assert model.space and model.sketch
    before, counted, x = speaker.evidence, speaker.pace, np.vstack(xs)
    for mixtures in (model.sketch, model.mixtures)[: 2 if tasks[0].free and len(x) > ENOUGH else 1]:
        if speaker.z is not None:
            mixtures = mixtures.shifted(model.space.loading @ speaker.z)
        scale, parts = SCALE / pace(model, speaker), []
        for own, task in zip(xs, tasks, strict=True):
            parts.append(posteriors(mixtures, speaker.transformed(own), task, scale, ROUGH_BEAM * task.beam)[1])
        frame, state, weight, stays = Posteriors.joined(parts, map(len, xs))
        speech = state >= SPEECH
        speaker.pace = counted + (weight @ speech, (weight - stays) @ (speech & (model.net.begin[state] == 0)))
        speaker.infer(Evidence.of(x, frame, state, weight, len(model.net)).plus(before), model.space)


def _scaled(scores: np.ndarray, scale: float, task: Task) -> np.ndarray:
    scores *= np.float32(scale)
    if PLACEHOLDER in task.grammar.phone:
        scores[:, SPEECH - 3 : SPEECH] = scores[:, SPEECH:].max(1, keepdims=True) - _PLACEHOLDER_COST
    return scores
