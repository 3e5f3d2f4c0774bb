"""``blastkit check``."""

from pathlib import Path

import click

from blastkit.cli.options import EXISTING_FILE, hazard_choice, table_options
from blastkit.cli.output import print_table


@click.command("check")
@click.argument("file", type=EXISTING_FILE)
@click.option("--hazard", type=hazard_choice, help="Demand the columns that this hazard needs.")
@table_options
def command(
    file: Path,
    hazard: str | None,
    sheet: str | None,
    columns: dict[str, str],
    stated_units: dict[str, str],
) -> None:
    """Show a file as blastkit understands it.

    The table goes to stdout in canonical names and units. What each header became, and every row
    that was set aside, goes to stderr.
    """
    from blastkit.data.reader import read_table

    print_table(read_table(file, hazard, sheet=sheet, columns=columns, units=stated_units))
