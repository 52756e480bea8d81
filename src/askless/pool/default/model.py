"""The default model: what it prepares from the unlabelled pool, and which experts it trains."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from askless.features import Blocks
from askless.pool.default.blend import Blend
from askless.pool.default.cells import CellScale
from askless.pool.default.encoded import Encoded
from askless.pool.default.expert import Trained
from askless.pool.default.forests import Grower, train_boosted, train_forest
from askless.pool.default.nearness import train_nearness
from askless.pool.default.topics import SCALE, TopicSpace, as_bytes
from askless.pool.default.words import TextSettings, train_words
from askless.pool.models.base import Constant, Fitted, Labels
from askless.threads import in_order, one_blas_thread

_WIDEST_TABLE = 500
"""Sparse features are read as a table up to this many, and beyond it as words."""
_MOST_SPARSE = 1 << 18
_TOPIC_SHARES = 0.12, 0.15, 0.5
"""What a text's own themes, its neighbours' and its embedding count for, where its words count 1."""


class DefaultModel:
    @one_blas_thread()
    def __init__(self, sample: Any, goal: str, seed: int) -> None:
        """Prepare, without labels, on a sample of the pool: Blocks, or a numeric matrix."""
        blocks, self._seed = _as_blocks(sample), seed
        self._cells = CellScale(blocks.numbers, blocks.categories)
        self._sparse = None if blocks.sparse is None else _commonest(blocks.sparse)
        words, self._topics, self._text = self._words(blocks), None, None
        if words.nnz:
            shares = (np.bincount(words.indices, minlength=words.shape[1]) + 1) / (len(blocks) + 2)
            self._topics = TopicSpace(words, shares, seed)
            widths = [self._topics.themes] * 2 + [0 if blocks.embedding is None else blocks.embedding.shape[1]]
            self._text = TextSettings(shares, np.repeat(np.sqrt(_TOPIC_SHARES), widths) / SCALE, goal == "find")
        self._embedding_centre = 0.0 if blocks.embedding is None else blocks.embedding.mean(axis=0)

    def encode(self, rows: Any) -> Encoded:
        blocks = _as_blocks(rows)
        words, topics = self._words(blocks), np.empty((len(blocks), 0), np.int8)
        if self._topics is not None:
            topics = self._topics.encode(words)
            if blocks.embedding is not None:
                topics = np.hstack([topics, as_bytes(blocks.embedding - self._embedding_centre)])
        return Encoded(*self._cells.encode(blocks.numbers, blocks.categories), words, topics)

    @one_blas_thread()
    def fit(self, encoded: Encoded, labels: Labels) -> Fitted:
        on_table: list[Callable[[], Trained]] = []
        if encoded.cells.shape[1]:
            on_table.append(partial(train_nearness, encoded, labels, self._cells, self._seed))
            if labels.any() and not labels.all():
                grower = Grower(encoded.cells, self._cells.numeric, self._seed)
                on_table += [partial(train_forest, grower, labels), partial(train_boosted, grower, labels, self._seed)]
        on_text = [] if self._text is None else [partial(train_words, encoded, labels, self._text, self._seed)]
        kinds = [kind for kind in (on_table, on_text) if kind]
        if not kinds:
            return Constant(labels)
        prior = np.array([1 / len(kind) / len(kinds) ** 0.5 for kind in kinds for _ in kind])
        jobs: list[Callable[[], Trained]] = [*on_table, *on_text]
        return Blend(list(in_order(lambda train: train(), jobs)), prior, labels)

    def _words(self, blocks: Blocks) -> Any:
        parts = [] if blocks.text is None else [blocks.text]
        if self._sparse is not None:
            parts.append(sparse.csr_array(blocks.sparse[:, self._sparse]))
            # Their squares must fit in single precision.
            parts[-1].data = np.nan_to_num(parts[-1].data).clip(-1e15, 1e15).astype(np.float32)
        if len(parts) > 1:
            return sparse.hstack(parts, format="csr")
        return parts[0] if parts else sparse.csr_array((len(blocks), 0), dtype=np.float32)


def _as_blocks(rows: Any) -> Blocks:
    """With narrow sparse features among the numbers."""
    if not isinstance(rows, Blocks):
        nothing = np.empty((rows.shape[0], 0), np.int32)
        if not sparse.issparse(rows):
            return Blocks(_singles(rows), nothing)
        return _as_blocks(Blocks(nothing.astype(np.float32), nothing, sparse=rows))
    if rows.sparse is None or rows.sparse.shape[1] > _WIDEST_TABLE:
        return rows
    return Blocks(
        np.hstack([rows.numbers, _singles(rows.sparse.toarray())]), rows.categories, rows.text, rows.embedding
    )


def _singles(numbers: Any) -> Any:
    return numbers if numbers.dtype == np.float32 else numbers.clip(-3e38, 3e38).astype(np.float32)


def _commonest(features: Any) -> Any:
    columns, counts = np.unique(features.indices, return_counts=True)
    return columns[np.argsort(-counts, kind="stable")[:_MOST_SPARSE]]
