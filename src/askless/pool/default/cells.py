"""What the unlabelled pool says about a table's columns: how values are spread, and which are unusual."""

import numpy as np
from numpy.typing import NDArray

from askless.compiled import kernel
from askless.pool.default.encoded import Cells
from askless.threads import in_order, spans

Singles = NDArray[np.float32]

_STEPS = 256
_STRIP = 64
_BY_RANK = 0.5
"""A number's step follows its rank for this share, and for the rest its size, so that both crowds and tails show."""


class CellScale:
    """Turns numbers into steps, and measures each row's rarity: the sum of its values' surprisals."""

    def __init__(self, numbers: Singles, categories: NDArray[np.int32]) -> None:
        gaps = np.isnan(numbers)
        self.numeric = numbers.shape[1]
        self._gappy = np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0))
        self._edges = np.full((self.numeric, _STEPS), np.inf, np.float32)
        self._typical = np.zeros(self.numeric, np.float32)

        def fit(span: slice) -> None:
            for at, column in enumerate(np.sort(numbers[:, span].T), span.start):
                if len(known := column[~np.isnan(column)]):
                    self._edges[at, :-1], self._typical[at] = _edges(known), known[len(known) // 2]

        list(in_order(fit, spans(self.numeric, 16)))
        cells = self._cells(numbers, categories)

        counts = [np.bincount(column + 1, minlength=_STEPS + 1) for column in cells.T]
        for at in range(self.numeric):
            counts[at] = np.minimum(counts[at].cumsum(), counts[at][::-1].cumsum()[::-1])
        self._starts = np.cumsum([0, *map(len, counts)])
        self._surprisal = -np.log(np.concatenate([[], *counts]) + 1).astype(np.float32)
        rarity = _rarity(cells, self._surprisal, self._starts)
        self._centre, self._spread = rarity.mean(), max(rarity.std(), np.float32(0.1))

        numeric = cells[:, : self.numeric].var(axis=0, dtype=np.float32).sum() / (_STEPS - 1) ** 2
        mismatches = sum(1 - ((count / len(cells)) ** 2).sum() for count in counts[self.numeric :])
        self.variance = float(numeric), float(mismatches)
        """Of the steps as shares of their range, and the categories on which two random rows differ."""

    def encode(self, numbers: Singles, categories: NDArray[np.int32]) -> tuple[Cells, Singles]:
        cells = self._cells(numbers, categories)
        return cells, (_rarity(cells, self._surprisal, self._starts) - self._centre) / self._spread

    def _cells(self, numbers: Singles, categories: NDArray[np.int32]) -> Cells:
        """A missing number takes the median's step, and is marked in a category of its own."""
        steps = _steps(
            numbers if numbers.flags.f_contiguous else np.ascontiguousarray(numbers), self._edges, self._typical
        )
        return np.hstack([steps, np.isnan(numbers[:, self._gappy]), categories], dtype=np.int16)


def _edges(known: Singles) -> Singles:
    """For each step but the first, the value at which it begins. `known` is in order."""
    first = np.flatnonzero(np.concatenate([[True], known[1:] != known[:-1]]))
    values, counts = known[first].astype(np.float64), np.diff(first, append=len(known))
    if len(values) == 1:
        return np.full(_STEPS - 1, np.inf, np.float32)
    rank, size = first + counts / 2, np.arcsinh((values - known.mean(dtype=np.float64)) / known.std(dtype=np.float64))
    place = _BY_RANK * (rank - rank[0]) / np.ptp(rank) + (1 - _BY_RANK) * (size - size[0]) / np.ptp(size)
    edges = np.interp((np.arange(1, _STEPS) - 0.5) / (_STEPS - 1), place, values).astype(np.float32)
    return np.asarray(np.maximum(edges, np.nextafter(known[0], np.float32(np.inf))))


@kernel()
def _steps(numbers: Singles, edges: Singles, typical: Singles) -> Cells:
    """A binary search, for a strip of one column at a time, so that no comparison waits for the one before it."""
    steps, values, found = np.empty(numbers.shape, np.int16), np.empty(_STRIP, np.float32), np.empty(_STRIP, np.uint32)
    for first in range(0, len(numbers), _STRIP):
        count = min(_STRIP, len(numbers) - first)
        for j in range(numbers.shape[1]):
            for i in range(count):
                value = numbers[np.uint64(first + i), j]
                values[i], found[i] = typical[j] if np.isnan(value) else value, 0
            for bit in range(7, -1, -1):
                half = np.uint32(1 << bit)
                line = edges[j, half - 1 :]
                for i in range(count):
                    found[i] += half * np.uint32(values[i] >= line[found[i]])
            for i in range(count):
                steps[np.uint64(first + i), j] = found[i]
    return steps


@kernel()
def _rarity(cells: Cells, surprisal: Singles, starts: NDArray[np.int64]) -> Singles:
    rarity = np.zeros(len(cells), np.float32)
    for i in range(cells.shape[0]):
        for j in range(cells.shape[1]):
            at = starts[j] + cells[i, j] + 1
            # A code that the sample never held has a count of 0, and so adds 0.
            if starts[j] <= at < starts[j + 1]:
                rarity[i] += surprisal[at]
    return rarity
