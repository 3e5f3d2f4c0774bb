from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.utils.estimator_checks import check_estimator

from blastkit import KernelKNNRegressor
from blastkit.models.neighbours import KERNELS, NeighbourTable

HERE = Path(__file__).parent
KKNN = pd.read_csv(HERE / "kknn_predictions.csv", index_col=["kernel", "p", "k"])


@pytest.mark.parametrize(("kernel", "p", "k"), KKNN.index)
def test_predictions_equal_those_of_r_kknn(kernel, p, k):
    rows = pd.read_csv(HERE / "kknn_inputs.csv", index_col="part")
    train, test = rows.loc["train"], rows.loc["test"].drop(columns="y")
    model = KernelKNNRegressor(k, p, kernel).fit(train.drop(columns="y"), train["y"])
    expected = KKNN.sort_index().loc[kernel, p, k]
    np.testing.assert_allclose(model.predict(test), expected, rtol=0, atol=1e-8)


def test_passes_the_estimator_checks():
    check_estimator(KernelKNNRegressor(), on_skip=None)


@given(
    arrays(float, (12, 2), elements=st.integers(0, 2)),  # ties and duplicate rows everywhere
    st.integers(1, 14),
    st.sampled_from([0.01, 0.5, 1, 2, 7, 400]),
    st.sampled_from(list(KERNELS)),
    st.permutations(range(12)),
)
def test_prediction_is_a_mean_that_ignores_row_order(X, k, p, kernel, order):
    y, queries = np.arange(12.0), np.array([[0, 0], [1, 1], [0.5, 2], [40, -9]])
    predicted = KernelKNNRegressor(k, p, kernel).fit(X, y).predict(queries)
    reordered = KernelKNNRegressor(k, p, kernel).fit(X[order], y[order]).predict(queries)
    assert ((predicted > -1e-9) & (predicted < 11 + 1e-9)).all()
    np.testing.assert_allclose(predicted, reordered, atol=1e-6)


def test_where_every_neighbour_ties_the_prediction_is_their_mean():
    square = [[0, 0], [0, 2], [2, 0], [2, 2]]
    model = KernelKNNRegressor(2).fit(square, [1, 2, 3, 10])
    assert model.predict([[1, 1]]) == pytest.approx([4])


def test_a_constant_column_changes_nothing():
    rng = np.random.default_rng(0)
    X, y, queries = rng.random((30, 2)), rng.random(30), rng.random((5, 2))
    padded = KernelKNNRegressor().fit(np.c_[X, np.full(30, 0.1)], y)
    expected = KernelKNNRegressor().fit(X, y).predict(queries)
    np.testing.assert_allclose(padded.predict(np.c_[queries, np.full(5, 7)]), expected)


@pytest.mark.parametrize("p", [0.1, 0.5, 2, 30])
@pytest.mark.parametrize(("k", "shortlist"), [(3, 16), (20, 16), (3, 100), (20, 512)])
def test_a_shortlist_gives_what_the_whole_table_does(p, k, shortlist):
    rng = np.random.default_rng(1)
    problem = rng.random((300, 2)).round(2), rng.random((300, 2)), rng.random((40, 2)).round(2)
    short = NeighbourTable([problem, problem], shortlist).predict(k, p, "cosine")
    whole = NeighbourTable([problem], shortlist=None).predict(k, p, "cosine")
    np.testing.assert_allclose(short, np.tile(whole, (2, 1)))


@pytest.mark.parametrize("settings", [{"n_neighbors": 0}, {"p": 0}, {"kernel": "flat"}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        KernelKNNRegressor(**settings).fit([[0], [1]], [0, 1])
