"""Plans and receivers, read so that nothing which bears on a verdict is overlooked."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blastkit.data.reader import Reading, read_with_report
from blastkit.data.reader.columns import Column, assign
from blastkit.data.reader.grid import read_grid
from blastkit.data.reader.headers import find_quantity, header_key
from blastkit.data.reader.layout import find_layout, known_headers
from blastkit.data.reader.reading import row_list
from blastkit.design.limits import OWN_LIMITS
from blastkit.design.pattern import check_pattern
from blastkit.errors import InputError
from blastkit.quantities import HAZARDS, default_inputs, describe
from blastkit.site.features import BLAST_POSITION, STATION_POSITION
from blastkit.units import units_like

MAX_ROWS = 2_000
RECEIVER_COLUMNS = [
    *("receiver", "structure_type", "station_id", "distance_m", "bearing_deg"),
    *STATION_POSITION,
    *OWN_LIMITS.values(),
]
_LAW_INPUTS = ("charge_length_m", "linear_charge_kg_m", "explosive_density_g_cm3", "hole_angle_deg")
#: What a plan may state besides its position.
PLAN_COLUMNS = [
    name
    for name in dict.fromkeys([*(n for h in HAZARDS for n in default_inputs(h)), *_LAW_INPUTS])
    if name not in RECEIVER_COLUMNS
]

_EAST, _NORTH = "(x|e|east|easting)(m|ft)?", "(y|n|north|northing)(m|ft)?"
_LIMIT_WORDS = re.compile("limit|max|permit|allow|criteri|threshold|ppv|vibration|airblast")
_LIMIT_UNITS = {*units_like("mm/s"), *units_like("dB")}
# Line breaks, terminal escapes, reversals of text direction, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]+")


@dataclass(frozen=True)
class Plan:
    """One planned shot.

    Attributes
    ----------
    values
        Charge, geometry and weather under their canonical names.
    outline_m
        Easting and northing of its position, or of each corner or hole. May be empty.
    coordinate_unit
        The unit that the file gave them in.
    """

    values: pd.Series
    outline_m: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    name: str = ""
    source: str = ""
    coordinate_unit: str = "m"
    reading_report: str = ""


@dataclass(frozen=True)
class Receivers:
    """The places to protect: a row each, with any of ``RECEIVER_COLUMNS``."""

    table: pd.DataFrame
    source: str = ""
    coordinate_unit: str = "m"
    reading_report: str = ""

    def __post_init__(self) -> None:
        table = self.table.reindex(columns=RECEIVER_COLUMNS)
        labels = ["receiver", "structure_type", "station_id"]
        table = table.astype({name: object if name in labels else float for name in table})
        nowhere = table[list(STATION_POSITION)].isna().any(axis=1) & table["distance_m"].isna()
        if table.empty or nowhere.any():
            raise InputError(
                f"{self.source or 'Receivers'}, {row_list(table.index[nowhere])}: a receiver needs "
                '"Easting (m)" and "Northing (m)", or "Distance (m)".'
            )
        for name in labels:
            texts = [printable(str(text)) if pd.notna(text) else None for text in table[name]]
            table[name] = pd.Series(texts, table.index, object)
        names = zip(table["receiver"], table["station_id"], strict=True)
        table["receiver"] = [
            name or station or f"Receiver {number}"
            for number, (name, station) in enumerate(names, 1)
        ]
        object.__setattr__(self, "table", table)


def printable(text: str) -> str:
    """Text on one line, without control characters."""
    return _UNPRINTABLE.sub(" ", text).strip()


def read_strictly(
    path: str | Path,
    *,
    loose: Mapping[str, str],
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    **options: Any,
) -> Reading:
    """Read a small file of which every row counts.

    ``loose`` maps headers that are clear only in this kind of file, such as "Easting", to their
    quantities. Its keys are patterns for a header without its brackets, case or punctuation.
    """
    chosen = {find_quantity(name) or name: header for name, header in (columns or {}).items()}
    grid = read_grid(Path(path).expanduser(), sheet, known_headers)
    if len(grid.rows) > 2 * MAX_ROWS:
        raise InputError(f"{grid.source} has {len(grid.rows):,} rows; the limit is {MAX_ROWS:,}.")
    found = assign(find_layout(grid, list(chosen.values())).headers, chosen, {}, grid.source)
    taken = {*chosen, *(column.quantity for column in found)}
    for pattern, quantity in loose.items():
        matches = [
            column
            for column in found
            if column.quantity not in chosen
            and re.fullmatch(pattern, header_key(re.sub(r"[(\[].*", "", column.header)))
            and (column.unit is None or column.unit in _units_of(quantity))
        ]
        if len(matches) == 1 and quantity not in taken and matches[0].header not in chosen.values():
            chosen[quantity] = matches[0].header
    reading = read_with_report(path, sheet=sheet, columns=chosen, strict=True, **options)
    if len(reading.table) > MAX_ROWS:
        raise InputError(
            f"{grid.source} has {len(reading.table):,} rows; the limit is {MAX_ROWS:,}."
        )
    if lost := [row for row, why in reading.set_aside.items() if "summary" in why]:
        raise InputError(
            f"{grid.source}, {row_list(lost)}: reads as a summary. Rename or delete it."
        )
    return reading


def read_plan(path: str | Path, **options: Any) -> Plan:
    """Read one shot: a row, or a row per corner or hole with the other values on the first.

    ``options`` are ``sheet``, ``columns`` and ``units``, as for :func:`blastkit.read_table`.
    """
    reading = read_strictly(
        path,
        loose={
            _EAST: "blast_x_m",
            _NORTH: "blast_y_m",
            "density": "explosive_density_g_cm3",
        },
        optional=[*PLAN_COLUMNS, *BLAST_POSITION],
        **options,
    )
    table = reading.table
    stated = table.filter(["blast_id", *PLAN_COLUMNS]).dropna(axis=1, how="all")
    if varying := [reading.where(name) for name in stated if stated[name].nunique() > 1]:
        raise InputError(
            f"{reading.source}: the rows differ in {', '.join(varying)}. A plan is one shot, and "
            "further rows only add corners. Give the worst hole's values, once."
        )
    first = {name: stated[name].dropna().iloc[0] for name in stated}
    name = printable(first.pop("blast_id", ""))
    values = pd.Series(first, dtype=float)
    check_pattern(values, reading.source)
    return Plan(
        values,
        _positions(reading, BLAST_POSITION).dropna().to_numpy(float),
        name,
        printable(reading.source),
        _coordinate_unit(reading, BLAST_POSITION),
        reading.report(),
    )


def read_receivers(path: str | Path, **options: Any) -> Receivers:
    """Read the places to protect, each with a position or a distance.

    ``options`` are ``sheet``, ``columns`` and ``units``, as for :func:`blastkit.read_table`.
    """
    reading = read_strictly(
        path,
        loose={
            _EAST: "station_x_m",
            _NORTH: "station_y_m",
            "id|point|location|address": "receiver",
            "type|class|category|structureclass": "structure_type",
            "(own|permit)?(ppv)?limit(mmpers|mms|inpers|ins|ips)?": "ppv_limit_mm_s",
            "(own|permit)?(aop|airblast|overpressure)?limit(dbl?)?": "aop_limit_db",
        },
        optional=RECEIVER_COLUMNS,
        **options,
    )
    for column in reading.columns:
        if _is_unread_limit(column):
            raise InputError(
                f"{reading.source}: {column} may be a limit, and would be ignored. Head it "
                '"PPV limit (mm/s)" or "Airblast limit (dB)", or remove it.'
            )
    _positions(reading, STATION_POSITION)
    unit = _coordinate_unit(reading, STATION_POSITION)
    return Receivers(reading.table, printable(reading.source), unit, reading.report())


def read_throws(path: str | Path) -> Reading:
    """Read recorded throws. One that cannot be read might be the longest, so it is refused."""
    reading = read_with_report(path, "flyrock", optional=[*default_inputs("flyrock"), *_LAW_INPUTS])
    if faults := reading.faults["flyrock_m"]:
        row = min(faults)
        raise InputError(f"{reading.source}, row {row}: {faults[row]}. Mend or delete it.")
    return reading


def _units_of(quantity: str) -> list[str]:
    return units_like(unit) if (unit := describe(quantity).unit) else []


def _is_unread_limit(column: Column) -> bool:
    if column.quantity in RECEIVER_COLUMNS:
        return False
    return column.unit in _LIMIT_UNITS or bool(_LIMIT_WORDS.search(header_key(column.header)))


def _positions(reading: Reading, names: Sequence[str]) -> pd.DataFrame:
    positions = reading.table.reindex(columns=list(names))
    if (half := positions.notna().sum(axis=1) == 1).any():
        raise InputError(
            f"{reading.source}, {row_list(half.index[half])}: a position needs both its easting "
            "and its northing."
        )
    return positions


def _coordinate_unit(reading: Reading, names: Sequence[str]) -> str:
    return next((c.unit or "m" for c in reading.columns if c.quantity in names), "m")
