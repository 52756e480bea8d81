"""The columns of a stream, found out as their values arrive."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any, Self

import polars as pl

from askless.data import Column, Role, as_text
from askless.data.frames import SPARSE, name_key
from askless.data.roles import infer_column
from askless.data.spelling import mostly
from askless.errors import InputError
from askless.features.numbers import number_features
from askless.features.online.cells import encode, encode_item
from askless.features.online.rows import Rows

MOST_COLUMNS = 2000
"""Columns that first appear after this many are left out."""
_LOOKS = (1, 16, 256)
"""A column's role is guessed from its first value, again from its first 16, and for good from its first 256."""
_SAMPLE_CHARACTERS = 200
_UNGUESSED = "ignore", "id", "constant", "text", "category"
"""Given one of these roles, a column has nothing left to find out, as a number has its spelling."""
_CELLS_AT_ONCE = 1 << 22
_key_of = lru_cache(2 * MOST_COLUMNS)(name_key)


class Schema:
    """Turns frames into `Rows`. Columns may come and go, and are matched whatever their letter case and spacing."""

    def __init__(self, chosen: Mapping[str, Role]) -> None:
        self.chosen = {name: Column(name, role).role for name, role in chosen.items()}
        self.columns: dict[str, Column] = {}
        self.slots = 0
        """How many slots for numbers have been handed out. None is used twice, since stored rows refer to them."""
        self.changes = 0
        """How often a column has gained or changed a role."""
        self._first_slot: dict[str, int] = {}
        self._samples: dict[str, list[str]] = {}
        self._chosen = {name_key(name): role for name, role in self.chosen.items()}

    @property
    def live_slots(self) -> list[int]:
        return [
            self._first_slot[key] + part
            for key, column in self.columns.items()
            for part in range(len(number_features([column])))
        ]

    @property
    def has_words(self) -> bool:
        return any(column.role in ("text", "sparse") for column in self.columns.values())

    @property
    def unmet(self) -> list[str]:
        met = {*self.columns, *(key.partition(".")[0] for key in self.columns)}
        return [name for name in self.chosen if name_key(name) not in met]

    def read(self, frame: pl.DataFrame) -> Iterator[Rows]:
        """The frame's rows in order, learning roles on the way. Use each chunk before asking for the next."""
        for batch in _batches(frame):
            arrivals = self._arrivals(batch)
            looks: dict[int, list[tuple[str, int]]] = {0: []}
            for key, (_, places, _) in arrivals.items():
                known = len(self._samples.get(key, ()))
                for count in _LOOKS:
                    if known < count <= known + len(places):
                        looks.setdefault(places[count - known - 1], []).append((key, count))
            for first, last in pairwise([*sorted(looks), len(batch)]):
                for key, (_, places, texts) in arrivals.items():
                    if arrived := texts[bisect_left(places, first) : bisect_left(places, last)]:
                        self._samples.setdefault(key, []).extend(arrived)
                for key, count in sorted(looks[first]):
                    self._look(key, arrivals[key][0], count)
                self._samples = {key: sample for key, sample in self._samples.items() if self._unsettled(key)}
                yield from self.peek(batch.slice(first, last - first))

    def peek(self, frame: pl.DataFrame) -> Iterator[Rows]:
        """The frame's rows by the roles as they stand, changing nothing."""
        cells = _by_key(frame)
        used = [key for key, column in self.columns.items() if column.used and key in cells]
        for batch in _batches(frame):
            cells = cells if len(batch) == len(frame) else _by_key(batch)
            yield from encode(batch, [(self.columns[key], cells[key], self._first_slot[key]) for key in used])

    def plain(self, item: Any) -> Rows | None:
        """One item's row, if it is a text or a dict that holds only plain values of columns whose roles are settled."""
        fields, cells = {"text": item} if type(item) is str else item, {}
        if type(fields) is not dict:
            return None
        for name, cell in fields.items():
            if cell is None:
                continue
            column = self.columns.get(key := _key_of(name)) if type(name) is str else None
            if column is None or key in self._samples or key in cells:
                return None
            if not (type(cell) in (str, int) or (type(cell) is float and column.role == "number")):
                return None
            cells[key] = cell
        used = [key for key, column in self.columns.items() if key in cells and column.used]
        try:
            return encode_item([(self.columns[key], cells[key], self._first_slot[key]) for key in used])
        except UnicodeError:
            return None

    def _given(self, key: str) -> Role | None:
        """A nested field follows the choice made for the object that holds it."""
        return self._chosen.get(key) or self._chosen.get(key.partition(".")[0])

    def _unsettled(self, key: str) -> bool:
        return key in self.columns and key in self._samples and len(self._samples[key]) < _LOOKS[-1]

    def _arrivals(self, frame: pl.DataFrame) -> dict[str, tuple[pl.Series, list[int], list[str]]]:
        """For each column whose role is still open: its cells, and the places and texts of the first filled ones."""
        arrivals = {}
        for key, cells in _by_key(frame).items():
            if key in self._samples or (key not in self.columns and len(self.columns) < MOST_COLUMNS):
                wanted = 1 if self._given(key) in _UNGUESSED else _LOOKS[-1] - len(self._samples.get(key, ()))
                places, texts = _first_filled(cells, wanted)
                arrivals[key] = cells, places, texts
        return arrivals

    def _look(self, key: str, cells: pl.Series, count: int) -> None:
        if key not in self.columns and len(self.columns) >= MOST_COLUMNS:
            return
        role, before = self._given(key), self.columns.get(key)
        name = before.name if before else cells.name.strip()
        if role in _UNGUESSED or cells.dtype == SPARSE:
            column = Column(name, role or "sparse", "as you asked" if role else "numbered features")
            del self._samples[key]
        else:
            column = _guess(name, self._samples[key][:count], role)
        if before is None or before.role != column.role:
            self._first_slot[key] = self.slots
            self.slots += len(number_features([column]))
            self.changes += 1
        self.columns[key] = column

    def state(self) -> dict[str, Any]:
        return {
            "chosen": self.chosen,
            "columns": [[column.to_dict(), self._first_slot[key]] for key, column in self.columns.items()],
            "slots": self.slots,
            "samples": self._samples,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        schema = cls(state["chosen"])
        schema.slots = int(state["slots"])
        for fields, slot in state["columns"]:
            column = Column.from_dict(fields)
            schema.columns[name_key(column.name)], schema._first_slot[name_key(column.name)] = column, int(slot)
        schema._samples = {key: [str(cell) for cell in sample] for key, sample in state["samples"].items()}
        slots_fit = 0 <= schema.slots <= 12 * MOST_COLUMNS and all(0 <= at < schema.slots for at in schema.live_slots)
        if not slots_fit or not all(map(schema._unsettled, schema._samples)):
            raise ValueError("the columns do not fit together")
        return schema


def _batches(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return frame.iter_slices(1 + _CELLS_AT_ONCE // (frame.width + 32))


def _by_key(frame: pl.DataFrame) -> dict[str, pl.Series]:
    """Each column by its name's key. Items that spell one name in two ways get one column."""
    columns: dict[str, pl.Series] = {}
    for cells in sorted(frame.get_columns(), key=lambda cells: cells.name):
        key = _key_of(cells.name)
        if key in columns:
            first = as_text(columns[key])
            cells = first.zip_with(first.str.len_bytes().fill_null(0) > 0, as_text(cells))
        columns[key] = cells
    return columns


def _first_filled(cells: pl.Series, most: int) -> tuple[list[int], list[str]]:
    """The places and the texts of a column's first cells that are not blank."""
    if cells.dtype == SPARSE:
        return [0], ["sparse"]
    places: list[int] = []
    texts: list[str] = []
    for first in range(0, len(cells), _LOOKS[-1]):
        part = cells.slice(first, _LOOKS[-1])
        for place, text in enumerate(as_text(part).to_list() if part.null_count() < len(part) else (), first):
            if text:
                places.append(place)
                texts.append(text[:_SAMPLE_CHARACTERS])
        if len(places) >= most:
            break
    return places[:most], texts[:most]


def _guess(name: str, sample: list[str], role: Role | None) -> Column:
    """As for a file, but a column that has not varied yet may still do so, and codes that have not recurred may."""
    if role or len(set(sample)) > 1:
        with suppress(InputError):
            column = infer_column(pl.Series(name, sample), role)
            if column.used or (column.role == "id" and mostly(sample, "number")):
                return column
    if role is None:
        longest = max(sample, key=len)
        prose = name_key(name).endswith("text") or len(longest.split()) > 3 or len(longest.encode()) > 80
        role = "date" if mostly(sample, "date") else "number" if mostly(sample, "number") else None
        role = role or ("text" if prose else "category")
    return Column(name, role, "going by the values so far")
