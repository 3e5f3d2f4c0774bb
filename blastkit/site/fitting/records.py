"""A site's readings as arrays, with the blast and station that each belongs to."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from blastkit.errors import InputError
from blastkit.laws.attenuation import to_log
from blastkit.quantities import CENSORED_SUFFIX, TARGETS, describe
from blastkit.site import features as ft

MIN_BLASTS, MIN_READINGS, MAX_READINGS = 8, 20, 100_000
MIN_UNCENSORED = 10
REGULATORS_ASK_FOR = 30
#: Stations beyond the most recorded are treated as new locations, which bounds time and memory.
MAX_STATIONS = 300
_MAX_MISSING_SHARE = 0.5


@dataclass(frozen=True)
class Records:
    """Complete features and log amplitudes.

    ``censored`` is -1 where the truth lies below the reading, +1 above, else 0. ``blasts`` and
    ``locations`` number the groups; ``stations`` names the locations that may earn an effect.
    """

    hazard: str
    features: ft.Features
    log_amplitude: np.ndarray
    censored: np.ndarray
    blasts: np.ndarray
    locations: np.ndarray
    stations: np.ndarray

    def __len__(self) -> int:
        return len(self.log_amplitude)

    @property
    def signs(self) -> dict[str, int]:
        """The constrained features that these records have."""
        return {name: sign for name, sign in ft.signs(self.hazard).items() if name in self.features}

    def rows(self, chosen: np.ndarray) -> "Records":
        """Some of the readings."""
        arrays = (self.log_amplitude, self.censored, self.blasts, self.locations, self.stations)
        features = {name: values[chosen] for name, values in self.features.items()}
        return Records(self.hazard, features, *(array[chosen] for array in arrays))

    def only(self, names: list[str]) -> "Records":
        """The same readings with some of the features."""
        return replace(self, features={n: v for n, v in self.features.items() if n in names})


def find_target(table: pd.DataFrame, hazard: str) -> str:
    """The column to fit: for vibration, the peak component before the vector sum."""
    for name in TARGETS[hazard]:
        if name in table and table[name].notna().any():
            return name
    raise InputError(f"Fitting {hazard} needs the column {' or '.join(TARGETS[hazard])}.")


def gather(table: pd.DataFrame, hazard: str, stations: np.ndarray) -> tuple[Records, list[str]]:
    """The records in a table, and notes on what was assumed; refuses too few."""
    target = find_target(table, hazard)
    if not MIN_READINGS <= len(table) <= MAX_READINGS:
        raise InputError(
            f"There are {len(table):,} readings, and a site model takes {MIN_READINGS} to "
            f"{MAX_READINGS:,}, from at least {MIN_BLASTS} blasts. "
            + ("Record more blasts." if len(table) < MIN_READINGS else "Fit the latest ones.")
        )
    amplitude = ft.numbers(table, [target])[target]
    if (blank := np.isnan(amplitude)).any():
        raise InputError(f"Row {table.index[blank][0]} has no {target}. Fill it in or remove it.")
    marks = ft.labels(table, target + CENSORED_SUFFIX)
    censored = (marks == ">").astype(int) - (marks == "<")
    exact = amplitude[censored == 0]
    if len(exact) < MIN_UNCENSORED or np.ptp(exact) == 0:
        raise InputError(
            f"A site model needs at least {MIN_UNCENSORED} readings that are values, not bounds "
            "such as <0.127, and that are not all the same."
        )

    notes = []
    if len(table) < REGULATORS_ASK_FOR:
        notes.append(
            f"There are only {len(table)} readings. Regulators ask for more: OSMRE's regression "
            f"worksheet takes at least {REGULATORS_ASK_FOR}."
        )
    if censored.any():
        notes.append(f"{np.count_nonzero(censored)} readings are bounds, fitted as censored.")
    measured = ft.measurements(table, hazard)
    blasts = _blasts(table, hazard, measured, notes)
    features = _complete(ft.derive(measured), hazard, notes)
    # One blast cannot tell a station's effect from chance.
    seen = pd.Series(blasts).groupby(stations).nunique().drop("", errors="ignore")
    most_recorded = seen[seen > 1].nlargest(MAX_STATIONS).index
    locations = pd.factorize(np.where(stations == "", -1 - np.arange(len(table)), stations))[0]
    kept = np.where(pd.Series(stations).isin(most_recorded), stations, "")
    records = Records(
        hazard, features, to_log(amplitude, hazard), censored, blasts, locations, kept
    )
    return records, notes


def _blasts(
    table: pd.DataFrame, hazard: str, measured: ft.Features, notes: list[str]
) -> np.ndarray:
    names = ft.labels(table, "blast_id")
    unnamed = names == ""
    guessed = np.arange(len(table))
    remedy = "Record more blasts."
    if hazard != "flyrock" and unnamed.any():
        per_reading = {ft.DISTANCE, "bearing_deg", *ft.STATION_POSITION, *ft.WEATHER}
        design = pd.DataFrame({n: v for n, v in measured.items() if n not in per_reading})
        design["date"] = ft.labels(table, "date")
        guessed = design.groupby(list(design), dropna=False).ngroup().to_numpy()
        if guessed.max() + 1 < MIN_BLASTS:  # a few standard charges, fired again and again
            guessed = np.cumsum(np.diff(guessed, prepend=-1) != 0)
        assumed = (
            f"{unnamed.sum():,} readings name no blast, so those with the same charge, design "
            "and date count as one blast."
        )
        notes.append(assumed)
        remedy = f"{assumed} Add a blast_id column, or record more blasts."
    blasts = pd.factorize(np.where(unnamed, guessed, names))[0]
    if (count := blasts.max() + 1) < MIN_BLASTS:
        raise InputError(
            f"The readings come from {count} blasts, and testing a bound on held-out blasts "
            f"takes at least {MIN_BLASTS}. {remedy}"
        )
    return blasts


def _complete(features: ft.Features, hazard: str, notes: list[str]) -> ft.Features:
    """Features that vary and are mostly there, with the median in their gaps."""
    if {"burden_m", "stemming_m"} <= features.keys():
        features.pop("stemming_burden_ratio", None)  # it would reward a smaller burden
    # Physics says what these do beyond the records, even where they never varied.
    extrapolated = ft.required_inputs(hazard) or ft.signs(hazard)
    kept = {}
    for name, values in features.items():
        gaps = np.isnan(values)
        if gaps.mean() > _MAX_MISSING_SHARE:
            if ft.sources(name) == (name,):
                notes.append(f"{describe(name).words} is left out: {gaps.mean():.0%} is missing.")
        elif name in extrapolated or np.ptp(values[~gaps]) > 1e-9:
            kept[name] = np.where(gaps, np.median(values[~gaps]), values)
    if hazard == "flyrock" and not any(np.ptp(values) > 1e-9 for values in kept.values()):
        raise InputError(
            "No design input varies between these blasts. A flyrock model needs at least one, "
            "such as charge_per_delay_kg, stemming_m, burden_m or powder_factor_kg_m3."
        )
    return kept
