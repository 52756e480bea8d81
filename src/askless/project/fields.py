"""One item's fields without reading Parquet: a cache of each part's rows as JSON, in small compressed blocks.

A file holds the blocks and then the offset of each, and of their end. Every block carries zlib's checksum, so damage
is noticed and the file is made again.
"""

import io
import json
import re
import sqlite3
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from askless.errors import StorageError
from askless.project.store import inside

BLOCK = 16
_FILE = re.compile(r"\d{10}-[0-9a-f]{8}\.parquet")


class Part(NamedTuple):
    """Consecutive items, in a file under items/ or else in `data`."""

    first_row: int
    rows: int
    file: str | None
    data: bytes | None


def listed(db: sqlite3.Connection) -> list[Part]:
    return [_part(entry) for entry in db.execute("SELECT * FROM parts ORDER BY first_row")]


def lookup(folder: Path, db: sqlite3.Connection, row: int, columns: tuple[str, ...]) -> dict[str, Any]:
    part = _part(db.execute("SELECT * FROM parts WHERE first_row <= ? ORDER BY first_row DESC", (row,)).fetchone())
    if part.file:
        with (
            suppress(OSError, ValueError, LookupError, struct.error, zlib.error),
            _path(folder, part).open("rb") as file,
        ):
            return _read(file, part, row, columns)
    packed = _rebuild(folder, part, columns)
    if part.file:
        with suppress(OSError):  # On a full disk, go on without the cache.
            keep(folder, part, packed)
    return _read(io.BytesIO(packed), part, row, columns)


def compress(lines: bytes) -> list[bytes]:
    """Blocks of JSON lines. Only the last block of a part may be short."""
    rows = lines.split(b"\n")[:-1]
    return [zlib.compress(b"\n".join(rows[start : start + BLOCK]), 1) for start in range(0, len(rows), BLOCK)]


def pack(blocks: list[bytes]) -> bytes:
    return b"".join([*blocks, struct.pack(f"<{len(blocks) + 1}Q", *accumulate(map(len, blocks), initial=0))])


def keep(folder: Path, part: Part, packed: bytes) -> None:
    from askless.data import atomic_write

    inside(folder, "cache").mkdir(mode=0o700, exist_ok=True)
    with atomic_write(_path(folder, part), overwrite=True) as temporary:
        temporary.write_bytes(packed)


def _part(entry: Sequence[Any]) -> Part:
    part = Part(*entry)
    if part.file is not None and not _FILE.fullmatch(str(part.file)):
        raise StorageError(
            f"The project lists {str(part.file)[:80]!r} among its items, which is not one of its own files."
        )
    return part


def _path(folder: Path, part: Part) -> Path:
    return inside(folder, "cache", str(part.file).replace(".parquet", ".rows"))


@lru_cache(maxsize=2)
def _rebuild(folder: Path, part: Part, columns: tuple[str, ...]) -> bytes:
    from askless.project import parts

    return parts.index(parts.read(folder, part), columns)


def _read(file: BinaryIO, part: Part, row: int, columns: Sequence[str]) -> dict[str, Any]:
    block, line = divmod(row - part.first_row, BLOCK)
    blocks = -(-part.rows // BLOCK)
    table = file.seek(-8 * (blocks + 1), io.SEEK_END)
    file.seek(table + 8 * block)
    start, stop = struct.unpack("<2Q", file.read(16))
    file.seek(-8, io.SEEK_END)
    if not start < stop <= table or struct.unpack("<Q", file.read(8)) != (table,):
        raise ValueError("The offsets are damaged.")
    file.seek(start)
    values = json.loads(zlib.decompress(file.read(stop - start)).split(b"\n")[line])
    return {name: values.get(str(place)) for place, name in enumerate(columns)}
