import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

from blastkit.data.stand_ins.airblast import generate
from blastkit.errors import InputError
from blastkit.models.airblast_features import SCALED_DISTANCE, WIND_COLUMNS, feature_table
from blastkit.models.mnlr import MNLRegressor, anova_table

READINGS = generate()
SEVEN = [SCALED_DISTANCE, "stemming_depth_ratio", "total_charge_kg", *WIND_COLUMNS, "temperature_c"]
ROBUST = MNLRegressor([*SEVEN, "tailwind_m_s"]).fit(
    READINGS, READINGS["aop_db"], READINGS["blast_id"]
)


def test_nists_certified_values_for_danwood():
    x = [[1.309], [1.471], [1.490], [1.565], [1.611], [1.680]]
    model = MNLRegressor().fit(x, [2.138, 3.421, 3.597, 4.340, 4.882, 5.660])
    table = model.coefficients()
    np.testing.assert_allclose(table["Estimate"], [7.6886226176e-01, 3.8604055871], rtol=1e-7)
    np.testing.assert_allclose(table["Standard error"], [1.828197386e-02, 5.1726610913e-02], 1e-6)
    np.testing.assert_allclose(
        table["Upper"] - table["Estimate"], 2.776445 * table.iloc[:, 1], 1e-6
    )
    assert model.anova().loc["Residual", "Sum of squares"] == pytest.approx(4.3173084083e-03)


def test_the_papers_form_agrees_with_curve_fit():
    X, y = feature_table(READINGS, SEVEN).to_numpy(), READINGS["aop_db"]
    estimates, covariance = curve_fit(
        lambda x, k, *powers: k * np.prod(x**powers, axis=1), X, y, [120] + 7 * [0]
    )
    table = MNLRegressor(SEVEN, form="paper").fit(READINGS, y).coefficients()
    np.testing.assert_allclose(table["Estimate"], estimates, rtol=1e-3)
    np.testing.assert_allclose(table["Standard error"], np.sqrt(np.diag(covariance)), rtol=1e-3)


def test_the_papers_table_6():
    table = anova_table(5220.612, 7331600.650, 499 * 5.111**2, n_rows=500, n_parameters=8)
    assert table.iloc[0][["Mean square", "F"]].tolist() == pytest.approx([915797.505, 86306], 1e-5)
    assert table.loc["Residual", "Mean square"] == pytest.approx(10.611, abs=1e-3)
    assert table.iloc[1, 0] / table.iloc[4, 0] == pytest.approx(0.60, abs=0.005)  # its R²


def test_intervals_by_blast_cover_the_truth_where_the_usual_ones_do_not():
    rng, blast = np.random.default_rng(0), np.repeat(np.arange(30), 12)
    covered = []
    for _ in range(80):
        X = pd.DataFrame({"total_charge_kg": rng.uniform(10, 1000, 30)[blast]})
        y = 120 + rng.normal(0, 2, 30)[blast] + rng.normal(0, 1, len(blast))
        rows = (MNLRegressor().fit(X, y, groups).coefficients().iloc[1] for groups in (blast, None))
        covered.append([row["Lower"] < 0 < row["Upper"] for row in rows])
    by_blast, usual = np.mean(covered, axis=0)
    assert usual < 0.7 < 0.85 < by_blast


@given(st.floats(-30, 0), st.sampled_from([0, 3]), st.floats(0, 360))
def test_frost_calm_and_north_are_ordinary(temperature_c, speed_m_s, bearing_deg):
    shots = READINGS.iloc[[0, 0, 0]].assign(
        temperature_c=temperature_c,
        wind_speed_m_s=speed_m_s,
        bearing_deg=bearing_deg,
        wind_from_deg=[359.9, 0, 0.1],
    )
    assert np.ptp(ROBUST.predict(shots)) < 0.02


def test_downwind_is_louder():
    shots = READINGS.iloc[[0, 0]].assign(bearing_deg=90, wind_from_deg=[270, 90], wind_speed_m_s=4)
    downwind_db, upwind_db = ROBUST.predict(shots)
    assert downwind_db > upwind_db + 3


@pytest.mark.parametrize("column", ["temperature_c", "wind_speed_m_s", "wind_from_deg"])
def test_the_papers_form_refuses_a_zero_and_names_its_row(column):
    readings = READINGS.copy()
    readings.loc[7, column] = 0
    with pytest.raises(InputError, match="above zero; see row 7"):
        MNLRegressor(SEVEN, form="paper").fit(readings, readings["aop_db"])


def test_inputs_that_few_blasts_cannot_separate_are_named():
    few = READINGS[READINGS["blast_id"] <= "B004"]
    model = MNLRegressor(SEVEN).fit(few, few["aop_db"], few["blast_id"])
    assert len(model.aliased_) == 3  # six inputs and k vary only between the four blasts
    assert np.isfinite(model.coefficients()).all(axis=None)
