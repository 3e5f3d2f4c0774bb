"""The file, less what was read and what is shown to be harmless."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from blastkit.data.project import load_project
from blastkit.data.reader import cells, times
from blastkit.data.reader.across import may_be_no_station
from blastkit.data.reader.columns import Column
from blastkit.data.reader.headers import (
    NOT_USED,
    describes_the_shot,
    find_quantity,
    is_derived,
    is_forecast,
    is_listed,
    key_of_words,
)
from blastkit.data.reader.reading import LEFT_OVER, SET_ASIDE, UNREAD, Reading
from blastkit.data.reader.rows import Rows
from blastkit.data.reader.sources import Sheet
from blastkit.data.review import Leftover
from blastkit.vocabulary import harmless
from blastkit.vocabulary.quantities import (
    CENSORED_SUFFIX,
    CHARGE,
    DISTANCE,
    LIMITS,
    QUANTITIES,
    VELOCITIES,
)
from blastkit.vocabulary.structures import structure_kind
from blastkit.vocabulary.units import convert, find_unit, kinds_named, units_like

#: The kinds of unit that make a text matter. None means that it always may, and none at all never.
Kinds = frozenset[str] | None
ONE_DELAY_MS = 8
_NEVER: frozenset[str] = frozenset()
# A decimal that is no part of a date, a time or a permit's number.
_DECIMAL = re.compile(r"(?<![\w.,:/-])\d+[.,]\d{1,3}(?![\w:/-]|[.,]\d)")
_NAMED_NUMBER = re.compile(r"(\w+)[\s:=<>]+(?:(?:of|is|was) )?(?!(?:19|20)\d\d\b)\d")
_SIGNED = re.compile(rf"(?i)({harmless.SIGNATURES})\b:?( [^\s,;]+){{0,3}}(,? [\d./-]{{8,10}})?")
_ASIDE = re.compile(r"(\(| [-–—] |; )([^\W\d_]+ ){2}[^\W\d_]")
_OTHER_UNIT = re.compile(rf"[(\[](?:{harmless.OTHER_UNITS}|[$€£].*)[)\]]$")


def find_leftovers(sheet: Sheet, rows: Rows, reading: Reading, whole: bool) -> list[Leftover]:
    """Every part of a sheet that ``reading`` does not account for.

    Unless ``whole``, the cells of unknown columns are not listed, since the table keeps them.
    """
    found, stations = [*sheet.extras, *_lines(sheet, rows)], load_project().spellings()
    heard = reading.table.filter(VELOCITIES).gt(0).any(axis=1)
    silent = _silent_rows(reading.table, heard)
    for column in reading.columns:
        if whole or column.quantity:
            found += _of_column(sheet, rows, reading, column, heard, silent)
        if column.station and may_be_no_station(column.header, column.station, stations):
            found.append(Leftover(sheet.source, "a column taken for a station", column.header))
    if not (found := [one for one in found if one.kinds != _NEVER]):
        return []
    touched = sheet.raw[sheet.raw.index.isin([one.touches for one in found])]
    texts = (map(cells.cell_text, line) for line in touched.to_numpy(object, na_value=""))
    contexts = {
        row: ",".join(filter(None, line)) for row, line in zip(touched.index, texts, strict=True)
    }
    return [one._replace(context=one.context + contexts.get(one.touches, "")) for one in found]


def _lines(sheet: Sheet, rows: Rows) -> Iterator[Leftover]:
    name = sheet.grid.sheet_name
    kinds = None if _names_a_level(name) else kinds_named(name)
    yield Leftover(sheet.source, "the sheet's name", name, kinds=kinds)
    for number, texts in sorted((sheet.lines | rows.strays).items()):
        is_title = number in sheet.title_rows
        where = "above the header" if is_title else "a line of text"
        kinds = _title_kinds(texts) if is_title else _line_kinds(texts)
        yield Leftover(sheet.source, where, ", ".join(texts), number, kinds=kinds)


def _title_kinds(texts: list[str]) -> Kinds:
    """A title is harmless unless it names an amount, with or without its unit."""
    labelled = [is_listed(text, harmless.LABELS) for text in ("", *texts)]
    numbers = [t for t, after_label in zip(texts, labelled, strict=False) if not after_label]
    text = " ".join(texts)
    if _names_a_level(text) or _DECIMAL.search(" ".join(numbers)):
        return None
    if any(
        cells.looks_numeric(number) and not times.PERIOD.fullmatch(number) for number in numbers
    ):
        return None
    return kinds_named(text)


def _names_a_level(text: str) -> bool:
    """Whether a text gives a limit or a reading without its unit."""
    named = {find_quantity(w) or w.casefold() for w in _NAMED_NUMBER.findall(text) if w[2:]}
    return bool(named & {"limit", *LIMITS, *VELOCITIES, "aop_db", "flyrock_m"})


def _line_kinds(texts: list[str]) -> Kinds:
    text = " ".join(texts)
    if times.PERIOD.fullmatch(text) or _says_nothing(text):
        return _NEVER
    return _title_kinds([text]) if _SIGNED.fullmatch(text) else None


def _says_nothing(text: str) -> bool:
    return not text.strip("-–—_= ") or is_listed(text, harmless.REMARKS)


def _silent_rows(table: pd.DataFrame, heard: pd.Series) -> set[int]:
    """In a table of vibration, the rows with no reading or only a "less than"."""
    if not {*VELOCITIES} & {*table}:
        return set()
    below = table.filter([name + CENSORED_SUFFIX for name in VELOCITIES]).eq("<").any(axis=1)
    return set(table.index[below | ~heard])


def _of_column(
    sheet: Sheet, rows: Rows, reading: Reading, column: Column, heard: pd.Series, silent: set[int]
) -> Iterator[Leftover]:
    name = reading.names.get(column.position)
    if column.header.endswith(NOT_USED) or column.passed_over == NOT_USED or column.marks:
        return
    if column.header in (UNREAD, SET_ASIDE):
        return
    raw = sheet.raw[column.position].drop(list(rows.strays) + list(rows.broken))
    quantity = QUANTITIES.get(column.quantity or column.given_up)
    numbers = rows.numbers.get(column.position)
    is_measured = bool(quantity and quantity.role != "label")
    if is_measured and not column.given_up:
        assert numbers is not None
        raw = raw[numbers["fault"][raw.index] != ""]
    elif quantity and quantity.name != "comments":
        raw = raw.drop(list(rows.statistics))
    texts = raw[raw.notna() & (raw != "")].astype(object).map(cells.cell_text)
    texts = texts[texts.index.map(lambda row: rows.statistics.get(row, ("", ""))[1]) != texts]

    own: Kinds = None
    if quantity is None or column.given_up:
        own = _kinds_of_numbers(column, reading, numbers, texts, sheet.kind)
        if (
            texts.empty
            and column.header not in ("", LEFT_OVER)
            and not (quantity or _is_label(column))
        ):
            yield Leftover(sheet.source, "an empty column", column.header, kinds=own, in_table=True)
    is_number = pd.Series(False, texts.index)
    if numbers is not None and (quantity is None or column.given_up):
        plain = numbers["value"].notna() & numbers["unit"].fillna("%").eq("%")
        is_number = plain[texts.index]
        if own == _NEVER:
            texts, is_number = texts[~is_number], is_number[~is_number]

    judged = {text: _kinds_of_text(text, column, sheet.kind) for text in texts[~is_number].unique()}
    is_across = any(other.station for other in reading.columns)
    # Beside a silent seismograph, a label that no reading has may say why it was silent.
    usual = set(texts[~texts.index.isin(silent)])
    for (row, text), number in zip(texts.items(), is_number, strict=True):
        kinds = own if number else judged[text]
        if column.quantity == "comments" and cells.no_trigger_level(text) is not None:
            kinds = None if heard.get(row) and not is_across else _NEVER
        elif (row in rows.loose and column.position == rows.loose[row]) or (
            row in silent
            and not number
            and text not in usual
            and _may_explain_silence(text, column)
        ):
            kinds = None
        if kinds != _NEVER:
            # A remark that names a unit, and no amount in it, may be about the other rows too.
            is_general = kinds_named(text) and not re.search(r"\d", text)
            unread = column.quantity if is_measured else ""
            kept = name in reading.table and not unread and column.quantity != "date"
            touches = None if is_general else row
            yield Leftover(
                sheet.source,
                column.where,
                text,
                sheet.name_of(row),
                touches,
                kinds,
                unread or "",
                "",
                kept,
            )


def _may_explain_silence(text: str, column: Column) -> bool:
    if column.quantity:
        return column.quantity in ("station_id", "blast_id") and "(" in text
    of_instrument = is_listed(key_of_words(column.header), harmless.INSTRUMENT)
    return (of_instrument or len(text.split()) > 2) and not _says_nothing(text)


def _is_label(column: Column) -> bool:
    return is_listed(key_of_words(column.header), harmless.LABELS) or describes_the_shot(
        column.header
    )


def _kinds_of_text(text: str, column: Column, file_kind: str) -> Kinds:
    """When a cell that is no plain number matters."""
    name = column.quantity or column.given_up
    if _says_nothing(text) or (cells.is_blank(text) and (name or _is_label(column))):
        return _NEVER
    if is_listed(key_of_words(column.header), harmless.QUESTIONS):
        return _NEVER if is_listed(text, harmless.ANSWERS) else None
    if name in ("not_applicable", "managed"):
        return _NEVER if text.casefold() == "no" else None
    if name == "structure_type":
        return kinds_named(text) if file_kind != "records" or structure_kind(text) else None
    if name in ("date", "time"):
        return _NEVER if times.is_moment(text) or times.PERIOD.fullmatch(text) else None
    if name in ("own_limits", "outline"):
        return _NEVER
    if name in QUANTITIES and QUANTITIES[name].role != "label":
        # An error, or a list such as "8,10,12", holds no words that could speak of another column.
        return _NEVER if cells.is_error(text) or not re.search(r"[^\W\d_]", text) else None
    if name in ("station_id", "blast_id") and find_quantity(text) in LIMITS:
        return None
    if (name and name != "comments") or (not name and _is_label(column)):
        # A label may end in an aside, or give an amount without its unit.
        has_amount = not name and " " in text and _DECIMAL.search(text) and not kinds_named(text)
        return (
            None if has_amount or _ASIDE.search(text) or _names_a_level(text) else kinds_named(text)
        )
    return None


def _kinds_of_numbers(
    column: Column, reading: Reading, numbers: pd.DataFrame | None, texts: pd.Series, file_kind: str
) -> Kinds:
    """When the numbers of a column that was not read matter."""
    named = kinds_named(column.header)
    # "Station C" is not in degrees, so a lone letter is a unit only in brackets and as we write it.
    unit = find_unit(column.unit or "")
    if (
        unit
        and len(unit.symbol.strip("°")) == 1
        and not re.search(rf"[(\[_]{unit.symbol}\b|[%°]", column.header)
    ):
        unit = None
    named |= {unit.kind} if unit else set()
    if is_forecast(column.header) or _is_recomputed(column, reading, numbers, texts):
        return _NEVER
    values = pd.Series() if numbers is None else numbers["value"]
    # Over all that is allowed, or so short a delay that charges fire as one.
    is_too_short = file_kind == "plan" and "(ms)" in column.header and values.min() < ONE_DELAY_MS
    if is_too_short or (column.unit == "%" and values.max() > 100 and not _is_label(column)):
        return None
    if column.given_up or _is_label(column):
        return named & {"speed", "sound", "mass"}
    if re.match("scaleddist|sd$", key_of_words(column.header)):
        return frozenset({"mass"})  # it disagrees with the charge, or cannot be checked
    if unit and unit.symbol in ("mm", "cm", "in", "m/s"):  # each is a common slip for a velocity
        return named | {"speed"}
    return named if unit or _OTHER_UNIT.search(column.header.replace("³", "3").casefold()) else None


def _is_recomputed(
    column: Column, reading: Reading, numbers: pd.DataFrame | None, texts: pd.Series
) -> bool:
    """Whether a column only counts the rows, or follows from the columns that were read."""
    table = reading.table
    if numbers is None or (values := numbers["value"].reindex(table.index).dropna()).empty:
        return False
    counts = values.iloc[0] in (0, 1) and (values.diff().iloc[1:] == 1).all()
    if counts and not column.unit and (len(values) >= 5 or not column.header):
        return True
    candidates = []
    # One or two numbers can match by chance.
    if {CHARGE, DISTANCE} <= set(table) and (len(values) > 2 or is_derived(column.header)):
        for length, mass in (("m", "kg"), ("ft", "lb")):
            distance, charge = (
                convert(table[DISTANCE], "m", length),
                convert(table[CHARGE], "kg", mass),
            )
            candidates += [distance / charge.abs() ** power for power in (1 / 2, 1 / 3)]
    # A value may differ by its own rounding.
    slack = 0.5 * 10.0 ** -texts.reindex(values.index).map(
        lambda text: len(re.sub(r"^[^.,]*.?", "", str(text)))
    )
    agreed = [(known[values.index] - values).abs() <= slack + 0.01 * values for known in candidates]
    for name in (
        name for name in table if name in QUANTITIES and QUANTITIES[name].role == "outcome"
    ):
        if column.unit and column.unit in units_like(QUANTITIES[name].unit):
            known = convert(table[name][values.index], QUANTITIES[name].unit, column.unit)
            agreed.append(
                (known - values).abs() <= slack.clip(upper=0.05 * values) + 0.002 * values
            )
    return any(np.all(rows) for rows in agreed)
