"""Options and notes shared by the commands that apply limits and clearances."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blastkit.cli.options import EXISTING_FILE
from blastkit.cli.output import note

if TYPE_CHECKING:
    from blastkit.design.limits import Standard

SYNTHETIC_WARNING = "SYNTHETIC DATA: these results rest on made-up records, not on a real site."

standard_option = click.option(
    "--standard",
    "--limit",
    "limit_texts",
    multiple=True,
    metavar="LIMIT",
    help="An amount (5mm/s, 115dB), the file of your own curve, or osmre, usbm, din4150, bs7385, "
    "as2187 or dgms, perhaps with a class (din4150:dwelling). One per hazard.",
)
system_option = click.option(
    "--units",
    "system",
    type=click.Choice(["metric", "us"], case_sensitive=False),
    default="metric",
    show_default=True,
    help="The units of the output.",
)


def flyrock_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --throws and --k."""
    throws = click.option(
        "--throws",
        type=EXISTING_FILE,
        help="A table of recorded throws, for a site with too few to fit a flyrock model.",
    )
    k = click.option(
        "--k",
        type=float,
        default=27.0,
        show_default=True,
        help="Richards and Moore's site constant: 27 in hard rock, 13.5 in soft.",
    )
    return throws(k(command))


def note_standards(standards: Iterable["Standard"]) -> None:
    """Name each limit's source and grade."""
    from blastkit.design.limits import HAZARD_WORDS

    for standard in standards:
        origin = (
            "" if standard.grade == "user" else f" ({standard.source}; {standard.grade} source)"
        )
        note(f"Limit for {HAZARD_WORDS[standard.hazard]}: {standard.title}{origin}.")


def read_throws(path: Path | None) -> dict[str, Any]:
    """The arguments that give a flyrock site its table of throws."""
    from blastkit.design.inputs import read_throws

    if path is None:
        return {}
    reading = read_throws(path)
    note(reading.report())
    return {"records": reading.table, "source": reading.source}
