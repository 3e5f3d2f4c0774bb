"""One chapter on a user's file: the notebook, a page that stands alone, and results.json."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat

from blastkit.files import write_whole
from blastkit.notebooks.chapters import Chapter
from blastkit.notebooks.execution import Executor
from blastkit.progress import progress_bar


def run_chapter(chapter: Chapter, parameters: Mapping[str, Any], out: Path) -> dict[str, Any]:
    """Execute a chapter and return its results. Nothing in ``out`` changes unless it finishes."""
    for name in parameters:
        chapter.require_parameter(name)
    out.mkdir(parents=True, exist_ok=True)
    with Executor() as executor, progress_bar(len(chapter.notebook().cells), chapter.name) as bar:
        execution = executor.execute(chapter, parameters, bar.update)

    from blastkit.publish.page import standalone_html

    outputs = {
        **execution.files,
        f"{chapter.name}.ipynb": nbformat.writes(execution.notebook).encode(),
        f"{chapter.name}.html": standalone_html(execution.notebook).encode(),
        "results.json": execution.results_json.encode(),
    }
    for name, content in outputs.items():
        write_whole(out / name, content)
    return json.loads(execution.results_json)
