"""The what-if explorer: start from a recorded row, move its inputs, watch the prediction."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from blastkit.explain.dependence import near_records
from blastkit.explain.rows import predict_rows
from blastkit.explorers.explorer import Explorer
from blastkit.explorers.marks import BLUE, RED, UNSEEN, axis, chart, layer
from blastkit.explorers.pieces import Control, Part, Spec
from blastkit.explorers.subject import Subject, amount
from blastkit.progress import is_headless
from blastkit.quantities import describe, in_words

_ROWS_ON_A_PAGE = 20
_STOPS = 11
_OVERSHOOT = 0.15

# The sliders' row of ``moves``. In a full grid, the first rows that hold each slider's value
# add up to its position; JupyterLab's table begins with it, so they are all zero.
_POSITION = "indexof(pluck(data('moves'), '{0}'), {0})"
_READOUT = (
    "!isValid(now.y) ? 'The model gives no prediction here.' : "
    "'Predicted ' + format(now.y, ',.4~r') + unit"
    " + (isValid(limit) ? (now.y > limit ? ', over ' : ', within ') + limit_words : '') + '. '"
    " + (now.outside ? 'These values are outside the data, so do not rely on it.'"
    " : now.unseen ? unseen_words : 'This is a best estimate, not an upper bound.')"
)


def what_if_explorer(
    models: Mapping[str, Any],
    X: pd.DataFrame,
    targets: Sequence[str],
    limit: float | None = None,
) -> Explorer:
    """Move the inputs of a recorded row, and see the prediction against a limit.

    A page offers 20 rows and the two inputs that move the first model most, on a grid.
    JupyterLab offers every row and input, at any value. ``limit`` applies to the first target;
    the other parameters are those of :func:`shap_explorer`.
    """
    subject = Subject(models, X, targets)
    on_page = is_headless()
    rows = subject.sample(_ROWS_ON_A_PAGE) if on_page else range(len(X))
    movable = subject.by_influence()[: 2 if on_page else None]
    sliders = [f"input{at}" for at in movable]
    low, high = subject.rows.min(axis=0), subject.rows.max(axis=0)
    reach = {at: _reach(subject.inputs[at], low[at], high[at]) for at in movable}
    leading = movable[:2]
    recorded = np.unique(subject.rows[:, leading], axis=0)

    def stops(at: int, value: float) -> np.ndarray:
        return np.unique(np.r_[reach[at], value])

    def grid(row: int) -> np.ndarray:
        """Every setting of the page's sliders."""
        settings = list(product(*(stops(at, subject.rows[row, at]) for at in movable)))
        moved = np.tile(subject.rows[row], (len(settings), 1))
        moved[:, movable] = settings
        return moved

    @cache
    def grid_predictions(model: int) -> dict[int, np.ndarray]:
        grids = [grid(row) for row in rows]
        predicted = predict_rows(subject.models[model], np.concatenate(grids), subject.inputs)
        ends = np.cumsum([len(each) for each in grids])
        return dict(zip(rows, np.split(predicted, ends[:-1]), strict=True))

    def cross(row: int, values: Mapping[str, float]) -> np.ndarray:
        """The sliders' setting, then each input moved alone from there."""
        centre = subject.rows[row].copy()
        centre[movable] = [values[name] for name in sliders]
        arms = [
            np.where(np.arange(len(centre)) == at, reach[at][:, None], centre) for at in movable
        ]
        return np.vstack([centre, *arms])

    def moves(model: int, output: int, row: int, **values: float) -> pd.DataFrame:
        if on_page:
            moved, predicted = grid(row), grid_predictions(model)[row]
        else:
            moved = cross(row, values)
            predicted = predict_rows(subject.models[model], moved, subject.inputs)
        outside = ((moved < low) | (moved > high)).any(axis=1)
        unseen = ~near_records(recorded, moved[:, leading])
        table = pd.DataFrame(moved[:, movable], columns=sliders)
        return table.assign(
            y=predicted[:, output], outside=outside.astype(int), unseen=unseen.astype(int)
        )

    def slider(at: int) -> Control:
        return Control(
            f"input{at}",
            subject.labels[at],
            lambda row: stops(at, subject.rows[row, at]),
            "slider",
            start=lambda row: subject.rows[row, at],
            follows="row",
            free=True,
        )

    leading_words = in_words([subject.inputs[at] for at in leading])
    parts: dict[str, Any] = {
        "moves": Part(moves, ["model", "output", "row", *([] if on_page else sliders)]),
        "limit": lambda output: limit if output == 0 else None,
        "limit_words": "" if limit is None else f"the limit of {amount(limit, subject.targets[0])}",
        "unseen_words": f"No record is near this {leading_words}, so do not rely on it.",
        "unit": lambda output: f" {describe(subject.targets[output]).unit}".rstrip(),
        "predicted_title": subject.predicted_label,
    }
    for at, name in zip(movable, sliders, strict=True):
        parts[f"{name}_title"] = subject.labels[at]
        parts[f"{name}_beyond"] = pd.DataFrame({"x": reach[at][[0, -1]], "x2": [low[at], high[at]]})
    charts = [_panel(name, sliders) for name in sliders]
    position = " + ".join(_POSITION.format(name) for name in sliders)
    charts[0]["params"] = [
        {"name": "now", "expr": f"data('moves')[{position}] || {{}}"},
        {"name": "readout", "expr": _READOUT},
    ]
    note = "Shading marks values outside the data."
    note += "" if limit is None else " The dashed line is the limit."
    if on_page:
        note += f" This page offers {subject.sample_words(len(rows))}"
        if len(movable) < len(subject.inputs):
            note += f" and the two inputs that matter most to {subject.names[0]}"
        note += ". JupyterLab offers every row and input."
    controls = [*subject.model_controls(), subject.row_control(rows), *map(slider, movable)]
    return Explorer("What-if explorer", controls, parts, charts, note)


def _reach(name: str, low: float, high: float) -> np.ndarray:
    """Values across an input's range and a little beyond it, but never impossible ones."""
    quantity, margin = describe(name), _OVERSHOOT * (high - low)
    floor = max(quantity.low, low / 2 if low >= 0 else -np.inf)
    ends = min(low, max(low - margin, floor)), max(high, min(high + margin, quantity.high))
    return np.unique(np.r_[np.linspace(low, high, _STOPS), ends])


def _panel(name: str, sliders: Sequence[str]) -> Spec:
    others_as_set = [{"filter": f"datum.{other} == {other}"} for other in sliders if other != name]
    limit = [{"filter": "isValid(limit)"}, {"calculate": "limit", "as": "y"}]
    all_moves = {"aggregate": [{"op": op, "field": "y", "as": op} for op in ("min", "max")]}
    return chart(
        "Prediction as one input moves",
        layer(f"{name}_beyond", "rect", {"color": "#e6e6e6"}, x="x", x2="x2"),
        layer("moves", "rule", UNSEEN, all_moves, y="min", y2="max"),
        layer(f"{name}_beyond", "rule", {"color": RED, "strokeDash": [5, 4]}, *limit, y="y"),
        layer(
            "moves",
            "line",
            {"color": BLUE},
            *others_as_set,
            x=axis(name, f"{name}_title", nice=False),
            y=axis("y", "predicted_title", padding=10),
        ),
        layer(
            "moves",
            "circle",
            {"size": 140, "opacity": 1},
            *others_as_set,
            {"filter": f"datum.{name} == {name}"},
            x=name,
            y="y",
            color={
                "condition": {"test": "isValid(limit) && datum.y > limit", "value": RED},
                "value": BLUE,
            },
        ),
        height=230 if len(sliders) <= 2 else 180,
    )
