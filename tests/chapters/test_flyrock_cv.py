import nbformat
import pandas as pd
import pytest

pytestmark = pytest.mark.slow
MODELS = {f"{m}-{o}" for m in ("ET", "RF", "SVR") for o in ("SBOA", "STHVO")} | {"ET-Bayesian"}


def test_on_the_stand_in(book_results, scores_of):
    results = book_results("flyrock_cv")
    assert (results["data"]["rows"], results["data"]["synthetic"]) == (111, True)
    # The two inputs that the generator gives a strong effect.
    assert set(results["selected_inputs"][:2]) == {"powder_factor_kg_m3", "burden_diameter_ratio"}
    scores = scores_of(results)
    assert set(scores.index) == MODELS
    assert set(scores) == {"R2", "RMSE", "MAE", "MAPE", "VAF", "NSE"}
    assert 0.5 < scores.loc[results["best_model"], "R2"] < 0.95  # above that, noise was predicted
    intervals = pd.DataFrame(results["r2_intervals"])
    assert intervals["R²"].between(intervals["Low"], intervals["High"]).all()
    assert results["engines"]["ET-SBOA"] == results["engines"]["RF-STHVO"] == "shared-trees"
    assert sorted(results["zones_m"].values()) == pytest.approx([80.7, 142, 284], abs=0.2)


def test_on_the_granite_file_as_it_is(run_chapter, field_file, scores_of):
    results, out = run_chapter("flyrock_cv", "--data", field_file("granite_flyrock.csv"))
    data = results["data"]
    assert (data["rows"], data["synthetic"]) == (262, False)
    assert [entry["row"] for entry in data["set_aside"]] == [267, 268, 269, 270]
    assert scores_of(results).loc[results["best_model"], "RMSE"] < 40  # the throws' SD is 64 m
    assert "ower stemming" not in results["redesign"]["summary"]
    page = (out / "flyrock_cv.html").read_text(encoding="utf-8")
    assert "row 270" in page and "Synthetic data" not in page
    nbformat.validate(nbformat.read(out / "flyrock_cv.ipynb", 4))
