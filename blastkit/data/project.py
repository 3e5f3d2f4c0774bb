"""``blastkit.toml``: what a site would otherwise type again for every job."""

import os
import tomllib
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, is_dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import msgspec

from blastkit.data.places import first_given, place_key
from blastkit.errors import InputError
from blastkit.plumbing import model_files
from blastkit.plumbing.files import write_whole
from blastkit.vocabulary.formatting import printable

FILE_NAME, VERSION = "blastkit.toml", 1
#: Names the project for this process and those that it starts; "none" is for no project.
PROJECT_VARIABLE = "BLASTKIT_PROJECT"
MAX_BYTES = 2_000_000
FileKind = Literal["records", "shots", "throws", "plan", "receivers"]
Positive = Annotated[float, msgspec.Meta(gt=0)]


@dataclass(frozen=True)
class Station:
    """A monitoring point or receiver: what else it is called, what it is, and its own limits."""

    names: tuple[str, ...] = ()
    serials: tuple[str, ...] = ()
    type: str = ""
    limits: tuple[str, ...] = ()


@dataclass(frozen=True)
class HowToRead:
    """Options for one kind of file. ``headers`` gives some of its headers one that we know."""

    headers: dict[str, str] = field(default_factory=dict)
    sheet: str = ""
    encoding: str = ""
    trigger: tuple[str, ...] = ()
    date_order: Literal["", "dmy", "mdy"] = ""
    shot_window: Positive | None = None
    sample_rate: Positive | None = None
    sample_units: str = ""


@dataclass(frozen=True)
class Project:
    """A site's settings. The manual describes each. With no ``path``, there is no project."""

    version: int = VERSION
    name: str = ""
    author: str = ""
    units: Literal["metric", "us"] = "metric"
    crs: str = ""
    permit: tuple[str, ...] = ()
    vector_sum: bool = False
    minimum: str = ""
    minimum_equipment: str = ""
    records: str = ""
    shots: str = ""
    throws: str = ""
    plan: str = ""
    sizes: str = ""
    receivers: str = ""
    models: tuple[str, ...] = ()
    hole_diameters: tuple[str, ...] = ()
    rock_factor: Positive | None = None
    prices: dict[str, float] = field(default_factory=dict)
    stations: dict[str, Station] = field(default_factory=dict)
    read: dict[FileKind, HowToRead] = field(default_factory=dict)
    harmless: tuple[str, ...] = ()
    reviewed: tuple[str, ...] = ()
    confirmed: tuple[str, ...] = ()
    unproven: tuple[str, ...] = ()
    path: Path | None = None

    @property
    def credit(self) -> list[str]:
        """A line that names the project file, if there is one."""
        if self.path is None:
            return []
        return [f"Project: {printable(self.path.parent.name)}/{printable(self.path.name)}."]

    def file(self, kind: str) -> Path | None:
        """The project's file of a ``kind``, such as "receivers", if it names one."""
        if not (self.path and (name := getattr(self, kind))):
            return None
        with self.blame(kind):
            if not (found := self.path.parent / Path(name).expanduser()).exists():
                raise InputError(f"there is no file {name}.")
        return found

    def located(self, text: str) -> str:
        """A model or limit, with any file that ``text`` names found from the project's folder."""
        prefix = "classical:" if text.startswith("classical:") else ""
        path = (self.path or Path()).parent / text.removeprefix(prefix)
        return f"{prefix}{path}" if os.path.isfile(path) else text  # noqa: PTH113 (any text)

    def station_of(self, table: Any, columns: Sequence[str]) -> Any:
        """For each row of a ``table``, the station that the first of some ``columns`` names."""
        spellings = self.spellings()
        names = table.reindex(columns=columns).astype(object)
        known = names.map(lambda name: spellings.get(place_key(name)), na_action="ignore")
        return first_given(known)

    def apply_stations(self, table: Any, columns: Sequence[str]) -> None:
        """Add to a ``table`` the type and the limits of each station that its ``columns`` name."""
        if not self.stations:
            return
        keys = self.station_of(table, columns)
        for name, station in self.stations.items():
            if (rows := keys == name).any():
                for new in {"structure_type", "own_limits"} - set(table):
                    table[new] = None
                types, limits = (table[n].astype(object) for n in ("structure_type", "own_limits"))
                own = [*map(self.located, station.limits)]
                table["structure_type"] = types.mask(rows & types.isna(), station.type or None)
                table["own_limits"] = limits.mask(
                    rows, [joined_limits([old, *own]) for old in limits]
                )

    def keep_model(self, path: Path, hazard: str) -> "Project":
        """Make the model at a ``path`` the project's one for a ``hazard``."""
        assert self.path is not None
        others = [
            text for text in self.models if model_files.hazard_of(self.located(text)) != hazard
        ]
        name = Path(os.path.relpath(path.absolute(), self.path.parent)).as_posix()
        return self.change(["models"], list(dict.fromkeys([*others, name])))

    def spellings(self) -> dict[str, str]:
        """The station that each name or serial number stands for, by its key."""
        found: dict[str, str] = {}
        for name, station in self.stations.items():
            for other in (name, *station.names, *station.serials):
                if found.setdefault(place_key(other), name) != name:
                    with self.blame("stations", name):
                        raise InputError(f"{other!r} also stands for {found[place_key(other)]}.")
        return found

    @contextmanager
    def blame(self, *keys: str) -> Iterator[None]:
        """Add to a refusal the line on which the setting under these ``keys`` stands."""
        try:
            yield
        except InputError as error:
            if self.path is None:
                raise
            raise _at(self.path, _text(self.path), keys, str(error)) from error

    def change(self, keys: Sequence[str], value: Any) -> "Project":
        """Set the ``value`` under some ``keys``, or remove it if it is empty, and save the file."""
        import tomlkit

        with self._edited() as table:
            for key in keys[:-1]:
                table = table.setdefault(
                    key, tomlkit.table(is_super_table=key == keys[0] != keys[-2])
                )
            if value or value == {}:
                table[keys[-1]] = value
            else:
                table.pop(keys[-1], None)
        return load_project(self.path)

    def remember(self, key: str, entries: Mapping[str, str]) -> "Project":
        """Add ``entries`` to the list under a ``key``, each with its comment, and save the file."""
        import tomlkit

        with self._edited() as document:
            kept = document.setdefault(key, tomlkit.array()).multiline(True)
            for entry in sorted(entries.keys() - set(kept)):
                kept.add_line(entry, comment=printable(entries[entry])[:120] or None)
        return load_project(self.path)

    def forget(self, keys: Iterable[str], entries: Collection[str]) -> "Project":
        """Take ``entries`` out of the lists under some ``keys``, and save the file."""
        with self._edited() as document:
            for kept in (document[key] for key in keys if isinstance(document.get(key), list)):
                for position in reversed([at for at, one in enumerate(kept) if one in entries]):
                    del kept[position]
        return load_project(self.path)

    @contextmanager
    def _edited(self) -> Iterator[Any]:
        """The file with its comments. It is replaced whole, and only if it is still sound."""
        import tomlkit

        assert self.path is not None
        document = tomlkit.parse(_text(self.path))
        yield document
        _parsed(self.path, text := tomlkit.dumps(document))
        write_whole(self.path.resolve(), text)


def joined_limits(texts: Iterable[Any]) -> str | None:
    """Limits in one text, as the column ``own_limits`` holds them."""
    parts = (part for text in texts if isinstance(text, str) for part in text.split("|"))
    return "|".join(dict.fromkeys(parts)) or None


def load_project(path: str | Path | None = None) -> Project:
    """The project in use: the one that was named, or else ``blastkit.toml`` in the working folder.

    Parameters
    ----------
    path
        Another project's file or folder.
    """
    named = path or os.environ.get(PROJECT_VARIABLE)
    if named == "none" or not (named or Path(FILE_NAME).exists()):
        return Project()
    file = Path(named or FILE_NAME).expanduser().absolute()
    file = file / FILE_NAME if file.is_dir() else file
    return _parsed(file, _text(file))


def use_project(path: str | Path | None) -> Project:
    """Make a project the one that every later call uses, and return it.

    Parameters
    ----------
    path
        Its file or folder; "none" for no project; None to leave the choice as it is.
    """
    project = load_project(path)
    if path:
        os.environ[PROJECT_VARIABLE] = str(project.path or "none")
    return project


@contextmanager
def project_in_use(path: str | Path | None) -> Iterator[Project]:
    """:func:`use_project` until the block ends."""
    earlier = os.environ.get(PROJECT_VARIABLE)
    try:
        yield use_project(path)
    finally:
        os.environ.pop(PROJECT_VARIABLE, None)
        os.environ.update({PROJECT_VARIABLE: earlier} if earlier else {})


def start_project(folder: str | Path) -> Project:
    """The project of a ``folder``, which is given an empty one if it has none."""
    if not (path := Path(folder, FILE_NAME)).exists():
        write_whole(path, f"# A blastkit project. You may edit it.\nversion = {VERSION}\n")
    return load_project(path)


def _text(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise InputError(f"There is no project file of under {MAX_BYTES // 10**6} MB at {path}.")
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as that.") from error


@lru_cache(4)
def _parsed(path: Path, text: str) -> Project:
    try:
        values = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from error
    if "version" not in values:
        raise InputError(f"{path.name}, line 1: begin the file with version = {VERSION}")
    if values["version"] != VERSION:
        raise _at(path, text, ["version"], f"this blastkit reads version {VERSION}. Upgrade it.")

    def checked(value: Any, kind: Any, keys: list[str]) -> Any:
        holds = get_args(kind)[1] if get_origin(kind) is dict else None
        if isinstance(value, dict) and (is_dataclass(kind) or holds):
            if holds:
                kinds = dict.fromkeys(get_args(get_args(kind)[0]) or value, holds)
            else:
                kinds = get_type_hints(kind, include_extras=True)
                kinds.pop("path", None)
            for key in (key for key in value if key not in kinds):
                near = get_close_matches(key, kinds, 3) or kinds
                raise _at(path, text, [*keys, key], f"no such setting. Try {', '.join(near)}.")
            parts = {key: checked(part, kinds[key], [*keys, key]) for key, part in value.items()}
            return parts if holds else kind(**parts)
        try:
            is_one_for_many = get_origin(kind) is tuple and isinstance(value, str)
            return msgspec.convert([value] if is_one_for_many else value, kind)
        except msgspec.ValidationError as error:
            choices = get_args(kind) if get_origin(kind) is Literal else ()
            wanted = f"use {' or '.join(filter(None, choices))}" if choices else str(error)
            if kind in (str, tuple[str, ...]):
                wanted = "write it in quotes, with any unit"
            raise _at(path, text, keys, f"{value!r} does not fit: {wanted}.") from error

    return replace(checked(values, Project, []), path=path)


def _at(path: Path, text: str, keys: Sequence[str], problem: str) -> InputError:
    """A refusal that names the first line by which the file holds a setting."""
    lines = text.splitlines(keepends=True)

    def holds_it(count: int) -> bool:
        for end in range(count, len(lines) + 1):  # a list may run on for some lines
            try:
                table: Any = tomllib.loads("".join(lines[:end]))
                for key in keys:
                    table = table[key]
                return True
            except KeyError:
                return False
            except tomllib.TOMLDecodeError:
                continue
        return True

    line = bisect_left(range(len(lines)), True, key=holds_it)
    return InputError(f"{path.name}, line {line}, {'.'.join(keys)}: {problem}")
