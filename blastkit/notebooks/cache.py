"""Executed chapters, kept until their source, parameters, data or the package's code change."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import nbformat

from blastkit.data.field import data_folder
from blastkit.files import DATA_DIR, write_whole
from blastkit.notebooks.chapters import Chapter
from blastkit.notebooks.execution import Execution

_PACKAGE = Path(__file__).parents[1]


def digest(paths: Iterable[Path], *values: Any) -> str:
    """One hash of some files' names and contents, and of some values."""
    hasher = hashlib.sha256(json.dumps(values, sort_keys=True).encode())
    for path in sorted(paths):
        if path.is_file() and "__pycache__" not in path.parts:
            hasher.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return hasher.hexdigest()


@cache
def code_digest() -> str:
    """The package's own files and the versions of everything installed beside it."""
    own = (
        path for path in _PACKAGE.rglob("*") if "_source" not in path.relative_to(_PACKAGE).parts
    )
    return digest(own, sorted(f"{found.name} {found.version}" for found in distributions()))


class CachedChapter:
    """The folder in which one chapter's last execution is kept."""

    def __init__(self, chapter: Chapter, parameters: Mapping[str, Any], root: Path) -> None:
        self.chapter, self.parameters = chapter, parameters
        self._folder = root / chapter.name
        self.notebook = self._folder / "executed.ipynb"
        self.results = self._folder / "results.json"
        self.files = self._folder / "files"
        self.stamp = self._folder / "stamp.json"
        # Taken before the run, so that an edit made meanwhile is not taken for executed.
        field_sets = sorted((p.name, p.stat().st_mtime_ns) for p in data_folder().glob("*"))
        self._inputs = digest([chapter.path], parameters, code_digest(), field_sets)

    def _stamp_for(self, tables: list[str]) -> dict[str, Any]:
        return {"tables": tables, "digest": digest((DATA_DIR / t for t in tables), self._inputs)}

    def is_current(self) -> bool:
        """Whether running the chapter again would start from the same things."""
        if not (self.stamp.exists() and self.notebook.exists()):
            return False
        stamp = json.loads(self.stamp.read_text(encoding="utf-8"))
        return stamp == self._stamp_for(stamp["tables"])

    def store(self, execution: Execution) -> None:
        """Keep an execution. The stamp comes last, so half of one never counts."""
        self.stamp.unlink(missing_ok=True)
        shutil.rmtree(self.files, ignore_errors=True)
        write_whole(self.notebook, nbformat.writes(execution.notebook))
        write_whole(self.results, execution.results_json)
        for name, content in execution.files.items():
            write_whole(self.files / name, content)
        write_whole(self.stamp, json.dumps(self._stamp_for(execution.tables_read)))
