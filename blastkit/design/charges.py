"""The largest charge per delay whose upper bound meets a limit."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from blastkit.design.limits import HAZARD_WORDS, OWN_LIMITS, PlanningLimit, Standard
from blastkit.design.measures import METRIC, UnitSystem
from blastkit.design.rounding import round_down
from blastkit.design.support import charge_at_nearest_record_kg
from blastkit.errors import InputError
from blastkit.laws.generic import as2187_charge_kg, osmre_charge_kg
from blastkit.quantities import QUANTITIES
from blastkit.site import SiteModel
from blastkit.site.features import CHARGE, DISTANCE

ALLOWED = "max_charge_per_delay_kg"
_LEAST_CHARGE_KG = 0.01
_PRECISION_BITS = 24  # a part in a million, over eight decades
_FEW_ROWS = 120


def last_true(
    test: Callable[[pd.DataFrame], Any], rows: pd.DataFrame, column: str, low: float, high: float
) -> np.ndarray:
    """For each row, the largest value of a column that passes a test; 0 where none does.

    The test must fail from some value upward. It gets copies of the rows with trial values.
    """
    # A call to a model costs much the same for one row as for thousands.
    bits = 6 if len(rows) <= _FEW_ROWS else 2
    steps = np.linspace(0, 1, 2**bits + 1)
    trials = rows.iloc[np.repeat(np.arange(len(rows)), len(steps))].reset_index(drop=True)
    found, ratio = np.full(len(rows), low), high / low
    possible = np.ones(len(rows), bool)
    for round_number in range(_PRECISION_BITS // bits):
        values = np.minimum(found[:, None] * ratio**steps, high)
        passes = np.reshape(
            np.asarray(test(trials.assign(**{column: values.ravel()}))), values.shape
        )
        passed = np.logical_and.accumulate(passes, axis=1).sum(axis=1)
        if round_number == 0:
            possible = passed > 0
        found, ratio = values[np.arange(len(rows)), np.maximum(passed - 1, 0)], ratio ** steps[1]
    return np.where(possible, found, 0)


def _charge_under(
    predict: Callable[[pd.DataFrame], pd.Series], places: pd.DataFrame, limits: Any
) -> np.ndarray:
    def meets(plans: pd.DataFrame) -> pd.Series:
        return predict(plans) <= plans["limit"]

    most_kg = QUANTITIES[CHARGE].high
    return last_true(meets, places.assign(limit=limits), CHARGE, _LEAST_CHARGE_KG, most_kg)


def upper_bounds(model: SiteModel, plans: pd.DataFrame, confidence: float) -> pd.Series:
    """A model's bound; under a stated wind, a place with no bearing may lie downwind."""
    upper = model.predict(plans, confidence)["upper"]
    if model.hazard == "airblast" and "wind_from_deg" in plans:
        downwind = (plans["wind_from_deg"] + 180) % 360
        bearing = plans.get("bearing_deg", downwind).fillna(downwind)
        if not bearing.equals(plans.get("bearing_deg")):
            turned = model.predict(plans.assign(bearing_deg=bearing), confidence)["upper"]
            upper = np.maximum(upper, turned)
    return upper


def _allowed_charges(
    model: SiteModel,
    places: pd.DataFrame,
    limits: Any,
    confidence: float,
    extrapolate: bool,
) -> pd.DataFrame:
    """For each place, the charge in kg that each constraint allows, unrounded."""
    words = HAZARD_WORDS[model.hazard]
    bounded = _charge_under(lambda plans: upper_bounds(model, plans, confidence), places, limits)
    allowed = pd.DataFrame({f"{words} limit": bounded}, places.index)
    if not extrapolate:
        allowed["largest recorded charge"] = model.ranges[CHARGE][1]
        allowed["smallest recorded scaled distance"] = charge_at_nearest_record_kg(
            places[DISTANCE], model.ranges, model.hazard
        )
    return allowed


def check_confidence(limit: PlanningLimit, confidence: float) -> None:
    """Refuse a confidence below the share of blasts that a standard demands."""
    if confidence < limit.min_confidence:
        raise InputError(
            f"{limit.basis} must be met by {limit.min_confidence:.0%} of blasts, so the "
            f"confidence cannot be below {limit.min_confidence}."
        )


def by_hazard(models: SiteModel | Sequence[SiteModel]) -> dict[str, SiteModel]:
    """Models by their hazard, of which each may have one."""
    found: dict[str, SiteModel] = {}
    for model in [models] if isinstance(models, SiteModel) else models:
        if found.setdefault(model.hazard, model) is not model:
            raise InputError(f"Two models are for {HAZARD_WORDS[model.hazard]}. Give one.")
    return found


def charge_table(
    models: SiteModel | Sequence[SiteModel],
    standards: Mapping[str, Standard],
    distances_m: Sequence[float],
    *,
    confidence: float = 0.95,
    station: str | None = None,
    extrapolate: bool = False,
    units: UnitSystem = METRIC,
) -> pd.DataFrame:
    """The largest charge per delay at each distance, rounded down, and what governs it.

    Parameters
    ----------
    models, standards
        A model of vibration, of airblast or of each, and the limit for each hazard.
    station
        A recorded station, whose own bound is then used in place of the new-location bound.
    extrapolate
        Allow more charge, or a smaller scaled distance, than any record.

    Returns
    -------
    DataFrame
        distance_m, max_charge_per_delay_kg, governed_by, classical_95_line_kg (the site law plus
        1.645σ, with no cap), each limit, and in_range: whether the records span that row.
    """
    sites = by_hazard(models)
    _check_pairs(sites, standards, station)
    places = pd.DataFrame({DISTANCE: np.asarray(distances_m, float), "station_id": station or ""})
    constraints, classical, limits = [], [], {}
    for hazard, model in sites.items():
        limit = standards[hazard].for_plan(places[DISTANCE], model.frequency_band_hz)
        check_confidence(limit, confidence)
        if limit.doubt:
            raise InputError(f"{limit.basis}: {limit.doubt}. Give a figure or a curve of your own.")
        limits[OWN_LIMITS[hazard]] = limit.values
        constraints.append(_allowed_charges(model, places, limit.values, confidence, extrapolate))
        classical.append(_classical_kg(model, places, limit.values))
    table = _least(places[DISTANCE], pd.concat(constraints, axis=1), units)
    table["classical_95_line_kg"] = _rounded_kg(np.min(classical, axis=0), units)
    plans = places.assign(**{CHARGE: table[ALLOWED].clip(_LEAST_CHARGE_KG)})
    spanned = [model.predict(plans, confidence)["in_range"] for model in sites.values()]
    table = table.assign(**limits, in_range=np.all(spanned, axis=0) & (table[ALLOWED] > 0))
    if any(model.synthetic for model in sites.values()):
        table["synthetic"] = "yes"
    return units.table(table).round(6)


def generic_charge_table(
    standards: Mapping[str, Standard], distances_m: Sequence[float], units: UnitSystem = METRIC
) -> pd.DataFrame:
    """Charges for a site with no records: the lesser of two general rules for vibration."""
    if "airblast" in standards and not standards["airblast"].incidental:
        raise InputError("The generic rules cover ground vibration only. Give a limit in mm/s.")
    distances = pd.Series(distances_m, dtype=float)
    limit_mm_s = standards["ppv"].for_plan(distances).values
    osmre, as2187 = osmre_charge_kg(distances), as2187_charge_kg(distances, limit_mm_s)
    rules = {
        "generic: OSMRE scaled-distance rule": osmre,
        "generic: AS 2187.2 law at its upper range": as2187,
    }
    table = _least(distances, pd.DataFrame(rules), units).assign(
        osmre_rule_kg=_rounded_kg(osmre, units),
        as2187_upper_range_kg=_rounded_kg(as2187, units),
        ppv_limit_mm_s=limit_mm_s,
    )
    return units.table(table).round(6)


def _classical_kg(model: SiteModel, places: pd.DataFrame, limits: np.ndarray) -> np.ndarray:
    return _charge_under(lambda plans: model.classical(plans, 0.95)["upper"], places, limits)


def _rounded_kg(charge_kg: Any, units: UnitSystem) -> Any:
    """Rounded down in the unit that will be shown."""
    return round_down(units.value(charge_kg, "kg")) / units.value(1.0, "kg")


def _least(distances_m: pd.Series, allowed_kg: pd.DataFrame, units: UnitSystem) -> pd.DataFrame:
    least_kg, cause = allowed_kg.min(axis=1), allowed_kg.idxmin(axis=1)
    least_kg = least_kg.where(least_kg >= _LEAST_CHARGE_KG, 0)
    cause = cause.where(least_kg > 0, "no charge meets the " + cause)
    return pd.DataFrame(
        {DISTANCE: distances_m, ALLOWED: _rounded_kg(least_kg, units), "governed_by": cause}
    )


def _check_pairs(
    sites: Mapping[str, SiteModel], standards: Mapping[str, Standard], station: str | None
) -> None:
    if "flyrock" in sites:
        raise InputError("A flyrock model gives a distance to clear: use `blastkit clearance`.")
    for hazard, model in sites.items():
        if hazard not in standards:
            example = "5mm/s" if hazard == "ppv" else "115dB"
            raise InputError(
                f"The model of {HAZARD_WORDS[hazard]} has no limit. Give one, such as {example}."
            )
        if station and station.casefold() not in map(str.casefold, model.stations):
            raise InputError(
                f"The {HAZARD_WORDS[hazard]} records have no station {station!r}. Leave it out "
                f"for a new location. Recorded: {', '.join(model.stations[:30]) or 'none'}."
            )
    for hazard, standard in standards.items():
        if hazard not in sites and not standard.incidental:
            raise InputError(f"A limit is given for {HAZARD_WORDS[hazard]}, but no model of it.")
