"""What a project's methods return. `dataclasses.asdict` turns each into JSON."""

from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from askless.pool import Factor
from askless.quality import Assessment

Label = Literal["yes", "no"]
State = Literal["unlabelled", "pending", "deferred", "labelled", "disputed"]
Action = Literal["verdict", "settle", "defer", "note", "undo"]
Purpose = Literal["learn", "find", "audit", "stream", "unasked", "import"]
Outcome = Literal["saved", "repeated", "corrected", "disputed"]

OWNER = "owner"
"""The reviewer when none is named."""

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Item:
    """One item. `score` is how likely it is to be positive, and `priority` how much its review is worth.

    An audit item that awaits its verdict has no score, priority, rank or factors, so that nothing sways the reviewer.
    """

    id: str
    fields: dict[str, Any]
    score: float | None = None
    reason: str | None = None
    priority: float | None = None
    rank: int | None = None
    factors: list[Factor] = field(default_factory=list)
    audit: bool = False
    strategy: str | None = None
    model: int | None = None
    status: State = "unlabelled"
    label: Label | None = None
    verdicts: dict[str, Label] = field(default_factory=dict)
    note: str | None = None


@dataclass(frozen=True)
class Told:
    """What became of a verdict. `label` is the one that stands, and `verdicts` holds each reviewer's."""

    id: str
    outcome: Outcome
    label: Label | None
    verdicts: dict[str, Label]


@dataclass(frozen=True)
class Tally:
    """What became of many verdicts. Corrected and disputed items are listed by id."""

    saved: int = 0
    repeated: int = 0
    deferred: int = 0
    blank: int = 0
    corrected: list[str] = field(default_factory=list)
    disputed: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Decision:
    """A stream project's answer to one arriving item."""

    id: str
    ask: bool
    score: float | None
    reason: str | None


@dataclass(frozen=True)
class Added:
    """The result of an import. `changed` lists the known ids whose content differs; the stored content is kept.

    `ids` holds the id of each row that was given, new or known, and `queued` counts those that a stream asks about.
    """

    added: int
    known: int
    changed: list[str]
    labels: Tally
    ids: list[str] = field(repr=False)
    queued: int = 0
    new_columns: list[str] = field(default_factory=list)
    missing_columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What had to be guessed about an uploaded file. Elsewhere that is logged as a warning."""


@dataclass(frozen=True)
class Event:
    """One line of the log, with the request that it answers and the item's status today."""

    number: int
    time: str
    id: str
    reviewer: str
    action: Action
    label: Label | None
    note: str | None
    undone: bool
    purpose: Purpose
    strategy: str | None
    reason: str | None
    probability: float | None
    score: float | None
    model: int | None
    status: State


@dataclass(frozen=True)
class Page(Generic[Entry]):
    """`entries` start at `offset` among `total`."""

    entries: list[Entry]
    offset: int
    total: int


@dataclass(frozen=True)
class Round:
    """One training of the model. RV and MS are known for the rounds that ranked the whole pool."""

    version: int
    time: str
    labels: int
    positives: int
    strategy: str | None
    rank_volatility: float | None
    mean_score: float | None


@dataclass(frozen=True)
class Status:
    """Counts and `quality` are always current. `model` has not seen the last `lag` verdicts.

    `ranking_lag` is the same for the stored ranking, and `sentences` puts `quality` into plain words.
    """

    items: int
    labelled: int
    positives: int
    pending: int
    deferred: int
    disputed: int
    imported: int
    audited: int
    queued: int
    budget: int | None
    budget_left: int | None
    finished: bool
    model: Round | None
    lag: int
    ranking_lag: int
    stale: bool
    quality: Assessment | None
    sentences: dict[str, str]
