import pytest
from hypothesis import given
from hypothesis import strategies as st

from blastkit.laws import flyrock


def test_lundborg_takes_inches_and_gives_metres():
    assert flyrock.lundborg_m(115) == pytest.approx(712, abs=0.5)
    assert flyrock.lundborg_m(25.4) == pytest.approx(260)


@pytest.mark.parametrize(
    ("diameter_mm", "stemming_m", "clearance_m"),
    [(127, 2, 373), (165, 3, 349), (270, 5, 470), (311, 9, 233)],
)
def test_mckenzie_matches_his_published_clearances(diameter_mm, stemming_m, clearance_m):
    charge_kg_m = flyrock.linear_charge_kg_m(diameter_mm, 1.2)
    throw_m = flyrock.mckenzie_m(diameter_mm, stemming_m, charge_kg_m, shape_factor=1.25)
    assert 1.5 * throw_m == pytest.approx(clearance_m, abs=2)


@pytest.mark.parametrize(
    ("diameter_mm", "length_m", "top_m"), [(99, 9, 0.792), (100, 9, 1.0), (100, 0.4, 0.4)]
)
def test_burial_counts_only_the_top_of_the_charge(diameter_mm, length_m, top_m):
    expected = (2 + top_m / 2) / (8 * top_m) ** (1 / 3)
    assert flyrock.scaled_depth_of_burial(diameter_mm, 2, 8, length_m) == pytest.approx(expected)


def test_richards_and_moore():
    assert flyrock.face_burst_m(8, 3) == pytest.approx(63.8, abs=0.05)
    assert flyrock.cratering_m(8, 3, flyrock.SOFT_ROCK_K) == pytest.approx(63.8 / 4, abs=0.05)
    assert flyrock.rifling_m(8, 3, 75) == pytest.approx(63.8 / 2, abs=0.05)
    assert flyrock.rifling_m(8, 3, 90) == pytest.approx(0, abs=1e-9)


@given(st.floats(40, 400), st.floats(0.3, 9), st.floats(0.01, 2))
def test_more_stemming_never_throws_farther(diameter_mm, stemming_m, more_m):
    charge_kg_m = flyrock.linear_charge_kg_m(diameter_mm, 1.0)
    short, long = stemming_m, stemming_m + more_m
    assert flyrock.cratering_m(charge_kg_m, long) < flyrock.cratering_m(charge_kg_m, short)
    throws = [flyrock.mckenzie_m(diameter_mm, length, charge_kg_m) for length in (short, long)]
    assert throws[1] < throws[0]


def test_the_zones_published_for_akdaglar():
    assert flyrock.record_zones_m([19.4, 80.7, 142]).tolist() == pytest.approx([80.7, 142, 284])
