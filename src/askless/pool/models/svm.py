"""The paper's linear SVM, trained by finite Newton steps (Keerthi and DeCoste, 2005).

It minimises what scikit-learn's `LinearSVC(C=1)` does: `|w|² / 2 + Σ max(0, 1 - y w·x)²`, with the intercept as one
more weight. Unlike that class it can start from a nearby solution, which makes a switcher's trial models cheap.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from askless.errors import InputError
from askless.pool.containers import Floats, Matrix
from askless.pool.models.base import Fitted, Labels
from askless.pool.models.linear import Hyperplane, Link, OneClass
from askless.threads import one_blas_thread

WIDEST_DIRECT = 300
"""Up to this many features in use, a step is one dense solve. Beyond, it is by conjugate gradients."""


class LinearSvm:
    def __init__(self, sample: Matrix) -> None:
        self._one_class = OneClass(sample)

    @one_blas_thread()
    def fit(self, encoded: Matrix, labels: Labels, start: Hyperplane | None = None) -> Fitted:
        if labels.all() or not labels.any():
            return self._one_class.fit(encoded, labels)
        x, used = _design(encoded)
        first = np.zeros(x.shape[1]) if start is None else np.append(start.weights[used], start.intercept)
        w = _minimise(x, np.where(labels, 1.0, -1.0), first)
        weights = np.zeros(encoded.shape[1])
        weights[used] = w[:-1]
        return Hyperplane(weights, float(w[-1]), Link.fit(x @ w, labels) if start is None else start.link)


def _design(encoded: Matrix) -> tuple[Matrix, Any]:
    """The columns in use and a column of ones, and which those columns are."""
    largest = np.abs(encoded.data if sparse.issparse(encoded) else encoded).max(initial=0)
    if np.isnan(largest):
        raise InputError("The SVM cannot learn from NaN. Fill the gaps, or use the default model, which takes them.")
    if float(largest) > 1e50:
        raise InputError(f"The SVM cannot learn from values as large as {largest:.0e}. Scale the columns first.")
    ones = np.ones((encoded.shape[0], 1))
    if not sparse.issparse(encoded):
        return np.hstack([encoded, ones]), slice(None)
    used = np.unique(encoded.indices)
    if len(used) <= WIDEST_DIRECT:
        return np.hstack([encoded[:, used].toarray(), ones]), used
    return sparse.hstack([encoded[:, used], ones], format="csr"), used


def _minimise(x: Matrix, y: Floats, w: Floats) -> Floats:
    """Only the rows inside the margin have a loss. A full step that leaves the same rows there ends at the optimum."""
    slack = 1 - y * (x @ w)
    for _ in range(200):
        inside = slack > 0
        step = _newton_step(x[inside], (y * slack)[inside], w)
        change = y * (x @ step)
        if np.array_equal(slack - change > 0, inside):
            return w + step
        rate = _best_rate(w, step, slack, change)
        w, slack = w + rate * step, slack - rate * change
        if np.abs(change).max() < 1e-9:
            break
    return w


def _newton_step(x: Matrix, residual: Floats, w: Floats) -> Floats:
    """Solves `(xᵀx + I / 2) step = xᵀ residual - w / 2`."""
    width, transposed = x.shape[1], x.T
    downhill = transposed @ residual - w / 2
    if width > WIDEST_DIRECT + 1:
        system = LinearOperator((width, width), lambda v: transposed @ (x @ v) + v / 2, dtype=np.float64)
        return np.asarray(cg(system, downhill, rtol=1e-5, maxiter=300)[0])
    curvature = transposed @ x
    # Beside huge unscaled columns the 1/2 is lost to rounding, and equal columns would make the system singular.
    curvature[np.diag_indices(width)] += 0.5 + 1e-12 * curvature.diagonal()
    return np.asarray(np.linalg.solve(curvature, downhill), np.float64)


def _best_rate(w: Floats, step: Floats, slack: Floats, change: Floats) -> float:
    """The minimum along the step, where the objective is a quadratic between the points at which rows cross."""
    rate = 1.0
    for _ in range(30):
        inside = change * (slack - rate * change > 0)
        rate, before = float((inside @ slack - w @ step / 2) / (inside @ change + step @ step / 2)), rate
        if rate == before:
            break
    return rate
