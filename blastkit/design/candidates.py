"""Every pattern that can be drilled in the usual proportions, and which of them pass."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from blastkit.design import fragments as usual
from blastkit.design.limits import failing
from blastkit.design.setting import Setting, as_placed
from blastkit.design.shot import complete_plan, complete_shots
from blastkit.errors import InputError
from blastkit.vocabulary.amounts import UnitSystem
from blastkit.vocabulary.hazards import HAZARDS
from blastkit.vocabulary.quantities import CHARGE, describe, in_words, label

MAX_DECKS, MAX_CANDIDATES = 4, 3_000_000
#: The subdrill where a plan states none, and the stemming between decks in a dry hole.
SUBDRILL_DIAMETERS, DECK_STEMMING_DIAMETERS = 8, 6
#: What a pattern settles. The plan's own values of these are replaced.
PATTERN = [
    *("hole_diameter_mm", "bench_height_m", "hole_depth_m", "burden_m", "spacing_m", "stemming_m"),
    *("explosive_density_g_cm3", "decks", "deck_stemming_m", "charge_per_hole_kg", CHARGE),
    *("powder_factor_kg_m3", "subdrill_m", "holes_per_delay"),
]
_FOLLOWING = ("charge_length_m", "linear_charge_kg_m", "total_charge_kg", "delays")
_SET_BY_THE_BENCH = ("bench_height_m", "hole_depth_m", "subdrill_m")


def can_be_designed(plan: pd.Series) -> bool:
    """Whether a plan gives its explosive's density, and its bench's height or its holes' depth."""
    known = complete_plan(plan)
    return "explosive_density_g_cm3" in known and (
        "bench_height_m" in known or "hole_depth_m" in known
    )


def drillable(
    plan: pd.Series,
    diameters_mm: Sequence[float],
    holes_per_delay: Sequence[float],
    system: UnitSystem,
) -> pd.DataFrame:
    """The patterns for a plan's bench and explosive, in lengths of 0.1 m or half a foot."""
    known = complete_plan(plan)
    if not can_be_designed(plan):
        needed = f'"{label("bench_height_m")}" and "{label("explosive_density_g_cm3")}"'
        raise InputError(f"To design a pattern, the plan needs {needed}.")
    step_m = 0.1524 if system.name == "us" else 0.1
    table = pd.concat([_of_diameter(plan, mm, step_m) for mm in diameters_mm], ignore_index=True)
    kept = [
        n
        for n in plan.index
        if n not in (*table, *PATTERN, *_FOLLOWING) and not n.endswith("_ratio")
    ]
    table = table.assign(explosive_density_g_cm3=known["explosive_density_g_cm3"], **plan[kept])
    table = table.merge(
        pd.Series(holes_per_delay, name="holes_per_delay", dtype=float), how="cross"
    )
    table = complete_shots(table)
    return table[~(table["powder_factor_kg_m3"] < usual.POWDER_FACTORS_KG_M3[0])].reset_index(
        drop=True
    )


def _of_diameter(plan: pd.Series, diameter_mm: float, step_m: float) -> pd.DataFrame:
    def steps(low_m: float, high_m: float) -> np.ndarray:
        first, last = np.ceil(low_m / step_m - 1e-9), np.floor(high_m / step_m + 1e-9)
        return (np.arange(first, last + 1) * step_m).round(4)

    def at_least(length_m: float) -> float:
        return steps(length_m, length_m + step_m)[0]

    diameter_m, known = diameter_mm / 1000, complete_plan(plan)
    bench = {name: known[name] for name in _SET_BY_THE_BENCH if name in known}
    if "hole_depth_m" not in bench:
        slope_m = bench["bench_height_m"] / np.sin(np.radians(plan.get("hole_angle_deg", 90)))
        subdrill_m = bench.get("subdrill_m", SUBDRILL_DIAMETERS * diameter_m)
        bench["hole_depth_m"] = round(round((slope_m + subdrill_m) / step_m) * step_m, 4)
        bench["subdrill_m"] = round(max(bench["hole_depth_m"] - slope_m, 0), 4)
    height_m, least_m = (
        bench.get("bench_height_m", bench["hole_depth_m"]),
        usual.LEAST_DIAMETERS * diameter_m,
    )
    between_m = at_least(plan.get("deck_stemming_m") or DECK_STEMMING_DIAMETERS * diameter_m)
    parts = [np.empty((0, 4))]
    for burden_m in steps(*np.multiply(usual.BURDEN_DIAMETERS, diameter_m)):
        low_m, high_m = np.multiply(usual.STEMMING_BURDENS, burden_m)
        spacings_m = steps(*np.multiply(usual.SPACING_BURDENS, burden_m))
        choices = (
            [burden_m],
            spacings_m,
            steps(max(low_m, least_m), high_m),
            range(1, MAX_DECKS + 1),
        )
        if usual.LEAST_STIFFNESS * burden_m <= height_m:
            parts.append(np.stack(np.meshgrid(*choices), axis=-1).reshape(-1, 4))
        if sum(map(len, parts)) > MAX_CANDIDATES:
            raise InputError(
                f"Holes of {diameter_mm:g} mm give over {MAX_CANDIDATES:,} patterns, which "
                "is the limit."
            )
    table = pd.DataFrame(np.vstack(parts), columns=["burden_m", "spacing_m", "stemming_m", "decks"])
    table = table.assign(
        hole_diameter_mm=diameter_mm, deck_stemming_m=between_m * (table["decks"] > 1), **bench
    )
    charged_m = table["hole_depth_m"] - table["stemming_m"] - (table["decks"] - 1) * between_m
    return table[charged_m / table["decks"] >= least_m - 1e-9]


def outside_records(setting: Setting, shots: pd.DataFrame) -> pd.DataFrame:
    """For each range of a model's records that a pattern can leave, the shots that leave it."""
    outside = {}
    for model in (model for model in setting.models.values() if model.readings):
        for name, (low, high) in model.ranges.items():
            if (
                (name in PATTERN or name.endswith("_ratio"))
                and name in shots
                and name not in _SET_BY_THE_BENCH
            ):
                span = " to ".join(
                    setting.system.text(edge, describe(name).unit) for edge in (low, high)
                )
                why = (
                    f"the records of {HAZARDS[model.hazard].words} have "
                    f"{in_words([name])} from {span}"
                )
                outside[why] = (shots[name] < low * (1 - 1e-9)) | (shots[name] > high * (1 + 1e-9))
    return pd.DataFrame(outside, shots.index, dtype=bool)


def passing(setting: Setting, shots: pd.DataFrame) -> pd.DataFrame:
    """Those of some completed shots that comply at every receiver."""
    for check in setting.checks(shots.columns):
        if len(shots):
            shots = shots.loc[check.passing(as_placed(setting, shots))]
    return shots


def obstacles(setting: Setting, shots: pd.DataFrame) -> list[str]:
    """Where no shot passes: the one that comes closest, and what stands in its way."""
    if shots.empty:
        return ["No pattern in the usual proportions fits this bench and these holes."]
    outside = outside_records(setting, shots)
    if (within := ~outside.any(axis=1)).any():
        shots = shots[within]
    else:
        shots = shots[outside.sum(axis=1) == outside.sum(axis=1).min()]
    # The mildest shots by each input that a hazard depends on, and a sample of the rest.
    mildest = [shots.nsmallest(20, CHARGE), shots.nlargest(20, ["stemming_m", "burden_m"])]
    sample = pd.concat([*mildest, shots.iloc[:: len(shots) // 100 + 1]]).drop_duplicates()
    checks, placed = setting.checks(shots.columns), as_placed(setting, sample)
    shares = pd.concat([check.shares(placed).max(axis=1) for check in checks], axis=1)
    closest = (shares.clip(lower=1).sum(axis=1) + 1e-3 * shares.max(axis=1).fillna(0)).idxmin()
    return [
        f"The closest is {in_a_phrase(shots.loc[closest], setting.system)}.",
        *(f"It leaves a model's records: {why}." for why in outside.columns[outside.loc[closest]]),
        *in_the_way(setting, placed.loc[closest]),
    ]


def in_the_way(setting: Setting, shot: pd.Series) -> list[str]:
    """For each hazard that a shot fails, its worst receiver, the limit there and the reason."""
    causes = []
    for check in setting.checks(shot.index):
        if len(failures := failing(check.judge(shot))):
            worst = (
                failures.loc[failures["share_of_limit"].fillna(0).idxmax()]
                if "share_of_limit" in failures
                else failures.iloc[0]
            )
            upper, limit = (
                setting.system.text(worst.get(n, np.nan), check.hazard.unit)
                for n in ("upper", "limit")
            )
            amounts = (
                f" ({upper} against {limit})"
                if worst.get("upper", np.inf) + worst["limit"] < np.inf
                else ""
            )
            place = check.receivers["receiver"][worst.name]
            causes.append(
                f"{check.hazard.words.capitalize()} at {place}: {worst['reason']}{amounts}."
            )
    return causes


def in_a_phrase(shot: pd.Series, system: UnitSystem) -> str:
    """A pattern as a blaster says it."""
    diameter = system.text(shot["hole_diameter_mm"], "mm")
    burden, spacing, stemming = (
        system.text(shot[n], "m") for n in ("burden_m", "spacing_m", "stemming_m")
    )
    holes = shot.get("holes_per_delay", 1)
    together = f", from {holes:g} holes" if holes > 1 else ""
    decks = f" in {shot['decks']:g} decks" if shot["decks"] > 1 else ""
    return (
        f"{diameter} holes at {burden} × {spacing}, with {stemming} of stemming, "
        f"{system.text(round(shot['charge_per_hole_kg'], 1), 'kg')} a hole{decks} and "
        f"{system.text(round(shot[CHARGE], 1), 'kg')} per delay{together}"
    )
