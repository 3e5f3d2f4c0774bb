"""The course and the ground of a search."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from blastkit.plots.theme import COLOURS, GUIDE, panels

_DASHES = ("-", "--", "-.", ":")


def curves(
    groups: Mapping[str, Mapping[str, pd.Series]], x_label: str, y_label: str, **shared: bool
) -> Figure:
    """A titled panel for each group of named curves."""
    columns, height_in = 2 if len(groups) == 4 else 3, 2.8 if len(groups) > 1 else 3.6
    figure, axes = panels(len(groups), columns, height_in, **shared)
    for axis, (title, named) in zip(axes, groups.items(), strict=True):
        for number, (name, curve) in enumerate(named.items()):
            axis.plot(curve.index, curve.to_numpy(), _DASHES[number % len(_DASHES)], label=name)
        axis.set(title=title, xlabel=x_label)
        axis.locator_params(axis="x", integer=curve.index.dtype.kind == "i", nbins=6)
        axis.legend(fontsize="small")
    figure.supylabel(y_label, fontsize="medium")
    return figure


def error_surfaces(
    surfaces: Mapping[str, pd.DataFrame], found: Mapping[str, tuple[float, float]], unit: str
) -> Figure:
    """RMSE over k (the index) and d (the columns), with the point that each search found."""
    figure, axes = panels(len(surfaces), 3, 3, sharey=True)
    every = pd.concat(surfaces.values()).stack()
    # Clipped, so that the few very poor settings do not use up the colours.
    scale = {"vmin": every.min(), "vmax": every.quantile(0.9)}
    for axis, (name, surface) in zip(axes, surfaces.items(), strict=True):
        mesh = axis.pcolormesh(surface.index, surface.columns, surface.T, **scale)
        axis.plot(*found[name], "*", color="white", mec="black", markersize=13, clip_on=False)
        axis.set(title=name.capitalize(), xlabel="Neighbours, k")
    axes[0].set_ylabel("Minkowski exponent, d")
    figure.colorbar(mesh, ax=axes, extend="max", label=f"Cross-validated RMSE ({unit})")
    return figure


def spread_by_group(
    values: pd.DataFrame, axis_label: str, reference: float | None = None
) -> Figure:
    """A box and its points for each column, with an optional line to compare them with."""
    figure, axis = plt.subplots()
    figure.set_figheight(1 + 0.45 * values.shape[1])
    sns.boxplot(values, orient="h", color=COLOURS[5], showfliers=False, width=0.6, ax=axis)
    sns.stripplot(values, orient="h", color="black", size=3, alpha=0.5, jitter=False, ax=axis)
    if reference is not None:
        axis.axvline(reference, **GUIDE)
    axis.set(xlabel=axis_label, ylabel="")
    return figure


def carry_over(groups: Mapping[str, pd.DataFrame], unit: str) -> Figure:
    """A panel for each group of candidates: the error in columns ``cv`` and ``test``."""
    figure, axes = panels(len(groups), 2, 3.2)
    for axis, (title, errors) in zip(axes, groups.items(), strict=True):
        shown = errors.sample(min(3000, len(errors)), random_state=0)
        axis.scatter(shown["cv"], shown["test"], s=6, alpha=0.35, linewidths=0)
        axis.set(title=title, xlabel=f"Cross-validated RMSE ({unit})", ylabel=f"Test RMSE ({unit})")
    return figure
