"""Search with Operon: read job.json in the working folder, and write result.json there."""

import json
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np

if __name__ == "__main__":
    from pyoperon.sklearn import SymbolicRegressor

    job = json.loads(Path("job.json").read_text(encoding="utf-8"))
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,square,sqrt,abs,log,pow,constant,variable",
        generations=job["iterations"],
        population_size=job["population_size"],
        max_length=job["max_size"] // 2,  # each of its variables carries a weight of its own
        max_depth=job["max_depth"],
        objectives=["r2", "length"],
        optimizer_iterations=3,
        max_evaluations=sys.maxsize,
        model_selection_criterion="mean_squared_error",
        n_threads=1,
        random_state=job["seed"],
    ).fit(np.array(job["X"]), np.array(job["y"]))
    equations = [model.get_model_string(s["tree"], 20, job["names"]) for s in model.pareto_front_]
    result = {"release": version("pyoperon"), "equations": equations}
    Path("result.json").write_text(json.dumps(result), encoding="utf-8")
