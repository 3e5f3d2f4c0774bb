"""A planned shot against its receivers: verdicts, zones and a remedy."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from shapely.geometry.base import BaseGeometry

from blastkit.data.crs import CoordinateSystem
from blastkit.data.reader import Source
from blastkit.design.charges import Models
from blastkit.design.checks import Check
from blastkit.design.clearance import Clearance, FlyrockSite
from blastkit.design.fragments import (
    OVERSIZE_M,
    RockFactor,
    as_rock_factor,
    breakage_notes,
    unbroken_notes,
)
from blastkit.design.inputs import Plan, Receivers
from blastkit.design.limits import COMPLIES, MANAGED, NOT_APPLICABLE, VERDICTS, Standard, failing
from blastkit.design.proposals import Remedy, propose
from blastkit.design.setting import prepare
from blastkit.design.shot import complete_plan, loading_notes
from blastkit.design.standards import Limits
from blastkit.design.support import model_notes
from blastkit.design.zones import ZONE_COLUMNS, contours, flyrock_zones
from blastkit.errors import InputError
from blastkit.laws.flyrock import HARD_ROCK_K
from blastkit.site import SiteModel
from blastkit.vocabulary.amounts import UnitSystem
from blastkit.vocabulary.formatting import capped, listed
from blastkit.vocabulary.hazards import AIRBLAST, FLYROCK, HAZARDS
from blastkit.vocabulary.quantities import CHARGE, DISTANCE, label

VERDICT_COLUMNS = [
    *("receiver", "hazard", "verdict", "distance_m", "prediction", "upper", "limit", "unit"),
    *("share_of_limit", "governs", "reason", "basis", "in_range", "limit_basis"),
]
# From least to most in need of attention.
_RANKS = {verdict: rank for rank, verdict in enumerate((NOT_APPLICABLE, MANAGED, *VERDICTS), -2)}


@dataclass(frozen=True, repr=False)
class Assessment:
    """The result of :func:`blastkit.assess`, in canonical units; ``system`` is for display.

    Attributes
    ----------
    verdicts
        A row per receiver and hazard, indexed by the receiver's number from 1. For flyrock,
        ``upper`` is the clearance and ``limit`` the distance that it must fit within.
    clearance, remedy
        The flyrock clearances, and a pattern or charge that complies in place of a failing one.
        Each may be None.
    zones
        Name, hazard, radius from the outline, and any doubt.
    shot, crs, on_globe
        The outline and its coordinate system, or None; and whether they can be given in WGS 84.
    breakage
        Sentences on how the plan will break the rock. They bear on no verdict.
    inputs
        The files that it was made from.
    """

    plan: Plan
    receivers: Receivers
    models: Mapping[str, SiteModel]
    standards: Mapping[str, Standard]
    flyrock: FlyrockSite
    confidence: float
    system: UnitSystem
    shot: BaseGeometry | None
    crs: CoordinateSystem | None
    on_globe: bool
    verdicts: pd.DataFrame
    clearance: Clearance | None
    zones: pd.DataFrame
    remedy: Remedy | None
    notes: tuple[str, ...]
    inputs: tuple[str | Path, ...]
    breakage: tuple[str, ...] = ()

    def __repr__(self) -> str:
        lines = ["Synthetic data.", *self.summary()] if self.synthetic else self.summary()
        return "\n".join(textwrap.fill(line, 88) for line in lines)

    def summary(self) -> list[str]:
        """A paragraph each on the verdict, the clearances and any redesign."""
        lines = [self.headline(), *([self.clearance.headline()] if self.clearance else [])]
        lines += self.unbroken
        return lines + ([f"Redesign: {' '.join(self.remedy.sentences)}"] if self.remedy else [])

    @property
    def units(self) -> UnitSystem:
        """The same as ``system``."""
        return self.system

    @property
    def verdict(self) -> str:
        """The worst verdict among the hazards that are judged."""
        return max([COMPLIES, *self.verdicts["verdict"]], key=_RANKS.__getitem__)

    @property
    def worst_by_receiver(self) -> pd.Series:
        """Each receiver's worst verdict; "managed" where that is all that lets it comply."""
        worst = _worst_first(self.verdicts)["verdict"].groupby(level=0).first()
        managed = (self.verdicts["verdict"] == MANAGED).groupby(level=0).any()
        return worst.mask(managed & (worst == COMPLIES), MANAGED)

    @property
    def exempt(self) -> pd.DataFrame:
        """The rows of ``verdicts`` that are managed or do not apply, with their reasons."""
        return self.verdicts[~self.verdicts["verdict"].isin(VERDICTS)]

    @property
    def governing(self) -> pd.DataFrame:
        """The governing receiver's row for each hazard, the worst first."""
        return _worst_first(self.verdicts[self.verdicts["governs"]])

    @property
    def unbroken(self) -> list[str]:
        """Why the plan will not break the rock, if it will not."""
        return unbroken_notes(complete_plan(self.plan.values), self.system)

    @property
    def conditions(self) -> list[str]:
        """What must hold on the day for the verdicts to."""
        return _conditions(self.plan.values, self.models, self.system)

    @property
    def not_assessed(self) -> list[str]:
        """The hazards about which this assessment says nothing, in words."""
        return [h.words for name, h in HAZARDS.items() if name not in set(self.verdicts["hazard"])]

    @property
    def synthetic(self) -> bool:
        """Whether any model or record behind it is made up."""
        return self.flyrock.synthetic or any(model.synthetic for model in self.models.values())

    def headline(self) -> str:
        """The verdict, its scope and the governing receiver, in a few sentences."""
        worst = self.governing.iloc[0]
        sentences = [
            f"The verdict is “{self.verdict}”.",
            f"The governing receiver is {worst['receiver']}, for {HAZARDS[worst['hazard']].words}"
            + (f": {worst['reason']}." if worst["reason"] else "."),
        ]
        if len(managed := self.verdicts.query("verdict == @MANAGED")["receiver"].unique()):
            sentences.append(f"It relies on the measures stated for {listed(capped(managed, 5))}.")
        if any(model.provisional for model in self.models.values()):
            sentences.append("It rests on a provisional model.")
        if self.not_assessed:
            sentences.append(f"Not assessed: {' and '.join(self.not_assessed)}.")
        return " ".join(sentences)

    def table(self) -> pd.DataFrame:
        """The verdicts as they are handed in: in the chosen units, and marked if synthetic."""
        table = self.system.rows(
            self.verdicts.rename_axis("number").reset_index(), ["prediction", "upper", "limit"]
        )
        table = self.system.table(table[[*VERDICT_COLUMNS, "number"]]).round(4)
        if any(model.provisional for model in self.models.values()):
            table["provisional"] = "yes"
        return table.assign(synthetic="yes") if self.synthetic else table


def assess(
    plan: Source | Plan | None = None,
    receivers: Source | Receivers | None = None,
    models: Models | None = None,
    standards: Limits | None = None,
    *,
    confidence: float = 0.95,
    crs: str | None = None,
    accept_datum: bool = False,
    throws: Source | None = None,
    minimum_m: float | str | None = None,
    minimum_equipment_m: float | str | None = None,
    k: float = HARD_ROCK_K,
    system: str | UnitSystem | None = None,
    rock_factor: float | Source | RockFactor | None = None,
    oversize: str | None = None,
    receivers_sheet: str | None = None,
    records: pd.DataFrame | None = None,
    source: str = "",
    **options: Any,
) -> Assessment:
    """Judge a plan at every receiver, for every hazard that there is a model or a limit for.

    Flyrock is judged whenever there is a model of it, a table of throws, a permit's minimum, or
    a plan that describes its holes. What is not given comes from the project.

    Parameters
    ----------
    plan
        The shot: a file, a DataFrame or a dict.
    receivers
        The places to protect: a table's file, a GeoJSON file or a DataFrame.
    models
        At most one for each hazard: a :class:`SiteModel`, its file, or a typed law.
    standards
        The limits, such as "din4150" or ["5mm/s", "115dB"]. A receiver's own limit comes first.
    confidence
        The share of readings that each bound is to cover.
    crs
        The coordinate system of eastings and northings; by default that of the models.
    accept_datum
        Convert to and from WGS 84 even where no shift between the datums is known.
    throws, minimum_m, minimum_equipment_m, k
        As for :func:`blastkit.clearance`.
    system
        "metric" or "us", for sentences, tables and the report.
    rock_factor, oversize
        Kuz-Ram's rock factor or measured sizes to fit it to, and the size whose share is reported.
    receivers_sheet
        As ``sheet``, for the receivers.
    records, source
        The throws as a DataFrame, and what the report calls them.
    options
        As for :func:`blastkit.read_table`. ``columns`` and ``units`` go to whichever file holds
        that quantity, ``encoding`` to both, ``reviewed`` to all, and the others to the plan.
    """
    setting = prepare(
        plan,
        receivers,
        models,
        standards,
        confidence=confidence,
        crs=crs,
        accept_datum=accept_datum,
        throws=records if throws is None else throws,
        minimum_m=minimum_m,
        minimum_equipment_m=minimum_equipment_m,
        k=k,
        system=system,
        receivers_sheet=receivers_sheet,
        source=source,
        **options,
    )
    placing, shown, notes = setting.placing, setting.system, list(setting.notes)
    stated = placing.plan.values
    values, shot = pd.Series({**stated, **placing.position}, dtype=float), complete_plan(stated)
    if any(check.model for check in setting.waves) and CHARGE not in shot:
        needed = (
            f'a column "{label(CHARGE)}", or "Holes per delay" and all of one hole, with its depth'
        )
        raise InputError(f"{placing.plan.source or 'The plan'} needs {needed}.")
    if not (checks := setting.checks(values.index)):
        raise InputError("There is nothing to assess. Give a model, or the holes' geometry.")

    verdicts = pd.concat(_judged(check, values, notes) for check in checks)
    site = setting.flyrock.site
    clearance = site.for_values(values, shown) if checks[-1] is setting.flyrock else None
    zones = flyrock_zones(clearance) if clearance else []
    zones += [zone for check in setting.waves for zone in contours(check, values)]
    notes += _conditions(stated, setting.models, shown)
    if setting.confidence < 0.95:
        notes.append(f"The confidence is {100 * setting.confidence:g}%, below the usual 95%.")
    notes += [note for model in setting.models.values() for note in model_notes(model)]
    oversize_m = shown.distance_m(oversize) if oversize else OVERSIZE_M
    return Assessment(
        placing.plan,
        placing.receivers,
        setting.models,
        setting.standards,
        site,
        setting.confidence,
        shown,
        placing.shot,
        placing.crs,
        placing.on_globe,
        verdicts.sort_index(kind="stable"),
        clearance,
        pd.DataFrame(zones, columns=ZONE_COLUMNS),
        propose(setting, stated) if len(failing(verdicts)) else None,
        (*notes, *(clearance.notes if clearance else ())),
        setting.inputs,
        tuple(breakage_notes(shot, as_rock_factor(rock_factor), oversize_m, shown)),
    )


def _worst_first(verdicts: pd.DataFrame) -> pd.DataFrame:
    """By verdict, then by share of the limit; but flyrock that fails comes before any wave."""
    rank = verdicts["verdict"].map(_RANKS)
    endangers = (verdicts["hazard"] == FLYROCK.name) & (rank > 0)
    return verdicts.iloc[np.lexsort((-verdicts["share_of_limit"].fillna(0), ~endangers, -rank))]


def _judged(check: Check, plan: pd.Series, notes: list[str]) -> pd.DataFrame:
    table = check.judge(plan).join(check.receivers[["receiver", DISTANCE]])
    heading = check.hazard.words.capitalize()
    for lacking, count in table.get("lacking", pd.Series()).value_counts().items():
        where = "" if count == len(table) else f" at {count} of {len(table)} receivers"
        if lacking:
            notes.append(f"{heading}: the bound is wider{where} for lack of {lacking}.")
    table = table.assign(hazard=check.hazard.name).reindex(columns=VERDICT_COLUMNS)
    table["basis"] = table["basis"].astype(object).fillna("")
    return table.assign(governs=table.index.isin(_worst_first(table).index[:1]))


def _conditions(plan: pd.Series, sites: Mapping[str, SiteModel], system: UnitSystem) -> list[str]:
    notes = loading_notes(plan, system)
    if AIRBLAST.name in sites and "wind_speed_m_s" in plan:
        used = "wind_speed_m_s" in sites[AIRBLAST.name].inputs
        wind = system.text(plan["wind_speed_m_s"], "m/s")
        wind += f" from {plan['wind_from_deg']:g}°" if "wind_from_deg" in plan else ""
        notes.append(
            f"Airblast: the verdicts hold for the stated wind, {wind}. Assess again if it changes."
            if used
            else "Airblast: the model knows no effect of wind, so the stated wind is not used."
        )
    return notes
