"""Number and date columns as a matrix, raw or on a common scale."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.data import Column
from askless.threads import in_order, spans

LARGEST = float(np.finfo(np.float32).max)
_DATE_PARTS = "time", "month", "weekday", "hour"
_VALUES_AT_ONCE = 2**18


def number_features(columns: Sequence[Column]) -> list[tuple[str, str | None]]:
    """Each feature that these columns give, as the column's name and the part of a date."""
    return [
        (column.name, part)
        for column in columns
        if column.role in ("number", "date")
        for part in (_DATE_PARTS if column.role == "date" else [None])
    ]


def date_parts(dates: NDArray[np.datetime64]) -> dict[str, NDArray[np.float64]]:
    """Days since 1970, the month, the weekday from 1 on Monday, and the hour. NaN where there is no date."""
    seconds, months = (dates.astype(f"datetime64[{unit}]").astype(np.int64) for unit in "sM")
    parts = np.array([seconds / 86_400, months % 12 + 1, (seconds // 86_400 + 3) % 7 + 1, seconds // 3600 % 24])
    parts[:, np.isnat(dates)] = np.nan
    return dict(zip(_DATE_PARTS, parts, strict=True))


def raw_numbers(cleaned: pl.DataFrame, features: Sequence[tuple[str, str | None]], rows: int) -> NDArray[np.float32]:
    """Laid out column by column, as they come."""
    columns = np.empty((len(features), rows), np.float32)
    dates = {name: date_parts(cleaned[name].to_numpy()) for name, part in features if part == "time"}
    for out, (name, part) in zip(columns, features, strict=True):
        (dates[name][part] if part else cleaned.get_column(name).to_numpy()).clip(-LARGEST, LARGEST, out=out)
    return columns.T


def quantiles(columns: NDArray[np.floating[Any]], shares: Sequence[float]) -> NDArray[np.float64]:
    """Each column's value at each share of its sorted values, leaving NaN aside. Far quicker than `np.nanquantile`."""
    ordered, filled = np.sort(columns, axis=0), np.count_nonzero(~np.isnan(columns), axis=0)
    places = np.rint(np.outer(shares, np.maximum(filled - 1, 0))).astype(np.intp)
    return np.take_along_axis(ordered, places, axis=0).astype(np.float64)


def centre_and_unit(numbers: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each column's median, and twice the typical distance of the values off it. Often most values are on it."""
    centre = np.nan_to_num(quantiles(numbers, [0.5])[0])
    distance = np.abs(numbers - centre)
    return centre, 2 * np.nan_to_num(quantiles(np.where(distance > 0, distance, np.nan), [0.5])[0], nan=1.0)


def _measure(numbers: NDArray[np.float32]) -> NDArray[np.float64]:
    """Each column's centre and unit, and the standard deviation that is left after both."""
    centre, unit = centre_and_unit(numbers)
    drawn_in, filled = np.arcsinh((numbers - centre) / unit), ~np.isnan(numbers)
    filled[:, ~filled.any(axis=0)] = True
    return np.array([centre, unit, drawn_in.std(axis=0, where=True if filled.all() else filled)])


class Scale:
    """Centres each number on its median, and draws long tails in so that one huge amount cannot swamp the rest."""

    def __init__(self, numbers: NDArray[np.float32]) -> None:
        self.gaps = np.flatnonzero(np.isnan(numbers).any(axis=0))
        """The features that were ever missing. Each gets a second one that says so."""
        groups = [numbers[:, span] for span in spans(numbers.shape[1], 1 + _VALUES_AT_ONCE // max(len(numbers), 1))]
        self.centre, self.unit, spread = np.hstack(list(in_order(_measure, groups)))
        self.spread = np.where(spread > 0, spread, 1.0)

    @property
    def width(self) -> int:
        return len(self.centre) + len(self.gaps)

    def apply(self, numbers: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        step = max(1, _VALUES_AT_ONCE // max(1, self.width))
        for first in range(0, len(numbers), step):
            part = numbers[first : first + step]
            scaled = np.arcsinh((part - self.centre) / self.unit) / self.spread
            scaled[np.isnan(part)] = 0
            out[first : first + step] = np.hstack([scaled, np.isnan(part[:, self.gaps])])
