"""Cells as text: the one spelling of a typed value, and the words that mean "no value"."""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import polars as pl

from askless.threads import in_order

Result = TypeVar("Result")

BLANKS = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "(null)", "\\n", "(blank)"})
"""No value, in any column."""

PLACEHOLDERS = BLANKS | {
    *("none", "nat", "nil", "unknown", "missing", "not available", "not applicable", "tbd", "n/d", "k.a."),
    *("?", ".", "..", "-", "--", "---", "–", "—", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
"""No value where a number or a date belongs. Among categories, "none" and "unknown" are answers like any other."""

FEW = 24
"""Up to this many cells, a Python loop is quicker than a Polars query."""

_WORTH_THREADS = 15_000
"""In shorter columns the time goes to Python, where threads only get in each other's way."""

_JOINED = 50_000
_WHOLE = re.compile(r"(-?[0-9]+)\.0+")


def fold(text: str) -> str:
    """One spelling for texts that differ only in letter case, spacing or Unicode form."""
    return " ".join((text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold().split())


def category(text: str) -> str | None:
    """The category that a cell names."""
    folded = fold(text)
    if folded in BLANKS:
        return None
    return whole[1] if (whole := _WHOLE.fullmatch(folded)) else folded.removesuffix(".") or folded


def cell_text(value: object) -> str | None:
    """One value as text, or None if it is missing."""
    if isinstance(value, str):
        return value or None
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, np.generic):
        return cell_text((value.astype("datetime64[us]") if isinstance(value, np.datetime64) else value).item())
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return None if value != value else str(int(value)) if value.is_integer() and abs(value) < 1e18 else repr(value)
    if isinstance(value, Decimal):
        return None if value.is_nan() else format(value, "f")
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="replace") or None
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(filter(None, map(cell_text, value))) or None
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def as_text(series: pl.Series) -> pl.Series:
    """A column as text, for ids and for display. Text stays as typed, and the number 7.0 becomes "7"."""
    dtype = series.dtype
    if dtype == pl.String:
        return series
    if dtype.is_integer() or dtype in (pl.Boolean, pl.Categorical, pl.Enum, pl.Date, pl.Null, pl.Decimal):
        return series.cast(pl.String)
    if dtype.is_float():
        cell = pl.first().fill_nan(None)
        whole = (cell == cell.floor()) & (cell.abs() < 1e18)
        text = pl.when(whole).then(cell.cast(pl.Int64, strict=False).cast(pl.String)).otherwise(cell.cast(pl.String))
        return series.to_frame().select(text).to_series()
    if isinstance(dtype, pl.Datetime):
        return series.dt.to_string(f"%F %T%.f{'%:z' if dtype.time_zone else ''}").str.strip_suffix(" 00:00:00")
    return pl.Series(series.name, [cell_text(value) for value in series.to_list()], pl.String)


def map_distinct(cells: pl.Series, function: Callable[[str], Any], dtype: type[pl.DataType]) -> pl.Series:
    """Apply a Python function to a column of text, calling it once for each distinct cell."""
    distinct = cells.unique().drop_nulls()
    if distinct.is_empty():
        return cells.cast(dtype)
    results = pl.Series([function(cell) for cell in distinct.to_list()], dtype=dtype)
    if dtype is pl.String and results.equals(distinct):
        return cells
    return results.gather(cells.cast(pl.Enum(distinct)).to_physical()).alias(cells.name)


def holds(cells: pl.Series, characters: str) -> bool:
    """Whether any cell has one of these characters. Searching them end to end is quicker than one by one."""
    texts = (cells.slice(first, _JOINED).str.join("")[0] for first in range(0, len(cells), _JOINED))
    return any(character in text for text in texts for character in characters)


def each_column(work: Callable[[pl.Series], Result], columns: Sequence[pl.Series]) -> list[Result]:
    """`work` for each column, on every core if they are long."""
    return list(in_order(work, columns) if columns and len(columns[0]) >= _WORTH_THREADS else map(work, columns))


def spread_sample(series: pl.Series, most: int) -> pl.Series:
    """Filled cells from all over a column, in order, the same ones every time."""
    series = series.drop_nulls() if series.has_nulls() else series
    if len(series) <= most:
        return series
    return series.gather(_spread(len(series), most))


@lru_cache(16)
def _spread(length: int, count: int) -> pl.Series:
    """One from each stretch, at an offset that follows the golden ratio, so that no period in the rows is favoured."""
    edges = np.arange(count + 1) * length // count
    places = edges[:-1] + (np.arange(count) * 0.6180339887 % 1 * np.diff(edges)).astype(np.int64)
    return pl.Series(places, dtype=pl.get_index_type())


def shown(cell: object) -> str:
    """A cell quoted for a one-line message."""
    return repr(str(cell)[:60])
