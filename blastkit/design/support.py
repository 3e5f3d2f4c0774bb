"""Whether a site's records can vouch for a plan. Where they cannot, the plan never complies."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from blastkit.design.limits import HAZARD_WORDS, within
from blastkit.design.measures import METRIC, UnitSystem
from blastkit.laws.attenuation import find_law
from blastkit.quantities import FLYROCK_EFFECT, describe
from blastkit.site import SiteModel
from blastkit.site.features import BLAST_POSITION, CHARGE, DISTANCE, SCALED_DISTANCE

Ranges = Mapping[str, tuple[float, float]]

# +1 where more is worse, -1 where more is safer. Only the worse side of these is a doubt.
_WAVE_EFFECT = {CHARGE: +1, DISTANCE: -1, "total_charge_kg": +1}
_EFFECT = {
    "ppv": _WAVE_EFFECT,
    "airblast": _WAVE_EFFECT
    | {"stemming_m": -1, "stemming_burden_ratio": -1, "wind_speed_m_s": +1},
    "flyrock": FLYROCK_EFFECT | {"hole_diameter_mm": +1, "linear_charge_kg_m": +1},
}
_NO_SLACK = {"ppv": (CHARGE, DISTANCE), "airblast": (CHARGE, DISTANCE), "flyrock": FLYROCK_EFFECT}
# A direction has no "beyond"; the bound widens for one that was not recorded.
_UNBOUNDED = ("bearing_deg", "wind_from_deg", "station_x_m", "station_y_m")
_FACE_ADVANCE_M = 500
_LOW_COVERAGE = 0.9


def beyond_records(
    plans: pd.DataFrame, ranges: Ranges, hazard: str, units: UnitSystem = METRIC
) -> pd.Series:
    """For each plan, how it lies beyond the records on a side that may be worse; else "".

    Charge, distance, scaled distance and the inputs that confine flyrock get no slack. Others
    get a tenth of their range, and the shot's position 500 m or its whole range.
    """
    doubts = pd.Series("", plans.index, dtype=object)

    def add(rows: pd.Series, doubt: str) -> None:
        if rows.any():
            doubts[rows] += np.where(doubts[rows] == "", doubt, f"; {doubt}")

    for name, (low, high) in ranges.items():
        if name not in plans or name in _UNBOUNDED:
            continue
        values, quantity, effect = plans[name], describe(name), _EFFECT[hazard].get(name, 0)
        if name in BLAST_POSITION:
            slack = max(high - low, _FACE_ADVANCE_M)
            far = (values < low - slack) | (values > high + slack)
            add(far, f"{quantity.words.lower()} is far from every recorded shot")
            continue
        slack = 0 if name in _NO_SLACK[hazard] else max(0.1 * (high - low), 0.02 * abs(high))
        slack += 1e-9 * abs(high)
        for side, edge, word in ((+1, high, "above"), (-1, low, "below")):
            if effect in (0, side):
                shown = units.text(edge, quantity.unit)
                doubt = f"{quantity.words.lower()} is {word} every record ({shown})"
                add(side * (values - edge) > slack, doubt)
    if SCALED_DISTANCE.get(hazard) in ranges:
        allowed_kg = charge_at_nearest_record_kg(plans[DISTANCE], ranges, hazard)
        add(~within(plans[CHARGE], allowed_kg), "scaled distance is below every record")
    return doubts


def charge_at_nearest_record_kg(distance_m: pd.Series, ranges: Ranges, hazard: str) -> pd.Series:
    """The charge that puts a distance at the smallest scaled distance on record."""
    power = find_law("usbm", hazard).charge_power
    return (distance_m / ranges[SCALED_DISTANCE[hazard]][0]) ** (1 / power)


def nearest_supported_m(charge_kg: float, ranges: Ranges, hazard: str) -> float:
    """The distance inside which the records say nothing about this charge."""
    power = find_law("usbm", hazard).charge_power
    return max(ranges[DISTANCE][0], ranges[SCALED_DISTANCE[hazard]][0] * charge_kg**power)


def model_notes(model: SiteModel) -> list[str]:
    """What a reader of any result from this model should know about it."""
    notes = list(model.notes)
    if model.target == "pvs_mm_s":
        notes.append("The model is of the vector sum, which is never below the peak component.")
    notes += [
        f"The 95% bound covered only {score.coverage:.0%} of held-out readings at {score.split}."
        for score in model.scores.query("model == 'site model'").itertuples()
        if score.coverage < _LOW_COVERAGE
    ]
    return [f"{HAZARD_WORDS[model.hazard].capitalize()}: {note}" for note in notes]
