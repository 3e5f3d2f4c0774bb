import io
import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy import stats

pytestmark = pytest.mark.slow


def backbreak(rows=80):
    rng = np.random.default_rng(0)
    rock, burden = rng.choice(["granite", "shale"], rows), rng.uniform(2, 5, rows).round(2)
    depth = (burden + 1.5 * (rock == "shale") + rng.normal(-3.5, 0.6, rows)).clip(0).round(1)
    table = {
        "Burden (m)": burden,
        "RQD_%": np.where(np.arange(rows) % 9, rng.integers(0, 100, rows), np.nan),
        "Rock": np.where(np.arange(rows) % 13, rock, None),
        "Backbreak (m)": depth,
        "Backbreak (ft)": (depth / 0.3048).round(1),
    }
    return pd.DataFrame(table).iloc[[*range(rows), 1]].assign(synthetic="yes")


@pytest.fixture(scope="module")
def study(run_chapter, tmp_path_factory):
    path = tmp_path_factory.mktemp("backbreak") / "blasts.csv"
    backbreak().to_csv(path, index=False)
    return run_chapter("compare", "--data", path, "-p", "target", "Backbreak (m)")


def test_the_book_shows_that_new_sites_are_harder(book_results, scores_of):
    results = book_results("compare")
    best, new_sites = results["best_model"], {"scores": results["whole_sites"]}
    assert (results["data"]["rows"], results["data"]["synthetic"]) == (97, False)
    known = scores_of(results, "cv").loc[best, "log_RMSE"]
    assert scores_of(new_sites, "whole sites").loc[best, "log_RMSE"] > 1.5 * known


def test_the_audit_keeps_copies_together_and_leaves_out_the_target_in_feet(study):
    results, out = study
    assert results["data"]["inputs"] == results["inputs"] == ["burden_m", "RQD_%", "Rock"]
    assert (results["data"]["rows"], results["scale"]) == (81, "linear")
    opening = BeautifulSoup((out / "compare.html").read_bytes(), "html.parser").select(
        ".blastkit-prose"
    )[:3]
    assert "-p inputs 'Burden (m),RQD_%,Rock,Backbreak (ft)'" in "".join(p.text for p in opening)
    copies = pd.read_csv(out / "predictions.csv").query("row in [3, 82]")
    assert (len(copies["row"].unique()), copies["fold"].nunique()) == (2, 1)


def test_scores_and_tests_follow_from_the_predictions(study, scores_of):
    results, out = study
    rows = pd.read_csv(out / "predictions.csv")
    assert list(rows)[:6] == ["row", "repeat", "fold", "model", "measured", "predicted"]
    assert rows["measured"].tolist() == backbreak()["Backbreak (m)"].iloc[rows["row"] - 2].tolist()
    squares = (rows["measured"] - rows["predicted"]) ** 2
    by_fold = squares.groupby([rows["model"], rows["fold"]]).mean() ** 0.5
    rmse = by_fold.groupby("model").mean()
    assert scores_of(results, "cv")["RMSE"].to_dict() == pytest.approx(rmse.to_dict())
    tests = pd.DataFrame(results["tests"]).set_index(["model", "against"])
    assert set(tests.index.unique("against")) == {"Mean", "Linear", rmse.idxmin()}
    linear = tests.loc["Linear", "Mean"]
    assert linear["rmse_difference"] == pytest.approx(rmse["Linear"] - rmse["Mean"])
    gaps = by_fold["Linear"] - by_fold["Mean"]
    t = gaps.mean() / np.sqrt(gaps.var() * (1 / 5 + 1 / 4))
    assert linear["p_holm"] >= linear["p"] == pytest.approx(2 * stats.t.sf(abs(t), 4))


def test_the_methods_paragraph_is_latex_with_its_references(study):
    methods = (study[1] / "methods.tex").read_text("utf-8")
    assert r"RQD\_\%" in methods and "81 synthetic rows" in methods
    assert all(words in methods for words in ("80 groups", "RF (random forest", "best 15"))
    keys = re.findall(r"\\cite\{(\w+)\}", methods)
    entries = re.findall(r"@\w+\{(\w+),", (study[1] / "references.bib").read_text("utf-8"))
    assert "nadeau2003" in keys and set(keys) <= set(entries)


def test_the_winner_predicts_new_blasts_and_sets_no_charge(study, cli, tmp_path):
    model = study[1] / "model.json"
    new = "Burden (m),RQD_%,Rock\n4.5,,shale\n2.3,50,granite\n3.5,50,chalk\n"
    (tmp_path / "new.csv").write_text(new, encoding="utf-8")
    table = pd.read_csv(io.StringIO(cli("predict", model, tmp_path / "new.csv").stdout))
    assert table["prediction"][:2].tolist() == pytest.approx([2.5, 0.1], abs=0.8)
    assert table["lower"][1] == 0 and not table["in_range"][2]
    refused = cli("charge", model, "--limit", "5mm/s", "--distance", "300")
    assert refused.exit_code == 2 and "not a site model" in refused.stderr


def test_added_models_are_described_and_scored_on_a_second_file_in_its_units(
    run_edited, scores_of, tmp_path
):
    pytest.importorskip("niapy")
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.uniform([50, 200], [400, 3000], (50, 2)), columns=["MIC (lb)", "Distance (ft)"]
    )
    law = 160 * (table["Distance (ft)"] / table["MIC (lb)"] ** 0.5) ** -1.6
    table = table.assign(**{"PPV (in/s)": law * rng.lognormal(0, 0.1, 50)}, synthetic="yes")
    table[:40].to_csv(tmp_path / "old.csv", index=False)
    table[40:].to_csv(tmp_path / "new.csv", index=False)
    lines = """"GWO-SVR": standardised(tuned(SVR(), svr, "GreyWolfOptimizer")),
    "Own": type("Own", (LinearRegression,), {})(), }; unused = {"""
    files = {"data_file": tmp_path / "old.csv", "new_data": str(tmp_path / "new.csv")}
    results, out = run_edited("compare", lines, **files, target="PPV (in/s)", evaluations=8)
    assert (results["scale"], results["unit"]) == ("log", "in/s")
    assert (
        "GWO-SVR by NiaPy's GreyWolfOptimizer, with population_size = 6, for 8"
        in results["methods"]
    )
    assert "random search" not in results["methods"]
    assert "vrbancic2018" in (out / "references.bib").read_text("utf-8")
    assert results["constants"]["USBM"] == pytest.approx({"K": 1140, "b": 1.6}, rel=0.15)
    new, scores = pd.read_csv(out / "new_predictions.csv"), scores_of(results, "new")
    assert set(new["unit"]) == {"in/s"} and scores.loc["USBM", "log_RMSE"] < 0.2
    errors = new["predicted by Own"] - table["PPV (in/s)"][40:].to_numpy()
    assert scores.loc["Own", "MAE"] == pytest.approx(errors.abs().mean())


def test_a_gap_that_the_winning_law_cannot_take_does_not_cost_the_study(run_edited, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.uniform([20, 100], [200, 900], (35, 2)), columns=["MIC (kg)", "Distance (m)"]
    )
    law = 1140 * (table["Distance (m)"] / table["MIC (kg)"] ** 0.5) ** -1.6
    table = table.assign(**{"PPV (mm/s)": law * rng.lognormal(0, 0.1, 35)}, synthetic="yes")
    table.loc[32, "Distance (m)"] = np.nan
    table[:30].to_csv(tmp_path / "old.csv", index=False)
    table[30:].to_csv(tmp_path / "new.csv", index=False)
    files = {"data_file": tmp_path / "old.csv", "new_data": str(tmp_path / "new.csv")}
    _, out = run_edited("compare", "}; unused = {", **files, target="PPV (mm/s)")
    page = BeautifulSoup((out / "mine.html").read_bytes(), "html.parser").text
    assert "cannot predict without distance. Fill in row 4" in page
    new = pd.read_csv(out / "new_predictions.csv")
    assert "upper" not in new and new["predicted by Linear"].notna().sum() == 5
