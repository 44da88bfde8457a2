"""What the network learns from: the aligned training speech, for ever, in random order and never twice alike."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from tractwise.acoustics.spectra import RATE
from tractwise.errors import TractwiseError
from tractwise.formats.audio import read_audio
from tractwise.hmm.hmnet import PAUSE, PLACEHOLDER, HMnet
from tractwise.labelling.model import Model
from tractwise.scorers.encoder import Encoder
from tractwise.scorers.network import (
    normalised_mel,
    side_inputs,
    spectrum_sums,
)
from tractwise.scorers.neural import NetworkScorer
from tractwise.scorers.sound import Sound
from tractwise.scorers.vtln import VtlnStatistics, warped_cepstra
from tractwise.training.augmentation import Conditions, mask
from tractwise.training.batches import Batch
from tractwise.training.realignment import store_alignment

_LONGEST, _SHARD = 800, 1800  # frames: at most in an example, and at least in a shard
_SESSION, _POOL = 6, 200  # examples recorded under the same conditions; examples shuffled together
_OPEN = 128  # files kept open
_TOLD = 0.9  # how often the network is told who speaks
_JITTER = 0.035  # SD of the log warp about the speaker's
_CHANNEL_DROPOUT = 0.2  # the share of an encoder's channels that is blanked
_TEMPO = -0.2, 0.35  # the range of its logarithm


class Example(NamedTuple):
    """The network's inputs, the state at each frame (-1: unknown), and the phones that were said."""

    mel: np.ndarray
    side: np.ndarray
    states: np.ndarray
    said: np.ndarray


class _Span(NamedTuple):
    """Frames `start:stop` of one of a batch's utterances. `stored` opens the batch's arrays."""

    stored: Callable[[str], np.ndarray]
    edges: np.ndarray
    utterance: int
    start: int
    stop: int

    def load(self, name: str) -> np.ndarray:
        return self.stored(name)[self.edges[self.utterance] :][self.start : self.stop]

    def encoded(self) -> np.ndarray:
        """The encoder's frames from the start of the utterance on."""
        return self.stored("encoded")[((np.diff(self.edges) + 1) // 2)[: self.utterance].sum() :]


def prepare(model: Model, encoder: Encoder | None, batch: Batch) -> None:
    """Store the batch's alignment and its `encoded` frames."""
    store_alignment(model.scorer.gaussian, batch)
    if encoder:
        batch.save(encoded=np.vstack([encoder(read_audio(u, RATE)[0]) for u in batch.utterances]))


def shards(model: Model, batches: Sequence[Batch], rng: np.random.Generator) -> Iterator[list[Example]]:
    """Lists of examples, of about twenty seconds each."""
    mapped = lru_cache(_OPEN)(lambda folder, name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")))
    turns = [spans for b in batches for spans in _turns(model.net, b, partial(mapped, b.folder)) if spans]
    if not turns:
        raise TractwiseError("No recording could be aligned with its transcript. Check that they belong together.")
    pool: list[Example] = []
    while True:
        sessions = [
            [spans[i] for i in chosen]
            for spans in turns
            for chosen in np.array_split(rng.permutation(len(spans)), -(-len(spans) // _SESSION))
        ]
        for index in rng.permutation(len(sessions)):
            voices = (sessions[other][0].load("analysis") for other in rng.integers(len(sessions), size=5))
            pool += _session(model, sessions[index], Conditions.draw(rng, voices), rng)
            while len(pool) > _POOL:
                shard: list[Example] = []
                while pool and sum(len(example.mel) for example in shard) < _SHARD:
                    shard.append(pool.pop(rng.integers(len(pool))))
                yield shard


def _turns(net: HMnet, batch: Batch, stored: Callable[[str], np.ndarray]) -> Iterator[list[_Span]]:
    states = batch.each("state")
    for turn in batch.turns():
        aligned = [i for i in range(turn.start, turn.stop) if states[i][0] >= 0]
        yield [_Span(stored, batch.edges, i, *cut) for i in aligned for cut in _cuts(net, states[i], 0, len(states[i]))]


def _cuts(net: HMnet, states: np.ndarray, start: int, stop: int) -> list[tuple[int, int]]:
    """Halve a long stretch: in a pause if there is one near the middle, or else between phones."""
    if stop - start <= _LONGEST:
        return [(start, stop)]
    frames = np.arange(start + (stop - start) // 4, stop - (stop - start) // 4)
    paused = (net.centre[states[frames - 5]] == PAUSE) & (net.centre[states[frames + 5]] == PAUSE)
    onset = (net.begin[states[frames]] == 0) & (states[frames] != states[frames - 1])
    cut = int(frames[np.argmax(2 * paused + onset - np.abs(frames - frames.mean()) / len(frames))])
    return _cuts(net, states, start, cut) + _cuts(net, states, cut, stop)


def _session(model: Model, spans: list[_Span], conditions: Conditions, rng: np.random.Generator) -> Iterator[Example]:
    """One speaker under one set of conditions. The speaker is inferred as in use: from all of it, or from one span."""
    scorer = model.scorer
    assert isinstance(scorer, NetworkScorer)
    sounds = [Sound(conditions(span.load("analysis"), rng), span.load("loud")) for span in spans]
    warp = 1.0
    if any(sound.loud.any() for sound in sounds):
        warp = scorer.reference.estimate(
            scorer.reference.accumulate(VtlnStatistics(), warped_cepstra(sounds, "mel", most=100))
        )[0]
    spectrum = np.sum([spectrum_sums(sound.analysis) for sound in sounds], 0)
    for span, sound in zip(spans, sounds, strict=True):
        states, told = span.load("state"), rng.random() < _TOLD
        phones = model.net.centre[states]
        frames = _frames(phones == PAUSE, rng)
        powers, own = sound.analysis[frames], round(np.exp(rng.normal(0, _JITTER)) * (warp if told else 1.0), 2)
        mel = normalised_mel(powers, own, spectrum if told and rng.random() < 0.8 else spectrum_sums(powers))
        side = side_inputs(span.start + frames, own if told else None, span.encoded() if scorer.encoder else None)
        mask(mel, rng)
        if scorer.encoder:
            encoded = side[:, 2:]
            encoded *= (rng.random(encoded.shape[1]) > _CHANNEL_DROPOUT) / np.float32(1 - _CHANNEL_DROPOUT)
            for first in rng.integers(len(side), size=rng.poisson(len(side) / 25)):
                encoded[first : first + rng.integers(1, 5)] = 0
        said = phones[(np.diff(states, prepend=-1) != 0) & (model.net.begin[states] == 0) & (phones != PAUSE)]
        yield Example(mel, side, np.where(phones == PLACEHOLDER, -1, states)[frames], said)


def _frames(silent: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The frames to keep: at another tempo, and with some of the pause at either end cut off."""
    start = silent.argmin() * (1 - rng.random() ** 2)
    stop = len(silent) - silent[::-1].argmin() * (1 - rng.random() ** 2)
    return np.arange(start, stop - 1e-6, np.exp(rng.uniform(*_TEMPO))).astype(int)
