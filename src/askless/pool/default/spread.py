"""Choose a batch whose rows tell the most about the other candidates, and so little about each other."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from askless.compiled import kernel
from askless.pool.containers import Floats, Positions

_NOISE = 0.3


class Spread:
    """Takes the kernel among the known rows. A crowd of like candidates counts as its size to the power `crowding`."""

    def __init__(self, among_known: Floats, crowding: float) -> None:
        self._own, self._crowding = among_known.diagonal().copy(), crowding
        noisy = among_known.copy()
        noisy[np.diag_indices_from(noisy)] += _NOISE
        self._root = linalg.cholesky(noisy.T, lower=True, overwrite_a=True, check_finite=False)

    def most_telling(self, to_known: Floats, among: Floats, weights: Floats, count: int) -> tuple[Positions, Floats]:
        """The candidates that most lower the weighted variance of them all, and by how much."""
        crowd = np.maximum(np.einsum("ij,ij->i", among, among) / (among.diagonal() ** 2 + 1e-9), 1)
        explained = linalg.solve_triangular(self._root, to_known.T, lower=True, check_finite=False)
        covariance = explained.T @ explained
        np.subtract(among, covariance, out=covariance)
        return _greedy(covariance, weights * crowd ** (self._crowding - 1), _copies(among, to_known, self._own), count)


@kernel()
def _copies(among: Floats, to_known: Floats, known: Floats) -> NDArray[np.bool_]:
    """Which candidates are the same as an earlier one, or as a known row."""
    copies = np.empty(len(among), np.bool_)
    for i in range(len(among)):
        same = False
        for j in range(i):
            same |= among[i, i] + among[j, j] - 2 * among[i, j] < 1e-5
        for j in range(len(known)):
            same |= among[i, i] + known[j] - 2 * to_known[i, j] < 1e-5
        copies[i] = same
    return copies


def _greedy(covariance: Floats, weights: Floats, copies: NDArray[np.bool_], count: int) -> tuple[Positions, Floats]:
    """The diagonal of this posterior covariance is DAGGER's r. Copies come last."""
    variance, reach = covariance.diagonal() + _NOISE, np.einsum("ij,ij,j->i", covariance, covariance, weights)
    chosen, gains, steps = np.empty(count, np.int64), np.empty(count), np.empty((count, len(weights)))
    for k in range(count):
        gain = np.where(copies, -1.0, reach / variance)
        gain[chosen[:k]] = -np.inf
        chosen[k] = best = gain.argmax()
        gains[k], earlier = max(gain[best], 0), steps[:k]
        # The covariance is never rewritten: what is left of it is `covariance - earlier.T @ earlier`.
        steps[k] = step = (covariance[best] - earlier[:, best] @ earlier) / np.sqrt(variance[best])
        weighted = weights * step
        reach += step * (step * (weighted @ step) - 2 * (covariance @ weighted - (earlier @ weighted) @ earlier))
        variance -= step**2
    return chosen, gains
