"""No claim is made while a part of a file is neither read nor shown to be harmless."""

import io

import pandas as pd
import pytest
from answers import code_in, objection, reviewed, verdicts, verdicts_once_reviewed
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from openpyxl.comments import Comment

from blastkit import InputError, SiteModel, assess, charge_table, clearance, comply, read_table
from blastkit.cli import output
from blastkit.reports import output_files

LOG = [["Date", "Shot", "Station", "MIC (kg)", "Distance (m)", "PPV (mm/s)", "Remarks"]] + [
    [
        f"2026-03-{n + 1:02}",
        n // 2,
        "AB"[n % 2],
        50 + n,
        300 + 40 * n,
        (40 - 2 * n + n % 3) / 10,
        "",
    ]
    for n in range(14)
]
THROWS = [["Shot", "Hole diameter (mm)", "Flyrock (m)", "Remarks"]]
THROWS += [[n, 102, 30 + n, ""] for n in range(12)]
PLAN = [
    ["MIC (kg)", "Diameter (mm)", "Burden (m)", "Stemming (m)", "Density (g/cm3)", "Remarks"],
    [60, 102, 3.5, 3.5, 1.1, ""],
]
PLACES = [["Name", "Distance (m)", "Remarks"], ["Farm", 900, ""], ["Mill", 1000, ""]]
LAW = "K95=1600 mm/s, b=1.6"


def as_dict(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


CLAIMS = {
    "verdict": (LOG, lambda path: comply(path, "5mm/s")),
    "charge": (LOG, lambda path: charge_table(SiteModel().fit(path), "5mm/s", 500)),
    "clearance": (THROWS, lambda path: clearance(as_dict(PLAN), throws=path)),
    "plan": (PLAN, lambda path: assess(path, as_dict(PLACES), LAW, "5mm/s")),
    "receivers": (PLACES, lambda path: assess(as_dict(PLAN), path, LAW, "5mm/s")),
}
# Words of six letters or more, in three scripts, which no list holds.
WORD = st.sampled_from(["bcdfghjkqvxz", "бвгджзклмн", "振动测点超限故障"]).flatmap(
    lambda letters: st.text(letters, min_size=6, max_size=9)
)
WORDS = st.lists(WORD, min_size=1, max_size=4).map(" ".join)
NUMBER = st.integers(501, 99_999).filter(lambda n: n % 100).map(lambda n: n / 100)
PARTS = ["column", "remark", "comment", "footnote", "sheet", "line among the rows", "cell beyond"]


def workbook(path, rows, part=None, addition=None, header="", row=2):
    book = Workbook()
    sheet = book.active
    for line in rows:
        sheet.append(line)
    if part == "column":
        sheet.cell(1, len(rows[0]) + 1, header)
    if part in ("column", "cell beyond"):
        sheet.cell(row, len(rows[0]) + 1, addition)
    elif part == "remark":
        sheet.cell(row, len(rows[0]), addition)
    elif part == "comment":
        sheet.cell(row, 2).comment = Comment(str(addition), "")
    elif part == "footnote":
        sheet.cell(len(rows) + 2, 1, addition)
    elif part == "sheet":
        book.create_sheet("Other").append([addition])
    elif part == "line among the rows":
        sheet.insert_rows(row)
        sheet.cell(row, 1, addition)
    book.save(path)
    return path


@pytest.mark.parametrize("claim", CLAIMS)
def test_each_clean_case_gets_its_answer(tmp_path, claim):
    rows, ask = CLAIMS[claim]
    assert not objection(ask, workbook(tmp_path / "clean.xlsx", rows))


@pytest.mark.parametrize("claim", CLAIMS)
@given(st.sampled_from(PARTS), WORDS | NUMBER, WORDS, st.integers(0, 20))
def test_nothing_that_is_added_is_passed_over(tmp_path, claim, part, addition, header, at):
    rows, ask = CLAIMS[claim]
    path = workbook(tmp_path / "file.xlsx", rows, part, addition, header, 2 + at % (len(rows) - 1))
    if claim == "verdict":
        assert objection(ask, path) or set(verdicts(path)) != {"complies"}
    else:
        assert objection(ask, path)


@settings(max_examples=15)
@given(WORDS, WORDS | NUMBER)
def test_no_line_of_an_export_is_passed_over(saved, name, value):
    lines = [f'"{axis}PPV","2 mm/s"' for axis in ("Tran", "Vert", "Long")]
    assert verdicts(saved(" / ".join(lines))) == ["complies"]
    assert verdicts(saved(" / ".join([*lines, f'"{name}","{value}"']))) == ["cannot tell"]


@given(WORDS, NUMBER, st.sampled_from(["{words} {number}", "{words} in/s", "{words},{number}"]))
def test_a_title_that_gives_a_number_or_a_unit_is_not_passed_over(saved, words, number, form):
    title = form.format(words=words, number=number)
    assert objection(comply, saved(f"{title} / Station,PPV (mm/s) / A,2 / B,3"), "5mm/s")


@pytest.mark.parametrize("row", ["Farm (geophone knocked over),1,", "Farm,1,JS church 7.4"])
def test_a_label_that_is_more_than_a_name_is_left_over(saved, row):
    assert verdicts(saved(f"Station,PPV (mm/s),Operator / Mill (east),2,JS / {row}")) == [
        "complies",
        "cannot tell",
    ]


@pytest.mark.parametrize(
    ("header", "harmless", "row"),
    [
        ("Battery", "6.4", "<0.5,flat"),
        ("Instrument", "Micromate", "<0.5,removed"),
        ("Complaint", "No", "1,own meter read 8"),
    ],
)
def test_a_label_that_may_undo_its_reading_is_left_over(saved, header, harmless, row):
    log = f"PPV (mm/s),{header} / 2,{harmless} / <0.5,{harmless} / {row}"
    assert verdicts(saved(log)) == ["complies", "complies", "cannot tell"]


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("PPV 2026", "complies"), ("Feb 26", "complies"), ("Limit 2", "cannot tell")],
)
def test_a_sheets_name_is_a_title(tmp_path, name, verdict):
    book = Workbook()
    book.active.title, book.active["A1"], book.active["A2"] = name, "PPV (mm/s)", 3
    book.save(tmp_path / "log.xlsx")
    assert verdicts(tmp_path / "log.xlsx") == [verdict]


@pytest.mark.parametrize(
    ("date", "expected"),
    [("2026-04-02", ["complies"]), ("April 2026", ["cannot tell", "complies"])],
)
def test_a_lone_month_is_a_heading_only_where_records_have_days(saved, date, expected):
    assert verdicts(saved(f"Date,Station,PPV (mm/s) / March 2026,, / {date},Farm,2")) == expected


def test_an_ordinary_log_gets_no_question(saved):
    header = ",".join(LOG[0]) + ",Operator,Weather,Explosive,Tonnes (t)"
    rows = [",".join(map(str, row)) + ",J Smith,light rain,ANFO,1000" for row in LOG[1:]]
    lines = [
        "Ridge Quarry blast log 2026",
        "",
        header,
        *rows[:5],
        "",
        *rows[5:],
        "Total,,,,,,,,,,14000",
    ]
    path = saved(" / ".join(lines))
    assert verdicts(path) == ["complies"] * 14 and SiteModel().fit(path).readings == 14


@pytest.mark.parametrize(
    ("name", "limit", "quoted"),
    [
        ("remark_beside_reading.csv", "5mm/s", "over range"),
        ("remark_beside_no_trigger.csv", "5mm/s", "unit left in the van"),
        ("status_columns.csv", "5mm/s", "Failed"),
        ("second_reading.csv", "5mm/s", "7.4"),
        ("second_column_of_readings.csv", "5mm/s", "19"),
        ("limit_under_other_name.csv", "din4150:dwelling", "FAIL"),
        ("cell_comment.xlsx", "5mm/s", "7.4"),
        ("struck_through.xlsx", "5mm/s", "7.4"),
        ("second_sheet.xlsx", "5mm/s", "7.4"),
        ("unit_in_footnote.csv", "5mm/s", "in/s"),
        ("weighting_in_title.csv", "115dB", "A-weighted"),
    ],
)
def test_one_message_quotes_it_by_every_route(field_file, cli, tmp_path, name, limit, quoted):
    path = field_file(f"../cases/{name}")
    (checked := tmp_path / "checked.csv").write_text(cli("check", path).stdout, encoding="utf-8")
    for source in (path, read_table(path), checked):
        assert quoted in objection(comply, source, limit)
        assert "cannot tell" in verdicts(source, limit)


def test_a_code_answers_only_what_was_quoted(cli, saved):
    path = saved("Station,PPV (mm/s),Remarks / A,2,wet / B,3,")
    code = code_in(cli("comply", path, "--limit", "5mm/s").stderr.strip())
    assert cli("comply", path, "--limit", "5mm/s", "--reviewed", code).exit_code == 0
    for changed in ("A,2,wet / B,3,wet", "A,2,wet geophone / B,3,", "A,4,wet / B,3,"):
        saved(f"Station,PPV (mm/s),Remarks / {changed}")
        assert cli("comply", path, "--limit", "5mm/s", "--reviewed", code).exit_code == 1


@pytest.mark.parametrize(("typed", "status"), [("y", 0), ("n", 1), ("", 1)])
def test_a_person_at_a_terminal_is_asked(saved, monkeypatch, typed, status):
    from click.testing import CliRunner

    from blastkit.cli import blastkit

    monkeypatch.setattr(output, "is_at_terminal", lambda: True)
    words = ["comply", str(saved("Station,PPV (mm/s),Remarks / A,2,wet")), "--limit", "5mm/s"]
    assert CliRunner().invoke(blastkit, words, input=f"{typed}\n").exit_code == status


def test_one_code_answers_all_of_a_claims_files_and_the_report_quotes_them():
    plan, places = as_dict(PLAN).assign(Remarks="trim"), as_dict(PLACES).assign(Remarks="dog")
    throws = as_dict(THROWS).assign(Remarks="muck")
    report = output_files(reviewed(assess, plan, places, LAW, "5mm/s", throws=throws))[
        "report.html"
    ]
    assert all(f"&#34;{words}&#34;" in report for words in ("trim", "dog", "muck"))


def test_no_option_has_a_weighted_level_judged(saved):
    path = saved("Station,Airblast dB(A) / A,90")
    hints = {"columns": {"aop_db": "B"}, "units": {"aop_db": "dB"}}
    assert "`" not in objection(comply, path, "115dB")
    with pytest.raises(InputError, match="unweighted"):
        comply(path, "115dB", **hints)


def test_a_refusal_names_every_kind_of_fault_and_an_unreadable_input_is_left_out():
    log = pd.concat([as_dict(LOG).assign(Shot=lambda t, n=n: t["Shot"] + 10 * n) for n in range(3)])
    log = log.reset_index(drop=True).assign(**{"Hole depth (m)": "8,10,12"})
    assert SiteModel().fit(log).readings == 42
    log.loc[41, ["Distance (m)", "PPV (mm/s)"]] = 2, 820
    log["MIC (kg)"] = [f"~{n}" if n < 30 else 60 for n in range(42)]
    with pytest.raises(InputError, match=r"(?s)not a number.*swapped"):
        SiteModel().fit(log)


@pytest.mark.parametrize(
    "text",
    [
        "Shot,Farm PPV (mm/s),School PPV (mm/s) / 1,2,7 / 2,3,1",
        "Shot,PPV Farm (mm/s),PPV School (mm/s) / 1,2,7 / 2,3,1",
        "Shot,Farm (mm/s),School (mm/s) / 1,2,7 / 2,3,1",
        ",Farm,,School, / Shot,PPV (mm/s),Hz,PPV (mm/s),Hz / 1,2,9,7,9 / 2,3,9,1,9",
    ],
)
def test_a_column_for_each_station_gives_a_row_for_each(saved, text):
    judged = comply(saved(text), "5mm/s")
    assert judged["station_id"].tolist() == ["Farm", "School"] * 2
    assert judged["verdict"].tolist() == ["complies", "exceeds", "complies", "complies"]


def test_one_distance_for_several_stations_is_named_as_the_cause(saved):
    with pytest.raises(InputError, match=r'"Farm distance \(m\)": one distance'):
        comply(saved("Distance (m),Farm PPV (mm/s),Mill PPV (mm/s) / 400,2,3"), "5mm/s")


@pytest.mark.parametrize(
    ("name", "limit", "expected"),
    [
        ("did_not_trigger.csv", "5mm/s", {"complies": 3}),
        ("predicted_and_actual.csv", "5mm/s", {"complies": 2}),
        ("month_rows.csv", "5mm/s", {"complies": 2}),
        ("peaks_without_rate.csv", "5mm/s", {"complies": 1}),
        ("quiet_axis.csv", "nbr9653", {"complies": 1}),
        ("no_trigger_no_frequency.csv", "nbr9653", {"complies": 3}),
        ("samples_after_a_tab.txt", "5mm/s", {"exceeds": 1}),
        ("a_weighted_microphone.txt", "115dB", {"cannot tell": 1}),
        ("station_named_st.csv", "5mm/s", {"complies": 4, "exceeds": 1}),
        ("own_airblast_limit.csv", "5mm/s", {"complies": 3, "exceeds": 1}),
        ("vector_sum_headed_ppv.csv", "5mm/s", {"complies": 16, "exceeds": 4}),
        ("four_years.csv", "ppv=as2187:sensitive-long", {"complies": 76, "exceeds": 4}),
    ],
)
def test_files_that_need_no_review(field_file, name, limit, expected):
    found = verdicts_once_reviewed(path := field_file(f"../cases/{name}"), limit)
    assert found == verdicts(path, limit) and pd.Series(found).value_counts().to_dict() == expected


@pytest.mark.parametrize("station", ["-120 Level", "=A", "NA", "'quoted", "007"])
def test_our_own_output_reads_back_unchanged(cli, saved, tmp_path, station):
    once = cli("check", saved(f"Station,PPV (mm/s) / {station},2 / B,3")).stdout
    (tmp_path / "once.csv").write_text(once, encoding="utf-8")
    assert cli("check", tmp_path / "once.csv").stdout == once
    assert read_table(tmp_path / "once.csv")["station_id"].iloc[0] == station
    assert len(pd.read_csv(io.StringIO(once))) == 2


def test_a_receiver_with_a_stations_name_gets_the_higher_bound(field_file):
    site = SiteModel().fit(field_file("../cases/soft_ground.csv"))
    places = {"Name": ["hill farm", "Lodge"], "Distance (m)": 400}
    judged = assess({"MIC (kg)": 57}, places, site, "6mm/s").verdicts
    assert judged["verdict"].tolist() == ["exceeds", "complies"]
    assert judged["upper"].tolist() == pytest.approx([7.36, 5.99], abs=0.01)


def test_numbered_points_with_no_type_may_be_a_line():
    places = {"Name": ["Pipe 1", "Pipe 2"], "Easting (m)": [-900, 900], "Northing (m)": 50}
    shot = {"MIC (kg)": 60, "Easting (m)": 0, "Northing (m)": 0}
    assert assess(shot, places, LAW, "5mm/s").verdict != "complies"


@pytest.mark.parametrize(
    "text",
    [
        "Shot,Measured (mm/s),Permitted (mm/s) / 1,4.5,3",
        "Shot,Farm RMS (mm/s),Mill RMS (mm/s) / 1,4,3",
        "Station,PPV (mm/s),Operator / A,<0.5,forgot to arm unit",
        "Station,PPV (mm/s) / Farm (not armed),<0.5",
        "Station,PPV (mm/s) / Church (limit 3),4",
        "Station,PPV (mm/s),Share used (%) / A,4,137",
        '"Trigger","Manual" / "TranPPV","1 mm/s" / "VertPPV","1 mm/s" / "LongPPV","1 mm/s"',
    ],
)
def test_what_only_looks_like_a_reading_is_asked_about(saved, text):
    assert set(verdicts(saved(text))) == {"cannot tell"}


@pytest.mark.parametrize(("header", "own"), [("PPV limit (mm/s)", 3), ("Type", "historic")])
def test_a_limit_or_type_that_is_written_once_may_hold_for_the_stations_other_rows(
    saved, header, own
):
    path = saved(f"Station,PPV (mm/s),Hz,{header} / A,2,8,{own} / A,4,8, / A,1,8, / B,4,8,")
    assert verdicts(path, "din4150:dwelling") == ["complies", "cannot tell", "complies", "complies"]


def test_a_fit_loses_no_station_and_takes_no_charge_above_the_total():
    log = as_dict(LOG).assign(**{"MIC (kg)": lambda t: 50 + t["Shot"], "Date": "2026-03-01"})
    once = log.assign(**{"MIC (kg)": log["MIC (kg)"].where(log["Station"] == "A")})
    assert SiteModel().fit(once).readings == len(log)
    no_distance = log.assign(**{"Distance (m)": log["Distance (m)"].where(log["Station"] == "A")})
    assert "all of B" in objection(SiteModel().fit, no_distance)
    assert "total charge" in objection(SiteModel().fit, log.assign(**{"Total charge (kg)": 20}))
