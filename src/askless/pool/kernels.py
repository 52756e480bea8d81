"""Compiled passes over a matrix. A row's result never depends on the rows around it, as it can with BLAS."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from askless.compiled import kernel
from askless.errors import InputError
from askless.machine import squared_length
from askless.pool.containers import NO_ROWS, Floats, Matrix, Positions
from askless.threads import in_order, spans

Array = NDArray[Any]
FIXED_POINT = 2.0**30
SHORTEST = 1e-30
"""A row shorter than this is not stretched to length 1."""
_ROWS_AT_ONCE = 128


def products(matrix: Matrix, weights: Floats, which: Positions | None = None) -> Floats:
    """`weights @ matrix[which].T`: one pass over the rows serves every row of weights."""
    if weights.shape[1] != matrix.shape[1]:
        raise InputError(f"These items have {matrix.shape[1]} features, but the pool has {weights.shape[1]}.")
    out = np.empty((len(weights), matrix.shape[0] if which is None else len(which)))
    if sparse.issparse(matrix):
        matrix = matrix if which is None else matrix[which]
        _sparse_products(matrix.data, matrix.indices, matrix.indptr, np.ascontiguousarray(weights), out)
    else:
        _dense_products(
            np.ascontiguousarray(matrix), np.ascontiguousarray(weights), NO_ROWS if which is None else which, out
        )
    return out


@kernel(fastmath={"reassoc", "contract"})
def _dense_products(matrix: Array, weights: Floats, which: Positions, out: Floats) -> None:
    """Takes no view of a row, because counting the references to one would cost half as much again."""
    for i in range(out.shape[1]):
        row = np.uint64(which[i] if len(which) else i)
        for m in range(len(weights)):
            total = 0.0
            for j in range(matrix.shape[1]):
                total += matrix[row, j] * weights[m, j]
            out[m, i] = total


@kernel()
def _sparse_products(data: Array, indices: Array, indptr: Array, weights: Floats, out: Floats) -> None:
    for i in range(len(indptr) - 1):
        for m in range(len(weights)):
            total = 0.0
            for k in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
                total += data[k] * weights[m, np.uint64(indices[k])]
            out[m, i] = total


def times(rows: Any, dense: Array) -> NDArray[np.float32]:
    """A CSR matrix times a dense one, in single precision. SciPy's own product does not use wide vectors."""
    out = np.zeros((rows.shape[0], dense.shape[1]), np.float32)
    data, columns, ends = csr_parts(rows)
    lines, dense = np.arange(len(dense), dtype=np.int32), np.ascontiguousarray(dense, np.float32)
    list(
        in_order(lambda span: _times(data, columns, ends[span.start :], lines, dense, out[span]), spans(len(out), 4096))
    )
    return out


def inner_products(left: Any, right: Any) -> NDArray[np.float32]:
    """`left @ right.T` for CSR matrices, as an array.

    Texts share their commonest words, which makes a sparse product quadratic in slow steps. Here a few rows of `right`
    at a time are laid out densely, over just the columns that they use.
    """
    out, (data, columns, ends) = np.empty((left.shape[0], right.shape[0]), np.float32), csr_parts(right)
    parts, lines = csr_parts(left), np.zeros(right.shape[1], np.int32)
    for first in range(0, right.shape[0], _ROWS_AT_ONCE):
        edges = ends[first : first + _ROWS_AT_ONCE + 1]
        used, block = columns[edges[0] : edges[-1]], np.zeros((len(out), _ROWS_AT_ONCE), np.float32)
        _times(*parts, lines, _as_columns(data, columns, edges, lines), block)
        out[:, first : first + _ROWS_AT_ONCE], lines[used] = block[:, : len(edges) - 1], 0
    return out


def csr_parts(rows: Any) -> tuple[Array, Array, Array]:
    """The one form of a CSR matrix that the kernels on texts are compiled for."""
    return np.asarray(rows.data, np.float32), np.asarray(rows.indices, np.int32), np.asarray(rows.indptr, np.int64)


def weighed_rows(rows: Any, weights: NDArray[np.float32]) -> Any:
    """A CSR matrix with each column times its weight, and then each row at length 1. It shares the indices."""
    data, columns, ends = csr_parts(rows)
    return sparse.csr_array((_weighed(data, columns, ends, weights), rows.indices, rows.indptr), shape=rows.shape)


@kernel()
def _weighed(data: Array, columns: Array, ends: Array, weights: Array) -> Array:
    out = np.empty(len(data), np.float32)
    for row in range(len(ends) - 1):
        first, last = np.uint64(ends[row]), np.uint64(ends[row + 1])
        for at in range(first, last):
            out[at] = data[at] * weights[np.uint32(columns[at])]
        scale = 1 / max(np.sqrt(squared_length(out[first:last])), SHORTEST)
        for at in range(first, last):
            out[at] *= scale
    return out


@kernel()
def _as_columns(data: Array, columns: Array, edges: Array, lines: Array) -> Array:
    """A line for each column that these rows use, noted in `lines`. Line 0 is all zero, and stands for the others."""
    count = 1
    for column in columns[edges[0] : edges[-1]]:
        if lines[column] == 0:
            lines[column], count = count, count + 1
    dense = np.zeros((count, _ROWS_AT_ONCE), np.float32)
    for row in range(len(edges) - 1):
        for at in range(edges[row], edges[row + 1]):
            dense[lines[columns[at]], row] += data[at]
    return dense


@kernel(lean=True)
def _times(data: Array, columns: Array, ends: Array, lines: Array, dense: Array, out: Array) -> None:
    for row in range(len(out)):
        sums, first, last = out[row], np.uint64(ends[row]), np.uint64(ends[row + 1])
        for at in range(first, last):
            value, line = data[at], dense[np.uint32(lines[np.uint32(columns[at])])]
            for k in range(len(sums)):
                sums[k] += value * line[k]


def unit_rows(matrix: Matrix) -> Matrix:
    """A float64 copy with rows of length 1. Missing values count as 0, and an empty row stays empty."""
    rows = matrix.astype(np.float64)
    if sparse.issparse(rows):
        _normalise(rows.data, rows.indptr.astype(np.int64))
    else:
        _normalise(rows.reshape(-1), np.arange(len(rows) + 1) * rows.shape[1])
    return rows


@kernel()
def _normalise(data: Floats, indptr: NDArray[np.int64]) -> None:
    for i in range(len(indptr) - 1):
        row, total = data[indptr[i] : indptr[i + 1]], 0.0
        for k in range(len(row)):
            if np.isnan(row[k]):
                row[k] = 0.0
            total += row[k] * row[k]
        if total > 0:
            row *= 1 / np.sqrt(total)


def direction_sum(matrix: Matrix) -> Any:
    """The sum of the unit rows, as one sparse row of fixed-point integers, which add up the same in any order."""
    rows = unit_rows(matrix)
    values = rows.data if sparse.issparse(rows) else rows
    np.rint(np.multiply(values, FIXED_POINT, out=values), out=values)
    return sparse.csr_array(np.asarray(rows.sum(axis=0)).astype(np.int64).reshape(1, -1))


def cosines(left: Matrix, right: Matrix) -> Floats:
    similarity = unit_rows(left) @ unit_rows(right).T
    return np.asarray(similarity.toarray() if sparse.issparse(similarity) else similarity)
