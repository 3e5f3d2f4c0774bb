"""The patterns that comply everywhere, and that no other beats on both fragment size and cost."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from blastkit.data.project import load_project
from blastkit.data.reader import Source
from blastkit.design.candidates import (
    PATTERN,
    drillable,
    obstacles,
    outside_records,
    passing,
)
from blastkit.design.charges import Models
from blastkit.design.fragments import RockFactor, as_rock_factor
from blastkit.design.inputs import Plan, Receivers
from blastkit.design.setting import Setting, as_placed, prepare
from blastkit.design.standards import Limits
from blastkit.design.support import model_notes
from blastkit.errors import InputError, advice
from blastkit.vocabulary.amounts import UnitSystem, parse_amount
from blastkit.vocabulary.hazards import HAZARDS
from blastkit.vocabulary.quantities import CHARGE
from blastkit.vocabulary.units import convert

#: In no currency. They give the shape of the trade-off, and not a cost to quote.
EXAMPLE_PRICES = {"drilling_per_m": 12.0, "explosive_per_kg": 1.5, "detonator": 20.0}
_US_PRICES = {
    "drilling_per_ft": ("drilling_per_m", convert(1, "m", "ft")),
    "explosive_per_lb": ("explosive_per_kg", convert(1, "kg", "lb")),
}
MAX_DIAMETERS = 12
_EQUILATERAL = 1.15
_FIRST_BATCH = 2_000


def design_patterns(
    plan: Source | Plan | None = None,
    receivers: Source | Receivers | None = None,
    models: Models | None = None,
    standards: Limits | None = None,
    *,
    hole_diameters: str | Sequence[str] | None = None,
    rock_factor: float | Source | RockFactor | None = None,
    prices: Mapping[str, float] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The patterns that comply at every receiver, from the finest fragments to the lowest cost.

    Every pattern in the usual proportions is a candidate, with its lengths rounded to what can be
    drilled. None leaves a site model's records.

    Parameters
    ----------
    plan
        A plan less its pattern: at least the bench's height and the explosive's density. Its
        subdrill, stemming between decks and holes per delay are kept where it states them.
    receivers, models, standards, options
        As for :func:`blastkit.assess`.
    hole_diameters
        Those that the site can drill, such as ``["76 mm", "4 in"]``.
    rock_factor
        Kuz-Ram's, or a table of measured sizes to fit it to. By default 7, for medium rock.
    prices
        ``drilling_per_m``, ``explosive_per_kg`` and ``detonator``; or ``drilling_per_ft`` and
        ``explosive_per_lb``. By default, example prices.

    Returns
    -------
    DataFrame
        A row per pattern, in metric units, with its ``fragment_size_m`` and ``cost_per_m3``. Each
        row is a plan that :func:`blastkit.assess` takes as it is. ``attrs["notes"]`` says what it
        rests on. If nothing passes, it is empty, and they say what stands in the way.
    """
    setting = prepare(plan, receivers, models, standards, **options)
    patterns = patterns_in(setting, hole_diameters, as_rock_factor(rock_factor), prices)
    if patterns.empty:
        logging.getLogger("blastkit").warning(patterns.attrs["notes"][0])
    return patterns


def patterns_in(
    setting: Setting,
    hole_diameters: str | Sequence[str] | None,
    rock: RockFactor,
    prices: Mapping[str, float] | None,
) -> pd.DataFrame:
    """:func:`design_patterns`, once its files have been read."""
    project, stated = load_project(), setting.placing.plan.values
    diameters_mm = _diameters_mm(hole_diameters or project.hole_diameters, stated)
    paid = _prices(prices or project.prices)
    shots = drillable(stated, diameters_mm, [stated.get("holes_per_delay", 1)], setting.system)
    shots = shots.join(rock.sizes(shots)).assign(cost_per_m3=_cost_per_m3(shots, paid))
    # Beside a pattern, a charge per delay only describes it. Alone, it is the most allowed.
    most_kg = stated.get(CHARGE, np.inf) if "stemming_m" not in stated else np.inf
    if most_kg < shots[CHARGE].min():
        least = setting.system.text(round(shots[CHARGE].min(), 1), "kg")
        raise InputError(f"These holes need {least} per delay, which is more than the plan allows.")
    shots = shots[shots[CHARGE] <= most_kg]
    front = _front(setting, shots[~outside_records(setting, shots).any(axis=1)])

    judged = {check.hazard.name for check in setting.checks(shots.columns)}
    notes = [str(rock), *setting.notes]
    if paid == EXAMPLE_PRICES:
        notes.append(
            "Costs are at EXAMPLE prices, in no currency: 12 a metre drilled, 1.5 a kilogram and "
            "20 a detonator."
        )
    notes += [note for model in setting.models.values() for note in model_notes(model)]
    notes += [
        f"Not checked: {hazard.words}." for name, hazard in HAZARDS.items() if name not in judged
    ]
    if front.empty:
        plain = shots.drop(columns=["fragment_size_m", "uniformity", "cost_per_m3"])
        notes.insert(0, " ".join(["No pattern complies.", *obstacles(setting, plain)]))

    others = [
        name
        for name in stated.index
        if name in front and name not in PATTERN and not name.endswith("_ratio")
    ]
    shown = front.filter([*PATTERN[:12], "fragment_size_m", "cost_per_m3", *PATTERN[12:], *others])
    table = shown.reset_index(drop=True).astype({"decks": int, "holes_per_delay": int})
    table = table.assign(**setting.placing.stated.labels())
    table = table.assign(synthetic="yes") if setting.synthetic else table
    table.attrs["notes"] = notes
    return table


def margins(setting: Setting, shots: pd.DataFrame) -> pd.DataFrame:
    """For each of some completed shots, receiver and hazard: the ``share`` of the limit it uses."""
    names, placed = setting.placing.receivers.table["receiver"], as_placed(setting, shots)
    shares = {check.hazard.name: check.shares(placed) for check in setting.checks(shots.columns)}
    table = pd.concat(shares, axis=1, names=["hazard", "number"])
    table = table.melt(value_name="share", ignore_index=False).dropna()
    return table.assign(receiver=names[table["number"]].to_numpy())


def _front(setting: Setting, shots: pd.DataFrame) -> pd.DataFrame:
    """The passing shots that no other beats. One that a passing shot beats is never judged."""
    keys = shots[["fragment_size_m", "cost_per_m3"]].round(9)
    skew = (shots["spacing_m"] / shots["burden_m"] - _EQUILATERAL).abs()
    order = np.lexsort((skew, keys["cost_per_m3"], keys["fragment_size_m"]))
    waiting, found, size = shots.iloc[order], [shots[:0]], _FIRST_BATCH
    while len(waiting):
        batch, waiting = waiting[:size], waiting[size:]
        passed = passing(setting, batch)
        costs = passed["cost_per_m3"].round(9)
        found.append(passed[costs < costs.cummin().shift(fill_value=np.inf)])
        if len(passed):
            waiting = waiting[waiting["cost_per_m3"].round(9) < costs.min()]
        size *= 2
    return pd.concat(found)


def _cost_per_m3(shots: pd.DataFrame, prices: Mapping[str, float]) -> pd.Series:
    per_hole = (
        prices["drilling_per_m"] * shots["hole_depth_m"]
        + prices["explosive_per_kg"] * shots["charge_per_hole_kg"]
        + prices["detonator"] * shots["decks"]
    )
    return per_hole * shots["powder_factor_kg_m3"] / shots["charge_per_hole_kg"]


def _diameters_mm(given: str | Sequence[str], plan: pd.Series) -> list[float]:
    texts = given.split(",") if isinstance(given, str) else given
    found = sorted({parse_amount(text, "hole_diameter_mm") for text in texts})
    found = found or list(plan.filter(["hole_diameter_mm"]))
    if not 0 < len(found) <= MAX_DIAMETERS:
        example = advice(hole_diameters=["89 mm", "102 mm"])
        raise InputError(
            f"Give 1 to {MAX_DIAMETERS} hole diameters that the site can drill: {example}."
        )
    return found


def _prices(given: Mapping[str, Any]) -> dict[str, float]:
    prices = {}
    try:
        for name, price in given.items():
            metric, factor = _US_PRICES.get(name, (name, 1))
            prices[metric] = float(price) * factor
    except ValueError:
        prices = {"": np.nan}
    is_whole = prices.keys() == EXAMPLE_PRICES.keys() and len(given) == len(prices)
    if given and not (is_whole and all(0 <= price < np.inf for price in prices.values())):
        raise InputError(
            f"Give all three prices, as numbers: {advice(prices=EXAMPLE_PRICES)}. The "
            "first two may "
            f"be {' and '.join(_US_PRICES)}."
        )
    return prices or EXAMPLE_PRICES


def balanced(patterns: pd.DataFrame) -> int:
    """The position of the pattern that is nearest to being both the finest and the cheapest."""
    logs = np.log(patterns[["fragment_size_m", "cost_per_m3"]].clip(lower=1e-9))
    return int(((logs - logs.min()) ** 2).sum(axis=1).argmin())


def chosen_pattern(patterns: pd.DataFrame, number: int | None = None) -> pd.Series:
    """The one of the ``patterns`` that has a ``number``, from 1; by default the balanced one."""
    if number is not None and number not in range(1, len(patterns) + 1):
        raise InputError(f"There is no pattern {number}. They run from 1 to {len(patterns)}.")
    return patterns.iloc[balanced(patterns) if number is None else int(number) - 1]


def spread(patterns: pd.DataFrame, most: int) -> pd.DataFrame:
    """At ``most`` so many ``patterns``, evenly chosen from the finest to the cheapest."""
    return (
        patterns.iloc[np.unique(np.linspace(0, len(patterns) - 1, most).round())]
        if len(patterns)
        else patterns
    )


def in_units(patterns: pd.DataFrame, system: UnitSystem) -> pd.DataFrame:
    """The ``patterns``, numbered from 1, in a ``system`` of units. Each still reads as a plan."""
    table = system.table(patterns).round(6)
    table.insert(0, "pattern", patterns.index + 1)
    if system.name == "us":
        table["cost_per_m3"] *= convert(1, "yd", "m") ** 3
    return table.rename(columns={"cost_per_m3": "cost_per_yd3"} if system.name == "us" else {})
