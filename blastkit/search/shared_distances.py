"""Score kernel KNN from one table of coordinate differences, which serves every k, p and kernel."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from blastkit.models.knn import KernelKNNRegressor, check_settings
from blastkit.models.neighbours import NeighbourTable
from blastkit.search.folds import Fold

# Longer than a single prediction's, because every candidate reuses it.
_SHORTLIST = 2048


class SharedDistances:
    """Held-out predictions of a :class:`KernelKNNRegressor`, equal to its own."""

    name = "shared-distances"

    def __init__(self, model: KernelKNNRegressor, folds: list[Fold]) -> None:
        self._defaults = model.get_params()
        problems = [(fold.train_x, fold.train_y, fold.test_x) for fold in folds]
        self._table = NeighbourTable(problems, _SHORTLIST)
        self._fewest_rows = min(len(fold.train_y) for fold in folds)

    def predict(self, candidate: Mapping[str, Any]) -> np.ndarray:
        """Predictions for all folds in order. Raises for a candidate that is not plainly valid."""
        settings = self._defaults | dict(candidate)
        check_settings(**settings)
        if settings["n_neighbors"] >= self._fewest_rows:
            raise ValueError("The model lowers k to fit each fold, so the folds differ in it.")
        return self._table.predict(**settings)
