"""Interventional SHAP values from a few large calls to ``predict``.

shap's own model-agnostic explainers call the model once per row and spend about ten seconds
compiling in every new process, and its tree explainer refuses AdaBoost and pipelines. The values
here equal those of ``shap.ExactExplainer``, and come back as a ``shap.Explanation`` for its plots.
"""

from math import comb
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from blastkit.errors import InputError
from blastkit.explain.rows import as_numbers, batches, predict_rows, sample_rows

if TYPE_CHECKING:
    import shap

BACKGROUND_ROWS = 24
MAX_EXACT_INPUTS = 6
_ORDERS_PER_BACKGROUND_ROW = 2
_BACKGROUND_CANDIDATES = 1000


class ShapleyExplainer:
    """Shares each prediction's departure from the average among the inputs.

    Up to six inputs, every coalition of inputs is tried. With more, inputs join in random orders
    and their reverses, which is exact for effects of single inputs and pairs, and an estimate for
    the rest. Either way the shares add up to the prediction, and a row's shares do not depend on
    which other rows are explained.

    Parameters
    ----------
    model
        Anything with a ``predict`` that takes a DataFrame, for one output or several.
    background
        Rows that stand for an unknown input. Beyond 24, those kept are spread evenly over the
        model's predictions, so that their average stays close to the whole table's.

    Attributes
    ----------
    background : pandas.DataFrame
        The rows kept.
    base : numpy.ndarray
        Their average prediction, for each output.
    """

    def __init__(self, model: Any, background: pd.DataFrame) -> None:
        as_numbers(background)
        self.model = model
        self.columns = list(background.columns)
        candidates = sample_rows(background, _BACKGROUND_CANDIDATES)
        predicted = predict_rows(model, as_numbers(candidates), self.columns)
        count = min(BACKGROUND_ROWS, len(candidates))
        ranks = ((np.arange(count) + 0.5) * len(candidates) / count).astype(int)
        kept = np.sort(np.argsort(predicted[:, 0], kind="stable")[ranks])
        self.background = candidates.iloc[kept]
        self.base = predicted[kept].mean(axis=0)
        self._known, self._weights = _coalitions(len(self.columns), count)

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        """SHAP values, with shape (rows, inputs, outputs)."""
        rows = as_numbers(X)
        if list(X.columns) != self.columns:
            raise InputError(f"X must have the background's columns, in order: {self.columns}.")
        return np.concatenate(
            [self._shares(batch) for batch in batches(rows, self._known[..., 0].size)]
        )

    def _shares(self, rows: np.ndarray) -> np.ndarray:
        # Axes: explained row, background row, coalition, then input or output.
        unknown = as_numbers(self.background)[:, None, :]
        mixed = np.where(self._known, rows[:, None, None, :], unknown)
        worth = predict_rows(self.model, mixed, self.columns)
        shares = np.einsum("rbco,bci->rio", worth, self._weights)
        # An unused input gets zero, not rounding noise that a plot would magnify into a trend.
        noise = 1e-12 * np.abs(worth).max(axis=(1, 2))[:, None, :]
        return np.where(np.abs(shares) < noise, 0, shares)


def shap_values(
    model: Any, X: pd.DataFrame, background: pd.DataFrame | None = None, output: int = 0
) -> "shap.Explanation":
    """SHAP values of every row of ``X``, in the unit of the prediction.

    Parameters
    ----------
    model
        A fitted regressor of any family.
    X
        The rows to explain. Each costs up to 1,536 predictions: see :func:`sample_rows`.
    background
        As for :class:`ShapleyExplainer`; by default ``X``.
    output
        Which output, if the model has several.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> X = pd.DataFrame({"burden_m": [2.0, 3.0, 4.0], "stemming_m": [2.0, 3.5, 2.0]})
    >>> model = LinearRegression().fit(X, 200 - 10 * X["burden_m"] - 20 * X["stemming_m"])
    >>> shap_values(model, X).values[0].round(6)
    array([10., 10.])
    """
    import shap  # slow to import, and only its container is needed

    explainer = ShapleyExplainer(model, X if background is None else background)
    return shap.Explanation(
        explainer(X)[:, :, output],
        base_values=np.full(len(X), explainer.base[output]),
        data=as_numbers(X),
        feature_names=list(X.columns),
    )


def predictions_per_row(inputs: int) -> int:
    """How many predictions it takes to explain one row."""
    return _coalitions(inputs, BACKGROUND_ROWS)[0][..., 0].size


def _coalitions(inputs: int, background_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Who is in each coalition, and the weight of its worth in each input's share.

    Both have the shape (background rows, coalitions, inputs).
    """
    shape = (background_rows, -1, inputs)
    if inputs <= MAX_EXACT_INPUTS:
        known = (np.arange(2**inputs)[:, None] >> np.arange(inputs) & 1).astype(bool)
        others = known.sum(axis=1, keepdims=True) - known
        chance = np.array([1 / (inputs * comb(inputs - 1, count)) for count in range(inputs)])
        weights = np.where(known, 1, -1) * chance[others] / background_rows
        return (
            np.tile(known, (background_rows, 1, 1)),
            np.tile(weights, (background_rows, 1, 1)),
        )

    draws = np.random.default_rng(0).random((background_rows, _ORDERS_PER_BACKGROUND_ROW, inputs))
    turn = np.concatenate([draws, -draws], axis=1).argsort().argsort()[:, :, None, :]
    joined = np.arange(inputs + 1)[:, None]
    # An input earns the coalition's worth just after its turn, less the worth just before.
    weights = (turn + 1 == joined).astype(float) - (turn == joined)
    weights /= background_rows * 2 * _ORDERS_PER_BACKGROUND_ROW
    return (turn < joined).reshape(shape), weights.reshape(shape)
