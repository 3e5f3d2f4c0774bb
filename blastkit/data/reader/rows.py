"""Which rows under the header are records, and which are statistics or lines of text."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from blastkit.data.reader import cells, times
from blastkit.data.reader.columns import Column
from blastkit.data.reader.reading import UNREAD
from blastkit.data.reader.sources import Sheet
from blastkit.vocabulary.quantities import describe

#: Each statistic: the labels that name it, and how it is worked out.
_STATISTICS: dict[str, tuple[str, Callable[[np.ndarray], Any]]] = {
    "mean": ("mean|average|avg", np.mean),
    "total": ("(grand |sub[ -]?)?totals?|sum", np.sum),
    "standard deviation": (
        r"sd|std|st(d|andard)?\.? ?dev(iation)?(\.?[sp])?",
        lambda values: np.std(values, ddof=len(values) > 1),
    ),
    "minimum": ("min(imum)?|lowest", np.min),
    "maximum": ("max(imum)?|highest", np.max),
    "median": ("median", np.median),
    "count": ("count", len),
    "variance": ("variance", lambda values: np.var(values, ddof=len(values) > 1)),
}
# A real record can be the smallest, largest or middle one in every column.
_NEVER_A_RECORD = ("mean", "total", "standard deviation")
_TOLERANCE = 0.01
_MIN_RECORDS = 4


@dataclass
class Rows:
    """The rows of a sheet that are no plain records, by their numbers.

    Attributes
    ----------
    numbers
        The parsed cells of each column that may hold numbers.
    statistics
        What each is, and its label.
    strays, broken
        The cells of each line of text, and why a row cannot be trusted.
    loose
        Records that have only one name, found nowhere else, and that name's column.
    """

    numbers: Mapping[int, pd.DataFrame]
    statistics: dict[int, tuple[str, str]] = field(default_factory=dict)
    strays: dict[int, list[str]] = field(default_factory=dict)
    broken: dict[int, str] = field(default_factory=dict)
    loose: dict[int, int] = field(default_factory=dict)

    def set_aside(self) -> dict[int, str]:
        """Why each row that is no record is left out."""
        lines = {row: f"a line of text ({texts[0][:40]!r})" for row, texts in self.strays.items()}
        summaries = {row: f"the columns' {name}" for row, (name, _) in self.statistics.items()}
        return self.broken | lines | summaries


def sort_rows(sheet: Sheet, columns: Sequence[Column], numbers: Mapping[int, pd.DataFrame]) -> Rows:
    """Find the statistics and the lines of text among a sheet's rows."""
    rows, raw = Rows(numbers), sheet.raw
    if sheet.from_exports or len(raw) < 2 or sheet.kind == "features":
        return rows
    values = pd.DataFrame({at: parsed["value"] for at, parsed in numbers.items()}, raw.index)
    holder = {column.quantity: column.position for column in columns}
    names = pd.DataFrame(
        {
            holder[name]: cells.read_labels(raw[holder[name]], identifiers=True)
            for name in ("blast_id", "station_id", "receiver", "date")
            if name in holder
        },
        raw.index,
    )
    is_named = names.notna().sum(axis=1)
    is_filled = (raw.notna() & (raw != "")).sum(axis=1)
    # Most rows plainly are records, and need no closer look.
    first_is_text = raw[0].map(lambda cell: isinstance(cell, str) and cell[:1].isalpha())
    odd = values.isna().all(axis=1) | (is_filled < 2) | (is_named == 1)
    odd |= first_is_text & (0 not in names or holder.get("date") == 0)
    for column in (column for column in columns if column.header == UNREAD):
        odd &= raw[column.position].fillna("") == ""  # it was a record when it was first read
    outcomes = [c.position for c in columns if describe(c.quantity or "").role == "outcome"]
    repeated = {at: set(named[named.duplicated()].dropna()) for at, named in names.items()}
    # Where records are dated by their month, a lone "March 2026" is one that lacks its reading.
    dates = raw[holder["date"]][is_filled > 1].dropna().unique() if "date" in holder else ()
    by_day = not any(times.PERIOD.fullmatch(text) for text in map(cells.cell_text, dates) if text)
    last_aside = raw.index[0] - 1
    for row, line in zip(raw.index[odd], raw[odd].to_numpy(object), strict=True):
        filled = {
            at: text
            for at, cell in enumerate(line)
            if pd.notna(cell) and (text := cells.cell_text(cell))
        }
        if not filled:
            continue
        position, label = next(iter(filled.items()))
        is_heading = by_day and len(set(filled.values())) == 1 and times.PERIOD.fullmatch(label)
        if times.is_moment(filled.get(holder.get("date", -1), "")) and not is_heading:
            continue
        is_known = any(text in repeated.get(at, ()) for at, text in filled.items())
        has_numbers = any(
            at in numbers and cells.looks_numeric(text) for at, text in filled.items()
        )
        may_be_label = not re.search(r"\d", label) and cells.no_trigger_level(label) is None
        if has_numbers and sheet.kind == "records" and may_be_label:
            is_place = position in (holder.get("station_id"), holder.get("receiver"))
            if _take_statistic(rows, values, row, label, last_aside, is_place, is_known):
                last_aside = row
                continue
        places = [at for at in (holder.get("station_id"), holder.get("receiver")) if at in filled]
        if not _is_record(sheet, filled, has_numbers, outcomes, places, is_known):
            rows.strays[row], last_aside = list(dict.fromkeys(filled.values())), row
        elif not is_known and sheet.kind == "records":
            is_alone = names.shape[1] > 1 and is_named[row] == 1 and position in names
            if (is_alone and not re.search(r"\d", label)) or not (
                has_numbers or filled.keys() & outcomes
            ):
                rows.loose[row] = max(filled.keys() & set(names), default=position)
    if sheet.path and sheet.kind == "records":
        kept = values.drop(list(rows.set_aside()))
        rows.statistics |= _unlabelled(kept, is_named[kept.index] > 0, outcomes)
    aside = rows.set_aside()
    rows.broken |= {row: why for row, why in sheet.shifted.items() if row not in aside}
    return rows


def _is_record(
    sheet: Sheet,
    filled: dict[int, str],
    has_numbers: bool,
    outcomes: list[int],
    places: list[int],
    is_known: bool,
) -> bool:
    """Whether a row with no date is a record, however little of it can be read."""
    position, label = next(iter(filled.items()))
    is_lone = len(set(filled.values())) == 1
    if sheet.raw.shape[1] == 1 or (has_numbers and (len(filled) > 1 or sheet.kind != "records")):
        return True
    if label.endswith(":"):
        return False
    if filled.keys() & outcomes and (has_numbers or position or not is_lone):
        return True
    if sheet.kind == "receivers":
        is_name = len(label.split()) <= 3 and not re.search(r"[:*]", label)
        return not is_lone or is_name
    is_merged = is_lone and len(filled) > 1
    return bool(places) and not is_merged and (is_known or min(places) > 0 or not is_lone)


def _take_statistic(
    rows: Rows,
    values: pd.DataFrame,
    row: int,
    label: str,
    after: int,
    is_place: bool,
    is_known: bool,
) -> bool:
    """File a labelled row that equals a statistic of the rows above, or wrongly says it does."""
    word = label.casefold().strip(" .:=")
    said = [name for name, (labels, _) in _STATISTICS.items() if re.fullmatch(labels, word)]
    if not said and (is_place or is_known or len(word.split()) > 2 or row not in values.index[-8:]):
        return False
    stated, position = values.loc[row].dropna(), values.index.get_loc(row)
    # A row of totals often gives the highest or the mean reading beside the total charge.
    allowed = ["total", "maximum", "mean", "count"] if said == ["total"] else said
    for start in (values.index.searchsorted(after, "right"), 0):
        above = values.iloc[start:position]
        above = above[~above.index.isin([*rows.statistics, *rows.broken])] if start == 0 else above
        found = [
            _equalled(value, above[at], allowed or ["mean", "total"])
            for at, value in stated.items()
        ]
        # Any row equals the mean of columns that never vary.
        varies = (above[stated.index].nunique() > 1).any() or "total" in found
        if found and all(found) and (said or (varies and len(above) > 1)):
            rows.statistics[row] = ((said or found)[0], label)
            return True
    # "Max" and "SD" are also names.
    if said and not (is_place and (is_known or len(word) <= 3)):
        rows.broken[row] = (
            f"{label!r} does not agree with the rows above; if it is a station, give it a date or "
            "a fuller name"
        )
    return row in rows.broken


def _equalled(value: float, above: pd.Series, names: Sequence[str]) -> str:
    """The first of these statistics that a value equals, but for rounding; else ""."""
    known = above.dropna().to_numpy()
    decimals = len(f"{value:.6f}".rstrip("0").partition(".")[2])
    slack = min(0.5 * 10**-decimals, 5 * _TOLERANCE * abs(value))
    for name in names if len(known) else ():
        if abs(_STATISTICS[name][1](known) - value) <= max(slack, _TOLERANCE * abs(value)):
            return name
    return ""


def _unlabelled(
    values: pd.DataFrame, is_named: pd.Series, outcomes: list[int]
) -> dict[int, tuple[str, str]]:
    """The last rows, if they have no name and each is a statistic of all the others."""
    for count in range(min(len(_STATISTICS), len(values) - _MIN_RECORDS), 0, -1):
        records, tail = values.iloc[:-count], values.iloc[-count:]
        if is_named[tail.index].any():
            continue
        apart = is_named.any() or tail.index[0] > records.index[-1] + 1
        varies = records.max() > records.min()
        found = {}
        for row, stated in tail.iterrows():
            stated = stated[varies | stated.index.isin(outcomes)].dropna()
            equal = (
                name
                for name in _STATISTICS
                if all(_equalled(value, records[at], [name]) for at, value in stated.items())
            )
            found[row] = next(equal, "") if len(stated) >= (2 if apart else 3) else ""
        names = set(found.values())
        convincing = names & set(_NEVER_A_RECORD) or (apart and (count > 1 or varies.sum() > 3))
        if "" not in names and len(names) == count and convincing:
            return {row: (name, "") for row, name in found.items()}
    return {}
