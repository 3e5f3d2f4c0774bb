"""A file of measured events, read so that every event gets a verdict."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blastkit.data.reader import Reading, read_with_report
from blastkit.data.reader.columns import COMPONENTS, absence_problem
from blastkit.data.reader.headers import find_quantity, header_key
from blastkit.design.inputs import LOOSE_LIMITS
from blastkit.design.limits import OWN_LIMITS, Standard
from blastkit.errors import InputError
from blastkit.quantities import CENSORED_SUFFIX, FREQUENCIES, describe

_MEASURES = {"ppv": ("ppv_mm_s", "pvs_mm_s", *COMPONENTS), "airblast": ("aop_db",)}
_AXIS_COLUMNS = {
    "frequency_hz": FREQUENCIES,
    "distance_m": ("distance_m",),
}
_USUAL_UNITS = {"mm/s": ("mm/s", "cm/s", "in/s"), "dB": ("dB", "Pa", "psi"), "Hz": ("Hz",)}
_NO_READING = re.compile("trigger|threshold|predict|estimat|calculat|forecast|samplerate")
_LIMIT = re.compile("limit|permit|allow|criteri")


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
    reading = read_with_report(path, optional=used, loose=LOOSE_LIMITS, **options)
    chosen = {find_quantity(name) for name in options.get("columns") or ()}
    _refuse_overlooked(reading, set(used), chosen)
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
    table = reading.table.reindex(reading.table.index.union(list(reading.broken_rows)))
    if "ppv_mm_s" in table:
        # A component that cannot be read, such as "OVER", may be above the stated peak.
        unread = table.index.isin([row for name in COMPONENTS for row in reading.faults[name]])
        marks = table.get("ppv_mm_s" + CENSORED_SUFFIX, "")
        table["ppv_mm_s" + CENSORED_SUFFIX] = np.where(unread, ">", marks)
    return Events(table, measured, reading.synthetic, reading.report())


def _refuse_overlooked(reading: Reading, used: set[str], chosen: set[str | None]) -> None:
    """Refuse a column that was not understood but has the unit of something being judged."""
    for column in reading.columns:
        key = header_key(column.header)
        mislabelled_frequency = "freq" in key and column.unit != "Hz"
        if column.quantity or _NO_READING.search(key) or mislabelled_frequency:
            continue
        names = (
            OWN_LIMITS.values() if _LIMIT.search(key) else ("ppv_mm_s", "aop_db", "frequency_hz")
        )
        for name in set(names) & (used - chosen):
            if column.unit in _USUAL_UNITS[describe(name).unit]:
                holder = next((c.letter for c in reading.columns if c.quantity == name), "none")
                raise InputError(
                    f"{reading.source}: {column} would be ignored. Judge it with --column "
                    f"{name}={column.letter}, or pass over it with --column {name}={holder}."
                )
