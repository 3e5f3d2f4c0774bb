import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress
from sklearn.model_selection import cross_val_score

from blastkit.errors import InputError
from blastkit.models.attenuation import AttenuationLaw, NoAttenuationWarning

RNG = np.random.default_rng(0)
Q, R = RNG.uniform(20, 400, 60), RNG.uniform(80, 900, 60)
SHOTS = pd.DataFrame({"charge_per_delay_kg": Q, "distance_m": R, "remark": "ignored"})
SCATTER = np.exp(RNG.normal(0, 0.3, 60))


@pytest.mark.parametrize(
    ("law", "ppv", "absorption"),
    [
        ("usbm", 700 * (R / Q**0.5) ** -1.4, 0),
        ("ambraseys_hendron", 700 * (R / Q ** (1 / 3)) ** -1.4, 0),
        ("Langefors-Kihlström", 700 * (Q / R**1.5) ** (1.4 / 2), 0),
        ("ghosh_daemen", 700 * (R / Q**0.5) ** -1.4 * np.exp(-0.002 * R), 0.002),
    ],
)
def test_each_law_recovers_its_published_form(law, ppv, absorption):
    fitted = AttenuationLaw(law).fit(SHOTS, ppv)
    assert (fitted.k_, fitted.exponent_) == pytest.approx((700, 1.4))
    assert fitted.absorption_per_m_ == pytest.approx(absorption)
    assert fitted.predict(SHOTS) == pytest.approx(ppv)


def test_airblast_is_fitted_in_pascals_with_cube_root_scaling():
    level_db = 20 * np.log10(3000 * (R / np.cbrt(Q)) ** -1.2 / 20e-6)
    fitted = AttenuationLaw(hazard="airblast").fit(SHOTS, level_db)
    assert (fitted.k_, fitted.exponent_) == pytest.approx((3000, 1.2))
    assert fitted.predict(SHOTS) == pytest.approx(level_db)


def test_agrees_with_scipy_and_draws_the_line_at_1_645_sigma():
    ppv = 1140 * (R / Q**0.5) ** -1.6 * SCATTER
    fitted, line = AttenuationLaw().fit(SHOTS, ppv), linregress(np.log(R / Q**0.5), np.log(ppv))
    assert fitted.exponent_ == pytest.approx(-line.slope)
    assert fitted.results_.bse["exponent"] == pytest.approx(line.stderr)
    ratio = fitted.upper(SHOTS) / fitted.predict(SHOTS)
    assert ratio == pytest.approx(np.exp(1.645 * fitted.sigma_), rel=1e-4)
    assert cross_val_score(AttenuationLaw(), SHOTS, ppv, cv=3).min() > 0.5


def test_absorption_is_never_negative():
    ppv = 700 * (R / Q**0.5) ** -1.4 * np.exp(0.001 * R)
    assert AttenuationLaw("ghosh_daemen").fit(SHOTS, ppv).absorption_per_m_ == 0


def test_warns_when_readings_rise_with_distance():
    with pytest.warns(NoAttenuationWarning):
        AttenuationLaw().fit(SHOTS, 0.051 * (R / Q**0.5) ** 2.596)


@pytest.mark.parametrize(
    ("law", "shots", "message"),
    [
        ("sadovsky", SHOTS, "not an attenuation law"),
        ("usbm", SHOTS.drop(columns="distance_m"), "distance_m"),
        ("usbm", SHOTS.assign(distance_m=0), "above zero"),
        ("usbm", SHOTS.assign(distance_m=100, charge_per_delay_kg=5), "more than one"),
    ],
)
def test_refuses_what_it_cannot_fit(law, shots, message):
    with pytest.raises(InputError, match=message):
        AttenuationLaw(law).fit(shots, SCATTER)
