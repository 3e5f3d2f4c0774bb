"""``blastkit comply``."""

from functools import partial
from pathlib import Path

import click

from blastkit.cli.design_options import (
    SYNTHETIC_WARNING,
    note_standards,
    standard_option,
    system_option,
)
from blastkit.cli.options import EXISTING_FILE, table_options
from blastkit.cli.output import note, print_table
from blastkit.errors import InputError

_IMAGE_FORMATS = ("png", "svg", "pdf")


@click.command("comply")
@click.argument("file", type=EXISTING_FILE)
@standard_option
@click.option(
    "--chart",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw PPV against frequency in this PNG, SVG or PDF file.",
)
@system_option
@table_options
def command(
    file: Path,
    limit_texts: tuple[str, ...],
    chart: Path | None,
    system: str,
    sheet: str | None,
    columns: dict[str, str],
    stated_units: dict[str, str],
) -> None:
    """Judge measured events against a limit: complies, exceeds or cannot tell.

    The exit status is 0 only if every event complies, and otherwise 1.
    """
    import pandas as pd

    from blastkit.design.compliance import judge_events
    from blastkit.design.events import read_events
    from blastkit.design.limits import COMPLIES, HAZARD_WORDS, VERDICTS
    from blastkit.design.measures import UnitSystem
    from blastkit.design.standards import choose_standards, standard_names

    if not limit_texts:
        raise InputError(f"Give --standard: an amount, a curve's file, or {standard_names()}.")
    if chart and chart.suffix[1:].lower() not in _IMAGE_FORMATS:
        raise InputError("The chart's name must end in .png, .svg or .pdf.")
    units, offered = UnitSystem(system), choose_standards(limit_texts)
    events = read_events(file, offered, sheet=sheet, columns=columns, units=stated_units)
    if chart and "ppv" not in events.standards:
        raise InputError("The chart is of ground vibration, which is not being judged.")
    note(events.report)
    if events.synthetic:
        note(SYNTHETIC_WARNING)
    note_standards(events.standards.values())

    tables = []
    for hazard, standard in events.standards.items():
        judged = judge_events(events.table, standard)
        if chart and hazard == "ppv":
            from blastkit.files import write_whole
            from blastkit.plots.design import compliance_chart, themed_image

            draw = partial(compliance_chart, judged, standard, units, events.synthetic)
            write_whole(chart, themed_image(draw, chart.suffix[1:].lower()))
        counts = ", ".join(f"{v} {(judged['verdict'] == v).sum():,}" for v in VERDICTS)
        note(f"{HAZARD_WORDS[hazard].capitalize()}: {counts}.")
        labels = events.table.filter(["date", "blast_id", "station_id", "receiver"])
        tables.append(labels.assign(hazard=hazard).join(judged))
    for hazard in offered.keys() - events.standards.keys():
        note(f"Not judged: {HAZARD_WORDS[hazard]}, for which no column was recognised.")
    if not chart and "ppv" in events.standards:
        note("Add --chart FILE.png to draw PPV against frequency.")
    table = pd.concat(tables).sort_index(kind="stable").rename_axis("row").reset_index()
    table = units.rows(table, ["measured", "limit"]).round(6)
    print_table(table.assign(synthetic="yes") if events.synthetic else table)
    click.get_current_context().exit(int((table["verdict"] != COMPLIES).any()))
