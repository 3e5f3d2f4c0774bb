"""Held-out predictions of each candidate surface, and the blend that they justify."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from blastkit.site.features import required_inputs
from blastkit.site.fitting.basis import fit_mixed, law_surface
from blastkit.site.fitting.boosting import add_trees
from blastkit.site.fitting.classical import fit_law
from blastkit.site.fitting.records import Records
from blastkit.site.law import PowerLaw
from blastkit.site.surface import Surface
from blastkit.site.splits import crossed_folds
from blastkit.validation import Folds, group_folds

LAW = "law"
_LARGE = 1500  # readings; above this, fewer folds lose nothing
_MIN_TRAINING_ROWS = 6
_RESAMPLES, _WEIGHT_FOLDS = 20, 8
_MIN_WEIGHT = 0.02


@dataclass(frozen=True)
class HeldOut:
    """Each candidate's log prediction (a column, the law first) for rows it was not fitted on."""

    records: Records
    names: list[str]
    predictions: np.ndarray
    law_sigma: np.ndarray
    at_recorded_station: np.ndarray

    def rows(self, chosen: np.ndarray) -> "HeldOut":
        """Some of the held-out rows."""
        arrays = (self.predictions, self.law_sigma, self.at_recorded_station)
        return HeldOut(self.records.rows(chosen), self.names, *(a[chosen] for a in arrays))

    def weights(self, seed: int) -> tuple[dict[str, float], np.ndarray]:
        """Weights on the candidates, and the blend's residuals.

        Each residual comes from weights chosen without its blast, so that choosing flatters
        neither the scores nor the bound. Unless those beat the law's, the law stands alone.
        """
        errors = self.records.log_amplitude[:, None] - self.predictions
        blasts, rng = self.records.blasts, np.random.default_rng(seed)
        residual = errors[:, 0].copy()
        fold = np.unique(blasts, return_inverse=True)[1] % _WEIGHT_FOLDS
        for number in np.unique(fold):
            if (others := fold != number).any():
                residual[~others] = errors[~others] @ _stack(errors[others], blasts[others], rng)
        if residual @ residual >= errors[:, 0] @ errors[:, 0]:
            return {LAW: 1.0}, errors[:, 0]
        weights = _stack(errors, blasts, rng)
        weights = np.where(weights < _MIN_WEIGHT, 0, weights)
        pairs = zip(self.names, weights / weights.sum(), strict=True)
        return {name: float(weight) for name, weight in pairs if weight}, residual


def _stack(errors: np.ndarray, blasts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Least-squares weights that are non-negative and sum to one, averaged over a Bayesian
    bootstrap of the blasts so that a few blasts cannot swing them."""
    count = errors.shape[1]
    errors = errors / max(np.linalg.norm(errors[:, 0]), 1e-12)
    target = np.append(np.zeros(len(errors)), 1)
    total = np.zeros(count)
    for draw in rng.exponential(size=(_RESAMPLES, blasts.max() + 1)):
        # Minimising |errors·w|² + (Σw − 1)² gives the constrained solution, up to its scale.
        weights, _ = nnls(np.vstack([errors * np.sqrt(draw[blasts, None]), np.ones(count)]), target)
        total += weights / weights.sum()
    return total / _RESAMPLES


def by_blast(records: Records, seed: int) -> Folds:
    """Folds of whole blasts."""
    return group_folds(records.blasts, 4 if len(records) > _LARGE else 10, seed)


def by_location(records: Records, seed: int) -> Folds:
    """Folds whose test rows share neither a blast nor a station with their training rows."""
    count = 3 if len(records) > _LARGE else 4
    return crossed_folds(records.blasts, records.locations, count, seed)


def candidates(records: Records, law: PowerLaw, seed: int) -> dict[str, Surface]:
    """The law, and three kinds of correction to it."""
    mixed = fit_mixed(records, law, smooth=False).surface
    surfaces = {LAW: law_surface(records, law), "mixed effects": mixed}
    if records.features.keys() - set(required_inputs(records.hazard)):
        surfaces["Gaussian process"] = fit_mixed(records, law, smooth=True).surface
        surfaces["trees"] = add_trees(records, mixed, seed)
    return surfaces


def hold_out(records: Records, folds: Folds, seed: int) -> HeldOut | None:
    """Refit every candidate in each fold; None if the folds leave too little to learn from."""
    folds = [(train, test) for train, test in folds if len(train) >= _MIN_TRAINING_ROWS]
    if sum(len(test) for _, test in folds) < len(records) / 2:
        return None
    predictions, sigmas, known = [], [], []
    for train, test in folds:
        training, testing = records.rows(train), records.rows(test)
        law = fit_law(training)
        surfaces = candidates(training, law, seed)
        predictions.append([s(testing.features, testing.stations) for s in surfaces.values()])
        sigmas.append(np.full(len(test), law.sigma))
        known.append(pd.Series(testing.stations).isin(set(training.stations) - {""}))
    tested = records.rows(np.concatenate([test for _, test in folds]))
    return HeldOut(
        tested,
        list(surfaces),
        np.hstack(predictions).T,
        np.concatenate(sigmas),
        np.concatenate(known),
    )
