from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import shap
from hypothesis import given
from hypothesis import strategies as st
from sklearn import inspection
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostRegressor, ExtraTreesRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from blastkit import InputError, KernelKNNRegressor
from blastkit.explain import ShapleyExplainer, partial_dependence, rows, sample_rows, shap_values

FAMILIES = {
    "tree": lambda: DecisionTreeRegressor(random_state=0),
    "forest": lambda: RandomForestRegressor(10, random_state=0),
    "scaled extra trees": lambda: make_pipeline(StandardScaler(), ExtraTreesRegressor(10)),
    "SVR on logs": lambda: TransformedTargetRegressor(
        make_pipeline(StandardScaler(), SVR()), func=np.log, inverse_func=np.exp
    ),
    "boosted forests": lambda: AdaBoostRegressor(RandomForestRegressor(3), n_estimators=4),
    "DART": lambda: XGBRegressor(booster="dart", n_estimators=8, rate_drop=0.2, n_jobs=1),
    "KNN": lambda: KernelKNNRegressor(n_neighbors=5, p=0.5),
    "network": lambda: MLPRegressor(hidden_layer_sizes=(4,), tol=1e3, random_state=0),
}


def table(count, inputs, seed=0):
    values = np.random.default_rng(seed).uniform(1, 2, (count, inputs))
    X = pd.DataFrame(values, columns=[f"x{at}" for at in range(inputs)])
    return X, 10 * values[:, :3].prod(axis=1) + values.sum(axis=1)


def formula(function):
    return SimpleNamespace(predict=lambda X: function(X.to_numpy()))


@pytest.mark.parametrize("inputs", [2, 12])
@pytest.mark.parametrize("family", FAMILIES)
def test_shap_values_sum_to_the_prediction(family, inputs):
    X, y = table(45, inputs)
    model = FAMILIES[family]().fit(X, y)
    found = shap_values(model, X[:6], X)
    assert found.base_values + found.values.sum(axis=1) == pytest.approx(model.predict(X[:6]))


def test_each_of_two_outputs_is_explained():
    X, y = table(45, 4)
    model = RandomForestRegressor(10).fit(X, np.c_[y, 100 * X["x3"]])
    for output in (0, 1):
        found = shap_values(model, X, output=output)
        total = found.base_values + found.values.sum(axis=1)
        assert total == pytest.approx(model.predict(X)[:, output])
        ours = partial_dependence(model, X, "x3", output=output)
        theirs = inspection.partial_dependence(
            model, X, ["x3"], percentiles=(0, 1), grid_resolution=20, method="brute"
        )
        assert ours.average == pytest.approx(theirs["average"][output])


@pytest.mark.slow
def test_shap_values_equal_those_of_the_exact_explainer():
    X, y = table(80, 5)
    model = FAMILIES["SVR on logs"]().fit(X, y)
    background = ShapleyExplainer(model, X).background
    theirs = shap.ExactExplainer(model.predict, background)(X[:4], silent=True)
    ours = shap_values(model, X[:4], X)
    assert ours.values == pytest.approx(theirs.values)
    assert ours.base_values == pytest.approx(theirs.base_values)


@pytest.mark.parametrize(("inputs", "tolerance"), [(6, 1e-6), (7, 0.05), (12, 0.05)])
def test_shap_values_agree_with_the_tree_explainer(inputs, tolerance):
    X, y = table(100, inputs)
    model = ExtraTreesRegressor(20, random_state=0).fit(X, y)
    theirs = shap.TreeExplainer(model, ShapleyExplainer(model, X).background)(X[:20]).values
    ours = shap_values(model, X[:20], X).values
    assert np.abs(ours - theirs).max() < tolerance * np.abs(theirs).max()


@given(st.integers(1, 12), st.integers(1, 24), st.integers(0, 99))
def test_a_linear_model_gives_each_input_its_own_term(inputs, count, seed):
    X, _ = table(count, inputs, seed)
    slopes = np.arange(inputs) - 2.0  # the third input has no effect
    found = shap_values(formula(lambda values: values @ slopes), X)
    assert found.values == pytest.approx(((X - X.mean()) * slopes).to_numpy(), abs=1e-9)
    assert not found.values[:, 2:3].any()


def test_the_average_prediction_stays_close_to_the_whole_tables():
    X, y = table(5000, 3)
    model = LinearRegression().fit(X, y)
    assert abs(ShapleyExplainer(model, X).base[0] - y.mean()) < 0.05 * y.std()


def test_results_do_not_depend_on_batches_or_on_the_other_rows(monkeypatch):
    X, _ = table(30, 9)
    model = formula(lambda values: values.prod(axis=1))
    together, curves = shap_values(model, X).values, partial_dependence(model, X, "x1").individual
    assert shap_values(model, X[7:8], X).values[0] == pytest.approx(together[7])
    monkeypatch.setattr(rows, "BATCH_ROWS", 50)
    assert shap_values(model, X).values == pytest.approx(together)
    assert partial_dependence(model, X, "x1").individual == pytest.approx(curves)


@pytest.mark.parametrize("features", [["x0"], ["x3"], ["x3", "x1"]])
@pytest.mark.parametrize("family", FAMILIES)
def test_partial_dependence_equals_scikit_learns(family, features):
    X, y = table(45, 4)
    X["x3"] = (2 * X["x3"]).round()  # three levels, which the grid must keep
    model = FAMILIES[family]().fit(X, y)
    theirs = inspection.partial_dependence(
        model, X, features, percentiles=(0, 1), grid_resolution=6, kind="both", method="brute"
    )
    ours = partial_dependence(model, X, features, points=6)
    assert ours.average == pytest.approx(theirs["average"][0], rel=1e-5)
    assert ours.individual == pytest.approx(theirs["individual"][0], rel=1e-5)
    for our_grid, their_grid in zip(ours.grid, theirs["grid_values"], strict=True):
        assert our_grid == pytest.approx(their_grid)


def test_inputs_never_raised_together_are_marked():
    X = pd.DataFrame({"a": [0, 1, 0], "b": [0, 0, 1]})
    found = partial_dependence(formula(lambda values: values[:, 0]), X, ["a", "b"], max_rows=1)
    assert found.supported.tolist() == [[True, True], [True, False]]


@pytest.mark.filterwarnings("error")
def test_a_model_fitted_on_an_array_is_explained_without_warnings():
    X, y = table(20, 2)
    assert shap_values(LinearRegression().fit(X.to_numpy(), y), X).shape == (20, 2)


def test_samples_repeat_keep_their_order_and_nest():
    X, _ = table(500, 1)
    small, large = sample_rows(X, 20).index, sample_rows(X, 50).index
    assert len(small) == 20 and small.is_monotonic_increasing and set(small) < set(large)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, X: shap_values(model, X.assign(x0=np.nan)), "'x0' has text or gaps"),
        (lambda model, X: shap_values(model, X.assign(x1="wet")), "'x1' has text or gaps"),
        (lambda model, X: shap_values(model, X.to_numpy()), "as a DataFrame"),
        (lambda model, X: shap_values(model, X[["x1", "x0"]], X), "columns, in order"),
        (lambda model, X: partial_dependence(model, X, "burden"), "Choose different inputs"),
        (lambda model, X: partial_dependence(model, X, ["x0", "x0"]), "Choose different inputs"),
    ],
)
def test_bad_input_is_refused(call, message):
    X, y = table(20, 2)
    with pytest.raises(InputError, match=message):
        call(LinearRegression().fit(X, y), X)
