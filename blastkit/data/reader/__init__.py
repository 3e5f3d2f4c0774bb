"""Read the CSV files and workbooks that people keep into canonical quantities."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from blastkit.data.reader import checks
from blastkit.data.reader.columns import COMPONENTS, absence_problem, assign, canonical
from blastkit.data.reader.conversion import Converter, refusal
from blastkit.data.reader.grid import read_grid
from blastkit.data.reader.headers import find_quantity
from blastkit.data.reader.layout import find_layout, known_headers
from blastkit.data.reader.reading import Reading, row_list
from blastkit.errors import InputError
from blastkit.quantities import QUANTITIES, TARGETS, default_inputs

__all__ = ["Reading", "read_table", "read_with_report", "required_for"]


def required_for(hazard: str) -> list[str]:
    """The inputs that every model of a hazard needs."""
    return ["charge_per_delay_kg", "distance_m"] if hazard in ("ppv", "airblast") else []


def read_table(
    path: str | Path,
    hazard: str | None = None,
    *,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    required: Sequence[str] = (),
    optional: Sequence[str] | None = None,
    strict: bool = False,
) -> pd.DataFrame:
    """Read a CSV file or workbook into canonical names and units.

    An account of each header, and of every row or value left out, is printed to stderr.

    Parameters
    ----------
    hazard
        "ppv", "airblast" or "flyrock". Its measurement and basic inputs must be in the file, and
        rows that lack them are set aside.
    sheet
        The sheet of a workbook in which several hold a table.
    columns
        Quantity to header or column letter, such as ``{"distance_m": "Range"}``. The header
        "none" leaves a quantity out.
    units
        Quantity to unit, for a header that omits the unit or has it wrong.
    required
        Further quantities that every row must have.
    optional
        The other quantities that will be used; by default the hazard's inputs. A doubt about one
        of them is an error, whereas any other doubtful column is left out with a note.
    strict
        Refuse the file where a row or value would be left out, as befits a plan.

    Returns
    -------
    DataFrame
        Indexed by row number in the file. Unknown columns keep their headers. A reading such as
        ``<0.127`` becomes 0.127, with "<" in a column named like ``ppv_mm_s_censored``.

    Raises
    ------
    InputError
        Naming the file, the place in it and the remedy.
    """
    reading = read_with_report(
        path,
        hazard,
        sheet=sheet,
        columns=columns,
        units=units,
        required=required,
        optional=optional,
        strict=strict,
    )
    print(reading.report(), file=sys.stderr)
    return reading.table


def read_with_report(
    path: str | Path,
    hazard: str | None = None,
    *,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    required: Sequence[str] = (),
    optional: Sequence[str] | None = None,
    strict: bool = False,
    loose: Mapping[str, str] | None = None,
) -> Reading:
    """Like :func:`read_table`, but silent: the account comes back with the table.

    ``loose`` maps headers that are clear only in one kind of file, such as "Easting", to their
    quantities. Its keys are patterns for a header without its brackets, case or punctuation.
    """
    if hazard is not None and hazard not in TARGETS:
        raise InputError(f"Unknown hazard {hazard!r}. Choose from {', '.join(TARGETS)}.")
    columns, units = columns or {}, units or {}
    grid = read_grid(Path(path).expanduser(), sheet, known_headers)
    source = grid.source
    layout = find_layout(grid, [*map(str, columns.values()), *(optional or ())])
    assigned = assign(layout.headers, columns, units, loose or {}, source)
    if not layout.rows:
        faults = [f"row {row}: {why}" for row, why in layout.unreadable.items()]
        raise refusal(source, ["there are no rows of numbers under the header.", *faults[:3]])

    needed = [*(required_for(hazard) if hazard else ()), *required]
    used = {*needed, *_also_used(hazard, optional)}
    used.update(canonical(name, source) for name in (*columns, *units))
    if "ppv_mm_s" in used and all(column.quantity != "ppv_mm_s" for column in assigned):
        used.update(COMPONENTS)
    converter = Converter(grid, layout, assigned, used)
    reading = converter.convert(find_summaries=not strict)
    if layout.title_rows:
        reading.notes.insert(0, f"{row_list(layout.title_rows)}: above the header, not read.")
    _apply_checks(reading, records=not strict)

    alternatives = [(name,) for name in needed] + ([TARGETS[hazard]] if hazard else [])
    problems = converter.problems + [
        absence_problem(names, assigned)
        for names in dict.fromkeys(alternatives)
        if not set(names) & {*reading.table, *converter.troubled}
        and not ("ppv_mm_s" in names and converter.troubled & set(COMPONENTS))
    ]
    if problems:
        raise refusal(source, problems)

    reading.broken_rows = layout.unreadable
    reading.set_aside.update(layout.unreadable | layout.summaries | layout.remarks)
    if hazard:
        present = [name for name in TARGETS[hazard] if name in reading.table]
        needed.append(next((n for n in present if reading.table[n].notna().any()), present[0]))
    reading.require_values(needed)
    if optional is None and not (numbers := reading.table.select_dtypes("number")).empty:
        reading.set_rows_aside(numbers.isna().all(axis=1), "it holds no numbers")
    if strict:
        _refuse_any_loss(reading, used)
    reading.set_aside.update(layout.not_records)
    if reading.table.empty:
        raise InputError(f"{source} has no usable row.\n{reading.report()}")
    if hazard and required_for(hazard) and "blast_id" not in reading.table:
        reading.notes.append(
            "No column identifies the blast. If one does, name it with --column blast_id=HEADER."
        )
    return reading


def _also_used(hazard: str | None, optional: Sequence[str] | None) -> set[str]:
    subjects = [hazard] if hazard else list(TARGETS)
    if optional is None:
        optional = [name for subject in subjects for name in default_inputs(subject)]
    else:
        subjects = [hazard] if hazard else []
    named = {name if name in QUANTITIES else find_quantity(name) or name for name in optional}
    return {"blast_id", *named, *(name for subject in subjects for name in TARGETS[subject])}


def _apply_checks(reading: Reading, records: bool) -> None:
    checks.empty_impossible_values(reading)
    checks.derive_peak_component(reading)
    checks.empty_low_vector_sums(reading)
    if records:
        checks.empty_swapped_values(reading)
        checks.fill_identifiers_down(reading)
        checks.note_conflicting_charges(reading)


def _refuse_any_loss(reading: Reading, used: set[str]) -> None:
    losses = {row: why for name in used for row, why in reading.faults[name].items()}
    losses = dict(sorted((losses | reading.set_aside).items()))
    if losses:
        lines = [f"row {row}: {why}." for row, why in losses.items()]
        more = [f"And {len(lines) - 10} more."] if len(lines) > 10 else []
        raise refusal(reading.source, [*lines[:10], *more, "Mend or delete each such row."])
