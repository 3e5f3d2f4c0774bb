"""The whole record, judged once, and the part of it that a report is about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from blastkit.data.events import Events
from blastkit.data.places import place_key
from blastkit.data.project import load_project
from blastkit.data.reader import Source
from blastkit.data.reader.times import DATE_ORDER_ADVICE, are_ambiguous, moments
from blastkit.data.review import Review
from blastkit.design.compliance import judge_record
from blastkit.design.limits import Standard
from blastkit.design.standards import Limits, site_standards
from blastkit.errors import InputError, advice
from blastkit.vocabulary.formatting import capped, listed
from blastkit.vocabulary.hazards import PPV, WAVES
from blastkit.vocabulary.quantities import CENSORED_SUFFIX, CHARGE, DISTANCE

_LABELS = ["file", "blast_id", "station_id", "comments", "unmatched"]


@dataclass(frozen=True)
class Record:
    """Events with their verdicts, in mm/s and dB.

    Attributes
    ----------
    table
        A row for each event, or for a shot that a station should have seen, in order of ``when``.
    verdicts
        On the same index, a row for each hazard that is judged.
    events, standards, vector_sum
        The whole file as it was read, and how it was judged.
    span, stations
        The first and last moment that it covers, and the stations that it was cut to.
    """

    table: pd.DataFrame
    verdicts: pd.DataFrame
    events: Events
    standards: Mapping[str, Standard]
    vector_sum: bool
    span: tuple[pd.Timestamp, pd.Timestamp]
    stations: Sequence[str] = ()
    project_credit: Sequence[str] = ()

    @property
    def review(self) -> Review:
        """The file's left-overs."""
        return self.events.review

    @property
    def synthetic(self) -> bool:
        """Whether any event is made up."""
        return self.events.reading.synthetic

    def of(self, hazard: str) -> pd.DataFrame:
        """The verdicts on one ``hazard``."""
        return self.verdicts[self.verdicts["hazard"] == hazard]

    @property
    def measures(self) -> dict[str, str]:
        """For each hazard that has readings, the column of its highest level."""
        found = {}
        for hazard, wave in WAVES.items():
            names = wave.targets[::-1] if self.vector_sum and wave is PPV else wave.targets
            if recorded := [
                n for n in names if self.events.table.filter([n]).notna().any(axis=None)
            ]:
                found[hazard] = recorded[0]
        return found

    def levels(self, hazard: str) -> pd.DataFrame:
        """Each event's highest ``level`` of a ``hazard``, and "<" or ">" if it is a ``bound``."""
        name = self.measures.get(hazard, "")
        pair = self.table.reindex(columns=[name, name + CENSORED_SUFFIX]).set_axis(
            ["level", "bound"], axis=1
        )
        return pair.assign(bound=pair["bound"].astype(object).fillna(""))

    def station_named(self, name: str) -> str | None:
        """A station as the record spells it, by any ``name`` that it has; else None."""
        key = place_key(load_project().spellings().get(place_key(name), name))
        known = self.events.table.get("station_id", pd.Series()).dropna().unique()
        return next((station for station in known if place_key(station) == key), None)

    def all_stations(self) -> str:
        """The stations' names, for a message."""
        return listed(capped(sorted(self.table["station_id"].dropna().unique()))) or "none"

    def rows(self, chosen: pd.Series) -> "Record":
        """The ``chosen`` rows."""
        table = self.table[chosen]
        return replace(
            self,
            table=table,
            verdicts=self.verdicts.loc[
                table.index.intersection(self.verdicts.index, sort=False).unique()
            ],
        )

    def during(self, period: str | None = None, stations: str | Sequence[str] = ()) -> "Record":
        """The part for a report. A row with no date or no station may belong to it, so it stays.

        Parameters
        ----------
        period
            Such as "2026", "2026Q1", "2026-03" or "2026-03-02 to 2026-03-15"; by default all.
        stations
            By default all.
        """
        when, station = self.table["when"], self.table["station_id"]
        if period and when.isna().all():
            cause = DATE_ORDER_ADVICE if are_ambiguous(self.table) else 'Add a column "Date".'
            raise InputError(
                f"The events have no clear dates, so a period cannot be chosen. {cause}"
            )
        wanted = [stations] if isinstance(stations, str) else list(map(str, stations))
        if strangers := [name for name in wanted if not self.station_named(name)]:
            raise InputError(
                f"No station is called {listed(strangers, 'or')}. There are: {self.all_stations()}."
            )
        chosen = [str(self.station_named(name)) for name in wanted]
        span = span_of(period, "period") if period else self.span
        at_stations = station.isin(chosen) | station.isna() | (not chosen)
        part = self.rows((when.between(*span) | when.isna()) & at_stations)
        if part.table.empty:
            raise InputError(
                "No event lies in that period at those stations. The record runs from "
                f"{self.span[0]:%Y-%m-%d} to {self.span[1]:%Y-%m-%d}."
            )
        return replace(part, span=span, stations=chosen)


def read_record(
    events: Source,
    standards: Limits | None = None,
    *,
    vector_sum: bool | None = None,
    **options: Any,
) -> Record:
    """Read and judge a whole record. A share of blasts is counted before any part is cut out.

    Parameters
    ----------
    events, standards, vector_sum, options
        As for :func:`blastkit.comply`.
    """
    if not (limits := site_standards(standards)):
        raise InputError(
            f"Name the limit that applies, as in {advice(standard='din4150:dwelling')}."
        )
    read, verdicts = judge_record(events, limits, vector_sum, **options)
    known = read.table[~read.copies]
    table = known.assign(
        when=moments(known),
        **known.reindex(columns=_LABELS).astype(object),
        **known.reindex(columns=[CHARGE, DISTANCE]).astype(float),
    ).sort_values("when", kind="stable")
    project, span = load_project(), (table["when"].min(), table["when"].max())
    on_sum = project.vector_sum if vector_sum is None else vector_sum
    whole = Record(table, verdicts, read, limits, on_sum, span, project_credit=project.credit)
    return whole.rows(pd.Series(True, table.index))


def span_of(text: str, parameter: str) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The first and last moment of a year, quarter, month, day or minute, or of a range."""
    ends = [end.strip() for end in str(text).split(" to ")]
    try:
        if all(end[:4].isdigit() for end in ends):  # the year first, so 03/04 cannot be misread
            return pd.Period(ends[0]).start_time, pd.Period(ends[-1]).end_time
    except ValueError:
        pass
    raise InputError(f"Give {advice(**{parameter: text})} with the year first, as in 2026-03-17.")
