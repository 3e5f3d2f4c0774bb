"""One hazard's verdict at every receiver, for any version of a plan."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from blastkit.data.places import may_be_one_place, place_key
from blastkit.data.project import load_project
from blastkit.data.reader.waves import VECTOR_SUM_RATIO
from blastkit.data.receivers import marked_exempt
from blastkit.design.borrowed import of_like_stations
from blastkit.design.charges import check_confidence, upper_bounds
from blastkit.design.clearance import FlyrockSite
from blastkit.design.limits import (
    CANNOT_TELL,
    COMPLIES,
    EXCEEDS,
    MANAGED,
    NOT_APPLICABLE,
    NOT_FOR_SERVICES,
    Standard,
)
from blastkit.design.shot import complete_plan
from blastkit.design.standards import limits_of_row
from blastkit.design.support import add_doubt, foreign_to, group_columns, wave_doubts
from blastkit.errors import InputError
from blastkit.laws.attenuation import to_log
from blastkit.site import SiteModel
from blastkit.vocabulary.amounts import UnitSystem
from blastkit.vocabulary.hazards import FLYROCK, Hazard
from blastkit.vocabulary.quantities import BLAST_POSITION, CHARGE, DISTANCE, STATION_POSITION
from blastkit.vocabulary.structures import LINE_KINDS, SERVICES, UNMANNED, structure_kind

#: A receiver nearer than this is taken to stand on the shot.
ON_THE_SHOT_M = 0.1
_MOST_PAIRS = 20_000  # of a shot and a receiver, judged at once


def _verdicts(
    over: pd.Series, why_over: Any, doubts: pd.Series, exempt: pd.DataFrame
) -> pd.DataFrame:
    reasons = add_doubt(pd.Series(why_over, over.index, object).where(over, ""), True, doubts)
    verdicts = np.select([over, doubts != ""], [EXCEEDS, CANNOT_TELL], COMPLIES)
    table = pd.DataFrame({"verdict": verdicts, "reason": reasons}, dtype=object)
    table.loc[exempt.index] = exempt
    return table


@dataclass(frozen=True)
class WaveCheck:
    """Ground vibration or airblast. ``receivers`` are placed; ``groups`` are the plan's."""

    hazard: Hazard
    model: SiteModel | None
    standard: Standard | None
    receivers: pd.DataFrame
    groups: Mapping[str, Any]
    confidence: float
    system: UnitSystem

    @cached_property
    def _by_terms(self) -> list[tuple[pd.DataFrame, str, list[Standard]]]:
        """The receivers that share their type and their own limits, that type, and those limits."""
        terms = self.receivers[["structure_type", "own_limits", self.hazard.limit]]
        return [
            (rows, first["structure_type"], limits_of_row(first, self.hazard.name, None))
            for _, rows in self.receivers.groupby(terms.groupby(list(terms), dropna=False).ngroup())
            for first in [rows.iloc[0]]
        ]

    @property
    def has_own_limits(self) -> bool:
        """Whether any receiver has a limit of its own for this hazard."""
        return any(own for _, _, own in self._by_terms)

    @cached_property
    def exempt(self) -> pd.DataFrame:
        """The receivers at which this hazard is not judged, and why."""
        exempt = marked_exempt(self.receivers, self.hazard.name)
        for rows, kind, own in self._by_terms:
            if self.hazard.in_decibels and structure_kind(kind) in SERVICES and not own:
                for number in rows.index.difference(exempt.index):
                    exempt.loc[number] = NOT_APPLICABLE, NOT_FOR_SERVICES
        return exempt

    @cached_property
    def limits(self) -> pd.DataFrame:
        """Each receiver's limit and basis, the share of blasts that must meet it, and any doubt."""
        if self.model and not self.standard and not self.has_own_limits:
            raise InputError(
                f"The model of {self.hazard.words} has no limit. Give a standard, or a limit for "
                "each receiver."
            )
        blank = {
            "limit": np.nan,
            "limit_basis": "",
            "share": 0.0,
            "doubt": "no standard or own limit is given",
        }
        table = pd.DataFrame(blank, self.receivers.index)
        band = self.model.frequency_band_hz if self.model else None
        borrowed = [
            (
                self.receivers.loc[rows],
                terms["structure_type"],
                limits_of_row(terms, self.hazard.name, None),
            )
            for rows, terms, _ in of_like_stations(self.receivers, unnamed_too=False)
        ]
        for rows, kind, own in (*self._by_terms, *borrowed):
            general = self.standard and self.standard.for_plan(rows[DISTANCE], band, kind)
            for standard in own or filter(None, [self.standard]):
                if objection := standard.objection(kind):
                    table.loc[rows.index, "doubt"] = objection[1]
                    continue
                limit = standard.for_plan(rows[DISTANCE], band, kind)
                check_confidence(limit, self.confidence)
                lower = ~(table["limit"][rows.index] <= limit.values).to_numpy()
                basis = limit.basis.replace("The row's", "Receiver's")
                table.loc[rows.index[lower], "limit"] = limit.values[lower]
                table.loc[rows.index[lower], ["limit_basis", "doubt"]] = basis, limit.doubt
                table.loc[rows.index, "share"] = table["share"][rows.index].clip(
                    lower=limit.min_confidence
                )
            if own and general and self.standard and not self.standard.objection(kind):
                looser = rows.index[table["limit"][rows.index] > general.values]
                table.loc[looser, "limit_basis"] += f", above that of {self.standard.title}"
        table.loc[self.exempt.index, ["limit", "limit_basis"]] = np.nan, ""
        return table

    @cached_property
    def group(self) -> dict[str, Any]:
        """The plan's pit, bench or rock, where the model tells them apart."""
        return group_columns(self.model, self.groups) if self.model else {}

    @cached_property
    def _places(self) -> pd.DataFrame:
        places = self.receivers[[DISTANCE, "bearing_deg", "station_id", *STATION_POSITION]]
        return places.assign(**{DISTANCE: places[DISTANCE].clip(ON_THE_SHOT_M)}, **self.group)

    @cached_property
    def _namesakes(self) -> pd.DataFrame:
        """For each receiver, the recorded stations that it may be by its name, in columns."""
        spellings, stations = load_project().spellings(), self.model.stations if self.model else []
        found = {}
        for number, row in self.receivers.iterrows():
            names = [
                spellings.get(place_key(n), n) for n in row[["receiver", "station_id"]].dropna()
            ]
            found[number] = [
                s
                for s in stations
                if s != row["station_id"] and any(may_be_one_place(s, n) for n in names)
            ]
        return pd.DataFrame([dict(enumerate(names)) for names in found.values()], found)

    @cached_property
    def _doubts(self) -> pd.Series:
        """What no change to the pattern would settle."""
        doubts = add_doubt(self.limits["doubt"].astype(object), True, self.receivers["doubt"])
        return add_doubt(doubts, True, foreign_to(self.model, self.groups) if self.model else "")

    def _outcome(self, plans: pd.DataFrame, numbers: Any) -> pd.DataFrame:
        """For plans that each stand at one of these receivers: the bound, and any doubt."""
        assert self.model is not None
        limit = self.limits["limit"][numbers].set_axis(plans.index)
        upper = upper_bounds(self.model, plans, self.confidence)
        namesake = pd.Series("", plans.index, object)
        for _, stations in self._namesakes.loc[numbers].set_axis(plans.index).items():
            if (named := stations.notna()).any():
                there = plans[named].assign(
                    station_id=stations, **dict.fromkeys(STATION_POSITION, np.nan)
                )
                other = upper_bounds(self.model, there, self.confidence).reindex(plans.index)
                namesake, upper = (
                    namesake.mask(other > upper, stations),
                    upper.mask(other > upper, other),
                )
        doubts = wave_doubts(plans, self.model, self.system)
        doubts = add_doubt(doubts, True, self._doubts[numbers].set_axis(plans.index))
        doubts = add_doubt(doubts, upper.isna(), "the model gives no bound")
        over = upper > limit
        if self.model.target == "pvs_mm_s":
            unproven = over & (upper <= VECTOR_SUM_RATIO * limit)
            why = "the bound is over the limit, but is on the vector sum, not on one component"
            doubts, over = add_doubt(doubts, unproven, why), over & ~unproven
        share = np.exp(to_log(upper, self.hazard.name) - to_log(limit, self.hazard.name))
        return pd.DataFrame(
            {
                "upper": upper,
                "share_of_limit": share,
                "over": over,
                "doubts": doubts,
                "namesake": namesake,
            }
        )

    def judge(self, plan: pd.Series) -> pd.DataFrame:
        """A row per receiver. A plan complies only where its bound does and the records reach."""
        limit = self.limits["limit"]
        table = self.limits[["limit", "limit_basis"]].assign(unit=self.hazard.unit)
        if self.model is None:
            doubts = pd.Series(f"there is a limit but no model of {self.hazard.words}", table.index)
            table = table.join(_verdicts(limit < 0, "", doubts, self.exempt))
            return table[limit.notna() | (self.standard is not None)]
        plans = self._places.assign(**complete_plan(plan))
        predicted = self.model.predict(plans, self.confidence, explain=True)
        found = self._outcome(plans, plans.index)
        basis = predicted["basis"].mask(
            found["namesake"] != "", "station " + found["namesake"] + ", by its name"
        )
        return table.assign(
            **found[["upper", "share_of_limit"]],
            **predicted[["prediction", "in_range", "lacking"]],
            basis=basis,
            **_verdicts(
                found["over"], "the upper bound is over the limit", found["doubts"], self.exempt
            ),
        )

    def _at(self, shots: pd.DataFrame, numbers: pd.Index) -> tuple[pd.DataFrame, pd.Series]:
        """Each shot's share of the limit at some receivers, and whether it complies at them all."""
        assert self.model is not None
        used = shots.filter(
            {*self.model.ranges, *self.model.inputs, "wind_from_deg", *BLAST_POSITION}
        )
        # Shots that differ in nothing that counts are judged once.
        alike = used.groupby(list(used), dropna=False, sort=False).ngroup()
        distinct = shots[~alike.duplicated()].drop(columns=self._places.columns, errors="ignore")
        pairs = distinct.merge(self._places.loc[numbers], how="cross")
        found = self._outcome(pairs, np.tile(numbers, len(distinct)))
        shares, sound = (
            values.to_numpy().reshape(len(distinct), -1)[alike]
            for values in (found["share_of_limit"], ~found["over"] & (found["doubts"] == ""))
        )
        return pd.DataFrame(shares, shots.index, numbers), pd.Series(sound.all(1), shots.index)

    def _judged(self) -> pd.Index:
        """The receivers that are judged, with the likeliest to fail first."""
        judged = self.receivers.drop(self.exempt.index)
        if self.model is None and self.standard is None:
            judged = judged[self.limits["limit"][judged.index].notna()]
        return judged[DISTANCE].sort_values().index

    def passing(self, shots: pd.DataFrame) -> pd.Index:
        """Which of many completed shots comply at every receiver."""
        waiting, count = self._judged(), 1
        while len(waiting):
            if self.model is None or shots.empty:
                return shots.index[:0]
            shots, waiting = shots[self._at(shots, waiting[:count])[1]], waiting[count:]
            count = min(4 * count, _MOST_PAIRS // (len(shots) + 1) + 1)
        return shots.index

    def shares(self, shots: pd.DataFrame) -> pd.DataFrame:
        """For each of many completed shots, its bound as a share of each receiver's limit."""
        numbers, count = self._judged(), _MOST_PAIRS // (len(shots) + 1) + 1
        starts = range(0, len(numbers) if self.model else 0, count)
        parts = [self._at(shots, numbers[at : at + count])[0] for at in starts]
        return pd.concat(parts, axis=1) if parts else shots[[]]


@dataclass(frozen=True)
class FlyrockCheck:
    """Flyrock.

    Attributes
    ----------
    largest_charge_kg
        From the other records, for a site whose throws have no charges.
    half_distance
        Whether 30 CFR 816.67(c) applies: no flyrock beyond half the distance to an occupied
        structure, nor beyond the permit boundary.
    """

    site: FlyrockSite
    receivers: pd.DataFrame
    largest_charge_kg: float
    half_distance: bool
    system: UnitSystem
    hazard: Hazard = FLYROCK

    @cached_property
    def _kinds(self) -> pd.Series:
        return self.receivers["structure_type"].map(structure_kind)

    @cached_property
    def _halved(self) -> pd.Series:
        return ~self._kinds.isin([*UNMANNED, *LINE_KINDS]) & self.half_distance

    @cached_property
    def exempt(self) -> pd.DataFrame:
        """The receivers at which flyrock is not judged. Evacuation lifts no regulation."""
        marked = marked_exempt(self.receivers, self.hazard.name)
        regulated = self._halved | ((self._kinds == "boundary") & self.half_distance)
        return marked[~(regulated[marked.index] & (marked["verdict"] == MANAGED))]

    @cached_property
    def room(self) -> pd.DataFrame:
        """For each receiver, ``who`` it is cleared for and the ``distance_m`` that there is."""
        return pd.DataFrame(
            {
                "who": np.where(self._kinds.isin(UNMANNED), "equipment", "people"),
                DISTANCE: self.receivers[DISTANCE] / (1 + self._halved),
            }
        )

    def judge(self, plan: pd.Series) -> pd.DataFrame:
        """A row per receiver: ``upper`` is the clearance, and ``limit`` the distance allowed."""
        clearance = self.site.for_values(plan, self.system)
        who, room_m = self.room["who"], self.room[DISTANCE]
        least_m = who.map(clearance.least_m)
        needed_m = who.map({"people": clearance.people_m, "equipment": clearance.equipment_m})
        doubts = self.receivers["doubt"].astype(object)
        for doubt in (clearance.lacking, clearance.doubt):
            doubts = add_doubt(doubts, True, doubt)
        doubts = add_doubt(
            doubts,
            self._is_too_heavy(complete_plan(plan)),
            "charge per delay is above every record",
        )
        if clearance.lacking:
            needed_m = least_m
        between = (least_m <= room_m) & (room_m < needed_m)
        doubts = add_doubt(
            doubts, between, f"it is within Lundborg's range, and {clearance.unproven}"
        )
        inside = np.where(
            self._halved, "the clearance is over half its distance", "it lies inside the clearance"
        )
        return pd.DataFrame(
            {
                "upper": needed_m,
                "limit": room_m,
                "unit": "m",
                "share_of_limit": (needed_m / room_m.clip(ON_THE_SHOT_M)).drop(self.exempt.index),
                "basis": "clearance for " + who,
                "limit_basis": np.where(
                    self._halved, "Half the distance, by 30 CFR 816.67(c)", "Distance from the shot"
                ),
                **_verdicts(least_m > room_m, inside, doubts, self.exempt),
            },
            self.receivers.index,
        )

    def _is_too_heavy(self, shots: Any) -> Any:
        return (CHARGE not in self.site.ranges) & (shots.get(CHARGE, 0) > self.largest_charge_kg)

    def shares(self, shots: pd.DataFrame) -> pd.DataFrame:
        """For each of many completed shots, its clearance as a share of each receiver's room."""
        room = self.room.drop(self.exempt.index)
        needed_m = self.site.clearances_m(shots)[room["who"] + "_m"].set_axis(room.index, axis=1)
        return needed_m / room[DISTANCE].clip(ON_THE_SHOT_M)

    def passing(self, shots: pd.DataFrame) -> pd.Index:
        """Which of many completed shots comply at every receiver."""
        judged = self.receivers.drop(self.exempt.index)
        if judged.empty or (judged["doubt"] != "").any():
            return shots.index if judged.empty else shots.index[:0]
        shots = shots[(self.site.doubts(shots) == "") & np.logical_not(self._is_too_heavy(shots))]
        return shots.index[self.shares(shots).max(axis=1) <= 1] if len(shots) else shots.index


Check = WaveCheck | FlyrockCheck
