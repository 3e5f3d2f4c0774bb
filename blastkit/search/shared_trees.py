"""Score forests from shared trees.

A forest of n trees is the first n of a larger one, and a tree limited by ``max_depth`` or
``min_samples_split`` is a larger tree cut short. So trees are grown once for each fold and each
remaining setting. Scores equal scikit-learn's in distribution, not bit for bit.
"""

from collections.abc import Mapping, Sequence
from math import inf, prod
from numbers import Integral
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from blastkit.search.folds import Fold
from blastkit.search.space import candidate_key
from blastkit.search.tree_builder import rows_meant
from blastkit.search.tree_store import Allowance, TreeStore

MEMORY_BYTES = 1_400_000_000
_READ_OFF = ("n_estimators", "max_depth", "min_samples_split")
# Below this many rows, a whole tree costs less than scikit-learn's overhead on a stump.
_CHEAP_ROWS = 200
# Candidates per setting from which deep trees repay their cost on larger tables.
_WORTHWHILE_REUSE = 4
# If every candidate stops splitting above this, whole trees are far larger than any it needs.
_SMALL_SPLIT = 10


class SharedTrees:
    """Held-out predictions of a ``RandomForestRegressor`` or ``ExtraTreesRegressor``.

    ``choices`` (each searched parameter's values, or None if countless) and ``evaluations``
    describe the coming search. They settle how deep the trees are grown, and whether cutting
    deep ones is quicker than growing each candidate's own.
    """

    name = "shared-trees"

    def __init__(
        self,
        forest: Any,
        folds: list[Fold],
        seed: int,
        n_jobs: int | None,
        choices: Mapping[str, Sequence[Any] | None] | None,
        evaluations: int | None,
    ) -> None:
        if len({fold.train_x.shape[1] for fold in folds}) > 1:
            raise ValueError("Preprocessing gave the folds different numbers of columns.")
        self._forest, self._seed, self._n_jobs = forest, seed, n_jobs
        self._folds = [
            Fold(
                np.asfortranarray(fold.train_x, dtype=np.float32),
                fold.train_y,
                np.ascontiguousarray(fold.test_x, dtype=np.float32),
            )
            for fold in folds
        ]
        self._defaults = forest.get_params()
        self._rows = max(len(fold.train_y) for fold in folds)
        self._allowance = Allowance(MEMORY_BYTES)
        self._by_setting: dict[tuple, list[TreeStore]] = {}
        self._by_tree: dict[tuple, list[TreeStore]] = {}
        self._deepest, self._cutting = inf, True
        if choices is not None and evaluations is not None:
            self._plan(
                {name: [v] for name, v in self._defaults.items()} | dict(choices), evaluations
            )

    def _plan(self, choices: Mapping[str, Sequence[Any] | None], evaluations: int) -> None:
        self._deepest = max(depth or inf for depth in choices["max_depth"] or [inf])
        if self._rows <= _CHEAP_ROWS:
            return
        others = [values for name, values in choices.items() if name not in _READ_OFF]
        settings = prod(inf if values is None else len(values) for values in others)
        trees = settings * len(self._folds) * max(choices["n_estimators"] or [inf])
        tree_bytes = np.mean(
            [self._tree_bytes(leaf) for leaf in choices["min_samples_leaf"] or [1]]
        )
        splits = [rows_meant(split, self._rows) for split in choices["min_samples_split"] or [2]]
        self._cutting = (
            evaluations >= _WORTHWHILE_REUSE * settings
            and trees * tree_bytes <= MEMORY_BYTES
            and min(splits) <= _SMALL_SPLIT
        )

    def _tree_bytes(self, min_samples_leaf: float) -> float:
        """Roughly what one stored tree takes; its leaves hold about 1.5 times their minimum."""
        leaves = self._rows / (1.5 * rows_meant(min_samples_leaf, self._rows) - 0.5)
        nodes = 2 * min(leaves, 2.0 ** min(self._deepest, 64))
        fold = self._folds[0]
        return nodes * 4 * (1 + fold.train_y.shape[1]) + 4 * len(fold.test_x)

    def predict(self, candidate: Mapping[str, Any], staged: bool = False) -> np.ndarray:
        """Predictions for all folds in order. Raises for a candidate that is not plainly valid."""
        settings = self._defaults | dict(candidate)
        trees, depth, split = (settings[name] for name in _READ_OFF)
        valid = _is_count(trees, 1) and (depth is None or _is_count(depth, 1))
        if not (valid and (_is_count(split, 2) or (isinstance(split, float) and 0 < split <= 1))):
            raise ValueError("scikit-learn has to judge these settings.")

        if settings["max_leaf_nodes"] is not None or settings["ccp_alpha"]:
            raise ValueError("Best-first growth and pruning look at the whole tree.")

        depth = depth or inf
        cutting = self._cutting and depth <= self._deepest
        growth = {name: value for name, value in candidate.items() if name not in _READ_OFF}
        grown_depth = self._deepest if cutting else depth
        growth["max_depth"] = None if grown_depth == inf else grown_depth
        growth["min_samples_split"] = 2 if cutting else split
        stores = self._stores(growth)

        def from_store(store: TreeStore, fold: Fold) -> np.ndarray:
            rows = len(fold.train_y)
            cut = min(depth, rows), min(rows_meant(split, rows), rows + 1)
            return store.predict(int(trees), cut if cutting else None, staged)

        pairs = list(zip(stores, self._folds, strict=True))
        if self._n_jobs and self._rows > _CHEAP_ROWS and stores[0].size < trees:
            # Large trees are built outside the interpreter lock, so threads do run side by side.
            parts = Parallel(self._n_jobs, require="sharedmem")(
                delayed(from_store)(*p) for p in pairs
            )
        else:
            parts = [from_store(*pair) for pair in pairs]
        return np.concatenate(parts, axis=-2)

    def _stores(self, growth: dict[str, Any]) -> list[TreeStore]:
        key = candidate_key(growth)
        if key not in self._by_setting:
            forest = clone(self._forest).set_params(**growth)
            # A stump has scikit-learn check the settings and resolve names such as "sqrt".
            stump = self._stump(forest, self._folds[0]).estimators_[0]
            same_trees = candidate_key(growth | {"max_features": stump.max_features_})
            if same_trees not in self._by_tree:
                self._by_tree[same_trees] = [
                    self._new_store(forest, stump, number) for number in range(len(self._folds))
                ]
            self._by_setting[key] = self._by_tree[same_trees]
        return self._by_setting[key]

    def _stump(self, forest: Any, fold: Fold) -> Any:
        scores_oob = forest.oob_score and not forest.bootstrap  # kept only where it is an error
        stump = clone(forest).set_params(
            n_estimators=1, max_depth=1, n_jobs=None, verbose=0, oob_score=bool(scores_oob)
        )
        y = fold.train_y
        return stump.fit(fold.train_x, y[:, 0] if y.shape[1] == 1 else y)

    def _new_store(self, forest: Any, stump: Any, number: int) -> TreeStore:
        fold = self._folds[number]
        draws = len(fold.train_y) if forest.bootstrap else None
        if forest.max_samples is not None:
            draws = len(self._stump(forest, fold).estimators_samples_[0])
        seed = forest.random_state if isinstance(forest.random_state, Integral) else self._seed
        return TreeStore(stump, forest.max_depth, fold, draws, [int(seed), number], self._allowance)


def _is_count(value: Any, least: int) -> bool:
    return isinstance(value, int | np.integer) and int(value) >= least
