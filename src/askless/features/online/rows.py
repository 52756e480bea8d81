"""Items as runs of codes and values, before any scaling or weighting."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

BITS = 18
BUCKETS = 1 << BITS
WORDS, GIVEN, CATEGORIES, NUMBERS = 0, BUCKETS, 2 * BUCKETS, 3 * BUCKETS
"""Where each kind of code starts: a word's bucket with its count, an svmlight feature with its value, a category's
bucket with a 1, and a number's slot with the number. What is missing has no code."""

Codes = NDArray[np.int32]
Values = NDArray[np.float32]
Row = tuple[Codes, Values]


class Rows(NamedTuple):
    """Row `i` is `codes[ends[i] : ends[i + 1]]`, and the same run of `values`. A row's words come last."""

    values: Values
    codes: Codes
    ends: NDArray[np.int64]

    @property
    def size(self) -> int:
        return len(self.ends) - 1

    def row(self, at: int) -> Row:
        """A copy, so that a row that waits for its label does not hold on to its whole batch."""
        entries = slice(self.ends.item(at), self.ends.item(at + 1))
        return self.codes[entries].copy(), self.values[entries].copy()

    def beside(self, other: "Rows") -> "Rows":
        """Each row followed by the same row of `other`."""
        if not len(self.codes):
            return other
        if not len(other.codes):
            return self
        places = np.repeat(self.ends[1:], np.diff(other.ends))
        values, codes = np.insert(self.values, places, other.values), np.insert(self.codes, places, other.codes)
        return Rows(values, codes, self.ends + other.ends)

    def slice(self, first: int, last: int) -> "Rows":
        entries = slice(self.ends[first], self.ends[last])
        return Rows(self.values[entries], self.codes[entries], self.ends[first : last + 1] - self.ends[first])

    @classmethod
    def stack(cls, rows: Sequence[Row]) -> Self:
        codes = np.concatenate([np.empty(0, np.int32), *(codes for codes, _ in rows)])
        values = np.concatenate([np.empty(0, np.float32), *(values for _, values in rows)])
        return cls(values, codes, np.cumsum([0, *(len(codes) for codes, _ in rows)], dtype=np.int64))

    def arrays(self, name: str) -> dict[str, NDArray[Any]]:
        return {f"{name}.{part}": array for part, array in self._asdict().items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], name: str, slots: int) -> Self:
        """What `arrays` gave, checked so that a kernel can trust it."""
        values = stored(arrays, f"{name}.values", np.float32, -1)
        codes = stored(arrays, f"{name}.codes", np.int32, len(values), within=(0, NUMBERS + slots - 1))
        ends = stored(arrays, f"{name}.ends", np.int64, -1, within=(0, len(codes)))
        if ends[0] != 0 or ends[-1] != len(codes) or (np.diff(ends) < 0).any() or (values[codes < GIVEN] < 1).any():
            raise ValueError(f"the rows of {name} do not fit together")
        return cls(values, codes, ends)


def stored(
    arrays: Mapping[str, NDArray[Any]],
    name: str,
    dtype: type,
    *shape: int,
    within: tuple[float, float] = (-1e100, 1e100),
) -> NDArray[Any]:
    """One array from a model file, if it has this type, this shape (-1 is any length) and values in this range."""
    array = arrays[name]
    fits = array.ndim == len(shape) and all(size in (-1, got) for size, got in zip(shape, array.shape, strict=True))
    if not fits or array.dtype != dtype:
        raise ValueError(f"{name} has the wrong shape or type")
    if array.size and not within[0] <= array.min().item() <= array.max().item() <= within[1]:
        raise ValueError(f"{name} holds a value out of range")
    return np.require(array, requirements=["C", "A", "W"])
