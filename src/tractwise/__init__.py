"""Infer the speaker's vocal tract, and use it to measure, classify, align and recognise speech."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that the command line starts at once.
_HOMES = {
    "SpeakerClassifier": "tokens.classifier",
    "TractwiseError": "errors",
    "align": "jobs.align",
    "analyze": "jobs.analyze",
    "classify": "jobs.classify",
    "cluster": "jobs.cluster",
    "evaluate": "jobs.evaluate",
    "load": "hmm.storage",
    "measure": "jobs.measure",
    "read_corpus": "corpus.read",
    "recognize": "jobs.recognize",
    "score": "jobs.score",
    "tract": "jobs.tract",
    "train": "jobs.train",
    "workers": "parallel",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tractwise' has no attribute {name!r}")
    return getattr(import_module(f"tractwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
