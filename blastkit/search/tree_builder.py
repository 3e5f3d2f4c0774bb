"""scikit-learn's own tree builder, without the input checks that ``fit`` repeats for each tree.

On a hundred rows those checks cost five times the tree. The builder is not public, so
pyproject.toml bounds scikit-learn's version and a test compares these trees with ``fit``'s.
"""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
from sklearn.tree._classes import CRITERIA_REG, DENSE_SPLITTERS
from sklearn.tree._tree import DepthFirstTreeBuilder, Tree


def rows_meant(setting: float, rows: int) -> int:
    """A ``min_samples_`` setting as a number of rows; a float is a share of them."""
    return int(setting) if isinstance(setting, int | np.integer) else ceil(setting * rows)


def grow_trees(
    template: Any,
    max_depth: int | None,
    train_x: np.ndarray,
    train_y: np.ndarray,
    draws: int | None,
    random: np.random.RandomState,
) -> Iterator[Any]:
    """Yield trees like the fitted ``template``, each on ``draws`` bootstrap rows if given.

    ``train_x`` is float32, and ``train_y`` is float64 with a column per output.
    """
    (rows, inputs), outputs = train_x.shape, train_y.shape[1]
    leaf_rows = rows_meant(template.min_samples_leaf, rows)
    split_rows = max(2, 2 * leaf_rows, rows_meant(template.min_samples_split, rows))
    leaf_weight = template.min_weight_fraction_leaf * (draws or rows)
    directions = template.monotonic_cst
    splitter = DENSE_SPLITTERS[template.splitter](
        CRITERIA_REG[template.criterion](outputs, rows),
        template.max_features_,
        leaf_rows,
        leaf_weight,
        random,
        None if directions is None else np.asarray(directions, dtype=np.int8),
    )
    depth = max_depth or np.iinfo(np.int32).max
    builder = DepthFirstTreeBuilder(
        splitter, split_rows, leaf_rows, leaf_weight, depth, template.min_impurity_decrease
    )
    one_class_each = np.ones(outputs, dtype=np.intp)
    while True:
        weights = None
        if draws:
            drawn = (random.random_sample(draws) * rows).astype(np.intp)
            weights = np.bincount(drawn, minlength=rows).astype(float)
        tree = Tree(inputs, one_class_each, outputs)
        builder.build(tree, train_x, train_y, weights, None)
        yield tree
