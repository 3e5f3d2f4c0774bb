import numpy as np
import pytest

from blastkit.laws.generic import AS2187_MEDIAN_K, as2187_charge_kg, osmre_charge_kg


@pytest.mark.parametrize(
    ("feet", "scaled"), [(10, 50), (300, 50), (300.1, 55), (5000, 55), (5000.1, 65)]
)
def test_osmre_rule_at_and_around_its_bands(feet, scaled):
    assert osmre_charge_kg(feet * 0.3048) / 0.45359237 == pytest.approx((feet / scaled) ** 2)


def test_the_general_law_of_as_2187():
    assert as2187_charge_kg(100, 5, AS2187_MEDIAN_K) == pytest.approx(11.3, abs=0.05)
    assert 4 * 1140 * (100 / np.sqrt(as2187_charge_kg(100, 5))) ** -1.6 == pytest.approx(5)
