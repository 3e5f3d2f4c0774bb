"""Units of measure: how people spell them, and conversion between them."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from blastkit.errors import InputError

REFERENCE_PRESSURE_PA = 20e-6
_FOOT_M, _INCH_M, _POUND_KG, _PSI_PA = 0.3048, 0.0254, 0.45359237, 6894.757293168361


@dataclass(frozen=True)
class Unit:
    """A unit; ``value * scale + offset`` is the value in its dimension's base unit.

    ``use`` tells apart the units of one dimension that measure different things in blasting.
    """

    symbol: str
    dimension: str
    scale: float = 1.0
    spellings: str = ""
    offset: float = 0.0
    use: str = ""

    @property
    def kind(self) -> str:
        """What an amount in this unit is likely to be."""
        return self.use or self.dimension


_UNITS = (
    Unit("m", "length", 1, "meter meters metre metres mtr mtrs mts"),
    Unit("cm", "length", 0.01, use="size"),
    Unit("mm", "length", 0.001, "millimeters millimetres", use="size"),
    Unit("km", "length", 1000),
    Unit("ft", "length", _FOOT_M, "feet foot"),
    Unit("in", "length", _INCH_M, "inch inches", use="size"),
    Unit("yd", "length", 3 * _FOOT_M, "yards"),
    Unit("kg", "mass", 1, "kgs kilograms kg/delay kgs/delay kg/8ms kg/d"),
    Unit("g", "mass", 0.001, "grams"),
    Unit("t", "mass", 1000, "tonne tonnes", use="tonnage"),
    Unit("lb", "mass", _POUND_KG, "lbs pounds lb/delay lbs/delay lb/8ms lbs/8ms lb/d lbs/d"),
    Unit("m/s", "speed", 1, "m/sec", use="wind"),
    Unit("cm/s", "speed", 0.01, "cm/sec"),
    Unit("mm/s", "speed", 0.001, "mm/sec mmps mms-1 millimetres/second millimeters/second"),
    Unit("in/s", "speed", _INCH_M, "ips in/sec inch/s inch/sec inches/s inches/sec inches/second"),
    Unit("km/h", "speed", 1 / 3.6, "kph kmh km/hr", use="wind"),
    Unit("mph", "speed", 0.44704, "mi/h", use="wind"),
    Unit("kn", "speed", 1852 / 3600, "kt kts knot knots", use="wind"),
    Unit("kg/m³", "density", 1, "kg/cum kg/bcm kgm-3"),
    Unit("g/cm³", "density", 1000, "g/cc t/m3"),
    Unit("lb/yd³", "density", _POUND_KG / (3 * _FOOT_M) ** 3, "lbs/yd3 lb/cy lbs/cy lb/bcy"),
    Unit("lb/ft³", "density", _POUND_KG / _FOOT_M**3, "lbs/ft3 pcf"),
    Unit("kg/m", "linear density", 1),
    Unit("lb/ft", "linear density", _POUND_KG / _FOOT_M, "lbs/ft"),
    Unit("Pa", "pressure", 1, "pascal pascals", use="sound"),
    Unit("kPa", "pressure", 1e3, use="sound"),
    Unit("MPa", "pressure", 1e6, "n/mm2"),
    Unit("GPa", "pressure", 1e9),
    Unit("mbar", "pressure", 100, "mb hpa", use="sound"),
    Unit("psi", "pressure", _PSI_PA, use="sound"),
    Unit("ksi", "pressure", 1e3 * _PSI_PA),
    Unit("dB", "level", 1, "dbl db(l) dblin db(lin) dbz db(z) decibels", use="sound"),
    # A weighting removes the low frequencies that carry airblast, so these convert to nothing.
    Unit("dB(A)", "A-weighted", 1, "dba a-weighted a-weighting laeq lamax lafmax", use="sound"),
    Unit("dB(C)", "C-weighted", 1, "dbc c-weighted c-weighting lceq lcpeak", use="sound"),
    Unit("MPa·ms", "impulse", 1, "mpa-msec mpa-ms mpa*ms"),
    Unit("kPa·ms", "impulse", 1e-3, "kpa-msec kpa-ms kpa*ms"),
    Unit("°C", "temperature", 1, "c degc celsius oc"),
    Unit("°F", "temperature", 5 / 9, "f degf fahrenheit", offset=-160 / 9),
    Unit("°", "angle", 1, "deg degree degrees"),
    Unit("Hz", "frequency", 1, "hertz"),
    Unit("%", "percent", 1, "pct percent"),
)

WEIGHTED = ("dB(A)", "dB(C)")


def _spelling_key(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text.replace("º", "°")).casefold()
    return re.sub(r"[\s.·^]", "", re.sub(r"_|\bper\b", "/", plain))


_BY_SPELLING = {
    _spelling_key(spelling): unit
    for unit in _UNITS
    for spelling in (unit.symbol, *unit.spellings.split())
}


def _in_prose() -> re.Pattern[str]:
    """Any unit within a text. A letter, or "in", is one only straight after a number."""
    short = [key for key in _BY_SPELLING if len(key) == 1 or key == "in"]
    words = "|".join(
        re.escape(key)
        .replace("/", r" ?(?:/|per) ?")
        .replace(r"\-", "[- ]?")
        .replace(r"\(", r" ?\(")
        for key in sorted(_BY_SPELLING.keys() - short, key=len, reverse=True)
    )
    after_number = rf"(?<![\w-])\d[\d.,]* ?((?-i:{'|'.join(short)}))(?! per )"
    return re.compile(rf"(?:(?<![^\W\d_])({words})|{after_number})(?![^\W_]|/|-\d)", re.IGNORECASE)


_IN_PROSE = _in_prose()


def units_named(text: str) -> set[Unit]:
    """The units and weightings that a title, label or remark names.

    >>> sorted(unit.symbol for unit in units_named("In March: 0.3 in per sec at 40m, A weighted"))
    ['dB(A)', 'in/s', 'm']
    """
    found = _IN_PROSE.findall(" ".join(unicodedata.normalize("NFKC", text).split()))
    spellings = (word or short for word, short in found)
    return {
        unit for s in spellings if (unit := find_unit(s) or find_unit(re.sub(r"^(.) ?", r"\1-", s)))
    }


@lru_cache(4096)
def kinds_named(text: str) -> frozenset[str]:
    """The kinds of unit that a text names."""
    return frozenset(unit.kind for unit in units_named(text))


def find_unit(text: str) -> Unit | None:
    """The unit that ``text`` spells, if any.

    >>> find_unit("IPS").symbol
    'in/s'
    """
    return _BY_SPELLING.get(_spelling_key(text))


def units_like(symbol: str) -> list[str]:
    """Symbols of the units that convert to ``symbol``, itself first."""
    dimension = _BY_SPELLING[_spelling_key(symbol)].dimension
    if dimension == "level":
        return [symbol, "Pa", "kPa", "mbar", "psi"]
    return [symbol, *(u.symbol for u in _UNITS if u.dimension == dimension and u.symbol != symbol)]


def db_to_pa(level_db: Any) -> Any:
    """Overpressure in pascals from its level in decibels."""
    return REFERENCE_PRESSURE_PA * 10 ** (level_db / 20)


def pa_to_db(pressure_pa: Any) -> Any:
    """Level in decibels of an overpressure in pascals."""
    return 20 * np.log10(pressure_pa / REFERENCE_PRESSURE_PA)


def convert(values: Any, source: str, target: str) -> Any:
    """Convert a number, array or Series between two units.

    >>> round(convert(0.5, "in/s", "mm/s"), 6)
    12.7
    """
    old, new = find_unit(source), find_unit(target)
    if old is None or new is None:
        raise InputError(f"{source if old is None else target!r} is not a unit blastkit knows.")
    if old == new:
        return values
    if (old.dimension, new.dimension) == ("pressure", "level"):
        return pa_to_db(values * old.scale)
    if (old.dimension, new.dimension) == ("level", "pressure"):
        return db_to_pa(values) / new.scale
    if old.dimension != new.dimension:
        choices = ", ".join(units_like(target))
        raise InputError(f"{source} does not convert to {target}. Use one of: {choices}.")
    return (values * old.scale + old.offset - new.offset) / new.scale
