"""Which column holds which quantity, from the headers and the user's own choices."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from blastkit.data.reader.across import stations_across
from blastkit.data.reader.grid import column_letter
from blastkit.data.reader.headers import (
    FALLBACK_HEADERS,
    NOT_CHOSEN,
    NOT_USED,
    bare_words,
    find_quantity,
    header_key,
    is_derived,
    parse_header,
    resembles,
)
from blastkit.data.reader.sources import Sheet
from blastkit.errors import InputError, advice
from blastkit.vocabulary.formatting import listed
from blastkit.vocabulary.quantities import (
    CENSORED_SUFFIX,
    CHANNELS,
    CHARGE,
    COMPONENTS,
    DISTANCE,
    FREQUENCIES,
    QUANTITIES,
    VELOCITIES,
    in_words,
)
from blastkit.vocabulary.units import WEIGHTED, find_unit, units_like

_MARK_OF = {header_key(name + CENSORED_SUFFIX): name for name in QUANTITIES}


@dataclass
class Column:
    """A column of the file and what it was taken for."""

    position: int
    header: str
    quantity: str | None
    unit: str | None
    #: Whether the user named it, and what its header gains if the user passed over it.
    chosen: bool = False
    passed_over: str = ""
    #: The quantity that it was recognised as, if a problem then kept it from being read.
    given_up: str = ""
    problem: tuple[str, str] = ("", "")
    #: Whether its header was only a fallback, and the station that it is for, if it is one's own.
    guessed: bool = False
    station: str = ""
    runs_down: bool = False

    @property
    def where(self) -> str:
        """How a left-over names it."""
        return f'column "{self.header}"' if self.header else f"column {self.letter}"

    @property
    def marks(self) -> str:
        """The quantity whose "<" and ">" it holds, if any."""
        return _MARK_OF.get(header_key(self.header), "")

    def give_up(self, problem: tuple[str, str]) -> None:
        """Leave it unread, for a cause that has this remedy."""
        self.quantity, self.given_up, self.problem = None, str(self.quantity), problem

    @property
    def letter(self) -> str:
        """The spreadsheet's name for it."""
        return column_letter(self.position)

    def __str__(self) -> str:
        place = f"line {self.position + 1}" if self.runs_down else f"column {self.letter}"
        return f'{place} ("{self.header}")'


def canonical(name: str, source: str) -> str:
    """The quantity that an option names."""
    if quantity := find_quantity(name):
        return quantity
    near = get_close_matches(name.casefold(), QUANTITIES, n=3, cutoff=0.5) or list(QUANTITIES)
    raise InputError(f"{source}: {name!r} is not a known quantity. Choose from {', '.join(near)}.")


def locate(columns: Sequence[Column], wanted: str, source: str) -> Column:
    """The column that a user means by a header or a letter."""
    key = header_key(wanted)
    found = (
        [column for column in columns if column.header == wanted]
        or [column for column in columns if key and header_key(column.header) == key]
        or [column for column in columns if column.letter == wanted.upper()]
        or [column for column in columns if key and header_key(column.header.split("(")[0]) == key]
    )
    if len(found) == 1:
        return found[0]
    listing = ", ".join(str(column) for column in found or columns if column.header)
    problem = "several columns are headed" if found else "no column is headed"
    raise InputError(f"{source}: {problem} {wanted!r}. Give the letter of one of: {listing}.")


def assign(sheet: Sheet, options: Mapping[str, Any], only: Collection[str] | None) -> list[Column]:
    """Recognise the headers, then apply the user's columns and units.

    With ``only``, a column of any other quantity counts as unknown.
    """
    source, chosen = sheet.source, options.get("columns") or {}
    renamed = {header_key(old): new for old, new in (options.get("headers") or {}).items()}
    columns = []
    for position, header in enumerate(sheet.headers):
        own, new = parse_header(header), _renamed(renamed, position, header)
        column = Column(position, header, own.quantity, own.unit, runs_down=sheet.runs_down)
        if new and new.casefold() == "none":
            column.quantity, column.passed_over = None, NOT_USED
        elif new:
            column.quantity, column.chosen = parse_header(new).quantity, True
            column.unit = own.unit if own.unit in WEIGHTED else parse_header(new).unit
        if only is not None and column.quantity not in only:
            column.quantity = None
        columns.append(column)
    _name_lettered_axes(columns)
    _pair_frequencies(columns)

    picked: dict[int, str] = {}
    for wanted in options.get("ignore") or ():
        column = locate(columns, wanted, source)
        column.quantity, column.passed_over = None, NOT_USED
    for name, wanted in chosen.items():
        quantity = canonical(name, source)
        left_out = str(wanted).casefold() == "none"
        if (
            quantity == "ppv_mm_s"
            and not left_out
            and _is_one_of_three_axes(columns, str(wanted), source)
        ):
            continue  # the PPV is the largest of the three, whichever is named
        for column in columns:
            if column.quantity == quantity:
                column.quantity, column.passed_over = None, NOT_USED if left_out else NOT_CHOSEN
        if not left_out:
            column = locate(columns, str(wanted), source)
            if picked.setdefault(column.position, quantity) != quantity:
                raise InputError(f"{source}: {column} is given for two quantities. Keep one.")
            column.quantity, column.chosen, column.passed_over = quantity, True, ""

    taken = {*(canonical(name, source) for name in chosen), *(c.quantity for c in columns)}
    free = [column for column in columns if not (column.chosen or column.passed_over)]
    _take_fallbacks(free, FALLBACK_HEADERS[sheet.kind], taken)
    if sheet.kind == "records":
        _take_stations(columns, renamed)

    for name, unit in (options.get("units") or {}).items():
        quantity = canonical(name, source)
        holders = [column for column in columns if column.quantity == quantity]
        if not holders:
            raise InputError(
                f"{source}: a unit is given for {quantity}, but no column holds it. Name the "
                f"column too, with {advice(columns={quantity: 'HEADER'})}."
            )
        known = find_unit(unit)
        for column in (column for column in holders if column.unit not in WEIGHTED):
            column.unit = known.symbol if known else unit
    return columns


def _renamed(renamed: Mapping[str, str], position: int, header: str) -> str | None:
    """What the project calls a column: found as "column C HEADER", or else by its header alone."""
    by_letter = header_key(f"column {column_letter(position)} {header}")
    return renamed.get(by_letter) or renamed.get(header_key(header))


def _is_one_of_three_axes(columns: Sequence[Column], wanted: str, source: str) -> bool:
    axes = [column for column in columns if column.quantity in COMPONENTS]
    return len(axes) >= 3 and locate(columns, wanted, source) in axes


def _name_lettered_axes(columns: Sequence[Column]) -> None:
    """R or L, V and T name the components where all three are there. V alone may be the PPV."""
    velocities = [c for c in columns if c.unit in units_like("mm/s")]
    lettered = [(c, m[1]) for c in velocities if (m := re.match(r"([RLVT]) ?[(\[]", c.header))]
    if "".join(sorted(letter for _, letter in lettered)) in ("RTV", "LTV"):
        for column, letter in lettered:
            column.quantity = find_quantity(f"{letter} ppv")


def _pair_frequencies(columns: Sequence[Column]) -> None:
    """Seismographs print "Tran, Freq, Vert, Freq, Long, Freq", or each frequency first."""
    frequencies = [column.position for column in columns if column.quantity == "frequency_hz"]
    axes = [column for column in columns if column.quantity in COMPONENTS]
    sides = [side for side in (1, -1) if all(axis.position + side in frequencies for axis in axes)]
    if len(frequencies) > 1 and len(sides) == 1:
        for axis in axes:
            columns[axis.position + sides[0]].quantity = COMPONENTS[str(axis.quantity)]


def _take_fallbacks(
    columns: Sequence[Column], patterns: Mapping[str, str], taken: set[str | None]
) -> None:
    for pattern, quantity in patterns.items():
        matches = [
            column
            for column in columns
            if re.fullmatch(pattern, header_key(re.sub(r"[(\[].*", "", column.header)))
            and column.unit in (None, *unit_choices(quantity))
            and not column.guessed
        ]
        if len(matches) == 1 and quantity not in taken:
            matches[0].quantity, matches[0].guessed = quantity, True


def _take_stations(columns: Sequence[Column], renamed: Mapping[str, str]) -> None:
    headers = [
        "" if c.passed_over else _renamed(renamed, c.position, c.header) or c.header
        for c in columns
    ]
    found = stations_across(headers, [column.quantity for column in columns])
    for position, (station, quantity) in found.items():
        columns[position].station, columns[position].quantity = station, quantity
    for column in (c for c in columns if found and not c.station and c.quantity in FREQUENCIES):
        column.quantity = None  # it can be only one station's


def unit_choices(quantity: str) -> list[str]:
    """Units that a column of this quantity may be in."""
    unit = QUANTITIES[quantity].unit
    return units_like(unit) if unit else []


def unit_problem(column: Column, every_cell_has_unit: bool) -> tuple[str, str] | None:
    """Why a column's unit keeps it from being read, and the remedy."""
    assert column.quantity is not None
    choices = unit_choices(column.quantity)
    if not choices:
        if column.unit and find_unit(column.unit):
            return f"{column} is in {column.unit}, but it is a plain ratio", "Write it as one."
        return None
    if column.unit in choices:
        return None
    if column.unit is None and (every_cell_has_unit or choices in (["Hz"], ["°"])):
        return None
    if column.unit and column.quantity in (*VELOCITIES, "aop_db"):
        # No option is offered: it would have another kind of measurement judged as this one.
        why = f"{column} says {column.unit}, which does not fit"
        return (
            why,
            f"{QUANTITIES[column.quantity].words} must be in "
            f"{listed(choices[:4], 'or')}, unweighted.",
        )
    option = advice(units={column.quantity: choices[0]})
    option += f" (or {', '.join(choices[1:])})" if choices[1:] else ""
    if column.unit is None:
        return f"{column} states no unit", f"Add the unit to its header, or give it with {option}."
    return (
        f"{column} says {column.unit}, which does not fit",
        f"If that is their unit, delete the column. If not, mend its header or use {option}.",
    )


def rival_problem(rivals: Sequence[Column]) -> tuple[str, str]:
    """Why several columns that could be one quantity are not read, and the remedy."""
    quantity = QUANTITIES[str(rivals[0].quantity)]
    why = f"{' and '.join(map(str, rivals))} could each be {in_words([quantity.name])}"
    if quantity.role == "outcome":  # choosing one would hide the other's readings
        return why, "Give each reading its own row, or each component its own header."
    options = " or ".join(advice(columns={quantity.name: column.letter}) for column in rivals)
    return why, f"Delete one, or choose with {options}."


def absence_problem(quantities: Sequence[str], columns: Sequence[Column]) -> str:
    """The message for a missing quantity, naming the columns that could plausibly hold it."""
    quantity = QUANTITIES[quantities[0]]
    problem = f"no column was recognised as {' or '.join(QUANTITIES[q].words for q in quantities)}."
    spare = [column for column in columns if column.quantity is None and column.header]
    likely = [
        column
        for column in spare
        if column.unit in (None, *unit_choices(quantity.name))
        and (resembles(column.header, quantity.name) or (column.unit and quantity.unit != "kg"))
        and not is_derived(column.header)
    ]
    unfit = [c for c in spare if c.unit in WEIGHTED] if quantity.name == "aop_db" else []
    if quantity.name == "ppv_mm_s":
        unfit = [
            c for c in spare if c.unit in ("g", "m/s2", "mm/s2") or "accel" in c.header.casefold()
        ]
    if unfit and not likely:
        wanted = "an unweighted level" if quantity.name == "aop_db" else "a velocity"
        return f"{problem} It is {wanted}, and cannot be worked out from {unfit[0]}."
    if quantity.role == "outcome" and (station := _station_beside_one_distance(columns)):
        return (
            f"{problem} If each station has a column, each needs its own distance, such as "
            f'"{station} distance (m)": one distance cannot serve them all.'
        )
    axes = [column.quantity for column in columns if column.quantity in COMPONENTS]
    if quantity.name == "ppv_mm_s" and (axes or len(likely) > 1):
        # One axis is not the peak, so it is never offered as the PPV.
        free = [name for name in (COMPONENTS if axes else CHANNELS) if name not in axes]
        pairs = {name: column.letter for name, column in zip(free, likely, strict=False)}
        naming = f": {advice(columns=pairs)}" if len(axes) + len(likely) == 3 else ""
        return f'{problem} Give one headed "{quantity.label}", or all three components{naming}.'
    options = [f'{advice(columns={quantity.name: c.letter})} for "{c.header}"' for c in likely[:6]]
    naming = " or ".join(options) or advice(columns={quantity.name: "HEADER"})
    caution = " It must be one delay's charge, not the shot's." if quantity.name == CHARGE else ""
    if quantity.role == "outcome" and any(c.unit is None for c in spare):
        caution = f' If each station has a column, head each like "Mill {quantity.label}".'
    if quantity.name in (*VELOCITIES, "aop_db") and likely:
        caution = f" It must be the measured peak, unweighted.{caution}"
    return f'{problem} Head one "{quantity.label}", or name it: {naming}.{caution}'


def _station_beside_one_distance(columns: Sequence[Column]) -> str | None:
    """A station whose column would be read, were it not for a distance that names no station."""
    others = [column for column in columns if column.quantity != DISTANCE]
    found = stations_across([c.header for c in others], [c.quantity for c in others])
    named = (name for at, (name, _) in found.items() if name != bare_words(others[at].header))
    return next(named, None) if len(others) < len(columns) else None
