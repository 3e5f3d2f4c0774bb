"""``blastkit assess``."""

from pathlib import Path

import click

from blastkit.cli.design_options import (
    SYNTHETIC_WARNING,
    flyrock_options,
    note_standards,
    read_throws,
    standard_option,
    system_option,
)
from blastkit.cli.options import EXISTING_FILE, OUTPUT_FOLDER, confidence_option, table_options
from blastkit.cli.output import note, print_table

_ON_SCREEN = "receiver|hazard|verdict|distance_.*|upper|limit|unit|synthetic"


@click.command("assess")
@click.argument("plan_file", metavar="PLAN", type=EXISTING_FILE)
@click.option(
    "--receivers",
    "receivers_file",
    required=True,
    type=EXISTING_FILE,
    help="The places to protect, each with a position or a distance.",
)
@click.option(
    "--model",
    "model_files",
    multiple=True,
    type=EXISTING_FILE,
    help="A model from `blastkit fit`. Repeat it for each hazard.",
)
@standard_option
@click.option(
    "--out", required=True, type=OUTPUT_FOLDER, help="The folder for the report and zones."
)
@click.option(
    "--crs",
    metavar="CODE",
    help="The coordinate system of the positions, such as EPSG:32723; by default the models'.",
)
@flyrock_options
@confidence_option
@system_option
@table_options
@click.option("--receivers-sheet", metavar="NAME", help="As --sheet, for the receivers.")
def command(
    plan_file: Path,
    receivers_file: Path,
    model_files: tuple[Path, ...],
    limit_texts: tuple[str, ...],
    out: Path,
    crs: str | None,
    throws: Path | None,
    k: float,
    confidence: float,
    system: str,
    sheet: str | None,
    columns: dict[str, str],
    stated_units: dict[str, str],
    receivers_sheet: str | None,
) -> None:
    """Judge a planned shot at each receiver, and write its report, map and zones.

    --column and --unit go to whichever file holds that quantity. The exit status is 0 if every
    check complies, and 1 if a limit may be exceeded or a verdict cannot be given.
    """
    import sys

    from blastkit.data.reader.headers import find_quantity
    from blastkit.design.assessment import assess
    from blastkit.design.inputs import RECEIVER_COLUMNS, read_plan, read_receivers
    from blastkit.design.limits import COMPLIES
    from blastkit.design.measures import UnitSystem
    from blastkit.design.standards import choose_standards
    from blastkit.site import SiteModel

    def share(of_receivers: bool) -> dict[str, dict[str, str]]:
        return {
            option: {
                name: value
                for name, value in pairs.items()
                if (find_quantity(name) in RECEIVER_COLUMNS) == of_receivers
            }
            for option, pairs in {"columns": columns, "units": stated_units}.items()
        }

    plan = read_plan(plan_file, sheet=sheet, **share(of_receivers=False))
    receivers = read_receivers(receivers_file, sheet=receivers_sheet, **share(of_receivers=True))
    assessment = assess(
        plan,
        receivers,
        [SiteModel.load(path) for path in model_files],
        choose_standards(limit_texts),
        confidence=confidence,
        crs=crs,
        k=k,
        units=UnitSystem(system),
        **read_throws(throws),
    )

    from blastkit.reports import write_outputs  # slow to import, so after every refusal

    written = write_outputs(assessment, out)
    note(f"{plan.reading_report}\n{receivers.reading_report}")
    note_standards(assessment.standards.values())
    for sentence in assessment.notes:
        note(sentence)
    table = assessment.table()
    print_table(table.filter(regex=f"^({_ON_SCREEN})$").round(2) if sys.stdout.isatty() else table)
    if assessment.synthetic:
        note(SYNTHETIC_WARNING)
    note(assessment.headline())
    if assessment.remedy:
        note(f"Redesign: {' '.join(assessment.remedy.sentences)}")
    note(f"Wrote {', '.join(path.name for path in written)} in {out}.")
    if assessment.grid is None:
        note("For GeoJSON and KML, give the plan a position and state its system with --crs.")
    click.get_current_context().exit(int(assessment.verdict != COMPLIES))
