"""Train a model from transcribed speech."""

import hashlib
import shutil
import tempfile
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path

import numpy as np

from tractwise.acoustics.frontends import FRONT_ENDS
from tractwise.corpus.problems import Problem, report_problems
from tractwise.corpus.records import Corpus, Interval, Utterance
from tractwise.errors import TractwiseError
from tractwise.formats.output import check_output, write_problems
from tractwise.formats.read import read_corpus
from tractwise.hmm.hmnet import HMnet
from tractwise.jobs.labelling import WRONG_LANGUAGE, script_of, unknown_in
from tractwise.jobs.options import command
from tractwise.labelling.model import Model, load
from tractwise.language.lexicon import Lexicon, english, read_lexicon
from tractwise.language.phones import PhoneSet
from tractwise.parallel import one_blas_thread, parallel_map
from tractwise.problem_kinds import ProblemKind
from tractwise.scorers.sound import cepstral_front_end
from tractwise.training import recipes
from tractwise.training.batches import Batch, analysed, place_of, seconds_of, turns

Source = str | Path | Corpus

BATCH_S, LONGEST_S = 600.0, 60.0


@command
def train(
    sources: Source | Sequence[Source],
    output: str | Path | None = None,
    *,
    lexicon: str | Path | Lexicon | None = None,
    recipe: str = "default",
    front_end: str | None = None,
    encoder: str | None = None,
    by: str | None = None,
    clusters: int | None = None,
    tree: bool = False,
) -> Model:
    """Train on one corpus or several, from phone transcripts, or from words and a `lexicon` (by default, English).

    `recipe` is "default", "naito1998", "neural" or "encoder". An interrupted run resumes when repeated with the
    same `output`. What was left out is listed in `OUTPUT.problems.csv`. "naito1998" makes a model for each cluster
    of speakers: `by`, `clusters` and `tree` are as in `cluster`, and the default is five by "tract".
    """
    sources = [sources] if isinstance(sources, str | Path | Corpus) else list(sources)
    check_output(output, *sources, lexicon)
    if recipe not in recipes.FRONT_ENDS:
        raise TractwiseError(f"There is no recipe {recipe!r}. Choose from {', '.join(recipes.FRONT_ENDS)}.")
    name = front_end or recipes.FRONT_ENDS[recipe]
    if name not in FRONT_ENDS:
        raise TractwiseError(f"There is no front end {name!r}. Choose from {', '.join(FRONT_ENDS)}.")
    if recipe != "naito1998" and (by or clusters is not None or tree):
        raise TractwiseError("--by, --clusters and --tree need --recipe naito1998. The others adapt without clusters.")
    if recipe == "naito1998":
        from tractwise.jobs.cluster_models import cluster_stage

        last = cluster_stage(by or "tract", clusters, tree, by_words=lexicon is not None)
    pretrained = recipes.encoder_for(recipe, name, encoder)
    given = None if lexicon is None else read_lexicon(lexicon)
    corpus = _transcribed(sources)
    net, words = _inventory(corpus, given)
    with _work_folder(output, corpus, given, recipe, name, encoder) as folder, one_blas_thread():
        script = partial(script_of, phones=net.phones, lexicon=words, by_words=bool(given))
        batches = _batches(corpus, script, folder, name)
        if output and (corpus.problems or Path(f"{output}.problems.csv").exists()):
            write_problems(corpus.problems, f"{output}.problems.csv")
        hours = sum(batch.edges[-1] for batch in batches) * cepstral_front_end(name).step / 3600
        model = _resumed(folder / "0", lambda: recipes.untrained(recipe, name, net, words, batches))
        stages = recipes.stages(recipe, hours) + recipes.network_stages(recipe, hours, pretrained)
        for number, stage in enumerate(stages, 1):
            model = _resumed(folder / str(number), partial(stage, model, batches))
        if recipe == "naito1998":
            model = _resumed(folder / f"{by}-{clusters}-{tree}", partial(last, model, batches))
        if output:
            model.save(output)
    return model


def _transcribed(sources: Sequence[Source]) -> Corpus:
    """The corpora as one, in utterances that can be trained on. Speakers of different corpora are different people."""
    corpus = Corpus([])
    for number, part in enumerate(map(read_corpus, sources)):
        corpus.problems += part.problems
        named = {problem.recording for problem in part.problems}
        for u in (piece for utterance in part.utterances for piece in _pieces(utterance)):
            if not (u.text or u.phone_text):
                detail = f"{place_of(u)} has no transcript. Put a .txt, .lab or .TextGrid file beside it."
                corpus.problems += (
                    [] if u.recording in named else [Problem(u.recording, ProblemKind.NO_TRANSCRIPT, detail)]
                )
            elif seconds_of(u) > LONGEST_S:
                detail = f"{place_of(u)} is over the limit of {LONGEST_S:g} s for training."
                corpus.problems.append(
                    Problem(u.recording, ProblemKind.TOO_LONG, f"{detail} Mark its utterances in a TextGrid.")
                )
            else:
                corpus.utterances.append(replace(u, speaker=f"{number}/{u.speaker}"))
    if not corpus.utterances:
        report_problems(corpus.problems, any_result=False)
    return corpus


def _pieces(u: Utterance) -> list[Utterance]:
    """A long utterance with word or phone boundaries, cut at a pause about every ten seconds."""
    marks = u.words or u.phones
    if not marks or seconds_of(u) <= LONGEST_S:
        return [u]
    cuts = [u.start]
    for before, after in pairwise(marks):
        if before.end - cuts[-1] > (10 if after.start > before.end else 30):
            cuts.append((before.end + after.start) / 2)

    def labels(row: Sequence[Interval], start: float, end: float) -> tuple[str, ...]:
        first, last = (bisect(row, time, key=lambda item: (item.start + item.end) / 2) for time in (start, end))
        return tuple(item.label for item in row[first:last])

    return [
        replace(u, start=a, end=b, text=labels(u.words, a, b), phone_text=labels(u.phones, a, b), words=(), phones=())
        for a, b in pairwise([*cuts, min(marks[-1].end + 1, u.start + seconds_of(u))])
    ]


def _inventory(corpus: Corpus, given: Lexicon | None) -> tuple[HMnet, Lexicon]:
    """Monophones for every phone that is said or that the lexicon uses, and the lexicon that the model keeps."""
    said = {phone for u in corpus.utterances if not (given and u.text) for phone in u.phone_text}
    needed = any(not u.phone_text for u in corpus.utterances)
    lexicon = given or (english() if needed or PhoneSet(said).is_arpabet else Lexicon())
    phones = said | set(lexicon.phones()) if given or needed else said
    return HMnet.monophones({phone.base for phone in PhoneSet(phones)}), lexicon


def _batches(corpus: Corpus, script: Callable, folder: Path, name: str) -> list[Batch]:
    """Analyse the audio into batches of whole turns. What goes wrong joins the corpus's problems."""
    shares = list(turns(corpus))
    seconds = np.cumsum([turn.seconds for turn in shares])
    count = 2 * np.ceil(max(seconds[-1] / BATCH_S, 8) / 2)
    groups: dict[int, list[tuple[int, Utterance]]] = {}
    for number, (turn, end) in enumerate(zip(shares, seconds, strict=True)):
        group = groups.setdefault(int((end - turn.seconds / 2) / seconds[-1] * count), [])
        group += [(number, utterance) for utterance in turn.utterances]
    plans, batches, before = [], [], len(corpus.problems)
    for number, group in groups.items():
        turn_numbers, utterances = zip(*group, strict=True)
        scripts = list(map(script, utterances))
        plans.append(Batch(folder / f"batch{number}", utterances, scripts, np.array(turn_numbers), np.zeros(0)))
    corpus.problems += unknown_in([pair for plan in plans for pair in zip(plan.utterances, plan.scripts, strict=True)])
    for problem in corpus.problems[before:]:
        if problem.problem == WRONG_LANGUAGE:
            raise TractwiseError(problem.detail)
    for batch, problems in parallel_map(partial(analysed, name), plans, "Analysing"):
        corpus.problems += problems
        batches += [batch] if batch.utterances else []
    report_problems(corpus.problems[before:], bool(batches))
    return batches


@contextmanager
def _work_folder(output: str | Path | None, corpus: Corpus, *settings: object) -> Iterator[Path]:
    """A folder beside the output, named after all the inputs. It outlives a failed run, so that the next can resume."""
    if output is None:
        with tempfile.TemporaryDirectory(prefix="tractwise-") as temporary:
            yield Path(temporary)
        return
    digest = hashlib.sha256(repr((version("tractwise"), settings)).encode())
    for utterance in corpus.utterances:
        status = utterance.path.stat()
        digest.update(repr((utterance, status.st_size, status.st_mtime_ns)).encode(errors="replace"))
    path = Path(output).absolute()
    work = path.with_name(f".{path.name}.training")
    yield work / digest.hexdigest()[:16]
    shutil.rmtree(work)


def _resumed(path: Path, stage: Callable[[], Model]) -> Model:
    """A stage's model, always by way of its file, so that a resumed run ends as an unbroken one would."""
    if not path.exists():
        stage().save(path)
    return load(path)
