"""The variables a site model is written in, derived alike from records and from plans."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from blastkit.errors import InputError
from blastkit.laws.scaling import bearing_deg, tailwind_m_s
from blastkit.quantities import FLYROCK_EFFECT, default_inputs, describe

#: Arrays of equal length by name, NaN where a row lacks the value.
Features = dict[str, np.ndarray]

CHARGE, DISTANCE = "charge_per_delay_kg", "distance_m"
SCALED_DISTANCE = {"ppv": "scaled_distance_m_kg2", "airblast": "scaled_distance_m_kg3"}
BLAST_POSITION = ("blast_x_m", "blast_y_m")
STATION_POSITION = ("station_x_m", "station_y_m")
DIRECTION = ("bearing_sin", "bearing_cos")
WEATHER = ("wind_speed_m_s", "wind_from_deg", "temperature_c")

# Ratios that move with the burden get the sign that keeps a smaller burden from looking safer.
_BURDEN_RATIOS = {
    "burden_spacing_ratio": -1,
    "spacing_burden_ratio": +1,
    "height_burden_ratio": +1,
    "subdrill_burden_ratio": +1,
}
# Keeps the log of a quantity that may be zero, such as stemming, finite.
LOG_OFFSET = 0.05


def signs(hazard: str) -> dict[str, int]:
    """Inputs whose effect physics settles: +1 where more is worse, -1 where more is safer."""
    if hazard == "flyrock":
        # Every published flyrock law grows with the hole's diameter.
        return FLYROCK_EFFECT | _BURDEN_RATIOS | {"hole_diameter_mm": +1}
    return {CHARGE: +1, "total_charge_kg": +1, DISTANCE: -1}


def required_inputs(hazard: str) -> list[str]:
    """Columns that every record and plan must have."""
    return [] if hazard == "flyrock" else [CHARGE, DISTANCE]


def usable_columns(hazard: str) -> list[str]:
    """Every numeric column that a model of this hazard can use."""
    place = [] if hazard == "flyrock" else ["bearing_deg", *BLAST_POSITION, *STATION_POSITION]
    return list(dict.fromkeys([*default_inputs(hazard), *place]))


def is_size(column: str) -> bool:
    """Whether a quantity is always above zero, so that it has a logarithm."""
    return describe(column).low > 0


def numbers(table: pd.DataFrame, columns: Iterable[str]) -> Features:
    """Those of the columns that the table has, as floats; refuses impossible values."""
    found = {}
    for name in (name for name in columns if name in table):
        quantity = describe(name)
        values = pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan)
        possible = np.isfinite(values) & (values >= quantity.low) & (values <= quantity.high)
        if (wrong := ~possible & table[name].notna().to_numpy()).any():
            raise InputError(
                f"Row {table.index[wrong][0]}: {table[name][wrong].iloc[0]} is not a possible "
                f"value of {name}. Correct it, or read the file with blastkit.read_table."
            )
        found[name] = values
    return found


def measurements(table: pd.DataFrame, hazard: str) -> Features:
    """The table's inputs in their own units, with bearings filled in from coordinates."""
    found = numbers(table, usable_columns(hazard))
    for name in required_inputs(hazard):
        if name not in found:
            raise InputError(f"A {hazard} model needs the column {name}.")
        if (blank := np.isnan(found[name])).any():
            raise InputError(f"Row {table.index[blank][0]} has no {name}. Fill it in.")
    if {*BLAST_POSITION, *STATION_POSITION} <= found.keys():
        pairs = zip(STATION_POSITION, BLAST_POSITION, strict=True)
        surveyed = bearing_deg(*(found[station] - found[blast] for station, blast in pairs))
        stated = found.get("bearing_deg", surveyed)
        found["bearing_deg"] = np.where(np.isnan(stated), surveyed, stated)
    return found


def derive(measured: Features) -> Features:
    """Logs of the sizes, and directions as vectors, so that 359° lies next to 1°.

    A receiver's coordinates act only through its bearing. The model therefore falls along
    every ray from the blast.
    """
    not_sizes = {"bearing_deg", *WEATHER, *BLAST_POSITION, *STATION_POSITION}
    features = {
        name: np.log(values + (0 if is_size(name) else LOG_OFFSET))
        for name, values in measured.items()
        if name not in not_sizes
    }
    features |= {n: measured[n] for n in (*BLAST_POSITION, "temperature_c") if n in measured}
    if (bearing := measured.get("bearing_deg")) is not None:
        features["bearing_sin"] = np.sin(np.radians(bearing))
        features["bearing_cos"] = np.cos(np.radians(bearing))
    if (speed := measured.get("wind_speed_m_s")) is not None:
        features["wind_speed_m_s"] = speed
        wind_from = measured.get("wind_from_deg", np.full(len(speed), np.nan))
        wind_from = np.where(speed == 0, 0, wind_from)  # calm air has no direction to record
        features["wind_north_m_s"] = tailwind_m_s(speed, wind_from, 0)
        features["wind_east_m_s"] = tailwind_m_s(speed, wind_from, 90)
        if bearing is not None:
            features["tailwind_m_s"] = tailwind_m_s(speed, wind_from, bearing)
    return features


def sources(feature: str) -> tuple[str, ...]:
    """The columns that a feature is derived from."""
    if feature in DIRECTION:
        return ("bearing_deg",)
    if feature in ("wind_north_m_s", "wind_east_m_s"):
        return ("wind_speed_m_s", "wind_from_deg")
    if feature == "tailwind_m_s":
        return ("wind_speed_m_s", "wind_from_deg", "bearing_deg")
    return (feature,)


def labels(table: pd.DataFrame, column: str) -> np.ndarray:
    """A label column as text, "" where blank or absent; 7 and 7.0 are the same label."""
    if column not in table:
        return np.full(len(table), "", dtype=object)
    codes, values = pd.factorize(table[column])
    whole = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
    return np.array([*(str(value).strip() for value in whole), ""], dtype=object)[codes]
