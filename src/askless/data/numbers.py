"""Numbers as people write them: 1,234.5 and 1.234,5 and $12 and (12) and 12%.

The patterns are in the syntax that Python and Polars share, so one cell and a whole column are read by the same rules.
"""

import re

import polars as pl

from askless.data.cells import holds

_UNIT = (
    "(?:(?:US|AU|CA|NZ|HK|[ACRS])?[$]|[€£¥₹₩₽₺₪₫฿￥円元]|zł|Kč|kr[.]?|Fr[.]|Rs[.]?"
    "|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR)"
)
_GAP = "[ \u00a0\u202f\u2009]"
_WIDE = dict(zip("０１２３４５６７８９．，－＋％", "0123456789.,-+%", strict=True))
_NARROW = str.maketrans(_WIDE)
_GROUPING = {".": ",", ",": "."}
_NOISE = f"{_UNIT}|{_GAP}|['’()%+−-]"
_NEGATIVE = "^[^0-9]*[(−-]|-$"


def _dressed(digits: str) -> str:
    """`digits` with a sign, a currency or a per cent sign around them. A code such as USD100 is not a number."""
    after = f"(?:{_GAP}?(?:{_UNIT}|%))"
    before = f"(?:(?:US|AU|CA|NZ|HK|[ACRS])?[$]|[€£¥₹₩₽₺₪₫฿￥]|{_UNIT}{_GAP}+)"
    bare = f"{before}?{digits}{after}?"
    return f"^(?:[+−-]?{bare}|{before}[+−-]{digits}|[(]{bare}[)]|{before}[(]{digits}[)]|{bare}-)$"


def _pattern(decimal: str) -> str:
    group = f"(?:[{_GROUPING[decimal]}'’]|{_GAP})"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+{lakhs})"
    return _dressed(f"(?:{whole}(?:[{decimal}][0-9]+)?|[{decimal}][0-9]+)")


_PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
_BARE = {
    decimal: f"^[+-]?(?:(?:[0-9]+[{decimal}]?[0-9]*|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))$"
    for decimal in ".,"
}
_WORTH_A_LOOK = {decimal: rf"{_BARE[decimal]}|{_PATTERNS[decimal]}|^\s|\s$|[{''.join(_WIDE)}]" for decimal in ".,"}
_MATCHERS = {
    decimal: (re.compile(_BARE[decimal], re.A).match, re.compile(_PATTERNS[decimal]).match) for decimal in ".,"
}


def parse_number(cell: str, decimal: str) -> float | None:
    """The value of a cell whose decimal mark is `decimal`, or None if it is no such number."""
    cell = (cell if cell.isascii() else cell.translate(_NARROW)).strip()
    is_bare, is_dressed = _MATCHERS[decimal]
    if is_bare(cell):
        return float(cell.replace(",", "."))
    if not is_dressed(cell):
        return None
    value = float(re.sub(f"{_NOISE}|[{_GROUPING[decimal]}]", "", cell).replace(",", "."))
    return value * (-1.0 if re.search(_NEGATIVE, cell) else 1.0) / (100.0 if "%" in cell else 1.0)


def parse_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """`parse_number` for a whole column."""
    bare = cells
    if decimal == ",":
        bare = cells.str.replace(".", "x", literal=True) if holds(cells, ".") else cells
        bare = bare.str.replace(",", ".", literal=True)
    values = bare.cast(pl.Float64, strict=False).fill_nan(None)
    if values.null_count() == cells.null_count():
        return values
    rows = (values.is_null() & cells.str.contains(_WORTH_A_LOOK[decimal])).arg_true()
    if rows.is_empty():
        return values
    cell = pl.first()
    digits = cell.str.replace_all(f"{_NOISE}|[{_GROUPING[decimal]}]", "").str.replace(",", ".", literal=True)
    sign = pl.when(cell.str.contains(_NEGATIVE)).then(-1.0).otherwise(1.0)
    scale = pl.when(cell.str.contains("%", literal=True)).then(100.0).otherwise(1.0)
    value = (
        pl.when(cell.str.contains(_BARE[decimal]))
        .then(cell.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
        .when(cell.str.contains(_PATTERNS[decimal]))
        .then(digits.cast(pl.Float64, strict=False) * sign / scale)
    )
    rest = cells.gather(rows).str.replace_many(_WIDE).str.strip_chars()
    return values.scatter(rows, rest.to_frame().select(value).to_series())


def number_readings(cell: str) -> tuple[float | None, float | None]:
    """A cell read with a decimal point, and with a decimal comma."""
    return parse_number(cell, "."), parse_number(cell, ",")


def is_number(cell: str) -> bool:
    """In either spelling."""
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def with_decimal_point(cells: pl.Series, decimal: str, readable: pl.Series) -> pl.Series:
    """The `readable` numbers respelt so that they read only one way: 1.234,50 € becomes 1234.50 €."""
    grouping = _GROUPING[decimal]
    respelt = cells.str.replace_all(f"([0-9])[{grouping}]", "${1}") if holds(cells, grouping) else cells
    respelt = respelt.str.replace(",", ".", literal=True)
    return respelt if readable.sum() == cells.count() else respelt.zip_with(readable, cells)
