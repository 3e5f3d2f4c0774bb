import pytest

pytestmark = pytest.mark.slow
MODELS = ["DT", "RF", "XGBoost", "AdaBoost"]


def test_on_the_stand_in(book_results, scores_of):
    results = book_results("flyrock_trees")
    assert (results["data"]["rows"], results["data"]["synthetic"]) == (234, True)
    assert scores_of(results).loc[results["best_model"], "R2"] > 0.6
    assert set(results["rank_totals"]) == set(MODELS)
    assert results["dart_gap"] < 1e-3
    assert 0.5 < results["out_of_bag_r2"] < scores_of(results, "train").loc["RF, published", "R2"]
    for shares in results["importances"].values():
        assert max(shares, key=shares.get) == "powder_factor_kg_m3"


def test_on_the_granite_file_the_published_cap_does_harm(run_chapter, field_file, scores_of):
    results, _ = run_chapter("flyrock_trees", "--data", field_file("granite_flyrock.csv"))
    assert (results["data"]["rows"], len(results["data"]["inputs"])) == (262, 6)
    rmse = scores_of(results)["RMSE"]
    assert rmse[results["best_model"]] < 40 < rmse["XGBoost, published"]
