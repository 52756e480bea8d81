"""Measures of a ranking. Higher scores rank first, and a true label is the rare class."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from askless.errors import InputError


def top_count(items: int, top: float) -> int:
    """How many items the best `top` share holds: at least one, unless there are none."""
    return min(items, max(1, math.ceil(round(items * top, 6))))


def best_rows(scores: ArrayLike, count: int) -> NDArray[np.intp]:
    """Positions of the `count` highest scores, best first, in linear time. Ties go to the earlier position."""
    values = np.asarray(scores)
    count = min(count, len(values))
    if count <= 0:
        return np.empty(0, np.intp)
    edge = np.partition(values, -count)[-count]
    above = np.flatnonzero(values > edge)
    above = above[np.argsort(-values[above].astype(float), kind="stable")]
    return np.concatenate([above, np.flatnonzero(values == edge)[: count - len(above)]])


def top_rows(scores: ArrayLike, top: float) -> NDArray[np.intp]:
    """Positions of the best `top` share of the scores, best first."""
    return best_rows(scores, top_count(np.size(scores), top))


def average_precision(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike = 1.0) -> float:
    """The mean, over the positives, of the precision down to each. Tied scores share a rank. 0 without positives."""
    positive, values = np.asarray(labels, bool), np.asarray(scores, float)
    if positive.shape != values.shape:
        raise InputError(f"There are {positive.size:,} labels but {values.size:,} scores.")
    order, counts = np.argsort(-values), np.broadcast_to(weights, values.shape)
    hits = (counts * positive)[order]
    if not hits.any():
        return 0.0
    last_tied = np.searchsorted(-values[order], -values[order], "right") - 1
    return float(np.average((hits.cumsum() / counts[order].cumsum())[last_tied], weights=hits))


def precision_at_top(labels: ArrayLike, scores: ArrayLike, top: float) -> float:
    """The share of positives in the best `top` share. Scores tied at its edge count evenly, so order cannot help."""
    positive, values = np.asarray(labels, bool), np.asarray(scores, float)
    count = top_count(len(values), top)
    if not count:
        return 0.0
    edge = np.partition(values, -count)[-count]
    above = positive[values > edge]
    return float((above.sum() + (count - len(above)) * positive[values == edge].mean()) / count)


def rank_volatility(old_scores: ArrayLike, new_scores: ArrayLike, top: float) -> float:
    """RV: the share of the new top that was not in the old one. Both score the same rows."""
    old, new = top_rows(old_scores, top), top_rows(new_scores, top)
    return float(np.isin(new, old, invert=True).mean()) if len(new) else 0.0


def mean_score(scores: ArrayLike, top: float) -> float:
    """MS: the mean score over the top."""
    values = np.asarray(scores)
    count = top_count(len(values), top)
    return float(np.partition(values, -count)[-count:].mean(dtype=float)) if count else 0.0
