"""Tables that a site model rests on or is asked about, with every fault answered."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Unpack

import pandas as pd

from blastkit.data.reader import Reading, ReadOptions, Source, read_with_report
from blastkit.data.reader.faults import Faults, Kind
from blastkit.data.reader.shots import SEVERAL_EVENTS
from blastkit.data.review import Review
from blastkit.errors import InputError, advice
from blastkit.vocabulary.hazards import PPV, find_hazard
from blastkit.vocabulary.quantities import (
    BLAST_POSITION,
    CENSORED_SUFFIX,
    COMPONENTS,
    FREQUENCIES,
    HOLE_DETAILS,
    STATION_POSITION,
    default_inputs,
)

_FEW_FAULTS = 5
_LABELS = ("blast_id", "station_id", "site", "date", "synthetic")


@dataclass
class SiteRecords(Reading):
    """A reading in which every row has the ``target`` and the hazard's basic inputs."""

    target: str = ""
    review: Review = field(default_factory=Review)

    def quoted(self) -> list[str]:
        """What a document must repeat from the file: its title, and what a person reviewed."""
        return [*self.titles, *self.review.notes()]


def read_records(
    source: Source,
    hazard: str,
    vector_sum: bool = False,
    others: Review | None = None,
    **options: Unpack[ReadOptions],
) -> SiteRecords:
    """Read a site's records to fit a model or set a clearance.

    A row whose reading, charge or distance is empty is set aside, and a copy counts once. Any cell
    that cannot be read might have been the worst, so it is a refusal. So is any left-over.

    Parameters
    ----------
    source, options
        As for :func:`blastkit.read_table`.
    hazard
        "ppv", "airblast" or "flyrock".
    vector_sum
        Take the vector sum for the target, where otherwise the peak component comes first.
    others
        The left-overs of the claim's other files, so that one message asks about them all.
    """
    kind = find_hazard(hazard)
    if vector_sum and kind is not PPV:
        raise InputError(
            f"Only ground vibration has a vector sum. Leave out {advice(vector_sum=True)}."
        )
    inputs = [*default_inputs(hazard), *(() if kind.is_wave else HOLE_DETAILS)]
    wanted = kind.targets[1:] if vector_sum else kind.targets
    reading = read_with_report(
        source,
        any_of=wanted,
        required=kind.needs,
        optional=[*inputs, *wanted],
        kind="records" if kind.is_wave else "throws",
        for_claim=True,
        **options,
    )
    inputs = [name for name in inputs if name in kind.needs or not _left_out(reading, name)]
    present = [name for name in wanted if name in reading.table]
    target = next((name for name in present if reading.table[name].notna().any()), present[0])

    measures = {"ppv_mm_s": ("ppv_mm_s", *COMPONENTS), "pvs_mm_s": ("pvs_mm_s",)}.get(
        target, (target,)
    )
    around = [
        *inputs,
        *_LABELS,
        *BLAST_POSITION,
        *STATION_POSITION,
        *(FREQUENCIES if kind is PPV else ()),
    ]
    column_faults = reading.faults.of(Kind.UNREAD_COLUMN)
    column_faults.about(kind.measures).refuse(reading.source)
    asked = reading.to_review([*kind.targets, *kind.needs], faulted=around)
    whole = asked + (others or Review())
    # The bound is calibrated without an input whose whole column is unread.
    answered = (Kind.UNREAD_COLUMN, Kind.COPY, Kind.EMPTY, Kind.LOW_SUM, Kind.UNPROVEN)
    unproven = set(reading.faults.of(Kind.UNPROVEN).rows())
    void = pd.Series(reading.table.index.isin(unproven), reading.table.index)
    reading.set_rows_aside(void, "it was marked as proving nothing")
    faults = reading.faults.about([*measures, *around, kind.trigger])
    Faults(f for f in faults if f.row not in unproven).refuse(
        reading.source, answered, whole.message()
    )
    whole.require()
    if "unmatched" in reading.table and kind.in_decibels:
        # The shot's charge goes with its largest vibration, which may not be its loudest event.
        several = reading.table[reading.table["unmatched"] == SEVERAL_EVENTS]
        reading.table.update(
            several.groupby(["blast_id", "date", "station_id"], dropna=False)[target].transform(
                "max"
            )
        )
    if kind is PPV:
        _keep_partial_readings(reading, target)
        if column_faults.about(FREQUENCIES):  # with none, a plan gets the curve's lowest limit
            reading.table = reading.table.drop(columns=list(FREQUENCIES), errors="ignore")
    reading.drop_copies()
    reading.require_values([target])
    if reading.table.empty:
        raise InputError(f"{reading.source} has no usable row.\n{reading.report()}")
    reading.log_set_aside()
    return SiteRecords(**vars(reading), target=target, review=asked)


def _left_out(reading: Reading, name: str) -> bool:
    """Drop an optional input that cannot be read in many rows, and say whether it was dropped."""
    unread = Faults(f for f in reading.faults.of(Kind.UNREADABLE) if f.quantity == name)
    if len(unread) < 3 or (len(unread) <= _FEW_FAULTS and 10 * len(unread) < len(reading.table)):
        return False
    reading.notes.append(
        f"{reading.where(name)} is left out: it cannot be read in {len(unread):,} rows."
    )
    reading.table = reading.table.drop(columns=name)
    reading.faults = Faults(fault for fault in reading.faults if fault.quantity != name)
    return True


def _keep_partial_readings(reading: Reading, target: str) -> None:
    """A row that lacks the target but has a component proves "at least this much"."""
    table = reading.table
    parts = [name for name in ("ppv_mm_s", *COMPONENTS) if name in table]
    marks = table.reindex(columns=[name + CENSORED_SUFFIX for name in parts]).to_numpy()
    least = table[parts].mask(marks == "<").max(axis=1)
    if (partial := table[target].isna() & least.notna()).any():
        table[target] = table[target].fillna(least)
        marked = table.get(target + CENSORED_SUFFIX, pd.Series("", table.index, object))
        table[target + CENSORED_SUFFIX] = marked.mask(partial, ">")


def read_plans(
    source: Source,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    **options: Unpack[ReadOptions],
) -> Reading:
    """Read rows to predict. Each gets an answer, or the whole table is refused.

    Parameters
    ----------
    source, options
        As for :func:`blastkit.read_table`. A DataFrame's rows keep its index.
    required, optional
        The quantities that every row must have, and the others that bear on a prediction.
    """
    reading = read_with_report(source, required=required, optional=optional, strict=True, **options)
    if isinstance(source, pd.DataFrame):
        reading.table = reading.table.set_axis(source.index)
    return reading
