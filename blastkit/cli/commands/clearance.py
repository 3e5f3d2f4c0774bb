"""``blastkit clearance``."""

from pathlib import Path

import click

from blastkit.cli.design_options import (
    SYNTHETIC_WARNING,
    flyrock_options,
    read_throws,
    system_option,
)
from blastkit.cli.options import EXISTING_FILE, confidence_option, table_options
from blastkit.cli.output import note, print_table
from blastkit.errors import InputError


@click.command("clearance")
@click.argument("plan_file", metavar="PLAN", type=EXISTING_FILE)
@click.option("--model", "model_file", type=EXISTING_FILE, help="The site's flyrock model.")
@flyrock_options
@confidence_option
@system_option
@table_options
def command(
    plan_file: Path,
    model_file: Path | None,
    throws: Path | None,
    k: float,
    confidence: float,
    system: str,
    sheet: str | None,
    columns: dict[str, str],
    stated_units: dict[str, str],
) -> None:
    """The distance to clear for flyrock, for people and for equipment.

    Each law, the site's bound and its longest throw stand side by side; the last row is the
    largest of them. The exit status is 1 if the plan lies beyond the site's records.
    """
    from blastkit.design.clearance import FlyrockSite
    from blastkit.design.inputs import read_plan
    from blastkit.design.measures import UnitSystem
    from blastkit.design.support import model_notes
    from blastkit.site import SiteModel

    units = UnitSystem(system)
    plan = read_plan(plan_file, sheet=sheet, columns=columns, units=stated_units)
    note(plan.reading_report)
    model = SiteModel.load(model_file) if model_file else None
    site = FlyrockSite(model, confidence=confidence, k=k, **read_throws(throws))
    clearance = site.clearance(plan.values, units)
    if clearance.lacking:
        raise InputError(f"{plan.source}: {clearance.lacking}.")
    table = clearance.table.copy()
    table.loc[len(table), ["method", "people_m", "equipment_m"]] = (
        "Clearance",
        clearance.people_m,
        clearance.equipment_m,
    )
    if site.synthetic:
        note(SYNTHETIC_WARNING)
        table["synthetic"] = "yes"
    for sentence in (*(model_notes(model) if model else ()), *clearance.notes):
        note(sentence)
    note(
        f"Clear {units.text(clearance.people_m, 'm')} for people and "
        f"{units.text(clearance.equipment_m, 'm')} for equipment, from the nearest hole. "
        f"Governed by: {clearance.governed_by}."
    )
    if clearance.doubt:
        note(f"These may be too short: {clearance.doubt}.")
    print_table(units.table(table).round(2))
    click.get_current_context().exit(int(bool(clearance.doubt)))
