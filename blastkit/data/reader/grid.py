"""Rows of cells within the size limits, and a text file as such rows."""

import csv
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from blastkit.data.review import Leftover
from blastkit.errors import InputError, advice

MAX_FILE_MB = 50
MAX_UNPACKED_MB = 250
MAX_ROWS = 200_000
MAX_CELLS = 5_000_000
#: The header is looked for in this many leading rows.
HEAD_ROWS = 100

Rows = list[list[Any]]
# A table of numbers has too few letters to tell more code pages apart: "m³" would become "mł".
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
ENCODING_ADVICE = (
    f"Name its code page, as in {advice(encoding='cp1254')} for Turkish (cp1250 Polish, cp1251 "
    "Russian, gbk Chinese, cp932 Japanese)"
)


@dataclass(frozen=True)
class Grid:
    """Cells as the file holds them.

    Attributes
    ----------
    delimiter, encoding
        Of a text file; None for a workbook.
    merged
        The row number and column of each cell that only repeats a merged number above it.
    extras
        What a workbook holds besides this sheet's values.
    """

    source: str
    rows: Rows
    delimiter: str | None = None
    encoding: str | None = None
    merged: frozenset[tuple[int, int]] = frozenset()
    extras: tuple[Leftover, ...] = ()
    sheet_name: str = ""


def column_letter(position: int) -> str:
    """A spreadsheet's name for a column.

    >>> column_letter(0), column_letter(27)
    ('A', 'AB')
    """
    higher, digit = divmod(position, 26)
    return (column_letter(higher - 1) if higher else "") + chr(ord("A") + digit)


def too_large(source: str, limit: str) -> InputError:
    """The refusal of a file that is past a size limit."""
    return InputError(f"{source} is over the limit of {limit}. Keep only the table, or split it.")


def check_extent(source: str, height: int, width: int) -> None:
    """Refuse too many rows or cells."""
    if height > MAX_ROWS + HEAD_ROWS:
        raise too_large(source, f"{MAX_ROWS:,} rows")
    if height * width > MAX_CELLS:
        raise too_large(source, f"{MAX_CELLS:,} cells")


def read_bytes(path: Path) -> bytes:
    """A file's content, within the size limit."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if path.stat().st_size > MAX_FILE_MB * 2**20:
        raise too_large(path.name, f"{MAX_FILE_MB} MB")
    return path.read_bytes()


def decode(source: str, content: bytes, encoding: str | None) -> tuple[str, str]:
    """A file's text with plain line ends, and the encoding that it was read in."""
    if encoding is None:
        if (found := from_bytes(content, cp_isolation=_ENCODINGS).best()) is None:
            raise InputError(
                f"{source} is not text in a known encoding. {ENCODING_ADVICE}, or save it as "
                "UTF-8 CSV or .xlsx."
            )
        encoding = found.encoding
    try:
        text = content.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{source} cannot be read as {encoding}. {ENCODING_ADVICE}.") from error
    # Some seismographs end their lines with LF CR.
    text = text.replace("\r\n", "\n").replace("\n\r", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").rstrip("\x1a\x00"), encoding


def read_text(source: str, text: str, encoding: str, known_headers: Callable[[Rows], int]) -> Grid:
    """Split decoded text, using ``known_headers`` to tell which delimiter gives a table."""

    def records(delimiter: str, part: str, strict: bool) -> Iterable[list[str]]:
        lines = io.StringIO(part)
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
    check_extent(source, len(rows), max(map(len, rows), default=0))
    return Grid(source, rows, delimiter, None if text.isascii() else encoding)
