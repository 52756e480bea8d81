"""CSV, TSV and their kin. DuckDB finds the separator and Polars parses; Python's csv module takes irregular files."""

import csv
import io
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from askless.data import limits
from askless.data.cells import each_column, shown
from askless.data.formulas import unguard
from askless.data.layout import TOP_ROWS, as_table, table_start
from askless.data.options import WHOLE_LINES, ReadOptions
from askless.errors import InputError

_SNIFFED_BYTES = 500_000
_SNIFFED_MARKS = 200


class _Dialect(NamedTuple):
    separator: str
    quoted: bool
    spaced: bool = False


class _StrayQuote(list[str]):
    """The cells of a line with a quote that does not close. They are believed only if their number is right."""


def read_delimited(data: bytes, options: ReadOptions, tabs: bool) -> tuple[pl.DataFrame, str]:
    """The table in UTF-8 `data`, every cell as text, and its separator. `tabs` says that its name ends in .tsv."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
    if declared := re.match(rb'"?sep=([ -~\t])"?\r?\n', data):  # Excel's own hint.
        data = b"\n" + data[declared.end() :]
    separator = options.separator or (declared and declared[1].decode()) or _sniff(data, options, tabs)
    dialect = _Dialect(separator, quoted=separator != "\t" or _tabs_are_quoted(data))
    top = list(islice(_records(data, dialect), TOP_ROWS + (options.skip_rows or 0)))
    start = table_start([[] if line > 1 and isinstance(row, _StrayQuote) else row for line, row in top], options)
    if start >= len(top):
        return pl.DataFrame(), separator
    first_line, first = top[start]
    limits.check_shape(_count_lines(data), len(first))
    if len(first) > 1 and all(cell.startswith(" ") for cell in first[1:]):
        grid = _parse_irregular(data, dialect._replace(spaced=True), first_line, len(first))
    elif (regular := _parse_regular(data, dialect, first_line, len(first))) is not None:
        grid = regular
    else:
        grid = _parse_irregular(data, dialect, first_line, len(first))
    if dialect.quoted and b'"' in data:
        _refuse_swallowed_rows(grid, separator)
    if b"'" in data:
        grid = pl.DataFrame(each_column(unguard, grid.get_columns()))
    return as_table(grid, options), separator


def _count_lines(data: bytes) -> int:
    """Several times as quick as `bytes.count`."""
    blocks = np.array_split(np.frombuffer(data, np.uint8), 1 + len(data) // _SNIFFED_BYTES)
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _sniff(data: bytes, options: ReadOptions, tabs: bool) -> str:
    import duckdb

    lines = data[:_SNIFFED_BYTES].decode(errors="ignore").split("\n")[options.skip_rows or 0 :]
    text = "".join(line.rstrip("\r") + "\n" for line in lines[: 2 * TOP_ROWS] if line.strip())
    if tabs and "\t" in text:
        return "\t"
    # Quoted cells and decimal commas say nothing about the separator, and a stray quote would stop the sniffer.
    lines = re.sub(r'(?<![^,;|\t\n]) ?"(?:[^"]|"")*+"(?![^,;|\t\n])', "x", text).split("\n")[:-1]
    if all(";" in line or "\t" in line for line in lines):
        lines = [re.sub(r"(?<=\d),(?=\d)", "", line) for line in lines]
    # The sniffer is slow on wide tables, and their first few hundred columns tell as much.
    lines = [line if len(line) < _SNIFFED_MARKS else _first_cells(line) for line in lines]
    settings: Any = {"threads": 1, "autoinstall_known_extensions": False, "autoload_known_extensions": False}
    query = "SELECT Delimiter FROM sniff_csv(?, all_varchar=true, header=false, quote='', comment='', null_padding=?)"
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=settings) as connection:
        sample = Path(folder, "sample.csv")
        sample.write_bytes("\n".join(line.replace("\r", " ") for line in lines).encode())
        for uneven in (False, True):
            with suppress(duckdb.Error):
                found: str = connection.execute(query, [str(sample), uneven]).fetchall()[0][0]
                if _separates(found, lines):
                    return found
    return WHOLE_LINES


def _first_cells(line: str) -> str:
    commonest = max(",;|\t", key=line.count)
    return commonest.join(line.split(commonest, _SNIFFED_MARKS)[:_SNIFFED_MARKS])


def _separates(mark: str, lines: list[str]) -> bool:
    """Whether a mark makes columns, where it might be punctuation in a single column of text."""
    counts = Counter(line.count(mark) for line in lines)
    if not any(counts):
        return False
    if mark == "," and (text := "".join(lines)).count(", ") > 0.8 * text.count(","):
        return max(times for count, times in counts.items() if count) >= 0.8 * len(lines) or (
            "," in lines[0].replace(", ", "")
        )
    return counts[0] <= len(lines) / 2 or (mark in lines[0] and len(lines[0].split()) == 1)


def _tabs_are_quoted(data: bytes) -> bool:
    """Spreadsheets quote cells in tab-separated files. Most programs don't, and there a quote is just a character."""
    if b'"' not in data:
        return True
    lines = [line for line in data.split(b"\n") if line.strip()]
    if len({line.count(b"\t") for line in lines[min(len(lines) // 2, 5) :]}) > 1:
        return True
    if len({line.count(b"\t") for line in lines[:6]}) > 1:  # A title, or quoted tabs or line breaks near the top.
        bare = re.sub(rb'(?<![^\t\n])"(?:[^"]|"")*+"(?![^\t\r\n])', b"x", data)
        if len({line.count(b"\t") for line in bare.split(b"\n") if line.strip()}) == 1:
            return True
    opening = (cell for line in lines if b'"' in line for cell in line.rstrip(b"\r").split(b"\t") if cell[:1] == b'"')
    return b"\t" not in lines[-1] or all(re.fullmatch(rb'"(?:[^"]|"")*"', cell) for cell in opening)


def _records(data: bytes, dialect: _Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on. A line whose quotes make no sense is split as if they were letters."""
    source, line = io.BytesIO(data), 1
    while source.tell() < len(data):
        reader = csv.reader(
            (_decoded(raw, dialect) for raw in iter(source.readline, b"")),
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.spaced,
            strict=True,
        )
        base, offset = line, source.tell()
        try:
            for row in reader:
                yield line, row
                line, offset = base + reader.line_num, source.tell()
        except csv.Error:
            source.seek(offset)
            text = source.readline().decode().rstrip("\r\n")
            if len(text) > limits.CELL_BYTES:
                raise limits.long_cell(f"Line {line:,}") from None
            yield line, _StrayQuote(re.sub('^"([^"]*)"$', r"\1", cell) for cell in text.split(dialect.separator))
            line += 1


def _decoded(line: bytes, dialect: _Dialect) -> str:
    if len(line) > limits.CELL_BYTES:  # Refuse a line of endless cells before making a list of them.
        limits.check_shape(0, re.sub(rb'"[^"]*"', b"", line).count(dialect.separator.encode()))
    return line.decode()


def _parse_regular(data: bytes, dialect: _Dialect, first_line: int, width: int) -> pl.DataFrame | None:
    """The grid, if every line is well formed and full.

    Polars alone would take the quotes out of a cell such as `"a" and "b"`, and fill a short line with blanks.
    """
    if dialect.quoted and b'"' in data:
        mark = f"\\x{ord(dialect.separator):02x}"
        cell = f'(?:"(?:[^"]|"")*"|[^"{mark}\n]*)'
        if not pl.Series([data]).cast(pl.String).str.contains(rf"\A(?:{cell}(?:{mark}|\r?\n))*{cell}\z")[0]:
            return None
    try:
        grid = pl.read_csv(
            data,
            has_header=False,
            separator=dialect.separator,
            quote_char='"' if dialect.quoted else None,
            skip_lines=first_line - 1,
            infer_schema=False,
        )
    except pl.exceptions.PolarsError:
        return None
    if grid.width != width:
        return None
    if grid[:, -1].has_nulls():
        blanks = grid.select(pl.nth(-1).is_null() & pl.any_horizontal(pl.all().is_not_null())).to_series().sum()
        end = dialect.separator.encode()
        newline = b"\r\n" if b"\r\n" in data[:_SNIFFED_BYTES] else b"\n"
        if blanks > data.count(end + newline) + data.count(end + b'""' + newline):
            return None
    if b'"' not in data:  # Only a quoted cell can be empty and yet not null.
        return grid
    return pl.DataFrame([cells.replace("", None) if (cells == "").any() else cells for cells in grid])


def _parse_irregular(data: bytes, dialect: _Dialect, first_line: int, width: int) -> pl.DataFrame:
    """The grid of a file with stray quotes or uneven lines, or an error that names the line at fault."""
    short: list[InputError] = []
    ends_blank = False

    def even_rows() -> Iterator[list[str | None]]:
        nonlocal ends_blank
        for line, row in _records(data, dialect):
            if line < first_line or not any(cell.strip() for cell in row):
                continue
            if isinstance(row, _StrayQuote) and len(row) != width:
                raise InputError(f'Line {line:,} has a quote that is not closed. Close it, or double it: "".')
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise _uneven(line, len(row), first_line, width, dialect.separator)
            if len(row) < width and len(short) < 2:
                short.append(_uneven(line, len(row), first_line, width, dialect.separator))
            ends_blank |= len(row) == width and not row[-1]
            yield [cell or None for cell in row[:width]] + [None] * (width - len(row))

    rows, schema = even_rows(), {f"column_{place}": pl.String for place in range(width)}
    parts = [pl.DataFrame(schema=schema)]
    while part := list(islice(rows, 1 + 500_000 // width)):
        parts.append(pl.DataFrame(part, schema=schema, orient="row"))
    # Some programs leave out all the blank cells at the ends of lines. Any other short line has lost something.
    if short and (ends_blank or len(short) == 1):
        raise short[0]
    return pl.concat(parts)


def _refuse_swallowed_rows(grid: pl.DataFrame, separator: str) -> None:
    """Two stray quotes in one column make valid CSV, with the rows between them inside one cell.

    That shows when each line of the cell has just the separators to be a full row, and the column's other cells have
    no line breaks. A separator before a space is taken for punctuation.
    """
    marks = re.compile(f"{re.escape(separator)}(?! )")
    for place, cells in enumerate(grid):

        def is_rows(cell: str, place: int = place) -> bool:
            first, *middle, last = counts = [len(marks.findall(line)) for line in cell.split("\n")]
            return sum(counts) >= 2 and last == place and {first + last, *middle} == {grid.width - 1}

        broken = cells.filter(cells.str.contains("\n", literal=True))
        if len(broken) and all(map(is_rows, broken)):
            lines = broken[0].split("\n")
            raise InputError(
                f"The quote before {shown(lines[0].strip())} is closed only on a later line, which would turn "
                f'{len(lines):,} rows into one. Close it, or double it: "". If it is one cell, save the file as xlsx.'
            )


def _uneven(line: int, cells: int, first_line: int, width: int, separator: str) -> InputError:
    remedy = f"Put quotes around a cell that holds {separator!r}" if cells > width else "Complete or remove that line"
    return InputError(
        f"Line {line:,} has {cells:,} cell{'s' * (cells != 1)}, but line {first_line:,} has {width:,}. "
        f"{remedy}, or set --skip-rows or --separator (none, for a single column)."
    )
