"""What commands print: results on standard output, progress on standard error."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from askless.progress import Progress


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr, flush=True)  # Looked up now, since a progress bar replaces it.


def announce_compiling() -> None:
    """To a person at a terminal, and not to a script."""
    if sys.stderr.isatty():
        log = logging.getLogger("askless.compiled")
        log.setLevel(logging.INFO)
        log.addHandler(_Notices())


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A live bar on a terminal. Elsewhere, such as in a log, one line for each step."""
    if not sys.stderr.isatty():
        steps: set[str] = set()

        def announce(step: str, done: int, total: int) -> None:
            if step not in steps:
                steps.add(step)
                print(f"{step}...", file=sys.stderr, flush=True)

        yield announce
        return

    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    with progress.Progress(*columns, progress.TimeElapsedColumn(), console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def update(step: str, done: int, total: int) -> None:
            bar.tasks[0].total = total or None
            bar.update(task, description=step, completed=done)

        yield update
