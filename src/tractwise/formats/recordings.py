"""Audio files to `Recording`s, from their headers."""

from collections.abc import Mapping
from pathlib import Path

from tractwise.corpus.problems import Problem, as_problem
from tractwise.corpus.records import Recording
from tractwise.errors import TractwiseError
from tractwise.formats.audio import read_header
from tractwise.parallel import parallel_map

# A header takes less time to read than a task takes to hand out, so each task reads many.
_TASKS = 16
_MOST_HEADERS_PER_TASK = 200


def read_recording(id: str, path: Path) -> Recording:
    """Read the header of one audio file."""
    header = read_header(path)
    return Recording(id, path, header.rate, header.channels, header.duration, truncated=header.truncated)


def read_recordings(paths: Mapping[str, Path]) -> tuple[dict[str, Recording], list[Problem]]:
    """Given audio files by recording id, return the recordings that can be read and a problem for each other one."""
    files = list(paths.items())
    size = min(len(files) // _TASKS + 1, _MOST_HEADERS_PER_TASK)
    batches = [files[first : first + size] for first in range(0, len(files), size)]
    results = [result for batch in parallel_map(_read_batch, batches, "Reading") for result in batch]
    recordings = {result.id: result for result in results if isinstance(result, Recording)}
    problems = [result for result in results if isinstance(result, Problem)]
    return recordings, problems


def _read_batch(files: list[tuple[str, Path]]) -> list[Recording | Problem]:
    results: list[Recording | Problem] = []
    for id, path in files:
        try:
            results.append(read_recording(id, path))
        except TractwiseError as error:
            results.append(as_problem(id, error))
    return results
