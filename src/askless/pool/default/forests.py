"""Two experts on tables: a random forest, and boosted trees."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from askless.pool.containers import Floats, Positions
from askless.pool.default import trees
from askless.pool.default.encoded import Cells, Encoded
from askless.pool.default.expert import FOLDS, Trained, folds
from askless.pool.models.base import Labels
from askless.threads import in_order

Array = NDArray[Any]

_TREES = 100
_BOOSTS = 40
_BAG = 0.7
_LEVELS_ASKED = 40
_DRAWS = 1021
_ROOT = np.zeros(1, np.int64)
_POSITIVE_WEIGHT = 5.0
"""With leaves of at least 3, one positive may have a leaf to itself and one negative may not."""


@dataclass(frozen=True)
class Trees:
    nodes: Array
    values: Array
    roots: Positions

    def total(self, rows: Encoded, first: int | None = None) -> Floats:
        return trees.sum_leaves(rows.cells, self.nodes, self.values, self.roots[:first]).astype(np.float64)

    def kernel(self, left: Encoded, right: Encoded) -> Floats:
        roots = self.roots[:_TREES]
        reached = (trees.leaves(rows.cells.T.copy(), self.nodes, roots) for rows in (left, right))
        return np.asarray(trees.shared_leaves(*reached) / len(roots))


class Forest(Trees):
    def margin(self, rows: Encoded) -> Floats:
        return _soft_log_odds(self.total(rows) / len(self.roots))

    def sketch(self, rows: Encoded) -> None:
        return None


class Boosted(Trees):
    """The mean of one model for each fold."""

    def margin(self, rows: Encoded) -> Floats:
        return self.total(rows) / FOLDS

    def sketch(self, rows: Encoded) -> Floats:
        return self.total(rows, _BOOSTS)


class Shape(NamedTuple):
    tries: int
    """How many questions a node tries."""
    depth: int
    lightest: float
    """The least weight in a leaf."""
    ridge: float


class Grown(NamedTuple):
    nodes: Array
    values: Floats
    bag: Labels
    leaf: Array
    """Where each labelled row ends up, in the bag or not."""


class Grower:
    """Grows trees on the labelled rows. A question is a number's step, or whether a category has a given level."""

    def __init__(self, cells: Cells, numeric: int, seed: int) -> None:
        questions = [(column, -1) for column in range(numeric)]
        for column in range(numeric, cells.shape[1]):
            levels, counts = np.unique(cells[:, column], return_counts=True)
            common = levels[np.argsort(-counts, kind="stable")[: _LEVELS_ASKED if len(levels) > 2 else 1]]
            questions += [(column, level) for level in common]
        self._numeric, (self._columns, self._levels) = numeric, np.array(questions).T
        levels_held = cells.T[self._columns[numeric:]] == self._levels[numeric:, None]
        self._answers = np.ascontiguousarray(np.vstack([cells.T[:numeric], levels_held]), np.uint8)
        self.questions, self._seed = len(questions), seed

    def grow(self, number: int, gradient: Floats, weight: Floats, allowed: Labels, shape: Shape) -> Grown:
        """The tree with this number, on a bag of the `allowed` rows. Its draws do not depend on the other trees."""
        size = len(gradient)
        draws = np.random.Generator(np.random.PCG64(self._seed).advance(number * (size + _DRAWS))).random(size + _DRAWS)
        bag = (draws[:size] < _BAG) & allowed
        nodes, values = np.zeros((2 * size + 1, 4), np.int32), np.empty(2 * size + 1)
        used = trees.grow(self._answers, gradient, weight, np.flatnonzero(bag), *shape, draws[size:], nodes, values)
        return Grown(nodes[:used].copy(), values[:used].copy(), bag, trees.leaves(self._answers, nodes, _ROOT)[0])

    def finish(self, grown: list[tuple[Array, Array]]) -> tuple[Array, Array, Positions]:
        """Trees' nodes and values end to end, asking about cells instead of questions, and where each starts."""
        nodes, values = map(np.concatenate, zip(*grown, strict=True))
        roots = np.cumsum([0, *(len(tree) for tree, _ in grown[:-1])])
        question = nodes[:, trees.QUESTION].copy()
        of_level = question >= self._numeric
        nodes[of_level, trees.LOW] = nodes[of_level, trees.HIGH] = self._levels[question[of_level]]
        nodes[:, trees.QUESTION] = self._columns[question]
        return nodes, values.astype(np.float32), roots


def train_forest(grower: Grower, labels: Labels) -> Trained:
    weight, every = np.where(labels, _POSITIVE_WEIGHT, 1.0), np.ones(len(labels), bool)
    shape = Shape(round(grower.questions**0.5), trees.DEEPEST, 3.0, 0.0)
    grow = partial(grower.grow, gradient=weight * labels, weight=weight, allowed=every, shape=shape)
    votes, voters, grown = np.zeros(len(labels)), np.zeros(len(labels)), []
    for tree in in_order(grow, range(_TREES)):
        votes += tree.values[tree.leaf] * ~tree.bag
        voters += ~tree.bag
        grown.append((tree.nodes, tree.values))
    return Forest(*grower.finish(grown)), _soft_log_odds(votes / np.maximum(voters, 1))


def train_boosted(grower: Grower, labels: Labels, seed: int) -> Trained:
    held_out, fold = np.zeros(len(labels)), folds(labels, seed)
    start, shape = np.log(labels.sum() / (~labels).sum()), Shape(round(max(0.3 * grower.questions, 2)), 4, 1e-3, 0.1)

    def without(k: int) -> list[tuple[Array, Array]]:
        margin, inside, grown = np.full(len(labels), start), fold != k, []
        for boost in range(_BOOSTS):
            chance = expit(margin)
            tree = grower.grow(
                _TREES + k * _BOOSTS + boost, labels - chance, chance * (1 - chance) + 1e-9, inside, shape
            )
            values = 0.07 * tree.values
            margin += values[tree.leaf]
            grown.append((tree.nodes, values + start * (boost == 0)))
        held_out[~inside] = margin[~inside]
        return grown

    return Boosted(*grower.finish([tree for grown in in_order(without, range(FOLDS)) for tree in grown])), held_out


def _soft_log_odds(share: Floats) -> Floats:
    return np.asarray(np.log((share + 0.01) / (1.01 - share)))
