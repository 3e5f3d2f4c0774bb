"""The constraints hold inside and far outside the records, whatever the records suggest."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blastkit import SiteModel
from blastkit.site.simulation import KINDS

CONFIDENCES = st.sampled_from([0.5, 0.8, 0.95, 0.999999])
WAVES = ["airblast in wind", "direction matters", "design matters", "smallest allowed"]


def sometimes(values):
    return st.one_of(st.just(np.nan), values)


WAVE_PLANS = st.fixed_dictionaries(
    {
        "charge_per_delay_kg": st.floats(0.5, 20_000),
        "distance_m": st.floats(2, 30_000),
        "station_id": st.sampled_from(["S1", "S2", "house", None]),
        "bearing_deg": sometimes(st.floats(0, 360)),
        "stemming_m": sometimes(st.floats(0, 8)),
        "powder_factor_kg_m3": sometimes(st.floats(0.1, 2)),
        "wind_speed_m_s": sometimes(st.floats(0, 20)),
        "wind_from_deg": sometimes(st.floats(0, 360)),
    }
)
THROW_PLANS = st.fixed_dictionaries(
    {
        "charge_per_delay_kg": sometimes(st.floats(1, 5000)),
        "stemming_m": sometimes(st.floats(0, 10)),
        "burden_m": sometimes(st.floats(0.5, 10)),
        "powder_factor_kg_m3": sometimes(st.floats(0.1, 2)),
    }
)


@cache
def perverse(hazard):
    """Records in which more charge looks quieter, or less stemming safer, over a stretch."""
    kind = KINDS["flyrock" if hazard == "flyrock" else "stations differ"]
    table = kind.records(3)
    table[kind.target] *= np.where(table["charge_per_delay_kg"] > 150, 0.4, 1)
    if hazard == "flyrock":
        table[kind.target] *= table["stemming_m"] ** 2 / 9
    else:
        table[kind.target] *= np.where(table["distance_m"].between(500, 900), 4, 1)
    return SiteModel(hazard).fit(table)


def assert_never_falls(site, plan, column, values, confidence):
    sweep = pd.DataFrame([plan] * len(values)).assign(**{column: values})
    result = site.predict(sweep, confidence)
    assert np.diff(result[["prediction", "upper"]], axis=0).min() >= 0
    assert (result["upper"] >= result["prediction"]).all()


@given(kind=st.sampled_from([*WAVES, "perverse"]), plan=WAVE_PLANS, confidence=CONFIDENCES)
def test_waves_never_fall_with_more_charge_or_less_distance(fitted, kind, plan, confidence):
    site = perverse("ppv") if kind == "perverse" else fitted(kind)
    assert_never_falls(site, plan, "charge_per_delay_kg", np.geomspace(0.01, 1e5, 400), confidence)
    assert_never_falls(site, plan, "distance_m", np.geomspace(9e4, 1, 400), confidence)


@given(contrary=st.booleans(), plan=THROW_PLANS, confidence=CONFIDENCES)
def test_flyrock_never_falls_with_less_confinement_or_more_energy(
    fitted, contrary, plan, confidence
):
    site = perverse("flyrock") if contrary else fitted("flyrock")
    sweeps = {
        "stemming_m": np.linspace(12, 0, 200),
        "burden_m": np.geomspace(12, 0.3, 200),
        "charge_per_delay_kg": np.geomspace(1, 1e4, 200),
        "powder_factor_kg_m3": np.geomspace(0.05, 3, 200),
    }
    for column, values in sweeps.items():
        assert_never_falls(site, plan, column, values, confidence)


@given(kind=st.sampled_from(WAVES), plan=WAVE_PLANS)
def test_the_bound_rises_with_confidence(fitted, kind, plan):
    levels = (0.5, 0.7, 0.95, 0.99, 0.9999, 1 - 1e-12)
    bounds = [fitted(kind).predict(pd.DataFrame([plan]), c)["upper"].item() for c in levels]
    assert bounds == sorted(bounds)
    assert np.isfinite(bounds[:4]).all()


@pytest.mark.parametrize("bearing", [0, 1, 2.5, 4])
def test_vibration_falls_along_every_ray_from_the_blast(fitted, bearing):
    radius_m = np.geomspace(10, 10_000, 300)
    plan = pd.DataFrame({"distance_m": radius_m, "charge_per_delay_kg": 100}).assign(
        blast_x_m=0,
        blast_y_m=0,
        station_x_m=radius_m * np.sin(bearing),
        station_y_m=radius_m * np.cos(bearing),
    )
    assert (np.diff(fitted("direction matters").predict(plan)["upper"]) < 0).all()


def test_downwind_is_louder(fitted):
    shot = KINDS["airblast in wind"].records().iloc[[0, 0]].drop(columns="station_id")
    plan = shot.assign(bearing_deg=90, wind_speed_m_s=6, wind_from_deg=[270, 90])
    downwind, upwind = fitted("airblast in wind").predict(plan)["prediction"]
    assert downwind > upwind + 3


def test_short_stemming_throws_farther_even_if_the_records_never_varied_it():
    table = KINDS["flyrock"].records().assign(stemming_m=3.0)
    plan = table.iloc[[0, 0]].assign(stemming_m=[3.0, 1.5])
    result = SiteModel("flyrock").fit(table).predict(plan)
    usual, short = result["prediction"]
    assert short / usual == pytest.approx(2**2.167, rel=0.05)  # McKenzie's exponent
    assert result["in_range"].tolist() == [True, False]
