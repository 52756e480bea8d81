"""What the workers run. Each takes the worker's own project, and returns something small."""

import logging
from dataclasses import replace
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from askless.data import read_table
from askless.errors import InputError
from askless.project import Project
from askless.project.records import Added
from askless.project.sources import as_typed, keeping


def add_upload(project: Project, path: Path, name: str) -> Added:
    """The person who uploads never sees the server's log, so the reader's warnings go back with the result."""
    heard, log = BufferingHandler(capacity=100), logging.getLogger("askless.data")
    log.addHandler(heard)
    try:
        items = read_table(path, keeping(None, *as_typed(project.settings)), name=name)
    finally:
        log.removeHandler(heard)
    return replace(project.add(items), notes=[record.getMessage() for record in heard.buffer])


def score(project: Project, items: list[dict[str, Any]]) -> list[float]:
    """A script would not see the warning that scores from one kind of verdict come with, so it gets none."""
    status = project.status(quality=False)
    if not 0 < status.positives < status.labelled:
        raise InputError("There is no model to score with yet: it needs at least one verdict of each kind.")
    seen_both = status.model is not None and 0 < status.model.positives < status.model.labels
    return [float(value) for value in project.score(items, train=not seen_both)]


def export(project: Project, path: Path, ranked: bool) -> None:
    project.export(path, ranked=ranked, train=False)


def report(project: Project, path: Path) -> None:
    project.report(path, train=False)
