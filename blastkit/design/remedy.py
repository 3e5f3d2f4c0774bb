"""The smallest safer change that makes a whole plan comply, or why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from blastkit.design.checks import FlyrockCheck, WaveCheck
from blastkit.design.clearance import FACTORS, LONGEST
from blastkit.design.limits import COMPLIES, HAZARD_WORDS
from blastkit.design.measures import UnitSystem
from blastkit.design.pattern import complete_pattern, complete_plan, decking_note, without_ratios
from blastkit.design.redesign import describe_changes, redesign
from blastkit.design.support import Ranges, beyond_records
from blastkit.quantities import FLYROCK_EFFECT
from blastkit.site.features import BLAST_POSITION, CHARGE, DISTANCE

_CONTROLLED = (CHARGE, "powder_factor_kg_m3", "stemming_m", "burden_m")
_HELPS = {"ppv": (CHARGE,), "airblast": (CHARGE, "stemming_m")}


@dataclass(frozen=True)
class Remedy:
    """``plan`` is a plan that complies everywhere, or None; ``sentences`` say how, or why not."""

    plan: pd.Series | None
    sentences: tuple[str, ...]


def find_remedy(
    plan: pd.Series, waves: Sequence[WaveCheck], flyrock: FlyrockCheck | None, units: UnitSystem
) -> Remedy:
    """Mend each hazard in turn, flyrock first, and then check them all again."""
    sources = [check.model.ranges for check in waves if check.model]
    ranges = _shared_ranges(plan, [*sources, flyrock.site.ranges if flyrock else {}])
    start = proposed = without_ratios(plan)
    obstacles = []
    if flyrock and not _complies(flyrock, proposed):
        proposed, obstacle = _mend_flyrock(flyrock, proposed, ranges, units)
        obstacles.append(obstacle)
    for check in reversed(waves):  # airblast first, since it may change the stemming
        if not _complies(check, proposed):
            proposed, obstacle = _mend_wave(check, proposed, ranges)
            obstacles.append(obstacle)

    changes = pd.DataFrame({"planned": start, "proposed": proposed}).query("planned != proposed")
    checks: list[WaveCheck | FlyrockCheck] = [*waves, *filter(None, [flyrock])]
    failing = [check for check in checks if not _complies(check, proposed)]
    if not failing:
        change = f"{describe_changes(changes, units)} Every check then complies."
        sentences = [change, decking_note(proposed, units)]
        return Remedy(
            proposed.drop(list(BLAST_POSITION), errors="ignore"), tuple(filter(None, sentences))
        )
    sentences = ["No change within the site's records makes the whole plan comply."]
    sentences += filter(None, obstacles)
    mended = [c.hazard for c in checks if _complies(c, proposed) and not _complies(c, plan)]
    if mended:
        hazards = " and ".join(HAZARD_WORDS[hazard] for hazard in mended)
        sentences.append(f"For {hazards} alone: {describe_changes(changes, units).lower()}")
    return Remedy(None, tuple(sentences))


def _complies(check: WaveCheck | FlyrockCheck, plan: pd.Series) -> bool:
    return bool((check.judge(plan)["verdict"] == COMPLIES).all())


def _shared_ranges(plan: pd.Series, sources: Sequence[Ranges]) -> Ranges:
    """Each input's range within every set of records that has it."""
    shared = {
        name: (max(s[name][0] for s in having), min(s[name][1] for s in having))
        for name in FLYROCK_EFFECT
        if (having := [source for source in sources if name in source])
    }
    # Records kept as ratios still say how far the lengths of this pattern may go.
    lengths = complete_plan(plan)
    for name, ratio, base in (
        ("stemming_m", "stemming_burden_ratio", lengths.get("burden_m")),
        ("burden_m", "burden_diameter_ratio", lengths.get("hole_diameter_mm", np.nan) / 1000),
    ):
        if ratio in shared and pd.notna(base):
            shared.setdefault(name, (shared[ratio][0] * base, shared[ratio][1] * base))
    return {name: (low, high) for name, (low, high) in shared.items() if low <= high}


def _within_records(candidates: pd.DataFrame, plan: pd.Series, ranges: Ranges) -> pd.Series:
    """Whether each candidate can be loaded, and has left no ratio's range that the plan kept."""
    full, planned = complete_pattern(candidates), complete_plan(plan)
    sound = pd.Series(True, full.index) & (full.get("stemming_depth_ratio", 0) < 1)
    for name in ranges.keys() & set(full):
        low, high = ranges[name]
        sound &= full[name].between(min(low, planned[name]), max(high, planned[name]))
    return sound


def _mend_wave(check: WaveCheck, plan: pd.Series, ranges: Ranges) -> tuple[pd.Series, str]:
    heading = f"{HAZARD_WORDS[check.hazard].capitalize()}:"
    free = {}
    for name in (name for name in _CONTROLLED if name in ranges and name in plan):
        if name in _HELPS[check.hazard]:
            free[name] = ranges[name]
        elif beyond_records(plan.to_frame().T, {name: ranges[name]}, check.hazard).iloc[0]:
            # Physics promises nothing from this input, so it only comes back to the records' edge.
            free[name] = (float(np.clip(plan[name], *ranges[name])),) * 2
    watched: list[int] = []

    def share_of_limit(candidates: pd.DataFrame) -> pd.Series:
        shares = pd.concat([check.shares(candidates, number) for number in watched], axis=1)
        return shares.max(axis=1, skipna=False).where(_within_records(candidates, plan, ranges))

    # Searching for the worst receiver alone usually mends the rest; add any that it does not.
    proposed: pd.Series | None = plan
    while proposed is not None:
        failing = check.judge(proposed).query("verdict != @COMPLIES")
        if failing.empty:
            return proposed, ""
        worst = failing.get("share_of_limit", failing["limit"]).fillna(np.inf).idxmax()
        if check.model is None or worst in watched:
            break
        watched.append(worst)
        proposed = redesign(share_of_limit, plan, 1, pd.DataFrame(free)).plan
    receiver = check.receivers["receiver"][worst]
    if check.model is None:
        return plan, f"{heading} {failing['reason'][worst]}."
    safest = plan.copy()
    for name, (low, high) in free.items():
        more_is_worse = FLYROCK_EFFECT[name] > 0
        safest[name] = min(low, plan[name]) if more_is_worse else max(high, plan[name])
    reason = check.judge(safest)["reason"][worst] or failing["reason"][worst]
    least = check.units.text(safest[CHARGE], "kg")
    return plan, (
        f"{heading} at {receiver}, even with {least} per delay, {reason}. No record has less."
    )


def _mend_flyrock(
    check: FlyrockCheck, plan: pd.Series, ranges: Ranges, units: UnitSystem
) -> tuple[pd.Series, str]:
    site, distance = check.site, check.receivers[DISTANCE]
    if lacking := site.clearance(plan).lacking:
        return plan, f"Flyrock: {lacking}."
    room_m = pd.Series(
        {
            "people_m": distance[~check.is_equipment].min(),
            "equipment_m": distance[check.is_equipment].min(),
        }
    )
    floor_m = FACTORS.loc[LONGEST] * site.longest_m
    if (room_m < floor_m).any():
        people, equipment = (units.text(metres, "m") for metres in floor_m)
        return plan, (
            f"Flyrock: the longest recorded throw alone asks for {people} "
            f"for people and {equipment} for equipment, whatever the "
            "pattern. Clear the receivers inside that, or move the shot."
        )

    def share_of_room(candidates: pd.DataFrame) -> pd.Series:
        sound = (site.doubts(candidates) == "") & _within_records(candidates, plan, ranges)
        return (site.clearances_m(candidates) / room_m).max(axis=1).where(sound)

    records = pd.DataFrame({name: ranges[name] for name in _CONTROLLED if name in ranges})
    result = redesign(share_of_room, plan, 1, records)
    if result.plan is not None:
        return result.plan, ""
    doubt = site.clearance(plan, units).doubt
    return plan, f"Flyrock: {result.summary}" + (f" The plan's {doubt}." if doubt else "")
