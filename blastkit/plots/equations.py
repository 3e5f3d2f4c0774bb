"""Figures for symbolic searches and the equations that they find."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from blastkit.plots.theme import COLOURS, WIDTH_IN, legend_above, panels

_LINE_STYLES = ("-", "--", "-.", ":")


def pareto_fronts(fronts: Mapping[str, pd.DataFrame], unit: str) -> Figure:
    """Error against complexity, a panel for each ``SymbolicRegressor.front_``."""
    figure, axes = panels(len(fronts), 2, 3.3, sharex=True, sharey=True)
    for axis, (engine, front) in zip(axes, fronts.items(), strict=True):
        is_sound = front["rejected"] == ""
        sound, rejected, chosen = front[is_sound], front[~is_sound], front[front["chosen"]]
        axis.plot("complexity", "train_rmse", "o-", data=sound, ms=4, label="Searched rows")
        axis.plot("complexity", "validation_rmse", "s-", data=sound, ms=4, label="Validation rows")
        axis.plot("complexity", "train_rmse", "x", data=rejected, color="#555555", label="Rejected")
        ring: dict[str, Any] = {"color": "black", "fillstyle": "none", "ms": 13}
        axis.plot("complexity", "validation_rmse", "o", data=chosen, label="Chosen", **ring)
        axis.set(title=engine, xlabel="Complexity (numbers, variables and operations)")
        axis.locator_params(axis="x", integer=True)
    axes[0].set_ylabel(f"RMSE ({unit})")
    legend_above(figure, axes[0])
    return figure


def wind_rose(effects_db: pd.DataFrame) -> Figure:
    """A closed curve per column: the change in level against the wind's angle to the path."""
    figure, axis = plt.subplots(figsize=(WIDTH_IN, 4.2), subplot_kw={"projection": "polar"})
    closed = pd.concat([effects_db, effects_db.iloc[:1]])
    angle = np.radians([*effects_db.index, 360])
    axis.plot(angle, np.zeros(len(angle)), ":", color="#555555", linewidth=1, label="No effect")
    for position, (name, effect_db) in enumerate(closed.items()):
        style = _LINE_STYLES[position % len(_LINE_STYLES)]
        axis.plot(angle, effect_db, style, color=COLOURS[position], label=name)
    reach_db = max(1.0, 1.15 * effects_db.abs().max(axis=None))
    axis.set(theta_zero_location="N", theta_direction=-1, ylim=(-1.5 * reach_db, reach_db))
    axis.set_xticks(
        np.radians([0, 90, 180, 270]), ["Toward the receiver", "Across", "Away", "Across"]
    )
    axis.tick_params(axis="x", pad=12)
    step_db = np.ceil(reach_db / 2)
    axis.set_yticks([-step_db, 0, step_db], [f"−{step_db:g} dB", "0", f"+{step_db:g} dB"])
    axis.set_rlabel_position(170)  # type: ignore[attr-defined]
    axis.legend(loc="center left", bbox_to_anchor=(1.2, 0.5))
    return figure
