"""From held-out residuals to a margin at any confidence."""

import numpy as np
from scipy import stats

from blastkit.site.bound import NORMAL_SCORES, Widening
from blastkit.site.features import CHARGE, DISTANCE
from blastkit.site.fitting.classical import nearness, nearness_terms
from blastkit.site.fitting.records import Records
from blastkit.site.surface import Surface

#: SD of the change in the decay exponent beyond the records: a quarter of the usual 1.6.
EXPONENT_DRIFT = 0.4
_MIN_FREEDOM = 3
#: Independent readings beyond a quantile at which it earns half the say against Student's t.
_TAIL_EVIDENCE = 10


def degrees_of_freedom(residual: np.ndarray, records: Records) -> float:
    """How many independent readings the residuals' variance is worth (Satterthwaite).

    Readings of one blast, or of one station, err together and so count for less.
    """
    total = max(residual @ residual, 1e-300)
    inverse = 1 / len(residual)
    for groups in (records.blasts, records.locations):
        codes = np.unique(groups, return_inverse=True)[1]
        sizes = np.bincount(codes)
        if 1 < len(sizes) < len(residual):
            share = np.sum(np.bincount(codes, residual) ** 2 / sizes) / total
            inverse += (
                share**2 * (np.sum(sizes**2) / len(residual) ** 2) * len(sizes) / (len(sizes) - 1)
            )
    return max(1 / inverse, _MIN_FREEDOM)


def multipliers(standardised: np.ndarray, freedom: float) -> list[float]:
    """The residuals' quantiles at ``NORMAL_SCORES``.

    Student's t gives the tail where residuals are too few to. They raise it wherever they are
    heavier, and lower it only as far as their number warrants.
    """
    tail = stats.norm.sf(NORMAL_SCORES)
    student = stats.t.isf(tail, freedom)
    seen = np.quantile(standardised, 1 - tail, method="median_unbiased")
    trust = freedom * tail / (freedom * tail + _TAIL_EVIDENCE)
    quantile = np.maximum(seen, student + trust * (seen - student))
    # Past the largest residual, keep its lead over Student's t in proportion.
    last = np.searchsorted(-tail, -1 / len(standardised))
    quantile[last:] = student[last:] * max(quantile[last] / student[last], 1)
    quantile[0] = 0  # the prediction is the median
    return np.maximum.accumulate(quantile).tolist()


def widenings(
    records: Records, blend: list[tuple[float, Surface]], sigma: float, exponent_error: float
) -> list[Widening]:
    """How the margin grows beyond the records' range of each constrained input."""
    found = []
    if records.hazard != "flyrock":
        terms, near = nearness_terms(records.hazard), nearness(records)
        found.append(Widening(terms, float(near.max()), EXPONENT_DRIFT))
        found.append(Widening(terms, float(near.mean()), exponent_error))
    for name, sign in records.signs.items():
        x = sign * records.features[name]
        rate = EXPONENT_DRIFT / (2 if name == CHARGE else 1)
        if records.hazard == "flyrock" or name not in (CHARGE, DISTANCE):
            rate = sigma / max(np.ptp(x), 0.5)
        # On the safe side the margin may take back half of the median's fall, and no more.
        fall = sum(
            weight * (curve.slope_below if sign > 0 else -curve.slope_above)
            for weight, surface in blend
            for curve in surface.curves
            if curve.feature == name
        )
        found.append(Widening({name: sign}, float(x.max()), float(rate)))
        found.append(Widening({name: -sign}, float(-x.min()), float(rate), float(fall) / 2))
    return found
