"""Cells that read two ways, such as 1,234 and 01/02/2024, and the evidence that settles them."""

from collections.abc import Callable, Iterable
from itertools import compress, filterfalse

import polars as pl

from askless.data.cells import PLACEHOLDERS, each_column, fold, holds, shown, spread_sample
from askless.data.dates import date_readings, parse_dates, with_iso_days
from askless.data.frames import name_key
from askless.data.numbers import is_number, number_readings, parse_numbers, with_decimal_point
from askless.data.options import AUTOMATIC, ReadOptions
from askless.errors import InputError

SPELLINGS = {"number": (".", ","), "date": ("day-first", "month-first")}
READERS = {"number": number_readings, "date": date_readings}
MOSTLY = 0.9
"""The share of a column's cells that must agree, for it to hold numbers or dates, or to have one spelling."""


class Readings:
    """A column of text read as numbers or as dates, in both of their spellings."""

    def __init__(self, cells: pl.Series, role: str) -> None:
        self.cells, self.role = cells, role
        self.first, self.second = (
            parse_dates(cells) if role == "date" else (parse_numbers(cells, "."), parse_numbers(cells, ","))
        )
        self.ambiguous = cells.filter(self.first != self.second)
        self.evidence = (
            int((self.first.is_not_null() & self.second.is_null()).sum()),
            int((self.second.is_not_null() & self.first.is_null()).sum()),
        )
        self.spelling = _winner([self.evidence], role)

    def respelt(self, spelling: str) -> pl.Series:
        """The cells, written so that they read only one way."""
        if self.role == "date":
            return with_iso_days(self.cells, spelling)
        reading = self.second if spelling == "," else self.first
        return with_decimal_point(self.cells, spelling, reading.is_not_null())

    def values(self, spelling: str | None) -> pl.Series:
        """Cells that read only one way are read that way, and the others by `spelling`."""
        if spelling == SPELLINGS[self.role][1]:
            return self.second.fill_null(self.first)
        return self.first.fill_null(self.second)


def _winner(evidence: Iterable[tuple[int, int]], role: str) -> str | None:
    counts = [sum(side) for side in zip((0, 0), *evidence, strict=True)]
    return SPELLINGS[role][counts[1] > counts[0]] if max(counts) > MOSTLY * sum(counts) else None


def ambiguity(column: str, cell: str, role: str) -> InputError:
    first, second = READERS[role](cell)
    if role == "date":
        meanings = f"{first:%Y-%m-%d} or {second:%Y-%m-%d}"
        remedy = "Write the year first, or read the file with --dates day-first or --dates month-first"
    else:
        meanings = f"{first:.15g} or {second:.15g}"
        remedy = "Write it plainly, or read the file with --decimal '.' or --decimal ','"
    return InputError(f"In column {column!r}, {shown(cell)} could be {meanings}. {remedy}.")


def mostly(cells: Iterable[str], role: str) -> bool:
    """Whether nearly all the cells that hold a value are numbers, or dates."""
    filled = list(cells)
    readable = is_number if role == "number" else lambda cell: any(date_readings(cell))
    count, strays = len(filled), 0
    for cell in filterfalse(readable, filled):
        if len(cell) <= 20 and fold(cell) in PLACEHOLDERS:
            count -= 1
        else:
            strays += 1
        if strays > count - MOSTLY * count + 1e-9:
            return False
    return count > 0


def settle_spelling(
    frame: pl.DataFrame, options: ReadOptions = AUTOMATIC, separator: str | None = None
) -> pl.DataFrame:
    """Respell the columns of numbers and dates whose meaning depends on the file that they came in.

    After this, tables from different sources can be stacked, and a row means the same alone as in its table. A
    column's own cells decide first, then the other columns. Dates that nothing decides are left, and refused when
    something needs their values. `separator` is that of a delimited file.
    """
    kept = {name_key(name) for name in options.keep}
    texts = [cells for cells in frame if cells.dtype == pl.String and name_key(cells.name) not in kept]
    respelt = _settle_numbers(texts, options.decimal, separator) + _settle_dates(texts, options.dates)
    if not respelt:
        return frame
    changed = {cells.name: cells for cells in respelt}
    return pl.DataFrame({cells.name: changed.get(cells.name, cells) for cells in frame})


def _holding(texts: list[pl.Series], marked: Callable[[pl.Series], bool], role: str) -> list[pl.Series]:
    def suits(cells: pl.Series) -> bool:
        return mostly(spread_sample(cells, 100).to_list(), role) and marked(cells)

    return list(compress(texts, each_column(suits, texts)))


def _settle_numbers(texts: list[pl.Series], decimal: str | None, separator: str | None) -> list[pl.Series]:
    with_commas = {cells.name for cells in _holding(texts, lambda cells: holds(cells, ","), "number")}
    if not with_commas and decimal != "," and separator != ";":
        return []

    def by_own_cells(cells: pl.Series) -> tuple[tuple[int, int], pl.Series | Readings | None]:
        """The column's evidence, and the column respelt, or still open, or None if it can stay as it is."""
        column = Readings(cells, "number")
        spelling = decimal or column.spelling
        if decimal and column.spelling not in (None, decimal):
            return column.evidence, None  # Its own cells, such as 0.5, rule out the mark that was given for the others.
        if spelling == "," or (spelling and cells.name in with_commas and len(column.ambiguous)):
            return column.evidence, column.respelt(spelling)
        return column.evidence, column if not spelling and len(column.ambiguous) else None

    marked = _holding(texts, lambda cells: holds(cells, ".,"), "number")
    results = each_column(by_own_cells, marked)
    respelt = [column for _, column in results if isinstance(column, pl.Series)]
    elsewhere = _winner([evidence for evidence, _ in results], "number") or ("." if separator == "," else None)
    for column in (column for _, column in results if isinstance(column, Readings)):
        name = column.cells.name
        if name not in with_commas and separator in (None, ","):
            continue
        if any(column.evidence) or (elsewhere is None and separator and (separator == ";" or name in with_commas)):
            raise ambiguity(name, column.ambiguous[0], "number")
        if elsewhere:
            respelt.append(column.respelt(elsewhere))
    return respelt


def _settle_dates(texts: list[pl.Series], dates: str | None) -> list[pl.Series]:
    likely = [cells for cells in texts if mostly(spread_sample(cells, 30).to_list(), "date")]
    marked = _holding(likely, lambda cells: cells.str.contains(r"^\s*\d\d?[-/]\d\d?[-/]").any(), "date")
    columns = each_column(lambda cells: Readings(cells, "date"), marked)
    elsewhere = _winner([column.evidence for column in columns], "date")
    respelt = []
    for column in columns:
        spelling = column.spelling or dates or (None if any(column.evidence) else elsewhere)
        if spelling:
            respelt.append(column.respelt(spelling))
    return respelt
