"""The partial dependence explorer: one input's curves beside a surface over two."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from blastkit.explain import Dependence, partial_dependence
from blastkit.explorers.explorer import Explorer
from blastkit.explorers.marks import BLUE, GREY, axis, cells, chart, heat_map, layer, shade
from blastkit.explorers.pieces import Control, Spec, menu
from blastkit.explorers.subject import Subject, amount
from blastkit.progress import is_headless
from blastkit.quantities import describe

AVERAGED_ROWS = 50
CURVE_POINTS = 15
SURFACE_POINTS = 10
_CURVES_DRAWN = 25
_RUG_ROWS = 200
_SURFACE_INPUTS_ON_A_PAGE = 4


def partial_dependence_explorer(
    models: Mapping[str, Any], X: pd.DataFrame, targets: Sequence[str]
) -> Explorer:
    """Show how predictions respond to one input and to two, and where there is no data.

    A page has surfaces for the pairs among the four inputs that move the first model most;
    JupyterLab has every pair. The parameters are those of :func:`shap_explorer`.
    """
    subject = Subject(models, X, targets)
    ranked = subject.by_influence()
    pairs = list(combinations(ranked[:_SURFACE_INPUTS_ON_A_PAGE] if is_headless() else ranked, 2))
    rug_rows = subject.rows[subject.sample(_RUG_ROWS)]

    @cache
    def over(model: int, output: int, *features: int) -> Dependence:
        return partial_dependence(
            subject.models[model],
            X,
            [subject.inputs[at] for at in features],
            points=CURVE_POINTS if len(features) == 1 else SURFACE_POINTS,
            output=output,
            max_rows=AVERAGED_ROWS,
        )

    def average(model: int, output: int, feature: int) -> pd.DataFrame:
        found = over(model, output, feature)
        return pd.DataFrame({"x": found.grid[0], "y": found.average})

    def curves(model: int, output: int, feature: int) -> pd.DataFrame:
        found = over(model, output, feature)
        drawn = found.individual[:: -(-len(found.individual) // _CURVES_DRAWN)]
        curve, point = (index.ravel() for index in np.indices(drawn.shape))
        return pd.DataFrame({"curve": curve, "x": found.grid[0][point], "y": drawn.ravel()})

    def surface(model: int, output: int, pair: int) -> pd.DataFrame:
        found = over(model, output, *pairs[pair])
        heat = cells(found.grid[0], found.grid[1], found.average)
        return heat.assign(supported=found.supported.ravel().astype(int))

    def readout(model: int, output: int, feature: int) -> str:
        found, name = over(model, output, feature), subject.inputs[feature]
        inputs = [amount(value, name) for value in found.grid[0][[0, -1]]]
        outputs = [amount(value, subject.targets[output]) for value in found.average[[0, -1]]]
        return (
            f"{describe(name).words} from {inputs[0]} to {inputs[1]} takes the average "
            f"prediction of {subject.names[model]} from {outputs[0]} to {outputs[1]}."
        )

    controls = [
        *subject.model_controls(),
        menu("feature", "Input", subject.labels, ranked[0]),
        Control("ice", "ICE curves", [False, True], "switch", start=True, words=str),
    ]
    parts: dict[str, Any] = {
        "average": average,
        "curves": curves,
        "rug": lambda feature: pd.DataFrame({"x": np.unique(rug_rows[:, feature])}),
        "readout": readout,
        "predicted_title": subject.predicted_label,
        "feature_title": lambda feature: subject.labels[feature],
    }
    charts = [_curves()]
    note = f"Averages are over {subject.sample_words(AVERAGED_ROWS)}. "
    note += f"Ticks mark the values in {subject.sample_words(_RUG_ROWS)}."
    if pairs:
        names = [" × ".join(describe(subject.inputs[at]).words for at in pair) for pair in pairs]
        controls.append(menu("pair", "Surface", names))
        parts["surface"] = surface
        parts["across_title"] = lambda pair: subject.labels[pairs[pair][0]]
        parts["up_title"] = lambda pair: subject.labels[pairs[pair][1]]
        charts.append(_surface())
        note += " Crosses mark combinations with no data nearby, where the model is guessing."
    return Explorer("Partial dependence explorer", controls, parts, charts, note)


def _curves() -> Spec:
    thin = {"color": GREY, "strokeWidth": 0.7, "opacity": 0.4}
    return chart(
        "Partial dependence on the chosen input",
        layer("curves", "line", thin, {"filter": "ice"}, x="x", y="y", detail={"field": "curve"}),
        layer(
            "average",
            "line",
            {"color": BLUE, "strokeWidth": 3},
            x=axis("x", "feature_title", nice=False),
            y=axis("y", "predicted_title", padding=12),
        ),
        layer("rug", "rule", {"y": {"expr": "height"}, "y2": {"expr": "height - 8"}}, x="x"),
        height=280,
    )


def _surface() -> Spec:
    unsupported = [
        {"filter": "!datum.supported"},
        {"calculate": "(datum.x + datum.x2) / 2", "as": "across"},
        {"calculate": "(datum.y + datum.y2) / 2", "as": "up"},
    ]
    cross = {"shape": "cross", "angle": 45, "filled": True, "size": 60, "opacity": 1}
    cross |= {"fill": "white", "stroke": GREY, "strokeWidth": 0.5}
    return chart(
        "Partial dependence on the chosen pair of inputs",
        heat_map("surface", "across_title", "up_title", shade("value", "predicted_title")),
        layer("surface", "point", cross, *unsupported, x="across", y="up"),
        height=230,
    )
