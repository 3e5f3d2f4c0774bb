"""The report: one HTML file that needs nothing else, and prints."""

import base64
import datetime as dt
from importlib.metadata import version
from typing import Any

import jinja2
import pandas as pd

from blastkit.design import clearance
from blastkit.design.assessment import Assessment
from blastkit.design.limits import COMPLIES
from blastkit.design.shot import complete_plan, hole_parts
from blastkit.design.support import group_columns
from blastkit.site.summary import equation
from blastkit.vocabulary.formatting import figures
from blastkit.vocabulary.hazards import HAZARDS, WAVES
from blastkit.vocabulary.quantities import CHARGE, describe
from blastkit.vocabulary.units import convert

_ON_SHEET = (
    *("hole_diameter_mm", "bench_height_m", "hole_depth_m", "subdrill_m", "hole_angle_deg"),
    *("burden_m", "spacing_m", "explosive_density_g_cm3", "charge_per_hole_kg", "decks"),
    *("holes_per_delay", "powder_factor_kg_m3", "holes", "total_charge_kg"),
)
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("blastkit.reports", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def report_html(assessment: Assessment, map_png: bytes) -> str:
    """The whole report. Everything that came from a user's file is escaped."""
    image = base64.b64encode(map_png).decode()
    return _rendered("report.html.j2", "Blast assessment", assessment, map_base64=image)


def sheet_html(assessment: Assessment) -> str | None:
    """The shotfirer's page. Only a plan that complies, and describes its holes, has one."""
    values = assessment.plan.values
    if assessment.verdict != COMPLIES or not assessment.clearance:
        return None
    shot = complete_plan(values)
    if (parts := hole_parts(shot)).empty or not {CHARGE, "charge_per_hole_kg"} <= {*shot.index}:
        return None
    conditions = [*assessment.conditions, *assessment.unbroken]
    own = {"parts": parts, "conditions": conditions, "on_sheet": _ON_SHEET}
    return _rendered("sheet.html.j2", "Loading sheet", assessment, **own)


def _rendered(template: str, title: str, assessment: Assessment, **own: Any) -> str:
    units, plan = assessment.system, assessment.plan

    def number(value: Any, unit: str = "") -> str:
        if pd.isna(value):
            return "–"
        return f"{value:.1f}" if unit == "dB" else figures(units.value(value, unit))

    def coordinate(value_m: float) -> str:
        return "–" if pd.isna(value_m) else f"{convert(value_m, 'm', plan.coordinate_unit):.1f}"

    # A bound just over its limit must not print as equal to it.
    def bound(row: Any) -> str:
        shown = number(row.upper, row.unit)
        tied = row.upper > row.limit and shown == number(row.limit, row.unit)
        return f"> {shown}" if tied else shown

    return _TEMPLATES.get_template(template).render(
        **own,
        title=title,
        a=assessment,
        units=units,
        number=number,
        coordinate=coordinate,
        bound=bound,
        describe=describe,
        equation=equation,
        group_columns=group_columns,
        known=pd.notna,
        planned=complete_plan(plan.values) if len(plan.values) else plan.values,
        hazards=HAZARDS,
        waves=WAVES,
        # Escaped for CSS, which prints it on every page.
        running_title="".join(
            f"\\{ord(letter):x} " for letter in plan.name[:80] or plan.source[:80]
        ),
        factors=clearance.FACTORS,
        confidence=f"{100 * assessment.confidence:g}%",
        version=version("blastkit"),
        made=dt.datetime.now().astimezone().strftime("%Y-%m-%d %H:%M UTC%z"),
    )
