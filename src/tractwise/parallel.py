"""The one map that all work over utterances and speakers goes through: threads here, or Dask on many machines."""

import logging
import os
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar, copy_context
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from tractwise.errors import TractwiseError

Item = TypeVar("Item")
Result = TypeVar("Result")

LOOK_AHEAD = 4  # tasks per worker that may be under way or waiting to be collected

_count: ContextVar[int | None] = ContextVar("count", default=None)
_client: ContextVar[Any] = ContextVar("client", default=None)
_nested: ContextVar[bool] = ContextVar("nested", default=False)
_folder: ContextVar[str] = ContextVar("folder", default="")


@contextmanager
def workers(count: int | None = None, *, scheduler: str | None = None) -> Iterator[None]:
    """Run the calls inside this block on `count` threads (default: one per core), or on a Dask cluster.

    The cluster's machines need the same version of tractwise, and the audio at the same paths.
    """
    if count is not None and not 1 <= count <= 1024:
        raise TractwiseError(f"--workers is {count}. Give a number from 1 to 1024.")
    with ExitStack() as stack:
        stack.callback(_count.reset, _count.set(count))
        stack.callback(_client.reset, _client.set(stack.enter_context(_connect(scheduler)) if scheduler else None))
        yield


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item], description: str = "") -> Iterator[Result]:
    """Yield `function(item)` in the order of `items`, so that sums do not depend on the number of workers.

    Only a few results are held at a time. `function` and the items must pickle, as they may travel to other machines.
    `description` labels the progress bar. A map inside a map runs in its caller's thread.
    """
    if _nested.get():
        yield from map(function, items)
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = min(_count.get() or cores, len(items))
    if _client.get():
        results = _on_cluster(_client.get(), function, items)
    elif count > 1:
        results = _on_threads(count, function, items)
    else:
        results = (copy_context().run(_call, function, item) for item in items)
    with one_blas_thread(), closing(results):
        yield from _with_progress(results, len(items), description) if description and sys.stderr.isatty() else results


def from_caller(path: Path) -> Path:
    """A path as the caller of `parallel_map` meant it: a Dask worker has a working directory of its own."""
    return Path(_folder.get(), path)


def _call(function: Callable[[Item], Result], item: Item, folder: str = "") -> Result:
    _nested.set(True)
    _folder.set(folder)
    return function(item)


def _in_order(submit: Callable[[Item], Any], items: Sequence[Item], ahead: int) -> Generator[Any, None, None]:
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _on_threads(count: int, function: Callable[[Item], Result], items: Sequence[Item]) -> Generator[Result, None, None]:
    pool = ThreadPoolExecutor(count)
    try:
        yield from _in_order(
            lambda item: pool.submit(copy_context().run, _call, function, item), items, LOOK_AHEAD * count
        )
    finally:
        pool.shutdown(wait=False)


def _on_cluster(
    client: Any, function: Callable[[Item], Result], items: Sequence[Item]
) -> Generator[Result, None, None]:
    import cloudpickle
    from distributed import KilledWorker

    def submit(item: Item) -> Any:
        return client.submit(_remote, shared, cloudpickle.dumps(item), os.getcwd(), pure=False)

    try:
        if not (threads := sum(client.nthreads().values())):
            logging.getLogger("tractwise").warning("Waiting for a worker to join the Dask cluster.")
            client.wait_for_workers(1)
        # The function, with any model in it, travels once. As a task's result it outlives the worker that holds it.
        shared = client.submit(cloudpickle.loads, cloudpickle.dumps(function), pure=False)
        yield from _in_order(submit, items, LOOK_AHEAD * max(threads, 2))
    except KilledWorker as error:
        raise ConnectionError("Dask workers keep dying on one task. Give them more memory.") from error
    except CancelledError as error:
        raise ConnectionError("The Dask scheduler went away. Start it, and run the command again.") from error


def _remote(function: Callable[[Any], Result], item: bytes, folder: str) -> Result:
    one_blas_thread()
    return copy_context().run(_call, function, pickle.loads(item), folder)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise TractwiseError("--scheduler needs Dask. Install it with: pip install 'tractwise[dask]'") from error
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TractwiseError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from error


def one_blas_thread() -> Any:
    return _blas(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _blas(modules: int) -> ThreadpoolController:
    """Looking for BLAS libraries takes milliseconds, so it is done again only after an import."""
    return ThreadpoolController()


def _with_progress(results: Iterator[Result], total: int, description: str) -> Iterator[Result]:
    """Show a bar once the work has taken half a second."""
    start = time.monotonic()
    for done, result in enumerate(results, 1):
        yield result
        if time.monotonic() - start > 0.5 and done < total:
            from rich.console import Console
            from rich.progress import Progress

            with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
                task = bar.add_task(description.replace("[", r"\["), total=total, completed=done)
                for result in results:
                    bar.advance(task)
                    yield result
