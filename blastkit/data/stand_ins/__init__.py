"""Seeded generators of the synthetic tables that stand in for the papers' unpublished data.

Each module has ``generate(seed=0)``, and ``data/<module>_synthetic.csv`` holds its output.
``python -m blastkit.data.stand_ins`` writes those files again.
"""

from pathlib import Path

from blastkit.files import DATA_DIR


def stand_in_path(name: str) -> Path:
    """The bundled file that the generator of this name wrote."""
    return DATA_DIR / f"{name}_synthetic.csv"
