import pytest

pytestmark = pytest.mark.slow


def test_on_the_stand_in(book_results, scores_of):
    results = book_results("rc_columns")
    assert results["data"]["targets"] == ["deflection_mm", "exposed_height_mm"]
    assert (results["data"]["rows"], results["data"]["synthetic"]) == (45, True)
    scores = scores_of(results)
    assert set(scores.index) == {"HPO-ANN-1", "HPO-ANN-5", "HPO-RF-1", "HPO-RF-5"}
    assert 0.4 < scores.loc["HPO-RF-5", "R2"] < 0.97
    assert results["engines"]["HPO-RF-5"] == "shared-trees"
    noise = results["noise_median_r2"]
    assert noise["split_first"] < 0 < noise["copy_first"]


def test_on_the_shock_tests_whole_studies_are_held_out(run_chapter, field_file):
    results, _ = run_chapter("rc_columns", "--data", field_file("rc_columns_shock.xlsx"))
    data = results["data"]
    assert (data["rows"], data["targets"], len(data["inputs"])) == (447, ["deflection_mm"], 12)
    assert (data["group"], data["groups"]) == ("study", 14)
