"""Dates as people write them: 2024-03-05, 5/3/24, 05.03.2024, 5 March 2024, Mar 5, 2024 2:30 PM.

A cell is a day and perhaps a time. A column has few distinct ones of each, so Python reads each once and Polars joins
them. Times are kept to the second, and moved to UTC where they name their zone.
"""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache

import polars as pl

from askless.data.cells import fold, holds, map_distinct

_TIME = r"(?:T|,? +(?:at +)?)([0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)(?:[.,][0-9]+)?([ A-Za-z0-9:.+\u202f-]{0,16})$"
_CLOCK = re.compile(r"(\d+):(\d+)(?::(\d+))? ?(?:([ap])\.?m\.?)? ?(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.]|年 ?)(\d\d?)(?:[-/.]|月 ?)(\d\d?)日?|((?:19|20)\d\d)(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/](\d\d?)[-/](\d{4}|\d\d)")
_DOTTED = re.compile(r"(\d\d?)\. ?(\d\d?)\. ?(\d{4})|(\d\d)\.(\d\d)\.(\d\d)")
_SERIAL = re.compile(r"[2-6]\d{4}(?:\.0)?")  # How a spreadsheet shows a date that has lost its format.
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?P<month>[^\W\d]{3,10})\.?", r"(?P<year>\d{4}|\d\d)"
_NAMED = [
    re.compile(f"{_WEEKDAY}{_DAY}(?: of | de |[ /-])?{_MONTH}(?: de |, |[ /-])?{_YEAR}"),
    re.compile(f"{_WEEKDAY}{_MONTH}[ /-]{_DAY}(?:, ?|[ /-]){_YEAR}"),
    re.compile(rf"(?P<year>\d{{4}})[ /-]{_MONTH}[ /-]{_DAY}"),
]
_MONTH_NAMES = (
    "january januar janvier janv enero ene gennaio janeiro januari",
    "february februar février févr febrero febbraio fevereiro februari",
    "march märz mär mrz mars marzo março maart",
    "april avril avr abril abr aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet juil julio luglio julho",
    "august août agosto ago augustus",
    "september sept septembre septiembre settembre setembro",
    "october oktober okt octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember dez décembre déc diciembre dic dicembre dezembro",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in (names[:3], *names.split())}
_LONGEST = 80


def _day(year: str, month: str | int, day: str) -> date | None:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        # A time of day must not carry a date out of Python's range.
        return min(max(date(century + int(year), int(month), int(day)), date(1, 1, 9)), date(9999, 12, 23))
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def _day_readings(text: str) -> tuple[date | None, date | None]:
    text, day = fold(text), None
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = match.groups()
        return _day(year, second, first), _day(year, first, second)
    if match := _YEAR_FIRST.fullmatch(text):
        day = _day(*filter(None, match.groups()))
    elif _SERIAL.fullmatch(text):
        day = date(1899, 12, 30) + timedelta(days=int(text[:5]))
    elif match := _DOTTED.fullmatch(text):
        day = _day(*reversed([part for part in match.groups() if part]))
    elif match := next(filter(None, (pattern.fullmatch(text) for pattern in _NAMED)), None):
        day = _day(match["year"], _MONTHS.get(match["month"], 0), match["day"])
    return day, day


def _seconds(clock: str) -> int | None:
    """Seconds since midnight."""
    if not (match := _CLOCK.fullmatch(fold(clock))):
        return None
    hours, minutes, seconds = (int(part or 0) for part in match.group(1, 2, 3))
    if hours > (12 if match[4] else 24) or minutes > 59 or seconds > 60:
        return None
    if match[4]:
        hours = hours % 12 + 12 * (match[4] == "p")
    offset = int(match[5] + "1") * (int(match[6]) * 60 + int(match[7] or 0)) if match[5] else 0
    return (hours * 60 + minutes - offset) * 60 + seconds


def date_readings(cell: str) -> tuple[datetime | None, datetime | None]:
    """A cell read day first, and month first."""
    cell, seconds = cell.strip(), 0
    if len(cell) > _LONGEST:
        return None, None
    if time := re.search(_TIME, cell):
        if (since_midnight := _seconds(time[1] + time[2])) is None:
            return None, None
        cell, seconds = cell[: time.start()], since_midnight
    first, second = (
        datetime(day.year, day.month, day.day) + timedelta(seconds=seconds) if day else None
        for day in _day_readings(cell)
    )
    return first, second


def parse_dates(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """`date_readings` for a whole column."""
    days, clocks = _split(cells)
    first, second = (_days(days, order).cast(pl.Datetime("us")) for order in (0, 1))
    if clocks is not None:
        elapsed = (map_distinct(clocks, _seconds, pl.Int64) * 1_000_000).cast(pl.Duration("us"))
        first, second = first + elapsed, second + elapsed
    return first, second


def with_iso_days(cells: pl.Series, dates: str) -> pl.Series:
    """Dates respelt so that they read only one way: 5/3/24 14:30 becomes 2024-03-05 14:30."""
    (days, clocks), order = _split(cells), int(dates == "month-first")
    iso = map_distinct(days, lambda day: (read := date_readings(day)[order]) and read.date().isoformat(), pl.String)
    return (iso if clocks is None else iso + cells.str.strip_chars().str.slice(days.str.len_chars())).fill_null(cells)


def _days(days: pl.Series, order: int) -> pl.Series:
    return map_distinct(days, lambda day: (read := date_readings(day)[order]) and read.date(), pl.Date)


def _split(cells: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """The days, and the times of day if there are any."""
    if not holds(cells, ":"):
        return cells, None
    cells = cells.str.strip_chars()
    hours, zone = cells.str.extract_groups(_TIME).struct.unnest()
    return cells.str.replace(_TIME, ""), (hours + zone).fill_null("0:00")
