"""What went wrong in a run: the rows of `problems.csv`, and their summary on the terminal."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from tractwise.errors import TractwiseError, listing
from tractwise.problem_kinds import ProblemKind

_SHOWN = 10  # details in the error of a run that yields nothing

log = logging.getLogger("tractwise")


class Problem(NamedTuple):
    """A row of `problems.csv`: the recording, the kind of problem, and a sentence with the place and the remedy."""

    recording: str
    problem: ProblemKind
    detail: str


class NoResultError(TractwiseError):
    """Nothing came of a run. `problems` says why."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        details = (
            detail if recording in detail else f"{recording}: {detail}" for recording, _, detail in problems[:_SHOWN]
        )
        super().__init__("\n  ".join(["No recording could be used.", *details]))
        self.problems = list(problems)


def as_problem(recording: str, error: TractwiseError | OSError) -> Problem:
    """Turn an error that costs one recording into its row of `problems.csv`."""
    if isinstance(error, TractwiseError):
        return Problem(recording, error.problem, str(error))
    return Problem(recording, ProblemKind.UNREADABLE_FILE, f"Cannot read {error.filename}: {error.strerror}.")


def report_problems(problems: Sequence[Problem], any_result: bool = True) -> None:
    """Log one line for each kind of problem, with its recordings. Raise an error if the run has no result."""
    if not any_result:
        raise NoResultError(problems)
    places: dict[ProblemKind, dict[str, None]] = {}
    for problem in problems:
        places.setdefault(problem.problem, {})[problem.recording or problem.detail] = None
    for kind, names in places.items():
        log.warning("%s: %s", kind[0].upper() + kind[1:], listing(names))
