"""Users' matrices and rows, as the one layout that the kernels are compiled for: int32 indices and float64 values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from askless.errors import InputError
from askless.stream.model import Floats, Indices

BLOCK = 2**17
"""Values converted at a time, so that a large matrix of another type is never copied whole."""
MOST_FEATURES = 2**28

_INT32, _FLOAT64 = np.dtype(np.int32), np.dtype(np.float64)
_CSR = sparse.csr_matrix, sparse.csr_array


def check_structure(X: Any) -> None:
    """Refuse a damaged sparse matrix before SciPy's own converters, which trust it, get to see it."""
    if not sparse.issparse(X):
        return
    try:
        if X.format == "csr":  # Its indices are checked by the kernels, as they read them.
            ends = X.indptr
            fits = ends.dtype.kind in "iu" and len(ends) == (X.shape[0] if X.ndim == 2 else 1) + 1 and ends[0] == 0
            fits = fits and ends[-1] <= min(len(X.indices), len(X.data))
            if not (fits and (ends[1:] >= ends[:-1]).all()):
                raise ValueError("its row pointers do not fit its entries")
        elif X.format in ("csc", "bsr"):
            X.check_format()
            if (X.indptr[1:] < X.indptr[:-1]).any():  # SciPy skips this when the last pointer is 0.
                raise ValueError("its pointers run backwards")
        elif X.format == "coo":
            sparse.coo_array((X.data, X.coords), X.shape)
        elif X.format == "dia":
            sparse.dia_array((X.data, X.offsets), X.shape)
        elif X.format == "lil" and (len(X.rows) != X.shape[0] or list(map(len, X.rows)) != list(map(len, X.data))):
            raise ValueError("its rows do not fit its entries")
    except (ArithmeticError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"The sparse matrix is damaged: {error}.") from error


def _narrow(indices: NDArray[Any]) -> Indices:
    """A copy as int32, in which whatever was out of range stays so."""
    if indices.dtype == _INT32:
        return indices.copy()
    if indices.dtype.kind not in "iu" and indices.size:
        raise InputError("Column indices must be whole numbers.")
    return np.minimum(indices.astype(np.uint64), MOST_FEATURES).astype(np.int32)


def is_ready(X: Any) -> bool:
    """Whether this is a CSR matrix, with rows and columns, that the kernels can read as it is."""
    if not isinstance(X, _CSR) or X.ndim != 2 or 0 in X.shape:
        return False
    indices, values = X.indices, X.data
    return bool(indices.dtype == _INT32 and values.dtype == _FLOAT64 and indices.flags.carray and values.flags.carray)


def blocks(X: Any) -> Iterator[tuple[slice, NDArray[np.int64], Indices, Floats]]:
    """Runs of rows of a checked array or CSR matrix: which rows, and their pointers, indices and values."""
    n, d = X.shape
    if not sparse.issparse(X):
        step = min(max(BLOCK // d, 1), n)
        pointers, columns = np.arange(step + 1, dtype=np.int64) * d, np.tile(np.arange(d, dtype=np.int32), step)
        for start in range(0, n, step):
            part = np.require(X[start : start + step], np.float64, ["C", "ALIGNED", "WRITEABLE", "ENSUREARRAY"])
            yield slice(start, start + step), pointers[: len(part) + 1], columns, part.ravel()
        return
    ends, start = X.indptr.astype(np.int64), 0
    if is_ready(X):
        yield slice(None), ends, X.indices, X.data
        return
    while start < n:
        stop = max(int(np.searchsorted(ends, ends[start] + BLOCK, "right")) - 1, start + 1)
        entries = slice(ends[start], ends[stop])
        pointers = ends[start : stop + 1] - ends[start]
        yield slice(start, stop), pointers, _narrow(X.indices[entries]), X.data[entries].astype(np.float64)
        start = stop


def one_row(x: Any) -> tuple[Indices, Floats, int | None]:
    """A copy of one row's indices and values, and its width if it has one. This runs for every item of a live feed."""
    if isinstance(x, _CSR):
        shape, indices, values = x.shape, x.indices, x.data
        if len(shape) > 1 and shape[0] != 1:
            raise InputError(f"Give one row at a time, not {shape[0]}. For many, use partial_fit.")
        if len(x.indptr) != 2 or x.indptr.item(1) != len(values):
            check_structure(x)
            size = x.indptr.item(-1)
            indices, values = indices[:size], values[:size]
        width = shape[-1]
    elif type(x) is tuple and len(x) == 2 and not np.isscalar(x[0]):
        indices, values, width = np.asarray(x[0]), np.asarray(x[1]), None
    elif sparse.issparse(x):
        check_structure(x)
        return one_row(x.tocsr())
    else:
        values = np.asarray(x)
        if values.ndim == 2 and len(values) == 1:
            values = values[0]
        indices, width = np.arange(values.size, dtype=np.int32), values.size
    if values.ndim != 1 or indices.shape != values.shape:
        raise InputError("Give one row: a vector, a sparse row, or indices and values of one length.")
    if values.dtype == _FLOAT64:
        return _narrow(indices), values.copy(), width
    try:
        return (
            _narrow(indices),
            values.astype(np.float64, casting="unsafe" if values.dtype == "O" else "same_kind"),
            width,
        )
    except (TypeError, ValueError) as error:
        raise InputError("A row must hold real numbers. For raw items, use LiveStream or a Featurizer.") from error
