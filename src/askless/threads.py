"""Work spread over the cores, for compiled code that lets go of the GIL."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ContextDecorator
from functools import cache
from typing import TypeVar

import polars as pl
from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")


_MOST_CORES = 8
"""Each job has its share of Python, so more threads would mostly wait for the GIL."""


def cores() -> int:
    """Polars' own count respects CPU quotas, and POLARS_MAX_THREADS."""
    return min(pl.thread_pool_size(), _MOST_CORES)


def in_order(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Generator[Result, None, None]:
    """Each job's result in turn, worked out only a little ahead of the caller, which bounds the memory.

    The caller has a core to itself. When its next result is not ready, it takes a waiting job instead of sleeping.
    """
    helpers = min(cores(), len(jobs)) - 1
    if helpers < 1:
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(helpers)
    futures: deque[Future[Result]] = deque()
    try:
        for first in range(len(jobs)):
            futures.extend(pool.submit(work, job) for job in jobs[first + len(futures) : first + 4 * helpers + 2])
            for at in range(len(futures)):
                if not futures[0].done() and futures[at].cancel():
                    futures[at] = _now(work, jobs[first + at])
            yield futures.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def spans(count: int, step: int) -> list[slice]:
    """`range(count)` in pieces. There is always one, even of nothing."""
    return [slice(first, min(first + step, count)) for first in range(0, max(count, 1), step)]


def _now(work: Callable[[Job], Result], job: Job) -> Future[Result]:
    """A failure waits its turn like any result, so that the first one is always the one reported."""
    future: Future[Result] = Future()
    try:
        future.set_result(work(job))
    except Exception as error:
        future.set_exception(error)
    return future


class _OneBlasThread(ContextDecorator):
    """Holds BLAS to one thread while any caller is inside.

    NumPy and SciPy each bring a BLAS whose idle threads spin. On small matrices they slow each other and our own
    threads several times over.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = _libraries().limit(limits=1, user_api="blas")
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


_libraries = cache(ThreadpoolController)
one_blas_thread = _OneBlasThread()
