"""The expert on tables that judges by likeness: a Gaussian process that expects positives to be unusual."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.special import expit

from askless.compiled import kernel
from askless.pool.containers import Floats
from askless.pool.default.cells import CellScale
from askless.pool.default.encoded import Cells, Encoded
from askless.pool.default.expert import Trained
from askless.pool.default.trees import turn
from askless.pool.models.base import Labels

Array = NDArray[Any]

_MOST_ROWS = 1200
"""The fit is cubic in its rows, so beyond this it takes a sample. The trees still learn from every label."""
_MISMATCH = 0.5
"""The squared distance between two levels of a category, where a number's whole range is 1."""
_AMPLITUDE = 9.0
_BIAS_VARIANCE = 4.0
_RARITY_SLOPE, _RARITY_VARIANCE = 0.5, 0.1
_BLOCK = 256


@dataclass(frozen=True)
class Nearness:
    scale: tuple[int, float, float]
    """How many cells are numbers, the squared distance of one step, and that of a mismatch."""
    cells: Cells
    weights: NDArray[np.float32]
    bias: float
    slope: float

    def margin(self, rows: Encoded) -> Floats:
        nearby = _weighted_likeness(rows.cells, self.cells, self.weights, *self.scale)
        return nearby + self.bias + self.slope * rows.rarity.astype(np.float64)

    def sketch(self, rows: Encoded) -> None:
        return None

    def kernel(self, left: Encoded, right: Encoded) -> Floats:
        return _all_likeness(left.cells, right.cells, *self.scale).astype(np.float64)


def train_nearness(rows: Encoded, labels: Labels, cells: CellScale, seed: int) -> Trained:
    steps, mismatches = cells.variance
    unit = 1 / max(steps + _MISMATCH * mismatches / 2, 1e-6)
    order = np.random.default_rng(seed).permutation(len(rows))
    place = np.where(labels[order], labels[order].cumsum(), (~labels[order]).cumsum())
    kept, left_out = np.split(order[np.argsort(place, kind="stable")], [_MOST_ROWS])
    known, y = rows.take(kept), labels[kept]

    bias = float(np.log((y.sum() + 0.5) / (len(y) + 5)))
    scale = cells.numeric, unit / 255**2, unit * _MISMATCH
    prior = Nearness(scale, known.cells, np.zeros(len(y), np.float32), bias, _RARITY_SLOPE)
    held_out = np.zeros(len(rows))
    if not len(y):
        return prior, held_out
    rarity = known.rarity.astype(np.float64)
    covariance = _AMPLITUDE * prior.kernel(known, known) + _BIAS_VARIANCE + _RARITY_VARIANCE * np.outer(rarity, rarity)
    weights, held_out[kept] = _laplace(covariance, bias + _RARITY_SLOPE * rarity, y)
    expert = replace(
        prior,
        weights=(_AMPLITUDE * weights).astype(np.float32),
        bias=bias + _BIAS_VARIANCE * weights.sum(),
        slope=_RARITY_SLOPE + _RARITY_VARIANCE * float(weights @ rarity),
    )
    held_out[left_out] = expert.margin(rows.take(left_out))
    return expert, held_out


def _laplace(covariance: Floats, mean: Floats, labels: Labels) -> tuple[Floats, Floats]:
    """Newton's method for the posterior mode. Returns the dual weights and the leave-one-out margins."""
    margin = np.where(labels, 1.5, -3.0)
    for _ in range(4):
        chance = expit(margin)
        noise = 1 / np.maximum(chance * (1 - chance), 1e-4)
        target = margin + (labels - chance) * noise
        root = linalg.cholesky((covariance + np.diag(noise)).T, lower=True, overwrite_a=True, check_finite=False)
        weights = linalg.cho_solve((root, True), target - mean, check_finite=False)
        margin = target - noise * weights
    inverse_root, _ = linalg.lapack.dtrtri(root, lower=True, overwrite_c=True)
    return weights, target - weights / np.einsum("ij,ij->j", inverse_root, inverse_root)


@kernel(lean=True)
def _likeness(columns: Array, other: Array, numeric: int, step: float, mismatch: float, out: Array) -> None:
    """One row's likeness to a block of rows: (1 + distance / 4) ** -4, which is close to exp(-distance)."""
    for i in range(len(out)):
        out[i] = 0
    for j in range(0, numeric - 3, 4):  # Four columns to a pass, which saves three of its loads and stores.
        a, b, c, d = columns[j], columns[j + 1], columns[j + 2], columns[j + 3]
        p, q, r, s = np.float32(other[j]), np.float32(other[j + 1]), np.float32(other[j + 2]), np.float32(other[j + 3])
        for i in range(len(out)):
            out[i] += (((a[i] - p) ** 2 + (b[i] - q) ** 2) + ((c[i] - r) ** 2 + (d[i] - s) ** 2)) * np.float32(step)
    for j in range(numeric - numeric % 4, len(other)):
        column, cell = columns[j], np.float32(other[j])
        if j < numeric:
            for i in range(len(out)):
                out[i] += (column[i] - cell) ** 2 * np.float32(step)
        else:
            for i in range(len(out)):
                out[i] += np.float32(mismatch) if column[i] != cell else np.float32(0)
    for i in range(len(out)):
        out[i] = (np.float32(4) / (np.float32(4) + np.sqrt(out[i]))) ** 4


@kernel()
def _all_likeness(left: Cells, right: Cells, numeric: int, step: float, mismatch: float) -> Array:
    columns, likeness = np.empty((right.shape[1], _BLOCK), np.float32), np.empty((len(left), len(right)), np.float32)
    for start in range(0, len(right), _BLOCK):
        turn(right[start : start + _BLOCK], columns)
        for k in range(len(left)):
            _likeness(columns, left[k], numeric, step, mismatch, likeness[k, start : start + _BLOCK])
    return likeness


def _weighted_likeness(cells: Cells, known: Cells, weights: Array, *scale: Any) -> Floats:
    sums = np.zeros(len(cells))
    for start in range(0, len(cells), _BLOCK):
        _add_rows(_all_likeness(known, cells[start : start + _BLOCK], *scale), weights, sums[start : start + _BLOCK])
    return sums


@kernel()
def _add_rows(rows: Array, weights: Array, out: Floats) -> None:
    """`weights @ rows`, but each sum is the same whatever stands beside it."""
    for k in range(len(rows)):
        for i in range(len(out)):
            out[i] += weights[k] * rows[k, i]
