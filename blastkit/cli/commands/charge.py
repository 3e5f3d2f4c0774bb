"""``blastkit charge``."""

from pathlib import Path

import click

from blastkit.cli.design_options import (
    SYNTHETIC_WARNING,
    note_standards,
    standard_option,
    system_option,
)
from blastkit.cli.options import EXISTING_FILE, confidence_option
from blastkit.cli.output import note, print_table
from blastkit.errors import InputError

_USUAL_DISTANCES = (50, 100, 150, 200, 300, 400, 500, 750, 1000, 1500, 2000, 3000, 5000)


@click.command("charge")
@click.argument("model_files", metavar="[SITE.json]...", nargs=-1, type=EXISTING_FILE)
@standard_option
@click.option(
    "--distance",
    "distance_texts",
    multiple=True,
    metavar="DISTANCE",
    help="Such as 450m or 1500ft; a bare number follows --units. Repeat it for more rows.",
)
@click.option("--station", metavar="NAME", help="Use this recorded station's own bound.")
@click.option(
    "--extrapolate",
    is_flag=True,
    help="Allow more charge, or a smaller scaled distance, than any record.",
)
@click.option("--generic", is_flag=True, help="Use general rules, for a site with no records.")
@confidence_option
@system_option
def command(
    model_files: tuple[Path, ...],
    limit_texts: tuple[str, ...],
    distance_texts: tuple[str, ...],
    station: str | None,
    extrapolate: bool,
    generic: bool,
    confidence: float,
    system: str,
) -> None:
    """The largest charge per delay that meets a limit at each distance.

    The model's upper bound must meet the limit. Give a model of vibration, of airblast, or both.
    """
    from blastkit.design.charges import charge_table, generic_charge_table
    from blastkit.design.limits import HAZARD_WORDS
    from blastkit.design.measures import UnitSystem, parse_amount, split_amount
    from blastkit.design.standards import choose_standards
    from blastkit.design.support import model_notes
    from blastkit.site import SiteModel

    if generic == bool(model_files):
        raise InputError("Give a model from `blastkit fit`, or else --generic if there is none.")
    if generic and (station or extrapolate or confidence != 0.95):
        raise InputError("--station, --extrapolate and --confidence need a model, not --generic.")
    if not limit_texts:
        raise InputError("Give a limit, such as --limit 5mm/s, --limit 115dB or --limit osmre.")
    units, standards = UnitSystem(system), choose_standards(limit_texts)
    texts = distance_texts or [str(distance) for distance in _USUAL_DISTANCES]
    distances_m = [parse_amount(text, "distance_m", units.unit("m")) for text in texts]
    models = [SiteModel.load(path) for path in model_files]
    if generic:
        table = generic_charge_table(standards, distances_m, units)
        bands = {"ppv": None}
    else:
        table = charge_table(
            models,
            standards,
            distances_m,
            confidence=confidence,
            station=station,
            extrapolate=extrapolate,
            units=units,
        )
        bands = {model.hazard: model.frequency_band_hz for model in models}

    if any(model.synthetic for model in models):
        note(SYNTHETIC_WARNING)
    note_standards(standards[hazard] for hazard in bands)
    for hazard, band in bands.items():
        if standards[hazard].limits[0].axis or standards[hazard].grade != "user":
            note(
                f"Applied to {HAZARD_WORDS[hazard]}: {standards[hazard].for_plan([], band).basis}."
            )
    if any((split_amount(text) or (0, ""))[1] is None for text in distance_texts):
        note(f"Distances without a unit are in {units.unit('m')}.")
    if generic:
        note("GENERIC rules, which know nothing of this site. Monitor each shot, then fit a model.")
    else:
        place = f"station {station}" if station else "a new location"
        note(f"The bound is one-sided at {100 * confidence:g}%, for {place}.")
        note("The classical line is the site law plus 1.645σ, with no cap, for comparison only.")
        for sentence in (sentence for model in models for sentence in model_notes(model)):
            note(sentence)
        if not table["in_range"].all():
            note(
                "Where in_range is False, the charge or distance lies outside the records, and "
                "the bound is widened. `assess` passes no receiver nearer than every record."
            )
    note(f"Not checked: {', '.join(w for h, w in HAZARD_WORDS.items() if h not in bands)}.")
    print_table(table)
