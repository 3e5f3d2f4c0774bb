"""When each row was recorded."""

import calendar
import re
from typing import Any

import pandas as pd

from blastkit.data.reader.cells import iso_dates
from blastkit.errors import InputError, advice

_NUMBERS = re.compile(r"^\s*(\d\d?)[-/. ](\d\d?)[-/. ](\d\d)?(\d\d)\b")
_CLOCK = re.compile(
    r"(?:\d{4}-\d\d-\d\d[ T])?(\d\d?)[:.h]?(\d\d)(?:[:.](\d\d)(?:\.\d+)?)?"
    r" ?(?:([ap])\.?m\.?|h|hrs)?",
    re.IGNORECASE,
)
_DAY_S = 86_400
_MONTH = "|".join(name[:3] + f"({name[3:]})?" for name in calendar.month_name[1:])
#: A heading such as "March 2026", "Q1" or "Week 12".
PERIOD = re.compile(rf"({_MONTH}|q[1-4]|week ?\d+)?[ ,.-]*((19|20)\d\d)?", re.IGNORECASE)
DATE_ORDER_ADVICE = (
    f"If the day comes first, say so with {advice(date_order='dmy')}; if the month, with "
    f"{advice(date_order='mdy')}."
)


def in_iso_order(cells: pd.Series, order: str, source: str) -> pd.Series:
    """Dates such as 03/04/26 in a form that can be read in only one way."""
    if order not in ("dmy", "mdy"):
        raise InputError(f"{order!r} is no order of a date. {DATE_ORDER_ADVICE}")

    def named(date: re.Match[str]) -> str:
        day, month = int(date[1 if order == "dmy" else 2]), int(date[2 if order == "dmy" else 1])
        year = int((date[3] or "20") + date[4])
        if not (1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]):
            raise InputError(f"{source}: {date[0]!r} is no date under {advice(date_order=order)}.")
        return f"{year}-{month:02}-{day:02}"

    return cells.map(lambda cell: _NUMBERS.sub(named, cell) if isinstance(cell, str) else cell)


def are_ambiguous(table: pd.DataFrame) -> bool:
    """Whether the reader left a table's dates as text, since day and month could be either."""
    return any(_NUMBERS.match(str(date)) for date in pd.unique(table.get("date", pd.Series())))


def is_moment(text: str) -> bool:
    """Whether a whole text is a date or a time of day."""
    if _seconds(text) >= 0 or re.fullmatch(r"\d{4}-\d\d-\d\d( [\d:]+)?", text):
        return True
    if date := _NUMBERS.match(text):
        return not (rest := text[date.end() :].strip()) or _seconds(rest) >= 0
    return any(map(str.isdigit, text)) and bool(iso_dates([text]))


def _seconds(time: Any) -> float:
    """Seconds since midnight, from a time as people write it; NaN if it is none.

    >>> [_seconds(time) / 60 for time in ("11:42", "1:05 PM", "0930", "12:10 a.m.", "0.5")]
    [702.0, 785.0, 570.0, 10.0, 720.0]
    """
    text = str(time).strip()
    if re.fullmatch(r"0\.(\d|\d{3,})", text):  # a spreadsheet's fraction of a day
        return float(round(float(text) * _DAY_S))
    if not (clock := _CLOCK.fullmatch(text)):
        return float("nan")
    hours, minutes, seconds = (int(part or 0) for part in clock.groups()[:3])
    if hours > 23 or max(minutes, seconds) > 59:
        return float("nan")
    if clock[4]:
        hours = hours % 12 + 12 * (clock[4].casefold() == "p")
    return float(3600 * hours + 60 * minutes + seconds)


def moments(table: pd.DataFrame, timed: bool = False) -> pd.Series:
    """Each row's date and time as one timestamp; NaT where its date is missing or ambiguous.

    Parameters
    ----------
    table
        As :func:`blastkit.read_table` returns it.
    timed
        Whether a row needs a time of day. Otherwise one without is put at midnight.
    """
    blank = pd.Series("", table.index, object)
    dates, times = (table.get(n, blank).astype(object).fillna("") for n in ("date", "time"))
    days = pd.to_datetime(dates.str[:10], format="%Y-%m-%d", errors="coerce")
    seconds = times.map(_seconds).astype(float).fillna(dates.str[11:19].map(_seconds).astype(float))
    return days + pd.to_timedelta(seconds if timed else seconds.fillna(0), unit="s")
