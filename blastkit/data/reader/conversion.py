"""Turn a layout's cells into a table of canonical quantities and units."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pandas as pd

from blastkit.data.reader import cells
from blastkit.data.reader.columns import Column, rival_problem, unit_choices, unit_problem
from blastkit.data.reader.grid import Grid
from blastkit.data.reader.headers import header_key, unit_in_cell
from blastkit.data.reader.layout import Layout
from blastkit.data.reader.reading import Reading
from blastkit.data.reader.summary_rows import find_summary_rows
from blastkit.errors import InputError
from blastkit.quantities import CENSORED_SUFFIX, QUANTITIES
from blastkit.units import convert

_PLAN_COORDINATES = ("blast_x_m", "blast_y_m", "station_x_m", "station_y_m")
_MARK_COLUMNS = {header_key(name + CENSORED_SUFFIX): name for name in QUANTITIES}


class Converter:
    """Builds a :class:`Reading`. A problem is fatal only in a quantity that is ``used``."""

    def __init__(
        self, grid: Grid, layout: Layout, columns: list[Column], used: Collection[str]
    ) -> None:
        self.grid, self.columns, self.used = grid, columns, used
        index = pd.Index(list(layout.rows), name="row", dtype=int)
        self.raw = pd.DataFrame(list(layout.rows.values()), index=index, dtype=object)
        self.reading = Reading(grid.source, pd.DataFrame(index=index), columns)
        self.problems: list[str] = []
        #: Quantities that have a column, though a problem kept it from being read.
        self.troubled: set[str] = set()
        self.numbers: dict[int, pd.DataFrame] = {}

    def convert(self, find_summaries: bool) -> Reading:
        """Parse every column, drop unlabelled statistics, and convert the units."""
        self._drop_rivals()
        self._parse_numbers()
        if find_summaries:
            self._drop_summary_rows()
        self._prove_coordinate_unit()
        for column in self.columns:
            if column.position in self.numbers and column.quantity:
                numbers = self.numbers[column.position]
                self_described = numbers["unit"][numbers["value"].notna()].notna().all()
                if problem := unit_problem(column, self_described):
                    self._give_up(problem, column)
        for column in self.columns:
            self._store(column)
        return self.reading

    def _give_up(self, problem: str, *columns: Column) -> None:
        quantity = str(columns[0].quantity)
        self.troubled.add(quantity)
        if quantity in self.used:
            self.problems.append(problem)
        else:
            self.reading.notes.append(f"{quantity} is left out: {problem}")
        for column in columns:
            column.quantity = None

    def _drop_rivals(self) -> None:
        holders = defaultdict(list)
        for column in self.columns:
            if column.quantity:
                holders[column.quantity].append(column)
        for rivals in holders.values():
            if len(rivals) > 1:
                self._give_up(rival_problem(rivals), *rivals)

    def _parse_numbers(self) -> None:
        measured = [
            c for c in self.columns if c.quantity and QUANTITIES[c.quantity].role != "label"
        ]
        unknown = [column for column in self.columns if column.quantity is None]
        marks = {c.position: cells.decimal_marks(self.raw[c.position]) for c in measured + unknown}
        file_marks = set().union(*(marks[column.position] for column in measured))
        for column in measured + unknown:
            values = self.raw[column.position]
            proven = marks[column.position] or file_marks
            # Where commas separate the cells or a workbook holds them, a point is a point.
            if not proven and self.grid.delimiter in (",", None):
                proven = set() if any("," in str(cell) for cell in set(values)) else {"."}
            try:
                decimal = next(iter(proven)) if len(proven) == 1 else None
                self.numbers[column.position] = cells.read_numbers(values, decimal, column.quantity)
            except cells.AmbiguousNumber as error:
                if column.quantity:
                    row = values.index[values.map(cells.cell_text) == str(error)][0]
                    self._give_up(
                        f"row {row}, {column}: the separator in {error} could mark decimals or "
                        "thousands. Save the file without thousands separators, or as .xlsx.",
                        column,
                    )

    def _holder(self, quantity: str) -> Column | None:
        return next((column for column in self.columns if column.quantity == quantity), None)

    def _drop_summary_rows(self) -> None:
        values = pd.DataFrame({at: numbers["value"] for at, numbers in self.numbers.items()})
        blast = self._holder("blast_id")
        identifiers = cells.read_labels(self.raw[blast.position], True) if blast else None
        found = find_summary_rows(values, identifiers)
        self.reading.set_aside.update({row: f"the columns' {s}" for row, s in found.items()})
        self.raw = self.raw.drop(index=list(found))
        self.numbers = {at: numbers.drop(index=list(found)) for at, numbers in self.numbers.items()}
        self.reading.table = self.reading.table.drop(index=list(found))

    def _prove_coordinate_unit(self) -> None:
        """Coordinates with no unit take the one in which they reproduce the recorded distances."""
        holders = [c for c in map(self._holder, (*_PLAN_COORDINATES, "distance_m")) if c]
        if len(holders) < 5 or any(column.unit for column in holders[:4]):
            return
        if (distance_unit := holders[4].unit) not in unit_choices("distance_m"):
            return
        x0, y0, x1, y1, distance = (self.numbers[column.position]["value"] for column in holders)
        for unit in ("m", "ft"):
            ratio = convert(np.hypot(x1 - x0, y1 - y0), unit, str(distance_unit)) / distance
            if ratio.between(0.9, 1.1).mean() > 0.8:
                for column in holders[:4]:
                    column.unit = unit
                self.reading.notes.append(f"Coordinates are in {unit}: they match the distances.")

    def _store(self, column: Column) -> None:
        raw, reading = self.raw[column.position], self.reading
        if column.quantity is None:
            self._store_unknown(column)
            return
        name = reading.names[column.position] = column.quantity
        if QUANTITIES[name].role != "label":
            self._store_measured(column, name)
            return
        labels = cells.read_labels(raw, identifiers=name != "receiver")
        if name == "date":
            if dates := cells.iso_dates(labels.dropna().unique()):
                labels = labels.map(dates)
            elif dates is None:
                reading.notes.append(f"{column}: day and month are ambiguous, so dates stay text.")
        reading.table[name] = labels

    def _store_measured(self, column: Column, name: str) -> None:
        quantity, numbers = QUANTITIES[name], self.numbers[column.position]
        values, faults, bounds = numbers["value"].copy(), numbers["fault"].copy(), numbers["bound"]
        units = (
            numbers["unit"].fillna(column.unit or quantity.unit)
            if quantity.unit
            else numbers["unit"]
        )
        for unit in units.dropna().unique():
            rows = units == unit
            if unit_in_cell(unit) in unit_choices(name):
                with np.errstate(divide="ignore", invalid="ignore"):
                    values[rows] = convert(values[rows], unit, quantity.unit)
            else:
                faults[rows] = f"{unit} is the wrong kind of unit"
        for other in self.columns:
            if _MARK_COLUMNS.get(header_key(other.header)) == name:
                marks = self.raw[other.position].map(cells.cell_text)
                bounds = marks.where(marks.isin(["<", ">"]), bounds)
        if quantity.role != "outcome":
            faults[bounds != ""] = "it must be a number, not a bound"
        self.reading.table[name] = values
        self.reading.empty_cells(name, faults != "", faults)
        if quantity.role == "outcome" and (bounds != "").any():
            self.reading.table[name + CENSORED_SUFFIX] = bounds.astype(object)

    def _store_unknown(self, column: Column) -> None:
        labels = cells.read_labels(self.raw[column.position])
        if header_key(column.header) in _MARK_COLUMNS or not (
            column.header or labels.notna().any()
        ):
            return
        name = column.header
        if not name or name in QUANTITIES or name in self.reading.table:
            name = f"{name} (column {column.letter})" if name else f"column {column.letter}"
        numbers = self.numbers.get(column.position)
        # Codes such as 007, and anything with a unit or a bound in it, stay text.
        plain = (
            numbers is not None
            and (numbers["fault"] + numbers["bound"] == "").all()
            and numbers["unit"].isna().all()
            and not labels.dropna().astype(str).str.match(r"0\d|\d{16}").any()
        )
        self.reading.names[column.position] = name
        self.reading.table[name] = numbers["value"] if numbers is not None and plain else labels


def refusal(source: str, problems: list[str]) -> InputError:
    """One error for all of a file's problems, so that one more try mends them."""
    separator = "\n  " if len(problems) > 1 else " "
    return InputError(separator.join([f"{source}:", *problems]))
