"""A column's role, and its cells as clean values."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal, Self, get_args

import polars as pl

from askless.data.cells import (
    FEW,
    PLACEHOLDERS,
    as_text,
    category,
    cell_text,
    each_column,
    fold,
    holds,
    map_distinct,
    shown,
)
from askless.data.frames import SPARSE, find_column, flatten_item, match_name
from askless.data.numbers import parse_numbers
from askless.data.spelling import READERS, SPELLINGS, Readings, ambiguity
from askless.errors import InputError, listing, unknown

Role = Literal["number", "category", "date", "text", "sparse", "id", "constant", "ignore"]

_DTYPES: dict[str, pl.DataType] = {"number": pl.Float64(), "date": pl.Datetime("us")}


@dataclass(frozen=True)
class Column:
    """What a column is for, and `why`, in words for the user.

    `spelling` is the decimal mark or the order of day and month that its cells showed, if any. `strays` says that a
    few of its cells were no number or date: such cells then count as missing, where otherwise they are refused.
    `width` is the number of features in a sparse column.
    """

    name: str
    role: Role
    why: str = ""
    spelling: str | None = None
    strays: bool = False
    width: int = 0

    def __post_init__(self) -> None:
        if self.role not in get_args(Role):
            raise unknown("role", self.role, get_args(Role))

    @property
    def used(self) -> bool:
        """Whether a model sees this column."""
        return self.role not in ("id", "constant", "ignore")

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**fields)

    def values(self, frame: pl.DataFrame) -> pl.Series:
        """This column of `frame` as Float64 numbers, Datetime dates, folded categories or text. Missing is null."""
        return self.read(self.find(frame))

    def find(self, frame: pl.DataFrame) -> pl.Series:
        """This column of `frame` as it stands, under this name."""
        series: pl.Series | None = frame.get_column(self.name, default=None)
        return frame[find_column(frame, self.name)].alias(self.name) if series is None else series

    def read(self, series: pl.Series) -> pl.Series:
        """`values`, for cells that have been found."""
        if self.role == "sparse":
            if series.dtype != SPARSE:
                raise InputError(f"Column {self.name!r} must hold sparse features, as read from an svmlight file.")
            return series
        if self.role == "category":
            if len(series) <= FEW and series.dtype == pl.String:
                return pl.Series(self.name, [self.parse(cell) for cell in series.to_list()], pl.String)
            return map_distinct(as_text(series), category, pl.String)
        if self.role not in _DTYPES:
            cells = as_text(series)
            return cells.replace("", None) if (cells == "").any() else cells
        if len(series) == 1 and series.dtype != pl.Float32:
            return pl.Series(self.name, [self.parse(series[0])], _DTYPES[self.role])
        values, _, strays = read_measures(series, self.role, self.spelling)
        if len(strays) and (not self.strays or len(strays) > max(FEW, len(values) - values.null_count())):
            raise self._unreadable(strays[0])
        return values

    def value(self, item: Mapping[str, Any]) -> Any:
        """This column of one item, as `values` would give it. A field that the item lacks is missing."""
        if self.name in item:
            return self.parse(item[self.name])
        flat = flatten_item(item)
        name = match_name(list(flat), self.name)
        return None if name is None else self.parse(flat[name])

    def parse(self, cell: Any) -> Any:
        """One cell as a float, a datetime, a string or None."""
        if self.role == "sparse":
            return cell
        value: float | datetime | None
        if self.role == "number" and (isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 2**63)):
            value = None if cell != cell else float(cell)
        elif (text := cell_text(cell)) is None or self.role not in _DTYPES:
            return category(text) if text and self.role == "category" else text
        else:
            first, second = READERS[self.role](text)
            if first is None and second is None and not self.strays and fold(text) not in PLACEHOLDERS:
                raise self._unreadable(text)
            value = second if first is None else first
            if first is not None and second is not None and first != second:
                spelling = _assume(self.name, text, self.role, self.spelling)
                value = (first, second)[SPELLINGS[self.role].index(spelling)]
        if isinstance(value, float) and math.isinf(value):
            raise _infinite(self.name, "")
        return value

    def _unreadable(self, cell: str) -> InputError:
        example = "1234.5" if self.role == "number" else "2024-03-25"
        return InputError(
            f"Column {self.name!r} holds {self.role}s, and {shown(cell)} is not one. "
            f"Write it like {example}, or leave it blank."
        )


def read_measures(series: pl.Series, role: str, known: str | None) -> tuple[pl.Series, str | None, pl.Series]:
    """A column as numbers or dates, the spelling that it shows, and the cells that are neither blank nor readable.

    A cell that reads two ways follows the other cells, or else the `known` spelling.
    """
    spelling, strays = None, pl.Series(dtype=pl.String)
    if role == "number" and (series.dtype.is_numeric() or series.dtype == pl.Boolean):
        values = series.cast(pl.Float64)
    elif role == "date" and series.dtype in (pl.Date, pl.Datetime):
        values = (series.cast(pl.Datetime("us")).dt.epoch("us") // 10**6 * 10**6).cast(pl.Datetime("us"))
    else:
        cells = as_text(series)
        values = cells.cast(pl.Float64, strict=False) if role == "number" and known != "," else cells.clear(len(cells))
        if values.dtype != pl.Float64 or values.null_count() > cells.null_count():
            values, spelling = _read_spelt(cells, role, known)
            unread = cells.filter(values.is_null()).drop_nulls()
            strays = unread.filter(map_distinct(unread, lambda cell: fold(cell) not in PLACEHOLDERS, pl.Boolean))
    if role == "number" and not math.isfinite(values.sum()):
        if (infinite := values.is_infinite()).any():
            raise _infinite(series.name, f" in row {infinite.arg_true()[0] + 1:,}")
        values = values.fill_nan(None)
    return values.alias(series.name), spelling, strays


def _read_spelt(cells: pl.Series, role: str, known: str | None) -> tuple[pl.Series, str | None]:
    if role == "number" and known != "," and not holds(cells, ",，"):
        values = parse_numbers(cells, ".")
        if not cells.filter(values.is_null()).str.contains(r"[0-9]\.[0-9]{3}\.").any():
            return values, None
    readings = Readings(cells, role)
    spelling = readings.spelling
    if spelling is None and len(readings.ambiguous):
        if any(readings.evidence):
            raise ambiguity(cells.name, readings.ambiguous[0], role)
        for with_comma in readings.ambiguous.str.contains(",", literal=True).unique(maintain_order=True):
            example = readings.ambiguous.filter(readings.ambiguous.str.contains(",", literal=True) == with_comma)[0]
            spelling = _assume(cells.name, example, role, known)
    return readings.values(spelling), spelling


def _assume(column: str, cell: str, role: str, known: str | None) -> str:
    """The spelling of a cell that reads two ways, when no cell beside it tells."""
    if role == "number" and "," not in cell:
        # Any program may write 1.234, so where decimal commas were the habit, it stays in doubt.
        known = None if known == "," else "."
    if known not in SPELLINGS[role] or known is None:
        raise ambiguity(column, cell, role)
    return known


def _infinite(column: str, place: str) -> InputError:
    return InputError(f"Column {column!r} has an infinite value{place}. Replace it with a number, or leave it blank.")


def clean(columns: Iterable[Column], frame: pl.DataFrame) -> pl.DataFrame:
    """The clean values of every column that a model sees."""
    used = {column.name: column for column in columns if column.used}
    found = [column.find(frame) for column in used.values()]
    return pl.DataFrame(dict(zip(used, each_column(lambda cells: used[cells.name].read(cells), found), strict=True)))


def clean_item(columns: Iterable[Column], item: Mapping[str, Any]) -> dict[str, Any]:
    """`clean` for one item, without a frame. It may lack some fields, but not all."""
    values = {column.name: column.value(item) for column in columns if column.used}
    if values and all(value is None for value in values.values()):
        names = list(flatten_item(item))
        if all(match_name(names, name) is None for name in values):
            raise InputError(f"The item has none of the fields {listing(values)}.")
    return values
