"""Run one function over shards, on this machine's cores or on a Dask cluster.

Shards travel to the workers and results travel back, so the workers need no shared disk, and only the
caller writes: a task that runs twice, because its worker died, doubles nothing.
"""

# fingerprint: skip - the result is the same wherever the work runs

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice
from typing import Any, Protocol

from pydantic import Field

from shelfwise.errors import ShelfwiseError, TransientError, needs_extra
from shelfwise.layout import PARAMS_FILE
from shelfwise.memory import tune_memory
from shelfwise.params import Section

WORKERS_VARIABLE = "SHELFWISE_WORKERS"
MAX_LOCAL_WORKERS = 16  # each holds a shard in memory
WORKER_WAIT_SECONDS = 60
MIN_SHARDS_FOR_PROCESSES = 3  # each takes a second or two to start
ONE_THREAD_EACH = dict.fromkeys([WORKERS_VARIABLE, "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], "1")

_common_values: list[Any] = []  # in a worker's process


class ClusterParams(Section):
    """No stage declares this section: where a stage runs is no reason to run it again."""

    section = "cluster"
    scheduler: str | None = None
    workers: int | None = Field(None, ge=1, strict=True)


def configured_scheduler() -> str | None:
    return ClusterParams.load().scheduler if PARAMS_FILE.exists() else None


def follow_workers_param() -> None:
    """For the commands and the stages. A program that imports Shelfwise may have a params.yaml of its own."""
    if PARAMS_FILE.exists() and (count := ClusterParams.load().workers):
        os.environ.setdefault(WORKERS_VARIABLE, str(count))
    _asked_workers()  # so that a bad value fails before any work


def local_cores() -> int:
    """As many as the user asks for, or else as a container's CPU quota allows."""
    return _asked_workers() or min(_usable_cores(), MAX_LOCAL_WORKERS)


def _asked_workers() -> int | None:
    if not (asked := os.environ.get(WORKERS_VARIABLE)):
        return None
    if not asked.isdecimal() or not int(asked):
        raise ShelfwiseError(f"{WORKERS_VARIABLE} is '{asked}'. It must be a whole number, 1 or more.")
    return int(asked)


@cache
def _usable_cores() -> int:
    import loky

    return int(loky.cpu_count())


class Workers(Protocol):
    def map[Result](self, work: Callable[..., Result], shards: Iterable[Any], *common: Any) -> Iterator[Result]:
        """`work(shard, *common)` in the order of the shards, with only a few shards in memory at a time."""


@dataclass(frozen=True)
class LocalWorkers:
    """Threads, or for long work that is `in_python`, and so holds the interpreter's lock, processes."""

    in_python: bool

    def map[Result](self, work: Callable[..., Result], shards: Iterable[Any], *common: Any) -> Iterator[Result]:
        remaining = iter(shards)
        first = deque(islice(remaining, MIN_SHARDS_FOR_PROCESSES if self.in_python else 2))
        if len(first) == 1:  # a new thread would compile each of Polars's patterns again
            yield work(first.pop(), *common)
            return
        count = local_cores()
        needs_processes = len(first) == MIN_SHARDS_FOR_PROCESSES and count > 1
        shards = chain((first.popleft() for _ in range(len(first))), remaining)
        if needs_processes and not multiprocessing.current_process().daemon:
            yield from _in_processes(work, shards, common, count)
            return
        with ThreadPoolExecutor(count) as threads:
            yield from _in_order(lambda shard: threads.submit(work, shard, *common), shards, count)


@dataclass(frozen=True)
class ClusterWorkers:
    client: Any

    def map[Result](self, work: Callable[..., Result], shards: Iterable[Any], *common: Any) -> Iterator[Result]:
        submit = partial(self.client.submit, pure=False)
        # A common value is sent once, as a task's result, which the scheduler can make again if a worker dies.
        sent = [submit(_same, value) for value in common]
        count = 2 * sum(self.client.nthreads().values())
        yield from _in_order(lambda shard: submit(work, shard, *sent), shards, count)


@contextmanager
def workers(scheduler: str | None = None, in_python: bool = False) -> Iterator[Workers]:
    if scheduler is None:
        yield LocalWorkers(in_python)
        return
    with needs_extra("cluster", "A Dask scheduler"):
        import dask
        import distributed

    try:
        client = distributed.Client(scheduler)
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except OSError as error:
        raise TransientError(f"No Dask scheduler with a worker answers at {scheduler}: {error}") from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        yield ClusterWorkers(client)


def _in_order(submit: Callable[[Any], Any], shards: Iterable[Any], count: int) -> Iterator[Any]:
    running: deque[Any] = deque()
    for shard in shards:
        running.append(submit(shard))
        if len(running) > count:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _in_processes(
    work: Callable[..., Any], shards: Iterable[Any], common: tuple[Any, ...], count: int
) -> Iterator[Any]:
    """loky, unlike multiprocessing, does not run the caller's script again in each process."""
    import loky

    processes = loky.ProcessPoolExecutor(
        count, initializer=_start_process, initargs=(os.getpid(), common), env=ONE_THREAD_EACH
    )

    def submit(shard: Any) -> Any:
        with _interrupts_held():  # a process starts here, and inherits that: the caller alone answers a Ctrl-C
            return processes.submit(_with_common_values, work, shard)

    try:
        yield from _in_order(submit, shards, count)
    except loky.BrokenProcessPool as error:
        raise TransientError(
            f"A worker ended early, perhaps for lack of memory. {WORKERS_VARIABLE} sets how many there are."
        ) from error
    finally:
        processes.shutdown(kill_workers=True)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_process(caller: int, common: tuple[Any, ...]) -> None:
    def end_with_caller() -> None:
        while os.getppid() == caller:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=end_with_caller, daemon=True).start()
    tune_memory()
    _common_values.extend(common)


def _with_common_values(work: Callable[..., Any], shard: Any) -> Any:
    return work(shard, *_common_values)


def _same[Value](value: Value) -> Value:
    return value
