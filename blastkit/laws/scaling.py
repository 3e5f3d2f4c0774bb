"""Scaled distances and the wind along a path: the variables of the attenuation laws."""

from typing import Any

import numpy as np


def square_root_scaled(distance_m: Any, charge_kg: Any) -> Any:
    """Scaled distance for ground vibration, in m/√kg."""
    return distance_m / np.sqrt(charge_kg)


def cube_root_scaled(distance_m: Any, charge_kg: Any) -> Any:
    """Scaled distance for airblast, in m/∛kg."""
    return distance_m / np.cbrt(charge_kg)


def tailwind_m_s(wind_speed_m_s: Any, wind_from_deg: Any, bearing_deg: Any) -> Any:
    """Wind along the path, positive when it blows from the blast toward the receiver.

    >>> float(tailwind_m_s(5, wind_from_deg=270, bearing_deg=90))
    5.0
    """
    return -wind_speed_m_s * np.cos(np.radians(wind_from_deg - bearing_deg))


def bearing_deg(east_m: Any, north_m: Any) -> Any:
    """Direction of an offset from the blast, clockwise from north."""
    return np.degrees(np.arctan2(east_m, north_m)) % 360
