"""One hazard's verdict at every receiver, for any version of a plan."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from blastkit.design.charges import check_confidence, upper_bounds
from blastkit.design.clearance import FlyrockSite
from blastkit.design.limits import (
    CANNOT_TELL,
    COMPLIES,
    EXCEEDS,
    HAZARD_WORDS,
    OWN_LIMITS,
    VECTOR_SUM_RATIO,
    Standard,
    structure_kind,
)
from blastkit.design.measures import UnitSystem
from blastkit.design.pattern import complete_pattern, complete_plan
from blastkit.design.support import beyond_records
from blastkit.errors import InputError
from blastkit.laws.attenuation import to_log
from blastkit.site import SiteModel
from blastkit.site.features import CHARGE, DISTANCE, STATION_POSITION

#: A receiver nearer than this is taken to stand on the shot.
ON_THE_SHOT_M = 0.1


def _verdicts(over: pd.Series, why_over: str, doubts: pd.Series) -> dict[str, np.ndarray]:
    doubtful = doubts != ""
    reasons = np.where(over, np.where(doubtful, f"{why_over}; " + doubts, why_over), doubts)
    verdicts = np.select([over, doubtful], [EXCEEDS, CANNOT_TELL], COMPLIES)
    return {"verdict": verdicts, "reason": reasons}


@dataclass(frozen=True)
class WaveCheck:
    """Ground vibration or airblast. ``receivers`` has ``RECEIVER_COLUMNS``, distances filled in."""

    hazard: str
    model: SiteModel | None
    standard: Standard | None
    receivers: pd.DataFrame
    confidence: float
    units: UnitSystem

    @cached_property
    def limits(self) -> pd.DataFrame:
        """Each receiver's limit, its basis, and any doubt about it. An own limit comes first."""
        own = self.receivers[OWN_LIMITS[self.hazard]]
        table = pd.DataFrame({"limit": own, "limit_basis": "Receiver's own limit", "doubt": ""})
        if self.standard is None:
            if self.model and own.isna().all():
                raise InputError(
                    f"The model of {HAZARD_WORDS[self.hazard]} has no limit. Give a standard, or "
                    "a limit for each receiver."
                )
            table.loc[own.isna(), ["limit_basis", "doubt"]] = (
                "",
                "no standard or own limit is given",
            )
            return table
        band = self.model.frequency_band_hz if self.model else None
        for kind, rows in self.receivers.groupby(self.receivers["structure_type"].fillna("")):
            limit = self.standard.for_plan(rows[DISTANCE], band, kind)
            unset = own[rows.index].isna().to_numpy()
            if unset.any():
                check_confidence(limit, self.confidence)
            table.loc[rows.index[unset], "limit"] = limit.values[unset]
            table.loc[rows.index[unset], ["limit_basis", "doubt"]] = limit.basis, limit.doubt
            laxer = rows.index[own[rows.index] > limit.values]
            table.loc[laxer, "limit_basis"] += f", above that of {self.standard.title}"
        return table

    @cached_property
    def _places(self) -> pd.DataFrame:
        places = self.receivers[[DISTANCE, "bearing_deg", "station_id", *STATION_POSITION]]
        return places.assign(**{DISTANCE: places[DISTANCE].clip(ON_THE_SHOT_M)})

    def judge(self, plan: pd.Series) -> pd.DataFrame:
        """A row per receiver. A plan complies only where its bound does and the records reach."""
        limit = self.limits["limit"]
        unit = "mm/s" if self.hazard == "ppv" else "dB"
        table = self.limits[["limit", "limit_basis"]].assign(unit=unit)
        if self.model is None:
            reason = f"there is a limit but no model of {HAZARD_WORDS[self.hazard]}"
            return table.assign(verdict=CANNOT_TELL, reason=reason)[limit.notna()]
        plans = self._places.assign(**complete_plan(plan))
        predicted = self.model.predict(plans, self.confidence, explain=True)
        upper = upper_bounds(self.model, plans, self.confidence)
        doubts = [beyond_records(plans, self.model.ranges, self.hazard, self.units)]
        doubts.append(self.limits["doubt"])
        over = upper > limit
        if self.model.target == "pvs_mm_s":
            unproven = over & (upper <= VECTOR_SUM_RATIO * limit)
            why = "the bound is over the limit, but is on the vector sum, not on one component"
            doubts.append(unproven.map({True: why, False: ""}))
            over &= ~unproven
        doubts.append(upper.isna().map({True: "the model gives no bound", False: ""}))
        joined = pd.concat(doubts, axis=1).agg(lambda row: "; ".join(filter(None, row)), axis=1)
        return table.assign(
            prediction=predicted["prediction"],
            upper=upper,
            share_of_limit=np.exp(to_log(upper, self.hazard) - to_log(limit, self.hazard)),
            basis=predicted["basis"],
            in_range=predicted["in_range"],
            lacking=predicted["lacking"],
            **_verdicts(over, "the upper bound is over the limit", joined),
        )

    def shares(self, candidates: pd.DataFrame, number: int) -> pd.Series:
        """Bound over limit at one receiver for many plans; NaN for those that cannot comply."""
        assert self.model is not None
        plans = complete_pattern(candidates).assign(**self._places.loc[number])
        supported = beyond_records(plans, self.model.ranges, self.hazard) == ""
        shares = upper_bounds(self.model, plans, self.confidence) / self.limits["limit"][number]
        return shares.where(supported & (self.limits["doubt"][number] == ""))


@dataclass(frozen=True)
class FlyrockCheck:
    """Flyrock. ``largest_charge_kg`` is from the other records, for a site with no throws."""

    site: FlyrockSite
    receivers: pd.DataFrame
    largest_charge_kg: float
    units: UnitSystem
    hazard: str = "flyrock"

    @cached_property
    def is_equipment(self) -> pd.Series:
        """Which receivers are unmanned plant. All others are cleared as for people."""
        return self.receivers["structure_type"].map(structure_kind) == "equipment"

    def judge(self, plan: pd.Series) -> pd.DataFrame:
        """A row per receiver: ``upper`` is the clearance, and ``limit`` its distance."""
        clearance = self.site.clearance(plan, self.units)
        distance = self.receivers[DISTANCE]
        needed = self.is_equipment.map({True: clearance.equipment_m, False: clearance.people_m})
        doubts = [clearance.lacking, clearance.doubt]
        if CHARGE not in self.site.ranges and plan.get(CHARGE, 0) > self.largest_charge_kg:
            doubts.append("charge per delay is above every record")
        joined = pd.Series("; ".join(filter(None, doubts)), distance.index)
        who = self.is_equipment.map({True: "equipment", False: "people"})
        return pd.DataFrame(
            {
                "upper": needed,
                "limit": distance,
                "unit": "m",
                "share_of_limit": needed / distance.clip(ON_THE_SHOT_M),
                "basis": "clearance for " + who,
                "limit_basis": "Distance from the shot",
                **_verdicts(needed > distance, "it lies inside the clearance", joined),
            }
        )
