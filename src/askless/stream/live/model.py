"""A live stream's model: DAGGER-wemm on the online features, refitted now and then to the answers that it keeps."""

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.compiled import kernel
from askless.features.online import OnlineFeaturizer, Rows, Schema
from askless.features.online.featurizer import FEATURES_A_CODE, Layout, expand, observe
from askless.features.online.rows import GIVEN, Codes, Row, Values
from askless.machine import borrowed, prefetch
from askless.stream import loop, rules
from askless.stream.budget import Budget, admit
from askless.stream.live.refit import refit, refit_table
from askless.stream.model import Floats, Marks, add_row, lead, measure, new_marks

_WIDEST_FULL = 640
"""Narrower models keep the full covariance, and wider ones its diagonal."""
_TABLE_PRIOR, _TEXT_PRIOR = 0.1, 0.3
_GROWTH = 0.5
"""Refit when the new answers are this share of the old, so that all the refits together cost a few of the last."""
_REWEIGHTED_AT = 3000
"""From this many answers on, a table's answers carry their full importance weights."""

DECISION = np.dtype([("prediction", np.int32), ("reason", np.int32), ("margin", np.float64), ("chance", np.float64)])
Sampler = tuple[loop.Records, Floats, Floats, Marks]
"""The rule, the table of variances and weights, the covariance and scratch space, as the kernels take them."""


class Answer(NamedTuple):
    row: Row
    code: int
    stands_for: float
    """How many items like it went by unasked: one over its chance of being asked."""


@kernel()
def _advance(
    layout: Layout,
    recent: Values,
    observed: int,
    sampler: Sampler,
    ledger: loop.Records,
    rows: tuple[Values, Codes, NDArray[np.int64]],
    first: int,
    times: Floats,
    pause: bool,
    decisions: loop.Records,
) -> int:
    """Decide on the rows from `first` on, and with `pause` stop after one that is asked about. Returns the next row."""
    rule, ledger = borrowed(sampler[0]), borrowed(ledger)
    table, cov, marks = borrowed(sampler[1]), borrowed(sampler[2]), borrowed(sampler[3])
    values, codes, ends, recent = borrowed(rows[0]), borrowed(rows[1]), rows[2], borrowed(recent)
    layout = borrowed(layout[0]), borrowed(layout[1]), borrowed(layout[2]), borrowed(layout[3]), layout[4]
    features, weights = np.empty(4096, np.int32), np.empty(4096)
    for i in range(first, len(ends) - 1):
        entries, decision = slice(ends[i], ends[i + 1]), decisions[i]
        most = FEATURES_A_CODE * (ends[i + 1] - ends[i])
        if most > len(features):
            features, weights = np.empty(most, np.int32), np.empty(most)
        if layout[4] and table.shape[1] == 2:  # The words' entries are far apart, so send for the next row's now.
            for word in codes[ends[i + 1] : ends[min(i + 2, len(ends) - 1)]]:
                prefetch(table, 2 * (layout[4] + word))
                prefetch(layout[0], word)
        observe(layout[0], recent, observed + i - first, codes[entries], values[entries])
        if most == 0:
            admit(ledger[0], -math.inf, times[i])
            scores = table[-1, 1:]
            decision.prediction = np.argmax(scores) if len(scores) > 1 else scores[0] > 0
            decision.reason, decision.margin, decision.chance = loop.EMPTY, scores[0] * (len(scores) == 1), 0.0
            continue
        n = expand(layout, codes[entries], values[entries], features, weights)
        only_words = codes[ends[i]] < GIVEN  # Those never repeat.
        code, m, _, chance, reason, _ = loop.decide_row(
            rule, ledger, table, cov, marks[:0] if only_words else marks, features[:n], weights[:n], times[i]
        )
        decision.prediction, decision.reason, decision.margin, decision.chance = code, reason, m, chance
        if pause and reason < loop.CONFIDENT:
            return i + 1
    return len(ends) - 1


@kernel()
def _update(layout: Layout, sampler: Sampler, row: Row, code: int, weight: float) -> None:
    """Take in an answer, measuring its row afresh: the features and the model may have moved since the question."""
    _, table, cov, marks = sampler
    codes, values = row
    features, x = np.empty(FEATURES_A_CODE * len(codes), np.int32), np.empty(FEATURES_A_CODE * len(codes))
    n, scores = expand(layout, codes, values, features, x), np.empty(table.shape[1] - 1)
    r, scale = measure(table, cov, marks, 1.0, features[:n], x[:n], scores)
    if lead(scores, code) < 1:
        add_row(table, cov, 1.0, features[:n], x[:n], scores, r, scale, code, weight)


class Model:
    def __init__(self, schema: Schema, classes: int, memory: int) -> None:
        self.schema = schema
        self.outputs = 1 if classes == 2 else classes
        self.featurizer = OnlineFeaturizer()
        self.answers: deque[Answer] = deque(maxlen=memory)
        self.observed = 0
        self.until_refit = 1
        self.rule = np.zeros(1, rules.RULE)
        self.rule["kind"], self.rule["budgeted"], self.rule["bias"] = rules.DAGGER_WEMM, 1, 1.0
        self.table = np.empty((0, 0))
        self._changes = schema.changes
        self.featurizer.make_room(schema.slots)
        self._refit()

    def make_room(self) -> None:
        """Size the sampler's arrays for the featuriser's present layout. What they hold is yet to be filled in."""
        self.rule["prior"] = _TEXT_PRIOR if self.featurizer.words else _TABLE_PRIOR
        if (size := self.featurizer.width + 1) != len(self.table):
            self.table = np.zeros((size, 1 + self.outputs))
            self.cov = np.zeros((size, size) if size <= _WIDEST_FULL else (0, 0))
            self._sampler = self.rule, self.table, self.cov, new_marks(size)

    def advance(self, rows: Rows, first: int, budget: Budget, times: Floats, pause: bool, out: loop.Records) -> int:
        self._follow_schema()
        own = self.featurizer.layout, self.featurizer.recent, self.observed, self._sampler
        stop = _advance(*own, budget.ledger, tuple(rows), first, times, pause, out)  # type: ignore[arg-type]
        self.observed += stop - first
        return stop

    def notice(self, row: Row) -> None:
        """Let the featuriser see an item that is not decided on."""
        self._follow_schema()
        observe(self.featurizer.frequency, self.featurizer.recent, self.observed, *row)
        self.observed += 1

    def learn(self, answer: Answer) -> bool:
        """Returns whether this answer brought a refit."""
        self.answers.append(answer)
        self.until_refit -= 1
        if self.until_refit <= 0:
            self._refit()
            return True
        _update(self.featurizer.layout, self._sampler, answer.row, answer.code, self._weight(answer.stands_for))
        return False

    def margins(self, rows: Rows) -> Floats:
        """A column for each class, or a single one for two."""
        return loop.measure_rows(*self._sampler[1:], 1.0, *self.featurizer.transform(rows))[0]

    def _follow_schema(self) -> None:
        """A new column gets its features at the next refit, and at once while a refit is cheap."""
        if self._changes != self.schema.changes:
            self._changes = self.schema.changes
            self.featurizer.make_room(self.schema.slots)
            if len(self.answers) < 1000:
                self._refit()

    def _refit(self) -> None:
        rows = Rows.stack([answer.row for answer in self.answers])
        self.featurizer.arrange(self.observed, self.schema.live_slots, self.schema.has_words, rows)
        self.make_room()
        codes = np.array([answer.code for answer in self.answers], np.int64)
        stand_for = np.array([answer.stands_for for answer in self.answers])
        self.power = 0.0 if self.featurizer.words else min(len(self.answers) / _REWEIGHTED_AT, 1.0)
        self.mean_weight = float(np.mean(stand_for**self.power)) if self.answers else 1.0
        features, weights = self.featurizer.transform(rows), self._weight(stand_for)
        if self.featurizer.words:
            refit(self.table, self.cov, *features, codes, weights, _TEXT_PRIOR, 0.0)
        else:
            refit_table(self.table, self.cov, features, codes, weights, _TABLE_PRIOR)
        self.until_refit = max(1, int(_GROWTH * len(self.answers)))

    def _weight(self, stands_for: Any) -> Any:
        """Chosen answers are mostly hard cases. Weighting each by the items that it stands for removes that bias but
        adds noise, so it comes in gradually as the answers grow many. With words they are never many enough."""
        return rules.BUDGETED_WEIGHT * stands_for**self.power / self.mean_weight
