"""What to fire in place of a plan that fails: the nearest pattern that complies, or less charge."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from blastkit.design.candidates import (
    PATTERN,
    drillable,
    in_a_phrase,
    in_the_way,
    obstacles,
    outside_records,
    passing,
)
from blastkit.design.charges import last_true
from blastkit.design.setting import Setting, as_placed
from blastkit.design.shot import complete_plan, complete_shots
from blastkit.vocabulary.formatting import round_down
from blastkit.vocabulary.quantities import CHARGE

_LENGTHS = ["burden_m", "spacing_m", "stemming_m"]
_A_PATTERN = {*_LENGTHS, "hole_diameter_mm", "hole_depth_m", "explosive_density_g_cm3"}
#: One more deck counts as much as changing a length by this share.
_DECK_EFFORT = 0.25
_BATCH, _MOST_HOLES_TRIED = 4_000, 4


@dataclass(frozen=True)
class Remedy:
    """``plan`` is a plan that complies everywhere, or None; ``sentences`` say how, or why not."""

    plan: pd.Series | None
    sentences: tuple[str, ...]


def propose(setting: Setting, plan: pd.Series) -> Remedy:
    """The nearest pattern for a plan that gives its own, and else the largest charge."""
    known = complete_plan(plan)
    return (
        _nearest_pattern(setting, plan, known)
        if {*known.index} >= _A_PATTERN
        else _largest_charge(setting, plan)
    )


def _nearest_pattern(setting: Setting, plan: pd.Series, known: pd.Series) -> Remedy:
    decks = known.get("decks", 1)
    deck_kg = known["charge_per_hole_kg"] / decks
    holes = known.get("holes_per_delay", max(1, round(known.get(CHARGE, deck_kg) / deck_kg)))
    fewer = np.unique(np.linspace(1, holes, _MOST_HOLES_TRIED).round())
    shots = drillable(plan, [known["hole_diameter_mm"]], list(fewer), setting.system)
    effort = (shots[_LENGTHS] / known[_LENGTHS] - 1).abs().sum(axis=1)
    effort += _DECK_EFFORT * ((shots["decks"] - decks).abs() + 1 - shots["holes_per_delay"] / holes)
    nearest_first = shots.loc[
        effort[~outside_records(setting, shots).any(axis=1)].sort_values().index
    ]
    for start in range(0, len(nearest_first), _BATCH):
        if len(passed := passing(setting, nearest_first[start : start + _BATCH])):
            best = passed.iloc[0].rename(None)
            how = f"Drill {in_a_phrase(best, setting.system)}. Every check then complies."
            kept = [
                n for n in best.index if n in PATTERN or (n in plan and not n.endswith("_ratio"))
            ]
            return Remedy(best[kept], (how,))
    return Remedy(None, ("No pattern with these holes complies.", *obstacles(setting, shots)))


def _largest_charge(setting: Setting, plan: pd.Series) -> Remedy:
    system, planned_kg = setting.system, complete_plan(plan).get(CHARGE, np.nan)
    # How the holes are to hold less is for the blaster to settle.
    loose = plan.drop(
        ["charge_per_hole_kg", "holes_per_delay", "holes", "decks", "delays"], errors="ignore"
    )
    recorded_kg = [
        m.ranges[CHARGE][0] for m in setting.models.values() if m.readings and CHARGE in m.ranges
    ]
    least_kg = min(max(recorded_kg, default=planned_kg / 1000), planned_kg)

    def with_charge(charge_kg: float) -> pd.DataFrame:
        return complete_shots(pd.DataFrame([{**loose, CHARGE: charge_kg}]))

    def passes(trials: pd.DataFrame) -> np.ndarray:
        return trials.index.isin(passing(setting, complete_shots(trials)).index)

    if least_kg < planned_kg:
        found_kg = last_true(passes, pd.DataFrame([loose]), CHARGE, least_kg, planned_kg)[0]
        found_kg = max(
            round_down(system.value(found_kg, "kg")) / system.value(1.0, "kg"),
            min(found_kg, least_kg),
        )
        if found_kg and with_charge(found_kg)[CHARGE].item() == found_kg:
            change = f"from {system.text(planned_kg, 'kg')} to {system.text(found_kg, 'kg')}"
            how = f"Lower charge per delay {change}. Every check then complies."
            return Remedy(pd.Series({**loose, CHARGE: found_kg}), (how,))
    mildest = as_placed(setting, with_charge(least_kg)).iloc[0].dropna()
    tried = f"With {system.text(mildest[CHARGE], 'kg')} per delay:" if least_kg < planned_kg else ""
    floor = "No record has less charge." if tried and recorded_kg else ""
    request = (
        "To get another pattern, give the plan's holes, depth, burden, spacing, stemming and "
        "explosive density."
    )
    sentences = (
        "No charge makes the whole plan comply.",
        tried,
        *in_the_way(setting, mildest),
        floor,
        request,
    )
    return Remedy(None, tuple(filter(None, sentences)))
