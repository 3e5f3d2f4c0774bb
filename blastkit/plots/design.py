"""The compliance chart, and the styles and files of the blast design's figures."""

import io
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from blastkit.design.limits import CANNOT_TELL, COMPLIES, EXCEEDS, OPEN_END, Limit
from blastkit.design.standards import Limits, site_standards
from blastkit.errors import InputError
from blastkit.plots.theme import COLOURS, WIDTH_IN, fit_texts, plain_ticks, use_theme
from blastkit.plumbing.files import write_whole
from blastkit.vocabulary.amounts import UnitSystem
from blastkit.vocabulary.hazards import AIRBLAST, FLYROCK, PPV

#: Shape differs as well as colour, for black-and-white print.
VERDICT_STYLES: dict[str, dict[str, Any]] = {
    COMPLIES: {"color": COLOURS[2], "marker": "o"},
    CANNOT_TELL: {"color": COLOURS[4], "marker": "D"},
    EXCEEDS: {"color": COLOURS[1], "marker": "X"},
}
UNJUDGED_STYLE: dict[str, Any] = {"color": "#555555", "marker": "s"}
HAZARD_COLOURS = {FLYROCK.name: COLOURS[1], PPV.name: COLOURS[0], AIRBLAST.name: COLOURS[3]}
DASHES = ("-", "--", ":")
_CREATOR = "Drawn by blastkit"


def themed_image(draw: Callable[[], Figure], image_format: str = "png") -> bytes:
    """A figure as the bytes of a file, leaving Matplotlib's settings as they were."""
    image = io.BytesIO()
    with mpl.rc_context():
        use_theme()
        fit_texts(figure := draw())
        figure.savefig(image, format=image_format, dpi=170, metadata={"Creator": _CREATOR})
    return image.getvalue()


def save_image(draw: Callable[[], Figure], path: Path) -> None:
    """Write a figure as PNG, SVG or PDF. Only an image that blastkit drew is ever replaced."""
    if (image_format := path.suffix[1:].lower()) not in ("png", "svg", "pdf"):
        raise InputError("The chart's name must end in .png, .svg or .pdf.")
    if path.exists() and path.stat().st_size and _CREATOR.encode() not in path.read_bytes():
        raise InputError(f"{path} exists, and blastkit did not draw it. Choose another name.")
    write_whole(path, themed_image(draw, image_format))


def compliance_chart(verdicts: pd.DataFrame, standards: Limits | None) -> Figure:
    """PPV against frequency, under the limit's curves.

    Parameters
    ----------
    verdicts, standards
        The result of :func:`blastkit.comply`, and the limits that it was given.
    """
    judged = verdicts[verdicts["unit"] != AIRBLAST.unit]
    if judged.empty or not (standard := site_standards(standards).get(PPV.name)):
        raise InputError("The chart is of ground vibration, which is not being judged.")
    synthetic = "synthetic" in verdicts
    system = UnitSystem("metric" if judged["unit"].iloc[0] == PPV.unit else "us")
    figure = Figure(figsize=(WIDTH_IN, 4.4), layout="constrained")
    axes = figure.subplots()
    frequency_hz = judged["frequency_hz"]
    low_hz, high_hz = np.fmin(frequency_hz.min(), 1), np.fmax(frequency_hz.max(), 100)
    applied = " ".join(judged["standard"].unique())
    shown = [limit for limit in reversed(standard.limits) if limit.words in applied]
    lines = (line for limit in shown for line in _lines(limit, low_hz, high_hz, system))
    for (words, hz, mm_s), dashes in zip(lines, cycle(DASHES)):
        label = f"Limit: {words}".removesuffix(": ")
        axes.plot(hz, system.value(mm_s, "mm/s"), dashes, color="0.2", lw=1.2, label=label)
    margin_hz = low_hz / 1.6
    if (frequency_hz.isna() & judged["measured"].notna()).any():
        axes.axvspan(margin_hz / 1.15, margin_hz * 1.15, color="0.92", label="no frequency given")
    for verdict, style in VERDICT_STYLES.items():
        if len(rows := judged[judged["verdict"] == verdict].dropna(subset="measured")):
            points = rows["frequency_hz"].fillna(margin_hz), rows["measured"]
            size = 50 if verdict == EXCEEDS else 20
            axes.scatter(*points, size, lw=0, label=f"{verdict} ({len(rows):,})", **style)
    if unplotted := judged["measured"].isna().sum():
        axes.plot([], [], " ", label=f"no reading to draw ({unplotted:,})")
    axes.set(xscale="log", yscale="log", xlabel="Frequency (Hz)")
    axes.set_ylabel(f"Peak particle velocity ({system.unit('mm/s')})")
    plain_ticks(axes)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.set_title(standard.title + (" (synthetic data)" if synthetic else ""), parse_math=False)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _lines(limit: Limit, low_hz: float, high_hz: float, system: UnitSystem) -> Iterator[tuple]:
    """The name, frequencies and levels of a limit's curve, or of each of its bands of distance."""
    if limit.axis == "frequency_hz":
        corners_hz = np.clip([hz for hz, _ in limit.points], low_hz, high_hz)
        hz = np.union1d(np.geomspace(low_hz, high_hz, 200), corners_hz)
        yield limit.words, hz, limit.at(hz)
        return
    for (near_m, mm_s), (far_m, _) in zip(limit.points[::2], limit.points[1::2], strict=True):
        band = f"to {system.text(far_m, 'm')}" if far_m < OPEN_END else "and beyond"
        words = f"{system.text(round(near_m, 3), 'm')} {band}" if limit.axis else limit.words
        yield words, [low_hz, high_hz], np.full(2, mm_s)
