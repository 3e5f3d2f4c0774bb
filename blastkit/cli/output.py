"""Tables go to stdout, as CSV when piped; notes go to stderr."""

import sys
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd


def note(text: str) -> None:
    """Tell the user something, apart from the table."""
    click.echo(text, err=True)


def print_table(table: "pd.DataFrame") -> None:
    """Print a table aligned for a terminal, or as CSV for a pipe or file."""
    from blastkit.data.writer import to_csv

    if sys.stdout.isatty():
        click.echo(table.to_string(index=False, na_rep=""))
    else:
        click.echo(to_csv(table), nl=False)
