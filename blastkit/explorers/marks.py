"""Small pieces of Vega-Lite that the explorers share.

Words never stand in a specification, where a header from a user's file could be read as a field
or an expression. Titles name a signal, and hover text is a column.
"""

from typing import Any

import numpy as np
import pandas as pd

from blastkit.explorers.pieces import Spec
from blastkit.plots.theme import COLOURS, GUIDE

BLUE, RED = COLOURS[:2]
GREY = GUIDE["color"]
DASHED = {"color": GREY, "strokeDash": [5, 4]}
#: For marks that only hold an axis still while a control moves.
UNSEEN = {"opacity": 0}
HOVER = {"field": "hover"}


def chart(description: str, *layers: Spec, height: int = 250, **rest: Any) -> Spec:
    """Layers on shared axes. The description is for screen readers."""
    return {"description": description, "height": height, "layer": list(layers), **rest}


def layer(table: str, mark: str, look: Spec | None = None, *steps: Spec, **channels: Any) -> Spec:
    """A mark for each row of a table, after any transforms. A string channel names a column."""
    encoding = {
        name: {"field": channel} if name.endswith("2") else number(channel)
        for name, channel in channels.items()
        if isinstance(channel, str)
    }
    return {
        "data": {"name": table},
        "transform": list(steps),
        "mark": {"type": mark, **(look or {})},
        "encoding": channels | encoding,
    }


def number(column: str) -> Spec:
    """A numeric channel that takes its axis from another layer."""
    return {"field": column, "type": "quantitative"}


def axis(column: str, title: str, **scale: Any) -> Spec:
    """A numeric position whose axis is titled by the signal ``title``."""
    guide: Spec = {"title": {"signal": title}, "labelFlush": True, "labelOverlap": True}
    return number(column) | {"axis": guide, "scale": {"zero": False, **scale}}


def shade(column: str, title: str, **scale: Any) -> Spec:
    """A numeric colour whose legend is titled by the signal ``title``."""
    legend = {"title": {"signal": title}, "direction": "horizontal"}
    return number(column) | {"legend": legend, "scale": {"scheme": "viridis", **scale}}


def cells(x: np.ndarray, y: np.ndarray, value: np.ndarray) -> pd.DataFrame:
    """The rectangles of a heat map of ``value[i, j]`` at ``x[i]``, ``y[j]``."""
    across, up = (index.ravel() for index in np.indices(value.shape))
    x_edges, y_edges = _edges(x), _edges(y)
    return pd.DataFrame(
        {
            "x": x_edges[across],
            "x2": x_edges[across + 1],
            "y": y_edges[up],
            "y2": y_edges[up + 1],
            "value": value.ravel(),
        }
    )


def heat_map(table: str, x_title: str, y_title: str, colour: Spec) -> Spec:
    """The layer that draws :func:`cells`."""
    return layer(
        table,
        "rect",
        None,
        x=axis("x", x_title, nice=False),
        x2="x2",
        y=axis("y", y_title, nice=False),
        y2="y2",
        color=colour,
        tooltip=number("value") | {"format": ".4~r"},
    )


def _edges(centres: np.ndarray) -> np.ndarray:
    if len(centres) == 1:
        return centres[0] + np.array([-0.5, 0.5])
    return np.r_[centres[0], (centres[:-1] + centres[1:]) / 2, centres[-1]]
