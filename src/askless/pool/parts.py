"""A pool as partitions: in memory or in a folder of Parquet files, on this machine or on a cluster."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from askless.data import scan_parts
from askless.errors import InputError
from askless.pool.cluster import Client, Placed, cache_allowance, run_all
from askless.pool.containers import Floats, Positions, length, take
from askless.pool.encoding import Encoding
from askless.pool.partition import CACHE_BYTES, FilePartition, Partition
from askless.pool.rows import Rows, Scoring
from askless.threads import cores, spans

Result = TypeVar("Result")

MOST_ROWS = 1 << 16
FEWEST_ROWS = 1 << 12


def split_items(items: Any, value: Floats | None = None) -> list[Partition]:
    size = length(items)
    step = min(MOST_ROWS, max(FEWEST_ROWS, -(-size // cores())))
    return [
        Partition(np.arange(span.start, span.stop), take(items, span), {} if value is None else {"value": value[span]})
        for span in spans(size, step)
        if size
    ]


def split_folder(folder: Path, client: Client | None = None) -> list[Partition]:
    """Positions count through the files in order. Only their footers are read."""
    allowance = CACHE_BYTES if client is None else cache_allowance(client, CACHE_BYTES)
    parts: list[Partition] = []
    start = 0
    if folder.is_file() and folder.suffix.lower() != ".parquet":
        raise InputError(f"A path must name Parquet files. Read {folder.name} first, with askless.data.read_table.")
    for path in scan_parts(folder):
        try:
            rows = pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{path} is not a readable Parquet file: {str(error).splitlines()[0]}") from error
        for offset in range(0, rows, MOST_ROWS):
            size = min(MOST_ROWS, rows - offset)
            parts.append(FilePartition(path.resolve(), offset, start + offset, size, allowance))
        start += rows
    return parts


def sample_positions(size: int, count: int, seed: int) -> Positions:
    if size <= count:
        return np.arange(size)
    return np.sort(np.random.default_rng(seed).choice(size, count, replace=False))


class Parts:
    """Every piece of pool work is `map` over these, and a merge of small results."""

    def __init__(self, parts: Sequence[Partition], client: Client | None = None) -> None:
        if not parts:
            raise InputError("The pool is empty.")
        self._parts = parts
        self._placed = None if client is None else Placed(client, parts)
        self._ends = np.cumsum([part.size for part in parts])
        self._encoding = Encoding(None)

    def __len__(self) -> int:
        return int(self._ends[-1])

    def encode_with(self, encoding: Encoding) -> None:
        self._encoding = encoding
        if self._placed is not None:
            self._placed.share(encoding)

    def preload(self, encoded: Any) -> None:
        """Hand the partitions their share of the whole pool's encoded rows."""
        for part, end in zip(self._parts, self._ends.tolist(), strict=True):
            part.keep("encoded", take(encoded, np.arange(end - part.size, end)))

    def map(self, function: Callable[[Rows], Result], scoring: Scoring) -> list[Result]:
        return self._run(partial(_on_rows, function, scoring), dict.fromkeys(range(len(self._parts)), ()))

    def fetch(self, positions: Positions, *, encoded: bool) -> Partition:
        """These rows, in this order, as a partition on this machine."""
        order = np.argsort(positions, kind="stable")
        shares = np.split(positions[order], np.searchsorted(positions[order], self._ends[:-1]))
        wanted = {
            index: (share - (self._ends[index] - self._parts[index].size), encoded)
            for index, share in enumerate(shares)
            if len(share)
        }
        joined = Partition.concat(self._run(_fetch, wanted))
        return joined if (np.diff(positions) >= 0).all() else joined.take(np.argsort(order))

    def _run(self, function: Callable[..., Result], tasks: dict[int, tuple[Any, ...]]) -> list[Result]:
        if self._placed is not None:
            return self._placed.run(function, tasks)
        return run_all(lambda index: function(self._parts[index], self._encoding, *tasks[index]), tasks)


def _on_rows(function: Callable[[Rows], Result], scoring: Scoring, part: Partition, encoding: Encoding) -> Result:
    return function(Rows(part, encoding, scoring))


def _fetch(part: Partition, encoding: Encoding, which: Positions, encoded: bool) -> Partition:
    rows = Rows(part.take(which), encoding, Scoring())
    if encoded:
        _ = rows.encoded
    return rows.part
