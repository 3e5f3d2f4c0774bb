"""Monotone boosted trees on what a surface leaves unexplained."""

import json
from dataclasses import replace

import numpy as np
import xgboost

from blastkit.site.fitting.records import Records
from blastkit.site.surface import Surface, Trees

_DEPTH, _ROUNDS = 3, 30


def add_trees(records: Records, surface: Surface, seed: int) -> Surface:
    """The surface plus trees fitted to its residuals."""
    residual = records.log_amplitude - surface(records.features, records.stations)
    booster = boost(records, residual, seed)
    return replace(surface, trees=[export(booster, list(records.features))])


def boost(records: Records, residual: np.ndarray, seed: int) -> xgboost.Booster:
    """Trees that obey the records' signs."""
    settings = {
        "max_depth": _DEPTH,
        "learning_rate": 0.15,
        "min_child_weight": 5,
        "subsample": 0.8,
        "max_bin": 64,
        "base_score": 0,
        "monotone_constraints": tuple(records.signs.get(name, 0) for name in records.features),
        "nthread": 1,
        "seed": seed,
    }
    table = xgboost.DMatrix(np.column_stack(list(records.features.values())), residual, nthread=1)
    booster = xgboost.Booster(settings, [table])
    for round_number in range(_ROUNDS):
        booster.update(table, round_number)
    return booster


def export(booster: xgboost.Booster, features: list[str]) -> Trees:
    """The trees as plain numbers, from XGBoost's documented JSON model format."""
    trees = Trees(features, _DEPTH, [], [], [], [], [])
    for tree in json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"][
        "trees"
    ]:
        root = len(trees.value)
        trees.roots.append(root)
        trees.feature.extend(tree["split_indices"])
        trees.value.extend(tree["split_conditions"])
        for side, children in ((trees.left, "left_children"), (trees.right, "right_children")):
            side.extend(
                root + (n if child < 0 else child) for n, child in enumerate(tree[children])
            )
    return trees
