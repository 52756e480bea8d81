"""What the default blends."""

from typing import Protocol

import numpy as np

from askless.pool.containers import Floats, Positions
from askless.pool.default.encoded import Encoded
from askless.pool.models.base import Labels

FOLDS = 5


class Expert(Protocol):
    """A trained model whose margins are roughly log-odds."""

    def margin(self, rows: Encoded) -> Floats: ...

    def sketch(self, rows: Encoded) -> Floats | None:
        """A rougher margin that is cheap enough for millions of rows, if it has one."""

    def kernel(self, left: Encoded, right: Encoded) -> Floats:
        """How alike it finds each pair of rows, from about 0 to 1, in an array that the caller may change."""


Trained = tuple[Expert, Floats]
"""An expert, and its margin for each labelled row when that row's label was held out."""


def folds(labels: Labels, seed: int) -> Positions:
    """Each row's fold, with the positives dealt out evenly."""
    order = np.argsort(labels + np.random.default_rng(seed).random(len(labels)))
    return np.argsort(order) % FOLDS
