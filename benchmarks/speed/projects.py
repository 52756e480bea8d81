"""A project of a million rows and 40 columns. These races have no peers: each name holds the limit to stay under."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.served import askless
from benchmarks.speed.files import mixed_table
from benchmarks.speed.race import Race

ROWS = 1_000_000
VERDICTS = 1000
STEPS = 200


def _table(rows: int) -> Path:
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    mixed_table(path := Path(folder.name, "claims.csv"), rows, continental=False)
    return path


def _verdict(item) -> bool:
    return float(item.fields["amount_0"]) > 2000


def _reviewed(rows: int):
    """A project with enough verdicts for a model and every estimate, and a full queue."""
    from askless import Project

    table = _table(rows)
    project = Project.create(table.with_name("project"), table, id="claim")
    for _ in range(4):
        project.tell_many((item.id, _verdict(item)) for item in project.ask(VERDICTS // 4))
    project.refresh()
    return project


def init(rows: int) -> Callable[[], object]:
    table = _table(rows)

    def work() -> None:
        askless("init", table.with_name("project"), table, "--id", "claim")
        shutil.rmtree(table.with_name("project"))

    return work


def command(rows: int, name: str) -> Callable[[], object]:
    """One whole process. The memory shown includes the process that prepared the project."""
    project, ids = _reviewed(rows), count()
    project.close()
    folder = project.path
    return lambda: askless(name, folder, *([next(ids), "no"] if name == "tell" else ["--json"]))


def ask_and_tell(rows: int) -> Callable[[], object]:
    project = _reviewed(rows)

    def work() -> None:
        for _ in range(STEPS):
            (item,) = project.ask(train=False)
            project.tell(item.id, _verdict(item))

    return work


def refresh(rows: int, rank: bool) -> Callable[[], object]:
    project = _reviewed(rows)

    def work() -> None:
        (item,) = project.ask(train=False)
        project.tell(item.id, _verdict(item))
        project.refresh(rank=rank)

    return work


def races(rows: int) -> list[Race]:
    def alone(name: str, contender: Callable[..., Callable[[], object]], *arguments: object, **options: int) -> Race:
        return Race(name, {"askless": partial(contender, rows, *arguments)}, {}, **options)

    return [
        alone(f"askless init, {rows:,} rows of 40 columns (under 30 s and 2,000 MB)", init, units=rows, turns=3),
        *(alone(f"askless {name}, as a process (under 1 s)", command, name) for name in ("status", "tell", "ask")),
        Race("askless --help (under 0.3 s)", {"askless": partial(partial, askless, "--help")}, {}),
        alone("Project.ask and tell, one item at a time", ask_and_tell, units=STEPS),
        alone("A background refresh after one verdict", refresh, False),
        alone("A refresh that also ranks the whole pool", refresh, True),
    ]


RACES = races(ROWS)
