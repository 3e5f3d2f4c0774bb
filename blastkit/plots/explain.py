"""Pictures of what is inside a model: SHAP values, partial dependence and single trees."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.tree import plot_tree

from blastkit.explain import partial_dependence
from blastkit.plots.theme import COLOURS, GUIDE, WIDTH_IN, legend_above, panels
from blastkit.quantities import describe, label, with_unit


def shap_summary(explanation: Any, unit: str) -> Figure:
    """shap's beeswarm plot, with inputs in words."""
    import shap

    worded = explanation[:]
    worded.feature_names = [describe(name).words for name in explanation.feature_names]
    figure, axis = plt.subplots(figsize=(WIDTH_IN, 1.2 + 0.42 * len(worded.feature_names)))
    shap.plots.beeswarm(
        worded,
        20,
        color=plt.get_cmap("viridis"),
        ax=axis,
        plot_size=None,
        show=False,
        color_bar_label="Value of the input",
    )
    axis.set_xlabel(with_unit("SHAP value", unit), fontsize="medium")
    axis.tick_params(labelsize="medium")
    return figure


def shap_dependence(explanation: Any, pairs: Sequence[tuple[str, str]], unit: str) -> Figure:
    """For each pair, the first input's effect against its value, coloured by the second."""
    values = pd.DataFrame(explanation.data, columns=explanation.feature_names)
    effects = pd.DataFrame(explanation.values, columns=explanation.feature_names)
    figure, axes = panels(len(pairs), 2, 3.1)
    for axis, (name, colouring) in zip(axes, pairs, strict=True):
        points = axis.scatter(values[name], effects[name], c=values[colouring], s=16)
        axis.axhline(0, **GUIDE)
        axis.set(xlabel=label(name), ylabel=with_unit("SHAP value", unit))
        figure.colorbar(points, ax=axis, label=label(colouring))
    return figure


def partial_dependence_panels(model: Any, X: pd.DataFrame, target: str, output: int) -> Figure:
    """The average prediction as each input moves, on one scale."""
    figure, axes = panels(X.shape[1], 4, 2.3, sharey=True)
    for axis, name in zip(axes, X, strict=True):
        dependence = partial_dependence(model, X, name, output=output)
        axis.plot(dependence.grid[0], dependence.average, "o-", markersize=3)
        axis.set_xlabel(fill(label(name), 22))
    figure.supylabel(label(target), fontsize="medium")
    return figure


def supported_surface(
    model: Any, X: pd.DataFrame, pair: tuple[str, str], target: str, output: int
) -> Figure:
    """Partial dependence on two inputs, with a cross wherever no case lies near."""
    dependence = partial_dependence(model, X, pair, points=8, output=output)
    first, second = np.meshgrid(*dependence.grid, indexing="ij")
    figure, axis = plt.subplots(figsize=(WIDTH_IN, 2.8))
    mesh = axis.pcolormesh(first, second, dependence.average)
    unseen = ~dependence.supported
    axis.plot(first[~unseen], second[~unseen], "o", color="white", mec="black", label="Has cases")
    axis.plot(
        first[unseen], second[unseen], "X", color=COLOURS[4], mec="black", ms=10, label="Has none"
    )
    axis.set(xlabel=label(pair[0]), ylabel=label(pair[1]))
    figure.colorbar(mesh, ax=axis, label=label(target))
    legend_above(figure, axis)
    return figure


def drawn_tree(tree: Any, inputs: Sequence[str], levels: int = 3) -> Figure:
    """The first levels of a fitted scikit-learn tree."""
    figure, axis = plt.subplots(figsize=(WIDTH_IN, 1.3 * (levels + 1)))
    names = [fill(label(name), 14) for name in inputs]
    plot_tree(
        tree,
        max_depth=levels,
        feature_names=names,
        impurity=False,
        filled=True,
        precision=2,
        fontsize=8,
        ax=axis,
    )
    return figure
