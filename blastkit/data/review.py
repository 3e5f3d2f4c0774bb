"""Left-overs: the parts of a file that were neither read nor shown to be harmless.

No claim is made from a file until a person has reviewed those that may bear on it.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from blastkit.data.project import Project, load_project
from blastkit.errors import NOT_UNDERSTOOD, InputError, advice
from blastkit.vocabulary.formatting import capped, printable, row_list
from blastkit.vocabulary.quantities import describe
from blastkit.vocabulary.units import find_unit

MAX_WORDINGS = 100
#: The lists in which a project keeps what people said of left-overs.
ANSWERS = ("reviewed", "confirmed", "harmless", "unproven")
_MAX_QUOTED = 500
# No vowels or digits, so that a code spells no word and YAML takes none for a number.
_LETTERS, _CODE_LENGTH = "bcdfghjkmnpqrstvwxz", 6
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


class Leftover(NamedTuple):
    """One part of a file.

    Attributes
    ----------
    source, where, text, row
        The file, the kind of place in it, its own words, and its row or export if it has one.
    touches
        The record on which it may bear; None for every record.
    kinds
        The kinds of unit that a claim must use for it to matter; None if it always may.
    quantity
        For a cell that could not be read as its quantity. A claim that uses this has a fault too.
    context
        Stands for the rest of its row or sheet, so that the same words elsewhere are new.
    in_table
        Whether the table still holds it, so that reading the table finds it again.
    """

    source: str
    where: str
    text: str
    row: int | str | None = None
    touches: float | None = None
    kinds: frozenset[str] | None = None
    quantity: str = ""
    context: str = ""
    in_table: bool = False

    @property
    def mark(self) -> str:
        """What a project file remembers it by."""
        return _digest([self.where, self.text, self.context], 10)

    @property
    def quoted(self) -> str:
        """Its place and its words."""
        return f"{self.where}: {quoted(self.text)}"


@dataclass(frozen=True)
class Review:
    """The left-overs that bear on a claim: those still ``open``, and those reviewed."""

    open: tuple[Leftover, ...] = ()
    done: tuple[Leftover, ...] = ()
    code: str = ""

    def __add__(self, other: "Review") -> "Review":
        return Review(
            tuple(dict.fromkeys((*self.open, *other.open))),
            tuple(dict.fromkeys((*self.done, *other.done))),
            "".join(dict.fromkeys(_parts(self.code + other.code))),
        )

    def message(self) -> str:
        """Everything that is open, and the one step that answers it; "" if nothing is."""
        if not self.open:
            return ""
        return "\n".join(
            [
                f"{NOT_UNDERSTOOD}, and might change the answer:",
                *quote(self.open, MAX_WORDINGS),
                "Mend the file where one matters. If you have read them all and none does, add "
                f"{advice(reviewed=self.code)}",
            ]
        )

    def notes(self) -> list[str]:
        """What a document says of the left-overs that were reviewed."""
        heading = "Reviewed by a person, and found not to change the answer:"
        return ["\n".join([heading, *quote(self.done, MAX_WORDINGS)])] if self.done else []

    def require(self) -> None:
        """Refuse while anything is open."""
        if self.open:
            error = InputError(self.message())
            error.review = self  # type: ignore[attr-defined]
            raise error


def review_all(*readers: Callable[[], Any]) -> None:
    """Ask once about the left-overs of several readings, each of which would ask on its own.

    Parameters
    ----------
    readers
        Each reads a file for a claim. Other refusals wait.
    """
    total = Review()
    for read in readers:
        try:
            total += getattr(read(), "review", Review())
        except InputError as error:
            total += getattr(error, "review", Review())
    total.require()


def review(leftovers: Iterable[Leftover], used: Collection[str], code: str | None) -> Review:
    """Which left-overs bear on a claim that uses these quantities, and whether they are answered.

    ``code`` may join the codes of several files. A project remembers what a code answered.
    """
    bearing, project = bearing_on(leftovers, used), load_project()
    marks = [one.mark for one in bearing]
    remembered = {*project.reviewed, *project.confirmed}
    remembered |= {one.mark for one in bearing if is_harmless_at(project, one)}
    new = [(one, mark) for one, mark in zip(bearing, marks, strict=True) if mark not in remembered]
    wanted = _digest(sorted(mark for _, mark in new), _CODE_LENGTH)
    if new and wanted not in _parts(str(code or "")):
        done = (one for one, mark in zip(bearing, marks, strict=True) if mark in remembered)
        return Review(tuple(one for one, _ in new), tuple(done), wanted)
    if new and project.path:
        with suppress(OSError, InputError):  # a read-only or full project only asks again
            project.remember("reviewed", {mark: one.quoted for one, mark in new})
    return Review((), tuple(bearing), wanted if new else "")


def bearing_on(leftovers: Iterable[Leftover], used: Collection[str]) -> list[Leftover]:
    """Those that may bear on a claim which uses these quantities."""
    kinds = {unit.kind for name in used if (unit := find_unit(describe(name).unit))}
    return [o for o in leftovers if o.quantity not in used and (o.kinds is None or o.kinds & kinds)]


def is_harmless_at(project: Project, one: Leftover) -> bool:
    """Whether a project lists a left-over's words, or its sheet, as always harmless."""
    return one.text in project.harmless or (
        one.where.startswith("sheet") and one.where in project.harmless
    )


def answer_to(project: Project, group: Sequence[Leftover]) -> str:
    """Which of ``ANSWERS`` a project holds for all of some left-overs; else ""."""
    if is_harmless_at(project, group[0]):
        return "harmless"
    marks = {one.mark for one in group}
    held = {answer: set(getattr(project, answer)) for answer in ("unproven", "confirmed")}
    held["reviewed"] = {*project.reviewed, *project.confirmed}
    return next((answer for answer, known in held.items() if marks <= known), "")


def give_answer(project: Project, group: Sequence[Leftover], answer: str) -> Project:
    """Put one of ``ANSWERS`` to some left-overs in a project; "" takes their answer back."""
    marks = {one.mark: one.quoted for one in group}
    wordings = {one.where if one.where.startswith("sheet") else one.text: "" for one in group}
    project = project.forget(ANSWERS, {*marks, *wordings})
    return (
        project.remember(answer, wordings if answer == "harmless" else marks) if answer else project
    )


def by_wording(leftovers: Iterable[Leftover]) -> dict[tuple[str, str, str], list[Leftover]]:
    """Left-overs by file, place and words. A column's numbers are one group, with no words."""
    groups = defaultdict(list)
    for one in leftovers:
        is_number = one.in_table and _NUMBER.fullmatch(one.text)
        groups[one.source, one.where, "" if is_number else one.text].append(one)
    return groups


def in_a_line(group: list[Leftover]) -> str:
    """One of the groups of :func:`by_wording`, quoted."""
    texts = list(dict.fromkeys(one.text for one in group))
    if len(texts) > 8:
        texts.sort(key=float)
        said = f"{len(texts):,} numbers from {texts[0]} to {texts[-1]}"
    else:
        said = ", ".join(map(quoted, texts))
    rows = [one.row for one in group if isinstance(one.row, int)]
    files = list(dict.fromkeys(one.row for one in group if isinstance(one.row, str)))
    places = [*capped(files, 5), *([row_list(rows)] if rows else [])]
    return f"{', '.join([group[0].where, *places])}: {said}"


def quote(leftovers: Iterable[Leftover], most: int | None = None) -> list[str]:
    """A line for each wording. A list that is cut still names each place that has any."""
    places = defaultdict(list)
    for (source, where, _), group in by_wording(leftovers).items():
        places[source, where].append(group)
    share = max(1, most // max(1, len(places))) if most else None
    is_short = not most or sum(map(len, places.values())) <= most
    lines = []
    for (source, where), groups in places.items():
        shown = groups if is_short else groups[:share]
        lines += [f"  {source}, {in_a_line(group)}" for group in shown]
        if hidden := len(groups) - len(shown):
            lines.append(f"  {source}, {where}: {hidden:,} more, which `blastkit check` lists")
    return lines


def _parts(code: str) -> list[str]:
    return re.findall(f".{{{_CODE_LENGTH}}}", re.sub(r"\W", "", code.casefold()))


def quoted(text: str) -> str:
    """A file's own words, on one line."""
    # A backquote could make a file's own words look like advice.
    text = printable(text).replace("`", "'")
    return f'"{text}"' if len(text) <= _MAX_QUOTED else f'"{text[:_MAX_QUOTED]}…"'


def _digest(parts: Iterable[str], length: int) -> str:
    digest = hashlib.sha256("\0".join(parts).encode(errors="replace")).digest()
    return "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:length])
