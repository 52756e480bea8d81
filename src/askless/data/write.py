"""Write a table in the format that the file's name asks for."""

import gzip
from pathlib import Path

import polars as pl

from askless.data.atomic import atomic_write
from askless.data.cells import as_text, each_column
from askless.data.formulas import guard
from askless.data.xlsx import write_xlsx
from askless.errors import InputError

_TEXT_FORMATS = (".csv", ".tsv", ".jsonl", ".ndjson")


def write_table(frame: pl.DataFrame, path: str | Path, overwrite: bool = False) -> None:
    """Write .csv, .tsv or .jsonl, each also with .gz, or .parquet or .xlsx. Text never becomes a formula."""
    name = Path(path).name.lower()
    kind, zipped = Path(name.removesuffix(".gz")).suffix, name.endswith(".gz")
    if kind not in _TEXT_FORMATS and (zipped or kind not in (".parquet", ".xlsx")):
        raise InputError(
            f"Cannot tell what format to write {path} in. End it in .csv, .tsv, .jsonl, .parquet or .xlsx."
        )
    with atomic_write(path, overwrite) as temporary:
        if kind == ".xlsx":
            write_xlsx(frame, temporary)
            return
        try:
            if kind == ".parquet":
                frame.write_parquet(temporary)
                return
            with gzip.open(temporary, "wb", compresslevel=6) if zipped else temporary.open("wb") as file:
                for start in range(0, max(len(frame), 1), 50_000):
                    file.write(_as_lines(frame.slice(start, 50_000), kind, header=start == 0).encode())
        except pl.exceptions.PolarsError as error:  # This is how Polars reports a full disk.
            raise OSError(str(error).partition("\n")[0]) from error


def _as_lines(frame: pl.DataFrame, kind: str, header: bool) -> str:
    if kind in (".jsonl", ".ndjson"):
        return pl.DataFrame([as_text(cells) if cells.dtype == pl.Binary else cells for cells in frame]).write_ndjson()
    names = guard(pl.Series(frame.columns, dtype=pl.String))
    columns = each_column(
        lambda cells: cells if cells.dtype.is_numeric() else guard(as_text(cells)), frame.get_columns()
    )
    safe = pl.DataFrame(dict(zip(names, columns, strict=True)))
    return safe.write_csv(separator="\t" if kind == ".tsv" else ",", include_header=header)
