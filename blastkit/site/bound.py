"""How far the upper bound lies above the median, in natural logs."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from blastkit.errors import InputError
from blastkit.site.features import Features

#: The normal quantiles at which a margin is tabulated: confidences from 0.5 to all but 1.
NORMAL_SCORES = np.linspace(0, 8.5, 171)


def normal_score(confidence: float) -> float:
    """The normal quantile of a one-sided confidence."""
    if not 0.5 <= confidence < 1:
        raise InputError(
            f"The confidence is {confidence}. Give a share from 0.5 to below 1, such as 0.95."
        )
    return NormalDist().inv_cdf(confidence)


@dataclass(frozen=True)
class Widening:
    """A standard deviation that grows by ``rate`` per unit that a sum of features lies beyond
    ``start``. The margin's slope is held to ``max_slope``, which on the safe side of the data
    keeps the bound from rising as the median falls."""

    terms: dict[str, float]
    start: float
    rate: float
    max_slope: float | None = None

    def __call__(self, features: Features, multiplier: float) -> np.ndarray:
        position = sum(weight * features[name] for name, weight in self.terms.items())
        slope = min(multiplier * self.rate, np.inf if self.max_slope is None else self.max_slope)
        return slope * np.maximum(np.asarray(position) - self.start, 0)


@dataclass(frozen=True)
class Margin:
    """Held-out scatter, and its multiple at each of ``NORMAL_SCORES``."""

    sigma: float
    multipliers: list[float]
    widenings: list[Widening]

    def __call__(
        self, features: Features, extra_variance: np.ndarray | float, confidence: float
    ) -> np.ndarray:
        multiplier = float(np.interp(normal_score(confidence), NORMAL_SCORES, self.multipliers))
        squared = multiplier**2 * (self.sigma**2 + extra_variance)
        for widening in self.widenings:
            squared = squared + widening(features, multiplier) ** 2
        return np.sqrt(np.asarray(squared))
