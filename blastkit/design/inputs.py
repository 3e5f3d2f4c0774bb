"""Plans and receivers, read so that nothing which bears on a verdict is overlooked."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blastkit.data.reader import Reading, read_with_report
from blastkit.data.reader.columns import Column
from blastkit.data.reader.headers import header_key
from blastkit.data.reader.reading import row_list
from blastkit.design.limits import OWN_LIMITS
from blastkit.design.pattern import check_pattern
from blastkit.errors import InputError
from blastkit.quantities import HAZARDS, HOLE_DETAILS, default_inputs
from blastkit.site.features import BLAST_POSITION, STATION_POSITION
from blastkit.units import units_like

MAX_ROWS = 2_000
RECEIVER_COLUMNS = [
    *("receiver", "structure_type", "station_id", "distance_m", "bearing_deg"),
    *STATION_POSITION,
    *OWN_LIMITS.values(),
]
#: What a plan may state besides its position.
PLAN_COLUMNS = [
    name
    for name in dict.fromkeys([*(n for h in HAZARDS for n in default_inputs(h)), *HOLE_DETAILS])
    if name not in RECEIVER_COLUMNS
]

_EAST, _NORTH = "(x|e|east|easting)(m|ft)?", "(y|n|north|northing)(m|ft)?"
#: Headers that, beside a place or an event, can only be its class or its own limits.
LOOSE_LIMITS = {
    "type|class|category|structureclass": "structure_type",
    "(own|permit)?(ppv)?limit(mmpers|mms|inpers|ins|ips)?": "ppv_limit_mm_s",
    "(own|permit)?(aop|airblast|overpressure)?limit(dbl?)?": "aop_limit_db",
}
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


def read_strictly(path: str | Path, **options: Any) -> Reading:
    """Read a small file of which every row counts. ``options`` go to ``read_with_report``."""
    reading = read_with_report(path, strict=True, **options)
    if (rows := len(reading.table)) > MAX_ROWS:
        raise InputError(f"{reading.source} has {rows:,} rows; the limit is {MAX_ROWS:,}.")
    return reading


@contextmanager
def without_options() -> Iterator[None]:
    """Correct the reader's advice, for a file that --column and --unit do not reach."""
    try:
        yield
    except InputError as error:
        if "--" not in str(error):
            raise
        advice = "Such options apply only to the main file, so make the change in this one."
        raise InputError(f"{error} {advice}") from error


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
    for column in reading.columns:
        if column.quantity is None and column.unit and re.search("(?i)burden|stemm", column.header):
            raise InputError(
                f"{reading.source}: {column} would be ignored. Give the worst hole's values under "
                '"Burden (m)" and "Stemming (m)", and remove it.'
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
            **LOOSE_LIMITS,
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
    with without_options():
        inputs = [*default_inputs("flyrock"), *HOLE_DETAILS]
        reading = read_with_report(path, "flyrock", optional=inputs)
    reading.refuse_unread_throws()
    return reading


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
