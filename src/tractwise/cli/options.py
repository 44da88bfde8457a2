"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

CorpusArgument = Annotated[
    Path, Argument(metavar="CORPUS", help="An audio file, a folder of them, a Kaldi data directory or a TIMIT tree.")
]
DataArgument = Annotated[Path, Argument(metavar="DATA", help="A CSV table with a speaker column, or a corpus.")]
OutputFolder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
OutputTable = Annotated[Path, Option("--output", "-o", metavar="CSV", help="The table to write.")]
ModelOption = Annotated[
    str | None, Option("--model", metavar="MODEL", help="A model file. The default is the bundled English model.")
]
LexiconOption = Annotated[
    Path | None, Option("--lexicon", metavar="FILE", help="Pronunciations: a word and its phones on each line.")
]

_READING = {
    "tiers": ("NAMES", "The TextGrid tiers with transcripts, one per speaker, by name or position: Ann,Bob or 1,3."),
    "word_tiers": ("NAMES", "The tiers with word boundaries, if their names do not say so."),
    "phone_tiers": ("NAMES", "The tiers with phone boundaries, if their names do not say so."),
    "channels": ("MAP", "The channel to read, from 1, or one per speaker: Ann=1,Bob=2."),
    "speakers": ("RULE", "Names the speaker: folder (default), top, file, prefix, tier, one, or a number of letters."),
    "silence": ("LABELS", "More labels that mean a pause, besides blank, sil and sp."),
}
_RUNNING = {
    "workers": ("N", "How many threads to use. The default is one per core."),
    "scheduler": ("ADDRESS", "Run on the Dask cluster with this scheduler."),
}


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading a corpus and for running, which hold for everything that it calls."""

    @wraps(command)
    def run(*, workers: int | None, scheduler: str | None, **arguments: Any) -> None:
        from tractwise import parallel
        from tractwise.formats.options import reading

        with (
            reading(**{name: arguments.pop(name) for name in _READING}),
            parallel.workers(workers, scheduler=scheduler),
        ):
            command(**arguments)

    parameters = list(inspect.signature(command, eval_str=True).parameters.values())
    for panel, options in (("Reading a corpus", _READING), ("Running", _RUNNING)):
        for name, (metavar, text) in options.items():
            kind = int | None if name == "workers" else str | None
            option = Annotated[kind, Option(metavar=metavar, help=text, rich_help_panel=panel)]  # type: ignore[valid-type]
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
