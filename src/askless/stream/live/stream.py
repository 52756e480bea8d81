"""`LiveStream`: decide now, learn later."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import takewhile
from numbers import Integral
from os import PathLike
from typing import Any, Literal, Self, cast, get_args

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from askless.data import Role, as_frame, as_text, binary_labels
from askless.data.cells import FEW, cell_text
from askless.errors import InputError, unknown
from askless.features.choices import chosen_roles
from askless.features.online import Schema
from askless.features.online.rows import Row, Rows
from askless.stream import loop
from askless.stream.budget import Budget
from askless.stream.live import saving
from askless.stream.live.model import DECISION, Answer, Model
from askless.stream.pending import Pending
from askless.stream.quota import Quota

Strategy = Literal["auto", "random", "all"]
Oracle = Callable[[NDArray[np.int64]], Iterable[Any]]

MOST_CLASSES = 100
_SPOT_CHECKS = 0.15
_WHOLE = int, np.integer, np.bool_
_REASONS = np.array([name if at < loop.CONFIDENT else None for at, name in enumerate(loop.REASONS)], object)


class LiveStream:
    """Decides, for each raw item as it arrives, whether to ask for its label.

    Args:
        budget: A total of labels, a share of the items below 1, or None for no cap but `per_day`.
        horizon: How many items to expect in all, if that is known.
        per_day: The most labels to ask for in a day, from midnight UTC.
        classes: The names of the classes. Without them there are two: 1, True or "yes", and 0, False or "no".
        text, ignore, roles: Settle what some columns are for, as with `Featurizer`.
        strategy: "random" and "all" are baselines: the same model, asking blindly or about everything.
        memory: How many of the latest answers the model rests on. Less forgets sooner.
        max_pending: How many requests may wait for an answer. Beyond that, the oldest expire.

    The decisions depend on the order of the items and labels, never on how they were split into calls.
    """

    classes: list[str] | None
    strategy: Strategy
    budget: Budget
    answered: int
    _model: Model

    def __init__(
        self,
        budget: float | None = 0.1,
        horizon: int | None = None,
        *,
        per_day: int | None = None,
        classes: Sequence[Any] | None = None,
        text: Sequence[str] = (),
        ignore: Sequence[str] = (),
        roles: Mapping[str, Role] | None = None,
        strategy: Strategy = "auto",
        memory: int = 20_000,
        max_pending: int = 10_000,
        random_state: int = 0,
    ) -> None:
        if strategy not in get_args(Strategy):
            raise unknown("stream strategy", strategy, get_args(Strategy))
        if not (isinstance(memory, Integral) and 1 <= memory < 2**31):
            raise InputError(f"memory must be a whole number of answers, 1 or more, not {memory!r}.")
        self.classes = None if classes is None else [str(cell_text(name) or "") for name in classes]
        if self.classes is not None and not 2 <= len(set(self.classes)) == len(self.classes) <= MOST_CLASSES:
            raise InputError(f"classes must be from 2 to {MOST_CLASSES} different names.")
        self.strategy = strategy
        self.budget = Budget(random_state=random_state, spot_checks=_SPOT_CHECKS if strategy == "auto" else 1.0)
        if strategy != "all":
            self.set_budget(budget, horizon, per_day)
        self.answered = 0
        self.notes: dict[str, Any] = {}
        """What was saved with the stream."""
        self._model = Model(Schema(chosen_roles(text, ignore, roles)), len(self.classes or "01"), int(memory))
        self._waiting: Pending[str, tuple[Row, float]] = Pending(max_pending)

    def set_budget(self, budget: float | None, horizon: int | None = None, per_day: int | None = None) -> None:
        """Change the caps. What has been asked so far, in all and today, counts against the new ones."""
        if budget is None and per_day is None:
            raise InputError("A stream needs a budget, a cap for each day, or both.")
        quota = None if per_day is None else Quota(per_day)
        old = self.budget.state()
        new = Budget(budget, horizon, quota, old["seed"], spot_checks=old["spot_checks"]).state()
        self.budget = Budget.from_state(new | {name: old[name] for name in ("counters", "recent", "tallies")})

    @property
    def seen(self) -> int:
        return self.budget.seen

    @property
    def asked(self) -> int:
        return self.budget.spent

    @property
    def pending(self) -> int:
        return len(self._waiting)

    @property
    def roles(self) -> dict[str, Role]:
        """What each column met so far is taken for."""
        return {column.name: column.role for column in self._model.schema.columns.values()}

    @property
    def unmet_columns(self) -> list[str]:
        """The columns named in `text`, `ignore` or `roles` that no item has had yet, which may be misspelt."""
        return self._model.schema.unmet

    def decide(self, items: Any, ids: Iterable[Any] | None = None, times: ArrayLike | None = None) -> pl.DataFrame:
        """A row for each item: its `id`, `prediction`, `score`, whether to `ask`, the `reason` and its `probability`.

        `ids` default to the items' positions in the stream. `times`, in seconds since 1970, matter only to `per_day`
        and default to now.
        """
        return self._pass(items, ids, times, None)

    def replay(
        self, items: Any, oracle: Oracle, ids: Iterable[Any] | None = None, times: ArrayLike | None = None
    ) -> pl.DataFrame:
        """`decide`, with each request answered before the next item.

        `oracle` gets an array of positions in `items` and returns their labels. None leaves a request waiting.
        """
        return self._pass(items, ids, times, oracle)

    def learn(self, id: Any, label: Any) -> bool:
        """Take the answer to a request, at any time and in any order. False if no request with this id is waiting."""
        code = self.class_code(label)
        if (request := self._waiting.pop(cell_text(id) or "")) is None:
            return False
        self._learn(request[0], code, request[1])
        return True

    def teach(self, items: Any, labels: Iterable[Any]) -> None:
        """Learn from labelled items that were not asked about. They cost no budget, and take no position."""
        count, chunks = self._rows(items, self._model.schema.read)
        codes = [self.class_code(label) for label in labels]
        if len(codes) != count:
            raise InputError(f"There are {count:,} items but {len(codes):,} labels.")
        each = (rows.row(at) for rows in chunks for at in range(rows.size))
        for row, code in zip(each, codes, strict=True):
            self._model.notice(row)
            self._learn(row, code, 1.0)

    def score(self, items: Any) -> NDArray[np.float64]:
        """From 0 to 1, higher for a likelier positive. With more than two classes, a column for each."""
        margins = [self._model.margins(rows) for rows in self._rows(items, self._model.schema.peek)[1]]
        scores = _squash(np.concatenate([np.empty((0, self._model.outputs)), *margins]))
        return scores[:, 0] if self._model.outputs == 1 else scores

    def save(self, path: str | PathLike[str], notes: Mapping[str, Any] | None = None) -> None:
        """Write all that it takes to carry on exactly, replacing the file in one step. `notes` must suit JSON."""
        self.notes = self.notes if notes is None else dict(notes)
        saving.save(self, path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return saving.load(cls, path)

    def class_code(self, label: Any) -> int:
        """A label as 0 or 1, or as its place in `classes`. Anything else is refused."""
        if self.classes is not None:
            if (name := cell_text(label)) not in self.classes:
                raise unknown("class", label, self.classes)
            return self.classes.index(name)
        if isinstance(label, _WHOLE) and (whole := int(label)) in (0, 1):
            return whole
        if (code := yes_or_no(cell_text(label) or "")) is None:
            raise InputError(f"A label must be yes or no, true or false, or 1 or 0, not {str(label)[:60]!r}.")
        return code

    def _learn(self, row: Row, code: int, stands_for: float) -> None:
        self.answered += 1
        if self._model.learn(Answer(row, code, stands_for)):
            # The budget ranks each item among the latest, and their priorities came from another model.
            self.budget.ledger["ranked"], self.budget.ledger["recent"] = 0, np.nan

    def _stands_for(self, chance: float, share_asked: float) -> float:
        """Capped at twice a typical spot check's, since one drawn while the budget was short could swamp the rest."""
        if self.strategy != "auto":
            return 1.0
        return min(1 / chance, 2 / (_SPOT_CHECKS * share_asked))

    def _rows(self, items: Any, read: Callable[[pl.DataFrame], Iterable[Rows]]) -> tuple[int, Iterable[Rows]]:
        """How many items there are, and their rows in chunks. A few plain items need no frame."""
        if type(items) is list and len(items) <= FEW and len(set(map(type, items))) == 1:
            rows = list(takewhile(bool, map(self._model.schema.plain, items)))
            if len(rows) == len(items):
                return len(rows), cast(list[Rows], rows)
        frame = _frame(items)
        return len(frame), read(frame)

    def _pass(
        self, items: Any, ids: Iterable[Any] | None, times: ArrayLike | None, oracle: Oracle | None
    ) -> pl.DataFrame:
        (count, chunks), start = self._rows(items, self._model.schema.read), self.seen
        names, moments = _names(ids, start, count), self._moments(times, count)
        decisions, done = np.zeros(count, DECISION), 0
        requests = self.asked
        for rows in chunks:
            out, when, at = decisions[done : done + rows.size], moments[done : done + rows.size], 0
            reasons, chances = out["reason"], out["chance"]
            while at < len(out):
                first, at = at, self._model.advance(rows, at, self.budget, when, oracle is not None, out)
                for asked in ((reasons[first:at] < loop.CONFIDENT).nonzero()[0] + first).tolist():
                    requests += 1
                    row, stands_for = (
                        rows.row(asked),
                        self._stands_for(chances.item(asked), requests / (start + done + asked + 1)),
                    )
                    (label,) = oracle(np.array([done + asked])) if oracle else (None,)
                    if label is None:
                        self._waiting.add(names[done + asked], (row, stands_for))
                    else:
                        self._learn(row, self.class_code(label), stands_for)
            done += rows.size
        return self._report(names, decisions)

    def _moments(self, times: ArrayLike | None, count: int) -> NDArray[np.float64]:
        moments = np.full(count, self.budget.when(None))
        if times is not None:
            try:
                moments[:] = times
            except (TypeError, ValueError) as error:
                raise InputError("times must be seconds since 1970, one for each item.") from error
            self.budget.when(np.abs(moments).max(initial=0))
        return moments

    def _report(self, names: pl.Series, decisions: loop.Records) -> pl.DataFrame:
        codes, reasons = decisions["prediction"].copy(), decisions["reason"].copy()
        columns = {
            "id": names,
            "prediction": codes if self.classes is None else pl.Series(self.classes).gather(codes),
            "score": _squash(decisions["margin"]),
            "ask": reasons < loop.CONFIDENT,
            "reason": pl.Series(_REASONS[reasons].tolist(), dtype=pl.String),
            "probability": decisions["chance"].copy(),
        }
        return pl.DataFrame([pl.Series(name, column) for name, column in columns.items()])


@lru_cache(256)
def yes_or_no(label: str) -> int | None:
    """1 or 0 for any of their usual spellings, and None for anything else."""
    try:
        code = int(binary_labels(pl.Series("label", [label]))[0])
    except (InputError, UnicodeError):
        return None
    return None if code < 0 else code


def _frame(items: Any) -> pl.DataFrame:
    """Items that have no fields at all still get their rows."""
    frame = as_frame(items)
    return pl.DataFrame({"text": [None] * len(items)}) if isinstance(items, list) and not frame.width else frame


def _names(ids: Iterable[Any] | None, start: int, count: int) -> pl.Series:
    if ids is None:
        return pl.Series(np.arange(start, start + count)).cast(pl.String)
    names = as_text(as_frame(ids).to_series())
    if len(names) != count or names.null_count():
        raise InputError(f"Each of the {count:,} items needs an id, and there are {len(names) - names.null_count():,}.")
    return names


def _squash(margins: NDArray[np.float64]) -> NDArray[np.float64]:
    """A squared hinge's margin estimates 2p - 1. This follows that near the middle, and never ties at the ends."""
    return 0.5 + 0.5 * np.tanh(1.5 * margins)
