import runpy
import warnings

import numpy as np
import pytest

from blastkit.data.stand_ins.airblast import generate, true_level_db
from blastkit.data.writer import to_csv
from blastkit.files import write_whole

pytestmark = pytest.mark.slow


def rmse_db(results):
    rows = (s for s in results["scores"] if (s["split"], s["metric"]) == ("test", "RMSE"))
    return {row["model"]: row["value"] for row in rows}


def test_both_engines_run_in_the_book(book_results):
    results = book_results("airblast_equations")
    assert all(outcome["ran"] for outcome in results["engines"].values()), results["engines"]
    assert list(rmse_db(results)) == ["USBM", "MNLR", "PySR", "Operon"]
    assert results["data"]["synthetic"]
    assert {name: part["rows"] for name, part in results["split"].items()} == {
        "searched": 400,
        "validation": 100,
        "test": 58,
    }
    assert sum(part["blasts"] for part in results["split"].values()) == 158
    assert results["dropped_total_charge"]["Operon"]
    assert min(results["downwind_less_upwind_db"][name] for name in ("MNLR", "Operon")) > 0


def test_real_readings_with_no_weather(run_chapter, field_file):
    data = ["--data", field_file("ground_vibration.xlsx"), "--sheet", "lopes_2018"]
    results, out = run_chapter("airblast_equations", *data, "-p", "engines", "Operon")
    assert not results["data"]["synthetic"]
    assert results["downwind_less_upwind_db"] is None
    assert list(rmse_db(results)) == ["USBM", "MNLR", "Operon"]
    assert max(rmse_db(results).values()) < 12
    assert "no wind effect to show" in (out / "airblast_equations.html").read_text(encoding="utf-8")


def test_frost_calm_north_and_an_engine_that_cannot_run(run_chapter, tmp_path, monkeypatch):
    readings = generate(seed=1)
    scatter_db = readings["aop_db"] - true_level_db(readings)
    readings["temperature_c"] -= 12
    readings.loc[readings["wind_speed_m_s"] < 1.5, "wind_speed_m_s"] = 0
    readings["wind_from_deg"] -= 22.5
    readings["aop_db"] = true_level_db(readings) + scatter_db
    write_whole(tmp_path / "winter.csv", to_csv(readings))
    monkeypatch.setenv("BLASTKIT_PYSR_PYTHON", "no-such-python")

    results, out = run_chapter("airblast_equations", "--data", tmp_path / "winter.csv")

    assert results["data"]["rows"] == 558
    assert list(rmse_db(results)) == ["USBM", "MNLR", "Operon"]
    assert "BLASTKIT_PYSR_PYTHON" in results["engines"]["PySR"]["reason"]
    page = (out / "airblast_equations.html").read_text(encoding="utf-8")
    assert "<strong>PySR did not run</strong>" in page
    assert {path.name for path in out.glob("airblast_[op]*")} == {
        f"airblast_operon.{suffix}" for suffix in ("tex", "py", "xlsx")
    }
    predict = runpy.run_path(str(out / "airblast_operon.py"))["predict"]
    needed = predict.__code__.co_varnames[: predict.__code__.co_kwonlyargcount]
    with warnings.catch_warnings(action="ignore"):  # a test row may lie outside the training rows
        error_db = predict(**readings[list(needed)]) - true_level_db(readings)
    assert np.sqrt(np.mean(error_db**2)) < 2
