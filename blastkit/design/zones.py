"""Zones around a shot: the flyrock clearances, and how far each limit may be exceeded."""

import numpy as np
import pandas as pd

from blastkit.design.charges import last_true
from blastkit.design.checks import WaveCheck
from blastkit.design.clearance import Clearance
from blastkit.design.pattern import complete_plan
from blastkit.design.rounding import round_up
from blastkit.design.support import beyond_records, nearest_supported_m
from blastkit.site.features import CHARGE, DISTANCE

#: ``doubt`` says why a zone may be too small.
ZONE_COLUMNS = ["zone", "hazard", "radius_m", "doubt"]
_MAX_CONTOURS = 3
_FARTHEST_M = 25_000


def flyrock_zones(clearance: Clearance) -> list[tuple[str, str, float, str]]:
    """The clearances, unless a law lacks an input: half a calculation draws no line."""
    radii_m = {"people": clearance.people_m, "equipment": clearance.equipment_m}
    return [
        (f"Flyrock clearance for {who}", "flyrock", radius_m, clearance.doubt)
        for who, radius_m in radii_m.items()
        if not clearance.lacking
    ]


def contours(check: WaveCheck, plan: pd.Series) -> list[tuple[str, str, float, str]]:
    """For the strictest few limits, how far out a new location in the worst direction fails.

    A contour is never drawn nearer than the records reach.
    """
    model = check.model
    if model is None:
        return []
    limits = np.unique(check.limits["limit"].dropna())[:_MAX_CONTOURS]
    downwind_deg = (plan.get("wind_from_deg", 0) + 180) % 360
    bearings_deg = [np.nan, downwind_deg, *range(0, 360, 10)]
    rays = pd.MultiIndex.from_product([limits, bearings_deg], names=["limit", "bearing_deg"])
    plans = rays.to_frame(index=False).assign(**complete_plan(plan))

    def fails(trials: pd.DataFrame) -> pd.Series:
        return ~(model.predict(trials, check.confidence)["upper"] <= trials["limit"])

    reach_m = last_true(fails, plans, DISTANCE, 1, _FARTHEST_M).reshape(len(limits), -1).max(axis=1)
    radii_m = round_up(reach_m.clip(nearest_supported_m(plan[CHARGE], model.ranges, check.hazard)))
    far_off = plans.iloc[:1].assign(**{DISTANCE: np.inf})
    doubt = beyond_records(far_off, model.ranges, check.hazard, check.units).iloc[0]
    words, digits = ("PPV", ".3g") if check.hazard == "ppv" else ("Airblast", ".4g")
    return [
        (
            f"{words} may exceed {shown:{digits}} {check.units.unit(model.unit)}",
            check.hazard,
            float(radius_m),
            doubt if radius_m < _FARTHEST_M else "the bound is still over the limit at its edge",
        )
        for shown, radius_m in zip(check.units.value(limits, model.unit), radii_m, strict=True)
    ]
