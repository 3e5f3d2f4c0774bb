"""Paper 5's neural network, with each hidden layer's width as a setting of its own."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.utils import shuffle
from sklearn.utils.validation import check_is_fitted, validate_data


class LayeredNetwork(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """scikit-learn's ``MLPRegressor`` with four hidden layers, trained for a set number of epochs.

    Rows are shuffled once. Reshuffling in each epoch makes scikit-learn check every batch, which
    at one row per batch is about a third of the training time.
    """

    def __init__(
        self,
        layer_1: int = 32,
        layer_2: int = 32,
        layer_3: int = 32,
        layer_4: int = 32,
        epochs: int = 40,
        batch_size: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.layer_1 = layer_1
        self.layer_2 = layer_2
        self.layer_3 = layer_3
        self.layer_4 = layer_4
        self.epochs = epochs
        self.batch_size = batch_size
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train the network."""
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True)
        self.network_ = MLPRegressor(
            hidden_layer_sizes=(self.layer_1, self.layer_2, self.layer_3, self.layer_4),
            batch_size=min(self.batch_size, len(X)),
            max_iter=self.epochs,
            n_iter_no_change=self.epochs,
            shuffle=False,
            random_state=self.random_state,
        )
        # Stopping after a set number of epochs is the protocol, not a failure.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.network_.fit(*shuffle(X, y, random_state=self.random_state))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict each row."""
        check_is_fitted(self)
        return self.network_.predict(validate_data(self, X, reset=False))
