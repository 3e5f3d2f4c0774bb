"""How finely a plan breaks the rock. Nothing here bears on a verdict."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from blastkit.data.blasts import blast_numbers
from blastkit.data.project import load_project
from blastkit.data.reader import Source, read_with_report
from blastkit.design.shot import complete_shots
from blastkit.errors import InputError, without_options
from blastkit.laws import fragmentation
from blastkit.vocabulary.amounts import UnitSystem
from blastkit.vocabulary.quantities import is_synthetic

MIN_BLASTS = 3
#: A size that most primary crushers cannot take.
OVERSIZE_M = 1.0
#: Rules of thumb, as multiples of the hole's diameter or of the burden. They are not limits.
BURDEN_DIAMETERS, SUBDRILL_DIAMETERS, SPACING_BURDENS = (25, 40), (3, 15), (1, 2)
STEMMING_BURDENS, LEAST_DIAMETERS, LEAST_STIFFNESS = (0.7, 1.2), 20, 2
#: From the least for soft rock to the most for hard.
POWDER_FACTORS_KG_M3 = (0.25, 0.8)
_NEEDED = ["powder_factor_kg_m3", "charge_per_hole_kg"]


@dataclass(frozen=True)
class RockFactor:
    """Kuz-Ram's rock factor.

    Attributes
    ----------
    blasts, held_out_error
        If it was fitted: to how many blasts, and the RMSE of ln size with each held out in turn.
    """

    value: float
    blasts: int = 0
    held_out_error: float = np.nan
    synthetic: bool = False

    def __str__(self) -> str:
        if not self.blasts:
            return (
                f"Sizes are a rough estimate by Kuz-Ram, with a rock factor of {self.value:g} that "
                "was not fitted to measured sizes."
            )
        origin = "synthetic blasts" if self.synthetic else "blasts"
        return (
            f"Sizes are by Kuz-Ram, with a rock factor of {self.value:.3g} fitted to {self.blasts} "
            f"{origin}. On held-out blasts it errs by a factor of "
            f"{np.exp(self.held_out_error):.2f}."
        )

    def sizes(self, shots: pd.DataFrame) -> pd.DataFrame:
        """``fragment_size_m``, the median, and ``uniformity`` for each of some ``shots``."""
        full = complete_shots(shots)
        pattern = ["hole_diameter_mm", "burden_m", "spacing_m", "bench_height_m", "hole_depth_m"]
        full = full.reindex(
            columns=[*_NEEDED, *pattern, "linear_charge_kg_m", "explosive_strength_pct"]
        )
        bench_m = full["bench_height_m"].fillna(full["hole_depth_m"])
        charged_m = full["charge_per_hole_kg"] / full["linear_charge_kg_m"]
        above_floor_m = charged_m - (full["hole_depth_m"] - bench_m).fillna(0)
        strength_pct = full["explosive_strength_pct"].fillna(100)
        index = fragmentation.uniformity(
            full["hole_diameter_mm"], full["burden_m"], full["spacing_m"], above_floor_m, bench_m
        )
        return pd.DataFrame(
            {
                "fragment_size_m": fragmentation.median_size_m(
                    self.value,
                    full["powder_factor_kg_m3"],
                    full["charge_per_hole_kg"],
                    strength_pct,
                ),
                "uniformity": index.where(index > 0),
            }
        )


def fit_rock_factor(sizes: Source) -> RockFactor:
    """Fit Kuz-Ram's rock factor to a site's measured sizes.

    Parameters
    ----------
    sizes
        A file or DataFrame with each blast's median fragment size, and its powder factor and
        charge per hole or the pattern that gives them.
    """
    with without_options():
        reading = read_with_report(sizes, "fragmentation")
    table = reading.table.select_dtypes("number").rename(columns=str)
    log_factors = np.log(table["fragment_size_m"] / RockFactor(1).sizes(table)["fragment_size_m"])
    by_blast = log_factors.groupby(blast_numbers(reading.table)).mean().dropna()
    if (count := len(by_blast)) < MIN_BLASTS:
        raise InputError(
            f"{reading.source} has {count} blasts with a fragment size, a powder factor and a "
            f"charge per hole. A rock factor needs {MIN_BLASTS}."
        )
    reading.log_set_aside()
    held_out = (by_blast - by_blast.mean()) * count / (count - 1)
    error = float(np.sqrt((held_out**2).mean()))
    return RockFactor(float(np.exp(by_blast.mean())), count, error, is_synthetic(reading.table))


def as_rock_factor(given: RockFactor | float | Source | None) -> RockFactor:
    """A number, or measured sizes to fit; by default the project's, or else medium rock's."""
    project = load_project()
    if given is None:
        given = project.file("sizes") or project.rock_factor or fragmentation.MEDIUM_ROCK
    if isinstance(given, RockFactor):
        return given
    try:
        value = float(given)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return fit_rock_factor(given)
    if not 0.5 <= value <= 25:
        raise InputError("A rock factor lies from 0.5 to 25: about 7 in medium rock, 13 in hard.")
    return RockFactor(value)


def unbroken_notes(shot: pd.Series, system: UnitSystem) -> list[str]:
    """Why a completed shot will not break the rock, if it will not."""
    if (powder := shot.get("powder_factor_kg_m3", np.nan)) < POWDER_FACTORS_KG_M3[0]:
        own, least = (system.text(q, "kg/m³") for q in (round(powder, 2), POWDER_FACTORS_KG_M3[0]))
        return [
            f"This plan will not break the rock: its powder factor is {own}, "
            f"and even soft rock takes {least}."
        ]
    if shot.get("stemming_m", 0) > 2 * shot.get("burden_m", np.nan):
        return ["This plan will not break the rock at the top: its stemming is over two burdens."]
    return []


def breakage_notes(
    shot: pd.Series, rock: RockFactor, oversize_m: float, system: UnitSystem
) -> list[str]:
    """Whether a completed shot will break the rock, how finely, and where it is unusual."""
    notes = unbroken_notes(shot, system)
    powder, burden_m = shot.get("powder_factor_kg_m3", np.nan), shot.get("burden_m", np.nan)
    diameter_m = shot.get("hole_diameter_mm", np.nan) / 1000
    charged_m = shot.get("charge_per_hole_kg", np.nan) / shot.get("linear_charge_kg_m", np.nan)
    proportions = (
        ("the burden", burden_m / diameter_m, "diameters", BURDEN_DIAMETERS),
        ("the spacing", shot.get("spacing_m", np.nan) / burden_m, "burdens", SPACING_BURDENS),
        (
            "the subdrill",
            shot.get("subdrill_m", np.nan) / diameter_m,
            "diameters",
            SUBDRILL_DIAMETERS,
        ),
        (
            "the stemming",
            shot.get("stemming_m", np.nan) / diameter_m,
            "diameters",
            (LEAST_DIAMETERS, np.inf),
        ),
        ("the stemming", shot.get("stemming_m", np.nan) / burden_m, "burdens", STEMMING_BURDENS),
        ("the charge", charged_m / diameter_m, "diameters long", (LEAST_DIAMETERS, np.inf)),
        (
            "the bench",
            shot.get("bench_height_m", np.nan) / burden_m,
            "burdens high",
            (LEAST_STIFFNESS, np.inf),
        ),
    )
    unusual = [
        f"{what} is {ratio:.3g} {of} (usually "
        f"{f'{low:g} to {high:g}' if high < np.inf else f'{low:g} or more'})"
        for what, ratio, of, (low, high) in proportions
        if ratio < 0.999 * low or ratio > 1.001 * high
    ]
    if powder > POWDER_FACTORS_KG_M3[1]:
        unusual.append(
            "the powder factor is above hard rock's "
            f"{system.text(POWDER_FACTORS_KG_M3[1], 'kg/m³')}"
        )
    if unusual:
        notes.append(f"Outside the usual proportions: {'; '.join(unusual)}.")
    median_m, index = rock.sizes(shot.to_frame().T).iloc[0]
    if median_m > 0:
        over = fragmentation.share_over(oversize_m, median_m, index)
        share = f", and {over:.1%} is over {system.text(oversize_m, 'm')}" if over >= 0 else ""
        notes.append(
            f"Half of the rock passes {system.text(round(median_m, 2), 'm')}{share}. {rock}"
        )
    return notes
