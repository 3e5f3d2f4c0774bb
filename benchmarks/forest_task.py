"""The forest tuning task. It needs no blastkit, so peers can run it in their own environments."""

from typing import Any

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.model_selection import KFold, cross_val_score

FORESTS = {"ET": ExtraTreesRegressor, "RF": RandomForestRegressor}
SPACE = {
    "n_estimators": range(50, 501),
    "max_depth": range(2, 21),
    "min_samples_split": range(2, 11),
    "min_samples_leaf": range(1, 6),
    "max_features": ["sqrt", "log2", None],
}
HOW = {"cv": KFold(3, shuffle=True, random_state=0), "scoring": "neg_root_mean_squared_error"}
EVALUATIONS = 1220  # SBOA with 20 members for 30 iterations


def table(rows: int) -> tuple[np.ndarray, np.ndarray]:
    return make_friedman1(rows, n_features=5, noise=1, random_state=rows)


def plain_rmse(forest: str, settings: dict[str, Any], X: np.ndarray, y: np.ndarray) -> float:
    """The usual way to score a candidate."""
    return -cross_val_score(FORESTS[forest](**{"random_state": 0} | settings), X, y, **HOW).mean()
