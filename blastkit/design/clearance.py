"""The distance to clear for flyrock: the largest that any law, model or record asks for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from blastkit.design.measures import METRIC, UnitSystem
from blastkit.design.pattern import complete_pattern
from blastkit.design.rounding import round_up
from blastkit.design.support import Ranges, beyond_records
from blastkit.errors import InputError
from blastkit.laws import flyrock
from blastkit.quantities import default_inputs, label
from blastkit.site import SiteModel
from blastkit.site.features import CHARGE

LUNDBORG, MCKENZIE = "Lundborg (reference only)", "McKenzie"
FACE_BURST, CRATERING, RIFLING = (
    f"Richards and Moore ({mechanism})" for mechanism in ("face burst", "cratering", "rifling")
)
SITE_BOUND, LONGEST = "Site model's bound", "Longest recorded throw"
#: Safety factors on each throw. Lundborg has none, and so never sets a clearance.
FACTORS = pd.DataFrame.from_dict(
    {
        MCKENZIE: (1.5, 1.0),
        **dict.fromkeys((FACE_BURST, CRATERING, RIFLING), (4.0, 2.0)),
        SITE_BOUND: (1.0, 1.0),
        LONGEST: (flyrock.RECORD_FACTOR, 1.0),
    },
    orient="index",
    columns=["people_m", "equipment_m"],
)
_NEEDED = ["hole_diameter_mm", "stemming_m", "burden_m", "linear_charge_kg_m"]


@dataclass(frozen=True)
class Clearance:
    """One plan's clearances.

    Attributes
    ----------
    table
        A row per method: throw_m, people_m, equipment_m and, where records have its inputs,
        their number and how many of them passed its throw and its clearance for people.
    lacking
        A request for the inputs that a law still needs, or "". The clearances may then be short.
    doubt
        How the plan lies beyond the site's records, or "".
    """

    table: pd.DataFrame
    people_m: float
    equipment_m: float
    governed_by: str
    lacking: str
    doubt: str
    notes: tuple[str, ...]


def law_throws_m(plans: pd.DataFrame, k: float = flyrock.HARD_ROCK_K) -> pd.DataFrame:
    """Each law's throw for each plan or record; NaN where an input is missing."""
    known = complete_pattern(plans).reindex(columns=[*_NEEDED, "charge_length_m", "hole_angle_deg"])
    diameter, stemming, burden, kg_m, length, angle = (known[name] for name in known)
    return pd.DataFrame(
        {
            LUNDBORG: flyrock.lundborg_m(diameter),
            MCKENZIE: flyrock.mckenzie_m(diameter, stemming, kg_m, length.fillna(np.inf)),
            FACE_BURST: flyrock.face_burst_m(kg_m, burden, k),
            CRATERING: flyrock.cratering_m(kg_m, stemming, k),
            RIFLING: flyrock.rifling_m(kg_m, stemming, angle, k).round(6),
        }
    )


@dataclass(frozen=True)
class FlyrockSite:
    """What is known of a site's flyrock: perhaps a model, perhaps a table of throws, and its rock.

    Examples
    --------
    >>> plan = {"hole_diameter_mm": 102, "stemming_m": 3, "burden_m": 3.5, "linear_charge_kg_m": 8}
    >>> FlyrockSite().clearance(pd.Series(plan)).people_m
    256.0
    """

    model: SiteModel | None = None
    records: pd.DataFrame | None = None
    source: str = ""
    confidence: float = 0.95
    k: float = flyrock.HARD_ROCK_K

    def __post_init__(self) -> None:
        if self.model is not None and self.model.hazard != "flyrock":
            raise InputError(f"Clearance needs a flyrock model, not one of {self.model.hazard}.")
        if not 0 < self.k < np.inf:
            raise InputError("k must be above 0: 13.5 in soft rock, 27 in hard.")

    @cached_property
    def throws(self) -> pd.DataFrame:
        """The recorded throws, with their patterns: the table's, or else the model's."""
        return complete_pattern(self._as_recorded)

    @cached_property
    def _as_recorded(self) -> pd.DataFrame:
        table = self.model.flyrock_records if self.records is None and self.model else self.records
        return pd.DataFrame({"flyrock_m": []}) if table is None else table

    @cached_property
    def longest_m(self) -> float:
        """The longest throw on record, or NaN."""
        fitted = self.model.longest_throw_m if self.model else None
        return float(np.fmax(self.throws["flyrock_m"].max(), fitted or np.nan))

    @cached_property
    def ranges(self) -> Ranges:
        """The least and most of each input on record."""
        names = [name for name in default_inputs("flyrock") if name in self._as_recorded]
        known = self.throws.filter(dict.fromkeys([*names, *_NEEDED])).dropna(axis=1, how="all")
        recorded = {name: (known[name].min(), known[name].max()) for name in known}
        return recorded | dict(self.model.ranges if self.model else {})

    @property
    def synthetic(self) -> bool:
        """Whether the model or the records are made up."""
        marks = self.throws.get("synthetic", pd.Series()).dropna().astype(str).str.casefold()
        made_up = set(marks) - {"no", "false", "0", "n"}
        return bool(made_up or (self.model and self.model.synthetic))

    def throws_m(self, plans: pd.DataFrame) -> pd.DataFrame:
        """The throw by each method, before safety factors."""
        throws = law_throws_m(plans, self.k)
        if self.model:
            throws[SITE_BOUND] = self.model.predict(complete_pattern(plans), self.confidence)[
                "upper"
            ]
        return throws if np.isnan(self.longest_m) else throws.assign(**{LONGEST: self.longest_m})

    def clearances_m(self, plans: pd.DataFrame) -> pd.DataFrame:
        """people_m and equipment_m for each plan, rounded up."""
        throws = self.throws_m(plans)
        return pd.DataFrame({who: round_up((throws * FACTORS[who]).max(axis=1)) for who in FACTORS})

    def clearance(self, plan: pd.Series, units: UnitSystem = METRIC) -> Clearance:
        """Every method side by side for one plan. Check its ``lacking`` and ``doubt``."""
        plans = complete_pattern(plan.astype(float).to_frame().T)
        if plans.iloc[0].get("stemming_m") == 0:
            raise InputError(
                "The flyrock laws give no finite throw for a hole without stemming. Such a shot "
                "needs a specialist's assessment."
            )
        throws = self.throws_m(plans).iloc[0]
        factors = FACTORS.reindex(throws.index)
        table = round_up(factors.mul(throws, axis=0))
        table.insert(0, "throw_m", round_up(throws))
        notes: list[str] = []
        if len(self.throws):
            table = table.join(self._exceedances(plans.iloc[0], factors["people_m"], notes))
        else:
            notes.append(
                "Flyrock: with no recorded throws, the clearance rests on the laws alone. Real "
                "throws have passed them, safety factors and all. Record this site's."
            )
        if self.k < flyrock.HARD_ROCK_K:
            notes.append(f"Richards and Moore's k is {self.k:g}, as stated; hard rock takes 27.")
        if (self.throws.get("flyrock_m_censored", pd.Series()) == ">").any():
            notes.append(
                "Some throws were recorded only as 'more than', so the longest is unknown."
            )
        return Clearance(
            table.rename_axis("method").reset_index(),
            float(table["people_m"].max()),
            float(table["equipment_m"].max()),
            str(table["people_m"].fillna(0).idxmax()),
            _request(plans.iloc[0].dropna()),
            self.doubts(plans, units).iloc[0],
            tuple(notes),
        )

    def doubts(self, plans: pd.DataFrame, units: UnitSystem = METRIC) -> pd.Series:
        """How each plan lies beyond the records, or ""."""
        doubts = beyond_records(complete_pattern(plans), self.ranges, "flyrock", units)
        if CHARGE in self.ranges and CHARGE not in plans:
            return doubts.replace(
                "", "the plan gives no charge per delay to compare with the records"
            )
        return doubts

    def _exceedances(self, plan: pd.Series, factors: pd.Series, notes: list[str]) -> pd.DataFrame:
        records = self.throws.reindex(columns=self.throws.columns.union(_NEEDED))
        unknown = records["linear_charge_kg_m"].isna() & records["hole_diameter_mm"].notna()
        if unknown.any() and "hole_diameter_mm" in plan and "linear_charge_kg_m" in plan:
            area_ratio = (records["hole_diameter_mm"] / plan["hole_diameter_mm"]) ** 2
            records.loc[unknown, "linear_charge_kg_m"] = plan["linear_charge_kg_m"] * area_ratio
            notes.append("Records that name no explosive density are counted with the plan's.")
        throws, measured = law_throws_m(records, self.k), records["flyrock_m"]
        counts = {
            "records": throws.notna().sum(),
            "records_past_throw": throws.lt(measured, axis=0).sum(),
            "records_past_people": (throws * factors[throws.columns]).lt(measured, axis=0).sum(),
        }
        table = pd.DataFrame(counts).astype("Int64")
        table.loc[LUNDBORG, "records_past_people"] = pd.NA
        table.loc[table["records"] == 0, ["records_past_throw", "records_past_people"]] = pd.NA
        return table


def _request(plan: pd.Series) -> str:
    wanted = [f'"{label(name)}"' for name in _NEEDED[:-1] if name not in plan]
    if "linear_charge_kg_m" not in plan and "explosive_density_g_cm3" not in plan:
        wanted.append(f'"{label("explosive_density_g_cm3")}" or "{label("linear_charge_kg_m")}"')
    return f"the flyrock laws need {', '.join(wanted)} in the plan" if wanted else ""
