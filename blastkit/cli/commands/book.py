"""``blastkit book``."""

from pathlib import Path

import click

from blastkit.cli.options import OUTPUT_FOLDER, profile_option
from blastkit.cli.output import note


@click.command("book")
@profile_option
@click.option(
    "--out",
    type=OUTPUT_FOLDER,
    default="_build/html",
    show_default=True,
    help="Folder for the site.",
)
def command(profile: str, out: Path) -> None:
    """Execute the chapters and build the book.

    A chapter runs again only if its source, parameters or data, or the package's code, changed.
    A failed cell or a Sphinx warning fails the build and leaves the earlier site as it was.
    """
    from blastkit.notebooks.book import build_book
    from blastkit.notebooks.chapters import all_chapters

    build_book(all_chapters(), profile, out, note)
    note(f"Open {out / 'index.html'}")
