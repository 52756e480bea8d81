"""Open a file or folder of any supported format. The content decides the format; the name only breaks ties."""

import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from askless.data import limits
from askless.data.delimited import read_delimited
from askless.data.frames import as_frame, concat_frames
from askless.data.jsonl import read_json_array, read_json_lines
from askless.data.options import AUTOMATIC, ReadOptions
from askless.data.spelling import settle_spelling
from askless.data.svmlight import looks_like_svmlight, read_svmlight
from askless.data.xlsx import read_xlsx
from askless.errors import InputError, NotFoundError

_BLOCK = 1 << 24
_GZIP, _PARQUET, _WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNICODE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "big5"]
"""What spreadsheets save in, when it is not Unicode."""
_WESTERN_SYMBOLS = b"\t\n\r" + bytes(range(32, 127)) + "€£¥¢©®™§°±²³¼½¾µ·•…\xa0".encode("cp1252")

log = logging.getLogger("askless.data")


def read_table(path: str | Path, options: ReadOptions = AUTOMATIC, name: str | None = None) -> pl.DataFrame:
    """Read CSV, TSV, JSON Lines, Parquet, xlsx or svmlight, or a folder of Parquet files.

    Cells of delimited files and workbooks are text, as typed, and null where blank; `settle_spelling` makes the one
    exception. `name` is what the user calls the file, if `path` is a temporary copy.
    """
    return read_both(path, options, name)[0]


def read_both(path: str | Path, options: ReadOptions, name: str | None = None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What `read_table` gives, and the same table with nothing respelt. They share the columns that are equal."""
    path = Path(path)
    with _blaming(name or str(path)):
        separator = None
        if path.is_dir():
            frame = concat_frames([_read_parquet(part) for part in scan_parts(path)])
        elif _starts_with(path, _PARQUET):
            frame = _read_parquet(path)
        else:
            frame, separator = _parse(_unpack(path), options, Path(name or path).suffixes)
        if frame.is_empty():
            raise InputError(f"The table is empty: it has no rows{' below its header' if frame.width else ''}.")
        return settle_spelling(_checked(frame), options, separator), frame


def read_parts(path: str | Path, options: ReadOptions = AUTOMATIC, rows: int = 100_000) -> Iterator[pl.DataFrame]:
    """A table in order, at most `rows` at a time. Parquet is never held whole, and so has no limit on rows."""
    path = Path(path)
    if not (path.is_dir() or _starts_with(path, _PARQUET)):
        yield from read_table(path, options).iter_slices(rows)
        return
    for part in scan_parts(path):
        with _blaming(str(part)):
            table = _scan_parquet(part)
            for start in range(0, table.select(pl.len()).collect().item(), rows):
                yield settle_spelling(_checked(as_frame(table.slice(start, rows))), options)


def scan_parts(folder: str | Path) -> list[Path]:
    """The Parquet files under a folder, in a fixed order where part-2 precedes part-10. A file is its own one part."""
    folder = Path(folder)
    if folder.is_file():
        return [folder]
    if not folder.is_dir():
        raise NotFoundError(f"There is no file or folder {folder}.")
    # Spark and its kin keep unfinished work under names that start with a dot or an underscore.
    parts = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".parquet", ".pq")
        and path.is_file()
        and not any(step.startswith((".", "_")) for step in path.relative_to(folder).parts)
    ]
    if not parts:
        raise NotFoundError(f"There are no Parquet files in the folder {folder}. Name a file in it instead.")
    return sorted(parts, key=lambda path: (re.sub("[0-9]+", lambda n: n[0].zfill(20), path.as_posix()), path))


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong."""
    try:
        yield
    except FileNotFoundError as error:
        raise NotFoundError(f"There is no file {name}.") from error
    except NotFoundError:
        raise
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except RecursionError as error:
        raise InputError(f"{name}: Its values are nested too deeply.") from error
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise InputError(f"{name}: It cannot be read, or is damaged or incomplete ({reason}).") from error


def _starts_with(path: Path, magic: bytes) -> bool:
    if not path.is_file():  # A pipe can be read only once.
        return False
    with path.open("rb") as file:
        return file.read(len(magic) + 1) in (magic + b"\x15", magic + b"\x00")


def _scan_parquet(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)


def _read_parquet(path: Path) -> pl.DataFrame:
    table = _scan_parquet(path)
    limits.check_shape(table.select(pl.len()).collect().item(), len(table.collect_schema()))
    return as_frame(table)


def _unpack(path: Path) -> bytes:
    limits.check_bytes(size := path.stat().st_size, size)
    data = path.read_bytes()
    if not data.startswith(_GZIP):
        return data
    unpacked = io.BytesIO()
    with gzip.open(io.BytesIO(data)) as file:
        while block := file.read(_BLOCK):
            unpacked.write(block)
            limits.check_bytes(unpacked.tell(), len(data))
    return unpacked.getvalue()


def _parse(data: bytes, options: ReadOptions, suffixes: list[str]) -> tuple[pl.DataFrame, str | None]:
    if data.startswith(_WORKBOOKS):
        return read_xlsx(data, options), None
    if data.startswith(_PARQUET) and data.endswith(_PARQUET):
        return as_frame(pl.read_parquet(data)), None
    data = _as_utf8(data, options.encoding)
    if data.count(b"\r", 0, _BLOCK) > 1.9 * data.count(b"\n", 0, _BLOCK):  # Lines that end in CR, or in CR CR LF.
        data = re.sub(b"\r+\n?", b"\n", data)
    start, endings = data[:100_000].lstrip(), {suffix.lower() for suffix in suffixes[-2:]}
    if re.match(rb'\[\s*(?:\{|"|\]\s*$)', start) and not endings & {".csv", ".tsv"}:
        return read_json_array(data), None
    if re.match(rb'\{\s*["}]', start) or endings & {".jsonl", ".ndjson", ".json"}:
        return concat_frames(list(read_json_lines(io.BytesIO(data))) or [pl.DataFrame()]), None
    if endings & {".svm", ".svmlight", ".libsvm"} or (not endings & {".csv", ".tsv"} and looks_like_svmlight(start)):
        return read_svmlight(data), None
    return read_delimited(data, options, tabs=".tsv" in endings)


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    if encoding is None and not _is_utf8(data):
        encoding = _likely_encoding(data)
    if encoding is not None:
        try:
            data = data.decode(encoding).encode()
        except LookupError as error:
            raise InputError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from error
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(f"Line {line:,} is not {encoding} text. Pass another --encoding.") from error
    return data.removeprefix(codecs.BOM_UTF8)


def _likely_encoding(data: bytes) -> str:
    """Nothing in a file names its code page, so that guess is never made in silence."""
    from charset_normalizer import from_bytes

    # Any table in UTF-16 has zero bytes. Symbols alone, such as currency signs, give the detector nothing to go on.
    wide, symbols = 0 in data, not data.translate(None, _WESTERN_SYMBOLS)
    matches = from_bytes(data, cp_isolation=_UNICODE * wide + _CODE_PAGES)
    if not (matches or symbols):
        raise InputError("It is not a table in a known format or encoding. If it is text, pass --encoding.")
    # Windows' Western code page is by far the commonest, and short Western text fits several others as well.
    western = symbols or any("cp1252" in match.could_be_from_charset for match in matches)
    encoding = "cp1252" if western else matches[0].encoding
    if encoding in _CODE_PAGES:
        log.warning(
            "The file is not Unicode, and is read as %s. If its letters come out wrong, save it as UTF-8 or pass "
            "--encoding, such as cp1250 for Central European text.",
            encoding,
        )
    return encoding


def _is_utf8(data: bytes) -> bool:
    """Checked a block at a time, so that the usual file is never copied. UTF-16 shows in its many zero bytes."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        if not data.isascii():
            for start in range(0, len(data), _BLOCK):
                decoder.decode(data[start : start + _BLOCK], final=start + _BLOCK >= len(data))
    except UnicodeDecodeError:
        return False
    return data.count(0, 0, 1000) <= len(data[:1000]) / 10


def _checked(frame: pl.DataFrame) -> pl.DataFrame:
    limits.check_shape(*frame.shape)
    for cells in frame:
        if cells.dtype == pl.String and (long := cells.str.len_bytes() > limits.CELL_BYTES).any():
            raise limits.long_cell(f"Row {long.arg_true()[0] + 1:,} of column {cells.name!r}")
    return frame
