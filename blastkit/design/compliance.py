"""Verdicts on measured events.

What is unknown about an event (its frequency, the class of structure, the true value behind
">100") leaves a range of readings and a range of limits. It complies if the whole of the first
lies under the whole of the second, exceeds if wholly above, and otherwise cannot be told.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from blastkit.data.reader.columns import COMPONENTS
from blastkit.design.limits import (
    CANNOT_TELL,
    COMPLIES,
    EXCEEDS,
    OPEN_END,
    OWN_LIMITS,
    USUAL_SHARE,
    VECTOR_SUM_RATIO,
    VERDICTS,
    Limit,
    Standard,
    within,
)
from blastkit.quantities import CENSORED_SUFFIX, describe

_LOWEST_MEASURED_HZ = 1
_BLASTS_PER_ALLOWANCE = round(1 / (1 - USUAL_SHARE))


def judge_events(events: pd.DataFrame, standard: Standard) -> pd.DataFrame:
    """Give each measured event a verdict: complies, exceeds or cannot tell.

    Each velocity component is judged at its own frequency, and the worst one is reported.

    Returns
    -------
    DataFrame
        On the index of ``events``: measure, measured, censored, unit, frequency_hz, limit (the
        lowest that may apply), verdict, reason and standard. A row's own limit comes first.
    """
    rows = events.reset_index(drop=True)
    types = _column(rows, "structure_type").astype(object).fillna("")
    own = _column(rows, OWN_LIMITS[standard.hazard]).fillna(0)
    groups = []
    for (structure_type, own_limit), group in rows.groupby([types.mask(own > 0, ""), own]):
        limits = standard.classes_for(structure_type)
        title = ": ".join(filter(None, [standard.title, " or ".join(c.words for c in limits)]))
        if own_limit:
            limits, title = (Limit.flat("", "", own_limit),), "The row's own limit"
        groups.append(_judge_group(group, standard.hazard, limits).assign(standard=title))
    judged = pd.concat(groups).sort_index()
    _settle_allowance(judged, rows)
    judged.insert(3, "unit", standard.unit)
    return judged.drop(columns=["allowance", "over"]).set_axis(events.index)


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    return table[name] if name in table else pd.Series(np.nan, table.index)


def _span(table: pd.DataFrame, name: str) -> tuple[pd.Series, pd.Series]:
    """The least and the most that a reading can have been."""
    values, marks = _column(table, name), _column(table, name + CENSORED_SUFFIX)
    # Just above: ">5" is over a limit of 5, and ">100" Hz past a curve that ends at 100.
    least = values.mask(marks == ">", values * (1 + 1e-6)).mask(marks == "<", 0)
    return least.fillna(0), values.mask(marks == ">").fillna(OPEN_END)


def _traces(events: pd.DataFrame, hazard: str) -> Iterator[tuple[pd.DataFrame, str, str]]:
    """The rows to judge on each measure, with the column of its frequency."""
    if hazard == "airblast":
        yield events, "aop_db", ""
        return
    only_sum = _column(events, "ppv_mm_s").isna() & _column(events, "pvs_mm_s").notna()
    for name, frequency in COMPONENTS.items():
        own = frequency if frequency in events else "frequency_hz"
        yield events[_column(events, name).notna()], name, own
    # No three components at the stated peak could add up to more than √3 times it.
    too_high = _column(events, "pvs_mm_s") > 1.02 * VECTOR_SUM_RATIO * _column(events, "ppv_mm_s")
    yield events[only_sum | too_high], "pvs_mm_s", "frequency_hz"
    whole = events.reindex(columns=list(COMPONENTS)).notna().all(axis=1)
    yield (
        events[~only_sum & (~whole | _column(events, "ppv_mm_s").notna())],
        "ppv_mm_s",
        "frequency_hz",
    )


def _judge_group(events: pd.DataFrame, hazard: str, limits: tuple[Limit, ...]) -> pd.DataFrame:
    traces = pd.concat(
        _judge_trace(rows, name, frequency, limits)
        for rows, name, frequency in _traces(events, hazard)
        if len(rows)
    )
    # A reading that the allowance may yet excuse must not hide one that it cannot.
    severity = traces["verdict"].map(VERDICTS.index) - 0.5 * traces["allowance"]
    worst = traces.iloc[np.lexsort((-(traces["measured"] / traces["limit"]).fillna(0), -severity))]
    return worst[~worst.index.duplicated()].assign(over=traces["over"].groupby(level=0).any())


def _judge_trace(
    events: pd.DataFrame, name: str, frequency: str, limits: tuple[Limit, ...]
) -> pd.DataFrame:
    axis = limits[0].axis
    position = frequency if axis == "frequency_hz" else str(axis)
    unknown = _column(events, position).isna()
    low, high = _span(events, position)
    least, most = _span(events, name)
    bounds = np.array([limit.between(low, high) for limit in limits])
    lowest, highest = bounds[:, 0].min(axis=0), bounds[:, 1].max(axis=0)
    outside = [
        np.where(
            unknown, limit.start > _LOWEST_MEASURED_HZ, (low < limit.start) | (high > limit.end)
        )
        for limit in limits
    ]
    if name == "pvs_mm_s":
        # Its largest component may have any frequency, but cannot be under 1/√3 of it.
        least = least / VECTOR_SUM_RATIO
        if axis == "frequency_hz":
            highest = np.full(len(events), max(c.between(0, OPEN_END)[1] for c in limits))
    # The strictest class may reach lower frequencies than the others, and then it decides.
    beyond = outside[0]
    under = within(most, lowest) & ~beyond
    over = ~within(least, highest)
    ceilings = [limit.ceiling for limit in limits if limit.ceiling]
    allowed = within(least, max(ceilings, default=0))
    proven = over & ~allowed & (~np.any(outside, axis=0) | unknown)
    measured = _column(events, name)
    censored = _column(events, name + CENSORED_SUFFIX).astype(object).fillna("")
    unit_words = "frequency" if axis == "frequency_hz" else "distance"
    classes = ", ".join(limit.name for limit in limits)
    cases = (
        (measured.isna(), CANNOT_TELL, "no complete reading"),
        (under, COMPLIES, ""),
        (proven & (name == "pvs_mm_s"), EXCEEDS, "the vector sum is over √3 times the limit"),
        (proven, EXCEEDS, ""),
        (beyond & ~unknown, CANNOT_TELL, "the frequency is outside the limit's curve"),
        (censored != "", CANNOT_TELL, "the instrument gave only a bound"),
        (
            unknown & bool(axis),
            CANNOT_TELL,
            f"the limit depends on a {unit_words}, which is missing",
        ),
        (name == "pvs_mm_s", CANNOT_TELL, "a vector sum over a component's limit proves no breach"),
        (len(limits) > 1, CANNOT_TELL, f"it depends on the class; state one of {classes}"),
        (True, CANNOT_TELL, "the frequency is known only as a bound"),
    )
    case = np.argmax([np.broadcast_to(test, len(events)) for test, _, _ in cases], axis=0)
    one_ceiling = ceilings[0] if len(limits) == 1 and ceilings else 0
    return pd.DataFrame(
        {
            "measure": describe(name).words,
            "measured": measured,
            "censored": censored,
            "frequency_hz": _column(events, frequency),
            "limit": np.where(beyond & ~unknown, np.nan, lowest),
            "verdict": np.array([verdict for _, verdict, _ in cases], object)[case],
            "reason": np.array([reason for _, _, reason in cases], object)[case],
            "allowance": ~under & within(most, one_ceiling),
            "over": over,
        }
    )


def _settle_allowance(judged: pd.DataFrame, events: pd.DataFrame) -> None:
    """Judge readings between a limit and its ceiling by their share of a station's blasts."""
    if not judged["allowance"].any():
        return
    station, blast = (_column(events, name).astype(object) for name in ("station_id", "blast_id"))
    tally = pd.DataFrame(
        {
            "station": station.fillna(""),
            "blast": blast.fillna(events.index.to_series()),
            "date": _column(events, "date").astype(object).fillna(""),  # numbers restart each year
            "over": judged["over"],
            "doubtful": judged["verdict"] != COMPLIES,
        }
    )
    by_blast = tally.groupby(["station", "blast", "date"], sort=False).any().assign(blasts=1)
    counts = by_blast.groupby("station").sum().loc[tally["station"]].set_axis(judged.index)
    # Unlabelled rows may pool far stations with near ones, which would thin the share out.
    labelled = station.notna() | ("station_id" not in events and blast.notna().all())
    rare = labelled & (counts["doubtful"] * _BLASTS_PER_ALLOWANCE <= counts["blasts"])
    common = counts["over"] * _BLASTS_PER_ALLOWANCE > counts["blasts"].clip(_BLASTS_PER_ALLOWANCE)
    rows = judged["allowance"] & (judged["over"] | rare)
    share = "5% of blasts may lie between the limit and its ceiling; "
    found = counts["over"].where(~rare, counts["doubtful"]).astype(str)
    tallied = share + found + " of " + counts["blasts"].astype(str) + " here are over the limit"
    unsure = np.where(labelled, ", too few to judge", "; name the stations to count them")
    judged.loc[rows, "verdict"] = np.select([rare, common], [COMPLIES, EXCEEDS], CANNOT_TELL)[rows]
    judged.loc[rows, "reason"] = tallied.where(rare | common, tallied + unsure)[rows]
