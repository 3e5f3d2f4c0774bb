"""A planned shot against its receivers: verdicts, zones and a remedy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from shapely.geometry.base import BaseGeometry

from blastkit.design.charges import by_hazard
from blastkit.design.checks import FlyrockCheck, WaveCheck
from blastkit.design.clearance import Clearance, FlyrockSite
from blastkit.design.geometry import Grid, footprint, paths_to
from blastkit.design.inputs import Plan, Receivers
from blastkit.design.limits import COMPLIES, HAZARD_WORDS, OWN_LIMITS, VERDICTS, Standard
from blastkit.design.measures import METRIC, UnitSystem
from blastkit.design.pattern import decking_note
from blastkit.design.remedy import Remedy, find_remedy
from blastkit.design.support import model_notes
from blastkit.design.zones import ZONE_COLUMNS, contours, flyrock_zones
from blastkit.errors import InputError
from blastkit.laws.flyrock import HARD_ROCK_K
from blastkit.quantities import label
from blastkit.site import SiteModel
from blastkit.site.features import BLAST_POSITION, CHARGE, DISTANCE, STATION_POSITION

VERDICT_COLUMNS = [
    *("receiver", "hazard", "verdict", "distance_m", "prediction", "upper", "limit", "unit"),
    *("share_of_limit", "governs", "reason", "basis", "in_range", "limit_basis"),
]
_FARTHEST_RECEIVER_M = 25_000
_HOLE_COLUMNS = {"hole_diameter_mm", "explosive_density_g_cm3", "linear_charge_kg_m"}


@dataclass(frozen=True)
class Assessment:
    """The result of :func:`assess`, in canonical units; ``units`` is for display.

    Attributes
    ----------
    verdicts
        A row per receiver and hazard, indexed by the receiver's number from 1. For flyrock,
        ``upper`` is the clearance and ``limit`` the receiver's distance.
    zones
        Name, hazard, radius from the outline, and any doubt.
    shot
        The outline, or None for a plan without a position.
    """

    plan: Plan
    receivers: Receivers
    models: Mapping[str, SiteModel]
    standards: Mapping[str, Standard]
    flyrock: FlyrockSite
    confidence: float
    units: UnitSystem
    shot: BaseGeometry | None
    grid: Grid | None
    verdicts: pd.DataFrame
    clearance: Clearance | None
    zones: pd.DataFrame
    remedy: Remedy | None
    notes: tuple[str, ...]

    @property
    def verdict(self) -> str:
        """The worst verdict."""
        return max(self.verdicts["verdict"], key=VERDICTS.index)

    @property
    def worst_by_receiver(self) -> pd.Series:
        """Each receiver's worst verdict."""
        return self.verdicts.groupby(level=0)["verdict"].agg(lambda v: max(v, key=VERDICTS.index))

    @property
    def governing(self) -> pd.DataFrame:
        """The governing receiver's row for each hazard, the worst first."""
        return _worst_first(self.verdicts[self.verdicts["governs"]])

    @property
    def not_assessed(self) -> list[str]:
        """The hazards about which this assessment says nothing, in words."""
        return [words for h, words in HAZARD_WORDS.items() if h not in set(self.verdicts["hazard"])]

    @property
    def synthetic(self) -> bool:
        """Whether any model or record behind it is made up."""
        return self.flyrock.synthetic or any(model.synthetic for model in self.models.values())

    def headline(self) -> str:
        """The verdict, its scope and the governing receiver, in a few sentences."""
        worst = self.governing.iloc[0]
        sentences = [
            f"The verdict is “{self.verdict}”.",
            f"The governing receiver is {worst['receiver']}, for {HAZARD_WORDS[worst['hazard']]}"
            + (f": {worst['reason']}." if worst["reason"] else "."),
        ]
        if self.not_assessed:
            sentences.append(f"Not assessed: {' and '.join(self.not_assessed)}.")
        return " ".join(sentences)

    def table(self) -> pd.DataFrame:
        """The verdicts as they are handed in: in the chosen units, and marked if synthetic."""
        table = self.verdicts.reset_index(drop=True)
        table = self.units.table(self.units.rows(table, ["prediction", "upper", "limit"])).round(4)
        return table.assign(synthetic="yes") if self.synthetic else table


def assess(
    plan: Plan,
    receivers: Receivers,
    models: Sequence[SiteModel],
    standards: Mapping[str, Standard],
    *,
    confidence: float = 0.95,
    crs: str | None = None,
    k: float = HARD_ROCK_K,
    records: pd.DataFrame | None = None,
    source: str = "",
    units: UnitSystem = METRIC,
) -> Assessment:
    """Judge a plan at every receiver, for every hazard that there is a model or a limit for.

    Flyrock is judged whenever there is a model of it, ``records`` of throws (from the file named
    ``source``), or a plan that describes its holes.
    ``crs`` defaults to the one that the models were fitted in.
    """
    sites = by_hazard(models)
    notes: list[str] = []
    shot = footprint(plan.outline_m) if len(plan.outline_m) else None
    grid, values = _place_shot(plan, receivers, shot, crs, sites, notes)
    receivers = replace(receivers, table=_locate(receivers, shot, units, notes))
    places = receivers.table

    any_wave_model = any(hazard in sites for hazard in OWN_LIMITS)
    waves = [
        WaveCheck(hazard, sites.get(hazard), standards.get(hazard), places, confidence, units)
        for hazard, own in OWN_LIMITS.items()
        if hazard in sites
        or places[own].notna().any()
        or (hazard in standards and not (standards[hazard].incidental and any_wave_model))
    ]
    charges_kg = [check.model.ranges[CHARGE][1] for check in waves if check.model]
    if charges_kg and CHARGE not in values:
        raise InputError(f'{plan.source or "The plan"} needs a column "{label(CHARGE)}".')
    site = FlyrockSite(sites.get("flyrock"), records, source, confidence, k)
    flyrock = clearance = None
    if len(site.throws) or site.model or _HOLE_COLUMNS & set(values.index):
        flyrock = FlyrockCheck(site, places, max(charges_kg, default=np.inf), units)
        clearance = site.clearance(values, units)
    checks: list[WaveCheck | FlyrockCheck] = [*waves, *filter(None, [flyrock])]
    if not checks:
        raise InputError("There is nothing to assess. Give a model, or the holes' geometry.")

    verdicts = pd.concat(_judged(check, values, notes) for check in checks)
    zones = flyrock_zones(clearance) if clearance else []
    zones += [zone for check in waves for zone in contours(check, values)]
    passes = (verdicts["verdict"] == COMPLIES).all()
    notes += _plan_notes(values, sites, confidence, units)
    notes += [note for model in sites.values() for note in model_notes(model)]
    return Assessment(
        plan,
        receivers,
        sites,
        {c.hazard: c.standard for c in waves if c.standard},
        site,
        confidence,
        units,
        shot,
        grid,
        verdicts.sort_index(kind="stable"),
        clearance,
        pd.DataFrame(zones, columns=ZONE_COLUMNS),
        None if passes else find_remedy(values, waves, flyrock, units),
        (*notes, *(clearance.notes if clearance else ())),
    )


def _worst_first(verdicts: pd.DataFrame) -> pd.DataFrame:
    """By verdict, then by share of the limit; but flyrock that fails comes before any wave."""
    rank = verdicts["verdict"].map(VERDICTS.index)
    endangers = (verdicts["hazard"] == "flyrock") & (rank > 0)
    return verdicts.iloc[np.lexsort((-verdicts["share_of_limit"].fillna(0), ~endangers, -rank))]


def _judged(check: WaveCheck | FlyrockCheck, plan: pd.Series, notes: list[str]) -> pd.DataFrame:
    table = check.judge(plan).join(check.receivers[["receiver", DISTANCE]])
    heading = HAZARD_WORDS[check.hazard].capitalize()
    for lacking, count in table.get("lacking", pd.Series()).value_counts().items():
        where = "" if count == len(table) else f" at {count} of {len(table)} receivers"
        if lacking:
            notes.append(f"{heading}: the bound is wider{where} for lack of {lacking}.")
    table = table.assign(hazard=check.hazard).reindex(columns=VERDICT_COLUMNS)
    table["basis"] = table["basis"].astype(object).fillna("")
    return table.assign(governs=table.index == _worst_first(table).index[0])


def _place_shot(
    plan: Plan,
    receivers: Receivers,
    shot: BaseGeometry | None,
    crs: str | None,
    sites: Mapping[str, SiteModel],
    notes: list[str],
) -> tuple[Grid | None, pd.Series]:
    """The coordinate system, and the plan's values with its centre where the models can use it."""
    grid = Grid.named(crs) if crs else None
    if shot is None:
        return None, plan.values
    fitted_in = {Grid.named(model.crs) for model in sites.values() if model.crs}
    if grid is None and len(fitted_in) == 1:
        (grid,) = fitted_in
    centre_m = shot.centroid.coords[0]
    if grid:
        placed = receivers.table[list(STATION_POSITION)].notna().to_numpy().any()
        grid.check(centre_m, {plan.coordinate_unit, *[receivers.coordinate_unit] * int(placed)})
    if fitted_in - {grid}:
        notes.append(
            "A model is in another coordinate system, so none is told the shot's position."
        )
        return grid, plan.values
    return grid, pd.concat([plan.values, pd.Series(centre_m, list(BLAST_POSITION))])


def _locate(
    receivers: Receivers, shot: BaseGeometry | None, units: UnitSystem, notes: list[str]
) -> pd.DataFrame:
    """The receivers, numbered from 1, with distance and bearing from the nearest point."""
    table = receivers.table.set_axis(range(1, len(receivers.table) + 1))
    placed = table[list(STATION_POSITION)].notna().all(axis=1)
    if shot is None and table[DISTANCE].isna().any():
        raise InputError(
            'The receivers have positions, but the plan has none. Add "Easting (m)" and '
            '"Northing (m)" to the plan, or a distance to each receiver.'
        )
    if shot is None or not placed.any():
        return table
    if shot.geom_type == "Point":
        notes.append("Distances run from the plan's one point. Give its outline if it is wide.")
    surveyed_m, bearing = paths_to(shot, table.loc[placed, list(STATION_POSITION)].to_numpy(float))
    names, stated_m = table.loc[placed, "receiver"], table.loc[placed, DISTANCE]
    if surveyed_m.max() > _FARTHEST_RECEIVER_M:
        raise InputError(
            f"{names.iloc[surveyed_m.argmax()]} lies {surveyed_m.max() / 1000:,.0f} km from the "
            "shot. Check that both files use one grid, and that no coordinate is mistyped."
        )
    differs = (stated_m - surveyed_m).abs() > 0.05 * surveyed_m
    notes += [
        f"{name} is stated to be {units.text(stated, 'm')} away, but its position gives "
        f"{units.text(surveyed, 'm')}. The shorter is used."
        for name, stated, surveyed in zip(
            names[differs], stated_m[differs], surveyed_m[differs], strict=True
        )
    ]
    table.loc[placed, DISTANCE] = np.fmin(stated_m, surveyed_m)
    table.loc[placed, "bearing_deg"] = bearing
    return table


def _plan_notes(
    plan: pd.Series, sites: Mapping[str, SiteModel], confidence: float, units: UnitSystem
) -> list[str]:
    notes = list(filter(None, [decking_note(plan, units)]))
    if "airblast" in sites and "wind_speed_m_s" in plan:
        used = "wind_speed_m_s" in sites["airblast"].inputs
        notes.append(
            "Airblast: the verdicts hold for the stated wind. Assess again if it changes."
            if used
            else "Airblast: the model knows no effect of wind, so the stated wind is not used."
        )
    if confidence < 0.95:
        notes.append(f"The confidence is {100 * confidence:g}%, below the usual 95%.")
    return notes
