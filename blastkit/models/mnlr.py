"""Multivariate non-linear regression: a product of powers, fitted by least squares."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted
from statsmodels.regression.linear_model import OLS

from blastkit.errors import InputError
from blastkit.models.airblast_features import (
    DERIVED,
    SCALED_DISTANCE,
    as_table,
    as_target,
    circular,
    feature_table,
    require,
)
from blastkit.quantities import QUANTITIES, describe


class MNLRegressor(RegressorMixin, BaseEstimator):
    """y = k · x₁^a₁ · x₂^a₂ ⋯, minimising the squared error of y itself, not of its logarithm.

    Parameters
    ----------
    features
        Columns of X, or derived inputs such as "scaled_distance_m_kg3". By default every column.
    form
        "robust" enters an input that can be zero or negative as exp(a·x), and an angle as its
        sine and cosine, so it has a value in frost, in calm air and at 0°. "paper" raises every
        input to a power, angles in degrees, and refuses those cases.

    Attributes
    ----------
    parameters_
        k, then the coefficient of each input.
    powers_
        The inputs that are raised to a power.
    aliased_
        Inputs left out because, in the fitted rows, the others determine them.

    Examples
    --------
    >>> shots = pd.DataFrame({"distance_m": [50, 100, 200, 400]})
    >>> model = MNLRegressor().fit(shots, 150 * shots["distance_m"] ** -0.05)
    >>> model.parameters_.round(3).to_dict()
    {'k': 150.0, 'distance_m': -0.05}
    """

    def __init__(self, features: Sequence[str] | None = None, form: str = "robust") -> None:
        self.features = features
        self.form = form

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit by Levenberg-Marquardt. ``groups``, each row's blast, widens the intervals."""
        if self.form not in ("robust", "paper"):
            raise InputError(f"There is no form {self.form!r}. Use 'robust' or 'paper'.")
        table, is_paper = as_table(X), self.form == "paper"
        names = list(table.columns if self.features is None else self.features)
        features = feature_table(table, names if is_paper else circular(names))
        measured = as_target(y, table)
        require(pd.Series(measured > 0, table.index), "Every measurement must be above zero")
        if len(table) <= features.shape[1] + 1:
            raise InputError(f"MNLR needs more than {features.shape[1] + 1} rows for these inputs.")
        self.powers_ = [name for name in features if is_paper or _is_positive(features[name])]
        terms = self._terms(features)
        self.inputs_ = _independent(terms)
        self.aliased_ = [name for name in terms if name not in self.inputs_]
        design = np.column_stack([np.ones(len(terms)), terms[self.inputs_]])

        # The fit to log y is the starting point; k is searched for as its logarithm.
        solution = optimize.least_squares(
            lambda theta: np.exp(design @ theta) - measured,
            np.linalg.lstsq(design, np.log(measured))[0],
            jac=lambda theta: np.exp(design @ theta)[:, None] * design,
            method="lm",
            xtol=1e-12,
            ftol=1e-12,
        )
        if not solution.success:
            raise InputError("MNLR did not converge. Look for outlying rows, or use fewer inputs.")
        k = np.exp(solution.x[0])
        self.parameters_ = pd.Series([k, *solution.x[1:]], index=["k", *self.inputs_])
        self._measured, self._residuals = measured, -solution.fun
        self._jacobian = solution.jac / np.r_[k, np.ones(len(self.inputs_))]
        self._blasts = None if groups is None else pd.factorize(np.asarray(groups))[0]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The fitted product in each row."""
        check_is_fitted(self)
        terms = self._terms(feature_table(as_table(X), self.inputs_))
        k, *coefficients = self.parameters_
        return k * np.exp(terms.to_numpy() @ np.array(coefficients))

    def coefficients(self, confidence: float = 0.95) -> pd.DataFrame:
        """Each parameter's estimate, asymptotic standard error and confidence interval.

        The usual error takes the readings to be independent. Where ``fit`` had groups, a second
        one allows for what a blast's readings share, and the interval is the wider of the two.
        """
        check_is_fitted(self)
        # Regressing the residuals on the Jacobian gives the non-linear fit's covariance.
        linearised = OLS(self._residuals, self._jacobian)
        fits = {"Standard error": linearised.fit()}
        if self._blasts is not None and 1 < len(set(self._blasts)) < len(self._blasts):
            clusters = {"groups": self._blasts}
            fits["Error by blast"] = linearised.fit(
                cov_type="cluster", cov_kwds=clusters, use_t=True
            )
        widths = [np.ptp(fit.conf_int(1 - confidence), axis=1) for fit in fits.values()]
        half_width = np.nanmax(widths, axis=0) / 2
        return pd.DataFrame(
            {
                "Estimate": self.parameters_,
                **{name: fit.bse for name, fit in fits.items()},
                "Lower": self.parameters_ - half_width,
                "Upper": self.parameters_ + half_width,
            }
        )

    def anova(self) -> pd.DataFrame:
        """The fit's analysis of variance; see :func:`anova_table`."""
        check_is_fitted(self)
        return anova_table(
            residual=np.sum(self._residuals**2),
            about_zero=np.sum(self._measured**2),
            about_mean=np.sum((self._measured - self._measured.mean()) ** 2),
            n_rows=len(self._measured),
            n_parameters=len(self.parameters_),
        )

    def _terms(self, features: pd.DataFrame) -> pd.DataFrame:
        terms = features.copy()
        for name in (name for name in self.powers_ if name in features):
            rule = f"{describe(name).words} is raised to a power, so it must be above zero"
            require(features[name] > 0, rule)
            terms[name] = np.log(features[name])
        return terms


def anova_table(
    residual: float, about_zero: float, about_mean: float, n_rows: int, n_parameters: int
) -> pd.DataFrame:
    """Analysis of variance from the residual sum of squares and the two total ones.

    The test against zero is the one that the paper prints, and any level in decibels passes it.
    The test against the mean asks whether the inputs explain anything.
    """
    table = pd.DataFrame.from_dict(
        {
            "Regression, against zero": (about_zero - residual, n_parameters),
            "Regression, against the mean": (about_mean - residual, n_parameters - 1),
            "Residual": (residual, n_rows - n_parameters),
            "Total about zero": (about_zero, n_rows),
            "Total about the mean": (about_mean, n_rows - 1),
        },
        orient="index",
        columns=["Sum of squares", "df"],
    )
    table["Mean square"] = (table["Sum of squares"] / table["df"]).iloc[:3]
    table["F"] = table["Mean square"].iloc[:2] / table.loc["Residual", "Mean square"]
    table["p"] = stats.f.sf(table["F"], table["df"], n_rows - n_parameters)
    return table


def _is_positive(feature: pd.Series) -> bool:
    """Whether an input is above zero by its nature or, for an unknown one, in every row."""
    if feature.name in QUANTITIES or feature.name in DERIVED:
        return feature.name == SCALED_DISTANCE or describe(feature.name).low > 0
    return bool((feature > 0).all())


def _independent(terms: pd.DataFrame) -> list[str]:
    """The columns, in order, that a constant and the earlier ones do not determine."""
    varying = terms.loc[:, terms.nunique() > 1]
    standard = (varying - varying.mean()) / varying.std()
    kept: list[str] = []
    for name in standard:
        if np.linalg.matrix_rank(standard[[*kept, name]], tol=1e-8) > len(kept):
            kept.append(name)
    return kept
