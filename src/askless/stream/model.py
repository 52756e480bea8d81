"""The second-order linear model that every sampler shares: measure a row against it, and add a row to it.

`table` has a row for each feature and a last one for the intercept. It holds the feature's variance and then its
weight for each class, so that one cache line serves both. Two classes share one weight. `cov` is the full covariance
S, the inverse of the paper's A, or is empty in the diagonal form.

A row is its `indices` and `values`, in any order, with repeats to be summed. Nothing about it is taken on trust.
"""

import math

import numpy as np
from numpy.typing import NDArray

from askless.compiled import kernel, uniform
from askless.errors import InputError
from askless.machine import LANES, load, load_pairs, prefetch, spread, survey, total

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Marks = NDArray[np.uint16]

_AHEAD = np.uint64(768)


def new_marks(n_features: int) -> Marks:
    """Scratch space for `_has_repeats`: a power of two of slots, then the stamp last used."""
    return np.zeros(2 ** min(n_features.bit_length(), 20) + 1, np.uint16)


@kernel()
def blank(table: Floats, prior: float) -> None:
    """Set every variance to `prior` and every weight to 0."""
    if table.shape[1] == 2:  # A constant width lets the compiler use wide stores.
        pairs = table.ravel()
        for j in range(len(table)):
            pairs[2 * j], pairs[2 * j + 1] = prior, 0.0
        return
    for j in range(len(table)):
        for k in range(table.shape[1]):
            table[j, k] = 0.0 if k else prior


@kernel()
def _first_places(indices: Indices) -> tuple[NDArray[np.int64], bool]:
    """For each entry, where its index first comes; and whether any index comes twice."""
    size = 4 * len(indices)
    places, repeated = np.empty(len(indices) + size, np.int64), False
    slots = places[len(indices) :]
    for slot in range(size):
        slots[slot] = -1
    for i in range(len(indices)):
        slot = int(uniform(0, np.int64(indices[i])) * size)  # type: ignore[arg-type]
        while slots[slot] >= 0 and indices[slots[slot]] != indices[i]:
            slot = (slot + 1) % size
        if slots[slot] < 0:
            slots[slot] = i
        places[i] = slots[slot]
        repeated |= places[i] != i
    return places, repeated


@kernel()
def unit_row(n_features: int, bias: float, indices: Indices, values: Floats) -> tuple[Indices, Floats]:
    """The row with its intercept, without repeats or zeros, scaled to length 1. It is empty if it was all zero."""
    n, largest, ascending = min(len(indices), len(values)), bias, True
    columns, x = np.empty(n + 1, np.int32), np.empty(n + 1)
    for i in range(n):
        if not 0 <= indices[i] < n_features:
            raise InputError("A row has a column index outside the matrix.")
        if not math.isfinite(values[i]):
            raise InputError("A row contains NaN or infinity. Fill or drop missing values first.")
        columns[i], x[i], largest = indices[i], values[i], max(largest, abs(values[i]))
        ascending &= i == 0 or indices[i - 1] < indices[i]
    columns[n], x[n] = n_features, bias
    if largest > 0 and not 1e-100 < largest < 1e100:  # The squares would overflow or vanish.
        for i in range(n + 1):
            x[i] /= largest
    if not ascending:
        places = _first_places(indices)[0]
        for i in range(n):
            if places[i] != i:
                x[places[i]], x[i] = x[places[i]] + x[i], 0.0
    kept, squares = 0, 0.0
    for i in range(n + 1):
        square = x[i] * x[i]
        columns[kept], x[kept] = columns[i], x[i]
        kept += square != 0
        squares += square
    scale = 1 / math.sqrt(squares)
    for i in range(kept):
        x[i] *= scale
    return columns[:kept], x[:kept]


@kernel()
def _project(table: Floats, cov: Floats, columns: Indices, x: Floats, scores: Floats) -> tuple[Floats, float]:
    """Put each class's w·x in `scores`, for a row from `unit_row`. Returns g = S x, if S is full, and r = x·g."""
    g, r = np.empty(len(cov)), 0.0
    for k in range(len(g)):
        g[k] = 0.0
    for k in range(len(scores)):
        scores[k] = 0.0
    for i in range(len(x)):
        j, value = np.uint32(columns[i]), x[i]
        for k in range(len(scores)):
            scores[k] += table[j, k + 1] * value
        for k in range(len(g)):
            g[k] += cov[j, k] * value
    for i in range(len(x)):
        r += x[i] * (g[columns[i]] if len(g) else table[columns[i], 0] * x[i])
    return g, max(r, 0.0)


@kernel(lean=True)
def lead(scores: Floats, code: int) -> float:
    """The margin in favour of one class: y m for two classes, and for more, half its lead over the best other."""
    if len(scores) == 1:
        return float(scores[0] if code == 1 else -scores[0])
    own, other = -math.inf, -math.inf
    for k in range(len(scores)):
        if k == code:
            own = scores[k]
        else:
            other = max(other, scores[k])
    return (own - other) / 2


@kernel(lean=True)
def sums(table: Floats, indices: Indices, values: Floats) -> tuple[float, float, float, bool]:
    """w·x, x·Sx and x·x for two classes and a diagonal S, in one pass over the row as it is, and whether its indices
    ascend. x·x is -1 if one of them is out of range."""
    n, end, previous, ascending = min(len(indices), len(values)), len(table) - 1, np.int32(-1), True
    margins = variances = lengths = spread(0.0)
    for block in range(n // LANES):
        at = np.uint64(block * LANES)
        # The rows that follow lie next in memory, and the processor does not fetch them early enough by itself.
        prefetch(indices, at + _AHEAD)
        prefetch(values, at + _AHEAD)
        inside, rising = survey(indices, at, previous, end)
        if not inside:
            return 0.0, 0.0, -1.0, False
        (variance, weight), x = load_pairs(table, indices, at), load(values, at)
        margins, variances, lengths = margins + weight * x, variances + variance * (x * x), lengths + x * x
        previous, ascending = indices[at + np.uint64(LANES - 1)], ascending & rising
    m, r, squares = total(margins), total(variances), total(lengths)
    for i in range(n - n % LANES, n):
        j, value = indices[np.uint64(i)], values[np.uint64(i)]
        if not 0 <= j < end:
            return 0.0, 0.0, -1.0, False
        m, r = m + table[np.uint32(j), 1] * value, r + table[np.uint32(j), 0] * (value * value)
        squares, previous, ascending = squares + value * value, j, ascending & (previous < j)
    return m, r, squares, ascending


@kernel()
def _has_repeats(marks: Marks, indices: Indices) -> bool:
    """For a row in any order, as some vectorisers leave them. Each index stamps a slot, to show repeats.

    A caller that knows there are none passes no marks.
    """
    if len(marks) == 0:
        return False
    marks[-1] += 1
    stamp, mask, suspect = marks[-1], np.uint32(len(marks) - 2), False
    for index in indices:
        slot = np.uint32(index) & mask
        suspect |= marks[slot] == stamp  # A repeat, or else a shared slot or a stamp from long ago.
        marks[slot] = stamp
    return suspect and _first_places(indices)[1]


@kernel(lean=True)
def _quadratic(cov: Floats, bias: float, indices: Indices, values: Floats, ascending: bool) -> float:
    """x·Sx for a row that `sums` has checked. S is symmetric, so only its lower half is read."""
    n, last, done = min(len(indices), len(values)), len(cov) - 1, 0
    r = bias * cov[last, last] * bias
    if ascending and n == last:  # A dense row, whose columns can be taken eight at a time.
        done, lanes = n - n % LANES, spread(0.0)
        for first in range(0, done, LANES):
            within, below = spread(0.0), spread(bias) * load(cov, last * len(cov) + first)
            for j in range(first, first + LANES):
                within = within + spread(values[np.uint64(j)]) * load(cov, j * len(cov) + first)
            for j in range(first + LANES, n):
                below = below + spread(values[np.uint64(j)]) * load(cov, j * len(cov) + first)
            lanes = lanes + (within + below + below) * load(values, first)
        r += total(lanes)
    columns, x = indices[done:n], values[done:n]
    for a in range(len(x)):
        line = cov[np.uint32(columns[a])]
        before = bias * line[last]
        for b in range(a):
            before += line[np.uint32(columns[b])] * x[b]
        r += x[a] * (2 * before + line[np.uint32(columns[a])] * x[a])
    return float(r)


@kernel(lean=True)
def measure(
    table: Floats, cov: Floats, marks: Marks, bias: float, indices: Indices, values: Floats, scores: Floats
) -> tuple[float, float]:
    """Put each class's margin in `scores`. Returns the variance r, or -1 for a row that is all zero, and a scale.

    The scale takes the row, just as it is, to length 1. It is 0 if the row has to go through `unit_row`.
    """
    if len(scores) == 1:
        m, r, squares, ascending = sums(table, indices, values)
        if squares >= 0 and 1e-200 < squares + bias < 1e200 and (ascending or not _has_repeats(marks, indices)):
            m, r, squares = m + table[-1, 1] * bias, r + table[-1, 0] * bias, squares + bias
            scale = 1 / math.sqrt(squares)
            scores[0] = m * scale
            if len(cov):
                return max(_quadratic(cov, bias, indices, values, ascending), 0.0) / squares, 0.0
            return r / squares, scale
    return _measure_any(table, cov, bias, indices, values, scores), 0.0


@kernel()
def _measure_any(table: Floats, cov: Floats, bias: float, indices: Indices, values: Floats, scores: Floats) -> float:
    columns, x = unit_row(len(table) - 1, bias, indices, values)
    r = _project(table, cov, columns, x, scores)[1]
    return r if len(x) else -1.0


@kernel()
def add_row(
    table: Floats,
    cov: Floats,
    bias: float,
    indices: Indices,
    values: Floats,
    scores: Floats,
    r: float,
    scale: float,
    code: int,
    a: float,
) -> None:
    """A += a x xᵀ and b += a y x of Algorithm 1, carried out on S and w, for a row that has just been measured."""
    if not scale:
        indices, values = unit_row(len(table) - 1, bias, indices, values)
        scale, bias = 1.0, 0.0
    g = _project(table, cov, indices, values, scores)[0] if len(cov) else values[:0]
    gain, steps = a / (1 + a * r), scores
    for k in range(len(steps)):
        y = 1.0 if code == (k if len(steps) > 1 else 1) else -1.0
        steps[k] = gain * (y - scores[k])
    if len(cov):  # The Sherman-Morrison formula.
        for j in range(len(g)):
            for k in range(len(steps)):
                table[j, k + 1] += steps[k] * g[j]
            part = g[j]
            for k in range(len(g)):
                cov[j, k] -= gain * (part * g[k])
        return
    n = min(len(indices), len(values))
    for i in range(n + (bias != 0)):
        column, x = np.uint32(indices[i] if i < n else len(table) - 1), scale * (values[i] if i < n else bias)
        part = table[column, 0] * x
        table[column, 0] /= 1 + a * x * part  # 1/S += a x²
        table[column, 1] += steps[0] * part
        if len(steps) > 1:
            for k in range(1, len(steps)):
                table[column, k + 1] += steps[k] * part
