"""Paper 5's noisy copies of each row."""

from dataclasses import replace

import numpy as np

from blastkit.data.study import Study


def augment(study: Study, copies: int, seed: int, noise: float = 0.01) -> Study:
    """Each row ``copies`` times: once as it is, then with normal noise on inputs and targets.

    The noise stays within ``noise`` times each value, at three standard deviations. Copies keep
    their row's group, so a split by group never separates them.
    """
    grown = study.rows(np.tile(np.arange(len(study)), copies))
    table, columns = grown.table.reset_index(drop=True), [*study.inputs, *study.targets]
    draws = np.random.default_rng(seed).standard_normal((len(table), len(columns))).clip(-3, 3)
    draws[: len(study)] = 0
    table[columns] = table[columns] * (1 + noise * draws / 3)
    return replace(study, table=table)
