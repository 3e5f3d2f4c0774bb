"""Which column holds which quantity, from the headers and the user's own choices."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from blastkit.data.reader.grid import column_letter
from blastkit.data.reader.headers import find_quantity, header_key, parse_header
from blastkit.errors import InputError
from blastkit.quantities import QUANTITIES
from blastkit.units import find_unit, units_like

#: Each velocity component and the frequency that goes with it.
COMPONENTS = {
    "longitudinal_mm_s": "longitudinal_hz",
    "transverse_mm_s": "transverse_hz",
    "vertical_mm_s": "vertical_hz",
}


@dataclass
class Column:
    """A column of the file and what it was taken for."""

    position: int
    header: str
    quantity: str | None
    unit: str | None

    @property
    def letter(self) -> str:
        """The spreadsheet's name for it."""
        return column_letter(self.position)

    def __str__(self) -> str:
        return f'column {self.letter} ("{self.header}")'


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


def assign(
    headers: Sequence[str],
    chosen: Mapping[str, str],
    units: Mapping[str, str],
    loose: Mapping[str, str],
    source: str,
) -> list[Column]:
    """Recognise the headers, then apply the user's columns and units."""
    parsed = map(parse_header, headers)
    columns = [Column(at, headers[at], h.quantity, h.unit) for at, h in enumerate(parsed)]
    _pair_frequencies(columns)

    picked: dict[int, str] = {}
    for name, wanted in chosen.items():
        quantity = canonical(name, source)
        for column in columns:
            if column.quantity == quantity:
                column.quantity = None
        if str(wanted).casefold() != "none":
            column = locate(columns, str(wanted), source)
            if picked.setdefault(column.position, quantity) != quantity:
                raise InputError(f"{source}: {column} is given for two quantities. Keep one.")
            column.quantity = quantity

    settled = {canonical(name, source) for name in chosen}
    _take_loose([column for column in columns if column.position not in picked], loose, settled)

    for name, unit in units.items():
        quantity = canonical(name, source)
        holders = [column for column in columns if column.quantity == quantity]
        if not holders:
            raise InputError(
                f"{source}: a unit is given for {quantity}, but no column holds it. Name the "
                f"column too, with --column {quantity}=HEADER."
            )
        known = find_unit(unit)
        for column in holders:
            column.unit = known.symbol if known else unit
    return columns


def _pair_frequencies(columns: Sequence[Column]) -> None:
    """Seismographs print "Tran, Freq, Vert, Freq, Long, Freq", or each frequency first."""
    frequencies = [column.position for column in columns if column.quantity == "frequency_hz"]
    axes = [column for column in columns if column.quantity in COMPONENTS]
    sides = [side for side in (1, -1) if all(axis.position + side in frequencies for axis in axes)]
    if len(frequencies) > 1 and len(sides) == 1:
        for axis in axes:
            columns[axis.position + sides[0]].quantity = COMPONENTS[str(axis.quantity)]


def _take_loose(columns: Sequence[Column], loose: Mapping[str, str], settled: set[str]) -> None:
    taken = {*settled, *(column.quantity for column in columns)}
    for pattern, quantity in loose.items():
        matches = [
            column
            for column in columns
            if re.fullmatch(pattern, header_key(re.sub(r"[(\[].*", "", column.header)))
            and column.unit in (None, *unit_choices(quantity))
        ]
        if len(matches) == 1 and quantity not in taken:
            matches[0].quantity = quantity


def unit_choices(quantity: str) -> list[str]:
    """Units that a column of this quantity may be in."""
    unit = QUANTITIES[quantity].unit
    return units_like(unit) if unit else []


def unit_problem(column: Column, every_cell_has_unit: bool) -> str | None:
    """Why a column's unit keeps it from being read, with the remedy."""
    assert column.quantity is not None
    choices = unit_choices(column.quantity)
    if not choices:
        if column.unit and find_unit(column.unit):
            return (
                f"{column} is in {column.unit}, but {column.quantity} is a plain ratio. Write it "
                f"as one, or leave it out with --column {column.quantity}=none."
            )
        return None
    if column.unit in choices:
        return None
    if column.unit is None and (every_cell_has_unit or choices in (["Hz"], ["°"])):
        return None
    option = f"--unit {column.quantity}={choices[0]}"
    option += f" (or {', '.join(choices[1:])})" if choices[1:] else ""
    if column.unit is None:
        return f"{column} states no unit. Give it with {option}."
    return (
        f"{column} says {column.unit}, which does not fit. If the values are in that unit, leave "
        f"them out with --column {column.quantity}=none. If only the header is wrong, use {option}."
    )


def rival_problem(rivals: Sequence[Column]) -> str:
    """The message for several columns that could be one quantity."""
    quantity = rivals[0].quantity
    options = " or ".join(f"--column {quantity}={column.letter}" for column in rivals)
    return f"{' and '.join(map(str, rivals))} could each be {quantity}. Choose with {options}."


def absence_problem(quantities: Sequence[str], columns: Sequence[Column]) -> str:
    """The message for a missing quantity, naming the columns that might hold it."""
    quantity = quantities[0]
    choices = unit_choices(quantity)
    spare = [column for column in columns if column.quantity is None and column.header]
    likely = [column for column in spare if column.unit in choices]
    likely = likely or [column for column in spare if column.unit is None]
    options = " or ".join(
        f'--column {quantity}={column.letter} for "{column.header}"' for column in likely[:6]
    )
    words = " or ".join(QUANTITIES[name].words for name in quantities)
    return (
        f'no column was recognised as {words}. Head one "{QUANTITIES[quantity].label}", or name '
        f"it: {options or f'--column {quantity}=HEADER'}."
    )
