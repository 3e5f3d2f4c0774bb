"""The two search engines, behind one call that takes numbers and returns equations as text."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blastkit.errors import InputError
from blastkit.models.symbolic.process import SCRIPTS, EngineError, run_child
from blastkit.models.symbolic.runtime import Launcher, pysr_launcher


@dataclass(frozen=True)
class Engine:
    """A search program, how to start it, and its default budget."""

    title: str
    launcher: Callable[[], Launcher]
    iterations: int
    population_size: int

    def search(self, job: dict[str, Any], timeout_s: float | None) -> tuple[list[str], str]:
        """Run a job in a child process; return its equations and the engine's release."""
        command, environment = self.launcher()
        script = SCRIPTS / f"search_{self.title.lower()}.py"
        with tempfile.TemporaryDirectory(prefix="blastkit-search-") as scratch:
            folder = Path(scratch)
            (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
            run_child(
                [*command, script],
                f"The {self.title} search",
                folder=folder,
                environment=environment | {"TMPDIR": scratch, "OPENBLAS_NUM_THREADS": "1"},
                timeout_s=timeout_s,
            )
            if not (folder / "result.json").exists():
                raise EngineError(f"The {self.title} search ended without a result.")
            result = json.loads((folder / "result.json").read_text(encoding="utf-8"))
        return result["equations"], result["release"]


_ENGINES = {
    "pysr": Engine("PySR", pysr_launcher, iterations=40, population_size=33),
    "operon": Engine(
        "Operon", lambda: ([sys.executable], dict(os.environ)), iterations=50, population_size=400
    ),
}


def find_engine(name: str) -> Engine:
    """The engine of this name, in any case."""
    if str(name).lower() not in _ENGINES:
        raise InputError(f"There is no engine {name!r}. Use one of: {', '.join(_ENGINES)}.")
    return _ENGINES[name.lower()]
