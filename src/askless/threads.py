"""Work spread over the cores, for compiled code that lets go of the GIL."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import polars as pl
from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")


_MOST_CORES = 8
"""More threads would mostly wait for the GIL, and each would hold the memory of a job."""
_LIMITING = threading.Lock()
_libraries = cache(ThreadpoolController)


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
            futures.extend(_submit(pool, work, job) for job in jobs[first + len(futures) : first + 4 * helpers + 2])
            for at in range(len(futures)):
                if not futures[0].done() and futures[at].cancel():
                    futures[at] = _now(work, jobs[first + at])
            yield futures.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def spans(count: int, step: int) -> list[slice]:
    """`range(count)` in pieces. There is always one, even of nothing."""
    return [slice(first, min(first + step, count)) for first in range(0, max(count, 1), step)]


def _submit(pool: ThreadPoolExecutor, work: Callable[[Job], Result], job: Job) -> Future[Result]:
    try:
        return pool.submit(work, job)
    except RuntimeError:  # Executors take no more work once the main thread has ended, though other threads go on.
        return _now(work, job)


def _now(work: Callable[[Job], Result], job: Job) -> Future[Result]:
    """A failure waits its turn like any result, so that the first one is always the one reported."""
    future: Future[Result] = Future()
    try:
        future.set_result(work(job))
    except Exception as error:
        future.set_exception(error)
    return future


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread.

    NumPy and SciPy each bring a BLAS whose idle threads spin. On small matrices they slow each other and our own
    threads several times over. The limit is the whole process's, and only the thread that set it can lift it, so a
    caller that finds it set leaves it alone.
    """
    if not _LIMITING.acquire(blocking=False):
        yield
        return
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            yield
    finally:
        _LIMITING.release()
