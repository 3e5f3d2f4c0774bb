"""Execute chapters with papermill, each in a process and a scratch folder of its own."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, Self

import nbformat
import psutil
import yaml
from tqdm import tqdm

from blastkit.errors import InputError
from blastkit.notebooks.chapters import Chapter
from blastkit.notebooks.kernel import OPENED_LIST_VARIABLE
from blastkit.progress import ANNOUNCEMENT, HEADLESS_VARIABLE, RESULTS_KEY

# Chapters run side by side, and threads only slow arrays this small.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class ChapterFailed(InputError):
    """A cell raised an error, or the kernel died."""


@dataclass(frozen=True)
class Execution:
    """What a chapter left: its notebook, results and files, and the bundled tables it read."""

    notebook: nbformat.NotebookNode
    results_json: str
    files: dict[str, bytes]
    tables_read: list[str]


class Executor:
    """Runs chapters, from any thread. Leaving the ``with`` block stops whatever still runs."""

    def __init__(self) -> None:
        self._running: list[subprocess.Popen] = []
        self._lock, self._closed = Lock(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for process in self._running:
                _kill_with_children(process)

    def execute(
        self, chapter: Chapter, parameters: Mapping[str, Any], on_cell: Callable[[], Any]
    ) -> Execution:
        """Run a chapter to its end, calling ``on_cell`` after each cell."""
        with TemporaryDirectory(prefix="blastkit-", ignore_cleanup_errors=True) as folder:
            scratch = Path(folder)
            _prepare(scratch, chapter, parameters)
            log = self._papermill(scratch, on_cell)
            notebook = _checked_notebook(chapter, scratch / "out.ipynb", log)
            _show_parameters(notebook, parameters)
            work = scratch / "work"
            files = {
                path.relative_to(work).as_posix(): path.read_bytes()
                for path in work.rglob("*")
                if path.is_file()
            }
            tables = sorted(set((scratch / "opened").read_text(encoding="utf-8").splitlines()))
        return Execution(notebook, _results_json(notebook), files, tables)

    def _papermill(self, scratch: Path, on_cell: Callable[[], Any]) -> str | None:
        """Run papermill; returns the end of its log if it failed."""
        # Relative names, because papermill treats braces in a path as a template.
        command = [sys.executable, "-m", "papermill", "../in.ipynb", "../out.ipynb"]
        command += ["-f", "../parameters.yml", "--start-timeout", "300", "--log-output"]
        command += ["--no-progress-bar", "--no-request-save-on-cell-execute"]
        environment = {**_ONE_THREAD, **os.environ, "PYTHONUTF8": "1", HEADLESS_VARIABLE: "1"}
        environment |= {"JUPYTER_PATH": str(scratch), OPENED_LIST_VARIABLE: str(scratch / "opened")}
        # The kernel starts in another folder, where a relative path would point elsewhere.
        if os.environ.get("BLASTKIT_DATA_DIR"):
            environment["BLASTKIT_DATA_DIR"] = str(Path(os.environ["BLASTKIT_DATA_DIR"]).absolute())
        environment.pop("MPLBACKEND", None)
        with self._lock:
            if self._closed:
                raise KeyboardInterrupt
            process = subprocess.Popen(
                command,
                cwd=scratch / "work",
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,  # Ctrl-C comes to us, and we stop the whole family
            )
            self._running.append(process)
        last_line = ""
        with process:
            try:
                for line in process.stderr or ():
                    last_line = line.strip() or last_line
                    if re.match(r"Ending Cell \d", line):
                        on_cell()
                    elif line.startswith(ANNOUNCEMENT):
                        tqdm.write(line.removeprefix(ANNOUNCEMENT), sys.stderr, end="")
            except BaseException:
                _kill_with_children(process)
                raise
        return last_line if process.returncode else None


def _kill_with_children(process: subprocess.Popen) -> None:
    if process.poll() is not None:
        return
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        for member in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                member.kill()


def _prepare(scratch: Path, chapter: Chapter, parameters: Mapping[str, Any]) -> None:
    notebook = chapter.notebook()
    # Left paired, a result opened in JupyterLab would look for a script beside it.
    notebook.metadata.pop("jupytext", None)
    nbformat.write(notebook, scratch / "in.ipynb")
    (scratch / "parameters.yml").write_text(yaml.safe_dump(dict(parameters)), encoding="utf-8")
    (scratch / "opened").touch()
    (scratch / "work").mkdir()
    # The user's own "python3" kernel may belong to another environment.
    kernel = scratch / "kernels" / "python3" / "kernel.json"
    kernel.parent.mkdir(parents=True)
    argv = [sys.executable, "-m", "blastkit.notebooks.kernel", "-f", "{connection_file}"]
    argv += ["--HistoryManager.enabled=False", "--IPKernelApp.capture_fd_output=False"]
    spec = {"argv": argv, "language": "python", "display_name": "Python 3"}
    kernel.write_text(json.dumps(spec), encoding="utf-8")


def _checked_notebook(chapter: Chapter, path: Path, failure: str | None) -> nbformat.NotebookNode:
    notebook = nbformat.read(path, as_version=4) if path.exists() else nbformat.v4.new_notebook()
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            if output.output_type == "error" and output.ename == InputError.__name__:
                raise InputError(output.evalue)
            if output.output_type == "error":
                raise ChapterFailed(
                    f"{chapter.name} stopped with {output.ename}: {output.evalue}\n"
                    f"The cell was:\n{cell.source}"
                )
    if failure is not None:
        raise ChapterFailed(f"{chapter.name} did not finish: {failure}")
    return notebook


def _show_parameters(notebook: nbformat.NotebookNode, parameters: Mapping[str, Any]) -> None:
    """Hide the injected cell, which holds paths of the user's machine, and list its values."""
    lines = [
        f"{name} = {Path(value).name if name.endswith('_file') and value else value!r}"
        for name, value in parameters.items()
    ]
    for position, cell in reversed(list(enumerate(notebook.cells))):
        if "injected-parameters" in cell.metadata.get("tags", ()):
            cell.metadata.tags.append("remove-cell")
            text = "\n".join(["This run changed these values:\n\n```python", *lines, "```"])
            notebook.cells.insert(position + 1, nbformat.v4.new_markdown_cell(text))


def _results_json(notebook: nbformat.NotebookNode) -> str:
    results: dict[str, Any] = {}
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            results |= output.get("metadata", {}).get(RESULTS_KEY, {})
    return json.dumps(results, indent=1, ensure_ascii=False) + "\n"
