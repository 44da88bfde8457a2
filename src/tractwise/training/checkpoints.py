"""Keeping each finished stage on disk, so that an interrupted run can resume."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from tractwise.corpus.records import Corpus
from tractwise.labelling.model import Model, load
from tractwise.training.diagnostics import log


@contextmanager
def work_folder(output: str | Path | None, corpus: Corpus, *settings: object) -> Iterator[Path]:
    """Give a folder for a run's batches and checkpoints, and delete it when the run succeeds.

    It lies beside the `output`, and is named after all the inputs, so that only the same run finds it again.
    With no output it is temporary.
    """
    if output is None:
        with tempfile.TemporaryDirectory(prefix="tractwise-") as temporary:
            yield Path(temporary)
        return
    path = Path(output).absolute()
    all_runs = path.with_name(f".{path.name}.training")
    yield all_runs / _digest(corpus, settings)
    shutil.rmtree(all_runs)


def checkpointed(path: Path, make_model: Callable[[], Model]) -> Model:
    """Return the model at `path`, making it first unless an earlier run has.

    It always comes by way of its file, which rounds it, so that a resumed run ends as an unbroken one would.
    """
    if path.exists():
        log.info("Stage %s was finished by an earlier run", path.name)
    else:
        make_model().save(path)
    return load(path)


def _digest(corpus: Corpus, settings: object) -> str:
    digest = hashlib.sha256(repr((version("tractwise"), settings)).encode())
    for utterance in corpus.utterances:
        audio = utterance.path.stat()
        digest.update(repr((utterance, audio.st_size, audio.st_mtime_ns)).encode(errors="replace"))
    return digest.hexdigest()[:16]
