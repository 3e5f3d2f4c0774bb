"""Partial dependence and ICE curves, with the whole grid in one call to ``predict``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from blastkit.errors import InputError
from blastkit.explain.rows import as_numbers, batches, predict_rows, sample_rows

#: A grid point is supported if some row lies within this share of every input's range.
NEAR_SHARE = 0.12


@dataclass(frozen=True)
class Dependence:
    """Predictions over a grid of one or two inputs.

    Attributes
    ----------
    grid
        The values given to each input.
    individual
        A curve or surface for each row (ICE), with shape (rows, *grid*).
    supported
        False where no row of the table lies near, so that the model is guessing.
    """

    grid: tuple[np.ndarray, ...]
    individual: np.ndarray
    supported: np.ndarray

    @property
    def average(self) -> np.ndarray:
        """The partial dependence: the mean of the individual curves."""
        return self.individual.mean(axis=0)


def partial_dependence(
    model: Any,
    X: pd.DataFrame,
    features: str | Sequence[str],
    *,
    points: int = 20,
    output: int = 0,
    max_rows: int | None = None,
) -> Dependence:
    """What a model predicts as one or two inputs vary and the others keep their recorded values.

    The result equals scikit-learn's with ``percentiles=(0, 1)`` and ``method="brute"``, which
    calls the model once for each grid point.

    Parameters
    ----------
    features
        A column of ``X``, or a pair.
    points
        Grid points from an input's least value to its greatest. An input with fewer distinct
        values keeps those.
    output
        Which output, if the model has several.
    max_rows
        Average over a sample of this size. The grid and its support still come from all rows.
    """
    names = [features] if isinstance(features, str) else list(features)
    table = as_numbers(X)
    if len(set(names) & set(X.columns)) < len(names):
        raise InputError(f"Choose different inputs from {list(X.columns)}, not {names}.")
    varied = X.columns.get_indexer(names)
    grid = tuple(_grid(table[:, column], points) for column in varied)
    shape = tuple(map(len, grid))
    nodes = np.stack(np.meshgrid(*grid, indexing="ij"), axis=-1).reshape(-1, len(names))

    curves = []
    for rows in batches(as_numbers(sample_rows(X, max_rows or len(X))), len(nodes)):
        moved = np.repeat(rows[:, None, :], len(nodes), axis=1)
        moved[:, :, varied] = nodes
        curves.append(predict_rows(model, moved, list(X.columns))[:, :, output])

    individual = np.concatenate(curves).reshape(-1, *shape)
    return Dependence(grid, individual, near_records(table[:, varied], nodes).reshape(shape))


def near_records(records: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whether each point has a record within ``NEAR_SHARE`` of the range of every column."""
    span = np.ptp(records, axis=0)
    span[span == 0] = 1
    gap, _ = KDTree(records / span).query(points / span, p=np.inf)
    return gap <= NEAR_SHARE


def _grid(values: np.ndarray, points: int) -> np.ndarray:
    distinct = np.unique(values)
    return distinct if len(distinct) < points else np.linspace(distinct[0], distinct[-1], points)
