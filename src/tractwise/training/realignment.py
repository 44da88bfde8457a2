"""The alignment that each later stage of training begins with, stored beside its batch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tractwise.hmm import splitting
from tractwise.hmm.hmnet import PAUSE, SPEECH, HMnet
from tractwise.hmm.search_graph import SearchSettings
from tractwise.labelling.decoding import best_path
from tractwise.scorers.gaussian import GaussianScorer
from tractwise.scorers.speaker import Speaker
from tractwise.training.batches import Batch, total
from tractwise.training.landmarks import at_landmarks


def realigned(model: GaussianScorer, batches: Sequence[Batch]) -> GaussianScorer:
    """Store every batch's alignment, and take the self-loops and pace from it."""
    frames, entries = total(partial(_durations, model), batches, "Aligning")
    net = replace(model.net, loop=splitting.loop_probability(frames - entries, frames))
    pace = (frames[SPEECH:].sum() + model.frames_per_phone) / (entries[SPEECH:] @ (net.begin[SPEECH:] == 0) + 1)
    return replace(model, net=net, frames_per_phone=float(pace))


def store_alignment(model: GaussianScorer, batch: Batch) -> None:
    """Align a batch, and store its `cepstra` as the speakers are inferred and its `state` (-1 where that failed)."""
    sounds, cepstra, states = batch.sounds(), [], []
    for turn in batch.turns():
        tasks, speaker = [script.search(model.net, SearchSettings()) for script in batch.scripts[turn]], Speaker()
        inputs = model.adapt(speaker, sounds[turn], tasks)
        for sound, task, prepared in zip(sounds[turn], tasks, inputs, strict=True):
            state = task.graph.state[best_path(model, prepared, task).node]
            if len(state) and model.features.front_end == "mel":
                state = at_landmarks(model.net, sound.analysis, state)
            states.append(state if len(state) else np.full(len(sound.loud), -1))
            cepstra.append(prepared.cepstra)
    batch.save(cepstra=np.vstack(cepstra), state=np.concatenate(states))


def stored_visits(net: HMnet, batch: Batch) -> np.ndarray:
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


def stored_features(model: GaussianScorer, batch: Batch) -> np.ndarray:
    """The model's features of the stored cepstra."""
    return np.vstack([model.features(cepstra) for cepstra in batch.each("cepstra")])


def _durations(model: GaussianScorer, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    store_alignment(model, batch)
    start, stop, state = stored_visits(model.net, batch)[:, :3].T
    return np.bincount(state, stop - start, len(model.net)), np.bincount(state, minlength=len(model.net))
