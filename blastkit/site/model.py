"""The site model as its users see it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from blastkit.errors import InputError
from blastkit.laws.attenuation import from_log
from blastkit.quantities import HAZARDS, describe, marks_synthetic
from blastkit.site import features as ft
from blastkit.site import fitted as storage
from blastkit.site.bound import normal_score
from blastkit.site.fitted import Fitted
from blastkit.site.reach import Reach
from blastkit.site.summary import SUBJECTS, summarise

_BLOCK_ROWS = 20_000
_STORED = frozenset(Fitted.__annotations__) - {"predictor", "fallback"}


class SiteModel:
    """A site's law, a learned correction to it, and an upper bound tested on held-out blasts.

    Prediction and bound never fall as the charge rises or the distance shrinks; for flyrock, as
    charge or powder factor rises, or stemming or burden shrinks.

    Parameters
    ----------
    hazard
        "ppv", "airblast" or "flyrock".
    seed
        Fixes the folds and resamples, so that a fit can be repeated.

    Attributes
    ----------
    target
        The quantity fitted: ``ppv_mm_s``, ``pvs_mm_s``, ``aop_db`` or ``flyrock_m``.
    law
        The classical law, with ``k``, ``exponent``, ``sigma`` and ``formula()``.
    ranges
        The lowest and highest recorded value of each input, and of the scaled distance.
    readings, blasts, source, data_hash, synthetic, crs, frequency_band_hz, longest_throw_m
        What the records were.
    notes
        Sentences on what the fit assumed or could not test.
    """

    def __init__(self, hazard: str = "ppv", seed: int = 0) -> None:
        if hazard not in HAZARDS:
            raise InputError(f"Unknown hazard {hazard!r}. Choose from {', '.join(HAZARDS)}.")
        self.hazard, self.seed = hazard, seed
        self._fitted: Fitted | None = None

    def fit(
        self,
        table: pd.DataFrame,
        crs: str | None = None,
        source: str = "",
        synthetic: bool | None = None,
    ) -> Self:
        """Fit to records in canonical columns, as :func:`blastkit.read_table` returns them.

        Parameters
        ----------
        crs
            The coordinate system of the positions, such as "EPSG:31983". It is only stored.
        source
            The name of the records, for reports.
        synthetic
            By default, whether the table's ``synthetic`` column says so.

        Raises
        ------
        InputError
            With fewer than 8 blasts or 20 readings, or a decay exponent not clearly above 0.3.
        """
        from blastkit.site.fitting.site import fit_site

        if synthetic is None:
            synthetic = marks_synthetic(ft.labels(table, "synthetic"))
        self._fitted = fit_site(table, self.hazard, self.seed, crs, source, synthetic)
        return self

    def predict(
        self, plan: pd.DataFrame, confidence: float = 0.95, explain: bool = False
    ) -> pd.DataFrame:
        """The median and a one-sided upper bound for each row, in mm/s, dB or m.

        A row gets the recorded-station bound if its ``station_id`` names one, and otherwise the
        bound for a new location. Lacking an optional input widens it.

        Returns
        -------
        DataFrame
            ``prediction``, ``upper`` and ``in_range``. With ``explain``, also ``basis`` (which
            bound), ``outside`` and ``lacking`` (the inputs concerned, in words), and
            ``beyond_records`` (more charge or a smaller scaled distance than any record).
        """
        starts = range(0, max(len(plan), 1), _BLOCK_ROWS)
        blocks = [
            self._predict(plan.iloc[s : s + _BLOCK_ROWS], confidence, explain) for s in starts
        ]
        return pd.concat(blocks) if len(blocks) > 1 else blocks[0]

    def _predict(self, plan: pd.DataFrame, confidence: float, explain: bool) -> pd.DataFrame:
        fitted, rows = self.fitted, len(plan)
        measured = self._measurements(plan)
        features, reach = ft.derive(measured), Reach(fitted, measured, rows)
        stations = reach.stations(plan)
        situation = (features, stations, confidence, reach.novelty())
        median, upper = fitted.predictor(*situation)
        lacking = fitted.predictor.lacking(features, rows)
        basic = fitted.fallback.typical if fitted.fallback else {}
        optional = [gaps for name, gaps in lacking.items() if name not in basic]
        if fitted.fallback and np.any(optional):
            # Typical values misjudge an input that goes with the charge. So a row with no optional
            # input gets a model that never saw them, and a row with some gets the higher bound.
            basic_median, basic_upper = fitted.fallback(*situation)
            bare, incomplete = np.all(optional, axis=0), np.any(optional, axis=0)
            upper = np.where(incomplete, np.maximum(upper, basic_upper), upper)
            median, upper = np.where(bare, [basic_median, basic_upper], [median, upper])
        columns = {
            "prediction": from_log(median, self.hazard),
            "upper": from_log(upper, self.hazard),
            "in_range": reach.in_range(),
        }
        if explain:
            elsewhere = "new blast" if self.hazard == "flyrock" else "new location"
            columns |= {
                "basis": np.where(stations != "", "recorded station", elsewhere),
                "outside": reach.outside(),
                "lacking": _lacking_words(lacking, measured, rows),
                "beyond_records": reach.beyond_records(),
            }
        return pd.DataFrame(columns, index=plan.index)

    def classical(self, plan: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
        """The classical law's ``prediction`` and its line, ``upper``: 1.645σ higher at 95%."""
        law = self.fitted.law
        median = law(self.fitted.predictor.filled(ft.derive(self._measurements(plan)), len(plan)))
        logs = {"prediction": median, "upper": median + normal_score(confidence) * law.sigma}
        return from_log(pd.DataFrame(logs, index=plan.index), self.hazard)

    def summary(self) -> str:
        """The law, its 95% line, the correction and the held-out scores, as text."""
        return summarise(self.fitted)

    def save(self, path: str | Path) -> None:
        """Write the model as JSON; an interruption leaves any earlier file intact."""
        storage.save(self.fitted, path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a model that :meth:`save` wrote. No code in the file can run."""
        fitted = storage.load(path)
        site = cls(fitted.hazard)
        site._fitted = fitted
        try:  # the types are right; a trial shows whether the parts also fit together
            lowest = pd.DataFrame({name: [low] for name, (low, _) in fitted.ranges.items()})
            sound = np.isfinite(site.predict(lowest)["upper"]).all()
        except (ValueError, LookupError, TypeError):
            sound = False
        if not sound:
            raise InputError(f"{Path(path).name} is damaged. Fit the model again.")
        return site

    @property
    def fitted(self) -> Fitted:
        """Everything that the fit found."""
        if self._fitted is None:
            raise InputError("This SiteModel is not fitted yet. Call fit or load first.")
        return self._fitted

    @property
    def subject(self) -> str:
        """What is predicted, in words."""
        return SUBJECTS[self.fitted.target]

    @property
    def unit(self) -> str:
        """The unit of predictions."""
        return describe(self.fitted.target).unit

    @property
    def inputs(self) -> list[str]:
        """The plan's columns that can bear on a prediction."""
        features = self.fitted.predictor.typical
        return list(dict.fromkeys(name for feature in features for name in ft.sources(feature)))

    @property
    def stations(self) -> list[str]:
        """The stations that get the recorded-station bound."""
        return list(self.fitted.predictor.station_variance)

    @property
    def scores(self) -> pd.DataFrame:
        """Held-out error, coverage and pinball loss at 95%, for this model and the law."""
        return pd.DataFrame(map(asdict, self.fitted.scores))

    @property
    def flyrock_records(self) -> pd.DataFrame | None:
        """Up to 5,000 of a flyrock model's records, the longest throw among them."""
        columns = self.fitted.flyrock_records
        return None if columns is None else pd.DataFrame(columns, dtype=float)

    def __getattr__(self, name: str) -> Any:
        if name in _STORED:
            return getattr(self.fitted, name)
        raise AttributeError(f"SiteModel has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"SiteModel(hazard={self.hazard!r})"

    def _measurements(self, plan: pd.DataFrame) -> ft.Features:
        measured = ft.measurements(plan, self.hazard)
        given = [~np.isnan(measured[name]) for name in self.inputs if name in measured]
        if len(plan) and not (informed := np.any([np.zeros(len(plan)), *given], axis=0)).all():
            raise InputError(
                f"Row {plan.index[~informed][0]} has none of the model's inputs. Give at least "
                f"one of {', '.join(self.inputs)}."
            )
        return measured


def _lacking_words(lacking: dict[str, np.ndarray], measured: ft.Features, rows: int) -> np.ndarray:
    blank = np.full(rows, np.nan)
    gaps: dict[str, np.ndarray] = {}
    for feature, lacks in lacking.items():
        for name in ft.sources(feature):
            gaps[name] = gaps.get(name, False) | (lacks & np.isnan(measured.get(name, blank)))
    words = np.full(rows, "", dtype=object)
    for name, lacks in gaps.items():
        words[lacks] += f", {describe(name).words.lower()}"
    return np.array([text.removeprefix(", ") for text in words], dtype=object)
