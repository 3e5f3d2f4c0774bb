import numpy as np

from blastkit.models.layered_network import LayeredNetwork


def test_learns_two_outputs_in_the_set_epochs():
    X = np.random.default_rng(0).random((40, 2))
    y = np.c_[X.sum(axis=1) / 2, 1 - X[:, 0]]
    model = LayeredNetwork(16, 12, 10, 8, epochs=30, random_state=0).fit(X, y)
    assert [weights.shape[1] for weights in model.network_.coefs_] == [16, 12, 10, 8, 2]
    assert model.network_.n_iter_ == 30
    assert model.score(X, y) > 0.9
