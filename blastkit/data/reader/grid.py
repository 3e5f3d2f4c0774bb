"""A CSV file or workbook as rows of cells, within the size limits."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from blastkit.errors import InputError

MAX_FILE_MB = 50
MAX_UNPACKED_MB = 250
MAX_ROWS = 200_000
MAX_CELLS = 5_000_000
#: The header is looked for in this many leading rows.
HEAD_ROWS = 100

Rows = list[list[Any]]
# A table of numbers has too few letters to tell more code pages apart: "m³" would become "mł".
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


@dataclass(frozen=True)
class Grid:
    """Cells as the file holds them; ``delimiter`` is None for a workbook."""

    source: str
    rows: Rows
    delimiter: str | None = None


def column_letter(position: int) -> str:
    """A spreadsheet's name for a column.

    >>> column_letter(0), column_letter(27)
    ('A', 'AB')
    """
    higher, digit = divmod(position, 26)
    return (column_letter(higher - 1) if higher else "") + chr(ord("A") + digit)


def read_grid(path: Path, sheet: str | None, known_headers: Callable[[Rows], int]) -> Grid:
    """Read the cells, using ``known_headers`` to tell which delimiter or sheet gives a table."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if path.stat().st_size > MAX_FILE_MB * 2**20:
        raise _too_large(path.name, f"{MAX_FILE_MB} MB")
    content = path.read_bytes()
    if content.startswith(_WORKBOOK_SIGNATURES):
        try:
            return _read_workbook(path.name, content, sheet, known_headers)
        except (CalamineError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path.name} does not open as a workbook ({error}). Save it again, without a "
                "password, as .xlsx or CSV."
            ) from error
    if sheet is not None:
        raise InputError(f"{path.name} is a text file and has no sheets. Leave out --sheet.")
    return _read_text(path.name, content, known_headers)


def _too_large(source: str, limit: str) -> InputError:
    return InputError(f"{source} is over the limit of {limit}. Keep only the table, or split it.")


def _check_extent(source: str, height: int, width: int) -> None:
    if height > MAX_ROWS + HEAD_ROWS:
        raise _too_large(source, f"{MAX_ROWS:,} rows")
    if height * width > MAX_CELLS:
        raise _too_large(source, f"{MAX_CELLS:,} cells")


def _read_text(source: str, content: bytes, known_headers: Callable[[Rows], int]) -> Grid:
    decoded = from_bytes(content, cp_isolation=_ENCODINGS).best()
    if decoded is None:
        raise InputError(
            f"{source} is not text in a known encoding. Save it as UTF-8 CSV or .xlsx."
        )
    text = str(decoded).lstrip("\ufeff").rstrip("\x1a\x00")

    def records(delimiter: str, part: str, strict: bool) -> Iterable[list[str]]:
        lines = io.StringIO(part, newline=None)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def merit(delimiter: str) -> tuple[int, int]:
        head = list(islice(records(delimiter, text[:100_000], strict=False), HEAD_ROWS))
        return known_headers(head), sum(len(row) > 1 for row in head)

    # On a tie the comma loses, because it also appears inside numbers and names.
    delimiter = max("\t;|,", key=merit)
    if not merit(delimiter)[1]:
        delimiter = ","
    rows: Rows = []
    try:
        rows.extend(islice(records(delimiter, text, strict=True), MAX_ROWS + HEAD_ROWS + 1))
    except csv.Error as error:
        raise InputError(
            f"{source}, row {len(rows) + 1}: {error}. Look there for a stray quotation mark."
        ) from error
    _check_extent(source, len(rows), max(map(len, rows), default=0))
    return Grid(source, rows, delimiter)


def _check_archive(source: str, content: bytes) -> None:
    """Refuse before unpacking: the workbook library allocates a sheet's whole bounding box."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "content.xml" in archive.namelist():
            raise InputError(f"{source} is an OpenDocument file. Save it as .xlsx or CSV.")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
            raise _too_large(source, f"{MAX_UNPACKED_MB} MB unpacked")
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                height, last = 0, b"A"
                for cell in _FILLED_CELL.finditer(archive.read(name)):
                    letters, row = cell.groups()
                    height = max(height, int(row))
                    if (len(letters), letters) > (len(last), last):
                        last = letters
                width = sum((code - 64) * 26**power for power, code in enumerate(last[::-1]))
                _check_extent(source, height, width)


def _read_workbook(
    source: str, content: bytes, sheet: str | None, known_headers: Callable[[Rows], int]
) -> Grid:
    if content.startswith(b"PK"):
        _check_archive(source, content)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = workbook.sheet_names

    def head(name: str) -> Rows:
        return workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEAD_ROWS)

    if sheet is not None:
        found = [name for name in names if name.strip().casefold() == sheet.strip().casefold()]
    elif len(names) > 1:
        found = [name for name in names if known_headers(head(name)) > 1]
    else:
        found = names
    if len(found) != 1:
        problem = "has several sheets" if sheet is None else f"has no sheet {sheet!r}"
        choices = " or ".join(f'--sheet "{name}"' for name in found or names)
        raise InputError(f"{source} {problem}. Choose with {choices}.")

    cells = workbook.get_sheet_by_name(found[0], load_merged_cells=True)
    _check_extent(source, cells.total_height, cells.total_width)
    rows: Rows = list(cells.to_python(skip_empty_area=False))
    for (top, left), (bottom, right) in cells.merged_cell_ranges or ():
        if top < len(rows) and left < len(rows[top]):
            value = rows[top][left]
            # A heading spans its columns, but a number is one measurement of one quantity.
            end = min(right + 1, len(rows[top])) if isinstance(value, str) else left + 1
            for row in rows[top : bottom + 1]:
                row[left:end] = [value] * (end - left)
    return Grid(f"{source}, sheet {found[0]}" if len(names) > 1 else source, rows)
