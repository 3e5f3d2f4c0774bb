"""Made-up shots for asking an airblast model what each input does to it."""

from typing import Any

import numpy as np
import pandas as pd

from blastkit.errors import InputError
from blastkit.models.airblast_features import (
    CIRCULAR,
    DERIVED,
    SCALED_DISTANCE,
    WIND_COLUMNS,
    feature_table,
)
from blastkit.quantities import describe

_WIND_TO_PATH_DEG = {"along": 180, "across": 90, "against": 0}


def has_wind(readings: pd.DataFrame) -> bool:
    """Whether the table holds what a tailwind is computed from."""
    return all(column in readings for column in WIND_COLUMNS)


def reference_shot(readings: pd.DataFrame) -> pd.Series:
    """Every input at its median, with the wind toward the receiver."""
    shot = readings.median()
    if has_wind(readings):
        shot["wind_from_deg"] = (shot["bearing_deg"] + _WIND_TO_PATH_DEG["along"]) % 360
    return shot


def parametric_cases(readings: pd.DataFrame) -> pd.DataFrame:
    """The reference shot, then each input at its 5th and 95th percentile, then the wind turned."""
    shot = reference_shot(readings)
    cases = {"Reference": shot}
    for name in (name for name in readings if name not in CIRCULAR):
        for value in readings[name].quantile([0.05, 0.95]):
            quantity = describe(name)
            cases[f"{quantity.words} {value:.4g} {quantity.unit}".strip()] = _with(
                shot, **{name: value}
            )
    if has_wind(readings):
        for way in ("across", "against"):
            wind_from_deg = (shot["bearing_deg"] + _WIND_TO_PATH_DEG[way]) % 360
            cases[f"Wind {way} the path"] = _with(shot, wind_from_deg=wind_from_deg)
    return pd.DataFrame(cases).T.rename_axis("Case")


def stability_cases(readings: pd.DataFrame) -> pd.DataFrame:
    """Every input at its extremes, then the weather in which the published equations fail."""
    scaled = feature_table(readings, [SCALED_DISTANCE])[SCALED_DISTANCE].to_numpy()
    geometry = readings[list(DERIVED[SCALED_DISTANCE][1])]
    cases = {
        "All at minimum": _with(readings.min(), **geometry.iloc[scaled.argmin()]),
        "All at maximum": _with(readings.max(), **geometry.iloc[scaled.argmax()]),
    }
    weather = {
        "Calm air": ("wind_speed_m_s", 0),
        "Frost, −5 °C": ("temperature_c", -5),
        **{f"Wind from {angle}°": ("wind_from_deg", angle) for angle in (359, 0, 1, 180)},
    }
    for case, (name, value) in weather.items():
        if name in readings:
            cases[case] = _with(reference_shot(readings), **{name: value})
    return pd.DataFrame(cases).T.rename_axis("Case")


def predict_cases(models: dict[str, Any], cases: pd.DataFrame) -> pd.DataFrame:
    """A row per case and a column per model, with NaN where a model refuses the case."""

    def level(model: Any, position: int) -> float:
        try:
            return float(model.predict(cases.iloc[[position]])[0])
        except InputError:
            return np.nan

    levels = {name: [level(m, i) for i in range(len(cases))] for name, m in models.items()}
    return pd.DataFrame(levels, index=cases.index)


def wind_effect(predict: Any, readings: pd.DataFrame, wind_speed_m_s: float) -> pd.Series:
    """Change in level, from its mean over all directions, as the wind turns about the path.

    The index is the angle from the path to where the wind blows: 0° is a tailwind. Each value is
    an average over the readings.
    """
    levels = {}
    for angle_deg in range(0, 360, 10):
        wind_from_deg = (readings["bearing_deg"] + angle_deg + 180) % 360
        windy = readings.assign(wind_speed_m_s=wind_speed_m_s, wind_from_deg=wind_from_deg)
        levels[angle_deg] = np.mean(predict(windy))
    effect = pd.Series(levels)
    return effect - effect.mean()


def _with(shot: pd.Series, /, **changes: float) -> pd.Series:
    return pd.Series({**shot, **changes})
