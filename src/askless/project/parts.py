"""The items, as Parquet. A part never changes once it is a file, so readers need no lock."""

import io
import re
import secrets
import sqlite3
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.data import as_text, atomic_write, concat_frames
from askless.errors import StorageError
from askless.project import fields
from askless.project.fields import Part, listed
from askless.project.store import inside
from askless.threads import in_order, spans

PART_ROWS = 50_000
_INLINE_ROWS = 500
_INLINE_BYTES = 250_000
_SAMPLE_ROWS = 50_000
_INDEXED_BYTES = 2_000_000


def read(folder: Path, part: Part) -> pl.DataFrame:
    path = None if part.file is None else inside(folder, "items", part.file)
    try:
        # Given bytes, Polars cannot take a name for a pattern or an address.
        frame = pl.read_parquet(io.BytesIO(path.read_bytes() if path else part.data or b""))
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise StorageError(
            f"The items in {path or folder} are missing or damaged. Restore them from a backup."
        ) from error
    if frame.height != part.rows:
        raise StorageError(f"{path or folder} does not hold this project's items. Restore them from a backup.")
    return frame


def conform(frame: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    """Exactly these columns, in this order. One that the frame lacks is blank."""
    present = set(frame.columns)
    blank = pl.Series(dtype=pl.String).extend_constant(None, frame.height)
    return pl.DataFrame([frame[name] if name in present else blank.alias(name) for name in columns])


def read_all(folder: Path, parts: Sequence[Part], columns: Iterable[str]) -> pl.DataFrame:
    return conform(concat_frames([read(folder, part) for part in parts]), columns)


def take(
    folder: Path, parts: Sequence[Part], rows: Sequence[int] | NDArray[np.int64], columns: Iterable[str]
) -> pl.DataFrame:
    """One or more rows, in the order given. Only the parts that hold them are read."""
    wanted, places = np.unique(rows, return_inverse=True)
    pieces = []
    for part in parts:
        start, stop = np.searchsorted(wanted, [part.first_row, part.first_row + part.rows])
        if stop > start:
            pieces.append(read(folder, part)[wanted[start:stop] - part.first_row])
    return conform(concat_frames(pieces), columns)[places]


def sample(folder: Path, parts: Sequence[Part], columns: Iterable[str]) -> pl.DataFrame:
    """Enough rows to infer roles from."""
    total = parts[-1].first_row + parts[-1].rows
    rows = np.random.default_rng(0).choice(total, min(total, _SAMPLE_ROWS), replace=False)
    return take(folder, parts, np.sort(rows), columns)


def matches(folder: Path, part: Part, words: Sequence[str]) -> NDArray[np.bool_]:
    """Which rows hold every word, in any field and any letter case."""
    text = pl.DataFrame([as_text(column).alias(str(place)) for place, column in enumerate(read(folder, part))])
    tests = [pl.any_horizontal(pl.all().str.contains(f"(?i){pl.escape_regex(word)}")) for word in words]
    return text.select(pl.all_horizontal(tests).fill_null(False)).to_series().to_numpy()


def plan(folder: Path, parts: Sequence[Part], new: pl.DataFrame) -> list[tuple[int, pl.DataFrame, bool]]:
    """The first row and content of each part to store, and whether it stays in the database.

    Items that trickle in gather there, in the last part, until they are worth a file.
    """
    first = parts[-1].first_row + parts[-1].rows if parts else 0
    if parts and parts[-1].file is None:
        first, new = parts[-1].first_row, concat_frames([read(folder, parts[-1]), new])
    inline = first > 0 and new.height < _INLINE_ROWS and new.estimated_size() < _INLINE_BYTES
    return [(first + start, new.slice(start, PART_ROWS), inline) for start in range(0, new.height, PART_ROWS)]


def write(folder: Path, first_row: int, frame: pl.DataFrame, inline: bool, columns: Sequence[str]) -> Part:
    """Store a part. It belongs to the project only once `parts` lists it."""
    data = io.BytesIO()
    frame.write_parquet(data, statistics=False)
    if inline:
        return Part(first_row, frame.height, None, data.getvalue())
    name = f"{first_row:010d}-{secrets.token_hex(4)}.parquet"
    inside(folder, "items").mkdir(mode=0o700, exist_ok=True)
    with atomic_write(inside(folder, "items", name), overwrite=False) as temporary:
        temporary.write_bytes(data.getbuffer())
    part = Part(first_row, frame.height, name, None)
    fields.keep(folder, part, index(frame, columns))
    return part


def index(frame: pl.DataFrame, columns: Sequence[str]) -> bytes:
    """The rows as `fields` reads them: JSON lines, keyed by each column's place among the project's."""
    places = {name: str(place) for place, name in enumerate(columns)}
    plain = [
        (column if column.dtype.is_integer() or column.dtype in (pl.Float64, pl.Boolean) else as_text(column)).alias(
            place
        )
        for column in frame
        if (place := places.get(column.name))
    ]
    table = pl.DataFrame(plain)

    def blocks(span: slice) -> list[bytes]:
        table[span].write_ndjson(lines := io.BytesIO())
        return fields.compress(lines.getvalue())

    step = fields.BLOCK * (1 + int(_INDEXED_BYTES * table.height / (1 + table.estimated_size())) // fields.BLOCK)
    return fields.pack([block for some in in_order(blocks, spans(table.height, step)) for block in some])


def sweep(folder: Path, db: sqlite3.Connection) -> None:
    """Delete what an interrupted import left. The caller holds the import lock."""
    kept = {Path(part.file).stem for part in listed(db) if part.file}
    for name in ("items", "cache"):
        for path in inside(folder, name).glob("*"):
            with suppress(OSError):
                unlisted = re.fullmatch(r"\d{10}-[0-9a-f]{8}", path.stem) and path.stem not in kept
                # A fresh temporary file in the cache may be a running refresh's.
                age = time.time() - path.stat().st_mtime
                if unlisted or (path.name.startswith(".askless-") and (name == "items" or age > 3600)):
                    path.unlink()
