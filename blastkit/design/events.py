"""A file of measured events, read so that every event gets a verdict."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from blastkit.data.reader import read_with_report
from blastkit.data.reader.columns import COMPONENTS, absence_problem
from blastkit.design.limits import OWN_LIMITS, Standard
from blastkit.errors import InputError

_MEASURES = {"ppv": ("ppv_mm_s", "pvs_mm_s", *COMPONENTS), "airblast": ("aop_db",)}
_AXIS_COLUMNS = {
    "frequency_hz": ("frequency_hz", *COMPONENTS.values()),
    "distance_m": ("distance_m",),
}
# What the reader says of rows that are certainly no event.
_NOT_EVENTS = ("a summary row", "the header again", "a row of units")


class Events(NamedTuple):
    """The events, and the standards for which the file has readings."""

    table: pd.DataFrame
    standards: dict[str, Standard]
    synthetic: bool
    report: str


def read_events(path: str | Path, standards: Mapping[str, Standard], **options: Any) -> Events:
    """Read measurements. A row that cannot be read stays, blank, so that it cannot comply.

    ``options`` are ``sheet``, ``columns`` and ``units``, as for :func:`blastkit.read_table`.
    """
    used = ["structure_type", "station_id"]
    for hazard, standard in standards.items():
        used += [*_MEASURES[hazard], *_AXIS_COLUMNS.get(str(standard.limits[0].axis), ())]
        used.append(OWN_LIMITS[hazard])
    reading = read_with_report(path, optional=used, **options)
    measured = {h: s for h, s in standards.items() if set(_MEASURES[h]) & set(reading.table)}
    for hazard, standard in standards.items():
        if hazard not in measured and not (standard.incidental and measured):
            problem = absence_problem(_MEASURES[hazard][:2], reading.columns)
            raise InputError(f"{reading.source}: {problem}")
    for name in OWN_LIMITS.values():
        if name in used and (faults := reading.faults[name]):
            raise InputError(
                f"{reading.source}, row {min(faults)}: {faults[min(faults)]}. Mend it."
            )
    unread = [row for row, why in reading.set_aside.items() if not why.startswith(_NOT_EVENTS)]
    table = reading.table.reindex(reading.table.index.union(unread))
    return Events(table, measured, reading.synthetic, reading.report())
