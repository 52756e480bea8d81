"""Run tasks on this machine's cores, or on a Dask cluster."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, TypeAlias, TypeVar

from askless.errors import AsklessError, InputError, require_extra
from askless.progress import Progress, silent
from askless.threads import cores, in_order

Client: TypeAlias = Any
"""A `distributed.Client`. Dask is an extra, so nothing here imports it until it is needed."""

Result = TypeVar("Result")


@contextmanager
def connect(address: str | None, timeout: float = 10) -> Iterator[Client | None]:
    """A client of the scheduler at `address`. "local" starts worker processes on loopback, and None gives None."""
    if address is None:
        yield None
        return
    distributed = require_extra("distributed", "cluster")
    with ExitStack() as stack:
        target = stack.enter_context(local_cluster()) if address == "local" else address
        try:
            client = stack.enter_context(distributed.Client(target, timeout=timeout, set_as_default=False))
        except ValueError as error:
            raise InputError(f"{address!r} is not a Dask scheduler's address, such as tcp://HOST:8786.") from error
        except OSError as error:
            raise AsklessError(
                f"No Dask scheduler answered at {address} within {timeout:g} s. Check the address, or use 'local'."
            ) from error
        try:
            client.wait_for_workers(1, timeout=6 * timeout)
        except TimeoutError as error:
            raise AsklessError(f"The scheduler at {address} has no workers. Start some with `dask worker`.") from error
        try:
            yield client
        except distributed.KilledWorker as error:
            raise AsklessError("Workers kept dying on the same task. Give each of them more memory.") from error
        except distributed.scheduler.NoWorkerError as error:
            raise AsklessError("The cluster lost all of its workers before the work was done.") from error
        except distributed.client.FutureCancelledError as error:
            raise AsklessError(f"The scheduler at {address} went away before the work was done.") from error


@contextmanager
def local_cluster(workers: int | None = None, memory_limit: int | str = "auto", patience: float = 300) -> Iterator[Any]:
    """A scheduler and one-thread worker processes that listen on loopback only, with no dashboard.

    A dead worker has `patience` seconds to start again, and work fails once it has had no worker for that long.
    """
    distributed = require_extra("distributed", "cluster")  # first, as it adds its defaults to Dask's settings
    dask = require_extra("dask", "cluster")
    # Workers bound their own caches. Spilling would only drop them, and a paused worker would never resume.
    settings: dict[str, Any] = {f"distributed.worker.memory.{step}": False for step in ("target", "spill", "pause")}
    # Dask gives up on a worker after 15 s, which a busy machine can need to start one, and then waits for ever.
    settings["distributed.deploy.lost-worker-timeout"] = patience
    settings["distributed.scheduler.no-workers-timeout"] = patience
    with (
        dask.config.set(settings),
        distributed.LocalCluster(
            n_workers=cores() if workers is None else workers,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.ERROR,
        ) as cluster,
    ):
        yield cluster


def run_all(
    function: Callable[..., Result],
    tasks: Iterable[Any],
    client: Client | None = None,
    progress: Progress = silent,
    step: str = "Working",
) -> list[Result]:
    """`function(task)` for each task, in order. A cluster is sent the function once, not with every task."""
    tasks, results = list(tasks), list[Result]()
    progress(step, 0, len(tasks))
    with ExitStack() as stack:
        finished: Iterable[Result]
        if client is not None:
            sent = send(client, function)
            futures = client.map(_call, [sent] * len(tasks), tasks, pure=False)
            stack.callback(client.cancel, futures)
            finished = (future.result() for future in futures)
        else:
            finished = stack.enter_context(closing(in_order(function, tasks)))
        for result in finished:
            results.append(result)
            progress(step, len(results), len(tasks))
    return results


class Placed:
    """Objects that stay on a cluster's workers from round to round, with what they have cached."""

    def __init__(self, client: Client, objects: Sequence[Any]) -> None:
        workers = sorted(client.nthreads())
        self._client, self._shared = client, None
        self._homes = [
            {"workers": [workers[index % len(workers)]], "allow_other_workers": True} if workers else {}
            for index in range(len(objects))
        ]
        self._objects = [send(client, value, **home) for value, home in zip(objects, self._homes, strict=True)]

    def share(self, value: Any) -> None:
        """Send every later task this too, once for each worker."""
        self._shared = send(self._client, value)

    def run(self, function: Callable[..., Result], tasks: dict[int, tuple[Any, ...]]) -> list[Result]:
        """`function(object, shared, *arguments)` for the objects whose index is among the tasks."""
        sent = send(self._client, function)
        futures = [
            self._client.submit(_call, sent, self._objects[i], self._shared, *arguments, pure=False, **self._homes[i])
            for i, arguments in tasks.items()
        ]
        return list(self._client.gather(futures))


def cache_allowance(client: Client, otherwise: int) -> int:
    """An eighth of the smallest worker's memory limit, which leaves room for the partition in hand."""
    limits = [worker["memory_limit"] for worker in client.scheduler_info(n_workers=-1)["workers"].values()]
    return min((int(limit) // 8 for limit in limits if limit), default=otherwise)


def send(client: Client, value: Any, **placement: Any) -> Any:
    """A future for `value`. Unlike with `scatter`, the scheduler can make it again when its worker dies."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(partial(_itself, value), pure=False, **placement)


def _itself(value: Result) -> Result:
    return value


def _call(function: Callable[..., Result], *arguments: Any) -> Result:
    return function(*arguments)
