"""The fitted models and the table that the SHAP, dependence and what-if explorers look into."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from blastkit.errors import InputError
from blastkit.explain import partial_dependence, sample_rows
from blastkit.explain.rows import as_numbers, predict_rows
from blastkit.explorers.pieces import Control, figures, menu
from blastkit.quantities import TARGETS, describe, label

_ROW_IS = {"column": "Column", "ppv": "Reading", "airblast": "Reading"}


def amount(value: float, column: str) -> str:
    """A value with its column's unit, which no line break can part from it.

    >>> print(amount(84.237, "flyrock_m").split())
    ['84.24', 'm']
    """
    unit = describe(column).unit
    return figures(value) + (unit if unit in ("", "°", "%") else f"\N{NO-BREAK SPACE}{unit}")


class Subject:
    """Models, their inputs and their outputs. Controls refer to each by its position."""

    def __init__(self, models: Mapping[str, Any], X: pd.DataFrame, targets: Sequence[str]) -> None:
        self.targets = [targets] if isinstance(targets, str) else list(targets)
        self.rows = as_numbers(X)
        if not models:
            raise InputError("Pass at least one fitted model, as {name: model}.")
        self.X, self.names, self.models = X, list(models), list(models.values())
        self.inputs = list(X.columns)
        self.labels = [label(name) for name in self.inputs]
        for name, model in models.items():
            outputs = predict_rows(model, self.rows[:1], self.inputs).shape[-1]
            if outputs != len(self.targets):
                raise InputError(
                    f"{name} predicts {outputs} output(s), but the targets are {self.targets}. "
                    "Name one target for each output."
                )

    def model_controls(self) -> list[Control]:
        """Menus for the model and its output."""
        outputs = [label(name) for name in self.targets]
        return [menu("model", "Model", self.names), menu("output", "Output", outputs)]

    def row_control(self, positions: Sequence[int], start: int | None = None) -> Control:
        """A menu of rows, named by their place in the user's file."""
        kinds = (word for subject, word in _ROW_IS.items() if self.targets[0] in TARGETS[subject])
        return Control(
            "row",
            next(kinds, "Blast"),
            positions,
            start=start,
            words=lambda at: f"Row {self.X.index[at]}",
        )

    def sample(self, count: int) -> list[int]:
        """Positions of the rows that :func:`blastkit.explain.sample_rows` chooses."""
        return list(sample_rows(self.X.reset_index(drop=True), count).index)

    def sample_words(self, count: int) -> str:
        """Says whether ``count`` rows are all of the table or a sample of it."""
        if count >= len(self.X):
            return f"all {len(self.X):,} rows"
        return f"a random sample of {count:,} of the {len(self.X):,} rows"

    def hover(self, position: int) -> str:
        """A row's inputs, one to a line."""
        values = zip(self.labels, self.rows[position], strict=True)
        lines = [f"{words}: {figures(value)}" for words, value in values]
        return "\n".join([f"Row {self.X.index[position]}", *lines])

    def predicted_label(self, output: int) -> str:
        """The title of an axis of predictions."""
        return f"{label(self.targets[output])}, predicted"

    def by_influence(self) -> list[int]:
        """The inputs, beginning with the one that moves the first model most."""
        spread = [
            np.ptp(partial_dependence(self.models[0], self.X, name, points=4, max_rows=20).average)
            for name in self.inputs
        ]
        return np.argsort(-np.nan_to_num(spread), kind="stable").tolist()
