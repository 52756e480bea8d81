"""Time contenders in turns, each in a process of its own, so that their memory can be told apart."""

import multiprocessing
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection

import psutil

Contender = Callable[[], Callable[[], object]]
"""A module-level function, or a partial of one, that prepares untimed and returns the work to time."""


@dataclass(frozen=True)
class Race:
    """The first contender is askless. `targets` holds the least speed ratio over each of the others."""

    name: str
    contenders: dict[str, Contender]
    targets: dict[str, float]
    units: int = 0
    turns: int = 5
    one_core: bool = False


@dataclass(frozen=True)
class Result:
    seconds: float
    prepared_mb: float
    peak_mb: float


def _resident_mb() -> float:
    me, total = psutil.Process(), 0
    for process in (me, *me.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6


def _warm_up(work: Callable[[], object]) -> tuple[float, float]:
    """One untimed run, which also takes any compilation. Returns the memory before it and at its peak."""
    samples = [_resident_mb()]
    done = threading.Event()

    def sample() -> None:
        while not done.wait(0.005):
            samples.append(_resident_mb())

    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    work()
    done.set()
    sampler.join()
    return samples[0], max(*samples, _resident_mb())


def _compete(contender: Contender, pipe: Connection, one_core: bool) -> None:
    if one_core:
        me = psutil.Process()
        me.cpu_affinity(me.cpu_affinity()[-1:])
    work = contender()
    pipe.send(_warm_up(work))
    while pipe.recv():
        start = time.perf_counter()
        work()
        pipe.send(time.perf_counter() - start)


def run(race: Race) -> dict[str, Result]:
    """Each contender's median time."""
    context, pipes, memory, processes = multiprocessing.get_context("spawn"), {}, {}, []
    try:
        for name, contender in race.contenders.items():
            pipes[name], theirs = context.Pipe()
            processes.append(context.Process(target=_compete, args=(contender, theirs, race.one_core)))
            processes[-1].start()
            theirs.close()
            memory[name] = pipes[name].recv()
        times: dict[str, list[float]] = {name: [] for name in pipes}
        for _ in range(race.turns):
            for name, pipe in pipes.items():
                time.sleep(0.2)  # Idle BLAS threads of the last contender spin for a moment, and would slow this one.
                pipe.send(True)
                times[name].append(pipe.recv())
    finally:
        for pipe in pipes.values():
            with suppress(OSError):
                pipe.send(False)
        for process in processes:
            process.join()
    return {name: Result(statistics.median(times[name]), *memory[name]) for name in pipes}
