"""The tables and sentences of the monitoring report. They decide nothing."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from blastkit.data.blasts import blast_numbers
from blastkit.data.reader.faults import Kind
from blastkit.data.reader.times import moments
from blastkit.data.review import MAX_WORDINGS, quote
from blastkit.design.limits import CANNOT_TELL, COMPLIES, EXCEEDS, VERDICTS
from blastkit.monitoring import ModelCheck, Record, Reply
from blastkit.monitoring.model_check import SHARE_OVER, SIGNIFICANCE
from blastkit.site import SiteModel
from blastkit.vocabulary.amounts import UnitSystem
from blastkit.vocabulary.formatting import capped, counted, figures, listed, markdown_text
from blastkit.vocabulary.hazards import PPV, WAVES
from blastkit.vocabulary.quantities import CHARGE, DISTANCE, describe

_NAMES = {"ppv": "Vibration", "airblast": "Airblast"}
_FEW_SHOTS = 20


def _as_text(values: pd.Series, bounds: pd.Series | str = "") -> pd.Series:
    """Four figures, so that rounding cannot hide on which side of a limit a reading is."""
    return (bounds + values.map(figures).astype(object)).where(values.notna())


def _tidy(table: pd.DataFrame) -> pd.DataFrame:
    return table.dropna(axis=1, how="all").astype(object).fillna("").reset_index(drop=True)


@dataclass(frozen=True)
class MonthlyReport:
    """The parts of a report on a ``record``, in a ``system`` of units."""

    record: Record
    system: UnitSystem

    @property
    def period(self) -> str | None:
        """Its first and last day."""
        return (
            " to ".join(sorted({f"{day:%Y-%m-%d}" for day in self.record.span if pd.notna(day)}))
            or None
        )

    @property
    def verdicts(self) -> pd.DataFrame:
        """Each verdict beside its event's labels, as :func:`blastkit.comply` gives them."""
        record = self.record
        labels = record.table.filter(["file", "date", "time", "blast_id", "station_id", "comments"])
        table = self.system.rows(record.verdicts, ["measured", "limit"]).round(6)
        table = table.assign(
            **{name: values[table.index].to_numpy() for name, values in labels.items()}
        )
        return table.assign(synthetic="yes") if record.synthetic else table

    @property
    def _station(self) -> pd.Series:
        return self.record.table["station_id"].fillna("Not named")

    def _levels(self, hazard: str) -> pd.Series:
        levels = self.record.levels(hazard)
        return _as_text(self.system.value(levels["level"], WAVES[hazard].unit), levels["bound"])

    def _heading(self, hazard: str, more: str = "") -> str:
        measure = describe(self.record.measures[hazard])
        return f"{measure.words}{more} ({self.system.unit(measure.unit)})"

    def identify(self) -> pd.DataFrame:
        """For each row: when, which shot and where, or else its source."""
        rows = self.record.table
        typed = rows.reindex(columns=["date", "time"]).astype(object)
        sources = rows["file"].fillna("Row " + rows.index.to_series().astype(int).astype(str))
        return pd.DataFrame(
            {
                "Date": rows["when"].dt.strftime("%Y-%m-%d").astype(object).fillna(typed["date"]),
                "Time": moments(rows, timed=True)
                .dt.strftime("%H:%M")
                .astype(object)
                .fillna(typed["time"]),
                "Shot": rows["blast_id"],
                "Station": rows["station_id"],
                "Source": sources.where(rows["when"].isna() & rows["blast_id"].isna()),
            }
        )

    def findings(self, checks: Mapping[str, Mapping[str, ModelCheck]]) -> str:
        """As Markdown: the verdicts, and which models' ``checks`` call for a new fit."""
        table = self.record.table
        lines = [f"This report covers {counted(len(table), 'record')}."]
        if 0 < (undated := table["when"].isna().sum()) < len(table):
            lines[0] += f" Those with no date ({undated:,}) are included in case they belong."
        lines += [f"- {self._finding(hazard)}" for hazard in WAVES]
        lines += [
            f"- **Fit the model of {WAVES[hazard].words} again** before setting another charge."
            for hazard, by_span in checks.items()
            if any(check.fit_again for check in by_span.values())
        ]
        if self.record.review.open:
            lines.append(
                "- **Parts of the records have not been reviewed.** They are quoted under *Limits "
                "and method*."
            )
        return "\n".join(lines)

    def _finding(self, hazard: str) -> str:
        subject, rows = WAVES[hazard].words.capitalize(), self.record.of(hazard)
        if (rows := rows[rows["verdict"].isin(VERDICTS)]).empty:
            cause = (
                "no limit was given for it"
                if hazard in self.record.measures
                else "the records hold none"
            )
            return f"{subject} is not judged: {cause}."
        counts = rows["verdict"].value_counts()
        words = {EXCEEDS: "over the limit", CANNOT_TELL: "in doubt", COMPLIES: "in compliance"}
        outcome = ", ".join(f"{counts.get(verdict, 0):,} {words[verdict]}" for verdict in words)
        if counts.get(COMPLIES) == len(rows):
            outcome = (
                "every record complies"
                if len(rows) == len(self.record.table)
                else f"the {len(rows):,} that have a limit comply"
            )
        applied = "; ".join(rows["standard"].unique()).replace(": ", ", ")
        general = self.record.standards.get(hazard)
        if (
            general
            and general.grade != "user"
            and not general.axis
            and rows["limit"].nunique() == 1
        ):
            strictest = "the strictest is " if self._class_is_open(hazard) else ""
            applied += f" ({strictest}{self.system.text(rows['limit'].max(), general.unit)})"
        if self.record.vector_sum and hazard == PPV.name:
            applied += ", on the vector sum"
        return f"**{subject}: {outcome}.** Judged by: {markdown_text(applied)}."

    def _class_is_open(self, hazard: str) -> bool:
        kinds = set(self.record.table.get("structure_type", [None]))
        general = self.record.standards.get(hazard)
        return general is not None and any(len(general.classes_for(kind)) > 1 for kind in kinds)

    def by_station(self) -> pd.DataFrame:
        """Each station's highest levels, and its counts of verdicts that fail."""
        record, station = self.record, self._station
        names = sorted({*station, *record.stations})
        summary = {"Records": station.value_counts().reindex(names, fill_value=0)}
        for hazard in record.measures:
            levels = record.levels(hazard).dropna()
            rising = (
                levels.assign(exact=levels["bound"] != "<").sort_values(["exact", "level"]).index
            )
            summary[self._heading(hazard, ", highest")] = (
                self._levels(hazard)[rising].groupby(station).last()
            )
            for verdict in (EXCEEDS, CANNOT_TELL) if len(judged := record.of(hazard)) else ():
                summary[f"{_NAMES[hazard]}: {verdict}"] = (
                    (judged["verdict"] == verdict).groupby(station).sum()
                )
        return pd.DataFrame(summary).rename_axis("Station")

    def noted(self) -> pd.DataFrame:
        """Each record that is over a limit or in doubt, the worst first."""
        rows = self.verdicts
        rows = rows[(rows["verdict"] != COMPLIES) | (rows["reason"] != "")]
        rows = rows[rows["verdict"].isin(VERDICTS)].sort_values(
            "verdict", ascending=False, kind="stable"
        )
        in_unit = " " + rows["unit"].astype(object)
        remarks = zip(rows["reason"], rows["comments"].fillna(""), strict=True)
        columns = {
            "Verdict": rows["verdict"],
            "Reading": _as_text(rows["measured"], rows["censored"]) + in_unit,
            "At (Hz)": _as_text(rows["frequency_hz"], rows["frequency_censored"]),
            "Limit": _as_text(rows["limit"].where(rows["measured"].notna())) + in_unit,
            "Measure": rows["measure"].str.removesuffix(" velocity"),
            "Reason and comments": [
                " · ".join(filter(None, [reason, "" if comment in reason else comment])) or None
                for reason, comment in remarks
            ],
        }
        return _tidy(self.identify().loc[rows.index].assign(**columns))

    def gaps(self) -> pd.DataFrame:
        """The shots that did not trigger, and the records that match no shot."""
        table, silent = self.record.table, self.record.levels(PPV.name)["bound"] == "<"
        no_level = table.index.isin(self.record.events.reading.faults.of(Kind.NO_TRIGGER).rows())
        known = table["unmatched"].mask(
            no_level, "did not trigger; the trigger level is not stated"
        )
        if silent.any():
            under = (
                self._levels(PPV.name).str.replace("<", "under ") + f" {self.system.unit(PPV.unit)}"
            )
            known = known.mask(silent, "did not trigger, or too low to read: " + under)
        return _tidy(
            self.identify().assign(**{"What is known": known, "Comments": table["comments"]})[
                known.notna()
            ]
        )

    def absences(self) -> str:
        """As Markdown, the shots of which a station has no record."""
        named = self.record.table.dropna(subset="blast_id")
        shots = pd.Series(blast_numbers(named), named.index)
        names = named["blast_id"].groupby(shots).first()
        lines = [
            f"- {markdown_text(station)} has no record of "
            f"{markdown_text(listed(capped(list(missed))))}."
            for station, seen in shots.groupby(named["station_id"])
            if len(missed := names.drop(seen.unique()))
        ]
        if self.record.events.reading.logged_stations is None:
            lines.append("\nNo shot log was joined, so a shot that left no record is not shown.")
        return "\n".join(lines)

    def listings(self) -> list[pd.DataFrame]:
        """Every record: a table for each station, or one if there are many."""
        table, listing, judged = self.record.table, self.identify(), self.verdicts
        for name in (DISTANCE, CHARGE):
            words, unit = describe(name).words, describe(name).unit
            listing[f"{words} ({self.system.unit(unit)})"] = _as_text(
                self.system.value(table[name], unit)
            )
        for hazard, wave in WAVES.items():
            if hazard in self.record.measures:
                listing[self._heading(hazard)] = self._levels(hazard)
            own, unit = judged[judged["hazard"] == hazard], self.system.unit(wave.unit)
            if wave is PPV:
                worst = _as_text(own["measured"], own["censored"])
                if list(worst.dropna()) != list(self._levels(hazard).dropna()):
                    listing[f"Worst axis ({unit})"] = worst
                listing["At (Hz)"] = _as_text(own["frequency_hz"], own["frequency_censored"])
                listing[f"Limit ({unit})"] = _as_text(own["limit"].where(own["measured"].notna()))
            listing[f"{_NAMES[hazard]} verdict"] = own["verdict"]
        listing["Comments"] = table["comments"]
        if self._station.nunique() > 20:
            return [_tidy(listing)]
        parts = listing.drop(columns="Station").groupby(self._station)
        return [_tidy(pd.concat({name: rows}, axis=1)) for name, rows in parts]

    def results(self, checks: Mapping[str, Mapping[str, ModelCheck]]) -> dict[str, Any]:
        """The entries of results.json. A model's are from the first span of its ``checks``."""
        record, reading = self.record, self.record.events.reading
        origin = {"source": reading.source, "synthetic": record.synthetic}
        rows = int((~record.events.copies).sum())
        verdicts = record.verdicts.groupby("hazard", sort=False)["verdict"]
        models = {}
        for hazard, by_span in checks.items():
            if (first := next(iter(by_span.values()))).readings:
                refit = any(check.fit_again for check in by_span.values())
                expected = SHARE_OVER * first.readings
                models[hazard] = asdict(first) | {"expected": expected, "fit_again": refit}
        return {
            "data": origin | {"rows": rows, "reading": reading.report(leftovers=False)},
            "period": self.period,
            "verdicts": {hazard: own.value_counts().to_dict() for hazard, own in verdicts},
            "stations": self.by_station().reset_index(),
            "models": models,
            "review": record.review.message(),
        }

    def method(self) -> str:
        """As Markdown: the limits, how they were applied, and what the file held besides."""
        record, events = self.record, self.record.events
        applied = [
            standard for hazard, standard in record.standards.items() if hazard in events.used
        ]
        lines = [*(standard.credit for standard in applied), *record.project_credit]
        lines.append("A record is one event, or one shot at a station that gave no event.")
        if PPV.name in events.used and not record.vector_sum:
            lines.append(
                "PPV is the largest peak on any axis. Where the axes are recorded, each "
                "is judged at "
                "its own frequency, and the worst is reported."
            )
        if any(map(self._class_is_open, events.used)):
            lines.append(
                "Where no class of the standard is stated, the limit shown is the "
                "strictest. A record "
                "complies only if it meets that, and exceeds only if it is over the limit of "
                "every class."
            )
        lines.append(
            "A record marked “cannot tell” proves neither compliance nor a breach. A value after "
            "< or > is a bound."
        )
        if any(limit.ceiling for standard in applied for limit in standard.limits):
            lines.append(
                "A share of blasts is counted at each station over the whole record "
                f"({len(events.table):,} "
                "records), in every period that the limit names, and not only among those "
                "listed here."
            )
        if copies := events.copies.sum():
            lines.append(f"Records that repeat another, and are counted once: {copies:,}.")
        lines += events.reading.titles
        lines += [
            f"Reviewed, and found not to change a verdict: {line}"
            for line in quote(record.review.done, MAX_WORDINGS)
        ]
        lines += [f"Not reviewed: {line}" for line in quote(record.review.open, MAX_WORDINGS)]
        return "\n".join(f"- {markdown_text(line)}" for line in lines)


def checks_table(checks: Mapping[str, Mapping[str, ModelCheck]]) -> pd.DataFrame:
    """The ``checks`` of each hazard's model, on each span of the record that tests it."""
    rows = {
        f"{_NAMES[hazard]}, {span}": {
            "New readings": check.readings,
            "Shots": check.shots,
            "Over the 95% bound": check.over,
            "Expected": SHARE_OVER * check.readings,
            "p (bound)": check.p_over,
            "Measured ÷ predicted": check.ratio,
            "p (level)": check.p_ratio,
            "Outside its records": check.outside,
        }
        for hazard, by_span in checks.items()
        for span, check in by_span.items()
        if check.readings
    }
    return pd.DataFrame(rows.values(), list(rows))


def conclusion(model: SiteModel, by_span: Mapping[str, ModelCheck]) -> str:
    """As Markdown, what its checks ``by_span`` say of a ``model``."""
    origin = f" ({markdown_text(model.source)})" if model.readings and model.source else ""
    subject = f"{model.title} for {WAVES[model.hazard].words}{origin}"
    if not (shots := max(check.shots for check in by_span.values())):
        return (
            f"{subject}: not tested. That needs readings with a charge and a distance, from days "
            "outside its own records."
        )
    causes = []
    for span, check in by_span.items():
        if check.p_over < SIGNIFICANCE:
            causes.append(
                f"In {span}, {check.over:,} of {check.readings:,} readings are over its bound, "
                "which is more than chance explains."
            )
        if check.p_ratio < SIGNIFICANCE:
            causes.append(
                f"In {span}, levels run at {check.ratio:.2f} times its median, too high for chance."
            )
        if check.fit_again and not check.failed:
            causes.append(f"In {span}, most readings lie outside its records.")
    lines = ["**fit again before setting another charge.**", *causes]
    if not any(check.fit_again for check in by_span.values()):
        lines = ["**no need to fit again on this evidence.**"]
        if shots < _FEW_SHOTS:
            lines.append("So few shots can show only a large change.")
    if model.readings and not model.dates:
        lines.append("Its records have no dates, so these readings are taken to be new to it.")
    return (
        f"{subject}: {' '.join(lines)} Each shot counts once, and a p under {SIGNIFICANCE} is "
        "taken for more than chance."
    )


def reply_results(reply: Reply | None, system: UnitSystem) -> dict[str, Any]:
    """The answers of a ``reply`` for results.json, in a ``system`` of units."""
    found: dict[str, Any] = {}
    for hazard, answer in reply.answers.items() if reply else ():
        amounts = {"level": answer.level, "upper": answer.upper, "limit": answer.limit}
        amounts |= {"measured": answer.judged}
        shown = {name: system.value(value, WAVES[hazard].unit) for name, value in amounts.items()}
        words = {"reason": "; ".join(answer.doubts)}
        own = {
            name: getattr(answer, name) for name in ("basis", "bound", "frequency_hz", "verdict")
        }
        found[hazard] = None if answer.basis == "none" else shown | own | words
    return found
