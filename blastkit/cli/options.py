"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from blastkit.quantities import HAZARDS

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FOLDER = click.Path(file_okay=False, path_type=Path)


def _pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value):
            raise click.BadParameter(f"{text!r} should have the form {option.metavar}.")
        if pairs.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is given twice.")
    return pairs


def table_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --sheet, --column and --unit, as ``sheet``, ``columns`` and ``stated_units``."""
    options = (
        click.option("--sheet", metavar="NAME", help="The sheet of a workbook that has several."),
        click.option(
            "--column",
            "columns",
            multiple=True,
            metavar="QUANTITY=HEADER",
            callback=_pairs,
            help="Read a quantity from this header or column letter; QUANTITY=none leaves it out.",
        ),
        click.option(
            "--unit",
            "stated_units",
            multiple=True,
            metavar="QUANTITY=UNIT",
            callback=_pairs,
            help="The unit of a column whose header omits it or has it wrong.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


hazard_choice = click.Choice(HAZARDS, case_sensitive=False)
confidence_option = click.option(
    "--confidence",
    type=click.FloatRange(0.5, 1, max_open=True),
    default=0.95,
    show_default=True,
    help="The share of readings that the upper bound should cover.",
)
profile_option = click.option(
    "--profile",
    type=click.Choice(["quick", "full", "paper"]),
    default="full",
    show_default=True,
    help="Search budgets: quick is for tests, paper may take hours.",
)
