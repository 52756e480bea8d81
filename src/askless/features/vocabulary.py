"""The words of a collection, and their TF-IDF weights."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from askless.compiled import kernel
from askless.features.words import Counts, map_counts, spell_buckets, stack_counts

BITS = 22
_MOST_WORDS = 1 << 18
_FEW_DOCUMENTS = 100


@kernel()
def _weigh(
    counts: NDArray[np.float32],
    buckets: NDArray[np.int32],
    rows: NDArray[np.int64],
    columns: NDArray[np.int32],
    idf: NDArray[np.float32],
) -> Counts:
    """In place: keep the known buckets, as columns, with TF-IDF weights and unit rows."""
    kept = read = 0
    for row in range(1, len(rows)):
        first, square = kept, 0.0
        for at in range(read, rows[row]):
            column = columns[buckets[at]] - 1
            if column >= 0:
                weight = (1 + np.log(counts[at])) * idf[column]
                buckets[kept], counts[kept] = column, weight
                square += weight * weight
                kept += 1
        length = np.sqrt(square)
        for at in range(first, kept):
            counts[at] /= length
        read, rows[row] = rows[row], kept
    return counts[:kept], buckets[:kept], rows


class Vocabulary:
    """The hash buckets that at least two documents use, or all of them when the documents are few."""

    def __init__(self, counts: list[Counts]) -> None:
        documents = sum(len(rows) - 1 for _, _, rows in counts)
        frequency = np.zeros(1 << BITS, np.int32)
        for _, buckets, _ in counts:
            np.add.at(frequency, buckets, np.int32(1))
        used = np.flatnonzero(frequency >= (2 if documents > _FEW_DOCUMENTS else 1))
        # Texts without a single word still get a column, as no model takes a matrix with none.
        used = used if len(used) else np.flatnonzero(frequency) if frequency.any() else np.zeros(1, np.int64)
        # Common words first, which keeps the weights that a model reads most often together in memory.
        self.buckets = used[np.argsort(-frequency[used], kind="stable")[:_MOST_WORDS]]
        self.idf = (1 + np.log((1 + documents) / (1 + frequency[self.buckets]))).astype(np.float32)

    def __len__(self) -> int:
        return len(self.buckets)

    def __getstate__(self) -> dict[str, Any]:
        """What travels to a cluster's workers: not the lookup table, which is large and quick to rebuild."""
        return {"buckets": self.buckets, "idf": self.idf}

    @cached_property
    def _columns(self) -> NDArray[np.int32]:
        """Each bucket's column plus one, or 0."""
        columns = np.zeros(1 << BITS, np.int32)
        columns[self.buckets] = np.arange(1, len(self) + 1)
        return columns

    def weigh(self, counts: Counts) -> Counts:
        """Turn one chunk of word counts, which this uses up, into TF-IDF rows with sorted columns."""
        weights, columns, rows = _weigh(*counts, self._columns, self.idf)
        chunk = sparse.csr_array((weights, columns, rows.astype(np.int32)), shape=(len(rows) - 1, len(self)))
        chunk.sort_indices()
        return chunk.data, chunk.indices, rows

    def transform(self, texts: pl.Series) -> sparse.csr_array:
        return stack_counts(list(map_counts(texts, BITS, self.weigh)), len(self))

    def spell(self, text: str) -> dict[int, str]:
        """The word behind each column that one document uses."""
        words = spell_buckets(text, BITS)
        columns = self._columns[list(words)].tolist()
        return {column - 1: word for column, word in zip(columns, words.values(), strict=True) if column}
