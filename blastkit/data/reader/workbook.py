"""A workbook's sheet as rows of cells, with all that a person would see in them."""

import hashlib
import io
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum
from xlrd import XLRDError

from blastkit.data.reader import grid
from blastkit.data.reader.cells import Number, cell_text, looks_numeric
from blastkit.data.reader.grid import HEAD_ROWS, Grid, Rows, check_extent, too_large
from blastkit.data.reader.markup import (
    FILLED_CELL,
    Markup,
    column_number,
    format_meaning,
    xls_markup,
    xlsx_markup,
)
from blastkit.data.review import Leftover
from blastkit.errors import InputError, advice
from blastkit.vocabulary.formatting import capped
from blastkit.vocabulary.units import kinds_named

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_workbook(
    source: str,
    content: bytes,
    sheet: str | None,
    usual: str | None,
    known_headers: Callable[[Rows], int],
) -> Grid:
    """The named sheet, or else the ``usual`` one, or the only one with a table that is in view.

    Unless a ``sheet`` is named, the others are left over.
    """
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        if archive:
            _check_size(source, archive)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        wanted = sheet or (usual if usual in workbook.sheet_names else None)
        name = _choose_sheet(source, workbook, wanted, known_headers)
        cells = workbook.get_sheet_by_name(name, load_merged_cells=True)
        check_extent(source, cells.total_height, cells.total_width)
        rows: Rows = [
            [cell.value if isinstance(cell, CellError) else cell for cell in row]
            for row in cells.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        if archive and "xl/workbook.xml" in archive.namelist():
            markup = xlsx_markup(archive, name)
        else:
            markup = xls_markup(content, name)
        others = [] if sheet else [other for other in workbook.sheet_names if other != name]
        extras = [one for other in others for one in _sheet_as_leftover(source, workbook, other)]
    except (
        CalamineError,
        zipfile.BadZipFile,
        ElementTree.ParseError,
        KeyError,
        XLRDError,
    ) as error:
        raise InputError(
            f"{source} does not open as a workbook ({error}). Save it again, without a "
            "password, as .xlsx or CSV."
        ) from error
    source = f"{source}, sheet {name}" if len(workbook.sheet_names) > 1 else source
    extras += _apply(markup, rows, source)
    merged = _spread_merged(rows, cells.merged_cell_ranges or [])
    return Grid(source, rows, merged=merged, extras=tuple(extras), sheet_name=name)


def sheet_names(path: Path) -> list[str]:
    """A workbook's sheets; none for any other file."""
    try:
        return CalamineWorkbook.from_path(path).sheet_names
    except (CalamineError, OSError):
        return []


def _sheet_as_leftover(source: str, workbook: CalamineWorkbook, name: str) -> list[Leftover]:
    cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
    lines = list(filter(None, (", ".join(filter(None, map(cell_text, row))) for row in cells)))
    content = hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()
    quoted = "; ".join(capped(lines, 8))
    return [Leftover(source, f'sheet "{name}"', quoted, context=content)] if lines else []


def _apply(markup: Markup, rows: Rows, source: str) -> list[Leftover]:
    """Show the cells as they are formatted, and return the rest of the markup as left-overs."""

    def value_at(row: int, column: int) -> Any:
        return rows[row][column] if row < len(rows) and column < len(rows[row]) else ""

    notes = list(markup.notes)
    for (row, column), code in markup.formats.items():
        if not isinstance(value := value_at(row, column), int | float):
            continue
        if isinstance(meaning := format_meaning(code), Number):
            rows[row][column] = meaning._replace(value=round(meaning.value * value, 12))
        else:
            notes.append(("words in a number's format", str(meaning), row))
    for row, column in markup.unstored:
        rows.extend([] for _ in range(row + 1 - len(rows)))
        rows[row].extend([""] * (column + 1 - len(rows[row])))
        rows[row][column] = Number(fault="a formula with no stored value; open and save the file")
    struck = ((cell_text(value_at(*cell)), cell[0]) for cell in markup.struck)
    notes += [("struck through", text, row) for text, row in struck if text]
    printed = [
        Leftover(source, "the page's header or footer", text, kinds=kinds_named(text))
        for text in markup.titles
    ]
    numbered = ((where, text, None if row is None else row + 1) for where, text, row in notes)
    return printed + [Leftover(source, where, text, row, row) for where, text, row in numbered]


def _check_size(source: str, archive: zipfile.ZipFile) -> None:
    """Refuse before unpacking: the workbook library allocates a sheet's whole bounding box."""
    for member, kind in (("content.xml", "an OpenDocument"), ("xl/workbook.bin", "a binary Excel")):
        if member in archive.namelist():
            raise InputError(f"{source} is {kind} file. Save it as .xlsx or CSV.")
    if sum(member.file_size for member in archive.infolist()) > grid.MAX_UNPACKED_MB * 2**20:
        raise too_large(source, f"{grid.MAX_UNPACKED_MB} MB unpacked")
    for name in archive.namelist():
        if "worksheets/" in name and name.endswith(".xml"):
            height, columns = 0, {b"A"}
            for cell in FILLED_CELL.finditer(archive.read(name)):
                columns.add(cell[1])
                height = max(height, int(cell[2]))
            check_extent(source, height, max(map(column_number, columns)))


def _choose_sheet(
    source: str, workbook: CalamineWorkbook, sheet: str | None, known_headers: Callable[[Rows], int]
) -> str:
    def head(name: str) -> Rows:
        return workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEAD_ROWS)

    names = workbook.sheet_names
    visible = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if sheet is not None:
        found = [name for name in names if name.strip().casefold() == sheet.strip().casefold()]
    elif len(visible) > 1:
        found = [name for name in visible if known_headers(head(name)) > 1]
    else:
        found = visible
    if len(found) != 1:
        problem = "has several sheets" if sheet is None else f"has no sheet {sheet!r}"
        choices = " or ".join(advice(sheet=name) for name in found or visible or names)
        raise InputError(f"{source} {problem}. Choose with {choices}.")
    return found[0]


def _spread_merged(rows: Rows, ranges: list[Any]) -> frozenset[tuple[int, int]]:
    """Fill each merged range, and return the row number and column of each copy of a number."""
    copies = set()
    for (top, left), (bottom, right) in ranges:
        if top < len(rows) and left < len(rows[top]):
            value = rows[top][left]
            # A heading spans its columns, but a number is one measurement of one quantity.
            numeric = looks_numeric(cell_text(value))
            end = left + 1 if numeric else min(right + 1, len(rows[top]))
            for number, row in enumerate(rows[top : bottom + 1], top + 1):
                row[left:end] = [value] * (end - left)
                if numeric and number > top + 1:
                    copies.add((number, left))
    return frozenset(copies)
