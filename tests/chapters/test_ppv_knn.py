import pytest

pytestmark = pytest.mark.slow


def test_on_the_stand_in(book_results, scores_of):
    results = book_results("ppv_knn")
    assert (results["data"]["rows"], results["data"]["synthetic"]) == (152, True)
    scores = scores_of(results)
    assert set(scores.index) == {"USBM", "RF", "SVR", "PSO-KNN-Q", "PSO-KNN-T", "PSO-KNN-C"}
    assert (scores["R2"] > 0.4).all() and (scores["r2_correlation"] >= scores["R2"]).all()
    assert results["law"]["exponent"] == pytest.approx(2.6, abs=0.6)  # as planted
    assert results["engines"]["PSO-KNN-T"] == "shared-distances"
    near = results["at_half_the_shortest_distance"]
    assert near[results["best_knn"]] <= 29.18 < near["USBM"]


@pytest.mark.parametrize(
    ("sheet", "rows", "blasts"), [("hudaverdi_2012", 88, 88), ("lopes_2018", 158, 10)]
)
def test_on_real_readings(run_chapter, field_file, sheet, rows, blasts):
    workbook = field_file("ground_vibration.xlsx")
    results, _ = run_chapter("ppv_knn", "--data", workbook, "--sheet", sheet)
    data = results["data"]
    assert (data["rows"], data["groups"], data["group"]) == (rows, blasts, "blast_id")
    assert not [name for name in data["inputs"] if name.endswith(("_mm_s", "_hz", "group"))]
    assert results["law"]["attenuates"]
