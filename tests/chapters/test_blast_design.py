import pytest

pytestmark = pytest.mark.slow


def test_the_example_quarry_goes_from_records_to_a_report(book_results):
    results = book_results("blast_design")
    assert (results["data"]["rows"], results["data"]["synthetic"]) == (200, True)
    assert {row["hazard"] for row in results["verdicts"]} == {"ppv", "airblast", "flyrock"}
    assert (results["verdict"], results["bolder_verdict"]) == ("complies", "exceeds")
    assert "Every check then complies" in results["redesign"][0]
    assert max(row["max_charge_per_delay_kg"] for row in results["charge_table"]) == 194


def test_real_readings_are_not_mixed_with_the_example(run_chapter, field_file):
    records = field_file("ground_vibration.xlsx")
    results, out = run_chapter("blast_design", "--data", records, "--sheet", "lopes_2018")
    assert (results["data"]["rows"], results["data"]["synthetic"]) == (158, False)
    assert {row["hazard"] for row in results["verdicts"]} == {"ppv", "airblast"}
    assert results["bolder_verdict"] != "complies"
    assert "SYNTHETIC" not in (out / "report.html").read_text(encoding="utf-8")
