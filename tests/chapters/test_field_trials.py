import pandas as pd
import pytest

from blastkit.site.simulation import SyntheticSite

pytestmark = pytest.mark.slow


def test_the_book_tries_every_set_that_is_present(book_results):
    results = book_results("field_trials")
    scores = pd.DataFrame(results["scores"])
    assert not results["data"]["synthetic"]
    assert set(scores["set"]) == set(results["sets"])
    assert len(results["sets"]) + len(results["absent"]) == 6


def test_it_runs_on_the_bundled_blasts_alone(run_chapter, monkeypatch, tmp_path):
    monkeypatch.setenv("BLASTKIT_DATA_DIR", str(tmp_path))
    results, out = run_chapter("field_trials")
    assert {score["split"] for score in results["scores"]} == {"whole sites", "random rows"}
    assert "Absent from this run: Akdağlar PPV" in (out / "field_trials.html").read_text("utf-8")
    assert list(tmp_path.iterdir()) == []


def test_it_runs_on_a_users_airblast_records(run_chapter, tmp_path):
    table = SyntheticSite("airblast", blasts=15, stations=6, exponent=1.2).records()
    table.drop(columns=["station_x_m", "station_y_m"]).to_csv(tmp_path / "shots.csv", index=False)
    results, _ = run_chapter("field_trials", "--data", tmp_path / "shots.csv")
    scores = pd.DataFrame(results["scores"]).set_index(["split", "model", "metric"])["value"]
    assert (results["data"]["rows"], results["data"]["synthetic"]) == (90, True)
    assert scores["new locations", "Site model", "coverage"] > 0.5
    assert (
        scores["near field", "SBOA-RF", "median_ratio"]
        < scores["near field", "USBM", "median_ratio"]
    )
