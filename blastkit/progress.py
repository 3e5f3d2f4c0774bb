"""How running code reports: to a person who is watching, or to the command that started it."""

import os
import sys

from tqdm import tqdm

#: Set in kernels that run a chapter for publication, where nobody watches or moves a control.
HEADLESS_VARIABLE = "BLASTKIT_HEADLESS"
#: Key, in an output's metadata, of the results that a chapter records.
RESULTS_KEY = "blastkit_results"


def is_headless() -> bool:
    """Whether this process runs a chapter for a rendered page."""
    return HEADLESS_VARIABLE in os.environ


def progress_bar(total: int | None, description: str, show: bool | None = None) -> tqdm:
    """A bar on stderr that appears after a second; by default only in terminals and notebooks."""
    if show is None:
        show = not is_headless() and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    return tqdm(total=total, desc=description, disable=not show, leave=False, delay=1)
