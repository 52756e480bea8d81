"""Any scikit-learn classifier as a pool model."""

import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder
from sklearn.utils import get_tags

from askless.errors import InputError
from askless.features import Featurizer
from askless.pool.containers import Floats, Matrix, is_matrix, length, take
from askless.pool.models.base import Constant, Fitted, Labels, log_odds
from askless.pool.models.linear import Hyperplane, Link, OneClass
from askless.threads import one_blas_thread

WIDEST_DENSE = 4096
FEW = 20
"""Nearest neighbours and inner cross-validation refuse a tiny class. Below this size, that is a cold start."""
_TOO_FEW_FOR_THREADS = 5000
REFUSALS = ValueError, TypeError, LookupError, AttributeError
"""How an estimator says that it was given items of a kind that it cannot read."""


@dataclass(frozen=True, eq=False)
class Classifier(Fitted):
    estimator: Any
    link: Link

    def margin(self, encoded: Any) -> Floats:
        try:
            if hasattr(self.estimator, "predict_proba"):
                margin = log_odds(self.estimator.predict_proba(_widely_read(encoded))[:, 1])
            else:
                margin = np.asarray(self.estimator.decision_function(_widely_read(encoded)), np.float64).reshape(-1)
        except REFUSALS as error:
            raise InputError(f"The model could not score these items: {_cause(error)}") from error
        # BLAS can give equal rows a different last bit in different places, and that must not decide a tie.
        return np.round(margin, 10)

    def probability(self, margin: Floats) -> Floats:
        return self.link(margin)


class EstimatorModel:
    """Trains a fresh copy of the estimator each time. Seeds that the user left unset take the learner's."""

    def __init__(self, estimator: Any, seed: int) -> None:
        if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
            raise InputError(f"The model must be None, 'svm' or a scikit-learn classifier, not {estimator!r}.")
        if not hasattr(estimator, "predict_proba") and not hasattr(estimator, "decision_function"):
            raise InputError(f"{type(estimator).__name__} cannot rank: it has no predict_proba or decision_function.")
        unset = [key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None]
        self.estimator = clone(estimator).set_params(**dict.fromkeys(unset, seed % 2**32))
        # The first few labelled rows never hold every category of the pool.
        for step in self.estimator.get_params().values():
            if isinstance(step, OneHotEncoder) and step.handle_unknown == "error":
                step.set_params(handle_unknown="ignore")
            elif isinstance(step, OrdinalEncoder) and step.handle_unknown == "error":
                step.set_params(handle_unknown="use_encoded_value", unknown_value=-1)
        self._name, self._hint = type(estimator).__name__, ""
        self._one_class: OneClass | None = None

    def meet(self, sample: Matrix, featurized: bool) -> None:
        """See a sample of the pool's features, without labels."""
        if featurized:
            self._hint = " It was given the featuriser's matrix. For the raw items, pass featurizer='passthrough'."
        self._one_class = OneClass(sample)
        if sparse.issparse(sample) and not get_tags(self.estimator).input_tags.sparse:
            if sample.shape[1] > WIDEST_DENSE:
                raise InputError(
                    f"{self._name} needs dense rows, and these have {sample.shape[1]:,} sparse "
                    "features. Put a TruncatedSVD before it in a pipeline."
                )
            self.estimator = make_pipeline(FunctionTransformer(_dense), self.estimator)

    def fit(self, encoded: Any, labels: Labels) -> Fitted:
        smaller_class = min(labels.sum(), (~labels).sum())
        if smaller_class == 0:
            return Constant(labels) if self._one_class is None else self._one_class.fit(encoded, labels)
        blas = one_blas_thread() if len(labels) <= _TOO_FEW_FOR_THREADS else nullcontext()
        try:
            with blas, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                estimator = clone(self.estimator).fit(_widely_read(encoded), labels.astype(np.int64))
            return _reduce(estimator, encoded, labels)
        except REFUSALS as error:
            if smaller_class < FEW and self._fits_more(encoded, labels):
                return Constant(labels)
            raise InputError(f"{self._name} could not learn from these items: {_cause(error)}{self._hint}") from error

    def _fits_more(self, encoded: Any, labels: Labels) -> bool:
        """Whether too few labels was the only trouble, so that a broken model is never passed off as a cold start."""
        rows = np.concatenate([np.resize(np.flatnonzero(labels == side), 5 * FEW) for side in (False, True)])
        try:
            with warnings.catch_warnings(action="ignore"):
                clone(self.estimator).fit(_widely_read(take(encoded, rows)), labels[rows].astype(np.int64))
        except REFUSALS:
            return False
        return True


def _cause(error: Exception) -> str:
    return (str(error).strip() or repr(error)).splitlines()[0][:300].rstrip(".") + "."


def _widely_read(encoded: Any) -> Any:
    """LightGBM wants SciPy's older class, and libsvm and trees want 32-bit indices, which that class picks."""
    if not sparse.issparse(encoded):
        return encoded
    return sparse.csr_matrix((encoded.data, encoded.indices, encoded.indptr), encoded.shape)


def _dense(matrix: Matrix) -> Matrix:
    return matrix.toarray()


def _reduce(estimator: Any, encoded: Any, labels: Labels) -> Fitted:
    calibrated = hasattr(estimator, "predict_proba")
    probe = take(encoded, np.arange(min(length(encoded), 50)))
    general = Classifier(estimator, Link())
    margin = general.margin(probe if calibrated else encoded)
    link = Link() if calibrated else Link.fit(margin, labels)
    if is_matrix(encoded) and getattr(getattr(estimator, "coef_", None), "size", 0) == encoded.shape[1]:
        weights = estimator.coef_.toarray() if hasattr(estimator.coef_, "toarray") else estimator.coef_
        plane = Hyperplane(np.array(weights, np.float64).ravel(), float(np.ravel(estimator.intercept_)[0]), link)
        if np.allclose(expit(plane.margin(probe)), expit(margin[: length(probe)]), rtol=0, atol=1e-4):
            return plane
    return Classifier(estimator, link)


def first_step(estimator: Any) -> Any:
    """The part of a pipeline, ensemble, search or wrapper that meets the items first."""
    if isinstance(estimator, Pipeline):
        return first_step(estimator.steps[0][1])
    if isinstance(estimator, FeatureUnion):
        return first_step(estimator.transformer_list[0][1])
    if isinstance(getattr(estimator, "estimators", None), list):
        return first_step(estimator.estimators[0][1])
    inner = getattr(estimator, "estimator", None)
    return estimator if inner is None else first_step(inner)


def reads_texts(estimator: Any) -> bool:
    step = first_step(estimator)
    return hasattr(step, "build_analyzer")


def reads_raw_items(estimator: Any) -> bool:
    """Whether the estimator starts by encoding columns or texts itself."""
    step = first_step(estimator)
    if isinstance(step, ColumnTransformer | Featurizer) or reads_texts(step):
        return True
    return hasattr(step, "transform") and hasattr(step, "__sklearn_tags__") and get_tags(step).input_tags.categorical
