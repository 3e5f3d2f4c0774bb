"""The places to protect: which rows form a line, and which hazards a receiver is exempt from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
import shapely

from blastkit.data.crs import WGS84
from blastkit.data.geojson import is_geojson, read_features
from blastkit.data.places import place_key
from blastkit.data.plans import coordinate_unit, read_positions
from blastkit.data.project import joined_limits, load_project
from blastkit.data.reader import ReadOptions, Source
from blastkit.data.reader.cells import is_blank
from blastkit.data.reader.faults import refusal
from blastkit.data.review import Leftover
from blastkit.vocabulary.formatting import printable, row_list
from blastkit.vocabulary.hazards import HAZARDS
from blastkit.vocabulary.quantities import DISTANCE, LIMITS, STATION_LON_LAT, STATION_POSITION
from blastkit.vocabulary.structures import LINE_KINDS, structure_kind

LABELS = ["receiver", "structure_type", "station_id", "not_applicable", "managed", "own_limits"]
_POSITIONS = (*STATION_POSITION, *STATION_LON_LAT)
RECEIVER_COLUMNS = [*LABELS, DISTANCE, "bearing_deg", *_POSITIONS, *LIMITS]
#: All that a file of receivers may hold.
RECEIVER_FILE_COLUMNS = (
    *RECEIVER_COLUMNS,
    "comments",
    "site",
    "synthetic",
    "station_z_m",
    "serial_number",
)
_HAZARD_NAMED = {
    "ppv": "(?:ground )?vibration|ppv",
    "airblast": "air ?blast|(?:air )?overpressure|aop",
    "flyrock": "fly ?rock",
}
_ANY = f"(?:{'|'.join(_HAZARD_NAMED.values())})"
_MARK = re.compile(rf"(?:^|[;.])\s*({_ANY}(?:(?:,| and|, and) ?{_ANY})*)\s*:", re.IGNORECASE)


@dataclass(frozen=True)
class Receivers:
    """The places to protect.

    Attributes
    ----------
    table
        A row each, with any of ``RECEIVER_COLUMNS``. Once read, ``shape`` is its point or line.
    coordinate_unit
        The unit that the file gave eastings and northings in.
    crs
        The system of the shapes; None for the plan's own grid, in metres.
    leftovers
        What its file holds besides.
    """

    table: pd.DataFrame
    source: str = ""
    coordinate_unit: str = "m"
    reading_report: str = ""
    crs: str | None = None
    path: Path | None = None
    leftovers: Sequence[Leftover] = ()


def read_receivers(path: Source | Receivers, **options: Unpack[ReadOptions]) -> Receivers:
    """Read the places to protect, each with a position, a line or a distance.

    Parameters
    ----------
    path
        A table's file, a GeoJSON file, a DataFrame, or receivers to check again.
    options
        As for :func:`blastkit.read_table`.
    """
    if isinstance(path, Receivers):
        table = path.table.drop(columns=["shape", "doubt"], errors="ignore")
        again = _read(table, path.table.get("shape"), {}, path.source or "The receivers")
        known = {one.text for one in path.leftovers}
        leftovers = (*path.leftovers, *(one for one in again.leftovers if one.text not in known))
        return replace(path, table=again.table, crs=path.crs or again.crs, leftovers=leftovers)
    if isinstance(path, str | Path) and is_geojson(file := Path(path).expanduser()):
        features = read_features(file)
        found = _read(features.properties, features.shapes, options, features.source)
        return replace(found, crs=features.crs, path=file)
    return _read(path, None, options, "The receivers")


def _read(source: Source, shapes: pd.Series | None, options: ReadOptions, name: str) -> Receivers:
    reading, points, in_degrees = read_positions(
        source,
        _POSITIONS,
        kind="receivers" if shapes is None else "features",
        only=RECEIVER_FILE_COLUMNS,
        optional=RECEIVER_COLUMNS,
        name=name,
        **options,
    )
    table = reading.table.reindex(columns=RECEIVER_COLUMNS)
    for column in ("receiver", "station_id"):
        load_project().apply_stations(table, [column])
    placed = pd.Series(shapely.points(points.to_numpy(float)), table.index)
    placed = placed.where(points.notna().all(axis=1))
    table["shape"] = placed if shapes is None else shapes.set_axis(table.index).fillna(placed)
    return Receivers(
        _one_row_each(table, reading.source),
        reading.source,
        coordinate_unit(reading, STATION_POSITION),
        reading.report(in_words=True, leftovers=False),
        WGS84 if in_degrees else None,
        reading.path,
        tuple(reading.leftovers),
    )


def _one_row_each(rows: pd.DataFrame, source: str) -> pd.DataFrame:
    """Join the points of each line, in order, and name every receiver."""
    table = rows.astype(
        {name: object if name in LABELS else float for name in rows if name != "shape"}
    )
    for name in LABELS:
        table[name] = table[name].map(printable, na_action="ignore").astype(object)
    if (nowhere := table["shape"].isna() & table[DISTANCE].isna()).any():
        problem = (
            'a receiver needs "Easting (m)" and "Northing (m)", a latitude and longitude, or '
            '"Distance (m)".'
        )
        raise refusal(source, [f"{row_list(table.index[nowhere])}: {problem}"])
    is_point = _is_point(table)
    # A line's name may be written once, above its other points.
    bare = table[[*LABELS, *LIMITS, DISTANCE]].isna().all(axis=1)
    under_line = (
        table["structure_type"].fillna("").mask(bare).ffill().map(structure_kind).isin(LINE_KINDS)
    )
    names = table["receiver"].fillna(table["receiver"].ffill().where(bare & under_line))
    typed_in = table[[*STATION_POSITION, *STATION_LON_LAT]].notna().any(axis=1)
    stray = typed_in & names.isna() & table[LABELS].isna().all(axis=1) & names.ffill().notna()
    if stray.any():
        problem = "name the point, or repeat the name above if they are one line."
        raise refusal(source, [f"{row_list(table.index[stray])}: {problem}"])
    keys = names.map(place_key, na_action="ignore")
    shared = keys.where(is_point).dropna().loc[lambda found: found.duplicated(keep=False)]
    for _, points in table.groupby(shared, sort=False):
        kinds = set(points["structure_type"].dropna().map(structure_kind))
        if kinds <= {None} or kinds & set(LINE_KINDS):  # two houses of one name stay two houses
            table.loc[points.index[0]] = _line(points, source)
            table = table.drop(index=points.index[1:])
    numbered = [f"Receiver {number}" for number in range(1, len(table) + 1)]
    table["receiver"] = (
        table["receiver"].fillna(table["station_id"]).fillna(pd.Series(numbered, table.index))
    )
    for hazard in HAZARDS:
        marked_exempt(table, hazard, source)
    return table


def _is_point(table: pd.DataFrame) -> np.ndarray:
    return shapely.get_type_id(table["shape"].where(table["shape"].notna(), None)) == 0


def possible_lines(table: pd.DataFrame) -> dict[int, shapely.LineString]:
    """For untyped points such as "Pipe 1" and "Pipe 2", the line through them that they may be."""
    is_point = _is_point(table)
    untyped = table[is_point & table["structure_type"].map(structure_kind).isna()]
    stems = untyped["receiver"].str.extract(
        r"(?i)^(?!Receiver \d)(.*?)[\W_]*(?:\d+|\b[a-z]|start|end)$"
    )[0]
    lines: dict[int, shapely.LineString] = {}
    for stem, points in untyped.groupby(stems.map(place_key, na_action="ignore")):
        if len(points) > 1 and structure_kind(stem) in (None, *LINE_KINDS):
            lines |= dict.fromkeys(
                points.index, shapely.LineString(shapely.get_coordinates(points["shape"]))
            )
    return lines


def _line(points: pd.DataFrame, source: str) -> pd.Series:
    """One receiver from the points of a line, with the strictest of their limits."""
    line = points.bfill().iloc[0].copy()
    for name in ("structure_type", "not_applicable", "managed"):
        if points[name].dropna().str.casefold().nunique() > 1:
            words = name.replace("_", " ")
            problem = (
                f'the points of {line["receiver"]} differ in "{words}". Give each part a name.'
            )
            raise refusal(source, [f"{row_list(points.index)}: {problem}"])
    line[[*LIMITS, DISTANCE]] = points[[*LIMITS, DISTANCE]].min()
    line["own_limits"] = joined_limits(points["own_limits"])
    line[["station_id", "bearing_deg", *STATION_POSITION, *STATION_LON_LAT]] = np.nan
    corners = shapely.get_coordinates(points["shape"])
    kind = structure_kind(line["structure_type"]) or structure_kind(line["receiver"])
    closes = kind == "boundary" and len(corners) > 2
    line["shape"] = shapely.LineString([*corners, *corners[:closes]])
    return line


def marked_exempt(table: pd.DataFrame, hazard: str, source: str = "Receivers") -> pd.DataFrame:
    """``verdict`` and ``reason`` for each receiver that is marked as exempt from a hazard."""
    found = {}
    for column in ("not_applicable", "managed"):
        for row, text in table[column].dropna().items():
            before, *parts = _MARK.split(text)
            reasons = [reason.strip(" .;") for reason in parts[1::2]]
            if (
                not is_blank(before) and not (before.casefold() == "no" and not parts)
            ) or "" in reasons:
                example = '"flyrock: road closed by sentries"'
                raise refusal(
                    source, [f"row {row}: write the hazard, then the reason, as in {example}."]
                )
            for hazards, reason in zip(parts[::2], reasons, strict=True):
                if re.search(_HAZARD_NAMED[hazard], hazards, re.IGNORECASE):
                    found[row] = (column.replace("_", " "), reason)
    return pd.DataFrame(list(found.values()), list(found), ["verdict", "reason"])
