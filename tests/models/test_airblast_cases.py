import numpy as np
import pandas as pd
import pytest

from blastkit.data.stand_ins.airblast import EFFECT_DB, generate, true_level_db
from blastkit.errors import InputError
from blastkit.laws.airblast import PUBLISHED
from blastkit.models import airblast_cases as cases
from blastkit.models.airblast_features import SCALED_DISTANCE, feature_table, screened_inputs

READINGS = generate().select_dtypes("number").drop(columns="aop_db")


def test_the_wind_effect_of_a_known_relation_is_a_cosine():
    effect_db = cases.wind_effect(true_level_db, READINGS, wind_speed_m_s=5)
    expected_db = 5 * EFFECT_DB["tailwind_m_s"] * np.cos(np.radians(effect_db.index))
    np.testing.assert_allclose(effect_db, expected_db, atol=1e-9)


def test_each_parametric_case_moves_one_input():
    table = cases.parametric_cases(READINGS)
    assert ((table != table.loc["Reference"]).sum(axis=1).iloc[1:] == 1).all()
    level_db = true_level_db(table)
    assert (
        level_db["Reference"] > level_db["Wind across the path"] > level_db["Wind against the path"]
    )


def test_stability_cases_reach_the_extremes_and_show_refusals():
    table = cases.stability_cases(READINGS)
    recorded, reached = (feature_table(t, [SCALED_DISTANCE]) for t in (READINGS, table))
    pd.testing.assert_frame_equal(recorded.agg(["min", "max"]), reached.agg(["min", "max"]))
    refused = cases.predict_cases(PUBLISHED, table).isna()
    assert refused.loc["Calm air"].tolist() == [False, True, False]
    assert refused.loc["Wind from 0°"].tolist() == [False, False, True]


def test_screening_keeps_the_papers_inputs_and_strong_others():
    shares = {SCALED_DISTANCE: 0.4, "distance_m": 0.3, "temperature_c": 0.01}
    importance = pd.Series(shares | {"burden_m": 0.27, "spacing_m": 0.02})
    assert screened_inputs(importance, 0.05) == [SCALED_DISTANCE, "temperature_c", "burden_m"]


@pytest.mark.parametrize("distance_m", [0, -5, np.nan, "far"])
def test_an_impossible_distance_is_refused_by_row(distance_m):
    shots = pd.DataFrame({"distance_m": [9, distance_m], "charge_per_delay_kg": 8}, index=[2, 3])
    with pytest.raises(InputError, match="row 3"):
        feature_table(shots, [SCALED_DISTANCE])
