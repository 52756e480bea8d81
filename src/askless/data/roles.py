"""Decide what each column is for, from its cells as text, so that a typed frame and its CSV get the same roles."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from askless.data.cells import PLACEHOLDERS, as_text, category, each_column, fold, map_distinct, shown, spread_sample
from askless.data.column import Column, Role, read_measures
from askless.data.frames import SPARSE, find_column
from askless.data.spelling import mostly
from askless.data.svmlight import sparse_parts
from askless.errors import InputError

SAMPLE = 2000
_TYPE_SAMPLE = 300
_ENOUGH = 10
"""Fewer cells than this can all differ by chance."""

_ID_WORDS = {"id", "uuid", "guid", "key", "code", "ref", "zip", "zipcode", "postcode", "sku", "phone"}
_SERIAL_WORDS = {"number", "no", "nr", "num", "index", "idx", "row", "serial", "reference", "#"}
_MEASURE_WORDS = {
    *("age", "amount", "balance", "bytes", "cost", "count", "days", "distance", "duration", "height", "income"),
    *("length", "mileage", "price", "quantity", "salary", "score", "size", "total", "value", "weight", "year"),
}
# In scripts that are written without spaces, a few characters count as a word.
_CJK, _THAI = r"\p{Han}\p{Hiragana}\p{Katakana}", r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_CJK}]{{1,2}}|[{_THAI}]{{1,4}}|[^\s{_CJK}{_THAI}]+"


def infer_columns(frame: pl.DataFrame, roles: Mapping[str, Role] | None = None) -> list[Column]:
    """A role for every column of `frame`, in order. `roles` settles some by name."""
    if frame.is_empty():
        raise InputError("The table is empty. It needs at least one row and one column.")
    given = {find_column(frame, name): role for name, role in (roles or {}).items()}
    alone = frame.width == 1
    return each_column(lambda series: infer_column(series, given.get(series.name), alone), frame.get_columns())


def infer_column(series: pl.Series, given: Role | None = None, alone: bool = False) -> Column:
    """One column's role, unless it is `given`. Words that stand `alone` in their table are text."""
    role, why = (given, "as you asked") if given is not None else _guess(series)
    if given is None and alone and series.dtype == pl.String and role not in ("number", "date"):
        role, why = "text", "the only column"
    return _describe(Column(series.name, role, why), series)


def _describe(column: Column, series: pl.Series) -> Column:
    """Add what must be known of every cell, and not only of a sample."""
    if column.role == "sparse":
        return replace(column, width=int(sparse_parts(column.read(series))[1].max(initial=0)) + 1)
    if column.role not in ("number", "date"):
        return column
    values, spelling, strays = read_measures(series, column.role, "." if column.role == "number" else None)
    if strays.is_empty():
        return replace(column, spelling=spelling)
    if len(strays) > len(values) - values.null_count():
        raise InputError(f"Column {column.name!r} cannot hold {column.role}s: most cells are like {shown(strays[0])}.")
    why = f"{column.why}; {len(strays):,} unreadable, such as {shown(strays[0])}, taken as missing"
    return replace(column, why=why, spelling=spelling, strays=True)


def _guess(series: pl.Series) -> tuple[Role, str]:
    if series.dtype == SPARSE:
        return "sparse", "numbered features"
    sample = spread_sample(series, SAMPLE)
    if _plainly_numbers(sample):
        return "number", "numbers"
    sample = as_text(sample).drop_nulls()
    if _kinds(sample) <= 1:
        # A rare value can hide from a sample, and rare values are what askless looks for.
        cells = as_text(series if series.dtype.is_nested() or series.dtype == pl.Object else series.unique())
        folded = map_distinct(cells, category, pl.String)
        if folded.n_unique() == 1:
            return "constant", "always blank" if folded[0] is None else "the same in every row"
        sample = spread_sample(cells.filter(folded.is_not_null()).sort(), SAMPLE)
    if series.dtype == pl.List or series.dtype == pl.Array:
        return "text", "lists of values"
    few = spread_sample(sample, _TYPE_SAMPLE).to_list()
    numeric, words = mostly(few, "number"), _name_words(series.name)
    # 20240325 is a date wherever it stands, but 45376 only under a name that says so.
    datelike = not numeric or "date" in words or max(map(len, few)) >= 8
    if datelike and words[-1] not in _ID_WORDS | _SERIAL_WORDS and mostly(few, "date"):
        return "date", "dates"
    return _guess_numeric(series, sample.str.strip_chars()) if numeric else _guess_words(series, sample)


def _plainly_numbers(sample: pl.Series) -> bool:
    """Numbers that vary, many of them with fractions, can be neither dates nor codes. This spares a closer look."""
    if not (sample.dtype.is_float() or sample.dtype == pl.String) or sample.is_empty():
        return False
    numbers = sample.cast(pl.Float64, strict=False).to_numpy()
    return bool(np.isfinite(numbers).all() and numbers.min() < numbers.max() and np.mean(numbers % 1 != 0) > 0.3)


def _seldom_repeats(series: pl.Series) -> bool:
    """Asked of the whole column, since a sample of a long one hardly repeats any of its customers or products."""
    cells = as_text(series).drop_nulls()
    cells = cells.filter(~cells.is_in(list(PLACEHOLDERS)))
    return cells.n_unique() > 0.9 * len(cells)


def _kinds(sample: pl.Series) -> int:
    """How many categories the cells name, counted no further than two."""
    seen = set()
    for cell in sample.unique():
        seen.add(category(cell))
        if len(seen - {None}) > 1:
            break
    return len(seen - {None})


def _name_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def _guess_numeric(series: pl.Series, sample: pl.Series) -> tuple[Role, str]:
    """Numbers measure something, unless they are whole and count the rows or name things."""
    numeric = sample.filter(sample.str.contains("[0-9]"))
    if numeric.is_empty() or not numeric.str.contains(r"^[0-9]+(\.0+)?$").all():
        return "number", "numbers"
    words = _name_words(series.name)
    distinct = numeric.n_unique() > 0.9 * len(numeric) and _seldom_repeats(series)
    if words[-1] in _ID_WORDS or words[0] == "id":
        return ("id", "named like an id") if distinct else ("category", "codes, going by the name")
    if numeric.str.contains("^0[0-9]{2}").any() or numeric.str.contains("^[0-9]{15}").all():
        unique = distinct and len(numeric) >= _ENOUGH
        return ("id", "a different code in each row") if unique else ("category", "codes written in digits")
    if distinct and not _MEASURE_WORDS.intersection(words):
        if words[-1] in _SERIAL_WORDS:
            return "id", "named like an id"
        if len(numeric) >= _ENOUGH and _counts_rows(series):
            return "id", "counts the rows"
    return "number", "numbers"


def _counts_rows(series: pl.Series) -> bool:
    """Whether whole numbers lie too close together to have missed each other by chance, as measurements would."""
    numbers = read_measures(series, "number", ".")[0].drop_nulls().to_numpy()
    count, span = len(numbers), numbers.max() - numbers.min() + 1
    if pl.Series(numbers).n_unique() < 0.98 * count:
        return False
    steps = numbers[1:] - numbers[:-1]
    in_order = bool((steps > 0).all() or (steps < 0).all())
    return bool(count >= 0.5 * span or (in_order and count**2 / (2 * span) > 20))


def _guess_words(series: pl.Series, sample: pl.Series) -> tuple[Role, str]:
    sample = sample.str.slice(0, 200).str.strip_chars()
    folded = pl.Series([fold(cell) for cell in sample.to_list()], dtype=pl.String)
    filled = ~folded.is_in(list(PLACEHOLDERS))
    if not filled.any():
        return "category", "a few distinct values"
    sample, kinds, count = sample.filter(filled), folded.filter(filled).n_unique(), int(filled.sum())
    words = sample.str.count_matches(_WORD).to_numpy().mean()
    coded = sample.str.contains("[0-9@]").to_numpy().mean() > 0.5
    last = _name_words(series.name)[-1]
    if kinds > 0.9 * count and words < 3 and last != "text" and _seldom_repeats(series):
        if last in _ID_WORDS | _SERIAL_WORDS and (count >= _ENOUGH or coded or last == "id"):
            return "id", "named like an id"
        if sample.str.contains("://", literal=True).all():
            return "text", "web addresses"
        if count >= _ENOUGH and words < 1.5 and (coded or count >= 100):
            return "id", "a different code in each row"
    if last == "text" or words >= 8 or (words >= 3 and (kinds > 50 or kinds > 0.5 * count)):
        return "text", "free text"
    if words >= 1.5 and kinds > 0.5 * count and count >= _ENOUGH:
        return "text", "short texts that seldom repeat"
    return "category", "values that repeat" if kinds < count else "short values"
