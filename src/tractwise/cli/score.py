"""The `score` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tractwise.cli.options import LexiconOption


def score(
    reference: Annotated[Path, Argument(help="The right labels: a corpus, TextGrids, a text file or a CTM.")],
    hypothesis: Annotated[Path, Argument(help="The labels to judge: any of those, or an output folder.")],
    output: Annotated[Path | None, Option("--output", "-o", metavar="CSV", help="Errors by recording.")] = None,
    words: Annotated[
        bool | None, Option("--words/--phones", help="What to compare. The default is what the hypothesis holds.")
    ] = None,
    lexicon: LexiconOption = None,
    timit: Annotated[bool, Option("--timit", help="Fold TIMIT's 61 phones to the usual 39.")] = False,
) -> None:
    """Phone or word error, and boundary error, of a hypothesis against a reference."""
    from tractwise.jobs import score as job

    print(job.score(reference, hypothesis, output, words=words, lexicon=lexicon, timit=timit))
