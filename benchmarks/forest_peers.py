"""Other tuners on the 90-row extra trees task, at equal evaluations, on one core.

    python benchmarks/forest_peers.py blastkit
    python benchmarks/forest_peers.py optuna
    uv run --isolated --no-project --with mealpy,scikit-learn benchmarks/forest_peers.py mealpy

mealpy needs an older NumPy. Each winner is scored again with ten seeds that no search saw.
"""

import sys
from typing import Any

import numpy as np
from forest_task import EVALUATIONS, FORESTS, HOW, SPACE, plain_rmse, table
from measure import print_row, timed

X, Y = table(90)


def blastkit() -> dict[str, Any]:
    from blastkit import SwarmSearchCV

    search = SwarmSearchCV(FORESTS["ET"](), SPACE, refit=False, random_state=0, verbose=0, **HOW)
    return search.fit(X, Y).best_params_


def optuna() -> dict[str, Any]:
    import optuna

    def rmse(trial: optuna.Trial) -> float:
        for name, values in SPACE.items():
            if isinstance(values, range):
                trial.suggest_int(name, values[0], values[-1])
            else:
                trial.suggest_categorical(name, values)
        return plain_rmse("ET", trial.params, X, Y)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(rmse, EVALUATIONS)
    return study.best_params


def mealpy() -> dict[str, Any]:
    from mealpy import PSO, FloatVar

    def settings(point: np.ndarray) -> dict[str, Any]:
        return {
            name: values[int(x)] for (name, values), x in zip(SPACE.items(), point, strict=True)
        }

    problem = {
        "bounds": FloatVar([0] * len(SPACE), [len(values) - 1e-9 for values in SPACE.values()]),
        "obj_func": lambda point: plain_rmse("ET", settings(point), X, Y),
        "minmax": "min",
        "log_to": None,
    }
    swarm = PSO.OriginalPSO(epoch=EVALUATIONS // 20 - 1, pop_size=20)
    return settings(swarm.solve(problem, seed=0).solution)


if __name__ == "__main__":
    tuners = {tuner.__name__: tuner for tuner in (blastkit, optuna, mealpy)}
    seconds, best = timed(tuners[sys.argv[1]])
    fresh = [plain_rmse("ET", best | {"random_state": seed}, X, Y) for seed in range(1, 11)]
    print_row(sys.argv[1], f"{seconds:.1f} s", f"{np.mean(fresh):.2f} ± {np.std(fresh):.2f}")
