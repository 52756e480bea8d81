"""Rows to a linear model's features: steps for numbers, one-hot categories, and TF-IDF for words."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy import uint32
from numpy.typing import NDArray

from askless.compiled import kernel
from askless.features.numbers import centre_and_unit, quantiles
from askless.features.online.rows import BUCKETS, CATEGORIES, GIVEN, NUMBERS, Codes, Rows, Values, stored
from askless.machine import squared_length

_RECENT = 2048
"""Numbers are scaled by their values in this many of the latest items."""
_KNOTS = (0.7, 0.85, 0.95, 0.99, 1.0)
"""A number gets a ramp up to each of these quantiles, on either side of its median. Rare classes live in the tails."""
_RAMPS = len(_KNOTS)
_SLOPE = 0.3
"""The weight of a number's plain, unbounded feature, beside its ramps."""
_SPARE_LEVELS = 32
"""Categories that have not yet been in two answers share this many features."""
_TEXT_LENGTH = 3.0
"""The length of an item's words as a vector, beside 1 for a category or the intercept."""
_MOST_DOCUMENTS = 1 << 20
"""Document frequencies are halved at this count, so that they follow a stream that never ends."""

# A slot's line in the table of scales: centre, unit, 1 if in use, 1 if ever missing, then the knots of each side.
_CENTRE, _UNIT, _USED, _GAPS, _FIRST_KNOT = range(5)
_LINE = _FIRST_KNOT + 2 * _RAMPS
FEATURES_A_CODE = 2 + _RAMPS

Floats = NDArray[np.float64]
Layout = tuple[NDArray[np.int32], Floats, NDArray[np.int32], NDArray[np.int32], int]
"""Document frequencies and their total; scales; the feature of each scale's entry; of each category; of word 0."""


@kernel(lean=True)
def observe(frequency: NDArray[np.int32], recent: Values, position: int, codes: Codes, values: Values) -> None:
    """Count one item's words, and note its numbers."""
    latest = recent[position % _RECENT]
    latest[:] = np.nan
    for at in range(len(codes)):
        code = uint32(codes[at])
        if code < GIVEN:
            frequency[code] += 1
        elif NUMBERS <= code < NUMBERS + len(latest):
            latest[code - NUMBERS] = values[at]
    frequency[BUCKETS] += 1
    if frequency[BUCKETS] >= _MOST_DOCUMENTS:
        for bucket in range(len(frequency)):
            frequency[bucket] >>= 1


@kernel()
def _rough_log(number: float) -> float:
    """The logarithm to within 0.06, read off the float's bits. Two exact ones a word would take most of the time."""
    return float(np.float32(number).view(np.int32) - (127 << 23)) * (math.log(2) / (1 << 23))


@kernel(lean=True)
def _weigh_words(
    frequency: NDArray[np.int32], first_word: int, codes: Codes, counts: Values, features: Codes, weights: Floats
) -> None:
    """TF-IDF, in separate loops without branches, which the compiler turns into vector code."""
    documents = _rough_log(frequency[BUCKETS] + 1)
    for at in range(len(codes)):
        features[at] = frequency[uint32(codes[at]) % uint32(BUCKETS)]
    for at in range(len(codes)):
        weights[at] = (1 + _rough_log(counts[at])) * (1 + max(documents - _rough_log(features[at] + 1), 0.0))
        features[at] = first_word + uint32(codes[at]) % uint32(BUCKETS)
    scale = _TEXT_LENGTH / math.sqrt(squared_length(weights))
    for at in range(len(codes)):
        weights[at] *= scale


@kernel(lean=True)
def expand(layout: Layout, codes: Codes, values: Values, features: Codes, weights: Floats) -> int:
    """Write one row's features and return their count, which is at most `FEATURES_A_CODE` for each code."""
    frequency, scales, places, levels, first_word = layout
    words = 0
    for at in range(len(codes) if first_word else 0):
        words += codes[at] < GIVEN
    others, count = len(codes) - words, uint32(words)
    _weigh_words(frequency, first_word, codes[others:], values[others:], features, weights[:words])

    for at in range(others):
        code = uint32(codes[at])
        if GIVEN <= code < CATEGORIES and first_word:
            features[count], weights[count] = first_word + code - GIVEN, _TEXT_LENGTH * values[at]
            count += uint32(1)
        elif CATEGORIES <= code < NUMBERS:
            features[count], weights[count] = levels[code - CATEGORIES] or code % _SPARE_LEVELS, 1.0
            count += uint32(1)
        elif NUMBERS <= code < NUMBERS + len(scales) and scales[code - NUMBERS, _USED]:
            slot = code - NUMBERS
            z = math.asinh((values[at] - scales[slot, _CENTRE]) / scales[slot, _UNIT])
            if z != 0:
                features[count], weights[count] = places[slot, _USED], _SLOPE * z
                count += uint32(1)
            if scales[slot, _GAPS]:
                features[count], weights[count] = places[slot, _GAPS], 1.0
                count += uint32(1)
            first, lower = _FIRST_KNOT + _RAMPS * (z < 0), 0.0
            for knot in range(first, first + _RAMPS):
                upper = scales[slot, knot]
                if upper > lower and abs(z) > lower:
                    features[count], weights[count] = places[slot, knot], min((abs(z) - lower) / (upper - lower), 1.0)
                    count, lower = count + uint32(1), upper
    return int(count)


@kernel()
def _expand_rows(layout: Layout, values: Values, codes: Codes, ends: NDArray[np.int64]) -> tuple[Any, Codes, Floats]:
    most = 0
    for code in codes:
        most += FEATURES_A_CODE if code >= NUMBERS else 1
    starts, features, weights = np.zeros(len(ends), np.int64), np.empty(most, np.int32), np.empty(most)
    for row in range(len(ends) - 1):
        entries, used = slice(ends[row], ends[row + 1]), starts[row]
        starts[row + 1] = used + expand(layout, codes[entries], values[entries], features[used:], weights[used:])
    return starts, features[: starts[-1]], weights[: starts[-1]]


class OnlineFeaturizer:
    """Word weights follow every item. The rest of the layout holds still until `arrange`, which needs a new model."""

    def __init__(self) -> None:
        self.frequency = np.zeros(BUCKETS + 1, np.int32)
        self.recent = np.empty((_RECENT, 0), np.float32)
        self._lay_out(np.empty((0, _LINE)), np.empty(0, np.int32), False)

    def make_room(self, slots: int) -> None:
        if (extra := slots - self.recent.shape[1]) > 0:
            self.recent = np.hstack([self.recent, np.full((_RECENT, extra), np.nan, np.float32)])

    def arrange(self, observed: int, slots: list[int], words: bool, answered: Rows) -> None:
        """Fit the numbers' scales to the latest items, and give a feature to each category that recurs in answers."""
        scales = np.zeros((self.recent.shape[1], _LINE))
        scales[:, _UNIT] = 1
        if slots:
            numbers = self.recent[: max(observed, 1), slots]
            centre, unit = centre_and_unit(numbers)
            z = np.arcsinh((numbers - centre) / unit)
            knots = np.nan_to_num(np.vstack([quantiles(z, _KNOTS), quantiles(-z, _KNOTS)])).clip(0)
            scales[slots] = np.vstack([centre, unit, np.ones(len(slots)), np.isnan(numbers).any(axis=0), knots]).T
        codes = answered.codes[answered.codes >= CATEGORIES]
        counts = np.bincount(codes[codes < NUMBERS] - CATEGORIES)
        self._lay_out(scales, np.flatnonzero(counts > 1).astype(np.int32), words)

    def _lay_out(self, scales: Floats, levels: NDArray[np.int32], words: bool) -> None:
        self._scales, self._levels = scales, levels
        sides = scales[:, _FIRST_KNOT:].reshape(-1, 2, _RAMPS)
        needed = scales != 0
        needed[:, :_USED] = False
        needed[:, _FIRST_KNOT:] = (np.diff(sides, prepend=0) > 0).reshape(-1, 2 * _RAMPS)
        places = np.zeros(scales.shape, np.int32)
        places[needed] = _SPARE_LEVELS + np.arange(needed.sum())
        first_level = _SPARE_LEVELS + int(needed.sum())
        level_places = np.zeros(BUCKETS, np.int32)
        level_places[levels] = first_level + np.arange(len(levels))
        self.words = words
        self.width = first_level + len(levels) + words * BUCKETS
        self.layout: Layout = self.frequency, scales, places, level_places, words * (first_level + len(levels))

    def transform(self, rows: Rows) -> tuple[NDArray[np.int64], Codes, Floats]:
        """The row pointers, indices and values of a CSR matrix `width` wide."""
        return _expand_rows(self.layout, *rows)

    def arrays(self) -> dict[str, NDArray[Any]]:
        buckets = np.flatnonzero(self.frequency).astype(np.int32)
        counts = {"buckets": buckets, "frequency": self.frequency[buckets], "words": np.array(self.words)}
        return counts | {"recent": self.recent, "scales": self._scales, "levels": self._levels}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], slots: int) -> Self:
        self = cls()
        buckets = stored(arrays, "buckets", np.int32, -1, within=(0, BUCKETS))
        self.frequency[buckets] = stored(arrays, "frequency", np.int32, len(buckets), within=(0, _MOST_DOCUMENTS))
        stored(
            {"recent": np.nan_to_num(arrays["recent"], posinf=np.inf, neginf=np.inf)},
            "recent",
            np.float32,
            _RECENT,
            slots,
        )
        self.recent = np.require(arrays["recent"], requirements=["C", "A", "W"])
        scales = stored(arrays, "scales", np.float64, -1, _LINE)
        if (scales[:, _UNIT] < 1e-100).any():
            raise ValueError("a number's unit is not positive")
        levels = stored(arrays, "levels", np.int32, -1, within=(0, BUCKETS - 1))
        self._lay_out(scales, levels, bool(stored(arrays, "words", np.bool_)))
        return self
