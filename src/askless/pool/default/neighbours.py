"""A text's nearest anchors, found through a pruned inverted index at a fixed cost for each text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from askless.compiled import kernel
from askless.features.words import stack_counts
from askless.pool.kernels import csr_parts, weighed_rows
from askless.threads import in_order, spans

Array = NDArray[Any]

_NEAREST = 16
_WORDS_ASKED = 40
_ANCHORS_A_WORD = 150


class Neighbours:
    def __init__(self, anchors: Any) -> None:
        self._count = anchors.shape[0]
        holders = np.bincount(anchors.indices, minlength=anchors.shape[1])
        self._telling = (holders < max(self._count / 20, 200)).astype(np.float32)
        by_word = self._without_common_words(anchors).T.tocsr()
        self._index = _strongest(*csr_parts(by_word))

    def find(self, rows: Any) -> sparse.csr_array:
        """For each row, weights on its nearest anchors: their squared similarities."""
        data, words, ends = csr_parts(self._without_common_words(rows))

        def nearest(span: slice) -> Any:
            return _nearest(data, words, ends[span.start : span.stop + 1], *self._index, self._count)

        return stack_counts(list(in_order(nearest, spans(rows.shape[0], 2000))), self._count).power(2)

    def _without_common_words(self, rows: Any) -> Any:
        kept = weighed_rows(rows, self._telling).copy()
        kept.eliminate_zeros()
        return kept


@kernel(lean=True)
def _offer(value: float, key: int, values: Array, keys: Array, held: int) -> int:
    """Keep the highest values, in order, with their keys. Returns how many are held."""
    at = min(held, len(values) - 1)
    if held == len(values) and value <= values[at]:
        return held
    while at and values[at - 1] < value:
        values[at], keys[at] = values[at - 1], keys[at - 1]
        at -= 1
    values[at], keys[at] = value, key
    return min(held + 1, len(values))


@kernel()
def _strongest(data: Array, anchors: Array, starts: Array) -> tuple[Array, Array, Array]:
    """For each word, the anchors in which it weighs most."""
    kept = np.zeros(len(starts), np.int64)
    for word in range(len(starts) - 1):
        kept[word + 1] = kept[word] + min(starts[word + 1] - starts[word], _ANCHORS_A_WORD)
    values, keys = np.empty(kept[-1], np.float32), np.empty(kept[-1], np.int32)
    for word in range(len(starts) - 1):
        held, best, places = 0, values[kept[word] : kept[word + 1]], keys[kept[word] : kept[word + 1]]
        for at in range(starts[word], starts[word + 1]):
            held = _offer(data[at], anchors[at], best, places, held)
    return values, keys, kept


@kernel()
def _nearest(
    data: Array, words: Array, rows: Array, weights: Array, anchors: Array, starts: Array, count: int
) -> tuple[Array, Array, Array]:
    values, keys = np.empty(len(rows) * _NEAREST, np.float32), np.empty(len(rows) * _NEAREST, np.int32)
    ends = np.zeros(len(rows), np.int64)
    asked_weights, asked = np.empty(_WORDS_ASKED, np.float32), np.empty(_WORDS_ASKED, np.int32)
    similarity = np.zeros(count, np.float32)
    for row in range(len(rows) - 1):
        chosen = 0
        for at in range(rows[row + 1] - 1, rows[row] - 1, -1):
            chosen = _offer(data[at], words[at], asked_weights, asked, chosen)
        for k in range(chosen):
            for posting in range(np.uint64(starts[asked[k]]), np.uint64(starts[asked[k] + 1])):
                similarity[np.uint32(anchors[posting])] += asked_weights[k] * weights[posting]
        best, places = values[ends[row] : ends[row] + _NEAREST], keys[ends[row] : ends[row] + _NEAREST]
        held, least = 0, np.float32(0)
        for k in range(chosen):
            for posting in range(np.uint64(starts[asked[k]]), np.uint64(starts[asked[k] + 1])):
                anchor = np.uint32(anchors[posting])
                if similarity[anchor] > least:
                    held = _offer(similarity[anchor], anchors[posting], best, places, held)
                    least = best[-1] if held == _NEAREST else least
                similarity[anchor] = 0
        ends[row + 1] = ends[row] + held
    return values[: ends[-1]], keys[: ends[-1]], ends
