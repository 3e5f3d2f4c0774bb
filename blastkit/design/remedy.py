"""The smallest safer change that makes a whole plan comply, or why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from blastkit.design.checks import FlyrockCheck, WaveCheck
from blastkit.design.clearance import FACTORS, LONGEST
from blastkit.design.limits import COMPLIES, HAZARD_WORDS
from blastkit.design.measures import UnitSystem
from blastkit.design.pattern import complete_pattern, complete_plan, without_ratios
from blastkit.design.redesign import describe_changes, redesign
from blastkit.design.rounding import round_down
from blastkit.design.support import Ranges
from blastkit.quantities import FLYROCK_EFFECT
from blastkit.site.features import CHARGE, DISTANCE

_CONTROLLED = (CHARGE, "powder_factor_kg_m3", "stemming_m", "burden_m")


@dataclass(frozen=True)
class Remedy:
    """``plan`` is a plan that complies everywhere, or None; ``sentences`` say how, or why not."""

    plan: pd.Series | None
    sentences: tuple[str, ...]


def find_remedy(
    plan: pd.Series, waves: Sequence[WaveCheck], flyrock: FlyrockCheck | None, units: UnitSystem
) -> Remedy:
    """Change the pattern for flyrock, then the charge for the waves, then check it all again."""
    sources = [check.model.ranges for check in waves if check.model]
    ranges = _shared_ranges(plan, [*sources, flyrock.site.ranges if flyrock else {}])
    start = proposed = without_ratios(plan)
    obstacles = []
    if flyrock and not _complies(flyrock, proposed):
        proposed, obstacle = _mend_flyrock(flyrock, proposed, ranges, units)
        obstacles.append(obstacle)
    for check in waves:
        if not _complies(check, proposed):
            proposed, obstacle = _mend_wave(check, proposed, ranges, units)
            obstacles.append(obstacle)

    changes = pd.DataFrame({"planned": start, "proposed": proposed}).query("planned != proposed")
    checks: list[WaveCheck | FlyrockCheck] = [*waves, *filter(None, [flyrock])]
    failing = [check for check in checks if not _complies(check, proposed)]
    if not failing:
        return Remedy(proposed, (f"{describe_changes(changes, units)} Every check then complies.",))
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


def _mend_wave(
    check: WaveCheck, plan: pd.Series, ranges: Ranges, units: UnitSystem
) -> tuple[pd.Series, str]:
    heading = f"{HAZARD_WORDS[check.hazard].capitalize()}:"
    proposed = plan.copy()
    if check.model is not None and check.limits["limit"].notna().all():
        allowed_kg = check.allowed_kg(plan)
        shown = round_down(units.value(allowed_kg.min(), "kg"))
        proposed[CHARGE] = min(shown / units.value(1.0, "kg"), plan[CHARGE])
        least_kg = ranges.get(CHARGE, check.model.ranges[CHARGE])[0]
        if proposed[CHARGE] < min(least_kg, plan[CHARGE]):
            receiver = check.receivers["receiver"][allowed_kg.idxmin()]
            return plan, (
                f"{heading} {receiver} would need less charge per delay than the smallest on "
                f"record, {units.text(least_kg, 'kg')}."
            )
    left = check.judge(proposed).query("verdict != @COMPLIES")
    if len(left):
        return plan, f"{heading} less charge does not help, since {left['reason'].iloc[0]}."
    return proposed, ""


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
    planned = complete_plan(plan)

    def share_of_room(candidates: pd.DataFrame) -> pd.Series:
        full = complete_pattern(candidates)
        sound = (site.doubts(candidates) == "") & ~(full.get("stemming_depth_ratio", 0) >= 1)
        for name in ranges.keys() & set(full):
            low, high = ranges[name]
            sound &= full[name].between(min(low, planned[name]), max(high, planned[name]))
        return (site.clearances_m(candidates) / room_m).max(axis=1).where(sound)

    records = pd.DataFrame({name: ranges[name] for name in _CONTROLLED if name in ranges})
    result = redesign(share_of_room, plan, 1, records)
    if result.plan is not None:
        return result.plan, ""
    doubt = site.clearance(plan, units).doubt
    return plan, f"Flyrock: {result.summary}" + (f" The plan's {doubt}." if doubt else "")
