"""A trained model, and what it does with sound."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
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
from tractwise.hmm.search_graph import SearchGraph, SearchSettings
from tractwise.labelling import labels, long
from tractwise.labelling.decoding import best_path
from tractwise.labelling.labels import Alignment
from tractwise.labelling.model_file import Contents, read_model, write_model
from tractwise.labelling.script import Script
from tractwise.language.lexicon import Lexicon, read_lexicon
from tractwise.parallel import one_blas_thread
from tractwise.problem_kinds import ProblemKind
from tractwise.scorers.cluster import ClusterModels, ClusterScorer
from tractwise.scorers.features import Features
from tractwise.scorers.scorer import Scorer
from tractwise.scorers.sound import Sound
from tractwise.scorers.speaker import Speaker
from tractwise.scorers.state_scores import StateScores

MAX_VOCABULARY = 20_000
BUNDLED = Path(__file__).parents[1] / "models"


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """An HMnet with all that it needs to align and recognise. Get one from `tractwise.load` or `tractwise.train`."""

    scorer: Scorer
    bigram: np.ndarray  # log p(next phone | phone)
    lexicon: Lexicon = field(default_factory=Lexicon)
    settings: SearchSettings = SearchSettings()

    @property
    def net(self) -> HMnet:
        return self.scorer.gaussian.net

    @property
    def features(self) -> Features:
        return self.scorer.gaussian.features

    @property
    def clusters(self) -> ClusterModels | None:
        """The cluster models, if it has any."""
        return self.scorer.clusters if isinstance(self.scorer, ClusterScorer) else None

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
        script, task = self.word_search(words) if len(words) else (None, self.phone_search)
        return self._one(samples, rate, script, task, speaker)

    def save(self, path: str | Path) -> None:
        """Write the model file."""
        write_model(Contents(self.scorer, self.bigram, self.lexicon, self.settings), path)

    def sound(self, samples: np.ndarray) -> Sound:
        """Analyse samples at 16 kHz."""
        return Sound.of(samples, self.features.front_end)

    @cached_property
    def phone_search(self) -> SearchGraph:
        """Any phones, under the bigram."""
        grammar = phone_grammar(self.bigram, self.settings.phone_penalty)
        return SearchGraph.of(grammar, self.net, self.settings, self.settings.phone_beam, free=True)

    def word_search(self, words: Sequence[str], sentences: Sequence[Sequence[str]] = ()) -> tuple[Script, SearchGraph]:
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
        grammar = word_grammar([list(unit) for unit in script.units], numbered, self.settings.word_penalty)
        return script, SearchGraph.of(
            grammar, self.net, self.settings, self.settings.word_beam + np.log(len(vocabulary)), free=True
        )

    def label(
        self,
        sounds: Sequence[Sound],
        scripts: Sequence[Script | None],
        tasks: Sequence[SearchGraph],
        speaker: Speaker | None,
    ) -> Iterator[Alignment | None]:
        """Search each sound under its task, and name the phones by its script. None: too short for its phones."""
        inputs = self.scorer.adapt(speaker, sounds, tasks)
        for sound, script, own, prepared in zip(sounds, scripts, tasks, inputs, strict=True):
            path = best_path(self.scorer, prepared, own)
            if not len(path.node):
                yield None
                continue
            scores = self.scorer.free_scores(prepared, StateScores(path.scores, own.graph))
            heard = labels.phone_posteriors(self.net, scores)
            powers = sound.analysis if self.features.front_end == "mel" else None
            yield labels.alignment(self.net, own, script, path, heard, self.features.step, powers)

    def task(self, script: Script) -> SearchGraph:
        """That transcript and no other."""
        return script.search(self.net, self.settings)

    def _one(
        self, samples: np.ndarray, rate: int, script: Script | None, task: SearchGraph | None, speaker: Speaker | None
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


def load(model: str | Path | Model | None = None, *, lexicon: str | Path | Lexicon | None = None) -> Model:
    """Open a model file, or a bundled model: "english" (the default) or "english-encoder".

    A `lexicon` adds words to the model's own, and replaces its pronunciations of those that it lists.
    """
    if not isinstance(model, Model):
        path = _model_path(model)
        status = path.stat()
        model = _opened(path.resolve(), (status.st_ino, status.st_mtime_ns, status.st_size))
    return model if lexicon is None else replace(model, lexicon=model.lexicon | read_lexicon(lexicon))


def _model_path(name: str | Path | None) -> Path:
    bundled = {path.stem: path for path in BUNDLED.glob("*.model")}
    if not name:
        return bundled["english"]
    if Path(name).expanduser().is_file():
        return Path(name).expanduser()
    if str(name) not in bundled:
        raise TractwiseError(f"There is no model {name}. Give a model file, or {' or '.join(sorted(bundled))}.")
    return bundled[str(name)]


@lru_cache(2)
def _opened(path: Path, version: tuple[int, ...]) -> Model:
    """`version` changes when the file does, so that the cache never holds a stale model."""
    return Model(*read_model(path))
