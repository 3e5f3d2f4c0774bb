"""The pattern explorer: a pattern on the front, its hole, its fragments and its margins."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from blastkit.design.candidates import in_a_phrase
from blastkit.design.fragments import as_rock_factor
from blastkit.design.patterns import balanced, in_units, margins, patterns_in, spread
from blastkit.design.setting import prepare
from blastkit.design.shot import complete_shots, hole_parts
from blastkit.design.standards import Limits, choose_standards, site_standards
from blastkit.explorers.explorer import Explorer
from blastkit.explorers.marks import BLUE, DASHED, GREY, HOVER, RED, axis, chart, layer
from blastkit.explorers.pieces import Control, Spec
from blastkit.laws.fragmentation import share_over
from blastkit.plots.design import HAZARD_COLOURS
from blastkit.vocabulary.hazards import HAZARDS

_PERMIT = "the permit's"
_LIMITS = {"metric": ["2mm/s", "3mm/s", "5mm/s"], "us": ["0.1in/s", "0.2in/s", "0.5in/s"]}
_MOST_PATTERNS, _MOST_RECEIVERS = 12, 8
_SIZES_M = np.geomspace(0.01, 3, 40)


def pattern_explorer(
    plan: Any = None,
    receivers: Any = None,
    models: Any = None,
    standards: Limits | None = None,
    *,
    hole_diameters: str | Sequence[str] | None = None,
    rock_factor: Any = None,
    prices: Mapping[str, float] | None = None,
    **options: Any,
) -> Explorer:
    """Pick a pattern on the front, or move the vibration limit, and see what follows.

    Parameters
    ----------
    plan, receivers, models, standards, hole_diameters, rock_factor, prices, options
        As for :func:`blastkit.design_patterns`.
    """
    rock, permit = as_rock_factor(rock_factor), site_standards(standards)
    permitted = prepare(plan, receivers, models, permit, **options)
    system = permitted.system

    @cache
    def designed(limit: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """The whole front, the completed shots that are offered, and their margins."""
        setting = permitted
        if limit != _PERMIT:
            moved = permit | choose_standards(limit)
            setting = prepare(plan, receivers, [*permitted.models.values()], moved, **options)
        front = patterns_in(setting, hole_diameters, rock, prices)
        if front.empty:
            none = pd.DataFrame(columns=["hazard", "number", "share", "receiver"], dtype=float)
            return front, front.select_dtypes("number"), none
        offered = spread(front, _MOST_PATTERNS).index.union([balanced(front)])
        shots = complete_shots(front.loc[offered].select_dtypes("number"))
        return front, shots, margins(setting, shots)

    def points(limit: str) -> pd.DataFrame:
        table = in_units(designed(limit)[0], system).filter(regex="^(fragment_size|cost_per)_")
        return table.set_axis(["y", "x"], axis=1)

    def hole(limit: str, pattern: int) -> pd.DataFrame:
        parts = hole_parts(designed(limit)[1].reindex([pattern]).iloc[0].dropna())
        top, bottom = (system.value(parts[edge], "m") for edge in ("top_m", "bottom_m"))
        lengths = [system.text(round(m, 2), "m") for m in parts["bottom_m"] - parts["top_m"]]
        hover = [f"{part}, {length}" for part, length in zip(parts["part"], lengths, strict=True)]
        return parts[["part"]].assign(y=top, y2=bottom, middle=(top + bottom) / 2, hover=hover)

    def sizes(limit: str, pattern: int) -> pd.DataFrame:
        median_m, index = rock.sizes(designed(limit)[1].reindex([pattern])).iloc[0]
        passing = 100 * (1 - share_over(_SIZES_M, median_m, index))
        return pd.DataFrame({"x": system.value(_SIZES_M, "m"), "y": passing})

    def shares(limit: str, pattern: int) -> pd.DataFrame:
        table = designed(limit)[2]
        tightest = table.groupby("number")["share"].max().nlargest(_MOST_RECEIVERS).index
        table = table[(table.index == pattern) & table["number"].isin(tightest)]
        names = [f"{row.number}. {row.receiver}" for row in table.itertuples()]
        words = [HAZARDS[name].words for name in table["hazard"]]
        return pd.DataFrame({"receiver": names, "hazard": words, "x": 100 * table["share"].array})

    def readout(limit: str, pattern: int) -> str:
        front, shots, _ = designed(limit)
        if front.empty:
            return front.attrs["notes"][0]
        under = "" if limit == _PERMIT else f" This is for {limit}, and not for the permit."
        phrase = in_a_phrase(shots.loc[pattern], system)
        return f"Pattern {pattern + 1} of {len(front)}: {phrase}.{under}"

    length, volume = system.unit("m"), "yd³" if system.name == "us" else "m³"
    others = _LIMITS[system.name] if "ppv" in permitted.models else []
    return Explorer(
        "Pattern explorer",
        [
            Control("limit", "Vibration limit", [_PERMIT, *others], words=str),
            Control(
                "pattern",
                "Pattern, from finest to cheapest",
                lambda limit: list(designed(limit)[1].index) or [0],
                "slider",
                start=lambda limit: balanced(front) if len(front := designed(limit)[0]) else 0,
                words=lambda position: str(position + 1),
                follows="limit",
            ),
        ],
        {
            "points": points,
            "chosen": lambda limit, pattern: points(limit)[pattern : pattern + 1],
            "hole": hole,
            "sizes": sizes,
            "shares": shares,
            "whole": pd.DataFrame({"x": [100]}),
            "readout": readout,
            "cost_title": f"Cost per {volume}",
            "median_title": f"Median fragment size ({length})",
            "depth_title": f"Down the hole ({length})",
            "size_title": f"Fragment size ({length})",
            "passing_title": "Rock that is smaller (%)",
            "share_title": "Share of what is allowed (%)",
        },
        [_front(), _hole(), _sizes(), _shares()],
        f"{rock} At most {_MOST_RECEIVERS} receivers are drawn, those with the least margin.",
    )


def _front() -> Spec:
    position = {"x": axis("x", "cost_title"), "y": axis("y", "median_title")}
    return chart(
        "The patterns that no other beats, by cost and fragment size",
        layer("points", "circle", {"color": GREY}, **position),
        layer("chosen", "circle", {"color": RED, "size": 140, "opacity": 1}, **position),
        height=200,
    )


def _hole() -> Spec:
    depth = axis("y", "depth_title", reverse=True, zero=True)
    fill = {"domain": ["Stemming", "Explosive"], "range": ["#cccccc", RED]}
    part = {"field": "part", "type": "nominal", "scale": fill, "legend": None}
    across = {"x": {"value": 30}, "x2": {"value": 60}}
    beside = {"align": "left", "x": 70}
    return chart(
        "The loaded hole",
        layer("hole", "rect", {"stroke": "black"}, y=depth, y2="y2", color=part, **across),
        layer("hole", "text", beside, y="middle", text=HOVER),
        height=200,
    )


def _sizes() -> Spec:
    size = axis("x", "size_title", type="log", nice=False)
    del size["scale"]["zero"]
    size["axis"] |= {"format": "~r"}
    passing = axis("y", "passing_title", domain=[0, 100])
    curve = layer("sizes", "line", {"color": BLUE}, x=size, y=passing)
    return chart("The size curve", curve, height=200)


def _shares() -> Spec:
    names = {"domain": [HAZARDS[name].words for name in HAZARD_COLOURS]}
    hazard = {"field": "hazard", "type": "nominal", "legend": {"title": None, "columns": 2}}
    marks = layer(
        "shares",
        "point",
        {"filled": True, "size": 70, "opacity": 1},
        x=axis("x", "share_title", domain=[0, 110]),
        y={"field": "receiver", "type": "nominal", "axis": {"title": None, "labelLimit": 110}},
        color=hazard | {"scale": names | {"range": list(HAZARD_COLOURS.values())}},
        shape=hazard | {"scale": names},
    )
    limit = layer("whole", "rule", DASHED, x="x")
    return chart("Each receiver's share of its limits", marks, limit, height=200)
