"""The `tractwise` command."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from tractwise.cli.options import with_shared_options
from tractwise.errors import TractwiseError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for area, names in {
    "analyze": "analyze",
    "speech": "train align recognize",
    "vowels": "measure tract",
    "cluster": "cluster",
    "tokens": "classify evaluate",
    "score": "score",
}.items():
    if find_spec(f"tractwise.cli.{area}"):
        for name in names.split():
            if command := getattr(import_module(f"tractwise.cli.{area}"), name, None):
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
    try:
        app(prog_name="tractwise")
    except TractwiseError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory. Try fewer --workers, or shorter recordings.")
    except SystemExit as stop:
        if stop.code == 130:  # how typer reports Ctrl-C
            print("Interrupted. No file was left half written.", file=sys.stderr)
        raise
