"""The expert on text: ridge regression over words and topics, with the positives' own words stressed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, cg

from askless.compiled import kernel
from askless.pool.containers import Floats
from askless.pool.default.encoded import Encoded
from askless.pool.default.expert import FOLDS, Trained, folds
from askless.pool.kernels import SHORTEST, inner_products, products, weighed_rows
from askless.pool.models.base import Labels
from askless.threads import in_order

Array = NDArray[Any]

_RIDGE = 0.7
_STRESS = 0.2
_SLOPE = 12.0
"""From a regression on 0 and 1 to log-odds, until the blend has the labels to correct it."""
_EARLY = 20
"""A search is not late while it has fewer negatives than this, however few positives it has."""
_LONGEST = 1.25
"""About the squared length of a row, words and topics together."""


@dataclass(frozen=True)
class TextSettings:
    shares: Floats
    """The share of the pool that holds each word."""
    topics: Floats
    """What each topic counts for."""
    finding: bool
    """A search piles up negatives that are like the positives. Left at full weight, they bury the last of them."""


@dataclass(frozen=True)
class WordRidge:
    stress: NDArray[np.float32]
    topic_scale: Floats
    word_weights: NDArray[np.float32]
    topic_weights: Floats
    bias: float

    def margin(self, rows: Encoded) -> Floats:
        words = _unit_products(rows.words.data, rows.words.indices, rows.words.indptr, self.stress, self.word_weights)
        topics: Floats = products(rows.topics, self.topic_weights[None])[0]
        return _SLOPE * (words + topics + self.bias - 0.5)

    sketch = margin

    def kernel(self, left: Encoded, right: Encoded) -> Floats:
        words = inner_products(weighed_rows(left.words, self.stress), weighed_rows(right.words, self.stress))
        topics = (left.topics * self.topic_scale**2).astype(np.float32) @ right.topics.T.astype(np.float32)
        return np.asarray(words + topics, np.float64) / _LONGEST


def train_words(rows: Encoded, labels: Labels, settings: TextSettings, seed: int) -> Trained:
    """The stress depends on the labels, so an honest held-out margin takes a refit for each fold."""
    held_out, fold = np.zeros(len(rows)), folds(labels, seed)

    def without(k: int) -> WordRidge:
        if k < 0:
            return _fit(rows, labels, settings, 1e-4)
        inside, outside = np.flatnonzero(fold != k), np.flatnonzero(fold == k)
        expert = _fit(rows.take(inside), labels[inside], settings, 1e-2)
        held_out[outside] = expert.margin(rows.take(outside))
        return expert

    expert, *_ = in_order(without, range(-1, min(FOLDS, len(rows))))
    return expert, held_out


def _fit(rows: Encoded, labels: Labels, settings: TextSettings, tolerance: float) -> WordRidge:
    """Conjugate gradients on the dual, whose cost is linear in the labelled words."""
    # Late in a search: trust the negatives less, shrink more, and lean on the positives' words instead of their topics.
    excess = max((~labels).sum() / (labels.sum() + _EARLY), 1) if settings.finding else 1
    topic_scale = settings.topics / excess**0.125
    # A word is stressed by how much more often the positives hold it than the pool does.
    held, counts = np.unique(rows.words[labels].indices, return_counts=True)
    surprise = np.log((counts + 1) / (labels.sum() * settings.shares[held] + 1))
    stress = np.ones(len(settings.shares), np.float32)
    stress[held] += _STRESS * excess**0.25 * np.maximum(surprise, 0) ** 2

    words = weighed_rows(rows.words, stress)
    back, topics = words.T, (rows.topics * topic_scale).astype(np.float32)
    ridge = (_RIDGE * excess**0.5 * np.where(labels, 1, excess**2)).astype(np.float32)
    # From positives alone, an intercept would learn that everything is positive.
    intercept = float(not labels.all())

    def gram(vector: Array) -> Array:
        alike = words @ (back @ vector) + topics @ (vector @ topics)
        return np.asarray(alike + intercept * vector.sum() + ridge * vector)

    dual = labels.astype(np.float32)
    if labels.any():
        dual, _ = cg(LinearOperator((len(rows),) * 2, gram, dtype=np.float32), dual, rtol=tolerance, maxiter=200)
    return WordRidge(stress, topic_scale, back @ dual, (dual @ topics) * topic_scale, intercept * float(dual.sum()))


@kernel()
def _unit_products(data: Array, columns: Array, rows: Array, stress: Array, weights: Array) -> Floats:
    """`weighed_rows(words, stress) @ weights`, without a copy of the words."""
    out = np.zeros(len(rows) - 1)
    for row in range(len(out)):
        total = square = 0.0
        for at in range(np.uint64(rows[row]), np.uint64(rows[row + 1])):
            column = np.uint64(columns[at])
            value = data[at] * stress[column]
            total += value * weights[column]
            square += np.float64(value) * value
        out[row] = total / max(np.sqrt(square), SHORTEST)
    return out
