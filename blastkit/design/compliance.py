"""Verdicts on measured events.

What is unknown about an event (its frequency, the class of structure, the true value behind
">100") leaves a range of readings and a range of limits. It complies if the whole of the first
lies under the whole of the second, exceeds if wholly above, and otherwise cannot be told.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from blastkit.data.events import Events, read_events
from blastkit.data.project import load_project
from blastkit.data.reader import Source
from blastkit.data.reader.waves import ROUNDING, VECTOR_SUM_RATIO
from blastkit.design.allowance import settle_allowance
from blastkit.design.borrowed import of_like_stations, of_other_rows
from blastkit.design.limits import (
    CANNOT_TELL,
    COMPLIES,
    EXCEEDS,
    NOT_APPLICABLE,
    OPEN_END,
    VERDICTS,
    Limit,
    Standard,
    within,
)
from blastkit.design.standards import (
    Limits,
    choose_standards,
    limits_of_row,
    site_standards,
    standard_names,
)
from blastkit.errors import InputError
from blastkit.vocabulary.amounts import UnitSystem
from blastkit.vocabulary.hazards import PPV, WAVES
from blastkit.vocabulary.quantities import CENSORED_SUFFIX, COMPONENTS, FREQUENCIES, describe

_LOWEST_MEASURED_HZ = 1
_LABELS = ["file", "date", "time", "blast_id", "station_id", "receiver"]


def comply(
    events: Source,
    standards: Limits | None = None,
    *,
    vector_sum: bool | None = None,
    system: str | UnitSystem | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Give each measured event a verdict for each hazard: complies, exceeds or cannot tell.

    Parameters
    ----------
    events
        A file or DataFrame of readings, a seismograph's export, or a folder of exports.
    standards
        One limit or several, such as "din4150:dwelling" or ["5mm/s", "115dB"]. By default the
        project's permit. A row's or a station's own limit comes first, and is always judged.
    vector_sum
        Apply the vibration limit to the vector sum, as some permits do, and not to each component.
    system
        "metric" or "us", for the readings and limits that are returned.
    options
        How to read the file, as for :func:`blastkit.read_table`.

    Returns
    -------
    DataFrame
        A row per event and hazard: its row in the file, its labels, the columns of
        :func:`judge_events`, and any comments. ``attrs["notes"]`` says how the file was read,
        and ``attrs["review"]`` quotes any left-overs that keep events from complying.

    Examples
    --------
    >>> comply(pd.DataFrame({"PPV (in/s)": [0.1, 0.3, "OVER"]}), "5mm/s")["verdict"].tolist()
    ['complies', 'exceeds', 'cannot tell']
    """
    project, offered = load_project(), site_standards(standards)
    shown = UnitSystem.chosen(system or project.units, options)
    read, judged = judge_record(events, offered, vector_sum, **options)
    labels, comments = read.table.filter(_LABELS), read.table.filter(["comments"])
    table = labels.loc[judged.index].reset_index(drop=True)
    parts = [
        table,
        judged.reset_index(drop=True),
        comments.loc[judged.index].reset_index(drop=True),
    ]
    table = pd.concat(parts, axis=1)
    table.insert(0, "row", judged.index.astype(int))
    table = shown.rows(table, ["measured", "limit"]).round(6)
    table = table.assign(synthetic="yes") if read.reading.synthetic else table
    table.attrs["review"] = read.review.message()
    table.attrs["notes"] = [
        read.reading.report(leftovers=False),
        *project.credit,
        *read.review.notes(),
        *(
            standard.credit
            if hazard in read.used
            else f"Not judged: {WAVES[hazard].words}, for which no column was recognised."
            for hazard, standard in offered.items()
        ),
        *filter(None, [table.attrs["review"]]),
    ]
    return table


def judge_record(
    source: Source, standards: Mapping[str, Standard], vector_sum: bool | None, **options: Any
) -> tuple[Events, pd.DataFrame]:
    """A file's events, and on their index a verdict for each hazard, in mm/s or dB."""
    if not standards:
        raise InputError(f"Give a limit: an amount, a curve's file, or {standard_names()}.")
    if vector_sum and PPV.name not in standards:
        raise InputError("Only ground vibration has a vector sum, and it has no limit here.")
    on_sum = load_project().vector_sum if vector_sum is None else vector_sum
    used = {hazard: _bearing_on(standard) for hazard, standard in standards.items()}
    asked = [hazard for hazard, standard in standards.items() if not standard.incidental]
    events = read_events(source, used, asked, _hazards_of, **options)
    tables = [_judge(events, hazard, standards.get(hazard), on_sum) for hazard in events.used]
    return events, pd.concat(tables).sort_index(kind="stable")


def _hazards_of(own_limits: str) -> list[str]:
    return [hazard for text in own_limits.split("|") for hazard in choose_standards(text)]


def _bearing_on(standard: Standard) -> list[str]:
    """The quantities that a verdict under a standard can depend on."""
    names = [*WAVES[standard.hazard].measures, "structure_type"]
    if standard.axis:
        names += FREQUENCIES if standard.axis == "frequency_hz" else [standard.axis]
    if any(limit.ceiling for limit in standard.limits):
        names += ["station_id", "blast_id", "date"]
    return names


def judge_events(
    events: Source, standard: Standard | str, vector_sum: bool = False, reviewed: str | None = None
) -> pd.DataFrame:
    """The verdicts of :func:`blastkit.comply` against one standard, in mm/s or dB.

    Each velocity component is judged at its own frequency, and the worst one is reported.

    Parameters
    ----------
    events, vector_sum, reviewed
        As for :func:`blastkit.comply`.
    standard
        One of the standards that :func:`choose_standards` returns, or a text for one.

    Returns
    -------
    DataFrame
        On the index of ``events``, then any rows that the reader set aside: measure, measured,
        censored, unit, frequency_hz, limit (the lowest that may apply), verdict, reason and
        standard. A row's own limit comes first.
    """
    chosen = next(iter(choose_standards(standard).values()))
    judged = judge_record(events, {chosen.hazard: chosen}, vector_sum, reviewed=reviewed)[1]
    judged = judged[judged.pop("hazard") == chosen.hazard]
    if isinstance(events, pd.DataFrame) and len(judged) >= len(events):
        lost = judged.index[len(events) :]
        return judged.set_axis(events.index.append(lost) if len(lost) else events.index)
    return judged


def _judge(events: Events, hazard: str, general: Standard | None, vector_sum: bool) -> pd.DataFrame:
    rows = events.table.reset_index(drop=True)
    terms = rows.reindex(columns=["structure_type", "own_limits", WAVES[hazard].limit])
    groups = [
        found
        for _, group in rows.groupby(terms.groupby(list(terms), dropna=False).ngroup())
        for found in _under_terms(group, terms.loc[group.index[0]], hazard, general, vector_sum)
    ]
    for maybe in (*of_like_stations(rows, unnamed_too=True), *of_other_rows(rows, hazard)):
        for found in _under_terms(rows.loc[maybe.rows], maybe.terms, hazard, general, vector_sum):
            fails = found[found["verdict"].isin([EXCEEDS, CANNOT_TELL])]
            groups.append(
                fails.assign(verdict=CANNOT_TELL, reason=maybe.why, allowance=False, over=False)
            )
    judged = _worst(pd.concat(groups)).sort_index()

    doubts = events.doubts(hazard).reset_index(drop=True)[judged.index]
    unproven = doubts.notna() & ~judged["verdict"].isin([EXCEEDS, NOT_APPLICABLE])
    judged.loc[unproven, "verdict"], judged.loc[unproven, "allowance"] = CANNOT_TELL, False
    judged.loc[unproven, "reason"] = doubts[unproven]
    positions, judged = judged.index, judged.reset_index(drop=True)
    rows = rows.loc[positions].reset_index(drop=True)
    settle_allowance(judged, rows, events.copies.to_numpy()[positions])
    judged.insert(3, "unit", WAVES[hazard].unit)
    judged.insert(0, "hazard", hazard)
    judged = judged.drop(columns=["allowance", "over", "share", "months"])
    return judged.set_axis(events.table.index[positions])


def _under_terms(
    rows: pd.DataFrame, terms: Any, hazard: str, general: Standard | None, vector_sum: bool
) -> Iterator[pd.DataFrame]:
    """Verdicts under each limit that holds for a place with this type and these limits."""
    kind = terms.get("structure_type")
    for standard in limits_of_row(terms, hazard, general):
        limits = standard.classes_for(kind)
        title = ": ".join(filter(None, [standard.title, " or ".join(c.words for c in limits)]))
        found = _judge_group(rows, standard, limits, vector_sum)
        if objection := standard.objection(kind):
            found[["verdict", "reason", "limit", "allowance"]] = *objection, np.nan, False
        yield found.assign(standard=title, share=limits[0].share, months=limits[0].months)


def _worst(judged: pd.DataFrame) -> pd.DataFrame:
    """For each event, the worst of its rows."""
    # Rank definite exceedances above those that a permit's share of blasts might excuse.
    severity = (
        judged["verdict"].map({v: rank for rank, v in enumerate(VERDICTS)})
        - 0.5 * judged["allowance"]
    )
    worst = judged.iloc[np.lexsort((-(judged["measured"] / judged["limit"]).fillna(0), -severity))]
    return worst[~worst.index.duplicated()].assign(over=judged["over"].groupby(level=0).any())


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    return table[name] if name in table else pd.Series(np.nan, table.index)


def _span(table: pd.DataFrame, name: str) -> tuple[pd.Series, pd.Series]:
    """The least and the most that a reading can have been."""
    values, marks = _column(table, name), _column(table, name + CENSORED_SUFFIX)
    # Just above: ">5" is over a limit of 5, and ">100" Hz past a curve that ends at 100.
    least = values.mask(marks == ">", values * (1 + 1e-6)).mask(marks == "<", 0)
    return least.fillna(0), values.mask(marks == ">").fillna(OPEN_END)


def _traces(events: pd.DataFrame, standard: Standard) -> Iterator[tuple[pd.DataFrame, str, str]]:
    """The rows to judge on each measure, with the column of its frequency."""
    if standard.hazard != PPV.name:
        yield events, WAVES[standard.hazard].targets[0], ""
        return
    peak, vector_sum = _column(events, "ppv_mm_s"), _column(events, "pvs_mm_s")
    for name, frequency in COMPONENTS.items():
        own = frequency if frequency in events else "frequency_hz"
        yield events[_column(events, name).notna()], name, own
    only_sum = peak.isna() & vector_sum.notna()
    # No three components at the stated peak could add up to more than √3 times it.
    too_high = vector_sum > ROUNDING * VECTOR_SUM_RATIO * peak
    yield events[only_sum | too_high], "pvs_mm_s", "frequency_hz"
    yield (
        events[~only_sum & (~_has_all_components(events) | peak.notna())],
        "ppv_mm_s",
        "frequency_hz",
    )


def _has_all_components(events: pd.DataFrame) -> pd.Series:
    components = events.filter(list(COMPONENTS))
    return components.notna().all(axis=1) & (components.shape[1] >= 3)


def _vector_sum_span(events: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The least and most that the vector sum can have been; the components' peaks bound it."""
    least, most = _span(events, "pvs_mm_s")
    spans = [_span(events, name) for name in COMPONENTS if name in events]
    peak_least, peak_most = _span(events, "ppv_mm_s")
    if spans:
        together = np.sqrt(sum(part**2 for _, part in spans))
        peak_most = (together / VECTOR_SUM_RATIO).where(_has_all_components(events), peak_most)
    least = pd.concat([least, peak_least, *(part for part, _ in spans)], axis=1).max(axis=1)
    return least, most.where(_column(events, "pvs_mm_s").notna(), VECTOR_SUM_RATIO * peak_most)


def _judge_group(
    events: pd.DataFrame, standard: Standard, limits: tuple[Limit, ...], vector_sum: bool
) -> pd.DataFrame:
    if vector_sum and standard.hazard == PPV.name:
        return _judge_trace(events, "pvs_mm_s", "frequency_hz", limits, _vector_sum_span(events))
    traces = pd.concat(
        _judge_trace(rows, name, frequency, limits)
        for rows, name, frequency in _traces(events, standard)
        if len(rows)
    )
    return _worst(traces)


def _judge_trace(
    events: pd.DataFrame,
    name: str,
    frequency: str,
    limits: tuple[Limit, ...],
    sum_span: tuple[pd.Series, pd.Series] | None = None,
) -> pd.DataFrame:
    """One measure against the limits. ``sum_span`` is given where they apply to the vector sum."""
    axis = limits[0].axis
    position = frequency if axis == "frequency_hz" else str(axis)
    unknown = _column(events, position).isna()
    low, high = _span(events, position)
    least, most = sum_span or _span(events, name)
    measured = _column(events, name)
    censored = _column(events, name + CENSORED_SUFFIX).astype(object).fillna("")
    bounds = np.array([limit.between(low, high) for limit in limits])
    lowest, highest = bounds[:, 0].min(axis=0), bounds[:, 1].max(axis=0)
    outside = [~unknown & (low < limit.start) for limit in limits]
    # An unknown frequency may lie below the curve, where no limit falls faster than with frequency.
    lowest = np.where(unknown, lowest / max(limits[0].start, _LOWEST_MEASURED_HZ), lowest)
    sum_for_component = name == "pvs_mm_s" and not sum_span
    if sum_for_component:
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
    proven = over & ~allowed & ~np.any(outside, axis=0)
    if sum_span:  # where no sum was recorded, show the bound on it that decides
        implied = measured.isna() & ((least > 0) | under)
        measured = measured.mask(implied, most.where(under, least))
        censored = censored.mask(implied, np.where(under, "<", ">"))
    unit_words = "frequency" if axis == "frequency_hz" else "distance"
    classes = ", ".join(limit.name for limit in limits)
    cases = (
        (measured.isna(), CANNOT_TELL, "no complete reading"),
        (under, COMPLIES, ""),
        (proven & sum_for_component, EXCEEDS, "the vector sum is over √3 times the limit"),
        (proven, EXCEEDS, ""),
        (beyond, CANNOT_TELL, "the frequency is below the limit's curve"),
        (censored != "", CANNOT_TELL, "only a bound on the reading is known"),
        (
            unknown & bool(axis),
            CANNOT_TELL,
            f"the limit depends on a {unit_words}, which is missing",
        ),
        (sum_for_component, CANNOT_TELL, "a vector sum over a component's limit proves no breach"),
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
            "frequency_censored": _column(events, frequency + CENSORED_SUFFIX)
            .astype(object)
            .fillna(""),
            "limit": np.where(beyond, np.nan, lowest),
            "verdict": np.array([verdict for _, verdict, _ in cases], object)[case],
            "reason": np.array([reason for _, _, reason in cases], object)[case],
            "allowance": ~under & within(most, one_ceiling),
            "over": over,
        }
    )
