"""Keeping the list of problems of a run that yields nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tractwise.corpus.problems import NoResultError
from tractwise.formats.output import write_problems


@contextmanager
def problems_written(output: str | Path | None) -> Iterator[None]:
    """If the block ends with no result, write `problems.csv` in the folder `output` before the error goes on."""
    try:
        yield
    except NoResultError as error:
        if output is not None:
            write_problems(error.problems, Path(output, "problems.csv"))
        raise
