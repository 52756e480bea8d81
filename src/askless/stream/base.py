"""What every sampler does: scikit-learn's interface and the live one, over the same compiled round."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from askless.errors import InputError, unknown
from askless.stream import loop, rows, saving, storage
from askless.stream.budget import Budget
from askless.stream.classes import Classes
from askless.stream.decision import Decision
from askless.stream.loop import CONFIDENT, REASONS, decide_row
from askless.stream.model import Floats, Indices, Marks, blank, new_marks
from askless.stream.quota import Quota
from askless.stream.rows import one_row
from askless.stream.rules import RULE

FULL_UP_TO = 512
"""The most features for which `covariance="auto"` keeps the full matrix."""
_NO_LABELS = "no_validation"
MOST_FULL = 10_000
"""The most for which it can be asked for: 800 MB."""


class Sampler(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear classifier that passes over a stream once and chooses which labels to ask for.

    Parameters that every sampler has
    ---------------------------------
    budget
        None follows the paper's rule. A whole number is a total of labels, and a float below 1 a share of the items.
        Either is a hard cap, and takes the place of `c`, `kappa` or `rate`.
    horizon
        How many items to expect. `fit` takes it from `X`.
    quota
        A cap for each period, such as `Quota(200)` for 200 a day, with or without a `budget`.
    covariance
        "diagonal", "full", or "auto" for the full matrix up to 512 features.
    fit_intercept
        Add a column of ones before each row is scaled to length 1.
    """

    _kind: ClassVar[int]
    _selective: ClassVar[bool] = True
    """Whether a budget has priorities to follow. If not, it is spent evenly."""

    def __init__(
        self,
        budget: float | None = None,
        horizon: int | None = None,
        covariance: str = "auto",
        fit_intercept: bool = False,
        random_state: Any = 0,
        quota: Quota | None = None,
    ) -> None:
        self.budget = budget
        self.horizon = horizon
        self.covariance = covariance
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.quota = quota

    def _constants(self) -> tuple[float, float]:
        """The rule's own parameter and the variance before any label, both checked."""
        raise NotImplementedError

    def start(self, n_features: int, classes: ArrayLike | None = None) -> Self:
        """Begin with a blank model. `decide` does so by itself, so this is for naming more than two classes."""
        self._start(n_features, Classes(() if classes is None else classes), self.horizon)
        for name in "feature_names_in_", "queried_":
            self.__dict__.pop(name, None)
        return self

    def _start(self, n_features: int, classes: Classes, horizon: int | None) -> Self:
        if self.covariance not in (forms := ("auto", "diagonal", "full")):
            raise unknown("covariance", self.covariance, forms)
        full = self.covariance == "full" or (self.covariance == "auto" and n_features <= FULL_UP_TO)
        if not 1 <= n_features <= (most := MOST_FULL if full else rows.MOST_FEATURES):
            form = "full" if full else "diagonal"
            raise InputError(f"A {form} covariance takes from 1 to {most:,} features, not {n_features:,}.")
        parameter, prior = self._constants()
        budgeted = self.budget is not None or self.quota is not None
        self.budget_ = Budget(self.budget, horizon, self.quota, self.random_state, early=self._selective)
        self._rule = np.array([(self._kind, parameter, budgeted, bool(self.fit_intercept), prior)], RULE)
        self._table = np.empty((n_features + 1, 1 + (len(classes.labels) if len(classes.labels) > 2 else 1)))
        blank(self._table, float(prior))
        self._cov = np.diag(self._table[:, 0]) if full else np.empty((0, 0))
        self._marks = new_marks(int(n_features))
        self._classes = classes
        self._started_with = {name: value for name, value in vars(self).items() if "_" not in (name[0], name[-1])}
        self.n_features_in_ = int(n_features)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_table")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def classes_(self) -> NDArray[Any]:
        return self._classes.array

    @property
    def coef_(self) -> Floats:
        """The weights, which apply to rows scaled to length 1: one row of them for two classes, else one for each."""
        return self._table[:-1, 1:].T

    @property
    def intercept_(self) -> Floats:
        return self._table[-1, 1:]

    def _meet(self, labels: list[Any]) -> None:
        self._classes, changed_sides = self._classes.meeting(labels)
        if changed_sides:
            self._table[:, 1] *= -1

    def _checked(self, X: Any, y: Any = _NO_LABELS, *, reset: bool = False, finite: bool = False) -> Any:
        """scikit-learn's checks, but by default for finite values, which the kernels test as they read them."""
        rows.check_structure(X)
        ready = not finite and rows.is_ready(X) and _is_plain(y, X.shape[0])
        return validate_data(
            self, X, y, reset=reset, skip_check_array=ready, accept_sparse="csr", ensure_all_finite=finite
        )

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """One pass in row order from a blank model. Only the labels that it asks for, `queried_`, affect it."""
        before = dict(vars(self))
        try:
            X, labels = self._checked(X, y, reset=True)
            known, codes = _encode(labels)
            self._start(X.shape[1], Classes(known), X.shape[0] if self.horizon is None else self.horizon)
            return self._run(X, known, codes, None)
        except BaseException:
            self.__dict__ = before
            raise

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None, *, time: float | None = None) -> Self:
        """Carry on with more rows, all arriving at `time`. A chunk that is refused leaves the model as it was."""
        first = not self.__sklearn_is_fitted__()
        X, labels = self._checked(X, y, reset=first, finite=True)
        if sparse.issparse(X) and X.nnz and not 0 <= X.indices[: X.nnz].min() <= X.indices[: X.nnz].max() < X.shape[1]:
            raise InputError("A row has a column index outside the matrix.")
        known, codes = _encode(labels)
        if first:
            self._start(X.shape[1], Classes(known if classes is None else classes), self.horizon)
        elif classes is not None:
            self._meet(np.unique(classes).tolist())
        return self._run(X, known, codes, time)

    def _run(self, X: Any, known: NDArray[Any], codes: NDArray[np.intp], time: float | None) -> Self:
        now = self.budget_.when(time)
        self._meet(known.tolist())
        codes = np.array([self._classes.codes[label] for label in known.tolist()], np.int64)[codes]
        self.queried_ = np.zeros(X.shape[0], bool)
        state = self._rule, self.budget_.ledger, self._table, self._cov, self._marks, np.empty(len(self.coef_))
        for part, indptr, indices, values in rows.blocks(X):
            loop.run_rows(*state, indptr, indices, values, codes[part], now, self.queried_[part])
        return self

    def _row(self, x: Any) -> tuple[Indices, Floats]:
        indices, values, width = one_row(x)
        if "_table" not in self.__dict__:
            if width is None:
                raise InputError("Indices and values do not say how many features there are. Call start first.")
            self.start(width)
        elif width != self.n_features_in_ and width is not None:
            raise InputError(f"The row has {width:,} features, but the sampler expects {self.n_features_in_:,}.")
        return indices, values

    def decide(self, x: Any, time: float | None = None) -> Decision:
        """Predict the stream's next item and say whether to ask for its label. Asking is charged to the budget now.

        `x` is a vector, a sparse row, or a pair of column indices and values. `time`, in seconds since 1970, matters
        only under a quota, and defaults to now.
        """
        indices, values = row = self._row(x)
        budget = self.budget_
        code, margin, variance, probability, reason, position = decide_row(
            self._rule, budget.ledger, self._table, self._cov, self._marks, indices, values, budget.when(time)
        )
        prediction = self._classes.labels[code]
        return Decision(prediction, margin, variance, probability, reason < CONFIDENT, REASONS[reason], position, row)

    def learn(self, decision: Decision, label: Any) -> None:
        """Take the answer to a decision, at any later time and in any order. It is judged by the model as it is now."""
        if decision.row is None:
            raise InputError(f"Item {decision.position} has been answered already.")
        self._add(*decision.row, label)
        decision.row = None

    def teach(self, x: Any, label: Any) -> None:
        """Learn from a row and its label, as `learn` does, with no decision. It costs no budget."""
        self._add(*self._row(x), label)

    def _add(self, indices: Indices, values: Floats, label: Any) -> None:
        if label not in self._classes.codes:
            self._meet([label])
        loop.learn_row(self._rule, self._table, self._cov, self._marks, indices, values, self._classes.codes[label])

    def _margins(self, marks: Marks, indptr: NDArray[np.int64], indices: Indices, values: Floats) -> Floats:
        """Margins need no covariance, so this leaves out the full one and its cost."""
        bias = float(self._rule["bias"][0])
        return loop.measure_rows(self._table, np.empty((0, 0)), marks, bias, indptr, indices, values)[0]

    def margins(self, x: Any) -> Floats:
        """`decision_function` for one row in any form that `decide` takes, as a vector. Nothing is learned or spent."""
        indices, values = self._row(x)
        return self._margins(self._marks, np.array([0, len(values)], np.int64), indices, values).ravel()

    def decision_function(self, X: Any) -> Floats:
        """The margin of each row, scaled to length 1. For more than two classes, a column for each."""
        check_is_fitted(self)
        X = self._checked(X)
        marks = new_marks(X.shape[1])  # Its own, so that threads may predict at once.
        scores = np.concatenate([self._margins(marks, *block[1:]) for block in rows.blocks(X)])
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        scores = self.decision_function(X)
        if len(self._classes.known) == 1:
            return self._classes.known.repeat(len(scores))
        predictions: NDArray[Any] = self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]
        return predictions

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Settings fit for JSON, and plain arrays: all that `from_state` needs to carry on exactly."""
        check_is_fitted(self)
        return saving.state_of(self)

    @classmethod
    def from_state(cls, meta: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Self:
        return saving.restore(cls, meta, arrays)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and its budget to one file, atomically and with no pickle."""
        storage.write_archive(path, "sampler", *self.state())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return cls.from_state(*storage.read_archive(path, "sampler"))


def _is_plain(y: Any, count: int) -> bool:
    """Whether these labels need no converting, or there are none to check."""
    return y is _NO_LABELS or (type(y) is np.ndarray and y.shape == (count,) and y.dtype.kind in "biu")


def _encode(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct labels, and each row's place among them."""
    if y.dtype.kind in "biu":
        low, high = y.min(), y.max()
        if ((is_high := y == high) | (y == low)).all():  # Two classes need no sort.
            known = np.unique(np.array([low, high]))
            return known, is_high * (len(known) - 1)
    else:
        check_classification_targets(y)
    return np.unique(y, return_inverse=True)
