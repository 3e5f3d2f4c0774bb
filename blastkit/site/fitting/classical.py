"""Fitting the classical law, with censored readings, and refusing one that does not attenuate."""

import numpy as np
from scipy import stats
from scipy.optimize import lsq_linear
from statsmodels.regression.linear_model import OLS

from blastkit.errors import InputError
from blastkit.laws.attenuation import find_law
from blastkit.site.features import CHARGE, DISTANCE
from blastkit.site.fitting.mixed import MIN_VARIANCE, beyond_reading, draw_censored
from blastkit.site.fitting.records import Records
from blastkit.site.law import PowerLaw

MIN_EXPONENT = 0.3
_EM_ITERATIONS, _EM_TOLERANCE = 500, 1e-7


def nearness_terms(hazard: str) -> dict[str, float]:
    """Minus the log of the scaled distance, as weights on the features."""
    return {CHARGE: find_law("usbm", hazard).charge_power, DISTANCE: -1.0}


def nearness(records: Records) -> np.ndarray:
    """Minus the log of each reading's scaled distance."""
    terms = nearness_terms(records.hazard)
    return terms[CHARGE] * records.features[CHARGE] + terms[DISTANCE] * records.features[DISTANCE]


def fit_law(records: Records) -> PowerLaw:
    """Least squares on the logs; with censored readings, Tobit maximum likelihood by EM."""
    readings, hidden = records.log_amplitude, records.censored != 0
    law = _least_squares(records, readings)
    expected = readings.copy()
    for _ in range(_EM_ITERATIONS if hidden.any() else 0):
        beyond = beyond_reading(readings, records.censored, law(records.features), law.sigma)
        side = records.censored[hidden]
        edge = np.where(side > 0, beyond["a"], -beyond["b"])
        mills = np.exp(stats.norm.logpdf(edge) - stats.norm.logsf(edge))
        expected[hidden] = beyond["loc"] + side * law.sigma * mills
        unseen_squares = law.sigma**2 * np.sum(1 + edge * mills - mills**2)
        earlier, law = law, _least_squares(records, expected, unseen_squares)
        if abs(law.log_k - earlier.log_k) + abs(law.sigma - earlier.sigma) < _EM_TOLERANCE:
            break
    return law


def _least_squares(records: Records, response: np.ndarray, unseen_squares: float = 0) -> PowerLaw:
    flyrock = records.hazard == "flyrock"
    terms = np.column_stack(list(records.features.values()) if flyrock else [nearness(records)])
    centres, centred_response = terms.mean(axis=0), response - response.mean()
    signs = np.array([records.signs.get(name, 0) for name in records.features] if flyrock else [0])
    bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    # The slight ridge settles inputs that are collinear, such as a ratio beside its parts.
    ridge = (1e-2 if flyrock else 1e-6) * np.eye(len(centres))
    padded = np.append(centred_response, np.zeros(len(centres)))
    slopes = lsq_linear(np.vstack([terms - centres, ridge]), padded, bounds, method="bvls").x
    slopes = np.where(np.ptp(terms, axis=0) > 0, np.clip(slopes, *bounds), 0)
    squares = np.sum((centred_response - (terms - centres) @ slopes) ** 2) + unseen_squares
    variance = squares / max(len(records) - 1 - np.count_nonzero(slopes), 1)
    if flyrock:
        powers = dict(zip(records.features, slopes.tolist(), strict=True))
    else:
        powers = {n: float(w * slopes[0]) for n, w in nearness_terms(records.hazard).items()}
    log_k = float(response.mean() - centres @ slopes)
    return PowerLaw(log_k, powers, float(np.sqrt(max(variance, MIN_VARIANCE))))


def check_attenuation(records: Records, law: PowerLaw, seed: int) -> None:
    """Refuse unless the exponent's one-sided 95% lower limit, clustered by blast, exceeds 0.3."""
    advice = (
        "Check the distance and charge columns and their units, and record blasts over a wider "
        "range of distances."
    )
    if np.ptp(nearness(records)) < 1e-9:
        raise InputError(f"Every reading has the same scaled distance. {advice}")
    response, exact_share = records.log_amplitude, np.mean(records.censored == 0)
    if exact_share < 1:
        rng = np.random.default_rng(seed)
        response = draw_censored(response, records.censored, law(records.features), law.sigma, rng)
    line = OLS(response, np.column_stack([np.ones(len(records)), nearness(records)])).fit()
    clustered = line.get_robustcov_results("cluster", groups=records.blasts)
    error = max(line.bse[1], clustered.bse[1]) / np.sqrt(exact_share)
    lowest = law.exponent - stats.t.ppf(0.95, records.blasts.max()) * error
    if not lowest > MIN_EXPONENT:
        raise InputError(
            f"The readings do not clearly fall with scaled distance: the decay exponent is "
            f"{law.exponent:.2f} and could be as low as {lowest:.2f}, where a site model needs "
            f"it clearly above {MIN_EXPONENT}. {advice}"
        )
