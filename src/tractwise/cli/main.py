"""The `tractwise` command."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from tractwise.cli import analyze, cluster, score, speech, tokens, vowels
from tractwise.cli.options import with_shared_options
from tractwise.errors import TractwiseError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_COMMANDS: list[Callable[..., None]] = [
    analyze.analyze,
    speech.train,
    speech.align,
    speech.recognize,
    vowels.measure,
    vowels.tract,
    cluster.cluster,
    tokens.classify,
    tokens.evaluate,
    score.score,
]
for command in _COMMANDS:
    app.command()(with_shared_options(command))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("tractwise", version("tractwise"))
        raise typer.Exit


@app.callback()
def _tractwise(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Infer the speaker's vocal tract, and use it to measure, classify, align and recognise speech."""


def main() -> None:
    """Run a command, and turn what a user can mend into a message."""
    gc.set_threshold(100_000, 20, 100)  # collections during imports and at exit take a quarter of a short run
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console can show IPA
    logging.getLogger("distributed.client").addFilter(lambda record: not record.exc_info)  # we say what failed
    try:
        app(prog_name="tractwise")
    except TractwiseError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory. Try fewer --workers, or shorter recordings.")
    except SystemExit as stop:
        if stop.code != 130:  # how typer reports Ctrl-C
            raise
    gc.collect()  # closes any progress bar, which gives the cursor back
    print("Interrupted. No file was left half written.", file=sys.stderr, flush=True)
    os._exit(130)  # without waiting for the threads to finish their recordings
