"""Tables go to stdout, as CSV when piped; notes go to stderr."""

import ast
import os
import re
import stat
import sys
from typing import TYPE_CHECKING

import click

from blastkit.errors import ADVICE, NOT_UNDERSTOOD
from blastkit.vocabulary.formatting import shell_word

if TYPE_CHECKING:
    import pandas as pd

#: Parameters whose option has another name.
_OPTIONS = {"columns": "column", "units": "unit", "system": "units", "data_file": "data"}
_OPTIONS |= {"hole_diameters": "hole-diameter", "prices": "price"}


def as_options(text: str, command: click.Command | None = None) -> str:
    """A message with its advice reworded from Python's parameters to a command's options."""
    params = (command or click.get_current_context().command).params
    flags = {flag for param in params for flag in param.opts}

    def reworded(match: re.Match[str]) -> str:
        name = match[1]
        try:
            value = ast.literal_eval(match[2])
        except (ValueError, SyntaxError, TypeError):
            return match[0]
        flag = "--" + _OPTIONS.get(name, name).replace("_", "-")
        if "-p" in flags and flag not in flags:
            return f"-p {name} {shell_word(','.join(map(str, _listed(value))))}"
        if value is True:
            return flag
        return " ".join(f"{flag} {shell_word(str(item))}" for item in _listed(value))

    return ADVICE.sub(reworded, text)


def _listed(value: object) -> list[object]:
    if isinstance(value, dict):
        return [f"{key}={item}" for key, item in value.items()]
    return value if isinstance(value, list) else [value]


def note(text: str) -> None:
    """Tell the user something, apart from the table, unless this command has said it."""
    said = click.get_current_context().meta.setdefault("blastkit.said", set())
    if text not in said:
        click.echo(as_options(text), err=True)
    said.add(text)


def is_at_terminal() -> bool:
    """Whether a person can be asked."""
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def ask_for_review(message: str) -> str | None:
    """At a terminal, show a list of left-overs; its code, if the user says that none matters."""
    found = re.search(rf"(?s)({NOT_UNDERSTOOD}.*)\n.*`reviewed='(\w+)'`$", message)
    if not (found and message.startswith(found[1]) and is_at_terminal()):
        return None
    click.echo(found[1], err=True)
    agreed = click.confirm("Have you read them all, and does none change the answer?", err=True)
    return found[2] if agreed else None


def print_table(table: "pd.DataFrame") -> None:
    """Print a table aligned for a terminal, or as CSV for a pipe or file."""
    from blastkit.data.writer import csv_file, to_csv

    if sys.stdout.isatty():
        click.echo(table.to_string(index=False, na_rep=""))
    elif _is_redirected_to_file():
        click.echo(csv_file(table), nl=False)
    else:
        click.echo(to_csv(table), nl=False)


def _is_redirected_to_file() -> bool:
    try:
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except OSError:  # a stream in memory
        return False
