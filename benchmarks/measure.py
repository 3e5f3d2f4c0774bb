"""What the benchmarks share. Peak memory needs Linux or macOS."""

import os
import resource
import subprocess
import sys
from collections.abc import Callable
from time import perf_counter, process_time
from typing import Any, NamedTuple

_RSS_PER_MB = 1e6 if sys.platform == "darwin" else 1e3


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """CPU seconds that a call takes, over all its threads, and what it returns."""
    started = process_time()
    result = work(*arguments, **options)
    return process_time() - started, result


def peak_mb() -> float:
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _RSS_PER_MB


def python_cost(*words: object, may_exit_with: int = 0) -> Cost:
    """Run Python with these arguments in a new process."""
    started = perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(
        subprocess.Popen([sys.executable, *map(str, words)], **quiet).pid, 0
    )
    if os.waitstatus_to_exitcode(status) not in (0, may_exit_with):
        raise RuntimeError(f"{words} failed")
    cpu_s = usage.ru_utime + usage.ru_stime
    return Cost(perf_counter() - started, cpu_s, usage.ru_maxrss / _RSS_PER_MB)


def print_row(*cells: object) -> None:
    """One row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
