"""``blastkit run``."""

from pathlib import Path

import click

from blastkit.cli.options import EXISTING_FILE, OUTPUT_FOLDER, profile_option, table_options
from blastkit.cli.output import note, print_table


@click.command("run")
@click.argument("chapter")
@click.option("--data", type=EXISTING_FILE, help="Your CSV or Excel file.")
@table_options
@profile_option
@click.option(
    "-p",
    "--parameter",
    "typed",
    nargs=2,
    multiple=True,
    metavar="NAME VALUE",
    help="Set a value in the chapter's parameters cell.",
)
@click.option("--out", type=OUTPUT_FOLDER, required=True, help="Folder for the results.")
def command(
    chapter: str,
    data: Path | None,
    sheet: str | None,
    columns: dict[str, str],
    stated_units: dict[str, str],
    profile: str,
    typed: tuple[tuple[str, str], ...],
    out: Path,
) -> None:
    """Run one chapter, on your own file if you give one.

    Writes CHAPTER.ipynb, a self-contained CHAPTER.html and results.json, and prints the scores.
    The chapters are flyrock_cv, flyrock_trees, ppv_knn, airblast_equations, rc_columns,
    optimizers, field_trials and blast_design.
    """
    from blastkit.notebooks.chapters import find_chapter
    from blastkit.notebooks.run import run_chapter

    found = find_chapter(chapter)
    parameters = found.parameters(profile, dict(typed))
    given = {"data_file": data, "sheet": sheet, "columns": columns, "units": stated_units}
    parameters |= {name: value for name, value in given.items() if value}
    for name, value in parameters.items():
        if name.endswith("_file") and value:  # the chapter runs in a folder of its own
            parameters[name] = str(Path(value).expanduser().resolve())
    results = run_chapter(found, parameters, out)

    import pandas as pd

    scores = pd.DataFrame(results["scores"])
    scores = scores[list(dict.fromkeys(["model", "split", "metric", "value", *scores]))]
    if results["data"]["synthetic"]:
        note("These scores come from synthetic data.")
        scores["synthetic"] = "yes"
    elif report := results["data"].get("reading"):
        note(report)
    print_table(scores)
    note(f"Open {out / f'{found.name}.html'}")
