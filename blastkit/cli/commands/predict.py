"""``blastkit predict``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from blastkit.cli.options import EXISTING_FILE, confidence_option, table_options
from blastkit.cli.output import note, print_table

if TYPE_CHECKING:
    import pandas as pd

    from blastkit.site import SiteModel

_MAX_LISTED = 20
_RESULTS = ["prediction", "upper", "in_range"]


@click.command("predict")
@click.argument("model", type=EXISTING_FILE)
@click.argument("plan", type=EXISTING_FILE)
@confidence_option
@click.option(
    "--units",
    type=click.Choice(["metric", "us"]),
    default="metric",
    show_default=True,
    help="The units of the output.",
)
@table_options
def command(
    model: Path,
    plan: Path,
    confidence: float,
    units: str,
    sheet: str | None,
    columns: dict[str, str],
    stated_units: dict[str, str],
) -> None:
    """Predict each row of PLAN with a site MODEL.

    Prints the plan's columns with the median (prediction), a one-sided bound (upper), and
    whether every input lies within the site's records (in_range).
    """
    from blastkit.data.reader import read_with_report
    from blastkit.design.measures import UnitSystem
    from blastkit.site import SiteModel
    from blastkit.site.features import required_inputs

    site, shown = SiteModel.load(model), UnitSystem(units)
    reading = read_with_report(
        plan,
        sheet=sheet,
        columns=columns,
        units=stated_units,
        required=required_inputs(site.hazard),
        optional=[*site.inputs, "station_id"],
        strict=True,
    )
    note(reading.report() + "\n")
    result = site.predict(reading.table, confidence, explain=True)
    table = shown.table(reading.table.drop(columns=_RESULTS, errors="ignore"))
    if site.synthetic:
        table["synthetic"] = "yes"
    table[_RESULTS[:2]] = shown.value(result[_RESULTS[:2]], site.unit)
    table["in_range"] = result["in_range"]
    print_table(table)
    note(
        f"prediction is the median, and upper the {100 * confidence:g}% bound, of "
        f"{site.subject} in {shown.unit(site.unit)}."
    )
    for line in _remarks(site, reading.table, result, confidence):
        note(line)


def _remarks(
    site: "SiteModel", plan: "pd.DataFrame", result: "pd.DataFrame", confidence: float
) -> list[str]:
    from blastkit.data.reader.reading import row_list

    def rows(index: "pd.Index") -> str:
        return row_list(index).capitalize() if len(index) <= 200 else f"{len(index):,} rows"

    remarks = ["The model was fitted on SYNTHETIC data."] if site.synthetic else []
    remarks += site.notes
    if site.readings * (1 - confidence) < 1:
        remarks.append(f"{site.readings:,} readings are too few to test so high a confidence.")
    if site.stations:
        for basis, group in result.groupby("basis"):
            remarks.append(f"{rows(group.index)}: the bound for a {basis}.")
    if "station_id" in plan:
        named = plan["station_id"][result["basis"] == "new location"].dropna().unique()
        if len(named):
            listed = ", ".join(map(repr, named[:_MAX_LISTED]))
            remarks.append(f"Not recorded, or not where the records place them: {listed}.")
    for words, group in list(result[result["lacking"] != ""].groupby("lacking"))[:_MAX_LISTED]:
        remarks.append(f"{rows(group.index)}: the bound is wider for want of {words}.")
    outside = result["outside"][~result["in_range"]]
    remarks += [
        f"Row {row} is out of range: {why}." for row, why in outside.head(_MAX_LISTED).items()
    ]
    if len(outside) > _MAX_LISTED:
        remarks.append(f"{len(outside) - _MAX_LISTED:,} more rows are out of range.")
    return remarks
