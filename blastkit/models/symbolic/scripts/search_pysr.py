"""Search with PySR: read job.json in the working folder, and write result.json there."""

import json
from pathlib import Path
from typing import Any

import numpy as np

BATCH_ROWS = 1000


def arguments(job: dict[str, Any], release: str) -> dict[str, Any]:
    """The arguments of PySRRegressor, as this release spells them."""
    common = {
        # Table 4 of the paper. Its loss, the squared error, is PySR's default.
        "niterations": job["iterations"],
        "population_size": job["population_size"],
        "binary_operators": ["+", "-", "*", "/", "^"],
        "unary_operators": ["square", "sqrt", "abs", "cube", "log"],
        "maxsize": job["max_size"],
        "maxdepth": job["max_depth"],
        "constraints": {"^": (1, 1)},
        "parsimony": 1e-5,
        "populations": job["populations"],
        "batching": len(job["y"]) > BATCH_ROWS,
        "batch_size": BATCH_ROWS,
        "random_state": job["seed"],
        "deterministic": True,
        "print_precision": 8,
        "progress": False,  # so that it prints lines, from which the caller draws its own bar
        "update": False,
    }
    if release.startswith("0."):
        return common | {"procs": 0, "multithreading": False}
    return common | {"parallelism": "serial"}


if __name__ == "__main__":
    import pysr

    job = json.loads(Path("job.json").read_text(encoding="utf-8"))
    model = pysr.PySRRegressor(**arguments(job, pysr.__version__))
    model.fit(np.array(job["X"]), np.array(job["y"]), variable_names=job["names"])
    result = {"release": pysr.__version__, "equations": list(model.equations_["equation"])}
    Path("result.json").write_text(json.dumps(result), encoding="utf-8")
