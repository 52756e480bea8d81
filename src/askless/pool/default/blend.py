"""The default model once trained: its experts, weighted by how well they predicted labels that they had not seen."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from askless.pool.containers import Floats
from askless.pool.default.encoded import Encoded
from askless.pool.default.expert import Trained
from askless.pool.models.base import Fitted, Labels

_FIRMNESS = 5.0
"""The precision of the prior on each weight."""
_LEAST = 0.2
"""No expert falls below this share of its prior weight, since a few labels can mislead."""


class Blend(Fitted):
    def __init__(self, trained: Sequence[Trained], prior: Floats, labels: Labels) -> None:
        self.experts = [expert for expert, _ in trained]
        self.weights, self.bias = prior, 0.0
        if labels.any() and not labels.all():
            self.weights, self.bias = _stack(np.column_stack([held_out for _, held_out in trained]), labels, prior)

    def margin(self, encoded: Encoded) -> Floats:
        return self._sum([expert.margin(encoded) for expert in self.experts])

    def sketch(self, encoded: Encoded) -> Floats:
        """A margin from the cheap experts alone, to sift a large pool."""
        return self._sum([expert.sketch(encoded) for expert in self.experts])

    def kernel(self, left: Encoded, right: Encoded) -> Floats:
        shares = self.weights / self.weights.sum()
        blended = np.zeros((len(left), len(right)))
        for share, expert in zip(shares, self.experts, strict=True):
            kernel = expert.kernel(left, right)
            blended += np.multiply(kernel, share, out=kernel)
        return blended

    def _sum(self, margins: Sequence[Floats | None]) -> Floats:
        given = [(weight, margin) for weight, margin in zip(self.weights, margins, strict=True) if margin is not None]
        stretch = self.weights.sum() / sum(weight for weight, _ in given)
        return np.asarray(stretch * sum(weight * margin for weight, margin in given) + self.bias)


def _stack(held_out: Floats, labels: Labels, prior: Floats) -> tuple[Floats, float]:
    """Logistic regression on the held-out margins. It also calibrates the score."""
    design, start = np.column_stack([held_out, np.ones(len(labels))]), np.append(prior, 0.0)
    firmness = np.append(np.full(len(prior), _FIRMNESS), 0.1)

    def loss(weights: Floats) -> tuple[float, Floats]:
        margin, pull = design @ weights, firmness * (weights - start)
        value = np.logaddexp(0, margin).sum() - margin @ labels + pull @ (weights - start) / 2
        return value, (expit(margin) - labels) @ design + pull

    bounds = [*((_LEAST * weight, None) for weight in prior), (None, None)]
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return best[:-1], float(best[-1])
