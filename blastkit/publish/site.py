"""The book's pages and executed chapters, built into a site by Jupyter Book."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import click
import nbformat
import yaml

from blastkit.files import SOURCE_ROOT, write_whole
from blastkit.publish.folding import fold_display_code


def build_site(notebooks: Mapping[str, Path], work_dir: Path, out: Path) -> None:
    """Build a site that works from disk, with no network.

    Parameters
    ----------
    notebooks
        Executed notebooks by the stem of their chapter's file. Any subset will do.
    work_dir
        Its folders ``source`` and ``built`` are replaced.
    out
        Receives the site; ``index.html`` is the landing page.

    Raises
    ------
    RuntimeError
        With Sphinx's messages, if there is any warning or error.
    """
    source, built = Path(work_dir).resolve() / "source", Path(work_dir).resolve() / "built"
    for folder in (source, built):
        if folder.exists():
            shutil.rmtree(folder)
    _stage(notebooks, source)
    # In a process of its own, since Sphinx changes global state in docutils and logging.
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    command += [str(source), "--path-output", str(built), "-W", "--keep-going", "-q"]
    done = subprocess.run(
        command,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        cwd=source,
        env=os.environ | {"PYTHONUTF8": "1"},
    )
    if done.returncode:
        messages = (
            click.unstyle(done.stderr).replace(f"{source}{os.sep}", "").strip() or done.stdout
        )
        raise RuntimeError(f"The book did not build:\n{messages}")
    shutil.copytree(built / "_build" / "html", out, dirs_exist_ok=True)


def _stage(notebooks: Mapping[str, Path], source: Path) -> None:
    """Lay out the pages of ``book/``, with ``chapters/`` and ``data/`` beside them."""
    pages = {SOURCE_ROOT / "book": source, SOURCE_ROOT / "data": source / "data"}
    # Contents only: an installed copy may be read-only, and this one must be removable.
    for origin, folder in pages.items():
        for path in filter(Path.is_file, origin.rglob("*")):
            write_whole(folder / path.relative_to(origin), path.read_bytes())
    write_whole(source / "_config.yml", (SOURCE_ROOT / "_config.yml").read_bytes())
    for stem, path in notebooks.items():
        notebook = fold_display_code(nbformat.read(path, as_version=4))
        write_whole(source / "chapters" / f"{stem}.ipynb", nbformat.writes(notebook))

    contents = yaml.safe_load((SOURCE_ROOT / "_toc.yml").read_text(encoding="utf-8"))
    for part in contents["parts"]:
        part["chapters"] = [
            entry
            for entry in part["chapters"]
            if "glob" not in entry or any(source.glob(entry["glob"]))
        ]
    contents["parts"] = [part for part in contents["parts"] if part["chapters"]]
    write_whole(source / "_toc.yml", yaml.safe_dump(contents))
