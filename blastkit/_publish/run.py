"""One chapter on a user's file: its notebook, page, results, documents and publication files."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import nbformat

from blastkit._publish.chapters import Chapter
from blastkit._publish.execution import execute, split_prefix
from blastkit._publish.kernels import Kernels
from blastkit.data.project import load_project
from blastkit.errors import InputError
from blastkit.plumbing.files import check_folder, write_folder
from blastkit.plumbing.progress import progress_bar


def run_chapter(chapter: Chapter, parameters: Mapping[str, Any], out: Path) -> dict[str, Any]:
    """Execute a chapter and return its results. The folder ``out`` changes whole or not at all."""
    for name in parameters:
        chapter.require_parameter(name)
    parameters, inputs = _with_absolute_paths({**_own_files(chapter), **parameters})
    notebook_name, page_name = f"{chapter.name}.ipynb", f"{chapter.name}.html"
    records = load_project().file("records")
    data = [*inputs, records.resolve()] if records else inputs
    if any(out.resolve().is_relative_to(path) for path in data):
        raise InputError(f"{out} is within the data, where results would be read as records.")
    protected = [*inputs, chapter.path]
    check_folder(out, [notebook_name, page_name, *_names_written(chapter)], protected)

    with (
        Kernels(beside=chapter.path.parent) as kernels,
        progress_bar(len(chapter.notebook().cells), chapter.name) as bar,
    ):
        execution = execute(
            chapter, parameters, kernels, bar.update, bar.set_postfix_str, export=True
        )

    from blastkit._publish.documents import documents
    from blastkit._publish.links import self_contained
    from blastkit._publish.publication import publication_files
    from blastkit._publish.standalone import standalone_html

    notebook = self_contained(execution.notebook, beside_chapters=False)
    contents = {
        **_references_of_a_copy(chapter),
        **publication_files(execution, {**chapter.defaults(), **parameters}, inputs),
        **execution.files,
        **documents(execution.notebook),
        notebook_name: nbformat.writes(notebook),
        page_name: standalone_html(notebook),
        "results.json": execution.results_json,
    }
    try:
        write_folder(out, contents, protected)
    except InputError as error:  # a study is never thrown away
        write_folder(spare := Path(mkdtemp(prefix="blastkit-results-")), contents)
        raise InputError(f"{error} The results are in {spare}.") from error
    return json.loads(execution.results_json)


def _names_written(chapter: Chapter) -> list[str]:
    """The files that a chapter can be seen to write, beside its notebook and page."""
    code = "\n".join(cell.source for cell in chapter.notebook().cells)
    documents = [f"{name}.html" for name in re.findall(r'page\.document\(\s*"(\w+)"', code)]
    files = re.findall(r'page\.output_path\("([\w-]+\.\w+)"\)', code)
    cites = ["references.bib"] if re.search(r"bibliography\.md|Terms and sources", code) else []
    return ["results.json", "provenance.json", *cites, *documents, *files]


def _own_files(chapter: Chapter) -> dict[str, str]:
    """The files that an edited parameters cell names, which lie beside the chapter."""
    named = {
        name: value
        for name, value in chapter.defaults().items()
        if value and isinstance(value, str)
    }
    paths = {name: chapter.path.parent / value for name, value in named.items()}
    return {
        name: str(path) if os.path.exists(path) else named[name]  # noqa: PTH110 (takes any text)
        for name, path in paths.items()
        if name.endswith("_file")
        or (path.suffix and (os.path.isfile(path) or os.path.isfile(named[name])))  # noqa: PTH113
    }


def _references_of_a_copy(chapter: Chapter) -> dict[str, str]:
    """A copy from ``blastkit lab`` lists its sources at its end, and no longer links to them."""
    from blastkit._publish import references

    ending = "\n".join(
        cell.source for cell in chapter.notebook().cells if "## Terms and sources" in cell.source
    )
    cited = [
        key for key in references.sources().entries if ending and references.citation(key) in ending
    ]
    return {"references.bib": references.bibtex(cited)} if cited else {}


def _with_absolute_paths(parameters: Mapping[str, Any]) -> tuple[dict[str, Any], list[Path]]:
    """Parameters for a kernel that works in another folder, and the files that they name.

    Those are each ``*_file``, and any other text that names a file, such as a limit curve.
    """
    resolved, inputs = dict(parameters), []
    for name, value in parameters.items():
        if isinstance(value, str | Path) and value:
            prefix, path = split_prefix(str(value))
            if name.endswith("_file") or (path.suffix and os.path.isfile(path)):  # noqa: PTH113
                inputs.append(path.expanduser().resolve())
                resolved[name] = f"{prefix}{inputs[-1]}"
    return resolved, inputs
