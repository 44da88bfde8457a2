"""A trained model, and what it does with sound."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import cast

import numpy as np

from tractwise.acoustics.spectra import RATE
from tractwise.corpus.text import nfc, split_words
from tractwise.errors import TractwiseError, listing
from tractwise.formats.audio import RATES, resample
from tractwise.hmm.grammar import phone_grammar, word_grammar
from tractwise.hmm.hmnet import HMnet
from tractwise.hmm.mixtures import Mixtures
from tractwise.labelling import labels, long
from tractwise.labelling.labels import Alignment
from tractwise.labelling.transcripts import Script
from tractwise.language.lexicon import Lexicon
from tractwise.parallel import one_blas_thread
from tractwise.problem_kinds import ProblemKind
from tractwise.scorers import decoding
from tractwise.scorers.clusters import ClusterModels
from tractwise.scorers.decoding import Task
from tractwise.scorers.features import Features, Sound
from tractwise.scorers.network import Network
from tractwise.scorers.speaker import Speaker
from tractwise.scorers.warps import Warps
from tractwise.speakers.space import SpeakerSpace

MAX_VOCABULARY = 20_000
_ROUGH_SCALE = 0.15


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """An HMnet with all that it needs to align and recognise. Get one from `tractwise.load` or `tractwise.train`."""

    net: HMnet
    features: Features
    mixtures: Mixtures
    bigram: np.ndarray  # log p(next phone | phone)
    pace: float  # frames per phone in training
    lexicon: Lexicon = field(default_factory=Lexicon)
    warps: Warps | None = None
    space: SpeakerSpace | None = None
    sketch: Mixtures | None = None  # smaller mixtures, for the pass that finds the speaker in the space
    pooled: Mixtures | None = None  # of all speakers as they are, for when nothing adapts
    network: Network | None = None  # scores the states in place of the mixtures
    clusters: ClusterModels | None = None

    def __repr__(self) -> str:
        return f"<tractwise.Model: {len(self.phones)} phones, {len(self.net)} states>"

    @property
    def phones(self) -> tuple[str, ...]:
        """The phones that it knows."""
        return self.net.phones[2:]

    def align(
        self, samples: np.ndarray, rate: int, text: str = "", *, phones: str = "", speaker: Speaker | None = None
    ) -> Alignment:
        """Place the words of `text`, or the spaced-out `phones`, in mono samples.

        The model adapts to this sound alone, or updates and uses `speaker`.
        """
        script = Script.of_words(split_words(nfc(text)), self.lexicon, self.net.phones)
        if phones:
            script = Script.of_phones(nfc(phones).split(), self.net.phones)
        if not script.units:
            raise TractwiseError("There is nothing to align. Give the text, or call `recognize`.")
        return self._one(samples, rate, script, None, speaker)

    def recognize(
        self, samples: np.ndarray, rate: int, *, words: Sequence[str] = (), speaker: Speaker | None = None
    ) -> Alignment:
        """Find the phones in mono samples or, given a vocabulary, any sequence of those `words`."""
        script, task = self.word_task(words) if len(words) else (None, self.phone_task)
        return self._one(samples, rate, script, task, speaker)

    def save(self, path: str | Path) -> None:
        """Write the model file."""
        from tractwise.labelling.storage import save

        save(self, path)

    def sound(self, samples: np.ndarray) -> Sound:
        """Analyse samples at 16 kHz."""
        return Sound.of(samples, self.features.front_end)

    @cached_property
    def rough(self) -> Mixtures:
        """One Gaussian per state."""
        return self.mixtures.merged()

    @cached_property
    def phone_task(self) -> Task:
        """Any phones, under the bigram."""
        penalty = self.network.penalty if self.network else decoding.PHONE_PENALTY
        return Task.of(phone_grammar(self.bigram, penalty), self.net, free=True)

    def word_task(self, words: Sequence[str], sentences: Sequence[Sequence[str]] = ()) -> tuple[Script, Task]:
        """Any of `words` and of those in `sentences`, under the sentences' bigram if there are any."""
        vocabulary = dict.fromkeys(chain(split_words(words) if isinstance(words, str) else words, *sentences))
        if not vocabulary:
            raise TractwiseError("There are no words to recognise. Name some with --lexicon or --sentences.")
        if len(vocabulary) > MAX_VOCABULARY:
            raise TractwiseError(f"{len(vocabulary)} words are over the limit of {MAX_VOCABULARY} for recognition.")
        script = Script.of_words(list(vocabulary), self.lexicon, self.net.phones)
        if unknown := script.unknown_words:
            raise TractwiseError(f"The lexicon lacks {listing(unknown)}. Add them with --lexicon.")
        number = {word: i for i, word in enumerate(vocabulary)}
        numbered = [[number[word] for word in sentence] for sentence in sentences]
        grammar = word_grammar([list(unit) for unit in script.units], numbered, decoding.WORD_PENALTY)
        return script, Task.of(grammar, self.net, free=True, beam=decoding.WORD_BEAM + np.log(len(vocabulary)))

    def label(
        self, sounds: Sequence[Sound], scripts: Sequence[Script | None], tasks: Sequence[Task], speaker: Speaker | None
    ) -> Iterator[Alignment | None]:
        """Search each sound under its task, and name the phones by its script. None: too short for its phones."""
        paths = decoding.decode(self, sounds, tasks, speaker)
        for sound, script, own, path in zip(sounds, scripts, tasks, paths, strict=True):
            if not len(path.node):
                yield None
                continue
            scores = path.scores
            if scores.shape[1] < len(self.net):  # only the transcript's states were scored; confidences need all
                x = self.features(decoding.cepstra(self, sound, speaker))
                scores = self.rough.scores(speaker.transformed(x) if speaker else x) * np.float32(_ROUGH_SCALE)
            heard = labels.phone_posteriors(self.net, scores)
            powers = sound.analysis if self.features.front_end == "mel" else None
            yield labels.alignment(self.net, own, script, path, heard, self.features.step, powers)

    def task(self, script: Script) -> Task:
        """That transcript and no other."""
        return Task.of(script.grammar(), self.net)

    def _one(
        self, samples: np.ndarray, rate: int, script: Script | None, task: Task | None, speaker: Speaker | None
    ) -> Alignment:
        samples = np.asarray(samples)
        if samples.ndim != 1 or samples.dtype.kind not in "fi" or not np.isfinite(samples).all() or rate not in RATES:
            raise TractwiseError("Give one channel of samples as a 1-D array of numbers, then their rate in Hz.")
        samples, speaker, seconds = resample(samples, rate, RATE), speaker or Speaker(), len(samples) / rate

        def read(start: float, end: float) -> np.ndarray:
            return samples[round(start * RATE) : round(end * RATE)]

        with one_blas_thread():
            if seconds > long.LONG_S:
                return long.label(self, read, seconds, script, task, speaker)
            sound, found = self.sound(samples), None
            if len(sound.loud) >= 3 * (1 if task or not script else len(script.units)):
                found = next(self.label([sound], [script], [task or self.task(cast(Script, script))], speaker))
        if found is None:
            raise TractwiseError(f"{seconds:.2f} s of sound is too short for its phones.", ProblemKind.TOO_SHORT)
        return found
