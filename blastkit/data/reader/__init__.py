"""Read the files and tables that people keep into canonical quantities.

A file passes once through ``sources``, ``columns``, ``parsing``, ``rows``, ``conversion`` and
``leftovers``, and the table then through ``shots``, ``waves`` and ``checks``.
"""

import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

import pandas as pd

from blastkit.data.project import FileKind, Project, load_project
from blastkit.data.reader import checks, waves
from blastkit.data.reader.carried import restore_faults, with_faults
from blastkit.data.reader.columns import absence_problem, assign, canonical
from blastkit.data.reader.conversion import convert_sheet, stack_stations
from blastkit.data.reader.faults import Fault, Faults, Kind, refusal
from blastkit.data.reader.headers import find_quantity
from blastkit.data.reader.leftovers import find_leftovers
from blastkit.data.reader.parsing import parse_columns
from blastkit.data.reader.reading import Reading
from blastkit.data.reader.rows import sort_rows
from blastkit.data.reader.shots import WINDOW_MIN, join_shots
from blastkit.data.reader.sources import Source, open_source
from blastkit.data.review import is_harmless_at
from blastkit.errors import InputError, advice, without_options
from blastkit.vocabulary.amounts import parse_level
from blastkit.vocabulary.hazards import FLYROCK, WAVES, needs_of
from blastkit.vocabulary.quantities import (
    COMPONENTS,
    DISTANCE,
    QUANTITIES,
    TARGETS,
    default_inputs,
    describe,
    in_words,
    label,
)

_WAVE_READINGS = [name for wave in WAVES.values() for name in wave.measures]

__all__ = ["ReadOptions", "Reading", "Source", "read_table", "read_with_report", "reading_options"]


class ReadOptions(TypedDict, total=False):
    """How to read a file, as :func:`read_table` describes."""

    sheet: str | None
    columns: Mapping[str, str] | None
    units: Mapping[str, str] | None
    ignore: Sequence[str] | None
    encoding: str | None
    trigger: str | Sequence[str] | None
    confirm: Collection[int] | None
    date_order: str | None
    shots: Source | None
    shot_window: float | None
    sample_rate: float | None
    sample_units: str | None
    reviewed: str | None


@dataclass(frozen=True)
class _Job:
    kind: str
    name: str
    named: Sequence[str] = ()
    only: Collection[str] | None = None
    for_claim: bool = False


def read_table(
    path: Source,
    hazard: str | None = None,
    *,
    required: Sequence[str] = (),
    optional: Sequence[str] | None = None,
    strict: bool = False,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read a CSV file, workbook, seismograph export or DataFrame into canonical names and units.

    An account of each header, and of every row or value left out, is printed to stderr.

    Parameters
    ----------
    path
        The file, a DataFrame with any headers that a file may have, or a dict for one row.
        A seismograph's export, or a folder of them, gives a row for each event.
    hazard
        "ppv", "airblast" or "flyrock". Its measurement and basic inputs must be in the file, and
        rows that lack them are set aside.
    required
        Further quantities that every row must have.
    optional
        The other quantities that will be used; by default the hazard's inputs. A doubt about one
        of them is an error, whereas any other doubtful column is left out with a note.
    strict
        Refuse the file where a row or value would be left out, as befits a plan.
    sheet
        The sheet of a workbook in which several hold a table, or a hidden one.
    columns
        Quantity to header or column letter, such as ``{"distance_m": "Range"}``. The header
        "none" leaves a quantity out.
    units
        Quantity to unit, for a header that omits the unit or has it wrong.
    ignore
        Headers or letters of columns that hold no measurement, whatever their unit.
    encoding
        The code page of a text file, such as "cp1254". By default Unicode or cp1252.
    trigger
        The trigger level, such as "0.5 mm/s", or a list with one for the microphone too.
        "No trigger" then means a reading below it.
    confirm
        The numbers of rows that are right, though they look swapped or copied, or though a
        silent seismograph has a remark beside it.
    reviewed
        For a verdict, a model or a clearance: the code that ends its list of left-overs. It says
        that a person read them, and that none changes the answer.
    date_order
        "dmy" or "mdy", for dates such as 03/04/2026.
    shots
        A log with each shot's date and time, and perhaps a row for each station. Events take
        their blast, charge and distance from it.
    shot_window
        The most minutes between a shot and its event; by default 5.
    sample_rate, sample_units
        For an export of samples alone: how many per second, and their units, as in "mm/s,Pa".

    Returns
    -------
    DataFrame
        Indexed by row number in the file. Unknown columns keep their headers. A reading such as
        ``<0.127`` becomes 0.127, with "<" in a column named like ``ppv_mm_s_censored``. A cell
        that cannot be read is empty, and its quantity is named in a column ``unread``. Rows
        that were left out are named in a column ``set_aside``, and footnotes and the like are
        quoted in a column ``left_over``.

    Raises
    ------
    InputError
        Naming the file, the place in it and the remedy.
    """
    reading = read_with_report(
        path, hazard, required=required, optional=optional, strict=strict, **options
    )
    print(reading.report(), file=sys.stderr)
    return with_faults(reading)


def reading_options(variables: Mapping[str, Any]) -> dict[str, Any]:
    """A chapter's options for reading: its dict ``reading``, and any that were set by name.

    Parameters
    ----------
    variables
        The chapter's ``globals()``, to which papermill adds each parameter that it is given.
    """
    by_name = {name: variables[name] for name in ReadOptions.__annotations__ if name in variables}
    return {**variables["reading"], **by_name}


def read_with_report(
    source: Source,
    hazard: str | None = None,
    *,
    required: Sequence[str] = (),
    optional: Sequence[str] | None = None,
    strict: bool = False,
    kind: str = "records",
    only: Collection[str] | None = None,
    for_claim: bool = False,
    any_of: tuple[str, ...] = (),
    name: str = "The table",
    **options: Unpack[ReadOptions],
) -> Reading:
    """Like :func:`read_table`, but silent: the account and the faults come back with the table.

    ``kind`` is what the file is for, and ``only`` the quantities that it may hold. With
    ``for_claim``, the left-overs include every cell of the unknown columns. There must be a column
    for one of ``any_of``. ``name`` is what messages call a DataFrame.
    """
    if hazard is not None and hazard not in TARGETS:
        raise InputError(f"Unknown hazard {hazard!r}. Choose from {', '.join(TARGETS)}.")
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}")
    job = _Job(
        "rows" if strict and kind == "records" else kind, name, optional or (), only, for_claim
    )
    reading = _understand(source, job, options)
    needed = [*needs_of(hazard), *required]
    named = [*(options.get("columns") or ()), *(options.get("units") or ())]
    used = {*needed, *_also_used(hazard, optional), *(canonical(n, reading.source) for n in named)}
    if "ppv_mm_s" in used and "ppv_mm_s" not in reading.table:
        used.update(COMPONENTS)
    _refuse_missing_columns(
        reading, [*((n,) for n in needed), TARGETS.get(hazard or "", any_of)], used
    )

    if hazard:
        present = [name for name in TARGETS[hazard] if name in reading.table]
        needed.append(next((n for n in present if reading.table[n].notna().any()), present[0]))
    # An unread throw may be the longest, so its row stays for a clearance to refuse.
    unread_throws = reading.faults.of(Kind.UNREADABLE).about(FLYROCK.targets).rows()
    if for_claim:
        checks.doubt_large_gaps(reading, required, any_of)
    reading.require_values(needed, unread_throws if hazard == FLYROCK.name else ())
    if strict and not for_claim:  # nothing will ask about its lines of text
        lines = {one.row for one in reading.leftovers}
        lost = (
            Fault(Kind.EMPTY, "", row, why)
            for row, why in reading.set_aside.items()
            if row in lines
        )
        reading.faults = Faults((*reading.faults, *lost))
    if strict:
        reading.refuse_any_loss(used)
    elif optional is None and not (numbers := reading.table.select_dtypes("number")).empty:
        empty = numbers.isna().all(axis=1) & ~numbers.index.isin(reading.faults.rows())
        reading.set_rows_aside(empty, "it holds no numbers")
    if reading.table.empty and reading.set_aside:
        raise InputError(f"{reading.source} has no usable row.\n{reading.report()}")
    if hazard in WAVES and "blast_id" not in reading.table:
        naming = advice(columns={"blast_id": "HEADER"})
        reading.notes.append(f"No column identifies the blast. If one does, name it with {naming}.")
    return reading


def read_alone(source: Source, kind: str, only: Collection[str] | None = None) -> Reading:
    """A file's cells and left-overs as the project reads them, with nothing joined or demanded."""
    project, job = load_project(), _Job(kind, "The table", only=only, for_claim=True)
    return _read_file(source, job, _options(project, kind, {}), project)


def _understand(source: Source, job: _Job, given: Mapping[str, Any]) -> Reading:
    """Every row and cell, with nothing yet demanded of them."""
    project = load_project()
    options = _options(project, job.kind, given)
    if "shots" not in options and job.kind == "records" and _takes_the_log(source, project):
        options["shots"] = project.file("shots")
    reading = _read_file(source, job, options, project)
    if reading.from_exports:
        checks.drop_repeated_events(reading)
        reading.sampling = {n: options.get(n) for n in ("encoding", "sample_rate", "sample_units")}
    if (log := options.get("shots")) is not None:
        shared = {name: given.get(name) for name in ("encoding", "date_order")}
        logged = _Job("shots", "The shot log", for_claim=job.for_claim)
        with without_options():
            shots = _read_file(log, logged, _options(project, "shots", shared), project)
        checks.empty_impossible_values(shots)
        checks.flag_copies(shots, ())
        join_shots(reading, shots, options.get("shot_window") or WINDOW_MIN)

    confirmed = set(options.get("confirm") or ())
    waves.censor_at_trigger(reading, dict(map(parse_level, _listed(options.get("trigger")))))
    checks.empty_impossible_values(reading)
    waves.recognise_vector_sum(reading)
    columns = options.get("columns") or {}
    left_out = {find_quantity(q) for q, header in columns.items() if str(header).lower() == "none"}
    if "ppv_mm_s" not in left_out:
        waves.derive_peak_component(reading)
    waves.empty_low_vector_sums(reading)
    _apply_answers(reading, project, confirmed)
    if job.kind in ("records", "throws"):
        checks.flag_swapped_values(reading, confirmed)
        checks.fill_identifiers_down(reading)
        checks.fill_charges_in(reading)
        checks.flag_overstated_charges(reading, confirmed)
        checks.flag_copies(reading, confirmed)
        checks.note_conflicting_charges(reading)
    reading.reviewed = options.get("reviewed")
    return reading


def _options(project: Project, kind: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The project's options for a kind of file, under those that were given."""
    how = project.read.get(cast(FileKind, "receivers" if kind == "features" else kind))
    usual = {name: value for name, value in (asdict(how) if how else {}).items() if value}
    options = {"usual_sheet": usual.pop("sheet", None)} | usual
    options |= {name: value for name, value in given.items() if value is not None}
    return options | {"ignore": _listed(options.get("ignore"))}


def _takes_the_log(source: Source, project: Project) -> bool:
    """Whether the project's shot log goes with a source: a folder of exports, or its records."""
    if not (project.shots and isinstance(source, str | Path) and Path(source).exists()):
        return False
    return Path(source).is_dir() or Path(source).samefile(
        project.file("records") or project.path or ""
    )


def _read_file(source: Source, job: _Job, options: Mapping[str, Any], project: Project) -> Reading:
    """One file's cells in canonical names and units, and what is left over."""
    named = [
        *map(str, (options.get("columns") or {}).values()),
        *options.get("headers", ()),
        *job.named,
    ]
    kind = "records" if job.kind in ("shots", "throws") else job.kind
    sheet = open_source(source, kind, options, named, job.name)
    columns = assign(sheet, options, job.only)
    if (
        job.kind == "throws"
        and job.for_claim
        and not {c.quantity for c in columns} & set(_WAVE_READINGS)
    ):
        for column in (column for column in columns if column.quantity == DISTANCE):
            column.quantity = None  # with no reading to be the distance of, it may be a throw
    rows = sort_rows(sheet, columns, parse_columns(sheet, columns))
    parts = {}
    for station in dict.fromkeys(column.station for column in columns if column.station) or [""]:
        own = [column for column in columns if column.station in ("", station)]
        parts[station] = part = convert_sheet(sheet, rows, own, options.get("date_order"))
        part.leftovers = find_leftovers(sheet, rows, part, job.for_claim)
    reading = parts[""] if "" in parts else stack_stations(parts, columns)
    restore_faults(reading)
    _name_stations(reading.table, project)
    return reading


def _name_stations(table: pd.DataFrame, project: Project) -> None:
    """Give each station its name in the project, found by its other names or its serial number."""
    names = [name for name in ("station_id", "serial_number") if name in table]
    if project.stations and names:
        known = project.station_of(table, names)
        table["station_id"] = known.where(known.notna(), table[names[0]].astype(object))


def _apply_answers(reading: Reading, project: Project, confirmed: Collection[int]) -> None:
    """Turn into faults the remarks that were said to void a row, or that stand beside silence."""
    if unproven := set(project.unproven):
        void = [o for o in reading.leftovers if o.touches is not None and o.mark in unproven]
        faults = (
            Fault(Kind.UNPROVEN, "", o.touches, f"it proves nothing ({o.quoted})") for o in void
        )
        reading.faults = Faults((*reading.faults, *faults))
        reading.leftovers = [
            o for o in reading.leftovers if o.touches is None or o.mark not in unproven
        ]
    vouched = set(project.confirmed)
    remarked = [
        one.touches
        for one in reading.leftovers
        if one.touches is not None and one.kinds is None and int(one.touches) not in confirmed
        if not (is_harmless_at(project, one) or (vouched and one.mark in vouched))
    ]
    waves.doubt_silence(reading, remarked)


def _listed(texts: str | Sequence[str] | None) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts or ())


def _also_used(hazard: str | None, optional: Sequence[str] | None) -> set[str]:
    subjects = [hazard] if hazard else list(TARGETS)
    if optional is None:
        optional = [name for subject in subjects for name in default_inputs(subject)]
    else:
        subjects = [hazard] if hazard else []
    named = {name if name in QUANTITIES else find_quantity(name) or name for name in optional}
    return {"blast_id", *named, *(name for subject in subjects for name in TARGETS[subject])}


def _refuse_missing_columns(
    reading: Reading, wanted: Sequence[tuple[str, ...]], used: Collection[str]
) -> None:
    """Refuse if a column in use could not be read, or there is none for one of ``wanted``."""
    given_up = {column.given_up for column in reading.columns} - {""}
    doubts = Faults(
        f for f in reading.faults.of(Kind.UNREAD_COLUMN).about(used) if f.quantity in given_up
    )
    problems = [f"{fault.why}. {fault.remedy}" for fault in doubts]
    problems += [
        f"an export does not give the {in_words(names[:1])}. Give a shot log, with "
        f'{advice(shots="FILE")}, that has a column "{label(names[0])}".'
        if reading.from_exports and describe(names[0]).role == "input"
        else f"no export has a reading of {in_words(names[:1])}."
        if reading.from_exports
        else absence_problem(names, reading.columns)
        for names in dict.fromkeys(filter(None, wanted))
        if not set(names) & {*reading.table, *given_up}
        and not ("ppv_mm_s" in names and given_up & set(COMPONENTS))
    ]
    if problems:
        raise refusal(reading.source, problems)
