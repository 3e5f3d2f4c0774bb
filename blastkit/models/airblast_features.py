"""Inputs that equations take and files do not hold: scaled distance, tailwind, sines, cosines."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from blastkit.errors import InputError
from blastkit.laws.scaling import cube_root_scaled, tailwind_m_s

SCALED_DISTANCE = "scaled_distance_m_kg3"
WIND_COLUMNS = ("wind_speed_m_s", "wind_from_deg", "bearing_deg")
#: What replaces each angle, so that 359° lies next to 1°.
CIRCULAR = {
    "bearing_deg": ("bearing_sin", "bearing_cos"),
    "wind_from_deg": ("wind_from_sin", "wind_from_cos"),
}


def _sine(angle_deg: Any) -> Any:
    return np.sin(np.radians(angle_deg))


def _cosine(angle_deg: Any) -> Any:
    return np.cos(np.radians(angle_deg))


#: For each derived input, its function and the columns that it takes.
DERIVED: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
    SCALED_DISTANCE: (cube_root_scaled, ("distance_m", "charge_per_delay_kg")),
    "tailwind_m_s": (tailwind_m_s, WIND_COLUMNS),
    "bearing_sin": (_sine, ("bearing_deg",)),
    "bearing_cos": (_cosine, ("bearing_deg",)),
    "wind_from_sin": (_sine, ("wind_from_deg",)),
    "wind_from_cos": (_cosine, ("wind_from_deg",)),
}


def circular(names: Iterable[str]) -> list[str]:
    """The same inputs with each angle replaced by its sine and cosine.

    >>> circular(["temperature_c", "bearing_deg"])
    ['temperature_c', 'bearing_sin', 'bearing_cos']
    """
    return [part for name in names for part in CIRCULAR.get(name, (name,))]


def source_columns(names: Iterable[str]) -> list[str]:
    """The recorded columns that these inputs are, or are computed from."""
    sources = (DERIVED[name][1] if name in DERIVED else (name,) for name in names)
    return list(dict.fromkeys(column for columns in sources for column in columns))


def screened_inputs(importance: pd.Series, min_share: float) -> list[str]:
    """Those of the paper's seven inputs that were ranked, then others with this share or more.

    An input that one of the seven stands for, as scaled distance does for distance, is left out.
    """
    has_ratio = "stemming_depth_ratio" in importance
    stemming = "stemming_depth_ratio" if has_ratio else "stemming_m"
    seven = [SCALED_DISTANCE, stemming, "total_charge_kg", *WIND_COLUMNS, "temperature_c"]
    covered = [*source_columns(seven), *(["stemming_m", "hole_depth_m"] if has_ratio else [])]
    others = importance.drop([*seven, *covered], errors="ignore")
    return [*(name for name in seven if name in importance), *others.index[others >= min_share]]


def feature_table(readings: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The named inputs as finite numbers; a derived one is computed wherever it can be.

    >>> shot = pd.DataFrame({"distance_m": [100], "charge_per_delay_kg": [8]})
    >>> feature_table(shot, ["scaled_distance_m_kg3"]).to_dict("list")
    {'scaled_distance_m_kg3': [50.0]}
    """
    features = {}
    for name in names:
        # A stored copy goes stale when a caller varies the distance or the wind.
        is_computable = name in DERIVED and all(c in readings for c in DERIVED[name][1])
        if name in readings and not is_computable:
            features[name] = _numbers(readings, name)
        elif name in DERIVED:
            function, columns = DERIVED[name]
            with np.errstate(all="ignore"):
                features[name] = function(*(_numbers(readings, c) for c in columns))
        else:
            features[name] = _numbers(readings, name)
    table = pd.DataFrame(features, index=readings.index)
    if SCALED_DISTANCE in table:
        scaled = table[SCALED_DISTANCE]
        require(np.isfinite(scaled) & (scaled > 0), "Distance and charge must be above zero")
    return table


def require(holds: pd.Series, rule: str) -> None:
    """Raise an InputError that states the rule and names the first rows to break it."""
    broken = holds.index[~holds.to_numpy()]
    if len(broken):
        more = f" and {len(broken) - 5:,} more" if len(broken) > 5 else ""
        rows = "row" if len(broken) == 1 else "rows"
        raise InputError(f"{rule}; see {rows} {', '.join(map(str, broken[:5]))}{more}.")


def as_table(X: Any) -> pd.DataFrame:
    """A DataFrame with text for column names; an array's columns are x0, x1 and so on."""
    table = pd.DataFrame(X)
    return table.rename(columns=lambda name: name if isinstance(name, str) else f"x{name}")


def as_target(y: Any, rows: pd.DataFrame) -> np.ndarray:
    """The measured values as finite numbers, one for each row."""
    measured = np.asarray(y, dtype=float).ravel()
    if len(measured) != len(rows):
        raise InputError(f"There are {len(rows)} rows of inputs but {len(measured)} measurements.")
    require(pd.Series(np.isfinite(measured), rows.index), "Every measurement must be a number")
    return measured


def _numbers(readings: pd.DataFrame, column: str) -> np.ndarray:
    if column not in readings:
        raise InputError(f"The model needs a column {column!r}. Add it to the table.")
    values = pd.to_numeric(readings[column], errors="coerce").astype(float)
    require(np.isfinite(values), f"{column!r} must be a number in every row")
    return values.to_numpy()
