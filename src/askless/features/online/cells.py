"""Columns of a stream as `Rows`. Each cell is read by itself, so that it never depends on what arrived with it."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.compiled import kernel
from askless.data import Column, as_text, sparse_parts
from askless.data.cells import FEW, category, map_distinct
from askless.data.frames import SPARSE, name_key
from askless.errors import InputError
from askless.features.numbers import LARGEST, date_parts
from askless.features.online.rows import BITS, BUCKETS, CATEGORIES, GIVEN, NUMBERS, Codes, Rows, Values
from askless.features.words import count_text, join_text, map_counts


def encode(frame: pl.DataFrame, columns: Sequence[tuple[Column, pl.Series, int]]) -> Iterator[Rows]:
    """The rows of a frame, a chunk at a time, from each used column with its cells and its first number slot."""
    codes: list[NDArray[Any] | int] = []
    values: list[NDArray[Any] | int] = []
    for column, cells, slot in columns:
        if column.role == "category":
            buckets = _each(cells, partial(_bucket, column.name))
            codes.append(CATEGORIES + np.fmax(buckets, 0))
            values.append(buckets * 0 + 1)
        elif column.role in ("number", "date"):
            parts = date_parts(_dates(column, cells)).values() if column.role == "date" else [_numbers(column, cells)]
            for part, numbers in enumerate(parts):
                codes.append(NUMBERS + slot + part)
                values.append(numbers)
    rows = _filled(len(frame), codes, values)
    for column, cells, _ in columns:
        if column.role == "sparse" and cells.dtype == SPARSE:
            given, indices, ends = sparse_parts(cells)
            rows = rows.beside(Rows(np.nan_to_num(given), (GIVEN + indices % BUCKETS).astype(np.int32), ends))

    texts = [as_text(cells) for column, cells, _ in columns if column.role == "text"]
    if not texts:
        yield rows
        return
    first = 0
    for words in map_counts(join_text(texts), BITS, Rows._make):
        yield rows.slice(first, first + words.size).beside(words)
        first += words.size


def encode_item(columns: Sequence[tuple[Column, str | float, int]]) -> Rows:
    """`encode` for one item of plain values. Building a frame for it would take ten times as long."""
    codes, values, texts = list[float](), list[float](), list[str]()
    for column, cell, slot in columns:
        if column.role == "text":
            texts.append(str(cell))
        elif column.role == "category":
            if (bucket := _bucket(column.name, str(cell))) is not None:
                codes.append(CATEGORIES + bucket)
                values.append(1)
        elif column.role != "sparse" and (value := _forgiving(column, cell)) is not None:
            numbers = [min(max(value, -LARGEST), LARGEST)] if column.role == "number" else _parts_of(value)
            codes += range(NUMBERS + slot, NUMBERS + slot + len(numbers))
            values += numbers
    row = Rows(np.array(values, np.float32), np.array(codes, np.int32), np.array([0, len(codes)], np.int64))
    return row.beside(Rows._make(count_text("\n".join(texts), BITS))) if texts else row


def _parts_of(moment: datetime) -> list[float]:
    return [part.item() for part in date_parts(np.array([moment], "datetime64[us]")).values()]


def _filled(count: int, codes: list[Any], values: list[Any]) -> Rows:
    """Rows from one code and one value for each column, without those whose value is NaN."""
    all_codes, all_values = np.empty((len(codes), count), np.int32), np.empty((len(codes), count), np.float32)
    for at, (code, value) in enumerate(zip(codes, values, strict=True)):
        all_codes[at], all_values[at] = code, value
    return Rows(*_by_row(all_values, all_codes))


@kernel()
def _by_row(values: Values, codes: Codes) -> tuple[Values, Codes, NDArray[np.int64]]:
    columns, rows = values.shape
    ends = np.zeros(rows + 1, np.int64)
    for j in range(columns):
        for i in range(rows):
            ends[i + 1] += not np.isnan(values[j, i])
    for i in range(rows):
        ends[i + 1] += ends[i]
    kept_values, kept_codes, places = np.empty(ends[-1], np.float32), np.empty(ends[-1], np.int32), ends.copy()
    for first in range(0, rows, 16):  # A strip at a time, so that neither side leaves the cache.
        for j in range(columns):
            for i in range(first, min(first + 16, rows)):
                if not np.isnan(values[j, i]):
                    kept_values[places[i]], kept_codes[places[i]] = values[j, i], codes[j, i]
                    places[i] += 1
    return kept_values, kept_codes, ends


def _each(cells: pl.Series, function: Callable[[str], Any], dtype: type[pl.DataType] = pl.Float64) -> NDArray[Any]:
    """A function of each cell's text, with NaN or NaT for None."""
    texts = as_text(cells)
    if len(texts) <= FEW:
        results = [None if text is None else function(text) for text in texts.to_list()]
        return np.array(results, np.float64 if dtype is pl.Float64 else "datetime64[us]")
    return map_distinct(texts, function, dtype).to_numpy()


@lru_cache(8192)
def _salt(name: str) -> int:
    return zlib.crc32(name_key(name).encode())


def _bucket(name: str, cell: str) -> float | None:
    level = category(cell)
    return None if level is None else float(zlib.crc32(level.encode(), _salt(name)) % BUCKETS)


def _forgiving(column: Column, cell: Any) -> Any:
    """A stream must go on, so a cell that cannot be read counts as missing."""
    try:
        return column.parse(cell)
    except InputError:
        return None


def _numbers(column: Column, cells: pl.Series) -> NDArray[np.float64]:
    if cells.dtype == pl.String and column.spelling != ",":
        plain = cells.cast(pl.Float64, strict=False)
        cells = plain if plain.null_count() == cells.null_count() else cells
    typed = cells.dtype.is_numeric()
    numbers = cells.cast(pl.Float64).to_numpy() if typed else _each(cells, partial(_forgiving, column))
    return np.where(np.isinf(numbers), np.nan, numbers.clip(-LARGEST, LARGEST))


def _dates(column: Column, cells: pl.Series) -> NDArray[np.datetime64]:
    if cells.dtype in (pl.Date, pl.Datetime):
        return column.read(cells).to_numpy()
    return _each(cells, partial(_forgiving, column), pl.Datetime)
