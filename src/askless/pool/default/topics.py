"""What the unlabelled pool says about texts: their themes, and the themes of the texts around them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from askless.pool.default.encoded import Topics
from askless.pool.default.neighbours import Neighbours
from askless.pool.kernels import times, weighed_rows

Singles = NDArray[np.float32]

SCALE = 127
"""Topics are unit vectors, stored as bytes."""

_THEMES = 100
_THEME_WORDS = 1 << 15
_ANCHORS = 20_000
_HOPS = 8
_PASSES = 5
"""Of the SVD. Three leave its later directions rough, which costs a little on large collections."""


class TopicSpace:
    """Two views of a text: its leading SVD components, and theirs averaged over a random walk among its neighbours.

    The walk stays on a bounded set of anchor texts, so each text costs the same however large the pool is.
    """

    def __init__(self, words: Any, shares: NDArray[np.float64], seed: int) -> None:
        random = np.random.RandomState(seed % 2**32)
        # IDF is 1 - log(share). This takes the 1 out, so that words which every text holds count for nothing.
        self._weights = (np.log(shares) / (np.log(shares) - 1)).astype(np.float32)
        anchors = weighed_rows(words[np.sort(random.permutation(words.shape[0])[:_ANCHORS])], self._weights)
        common = anchors[:, :_THEME_WORDS]
        self.themes = min(_THEMES, *common.shape)
        strengths, self._basis = leading_directions(common, self.themes, random)
        own = self._own(anchors)
        self._neighbours = Neighbours(anchors)
        step = self._neighbours.find(anchors)
        step.setdiag(0)
        step = normalize(step, "l1")
        self._walked = _unit(own / np.sqrt(np.sqrt(strengths + np.float32(1e-3))))
        for _ in range(_HOPS - 1):
            self._walked = times(step, self._walked)
        self._centres = own.mean(axis=0), self._walked.mean(axis=0)

    def encode(self, words: Any) -> Topics:
        weighed = weighed_rows(words, self._weights)
        own = self._own(weighed)
        around = times(self._neighbours.find(weighed), self._walked - self._centres[1])
        known = own.any(axis=1, keepdims=True)
        return np.hstack([as_bytes((own - self._centres[0]) * known), as_bytes(around)])

    def _own(self, weighed: Any) -> Singles:
        return _unit(times(weighed[:, :_THEME_WORDS], self._basis))


def leading_directions(rows: Any, count: int, random: np.random.RandomState) -> tuple[Singles, Singles]:
    """The largest singular values, and their right vectors as columns, by the range finder of Halko and others (2011).

    scikit-learn's takes longer for fewer passes, in SciPy's sparse product and in decomposing the tall matrices.
    """
    columns, basis = rows.T.tocsr(), np.empty(0, np.float32)
    image = random.normal(size=(rows.shape[0], count + 10)).astype(np.float32)
    for _ in range(_PASSES):
        basis = times(columns, image)
        lengths, turn = _axes(basis)
        basis = basis @ (turn * np.where(lengths > 1e-4 * lengths[0], 1 / np.maximum(lengths, 1e-30), 0))
        image = times(rows, basis)
    strengths, turn = _axes(image)
    return strengths[:count], basis @ turn[:, :count]


def _axes(tall: Singles) -> tuple[Singles, Singles]:
    """A tall matrix's singular values, largest first, and its right vectors as columns."""
    exact = tall.astype(np.float64)
    squares, vectors = np.linalg.eigh(exact.T @ exact)
    return np.sqrt(squares[::-1].clip(0)).astype(np.float32), vectors[:, ::-1].astype(np.float32)


def as_bytes(vectors: Singles) -> Topics:
    return np.asarray(np.rint(_unit(vectors) * SCALE), np.int8)


def _unit(vectors: Singles) -> Singles:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12), np.float32)
