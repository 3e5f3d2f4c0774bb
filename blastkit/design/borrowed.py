"""Limits and types that a row does not state, but that may be its own."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from blastkit.data.places import first_given, may_be_one_place
from blastkit.data.project import joined_limits, load_project
from blastkit.vocabulary.hazards import WAVES


class Borrowed(NamedTuple):
    """The ``terms`` that may hold for some ``rows``, and ``why``."""

    rows: pd.Index
    terms: dict[str, Any]
    why: str


def of_like_stations(table: pd.DataFrame, unnamed_too: bool) -> Iterator[Borrowed]:
    """The terms of each of the project's stations, for rows whose name may be a spelling of it."""
    project = load_project()
    special = {name: s for name, s in project.stations.items() if s.type or s.limits}
    if not special:
        return
    columns = ["station_id", "receiver"]
    others = table[project.station_of(table, columns).isna()].reindex(columns=columns)
    names = first_given(others.assign(unnamed=""))
    for name, station in special.items():
        alike = [
            typed
            for typed in names.unique()
            if any(may_be_one_place(typed, known) for known in (name, *station.names))
            or (unnamed_too and not any(map(str.isalnum, typed)))
        ]
        limits = joined_limits(map(project.located, station.limits))
        terms = {"structure_type": station.type or None, "own_limits": limits}
        if alike:
            why = (
                f"it may be {name}, whose terms it does not meet; name it or list it in the project"
            )
            yield Borrowed(names.index[names.isin(alike)], terms, why)


def of_other_rows(table: pd.DataFrame, hazard: str) -> Iterator[Borrowed]:
    """A limit or type that is written in only some of a station's rows, for its other rows."""
    places = table.reindex(columns=["station_id", "receiver"]).astype(object)
    station = places.groupby(list(places), dropna=False).ngroup()
    why = "it does not meet the limit or type in this station's other rows; write its own"
    for name, values in table.filter([WAVES[hazard].limit, "own_limits", "structure_type"]).items():
        for value, stations in station.groupby(values):
            if len(rows := table.index[values.isna() & station.isin(stations)]):
                yield Borrowed(rows, {str(name): value}, why)
