"""Algorithm 1's round, for one row and for many. `fit` and `decide` both come down to `_decide` and `_learn`."""

import math

import numpy as np
from numpy.typing import NDArray

from askless.compiled import kernel, uniform
from askless.machine import borrowed, prefetch
from askless.stream import rules
from askless.stream.budget import admit
from askless.stream.model import Floats, Indices, Marks, add_row, lead, measure
from askless.stream.quota import Ledger

Records = NDArray[np.void]

_CACHED = 2**20
"""Past this many features the weights come from main memory, and it pays to send for the next row's early."""

REASONS = "unfamiliar", "ambiguous", "spot check", "confident", "over budget", "empty"
UNFAMILIAR, AMBIGUOUS, SPOT_CHECK, CONFIDENT, OVER_BUDGET, EMPTY = range(6)
"""The first three are reasons to ask, and the others reasons not to."""


@kernel(lean=True)
def _best(scores: Floats) -> tuple[int, float]:
    """The predicted class and the margin m, which for two classes is signed."""
    if len(scores) == 1:
        return int(scores[0] > 0), scores[0]
    best = 0
    for k in range(len(scores)):
        if scores[k] > scores[best]:
            best = k
    return best, lead(scores, best)


@kernel(lean=True)
def _decide(rule: rules.Rule, ledger: Ledger, m: float, r: float, time: float) -> tuple[float, int]:
    """Flip the coin for the next row. Returns the chance of asking, and the reason for what came out."""
    if rule.budgeted:
        ask, probability, blind = admit(ledger, rules.priority(rule, m, r) if r >= 0 else -math.inf, time)
    else:
        probability = rules.ask_probability(rule, m, r, ledger.seen + 1) if r >= 0 else 0.0
        ask = uniform(ledger.seed, ledger.seen) < probability
        blind = probability < 0.5
        ledger.seen += 1
        ledger.spent += ask
    if r < 0:
        return 0.0, EMPTY
    if not ask:
        return probability, OVER_BUDGET if rule.budgeted and abs(m) < rules.band(rule.kind, r) else CONFIDENT
    if blind or rule.kind in (rules.RANDOM_RULE, rules.AROW_RULE):
        return probability, SPOT_CHECK
    return probability, UNFAMILIAR if rule.kind == rules.BBQ_RULE or r > rule.prior / 2 else AMBIGUOUS


@kernel()
def _learn(
    rule: rules.Rule,
    table: Floats,
    cov: Floats,
    indices: Indices,
    values: Floats,
    scores: Floats,
    r: float,
    scale: float,
    code: int,
) -> None:
    if r >= 0 and rules.updates(rule, lead(scores, code), _best(scores)[1], r):
        add_row(table, cov, rule.bias, indices, values, scores, r, scale, code, rules.weight(rule, r))


@kernel()
def decide_row(
    rule: Records,
    ledger: Records,
    table: Floats,
    cov: Floats,
    marks: Marks,
    indices: Indices,
    values: Floats,
    time: float,
) -> tuple[int, float, float, float, int, int]:
    """The predicted class, margin, variance, chance of asking, reason and position of the stream's next row."""
    scores = np.empty(table.shape[1] - 1)
    r, _ = measure(table, cov, marks, rule[0].bias, indices, values, scores)
    code, m = _best(scores)
    probability, reason = _decide(rule[0], ledger[0], m, r, time)
    return code, m, max(r, 0.0), probability, reason, ledger[0].seen - 1


@kernel()
def learn_row(
    rule: Records, table: Floats, cov: Floats, marks: Marks, indices: Indices, values: Floats, code: int
) -> None:
    """Take in an answer, measuring its row afresh: the model may have moved since the question."""
    scores = np.empty(table.shape[1] - 1)
    r, scale = measure(table, cov, marks, rule[0].bias, indices, values, scores)
    _learn(rule[0], table, cov, indices, values, scores, r, scale, code)


@kernel(lean=True)
def run_rows(
    rule: Records,
    ledger: Records,
    table: Floats,
    cov: Floats,
    marks: Marks,
    scores: Floats,
    indptr: NDArray[np.int64],
    indices: Indices,
    values: Floats,
    codes: NDArray[np.int64],
    time: float,
    queried: NDArray[np.bool_],
) -> None:
    """Decide on each row in turn, and read its class from `codes` only if it is asked about."""
    table, cov, marks, scores = borrowed(table), borrowed(cov), borrowed(marks), borrowed(scores)
    indices, values = borrowed(indices), borrowed(values)
    for i in range(min(len(indptr) - 1, len(codes), len(queried))):
        columns, x = indices[indptr[i] : indptr[i + 1]], values[indptr[i] : indptr[i + 1]]
        if len(table) > _CACHED and len(scores) == 1:
            for column in indices[indptr[i + 1] : indptr[min(i + 2, len(indptr) - 1)]]:
                prefetch(table, 2 * column)
        r, scale = measure(table, cov, marks, rule[0].bias, columns, x, scores)
        queried[i] = _decide(rule[0], ledger[0], _best(scores)[1], r, time)[1] < CONFIDENT
        if queried[i]:
            _learn(rule[0], table, cov, columns, x, scores, r, scale, codes[i])


@kernel()
def measure_rows(
    table: Floats, cov: Floats, marks: Marks, bias: float, indptr: NDArray[np.int64], indices: Indices, values: Floats
) -> tuple[Floats, Floats]:
    """Each row's margin for each class, and its variance."""
    scores, variances = np.empty((len(indptr) - 1, table.shape[1] - 1)), np.empty(len(indptr) - 1)
    for i in range(len(variances)):
        columns, x = indices[indptr[i] : indptr[i + 1]], values[indptr[i] : indptr[i + 1]]
        variances[i] = max(measure(table, cov, marks, bias, columns, x, scores[i])[0], 0.0)
    return scores, variances
