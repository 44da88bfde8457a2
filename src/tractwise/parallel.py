"""The one map that all work over utterances and speakers goes through."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_count: ContextVar[int] = ContextVar("count", default=-1)


@contextmanager
def workers(count: int | None = None) -> Iterator[None]:
    """Run the calls inside this block on `count` threads (default: one per core)."""
    token = _count.set(count or -1)
    try:
        yield
    finally:
        _count.reset(token)


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item], description: str = "") -> Iterator[Result]:
    """Yield `function(item)` in the order of `items`, so that sums do not depend on the number of workers.

    `function` and the items must pickle, as they may travel to other machines. `description` labels the progress bar.
    """
    with threadpool_limits(1):
        run = joblib.Parallel(_count.get(), prefer="threads", return_as="generator")
        yield from run(joblib.delayed(function)(item) for item in items)
