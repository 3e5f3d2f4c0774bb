"""Fit the candidates, blend them by held-out error, and calibrate a margin for each situation."""

from dataclasses import replace

import numpy as np

from blastkit.errors import InputError
from blastkit.site.bound import Margin
from blastkit.site.fitted import NEW_BLASTS, NEW_LOCATIONS, RECORDED_STATIONS, Score
from blastkit.site.fitting import calibration, held_out
from blastkit.site.fitting.basis import MixedFit, fit_mixed
from blastkit.site.fitting.mixed import MIN_VARIANCE
from blastkit.site.fitting.records import MIN_READINGS, Records
from blastkit.site.law import PowerLaw
from blastkit.site.predictor import Blend, Predictor
from blastkit.site.scoring import score_logs
from blastkit.site.surface import Surface

MIN_LOCATIONS = 3
#: Assumed SD between locations, in natural logs. It weighs as much as one recorded station.
LOCATION_SD = 0.3
_SAMPLE_ROWS = 2000


def fit_predictor(records: Records, law: PowerLaw, seed: int) -> tuple[Predictor, list[Score]]:
    """A predictor from complete records, and its held-out scores beside the law's."""
    surfaces = held_out.candidates(records, law, seed)
    mixed = fit_mixed(records, law, smooth=False)
    by_blast = held_out.hold_out(records, held_out.by_blast(records, seed), seed)
    if by_blast is None:
        raise InputError("Nearly all the readings come from one blast. Record more of the others.")

    def calibrate(tested: held_out.HeldOut) -> tuple[dict[str, float], np.ndarray, float]:
        weights, residual = tested.weights(seed)
        return weights, residual, calibration.degrees_of_freedom(residual, tested.records)

    def blend(
        weights: dict[str, float], residual: np.ndarray, freedom: float, variance: float
    ) -> Blend:
        sigma = float(np.sqrt(variance))
        members = [(weight, surfaces[name]) for name, weight in weights.items()]
        margin = Margin(
            sigma,
            calibration.multipliers(residual / np.sqrt(_variance(residual)), freedom),
            calibration.widenings(records, members, sigma, mixed.exponent_error),
        )
        return Blend(weights, margin)

    has_stations = by_blast.at_recorded_station.sum() >= MIN_READINGS / 2
    tested = by_blast.rows(by_blast.at_recorded_station) if has_stations else by_blast
    weights, residual, freedom = calibrate(tested)
    recorded = new = blend(weights, residual, freedom, _variance(residual))
    scores = _scores(tested, residual, RECORDED_STATIONS if has_stations else NEW_BLASTS, seed)

    if has_stations:
        locations = len(np.unique(records.locations))
        elsewhere = None
        if locations >= MIN_LOCATIONS:
            elsewhere = held_out.hold_out(records, held_out.by_location(records, seed), seed)
        variance = recorded.margin.sigma**2
        if elsewhere is None:
            # The new location strays from the site's mean, and so do the few recorded ones.
            between = max(LOCATION_SD**2, mixed.station_variance) * (1 + 1 / locations)
            new = blend(weights, residual, min(freedom, 10), variance + between)
        else:
            weights, residual, freedom = calibrate(elsewhere)
            seen = max(_variance(residual) - variance, 0)
            between = max(seen, seen + (LOCATION_SD**2 - seen) / locations)
            new = blend(weights, residual, freedom, variance + between)
            scores += _scores(elsewhere, residual, NEW_LOCATIONS, seed)
        new = _at_least_as_wide(new, recorded)

    used = {name: surfaces[name] for name in recorded.weights | new.weights}
    predictor = Predictor(
        used,
        recorded,
        new,
        {name: float(np.mean(values)) for name, values in records.features.items()},
        _effect_sd(records, used, (recorded, new)),
        _station_variance(records, mixed, new, recorded) if has_stations else {},
    )
    return predictor, scores


def _variance(residual: np.ndarray) -> float:
    return max(float(np.mean(residual**2)), MIN_VARIANCE)


def _at_least_as_wide(new: Blend, recorded: Blend) -> Blend:
    floor = np.multiply(recorded.margin.multipliers, recorded.margin.sigma / new.margin.sigma)
    multipliers = np.maximum(new.margin.multipliers, floor).tolist()
    return replace(new, margin=replace(new.margin, multipliers=multipliers))


def _scores(tested: held_out.HeldOut, residual: np.ndarray, split: str, seed: int) -> list[Score]:
    """Each blast is scored against a bound calibrated on the other blasts' residuals."""
    records = tested.records
    margin = np.empty(len(residual))
    fold = np.unique(records.blasts, return_inverse=True)[1] % 10
    for number in np.unique(fold):
        others = fold != number if fold.any() else fold == number
        sigma = np.sqrt(_variance(residual[others]))
        freedom = calibration.degrees_of_freedom(residual[others], records.rows(others))
        table = calibration.multipliers(residual[others] / sigma, freedom)
        margin[fold == number] = Margin(sigma, table, [])({}, np.zeros(1), 0.95)[0]
    law_residual = records.log_amplitude - tested.predictions[:, 0]
    bounds = {
        "site model": (residual, margin),
        "classical law": (law_residual, 1.645 * tested.law_sigma),
    }
    return [
        Score(model, split, **score_logs(errors, width, records.blasts, seed=seed))
        for model, (errors, width) in bounds.items()
    ]


def _effect_sd(
    records: Records, surfaces: dict[str, Surface], blends: tuple[Blend, ...]
) -> dict[str, float]:
    """The root mean square change in the prediction when a feature is put at its mean."""
    sample = records.rows(np.arange(0, len(records), -(-len(records) // _SAMPLE_ROWS)))
    usual = {name: surface(sample.features, sample.stations) for name, surface in surfaces.items()}
    effects = {}
    for feature, values in records.features.items():
        blanked = sample.features | {feature: np.full(len(sample), values.mean())}
        change = {n: s(blanked, sample.stations) - usual[n] for n, s in surfaces.items()}
        blended = [sum(w * change[name] for name, w in blend.weights.items()) for blend in blends]
        if (effect := np.sqrt(np.mean(np.square(blended), axis=1)).max()) > 1e-9:
            effects[feature] = float(effect)
    return effects


def _station_variance(
    records: Records, mixed: MixedFit, new: Blend, recorded: Blend
) -> dict[str, float]:
    """What a station's few readings leave unknown of its effect, beyond the usual amount."""
    names, counts = np.unique(records.stations[records.stations != ""], return_counts=True)
    unknown = 1 / (1 / mixed.station_variance + counts / mixed.posterior.noise_variance)
    at_most = new.margin.sigma**2 - recorded.margin.sigma**2
    extra = np.clip(unknown - np.average(unknown, weights=counts), 0, at_most / 2)
    return dict(zip(names, extra.tolist(), strict=True))
