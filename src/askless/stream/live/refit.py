"""Fit the model afresh to all the answers that are kept.

One pass of DAGGER is a single step towards the minimum of a squared hinge loss. That is enough to choose what to ask,
but on noisy tables the steps' order leaves its mark on the ranking. This finds the minimum itself, and the covariance
there, in the form from which the sampler's own updates carry on.
"""

import math

import numpy as np
from numpy import uint32
from numpy.typing import NDArray

from askless.compiled import kernel, uniform
from askless.machine import squared_length
from askless.quality.metrics import average_precision
from askless.stream.loop import measure_rows
from askless.stream.model import Floats, Indices, blank, new_marks, sums

_MOST_PASSES = 30
_CLOSE_ENOUGH = 0.02
"""Stop once no answer's margin is this far from where it should be, on the root mean square."""
_LIGHT_DROPOUT_ANSWERS = 250
_DROPOUT_PRICE = 0.02


def refit_table(
    table: Floats,
    cov: Floats,
    rows: tuple[NDArray[np.int64], Indices, Floats],
    classes: NDArray[np.int64],
    weights: Floats,
    prior: float,
) -> None:
    """`refit` with dropout, whose penalty grows with the answers and so would blunt the model however many came.

    It stays in full only while that is nearly free, in average precision on the answers. Otherwise it stops growing.
    """
    no_cov, marks = np.empty((0, 0)), new_marks(len(table))

    def fit(dropout: float, cov: Floats) -> float:
        refit(table, cov, *rows[:2], rows[2].copy(), classes, weights, prior, dropout)
        margins = measure_rows(table, no_cov, marks, 1.0, *rows)[0].T
        each = enumerate(margins, 1 if len(margins) == 1 else 0)  # Two classes share one margin, which favours class 1.
        return float(np.mean([average_precision(classes == code, scores, weights) for code, scores in each]))

    light = _LIGHT_DROPOUT_ANSWERS / max(len(classes), _LIGHT_DROPOUT_ANSWERS)
    reachable = fit(light, no_cov) if light < 1 else 0.0
    if fit(1.0, cov) < reachable - _DROPOUT_PRICE:
        fit(light, cov)


@kernel()
def _shuffle(order: NDArray[np.int64], seed: int) -> None:
    for i in range(len(order) - 1, 0, -1):
        j = int(uniform(seed, i) * (i + 1))
        order[i], order[j] = order[j], order[i]


@kernel()
def refit(
    table: Floats,
    cov: Floats,
    starts: NDArray[np.int64],
    features: Indices,
    values: Floats,
    classes: NDArray[np.int64],
    weights: Floats,
    prior: float,
    dropout: float,
) -> None:
    """Fill `table` and `cov` as `askless.stream.model` reads them. `values` are scaled to unit rows in place.

    Each weight is held back by 1 / `prior`, and by `dropout` times its feature's sum of squared deviations. The
    second spreads the weight over features that say the same, which holds up better when new items differ from old.
    """
    rows, last = len(classes), len(table) - 1
    cov.fill(0.0)
    bias = np.empty(rows)
    for i in range(rows):
        x = values[starts[i] : starts[i + 1]]
        bias[i] = 1 / math.sqrt(1 + squared_length(x))
        for at in range(len(x)):
            x[at] *= bias[i]
    blank(table, 0.0 if dropout else prior)
    if dropout:
        for i in range(rows):
            for at in range(starts[i], starts[i + 1]):
                table[uint32(features[at]), 0] += weights[i] * values[at] ** 2
                table[uint32(features[at]), 1] += weights[i] * values[at]
        total = max(weights.sum(), 1e-300)
        for k in range(len(table)):
            penalty = dropout * max(table[k, 0] - table[k, 1] ** 2 / total, 0.0)
            table[k, 0], table[k, 1] = prior / (1 + prior * penalty), 0.0

    active = _descend(table, starts, features, values, bias, classes, weights)

    for k in range(len(cov)):
        cov[k, k] = 1 / table[k, 0]
    for i in range(rows):
        if not active[i]:  # Beyond the margin, where the loss is flat.
            continue
        columns, x = features[starts[i] : starts[i + 1]], values[starts[i] : starts[i + 1]]
        table[last, 0] /= 1 + weights[i] * bias[i] ** 2 * table[last, 0]
        for a in range(len(x)):
            j, pull = uint32(columns[a]), weights[i] * x[a]
            table[j, 0] /= 1 + pull * x[a] * table[j, 0]
            if len(cov):
                cov[j, last] += pull * bias[i]
                cov[last, j] += pull * bias[i]
                for b in range(len(x)):
                    cov[j, uint32(columns[b])] += pull * x[b]
        if len(cov):
            cov[last, last] += weights[i] * bias[i] ** 2
    _invert(cov)


@kernel()
def _invert(matrix: Floats) -> None:
    """In place, for a positive definite matrix. LAPACK's last bits vary with its threads, as decisions then would."""
    row = np.empty(len(matrix))
    for k in range(len(matrix)):
        pivot, matrix[k, k] = matrix[k, k], 1.0
        for j in range(len(row)):
            row[j] = matrix[k, j] / pivot
        for i in range(len(matrix)):
            factor, matrix[i, k] = matrix[i, k], 0.0
            if factor != 0:
                for j in range(len(row)):
                    matrix[i, j] -= factor * row[j]
        for j in range(len(row)):
            matrix[k, j] = row[j]


@kernel()
def _descend(
    table: Floats,
    starts: NDArray[np.int64],
    features: Indices,
    values: Floats,
    bias: Floats,
    classes: NDArray[np.int64],
    weights: Floats,
) -> NDArray[np.bool_]:
    """Dual coordinate descent (Hsieh and others, 2008), each class against the rest. Returns which rows pull."""
    rows, last, outputs = len(classes), len(table) - 1, table.shape[1] - 1
    duals, order = np.zeros((rows, outputs)), np.arange(rows)
    for sweep in range(_MOST_PASSES):
        _shuffle(order, sweep)
        error = 0.0
        for i in order:
            columns, x = features[starts[i] : starts[i + 1]], values[starts[i] : starts[i + 1]]
            for k in range(outputs):
                y = 1.0 if classes[i] == (k if outputs > 1 else 1) else -1.0
                m, r = table[last, k + 1] * bias[i], table[last, 0] * bias[i] ** 2
                if outputs == 1:
                    margin, variance, _, _ = sums(table, columns, x)
                    m, r = m + margin, r + variance
                else:
                    for at in range(len(x)):
                        m += table[uint32(columns[at]), k + 1] * x[at]
                        r += table[uint32(columns[at]), 0] * x[at] ** 2
                curvature = r + 1 / weights[i]
                step = max((1 - y * m - duals[i, k] / weights[i]) / curvature, -duals[i, k])
                if step != 0:
                    duals[i, k] += step
                    error += (step * curvature) ** 2
                    table[last, k + 1] += y * step * table[last, 0] * bias[i]
                    for at in range(len(x)):
                        table[uint32(columns[at]), k + 1] += y * step * table[uint32(columns[at]), 0] * x[at]
        if error <= rows * _CLOSE_ENOUGH**2:
            break
    active = np.zeros(rows, np.bool_)
    for row in range(rows):
        for k in range(outputs):
            active[row] |= duals[row, k] != 0
    return active
