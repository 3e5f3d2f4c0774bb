"""Amounts as users type them, and tables in the units that they work in."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from blastkit.errors import InputError
from blastkit.quantities import QUANTITIES
from blastkit.units import convert, find_unit, units_like

_AMOUNT = re.compile(r"\s*(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\d\s,.].*)?")
_US_UNITS = {
    "m": "ft",
    "mm": "in",
    "kg": "lb",
    "mm/s": "in/s",
    "m/s": "mph",
    "kg/m": "lb/ft",
    "kg/m³": "lb/yd³",
    "°C": "°F",
}
_US_SUFFIXES = {"_mm_s": ("mm/s", "_in_s"), "_kg": ("kg", "_lb"), "_m": ("m", "_ft")}


def split_amount(text: str) -> tuple[float, str | None] | None:
    """The number and unit in text such as "5 mm/s", or None if it is no amount."""
    match = _AMOUNT.fullmatch(text)
    return (float(match[1]), match[2]) if match else None


def parse_amount(text: str, quantity: str, bare_unit: str | None = None) -> float:
    """An amount in its quantity's canonical unit; a bare number is taken in ``bare_unit``.

    >>> parse_amount("500 ft", "distance_m")
    152.4
    """
    known = QUANTITIES[quantity]
    number, unit = split_amount(text) or (None, None)
    unit = unit or bare_unit
    if number is None or unit is None or find_unit(unit) is None:
        raise InputError(
            f"{known.words} {text!r} needs a number, without commas, and one of the units "
            f"{', '.join(units_like(known.unit))}."
        )
    if number <= 0 or not known.low <= (value := convert(number, unit, known.unit)) <= known.high:
        raise InputError(
            f"{known.words} {text!r} must be above {round(known.low, 6):g} and at most "
            f"{known.high:g} {known.unit}."
        )
    return float(value)


def figures(value: float) -> str:
    """A number to four figures, or whole above 1,000."""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


@dataclass(frozen=True)
class UnitSystem:
    """Shows canonical values in "metric" or "us" units."""

    name: str = "metric"

    def __post_init__(self) -> None:
        if self.name not in ("metric", "us"):
            raise InputError(f"Units are metric or us, not {self.name!r}.")

    def unit(self, canonical: str) -> str:
        """The unit shown in place of a canonical one."""
        return _US_UNITS.get(canonical, canonical) if self.name == "us" else canonical

    def value(self, values: Any, canonical: str) -> Any:
        """Values in the unit shown."""
        shown = self.unit(canonical)
        return values if shown == canonical else convert(values, canonical, shown)

    def text(self, value: float, canonical: str) -> str:
        """A value with its unit.

        >>> UnitSystem("us").text(12.7, "mm/s")
        '0.5 in/s'
        """
        return f"{figures(self.value(value, canonical))} {self.unit(canonical)}".rstrip()

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Convert, and rename, the columns whose names end in _m, _kg or _mm_s."""
        shown = table.copy()
        for name in table if self.name == "us" else ():
            for suffix, (unit, us_suffix) in _US_SUFFIXES.items():
                if name.endswith(suffix):
                    shown[name] = self.value(table[name], unit)
                    shown = shown.rename(columns={name: name.removesuffix(suffix) + us_suffix})
        return shown

    def rows(self, table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        """Convert columns whose unit differs from row to row and stands in the column ``unit``."""
        shown = table.copy()
        for unit, rows in table.groupby("unit").groups.items():
            shown.loc[rows, columns] = self.value(table.loc[rows, columns], unit)
            shown.loc[rows, "unit"] = self.unit(unit)
        return shown


METRIC = UnitSystem()
