"""The compliance chart and the map of a planned shot."""

import io
from collections.abc import Callable
from itertools import cycle
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from blastkit.design.limits import CANNOT_TELL, COMPLIES, EXCEEDS, Limit, Standard
from blastkit.design.measures import METRIC, UnitSystem
from blastkit.plots.theme import COLOURS, WIDTH_IN, use_theme
from blastkit.site.features import STATION_POSITION

if TYPE_CHECKING:
    from blastkit.design.assessment import Assessment

#: Shape differs as well as colour, for black-and-white print.
VERDICT_STYLES: dict[str, dict[str, Any]] = {
    COMPLIES: {"color": COLOURS[2], "marker": "o"},
    CANNOT_TELL: {"color": COLOURS[4], "marker": "D"},
    EXCEEDS: {"color": COLOURS[1], "marker": "X"},
}
HAZARD_COLOURS = {"flyrock": COLOURS[1], "ppv": COLOURS[0], "airblast": COLOURS[3]}
_DASHES = ("-", "--", ":")
_MAX_LABELS = 40


def themed_image(draw: Callable[[], Figure], image_format: str = "png") -> bytes:
    """A figure as the bytes of a file, leaving Matplotlib's settings as they were."""
    image = io.BytesIO()
    with mpl.rc_context():
        use_theme()
        draw().savefig(image, format=image_format, dpi=170)
    return image.getvalue()


def compliance_chart(
    judged: pd.DataFrame, standard: Standard, units: UnitSystem = METRIC, synthetic: bool = False
) -> Figure:
    """PPV against frequency for the result of ``judge_events``, under the standard's curves."""
    figure = Figure(figsize=(WIDTH_IN, 4.4), layout="constrained")
    axes = figure.subplots()
    frequency_hz = judged["frequency_hz"]
    low_hz, high_hz = np.fmin(frequency_hz.min(), 1), np.fmax(frequency_hz.max(), 100)
    applied = " ".join(judged["standard"].unique())
    shown = [limit for limit in standard.limits if limit.words in applied]
    for limit, dashes in zip(reversed(shown), cycle(_DASHES)):
        _draw_limit(axes, limit, low_hz, high_hz, units, dashes)
    margin_hz = low_hz / 1.6
    if (frequency_hz.isna() & judged["measured"].notna()).any():
        axes.axvspan(margin_hz / 1.15, margin_hz * 1.15, color="0.92", label="no frequency given")
    for verdict, style in VERDICT_STYLES.items():
        rows = judged[judged["verdict"] == verdict]
        velocity = units.value(rows["measured"], "mm/s")
        at_hz = rows["frequency_hz"].fillna(margin_hz)
        axes.scatter(at_hz, velocity, s=20, lw=0, label=f"{verdict} ({len(rows):,})", **style)
    axes.set(xscale="log", yscale="log", xlabel="Frequency (Hz)")
    axes.set_ylabel(f"Peak particle velocity ({units.unit('mm/s')})")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.set_title(standard.title + (" (synthetic data)" if synthetic else ""), parse_math=False)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _draw_limit(
    axes: Axes, limit: Limit, low_hz: float, high_hz: float, units: UnitSystem, dashes: str
) -> None:
    style: dict[str, Any] = {"color": "0.2", "linestyle": dashes, "linewidth": 1.2}
    if limit.axis == "frequency_hz":
        corners_hz = np.clip([hz for hz, _ in limit.points], low_hz, high_hz)
        hz = np.union1d(np.geomspace(low_hz, high_hz, 200), corners_hz)
        axes.plot(hz, units.value(limit.at(hz), "mm/s"), label=limit.words or "limit", **style)
        return
    levels = units.value(np.unique([value for _, value in limit.points]), "mm/s")
    axes.hlines(levels, low_hz, high_hz, label=limit.words or "limit", **style)


def zone_map(assessment: "Assessment") -> Figure:
    """The shot, its zones and contours, and each receiver's number and worst verdict."""
    import shapely

    from blastkit.design.geometry import zone_around

    units, plan = assessment.units, assessment.plan
    shot = shapely.Point(0, 0) if assessment.shot is None else assessment.shot
    axis_unit = units.unit("m") if assessment.shot is None else plan.coordinate_unit
    scale = UnitSystem("us" if axis_unit == "ft" else "metric").value(1.0, "m")

    def outline(shape: Any) -> np.ndarray:
        return scale * shapely.get_coordinates(shape).T

    figure = Figure(figsize=(WIDTH_IN, 7), layout="constrained")
    axes = figure.subplots()
    for hazard, zones in assessment.zones.groupby("hazard", sort=False):
        for zone, dashes in zip(zones.itertuples(), _DASHES, strict=False):
            edge = outline(zone_around(shot, zone.radius_m).exterior)
            name = f"{zone.zone}: {units.text(zone.radius_m, 'm')}" + " *" * bool(zone.doubt)
            axes.plot(*edge, dashes, color=HAZARD_COLOURS[hazard], linewidth=1.4, label=name)
            if hazard == "flyrock":
                axes.fill(*edge, color=HAZARD_COLOURS[hazard], alpha=0.1, linewidth=0)
    axes.fill(*outline(shot), color="black")
    axes.plot(*outline(shot), "k-", marker="*" * (shot.geom_type == "Point"), label="Shot")

    receivers = assessment.receivers.table
    places = receivers[list(STATION_POSITION)] * (np.nan if assessment.shot is None else scale)
    unplaced = receivers[places.isna().any(axis=1)]
    for number, receiver in unplaced.iterrows():
        ring = zone_around(shot, receiver["distance_m"]).exterior
        turn = np.radians(np.nan_to_num(receiver["bearing_deg"], nan=137.5 * number))
        far_off = np.add(shot.centroid.coords[0], 1e7 * np.array([np.sin(turn), np.cos(turn)]))
        places.loc[number] = outline(shapely.shortest_line(ring, shapely.Point(far_off)))[:, 0]
        if np.isnan(receiver["bearing_deg"]) and len(unplaced) <= _MAX_LABELS:
            axes.plot(*outline(ring), color="0.75", linewidth=0.5, zorder=0)
    if unplaced["bearing_deg"].isna().any():
        axes.plot([], [], color="0.75", linewidth=0.5, label="Hollow: anywhere at this distance")
    worst = assessment.worst_by_receiver
    for verdict, style in VERDICT_STYLES.items():
        if len(rows := places.loc[worst.index[worst == verdict]]):
            east, north = rows.to_numpy().T
            axes.scatter(east, north, s=45, zorder=3, label=f"Receiver: {verdict}", **style)
    anywhere = places.loc[unplaced.index[unplaced["bearing_deg"].isna()]].to_numpy()
    axes.scatter(anywhere[:, 0], anywhere[:, 1], s=12, color="white", zorder=4)
    labelled = places.index if len(places) <= _MAX_LABELS else assessment.governing.index.unique()
    for number in labelled:
        at = tuple(places.loc[number])
        axes.annotate(str(number), at, (5, 4), textcoords="offset points", weight="bold")

    origin = " from the shot" if assessment.shot is None else ""
    axes.set(xlabel=f"Easting{origin} ({axis_unit})", ylabel=f"Northing{origin} ({axis_unit})")
    axes.set_aspect("equal", adjustable="datalim")
    axes.ticklabel_format(style="plain", useOffset=False)
    axes.locator_params(nbins=6, prune="both")
    axes.grid(color="0.93")
    axes.set_axisbelow(True)
    arrow = {"arrowstyle": "-|>", "color": "black"}
    axes.annotate("N", (0.96, 0.98), (0.96, 0.9), "axes fraction", arrowprops=arrow, ha="center")
    title = [assessment.grid.title if assessment.grid else "No coordinate system stated"]
    title += ["SYNTHETIC DATA: not for a real blast"] * assessment.synthetic
    title += ["* beyond the records: may be too small"] * bool(any(assessment.zones["doubt"]))
    axes.set_title("\n".join(title), parse_math=False)
    figure.legend(loc="outside lower center", ncols=2)
    return figure
