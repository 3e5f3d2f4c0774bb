"""A table as understood, with an account of everything that was changed or left out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from blastkit.data.reader.cells import is_blank, read_numbers
from blastkit.data.reader.columns import Column, locate
from blastkit.data.reader.headers import find_quantity
from blastkit.errors import InputError
from blastkit.quantities import QUANTITIES, describe, marks_synthetic


def row_list(rows: Iterable[int]) -> str:
    """Row numbers with runs shortened.

    >>> row_list([4, 5, 6, 9])
    'rows 4-6, 9'
    """
    runs: list[list[int]] = []
    for row in sorted(rows):
        if runs and row == runs[-1][1] + 1:
            runs[-1][1] = row
        else:
            runs.append([row, row])
    text = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
    return f"row {text}" if text.isdigit() else f"rows {text}"


def _by_reason(reasons: Mapping[int, str]) -> list[str]:
    rows = defaultdict(list)
    for row, reason in sorted(reasons.items()):
        rows[reason].append(row)
    return [f"{row_list(numbers)}: {reason}" for reason, numbers in rows.items()]


@dataclass
class Reading:
    """The result of reading one file. The table's index is the row number in the file."""

    source: str
    table: pd.DataFrame
    columns: list[Column]
    #: The table's name for each column of the file, by position.
    names: dict[int, str] = field(default_factory=dict)
    set_aside: dict[int, str] = field(default_factory=dict)
    #: Why a value was emptied, by quantity and row.
    faults: dict[str, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    notes: list[str] = field(default_factory=list)
    #: Those of the rows set aside that may be records, but could not be split into columns.
    broken_rows: dict[int, str] = field(default_factory=dict)

    @property
    def synthetic(self) -> bool:
        """Whether any row is marked as made up."""
        return marks_synthetic(self.table.get("synthetic", pd.Series()).dropna())

    def where(self, name: str) -> str:
        """A table column as the user knows it."""
        found = (column for column in self.columns if self.names.get(column.position) == name)
        return str(next(found, describe(name).words))

    def column(self, wanted: str) -> str:
        """The table's name for a canonical name, a header or a column letter."""
        if wanted in self.table:
            return wanted
        headers = {column.header for column in self.columns}
        if wanted not in headers and (quantity := find_quantity(wanted)) in self.table:
            return str(quantity)
        named = [column for column in self.columns if column.position in self.names]
        return self.names[locate(named, wanted, self.source).position]

    def numeric_column(self, wanted: str) -> str:
        """Like :meth:`column`, emptying any cells in it that are not numbers."""
        name = self.column(wanted)
        if not pd.api.types.is_numeric_dtype(self.table[name]):
            numbers = read_numbers(self.table[name].fillna(""), ".", None)
            usable = numbers["value"].notna() & (numbers["bound"] == "") & numbers["unit"].isna()
            odd = ~usable & ~self.table[name].fillna("").map(is_blank)
            if usable.mean() < 0.5 or self.table[name].str.contains(",").any():
                raise InputError(
                    f"{self.source}, {row_list(odd.index[odd][:1]) if odd.any() else 'all rows'}"
                    f", {self.where(name)}: models need plain numbers in this column."
                )
            self.table[name] = numbers["value"]
            self.empty_cells(name, odd, "is not a number")
        return name

    def empty_cells(self, name: str, rows: pd.Series, fault: str | pd.Series) -> None:
        """Empty the marked cells of a column, and remember why."""
        faults = pd.Series(fault, index=rows.index, dtype=object)[rows]
        where = self.where(name)
        self.faults[name].update({row: f"{where}: {text}" for row, text in faults.items()})
        self.table[name] = self.table[name].mask(rows)

    def set_rows_aside(self, rows: pd.Series, reason: str) -> None:
        """Remove the marked rows, and remember why."""
        self.set_aside.update(dict.fromkeys(rows.index[rows].tolist(), reason))
        self.table = self.table[~rows]

    def require_values(self, names: Sequence[str]) -> None:
        """Set aside the rows that lack a value in any of these columns."""
        for name in names:
            missing = self.table[name].isna()
            self.set_rows_aside(missing, f"{self.where(name)} has no value")
            faults = self.faults[name]
            self.set_aside.update({r: faults[r] for r in missing.index[missing] if r in faults})

    def refuse_unread_throws(self) -> None:
        """Refuse the file if a throw was not read: it might be the longest."""
        unread = {r: why for r, why in self.faults["flyrock_m"].items() if "above 0" not in why}
        for row, why in sorted((unread | self.broken_rows).items()):
            raise InputError(f"{self.source}, row {row}: {why}. Mend or delete it.")

    def report(self) -> str:
        """Which header became which quantity, then every row and value that was left out."""
        lines = [f"{self.source}: {len(self.table):,} rows read."]
        for column in self.columns:
            if column.quantity:
                unit = QUANTITIES[column.quantity].unit
                same = column.unit in (unit, None) or not unit
                change = (f" in {unit}" if unit else "") if same else f", {column.unit} to {unit}"
                lines.append(f"  {column} -> {column.quantity}{change}")
        unknown = [c for c in self.columns if c.quantity is None and c.position in self.names]
        if unknown:
            lines.append(
                "  Kept as they are: " + ", ".join(self.names[c.position] for c in unknown)
            )
        if self.set_aside:
            lines.append(f"Set aside ({len(self.set_aside):,}); mend the file to bring one back:")
            lines += (f"  {line}" for line in _by_reason(self.set_aside))
        emptied = [
            line
            for faults in self.faults.values()
            for line in _by_reason({r: f for r, f in faults.items() if r not in self.set_aside})
        ]
        if emptied:
            lines += ["Values left empty:", *(f"  {line}" for line in emptied)]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])
