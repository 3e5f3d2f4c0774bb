"""A fitted log amplitude as plain numbers, with the NumPy code that evaluates it.

Each part is monotone by construction in the inputs that physics constrains.
"""

from dataclasses import dataclass, field

import numpy as np

from blastkit.site.features import Features


@dataclass(frozen=True)
class Curve:
    """A broken line in one feature, continued beyond its knots at stated slopes."""

    feature: str
    knots: list[float]
    values: list[float]
    slope_below: float
    slope_above: float

    def __call__(self, features: Features) -> np.ndarray:
        x = features[self.feature]
        below, above = np.minimum(x - self.knots[0], 0), np.maximum(x - self.knots[-1], 0)
        inside = np.interp(x, self.knots, self.values)
        return inside + self.slope_below * below + self.slope_above * above


@dataclass(frozen=True)
class Bumps:
    """A Gaussian process's mean: a weighted sum of kernels, which fades away from the data."""

    features: list[str]
    length_scales: list[float]
    centres: list[list[float]]
    weights: list[float]

    def kernel(self, features: Features) -> np.ndarray:
        """The squared-exponential kernel between each row and each centre."""
        axes = zip(self.features, np.transpose(self.centres), self.length_scales, strict=True)
        squared = sum(((features[name][:, None] - at) / scale) ** 2 for name, at, scale in axes)
        return np.exp(-0.5 * np.asarray(squared))

    def __call__(self, features: Features) -> np.ndarray:
        return (self.kernel(features) * self.weights).sum(axis=1)


@dataclass(frozen=True)
class Trees:
    """Boosted trees in one node table. A leaf is its own child, and ``value`` is its output;
    elsewhere a row goes left when its feature is below ``value``."""

    features: list[str]
    depth: int
    roots: list[int]
    feature: list[int]
    value: list[float]
    left: list[int]
    right: list[int]

    def __call__(self, features: Features) -> np.ndarray:
        # Single precision, as in training, so that a row on a threshold takes the same branch.
        table = np.column_stack([features[name] for name in self.features]).astype(np.float32)
        feature, left, right = map(np.array, (self.feature, self.left, self.right))
        value = np.array(self.value, dtype=np.float32)
        node = np.tile(self.roots, (len(table), 1))
        for _ in range(min(self.depth, len(value))):
            below = np.take_along_axis(table, feature[node], axis=1) < value[node]
            node = np.where(below, left[node], right[node])
        return value[node].sum(axis=1, dtype=float)


@dataclass(frozen=True)
class Surface:
    """The log of the median amplitude: a sum of parts, plus an effect per recorded station."""

    intercept: float
    curves: list[Curve]
    bumps: list[Bumps] = field(default_factory=list)
    trees: list[Trees] = field(default_factory=list)
    station_effects: dict[str, float] = field(default_factory=dict)

    def fall_beyond(self, feature: str, sign: int) -> float:
        """How fast the surface falls as a constrained feature leaves the data on its safe side."""
        curves = [curve for curve in self.curves if curve.feature == feature]
        return sum(curve.slope_below if sign > 0 else -curve.slope_above for curve in curves)

    def __call__(self, features: Features, stations: np.ndarray) -> np.ndarray:
        total = self.intercept + np.array([self.station_effects.get(s, 0.0) for s in stations])
        for part in (*self.curves, *self.bumps, *self.trees):
            total = total + part(features)  # type: ignore[operator]
        return total
