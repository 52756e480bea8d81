"""Columns of text to hashed word counts, on every core."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from askless.features import tokens
from askless.features.alphabet import ALPHABET
from askless.threads import in_order

Result = TypeVar("Result")
Counts = tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int64]]
"""The data, indices and row pointers of a CSR matrix."""

_CHUNK_BYTES = 1 << 20


@cache
def _tables() -> tuple[tokens.Hashes, tokens.Table, tokens.Table]:
    return tokens.shortcuts(ALPHABET.starts, ALPHABET.pieces), ALPHABET.starts, ALPHABET.pieces


def count_bytes(text: bytes, offsets: NDArray[np.int64], bits: int) -> Counts:
    """Word counts in `2**bits` buckets for documents that lie end to end in UTF-8."""
    while True:
        unknown, *counts = tokens.count_documents(np.frombuffer(text, np.uint8), offsets, *_tables(), bits)
        if not unknown:
            return counts[0], counts[1], counts[2]  # type: ignore[return-value]
        ALPHABET.describe(unknown)


def count_text(text: str, bits: int) -> Counts:
    encoded = text.encode()
    return count_bytes(encoded, np.array([0, len(encoded)], np.int64), bits)


def map_counts(texts: pl.Series, bits: int, finish: Callable[[Counts], Result]) -> Iterator[Result]:
    """Count words a chunk of rows at a time, and give each chunk to `finish` while it is still in the cache.

    Results come in row order.
    """
    if len(texts) == 1:  # Polars' queries would cost many times as much as the counting.
        yield finish(count_text(texts[0] or "", bits))
        return
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(texts.str.len_bytes().fill_null(0).to_numpy(), out=offsets[1:])
    cuts = np.unique([0, *np.searchsorted(offsets, np.arange(_CHUNK_BYTES, offsets[-1], _CHUNK_BYTES)), len(texts)])

    def work(span: tuple[int, int]) -> Result:
        first, last = span
        joined = texts.slice(first, last - first).str.join("").cast(pl.Binary).item()
        return finish(count_bytes(joined, offsets[first : last + 1] - offsets[first], bits))

    yield from in_order(work, list(pairwise(cuts.tolist())))


def stack_counts(chunks: list[Counts], width: int) -> sparse.csr_array:
    if not chunks:
        return sparse.csr_array((0, width), dtype=np.float32)
    data, indices, pointers = zip(*chunks, strict=True)
    rows = np.concatenate([[0], *map(np.diff, pointers)]).cumsum()
    # Much of scikit-learn takes 32-bit indices only.
    rows = rows.astype(np.int32) if rows[-1] < 2**31 else rows
    return sparse.csr_array((np.concatenate(data), np.concatenate(indices), rows), shape=(len(rows) - 1, width))


def hash_words(texts: pl.Series, bits: int = 20) -> sparse.csr_array:
    """How often each document uses each of `2**bits` hash buckets. A row's columns are in order of first use."""
    return stack_counts(list(map_counts(texts, bits, lambda counts: counts)), 1 << bits)


def spell_buckets(text: str, bits: int) -> dict[int, str]:
    """The word behind each bucket of one document, as it is first written there."""
    encoded = text.encode()
    found = np.empty(tokens.MOST_TOKENS_A_BYTE * len(encoded) + 4, np.uint64)
    spans = np.empty((len(found), 2), np.uint64)
    source = np.frombuffer(encoded, np.uint8), np.uint64(0), np.uint64(len(encoded))
    while (count := tokens.scan(*source, *_tables(), found, spans)) < 0:
        ALPHABET.describe(-count)
    written = np.flatnonzero(spans[:count, 1] > spans[:count, 0])
    buckets = tokens.bucket(found[written], bits)
    firsts = np.sort(np.unique(buckets, return_index=True)[1])
    places = zip(buckets[firsts].tolist(), spans[written[firsts]].tolist(), strict=True)
    return {bucket: encoded[start:stop].decode() for bucket, (start, stop) in places}


def join_text(columns: list[pl.Series]) -> pl.Series:
    """Several text columns as one. A word means the same in a title as in a body, so they share their features."""
    if len(columns) == 1:
        return columns[0]
    return pl.select(pl.concat_str(columns, separator="\n", ignore_nulls=True)).to_series()
