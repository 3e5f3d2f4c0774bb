"""Where the book's sources are, and how outputs reach the disk."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent
_PACKED_SOURCE = _PACKAGE / "_source"

#: Holds ``book/``, ``chapters/`` and ``data/``: inside an installed wheel, or the checkout.
SOURCE_ROOT = _PACKED_SOURCE if _PACKED_SOURCE.is_dir() else _PACKAGE.parent
DATA_DIR = SOURCE_ROOT / "data"


def write_whole(path: str | Path, content: str | bytes) -> None:
    """Write a file so that an interruption leaves the earlier version, never half of one."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
