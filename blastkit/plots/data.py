"""A first look at a table."""

from textwrap import fill

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from blastkit.plots.theme import COLOURS, WIDTH_IN, panels
from blastkit.quantities import describe, label


def histograms(table: pd.DataFrame, count_label: str = "Rows") -> Figure:
    """A histogram of each column."""
    figure, axes = panels(table.shape[1], row_height_in=2.1)
    for axis, (name, values) in zip(axes, table.items(), strict=True):
        axis.hist(values, bins=15, edgecolor="white")
        axis.set_xlabel(fill(label(name), 30))
    figure.supylabel(count_label, fontsize="medium")
    return figure


def correlation_matrix(table: pd.DataFrame) -> Figure:
    """Pearson's r between each pair of columns."""
    r = table.rename(columns=lambda name: describe(name).words).corr().iloc[1:, :-1]
    figure, axis = plt.subplots(figsize=(WIDTH_IN, 1.6 + 0.42 * len(r)))
    sns.heatmap(
        r.round(2) + 0.0,  # adding zero turns -0.00 into 0.00
        mask=np.triu(np.ones(r.shape, dtype=bool), 1),
        vmin=-1,
        vmax=1,
        cmap="RdBu_r",
        annot=True,
        fmt=".2f",
        cbar_kws={"label": "Pearson's r"},
        ax=axis,
    )
    plt.setp(axis.get_xticklabels(), rotation=30, ha="right")
    return figure


def pair_plot(table: pd.DataFrame, beside: pd.DataFrame | None = None) -> Figure:
    """Scatter and trend below the diagonal, R² above it; ``beside`` adds other rows as crosses."""
    names, r2 = list(table), table.corr() ** 2
    figure, grid = plt.subplots(len(names), len(names), figsize=(WIDTH_IN, WIDTH_IN), sharex="col")
    for (row, column), axis in np.ndenumerate(grid):
        x, y = names[column], names[row]
        axis.tick_params(labelsize=7, labelleft=column == 0 and row > 0, left=row > column)
        if row < column:
            axis.text(0.5, 0.5, f"R² {r2.loc[x, y]:.2f}", ha="center", transform=axis.transAxes)
            axis.set_axis_off()
        elif row == column:
            axis.hist(table[x], bins=12)
        else:
            axis.scatter(table[x], table[y], s=5, alpha=0.4, linewidths=0)
            sns.regplot(
                table, x=x, y=y, scatter=False, ci=None, color="black", line_kws={"lw": 1}, ax=axis
            )
            if beside is not None:
                axis.scatter(beside[x], beside[y], s=22, marker="x", color=COLOURS[1], zorder=3)
        axis.set_xlabel(fill(label(x), 14) if row == len(names) - 1 else "", fontsize=8)
        axis.set_ylabel(fill(label(y), 14) if column == 0 else "", fontsize=8)
    return figure


def zone_rings(radii_m: pd.Series) -> Figure:
    """Named circles around a blast, smallest first."""
    figure, axis = plt.subplots(figsize=(WIDTH_IN, 4))
    shades = plt.get_cmap("Oranges_r")(np.linspace(0.2, 0.85, len(radii_m)))
    for (name, radius_m), shade in zip(radii_m.items(), shades, strict=True):
        ring = Circle((0, 0), radius_m, fc=shade, ec="black", lw=0.6, zorder=-radius_m)
        axis.add_patch(ring).set_label(f"{name}, {radius_m:.0f} m")
    axis.plot(0, 0, "k*", markersize=10, label="Blast")
    axis.set(aspect="equal", xlabel="East of the blast (m)", ylabel="North of the blast (m)")
    axis.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
