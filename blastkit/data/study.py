"""A table made ready for a chapter: which columns are inputs, targets and groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blastkit.data.reader import read_with_report, required_for
from blastkit.errors import InputError
from blastkit.quantities import CENSORED_SUFFIX, TARGETS, default_inputs, describe, in_words
from blastkit.validation import hold_out

MIN_ROWS = 20
MIN_GROUPS = 5
MAX_ROWS = 20_000
# An input with more gaps than this costs more rows than it is worth, unless the user names it.
_MAX_MISSING_SHARE = 0.1
_INFERRED_GROUP = "inferred_group"


@dataclass(frozen=True)
class Study:
    """Complete rows of a table, with the roles of its columns."""

    table: pd.DataFrame
    inputs: list[str]
    targets: list[str]
    group: str | None
    source: str
    synthetic: bool
    reading_report: str = ""
    notes: tuple[str, ...] = ()
    set_aside: tuple[dict[str, Any], ...] = ()

    def __len__(self) -> int:
        return len(self.table)

    @property
    def X(self) -> pd.DataFrame:
        """The inputs."""
        return self.table[self.inputs]

    @property
    def y(self) -> Any:
        """The target as a Series, or several as a DataFrame."""
        return self.table[self.targets if len(self.targets) > 1 else self.target]

    @property
    def target(self) -> str:
        """Name of the first target."""
        return self.targets[0]

    @property
    def unit(self) -> str:
        """Unit of the first target."""
        return describe(self.target).unit

    @property
    def groups(self) -> np.ndarray:
        """A number per row, shared by rows that must stay on one side of any split."""
        return pd.factorize(self.table[self.group or _INFERRED_GROUP])[0]

    def rows(self, positions: np.ndarray) -> "Study":
        """The same study on some of its rows."""
        return replace(self, table=self.table.iloc[positions])

    def split(self, test_share: float, seed: int) -> tuple["Study", "Study"]:
        """Training and test studies, with whole groups held out."""
        train, test = hold_out(self.groups, test_share, seed)
        return self.rows(train), self.rows(test)

    def sample(self, max_rows: int | None, seed: int) -> "Study":
        """Whole groups drawn at random, up to about ``max_rows``; all of them if they fit."""
        if max_rows is None or len(self) <= max_rows:
            return self
        groups = self.groups
        order = np.random.default_rng(seed).permutation(groups.max() + 1)
        fitting = np.searchsorted(np.bincount(groups)[order].cumsum(), max_rows, side="right")
        return self.rows(np.flatnonzero(np.isin(groups, order[: max(fitting, 2 * MIN_GROUPS)])))

    def with_inputs(self, inputs: Sequence[str]) -> "Study":
        """The same rows with other columns as the inputs."""
        return replace(self, inputs=list(inputs))

    def with_target(self, name: str, values: np.ndarray) -> "Study":
        """The same rows with these values as the only target."""
        return replace(self, table=self.table.assign(**{name: values}), targets=[name])

    def ungrouped(self) -> "Study":
        """The same rows, each a group of its own. Splits then leak: use it only to show that."""
        table = self.table.assign(**{_INFERRED_GROUP: np.arange(len(self))})
        return replace(self, table=table, group=None)

    def summary(self) -> str:
        """A few sentences of Markdown on what the table holds."""
        origin = "**synthetic** rows" if self.synthetic else "rows"
        lines = [
            f"The study uses {len(self):,} {origin} from `{self.source}`. "
            f"It predicts {in_words(self.targets)} from {in_words(self.inputs)}."
        ]
        if (count := self.groups.max() + 1) < len(self):
            origin = f"in `{self.group}`" if self.group else "of rows that may be one blast"
            lines[0] += f" Splits keep each of the {count} groups {origin} whole."
        lines += self.notes
        if self.set_aside:
            lines.append(f"{len(self.set_aside)} rows were set aside; the list below names them.")
        return "\n\n".join(lines)

    def provenance(self) -> dict[str, Any]:
        """The ``data`` entry of results.json."""
        return {
            "rows": len(self),
            "synthetic": self.synthetic,
            "source": self.source,
            "targets": self.targets,
            "inputs": self.inputs,
            "group": self.group,
            "groups": int(self.groups.max() + 1),
            "set_aside": list(self.set_aside),
            "reading": self.reading_report,
        }


def load_study(
    path: str | Path,
    subject: str,
    *,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    target: str | Sequence[str] | None = None,
    inputs: str | Sequence[str] | None = None,
    group: str | None = None,
    usual_inputs: Sequence[str] | None = None,
    required: Sequence[str] | None = None,
) -> Study:
    """Read a file for a chapter, and refuse at once if it cannot support a study.

    Parameters
    ----------
    subject
        "flyrock", "ppv", "airblast", "column" or "fragmentation".
    sheet, columns, units
        As for :func:`blastkit.read_table`.
    target, inputs, group
        Canonical names or the file's own headers. By default the subject's outcome, every
        known input that bears on it, and the blast (for columns, the study).
    usual_inputs
        Narrows the default inputs to those of these that the file has.
    required
        Inputs that the chapter cannot do without; by default charge and distance for waves.
    """
    named_targets, named_inputs = _names(target), _names(inputs)
    needed = required_for(subject) if required is None else list(required)
    reading = read_with_report(
        path,
        hazard=None if named_targets else subject,
        sheet=sheet,
        columns=columns,
        units=units,
        required=needed,
        optional=[*default_inputs(subject), *named_targets, *named_inputs],
    )
    source = reading.source
    targets = [reading.numeric_column(name) for name in named_targets]
    if not targets:
        present = [name for name in TARGETS[subject] if name in reading.table]
        targets = present if subject == "column" else present[:1]
    chosen = [reading.numeric_column(name) for name in named_inputs]
    notes: list[str] = []
    if not chosen:
        usual = default_inputs(subject) if usual_inputs is None else usual_inputs
        chosen = _usable(reading.table, [name for name in usual if name not in targets], notes)
    if not chosen:
        raise InputError(
            f"{source}: no column is a known input for {subject}. Map one with "
            "--column QUANTITY=HEADER, or name your own with -p inputs HEADER,HEADER."
        )
    if shared := set(chosen) & set(targets):
        raise InputError(f"{source}: {in_words(sorted(shared))} cannot be both input and target.")

    usual_group = "study" if subject == "column" else "blast_id"
    if group:
        group = reading.column(group)
    elif usual_group in reading.table:
        group = usual_group
    reading.require_values([*targets, *chosen, *filter(None, [group])])
    for name in targets:
        marks = reading.table.get(name + CENSORED_SUFFIX)
        if marks is not None:
            reading.set_rows_aside(
                marks != "", "only a bound was recorded, which `blastkit fit` can use"
            )
    table = reading.table
    if not group:
        table = table.assign(**{_INFERRED_GROUP: _possible_blasts(table, subject, chosen, targets)})
    study = Study(
        table,
        chosen,
        targets,
        group,
        source,
        reading.synthetic,
        reading.report(),
        tuple(notes),
        tuple({"row": row, "reason": reason} for row, reason in sorted(reading.set_aside.items())),
    )
    _check_size(study)
    return study


def _names(value: str | Sequence[str] | None) -> list[str]:
    parts = value.split(",") if isinstance(value, str) else value or ()
    return list(dict.fromkeys(part.strip() for part in parts))


def _usable(table: pd.DataFrame, candidates: Sequence[str], notes: list[str]) -> list[str]:
    usable = []
    for name in (name for name in candidates if name in table):
        missing_share = table[name].isna().mean()
        if missing_share > _MAX_MISSING_SHARE:
            notes.append(f"{describe(name).words} is left out: {missing_share:.0%} is missing.")
        elif table[name].nunique() < 2:
            notes.append(f"{describe(name).words} is left out: it never varies.")
        else:
            usable.append(name)
    return usable


def _possible_blasts(
    table: pd.DataFrame, subject: str, inputs: list[str], targets: list[str]
) -> pd.Series:
    """With no IDs, readings that share a charge and a date may be one shot; so may duplicates."""
    shared = [name for name in ("charge_per_delay_kg", "date") if name in table]
    keys = shared if required_for(subject) and shared else [*inputs, *targets]
    return table.groupby(keys, dropna=False, sort=False).ngroup()


def _check_size(study: Study) -> None:
    if not MIN_ROWS <= len(study) <= MAX_ROWS:
        raise InputError(
            f"{study.source} has {len(study):,} usable rows, and a chapter takes {MIN_ROWS} to "
            f"{MAX_ROWS:,}.\n{study.reading_report}"
        )
    if (count := study.groups.max() + 1) < MIN_GROUPS:
        raise InputError(
            f"{study.source} has only {count} blasts or groups that can be told apart, and holding "
            f"whole ones out needs {MIN_GROUPS}. Name their column with -p group HEADER."
        )
    for name in study.targets:
        if study.table[name].nunique() < 2:
            raise InputError(
                f"{study.source}: {describe(name).words} is the same in every row, so there is "
                "nothing to predict."
            )
