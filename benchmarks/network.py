"""Paper 5's network against a plain MLPRegressor of the same shape, at batch size 1.

python benchmarks/network.py
"""

import warnings

import numpy as np
from measure import print_row, timed
from sklearn.neural_network import MLPRegressor

from blastkit.models.layered_network import LayeredNetwork

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    plain = MLPRegressor(
        hidden_layer_sizes=(32,) * 4, batch_size=1, max_iter=40, n_iter_no_change=40
    )
    for rows in (110, 1100):
        X, y = np.split(np.random.default_rng(0).random((rows, 6)), [4], axis=1)
        ours_s, plain_s = (
            min(timed(m.fit, X, y)[0] for _ in range(2)) for m in (LayeredNetwork(), plain)
        )
        print_row(f"{rows:,}", f"{ours_s:.2f} s", f"{plain_s:.2f} s", f"{plain_s / ours_s:.1f}×")
