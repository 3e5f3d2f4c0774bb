import json
import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from blastkit import InputError, SiteModel
from blastkit.site.simulation import KINDS, SyntheticSite

VERSION_1 = Path(__file__).with_name("site_version_1.json")


@pytest.mark.parametrize("kind", ["airblast in wind", "flyrock", "smallest allowed"])
def test_a_saved_model_predicts_exactly_the_same(fitted, tmp_path, kind):
    site, plan = fitted(kind), KINDS[kind].future(blasts=20)
    site.save(tmp_path / "site.json")
    for copy in (SiteModel.load(tmp_path / "site.json"), pickle.loads(pickle.dumps(site))):
        assert copy.predict(plan, 0.99).equals(site.predict(plan, 0.99))
        assert copy.summary() == site.summary()
    assert json.loads((tmp_path / "site.json").read_text(encoding="utf-8"))["synthetic"] is True


def test_a_version_1_file_still_predicts_what_it_did():
    expected = pd.read_csv(VERSION_1.with_suffix(".csv"))
    result = SiteModel.load(VERSION_1).predict(expected)
    pd.testing.assert_frame_equal(result, expected[list(result)], rtol=1e-9)


def test_loading_and_predicting_need_no_learning_library():
    code = (
        "import sys, pandas, blastkit;"
        "plan = pandas.DataFrame({'charge_per_delay_kg': [50], 'distance_m': [300]});"
        "blastkit.SiteModel.load(sys.argv[1]).predict(plan);"
        "print({'sklearn', 'statsmodels', 'scipy', 'xgboost'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code, VERSION_1], capture_output=True, text=True)
    assert done.stdout.strip() == "set()", done.stderr


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "not a whole site model"),
        (lambda text: "[1, 2]", "not a whole site model"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade blastkit"),
        (lambda text: text.replace('"hazard": "airblast"', '"hazard": "dust"'), "hazard"),
        (lambda text: text.replace('"knots":[', '"knots":[0,'), "damaged"),
        (lambda text: text + " " * 5_000_000, "over 5 MB"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage, message):
    path = tmp_path / "site.json"
    path.write_text(damage(VERSION_1.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        SiteModel.load(path)


def test_the_file_describes_the_records(fitted):
    table = KINDS["smallest allowed"].records()
    site = SiteModel().fit(table.assign(frequency_hz=range(10, 34)), crs="EPSG:32723")
    assert site.frequency_band_hz == pytest.approx((11.15, 31.85))
    assert site.crs == "EPSG:32723"
    assert site.ranges["distance_m"] == (table["distance_m"].min(), table["distance_m"].max())
    assert site.data_hash == SiteModel().fit(table[table.columns[::-1]]).data_hash
    assert site.data_hash != SiteModel().fit(table.assign(ppv_mm_s=table["ppv_mm_s"] * 2)).data_hash
    assert fitted("flyrock").longest_throw_m == KINDS["flyrock"].records()["flyrock_m"].max()


@pytest.mark.slow
def test_the_file_stays_small_and_keeps_the_longest_throw(tmp_path):
    table = SyntheticSite("flyrock", blasts=12_000, stations=0).records()
    SiteModel("flyrock").fit(table).save(tmp_path / "site.json")
    kept = SiteModel.load(tmp_path / "site.json").flyrock_records
    assert (tmp_path / "site.json").stat().st_size < 1_000_000
    assert (len(kept), kept["flyrock_m"].max()) == (5000, table["flyrock_m"].max())
