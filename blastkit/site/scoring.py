"""Scores of a median and an upper bound, on the log scale."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import beta

_RESAMPLES, _BATCH = 1000, 50


def pinball(excess: Any, confidence: float = 0.95) -> Any:
    """The loss that the true quantile minimises; ``excess`` is the reading less the bound.

    >>> pinball(np.array([1.0, -1.0])).round(2).tolist()
    [0.95, 0.05]
    """
    return np.maximum(confidence * excess, (confidence - 1) * excess)


def blast_means(values: ArrayLike, blasts: ArrayLike, seed: int = 0) -> np.ndarray:
    """The mean of the values in each of 1,000 bootstrap resamples of whole blasts."""
    codes = pd.factorize(np.asarray(blasts))[0]
    sums, sizes = np.bincount(codes, np.asarray(values, dtype=float)), np.bincount(codes)
    rng = np.random.default_rng(seed)
    means = []
    for _ in range(_RESAMPLES // _BATCH):
        drawn = rng.integers(len(sums), size=(_BATCH, len(sums)))
        means.append(sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1))
    return np.concatenate(means)


def score_logs(
    residual: np.ndarray, margin: np.ndarray, blasts: ArrayLike, seed: int = 0
) -> dict[str, Any]:
    """Error, coverage with its 95% interval by blast, and pinball loss of a 95% bound.

    ``residual`` is the log reading less the log median, and ``margin`` the bound's height.
    """
    covered = residual <= margin
    low, high = np.quantile(blast_means(covered, blasts, seed), [0.025, 0.975])
    if covered.all():  # resampling would claim certainty; this is Clopper and Pearson's limit
        low = beta.ppf(0.025, len(pd.unique(np.asarray(blasts))), 1)
    return {
        "readings": len(residual),
        "rmse_log": float(np.sqrt(np.mean(residual**2))),
        "coverage": float(covered.mean()),
        "coverage_low": float(low),
        "coverage_high": float(high),
        "pinball": float(pinball(residual - margin).mean()),
    }
