"""Adding items. Files and ids are written first, unseen, and one short transaction then makes all of them count."""

import sqlite3
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.data import Column, ReadOptions, clean, find_column, infer_columns, limits
from askless.errors import InputError, listing
from askless.progress import Progress
from askless.project import fields, log, parts, settings, sources
from askless.project.fields import Part
from askless.project.records import Added, Tally
from askless.project.settings import Settings
from askless.project.store import Store

_IDS_AT_ONCE = 10_000
_IDS_A_STATEMENT = 400


@dataclass(frozen=True)
class Batch:
    """Items that were checked, with their ids if they have any, and a label or -1 for each."""

    frame: pl.DataFrame
    ids: pl.Series | None
    labels: NDArray[np.int8] | None
    label_column: str | None
    positive: str | None
    roles: dict[str, str]


def prepare(source: Any, chosen: Settings, named: sources.Named, options: ReadOptions | None) -> Batch:
    """Read a source for a project that exists."""
    frame = sources.load(source, options, named.id, named.label, *named.roles, *sources.as_typed(chosen))
    if named.id is not None:
        if chosen.id_column is None:
            raise InputError("This project was started without an id column: it knows items by their content.")
        if (theirs := find_column(frame, named.id)) != chosen.id_column and chosen.id_column in frame.columns:
            raise InputError(f"This project's ids are in column {chosen.id_column!r}, not {theirs!r}.")
        frame = frame.rename({theirs: chosen.id_column})
    return batch_of(sources.aligned(frame, chosen), chosen, named)


def batch_of(frame: pl.DataFrame, chosen: Settings, named: sources.Named) -> Batch:
    """Labels come from the column that is named, or else from the one that held them before."""
    if not frame.height:
        return Batch(frame, None, None, None, None, {})
    label, positive = named.label, named.positive
    if label is not None:
        label = find_column(frame, label)
    elif chosen.label_column in frame.columns:
        label = chosen.label_column
    elif positive is not None:
        raise InputError("--positive needs --label, to say which column holds that value.")
    if label is not None and label == chosen.id_column:
        raise InputError(f"Column {label!r} cannot hold both the ids and the labels.")
    if positive is None and label == chosen.label_column:
        positive = chosen.positive
    labels = None if label is None else sources.labels(frame[label], positive, chosen)
    ids = None if chosen.id_column is None else sources.ids(frame, find_column(frame, chosen.id_column))
    frame = sources.without_ours(frame, chosen.id_column)
    kept = label if label in frame.columns else None
    roles = {find_column(frame, name): role for name, role in named.roles.items()}
    return Batch(frame, ids, labels, kept, None if positive is None else str(positive), roles)


def check_values(batch: Batch, columns: Sequence[Column], strict: bool) -> None:
    """Refuse now what would otherwise stop every later training."""
    known = {column.name: column for column in columns}
    names = [name for name in batch.frame.columns if name != batch.label_column and name not in batch.roles]
    if not known.keys() & {*names, *batch.roles}:
        raise InputError(f"These items have none of the project's columns: {listing(known)}.")
    clean(
        (known[name] if strict else replace(known[name], strays=True) for name in names if name in known), batch.frame
    )
    if unseen := [batch.frame[name] for name in names if name not in known or known[name].role == "constant"]:
        infer_columns(pl.DataFrame(unseen))


def add(store: Store, batch: Batch, first: Settings | None, progress: Progress, match_content: bool = True) -> Added:
    """Store the items that are new. `first` holds the settings of a new project. The caller holds the import lock."""
    with store.read() as db:
        before, stored, total = first or settings.load(db), fields.listed(db), log.count_items(db)
    chosen = _with_columns(before, batch)
    progress("Looking for known items", 0, 0)
    compared = [name for name in before.columns if name not in (chosen.label_column, before.label_column)]
    if batch.ids is not None:
        rows, is_new, changed = _match_ids(store, stored, batch.frame, batch.ids, compared, total)
    else:
        rows = np.full(batch.frame.height, -1)
        if stored and match_content and compared:
            rows = _match_content(store, stored, batch.frame, compared)
        is_new, changed = rows < 0, []
        rows[is_new] = total + np.arange(is_new.sum())
    ids: list[str] = (pl.Series(rows + 1).cast(pl.String) if batch.ids is None else batch.ids).to_list()
    verdicts = _verdicts(batch, rows, ids)
    new = batch.frame if is_new.all() else batch.frame.filter(is_new)
    limits.check_shape(total + new.height, len(chosen.columns))
    if not new.height:  # Nothing is stored, so no new column is either.
        kept = batch.label_column if batch.label_column in before.columns else None
        roles = {name: role for name, role in batch.roles.items() if name in before.columns}
        batch = replace(batch, frame=parts.conform(batch.frame, before.columns), label_column=kept, roles=roles)
        chosen = _with_columns(before, batch)

    new_ids = [ids[place] for place in np.flatnonzero(is_new).tolist()]
    written = _stage(store, stored, new, new_ids, total, chosen.columns, progress) if new.height else []
    with store.write() as db:
        if written and written[0].file is None:
            _insert_ids(db, total, new_ids)
        db.executemany("INSERT OR REPLACE INTO parts VALUES (?, ?, ?, ?)", written)
        if first or chosen != before:
            settings.save(db, chosen)
        tally = log.tell_many(db, verdicts, log.IMPORTER, "import") if verdicts else Tally()
        if chosen.stream and new.height:
            arrival = total, new.height, time.time(), log.last_event(db)
            db.execute("INSERT INTO arrivals VALUES (?, ?, ?, ?, NULL)", arrival)
    present = {*batch.frame.columns, chosen.label_column}
    return Added(
        added=new.height,
        known=batch.frame.height - new.height,
        changed=changed,
        labels=tally,
        ids=ids,
        new_columns=list(chosen.columns[len(before.columns) :]),
        missing_columns=[name for name in before.columns if name not in present],
    )


def _with_columns(chosen: Settings, batch: Batch) -> Settings:
    """A column that once held labels stays hidden from the model."""
    columns = tuple(dict.fromkeys([*chosen.columns, *batch.frame.columns]))
    chosen = replace(chosen, columns=columns, roles={**chosen.roles, **batch.roles})
    if batch.label_column is None:
        return chosen
    earlier = {name: "ignore" for name in {chosen.label_column} - {batch.label_column} if name is not None}
    return replace(chosen, label_column=batch.label_column, positive=batch.positive, roles={**chosen.roles, **earlier})


def _match_ids(
    store: Store, stored: list[Part], frame: pl.DataFrame, ids: pl.Series, compared: list[str], total: int
) -> tuple[NDArray[np.int64], NDArray[np.bool_], list[str]]:
    """Each item's row, which items are new, and the known ids whose content differs."""
    compared = [name for name in compared if name in frame.columns]
    is_first = ids.is_first_distinct()
    if not is_first.all():
        repeated = ids.is_duplicated()
        hashes = sources.row_hashes(parts.conform(frame.filter(repeated), compared))
        versions = pl.DataFrame({"id": ids.filter(repeated), "hash": hashes}).unique(maintain_order=True)["id"]
        if len(clashes := versions.filter(versions.is_duplicated()).unique(maintain_order=True)):
            raise InputError(
                f"Different rows share the id {listing(clashes, 5)} in column {ids.name!r}. Each item needs its own."
            )
    with store.read() as db:
        known = log.known_rows(db, ids.to_list()) if total else {}
    rows = np.array([known.get(id, -1) for id in ids] if known else np.full(len(ids), -1), np.int64)
    is_known, changed = rows >= 0, []
    if known:
        theirs = sources.row_hashes(parts.take(store.folder, stored, rows[is_known], compared))
        ours = sources.row_hashes(parts.conform(frame.filter(is_known), compared))
        changed = ids.filter(is_known).filter(theirs != ours).unique(maintain_order=True).to_list()
    is_new = ~is_known & is_first.to_numpy()
    rows[is_new] = total + np.arange(is_new.sum())
    if not is_first.all():
        table = pl.DataFrame({"id": ids, "row": rows})
        rows = table.select(pl.col("row").first().over("id")).to_series().to_numpy()
    return rows, is_new, changed


def _match_content(store: Store, stored: list[Part], frame: pl.DataFrame, compared: list[str]) -> NDArray[np.int64]:
    """Without ids, a row is known by its content. Its second copy in a file matches the second in the project."""

    def numbered(hashes: pl.Series) -> pl.DataFrame:
        return hashes.to_frame("hash").with_row_index("row").with_columns(copy=pl.int_range(pl.len()).over("hash"))

    theirs = pl.concat(sources.row_hashes(parts.conform(parts.read(store.folder, part), compared)) for part in stored)
    ours = numbered(sources.row_hashes(parts.conform(frame, compared))).drop("row")
    found = ours.join(numbered(theirs), on=["hash", "copy"], how="left", maintain_order="left")
    return found["row"].cast(pl.Int64).fill_null(-1).to_numpy(writable=True)


def _verdicts(batch: Batch, rows: NDArray[np.int64], ids: list[str]) -> list[tuple[int, str, int, None]]:
    if batch.labels is None:
        return []
    places = np.flatnonzero(batch.labels >= 0)
    verdicts: dict[int, tuple[int, str, int, None]] = {}
    for place, row, label in zip(places.tolist(), rows[places].tolist(), batch.labels[places].tolist(), strict=True):
        if verdicts.setdefault(row, (row, ids[place], label, None))[2] != label:
            raise InputError(f"The item {ids[place]!r} occurs twice, with different labels.")
    return list(verdicts.values())


def _stage(
    store: Store,
    stored: list[Part],
    new: pl.DataFrame,
    ids: list[str],
    total: int,
    columns: Sequence[str],
    progress: Progress,
) -> list[Part]:
    """Write the parts, and the ids of those that are files, in transactions short enough to let verdicts in between."""
    plan = parts.plan(store.folder, stored, new)
    if plan[0][2]:
        return [parts.write(store.folder, *plan[0], columns)]
    with store.read() as db:
        parts.sweep(store.folder, db)
    written: list[Part] = []
    try:
        with ThreadPoolExecutor(2) as threads:
            pending = [threads.submit(parts.write, store.folder, *step, columns) for step in plan]
            try:
                for start in range(0, len(ids), _IDS_AT_ONCE):
                    progress("Storing the items", start, len(ids))
                    began = time.monotonic()
                    with store.write(durable=False) as db:
                        _insert_ids(db, total + start, ids[start : start + _IDS_AT_ONCE])
                    if total:  # A writer in another process only polls for the lock, so leave it free half the time.
                        time.sleep(min(time.monotonic() - began, 0.1))
                written = [future.result() for future in pending]
            finally:
                threads.shutdown(cancel_futures=True)
    finally:
        if not written:
            with store.read() as db:
                parts.sweep(store.folder, db)
    return written


def _insert_ids(db: sqlite3.Connection, first_row: int, ids: list[str]) -> None:
    """Ids from `first_row` on can only be an interrupted import's."""
    db.execute("DELETE FROM items WHERE row >= ?", (first_row,))
    for start in range(0, len(ids), _IDS_A_STATEMENT):  # Each statement waits its turn for the GIL, so make them few.
        some = ids[start : start + _IDS_A_STATEMENT]
        values = ", ".join(["(?, ?)"] * len(some))
        db.execute(f"INSERT INTO items VALUES {values}", list(chain.from_iterable(enumerate(some, first_row + start))))
