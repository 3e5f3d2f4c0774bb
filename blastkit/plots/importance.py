"""Which inputs a model leans on."""

from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure

from blastkit.plots.theme import panels
from blastkit.quantities import describe


def importance_bars(importances: pd.DataFrame, one_scale: bool = False) -> Figure:
    """A panel for each column of a table that has a row per input, largest on average first."""
    ordered = importances.loc[importances.rank().mean(axis=1).sort_values().index]
    figure, axes = panels(
        ordered.shape[1], 4, 1 + 0.3 * len(ordered), sharex=one_scale, sharey=True
    )
    for axis, (measure, values) in zip(axes, ordered.items(), strict=True):
        axis.barh([describe(name).words for name in ordered.index], values)
        axis.set_xlabel(fill(str(measure), 90 // len(axes)))
    return figure
