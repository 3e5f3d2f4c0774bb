"""An IPython kernel that lists the bundled tables it opens, so the book knows what to rerun."""

import os
import sys
from pathlib import Path
from typing import Any

from blastkit.files import DATA_DIR

OPENED_LIST_VARIABLE = "BLASTKIT_OPENED_LIST"


def _note_bundled_tables(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and str(arguments[0]).startswith(str(DATA_DIR) + os.sep):
        with Path(os.environ[OPENED_LIST_VARIABLE]).open("a", encoding="utf-8") as opened:
            print(Path(arguments[0]).relative_to(DATA_DIR).as_posix(), file=opened)


if __name__ == "__main__":
    from ipykernel.kernelapp import launch_new_instance

    sys.addaudithook(_note_bundled_tables)
    launch_new_instance()
