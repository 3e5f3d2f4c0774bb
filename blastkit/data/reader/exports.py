"""Seismograph exports as a table with a row per file, and waveforms that are no table."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from blastkit.data.project import FILE_NAME
from blastkit.data.reader.faults import Fault, Kind
from blastkit.data.reader.grid import HEAD_ROWS, Grid, decode, read_bytes
from blastkit.data.reader.headers import is_listed, parse_header
from blastkit.data.review import Leftover
from blastkit.data.seismograph import Event, parse_export
from blastkit.data.seismograph.text import key_of
from blastkit.errors import InputError
from blastkit.vocabulary import harmless
from blastkit.vocabulary.formatting import capped, printable
from blastkit.vocabulary.quantities import CENSORED_SUFFIX, COMPONENTS, QUANTITIES, in_words
from blastkit.vocabulary.units import kinds_named

MAX_FILES = 10_000
MAX_FOLDER_MB = 3_000
_TEXT_SUFFIXES = (".csv", ".txt", ".asc", ".tsv")
_SYSTEM_FILES = (".ds_store", "thumbs.db", "desktop.ini")
_KNOWN = "Instantel's or Vibracord's text export of one event"
_REMEDY = "Export each such event again, or move the file out of the folder."
_SAMPLES_JUDGED, _FEWEST_SAMPLES, _MOST_CHANNELS = 8_000, 100, 20


@dataclass
class Exports:
    """A row per file, numbered from 1, with the faults and notes that go with them."""

    source: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    leftovers: list[Leftover] = field(default_factory=list)

    def add(self, name: str, event: Event) -> None:
        """Add a file's event. Its samples are not kept."""
        values, doubts = event.row()
        self.rows.append({"file": name, **values})
        for text, kinds in _leftover_lines(event):
            where, context = "a line of the export", f"{values.get('date')} {values.get('time')}"
            self.leftovers.append(
                Leftover(self.source, where, text, name, len(self.rows), kinds, "", context)
            )
        for quantity, doubt in doubts.items():
            shared = doubt == event.doubts.get("") or list(doubts.values()).count(doubt) > 2
            first = next(other for other, why in doubts.items() if why == doubt)
            why = f"{name}: {doubt}" if shared else f"{name}, {in_words([first])}: {doubt}"
            self.faults.append(Fault(Kind.SUSPECT_PEAK, quantity, len(self.rows), why, _REMEDY))

    def add_unread(self, name: str, why: str) -> None:
        """Add an empty row for a file that may hold an event."""
        self.rows.append({"file": name})
        self.faults.append(Fault(Kind.UNREAD_FILE, "", len(self.rows), f"{name}: {why}", _REMEDY))

    def table(self) -> pd.DataFrame:
        """The rows, labels first, without the labels that no file has."""
        table = pd.DataFrame(self.rows, pd.RangeIndex(1, len(self.rows) + 1, name="row"))
        labels = [n for n in table if n in QUANTITIES and QUANTITIES[n].role == "label"]
        empty = [name for name in labels if not table[name].fillna("").any()]
        order = sorted(table, key=lambda name: (name not in labels, name.endswith(CENSORED_SUFFIX)))
        return table[order].drop(columns=empty)


def _leftover_lines(event: Event) -> Iterator[tuple[str, frozenset[str] | None]]:
    """Each line that nothing read and that may matter, and the kinds of unit that make it so."""
    for name, value in event.unread:
        text = f"{name}: {value}".strip(": ")
        is_test = key_of(name) == "trigger" and not re.fullmatch(
            harmless.TRIGGERS, value.casefold()
        )
        if re.fullmatch(harmless.EXPORT_SETTINGS, key_of(name)) and not is_test:
            continue
        if not is_listed(name, harmless.LABELS):
            yield text, None
        elif kinds := kinds_named(value):
            yield text, kinds


def read_export(
    path: str | Path,
    *,
    encoding: str | None = None,
    sample_rate: float | None = None,
    sample_units: str | None = None,
) -> Event:
    """One export with its samples, for drawing the waveform.

    Parameters
    ----------
    path
        Instantel's or Vibracord's text export of one event.
    encoding, sample_rate, sample_units
        As for :func:`blastkit.read_table`.
    """
    text, _ = decode("it", read_bytes(Path(path)), encoding)
    if event := parse_export(text, sample_rate, sample_units):
        return event
    raise InputError(f"it is not {_KNOWN}")


def read_folder(folder: Path, shot_log: Path | None, **options: Any) -> Exports:
    """Every file in a folder and its subfolders but the shot log, in the order of their names."""
    paths = sorted(islice(_files(folder), MAX_FILES + 1))
    size_mb = sum(path.stat().st_size for path in paths if path.is_file()) / 2**20
    if len(paths) > MAX_FILES or size_mb > MAX_FOLDER_MB:
        raise InputError(
            f"{printable(str(folder))} is over the limit of {MAX_FILES:,} files or "
            f"{MAX_FOLDER_MB:,} MB. Read a year or a station at a time."
        )
    texts = {path for path in paths if path.suffix.casefold() in _TEXT_SUFFIXES}
    exports, originals = Exports(printable(folder.name or str(folder))), _originals(paths, texts)
    for path in paths:
        name = printable(path.relative_to(folder).as_posix())
        if path.name == FILE_NAME or (shot_log and path.resolve() == shot_log.resolve()):
            continue
        if path in originals:
            continue
        if not path.is_file():
            exports.add_unread(name, "it is a link, or a folder that cannot be opened")
        elif path not in texts:
            exports.add_unread(name, "it is not a .csv or .txt export")
        else:
            try:
                exports.add(name, read_export(path, **options))
            except InputError as error:
                exports.add_unread(name, str(error).rstrip("."))
            except OSError as error:
                exports.add_unread(name, f"it cannot be opened ({error.strerror})")
    if originals:
        named = ", ".join(capped(sorted(printable(path.name) for path in originals), 5))
        exports.notes.append(f"Read from the text export of the same name: {named}.")
    return exports


def _originals(paths: list[Path], texts: set[Path]) -> set[Path]:
    """The originals and printouts whose text export is here: beside them, or alone of its name."""
    exported = {(path.parent, path.stem.casefold()) for path in texts}
    stems = {stem for _, stem in exported}
    others = [path for path in paths if path not in texts]
    beside = {p.stem.casefold() for p in others if (p.parent, p.stem.casefold()) in exported}
    namesakes = Counter(path.name.casefold() for path in others)
    return {
        path
        for path in others
        for name in (path.name.casefold(), path.stem.casefold())
        if (path.parent, name) in exported
        or (name in stems and namesakes[path.name.casefold()] == 1 and name not in beside)
    }


def _files(folder: Path) -> Iterator[Path]:
    """Each file, and each folder that cannot be entered or may lead in a circle."""
    try:
        entries = list(islice(folder.iterdir(), MAX_FILES + 1))
    except OSError:
        yield folder
        return
    for path in entries:
        if path.is_dir() and not path.is_symlink():
            yield from _files(path)
        elif path.name.casefold() not in _SYSTEM_FILES and not path.name.startswith("._"):
            yield path


def refuse_unknown_waveform(grid: Grid) -> None:
    """Refuse samples, which would otherwise each be judged as an event."""
    rows = [row for row in grid.rows[:_SAMPLES_JUDGED] if len(row) <= _MOST_CHANNELS]
    glimpse = (str(cell) for row in rows[:: len(rows) // 300 + 1] for cell in row)
    if not any(cell.startswith("-") or " -" in cell for cell in glimpse):
        return
    split = [str(row[0]).split() if len(row) == 1 else row for row in rows]
    width = mode(map(len, filter(None, split)))
    cells = pd.DataFrame([row for row in split if len(row) == width], dtype=str)
    numbers = cells.apply(lambda texts: pd.to_numeric(texts.str.replace(",", "."), errors="coerce"))
    numbers = numbers.loc[:, numbers.count() > numbers.count().max() / 2].dropna()
    # A clock or a counter is no channel.
    channels = numbers.loc[:, (numbers.diff() < 0).any() & np.isfinite(numbers).all()]
    swinging = channels.loc[:, (channels.min() < -channels.max() / 5) & (channels.max() > 0)]
    if swinging.empty or 2 * swinging.shape[1] < channels.shape[1]:
        return
    crossings = (np.sign(swinging).diff().abs().sum() / 2).median()
    smooth = (swinging.diff().std() < swinging.std()).mean() > 0.5 and crossings >= 4
    head = (row for row in rows[:HEAD_ROWS] if len(row) > 2)  # not the lines of a name and a value
    named = {parse_header(str(cell)).quantity for row in head for cell in row} - {None}
    only_channels = named & set(COMPONENTS) and named <= {*COMPONENTS, "time", "aop_db", "pvs_mm_s"}
    if only_channels or (smooth and len(numbers) >= _FEWEST_SAMPLES):
        raise InputError(
            f"{grid.source} is a waveform, in a layout that blastkit does not know. Give {_KNOWN}, "
            "or a table with each event's peaks in a row."
        )
