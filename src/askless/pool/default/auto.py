"""The `auto` strategy: a shortlist from the whole pool, then the most telling batch from the shortlist."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import log_expit

from askless.pool.containers import Floats
from askless.pool.default.blend import Blend
from askless.pool.default.spread import Spread
from askless.pool.default.words import WordRidge
from askless.pool.partition import Partition
from askless.pool.ranking import Ranked
from askless.pool.rows import Rows
from askless.pool.state import State
from askless.pool.strategies.base import Batch
from askless.threads import in_order, one_blas_thread

_LOOKED_AT = 30_000
"""In a pool of more than twice this, about this many rows get the model's full attention each round."""
_GROUP = 100
_MOST_KNOWN = 1000
_MOST_WAITING = 200
_CANDIDATES_A_PICK, _FEWEST_CANDIDATES = 8, 300
_LUCK_ON_TABLES, _LUCK_ON_TEXT = 1.0, 0.2
"""How much chance goes into the shortlist: 1 is a draw in proportion to appeal, and 0 takes the highest."""

Appeal = Callable[[Rows, Floats], Floats]
"""The logarithm of a row's claim to the shortlist, given its log-odds."""


class Auto:
    def select(self, state: State, count: int) -> Batch:
        if not state.labels.any():
            reason = "No positive is known yet, and this one is unlike the items reviewed so far."
            return _telling(state, count, _chance, reason)
        if state.goal == "find":
            return Batch(*_shortlist(state, _stakes, count), "auto", "It is among the most likely to be positive.")
        if state.labels.all():
            return _telling(state, count, _chance, "It is like the positives known so far.")
        return _telling(state, count, _doubt, "It is typical of the items that the model is least sure about.")


def _chance(rows: Rows, log_odds: Floats) -> Floats:
    return np.asarray(log_expit(log_odds))


def _doubt(rows: Rows, log_odds: Floats) -> Floats:
    return np.asarray(log_expit(log_odds) + log_expit(-log_odds))


def _stakes(rows: Rows, log_odds: Floats) -> Floats:
    return np.asarray(log_expit(log_odds) + np.log(rows.value + 1e-300))


def _drawn(appeal: Appeal, luck: float, rows: Rows, log_odds: Floats) -> Floats:
    """With Gumbel noise added, the highest rows are a draw without replacement."""
    return np.asarray(appeal(rows, log_odds) - luck * np.log(1e-300 - np.log1p(-rows.noise)))


def _log_odds(rows: Rows) -> Floats:
    return rows.margin if isinstance(rows.fitted, Blend) else np.log((rows.score + 1e-12) / (1 + 1e-12 - rows.score))


@dataclass(frozen=True)
class _Sieve:
    """Priorities that spend the full model only on rows whose sketch reaches `bar`."""

    appeal: Appeal
    bar: float = -np.inf

    def exact(self, rows: Rows) -> Floats:
        return self.appeal(rows, _log_odds(rows))

    def rough(self, rows: Rows) -> Floats:
        assert isinstance(rows.fitted, Blend)
        return self.appeal(rows, rows.fitted.sketch(rows.encoded)) + 1e-6 * rows.noise

    def sifted(self, rows: Rows) -> Floats:
        priority = self.rough(rows)
        passed = np.flatnonzero(priority >= self.bar)
        priority -= 1e4
        if len(passed):
            priority[passed] = self.exact(rows.take(passed))
        return priority


def _shortlist(state: State, appeal: Appeal, count: int) -> Ranked:
    looked_at = max(_LOOKED_AT, 4 * count)
    if state.available <= 2 * looked_at or not isinstance(state.fitted, Blend):
        return state.best(_Sieve(appeal).exact, count)
    share = looked_at / state.available
    if state.labels.all() or not state.labels.any():
        return state.best(_Sieve(appeal).exact, count, share=share)
    bar = state.best(_Sieve(appeal).rough, max(round(looked_at * share), 1), share=share).values[-1]
    return state.best(_Sieve(appeal, bar).sifted, count)


@one_blas_thread()
def _telling(state: State, count: int, appeal: Appeal, reason: str) -> Batch:
    """A large batch is chosen in groups, each from its own slice of the shortlist, to keep the cost linear."""
    on_text = isinstance(state.fitted, Blend) and all(isinstance(expert, WordRidge) for expert in state.fitted.experts)
    drawn = partial(_drawn, appeal, _LUCK_ON_TEXT if on_text else _LUCK_ON_TABLES)
    shortlist = _shortlist(state, drawn, min(max(_CANDIDATES_A_PICK * count, _FEWEST_CANDIDATES), state.available)).rows
    groups, known = -(-count // _GROUP), _known(state)
    # The first positive may belong to a small group, so until it turns up every group counts once, whatever its size.
    crowding = 0.5 if state.labels.any() else 0.0
    candidates, rows, gains = state.gather(shortlist), [], []
    slices = [candidates.take(np.arange(group, len(shortlist), groups)) for group in range(groups)]

    def likeness(pair: tuple[Rows, Rows]) -> Floats:
        return state.kernel(*pair) if len(pair[1]) else np.empty((len(pair[0]), 0))

    pairs = [(known, known)]
    for some in slices:
        pairs += [(some, known), (some, some)]
    kernels = in_order(likeness, pairs)
    batches = Spread(next(kernels), crowding)
    for group, (some, to_known, among) in enumerate(zip(slices, kernels, kernels, strict=True)):
        weights, wanted = np.exp(appeal(some, _log_odds(some)) / 2), len(range(group, count, groups))
        chosen, gain = batches.most_telling(to_known, among, weights, wanted)
        rows.append(some.positions[chosen])
        gains.append(gain)
    return Batch(np.concatenate(rows), np.concatenate(gains), "auto", reason, probability=None)


def _known(state: State) -> Rows:
    """The rows that are labelled, or are out with the expert and soon will be."""
    random = np.random.default_rng(state.round_seed)
    labelled = state.labelled.positions
    waiting = random.permutation(np.setdiff1d(state.taken, labelled))[:_MOST_WAITING]
    known = state.labelled.take(np.sort(random.permutation(len(labelled))[:_MOST_KNOWN]))
    if not len(waiting):
        return known
    return Rows(Partition.concat([known.part, state.gather(waiting).part]), state.training.encoding, state.scoring)
