"""Give a user their own copies of the chapters, and open them in JupyterLab."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import jupytext
import nbformat

from blastkit.files import write_whole
from blastkit.notebooks.chapters import Chapter


def copy_chapters(chapters: Sequence[Chapter], folder: Path) -> list[str]:
    """Add each missing script and notebook. Returns the names of copies that differ from ours."""
    differing = []
    for chapter in chapters:
        script = folder / chapter.path.name
        twin = script.with_suffix(".ipynb")
        if not script.exists() and twin.exists():
            continue  # a fresh script would override the notebook's edits when it is opened
        if not script.exists():
            write_whole(script, chapter.path.read_bytes())
        elif script.read_bytes() != chapter.path.read_bytes():
            differing.append(script.name)
        if not twin.exists():
            write_whole(twin, nbformat.writes(jupytext.read(script)))
            # Jupytext refuses to open a notebook that is newer than its script.
            os.utime(twin, ns=(script.stat().st_atime_ns, script.stat().st_mtime_ns))
    return differing


def open_lab(folder: Path, arguments: Sequence[str]) -> None:
    """Run JupyterLab on the folder until the user quits it."""
    from jupyterlab.labapp import LabApp

    # This environment's kernel, not another "python3" that the user has registered.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    sys.argv = ["jupyter-lab", str(folder.resolve()), *arguments]
    LabApp.launch_instance()
