"""How well fitted models match measurements."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from blastkit.metrics import metric_label
from blastkit.plots.theme import COLOURS, GUIDE, MARKERS, WIDTH_IN, legend_above, panels
from blastkit.quantities import describe, label, with_unit


def _predict(model: Any, X: pd.DataFrame, output: int = 0) -> np.ndarray:
    return np.reshape(model.predict(X), (len(X), -1))[:, output]


def _measured(y: Any, output: int = 0) -> np.ndarray:
    return np.reshape(np.asarray(y, dtype=float), (len(y), -1))[:, output]


def measured_against_predicted(
    models: Mapping[str, Any], splits: Mapping[str, tuple[Any, Any]], target: str, output: int = 0
) -> Figure:
    """A panel per model, with each named (X, y) split and the line of perfect prediction."""
    columns = 4 if len(models) == 4 else 3
    figure, axes = panels(len(models), columns, 2.5, sharex=True, sharey=True)
    for axis, (name, model) in zip(axes, models.items(), strict=True):
        for (split, (X, y)), marker in zip(splits.items(), MARKERS, strict=False):
            points = _measured(y, output), _predict(model, X, output)
            axis.scatter(*points, s=13, alpha=0.7, marker=marker, linewidths=0, label=split.title())
        axis.axline((points[0].mean(),) * 2, slope=1, **GUIDE)
        axis.set_title(name)
    figure.supxlabel(f"{label(target)}, measured", fontsize="medium")
    figure.supylabel(with_unit("Predicted", describe(target).unit), fontsize="medium")
    legend_above(figure, axes[0])
    return figure


def row_by_row(
    models: Mapping[str, Any], X: pd.DataFrame, y: Any, target: str, output: int = 0
) -> Figure:
    """Each row's measurement and prediction, with rows ordered by the measurement."""
    figure, axes = panels(len(models), 2, 2.1, sharex=True, sharey=True)
    measured = _measured(y, output)
    order, places = np.argsort(measured), np.arange(1, len(X) + 1)
    for axis, (name, model) in zip(axes, models.items(), strict=True):
        axis.plot(places, measured[order], color="black", linewidth=1, label="Measured")
        axis.plot(places, _predict(model, X, output)[order], "o", markersize=3.5, label="Predicted")
        axis.set_title(name)
        axis.locator_params(axis="x", integer=True)
    figure.supxlabel("Rows, from the lowest measurement to the highest", fontsize="medium")
    figure.supylabel(label(target), fontsize="medium")
    legend_above(figure, axes[0])
    return figure


def residuals(models: Mapping[str, Any], X: pd.DataFrame, y: Any, unit: str) -> Figure:
    """The spread of measured less predicted values, for each model."""
    errors = pd.DataFrame({name: _measured(y) - _predict(m, X) for name, m in models.items()})
    figure, axis = plt.subplots(figsize=(WIDTH_IN, 1 + 0.4 * len(models)))
    sns.boxplot(errors, orient="h", color=COLOURS[5], fliersize=3, width=0.6, ax=axis)
    axis.axvline(0, **GUIDE)
    axis.set_xlabel(with_unit("Measured − predicted", unit))
    return figure


def score_bars(scores: pd.DataFrame, unit: str = "") -> Figure:
    """A panel per metric, with a bar for each model and split."""
    metrics = scores["metric"].unique()
    height_in = 0.9 + 0.22 * scores["model"].nunique() * scores["split"].nunique()
    figure, axes = panels(len(metrics), 3, height_in, sharey=True)
    for axis, metric in zip(axes, metrics, strict=True):
        rows = scores[scores["metric"] == metric].reset_index(drop=True)
        rows["split"] = rows["split"].str.capitalize()
        sns.barplot(rows, x="value", y="model", hue="split", saturation=1, ax=axis)
        axis.set(xlabel=metric_label(metric, unit), ylabel="")
        axis.legend().remove()
    if scores["split"].nunique() > 1:
        legend_above(figure, axes[0])
    return figure


def intervals(table: pd.DataFrame, axis_label: str) -> Figure:
    """A dot and a bar for each row, from three columns: estimate, low and high."""
    estimate, low, high = table.to_numpy().T
    figure, axis = plt.subplots(figsize=(WIDTH_IN, 0.9 + 0.35 * len(table)))
    axis.hlines(table.index, low, high, linewidth=2)
    axis.plot(estimate, table.index, "o", color="black")
    axis.set(xlabel=axis_label, ylim=(len(table) - 0.5, -0.5))
    return figure


def taylor_diagram(models: Mapping[str, Any], X: pd.DataFrame, y: Any, unit: str) -> Figure:
    """Spread as the radius and correlation as the angle, so distance is centred RMS error."""
    measured = _measured(y)
    predicted = {name: _predict(model, X) for name, model in models.items()}
    r = {n: np.corrcoef(measured, p)[0, 1] if np.ptp(p) else 0.0 for n, p in predicted.items()}
    widest = np.pi if min(r.values()) < 0 else np.pi / 2
    reach = 1.25 * max(measured.std(), *(values.std() for values in predicted.values()))

    figure, axis = plt.subplots(figsize=(WIDTH_IN, 4.6), subplot_kw={"projection": "polar"})
    ticks = np.array([-0.9, -0.6, -0.3, 0, 0.3, 0.6, 0.8, 0.9, 0.95, 0.99])
    ticks = ticks[np.arccos(ticks) <= widest]
    axis.set_xticks(np.arccos(ticks), [f"{tick:g}" for tick in ticks])
    axis.set(xlim=(0, widest), ylim=(0, reach))
    angle, radius = np.meshgrid(np.linspace(0, widest, 120), np.linspace(0, reach, 120))
    error = np.hypot(radius * np.cos(angle) - measured.std(), radius * np.sin(angle))
    arcs = axis.contour(angle, radius, error, 5, colors="#777777", linewidths=0.7, linestyles=":")
    axis.clabel(arcs, fontsize=8)
    axis.plot(0, measured.std(), "k*", markersize=13, clip_on=False, label="Measured")
    for (name, values), marker in zip(predicted.items(), MARKERS, strict=False):
        axis.plot(np.arccos(r[name]), values.std(), marker, fillstyle="none", mew=1.5, label=name)
    axis.text(np.pi / 4, 1.12 * reach, "Correlation", rotation=-45, ha="center", va="center")
    axis.set_xlabel(with_unit("Standard deviation", unit), labelpad=18)
    axis.legend(loc="center left", bbox_to_anchor=(1.08, 0.5))
    return figure


def response_curves(
    models: Mapping[str, Any], X: pd.DataFrame, y: Any, varied: str, target: str
) -> Figure:
    """Predictions as one input runs well past its records, the others held at their medians."""
    values = np.geomspace(X[varied].min() / 2, X[varied].max() * 1.5, 150)
    plans = pd.DataFrame([X.median()] * len(values)).assign(**{varied: values})
    figure, axis = plt.subplots()
    axis.axvspan(values[0], X[varied].min(), color="#eeeeee", label="Outside the records")
    axis.axvspan(X[varied].max(), values[-1], color="#eeeeee")
    axis.scatter(X[varied], y, s=8, color="#777777", label="Training rows")
    for name, model in models.items():
        axis.plot(values, _predict(model, plans), label=name)
    axis.set(
        xlabel=label(varied), ylabel=label(target), xlim=values[[0, -1]], ylim=(0, 3 * np.max(y))
    )
    axis.legend()
    return figure
