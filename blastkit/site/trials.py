"""Held-out predictions of any model on any set, and their scores on one log scale."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blastkit.data.reader import read_with_report
from blastkit.data.study import Study
from blastkit.errors import InputError
from blastkit.laws.attenuation import from_log, to_log
from blastkit.quantities import TARGETS
from blastkit.site import features as ft
from blastkit.site.scoring import blast_means, score_logs
from blastkit.validation import Folds

#: Learns from the first study; returns log ``prediction``, and perhaps ``upper``, for the second.
Contender = Callable[[Study, Study], pd.DataFrame]

MAX_ROWS = 3000
_MAX_STATION_COLUMNS = 50


def subject_of(study: Study) -> str:
    """The subject whose outcome a study predicts, or "" for a column of the user's own."""
    return next((subject for subject, names in TARGETS.items() if study.target in names), "")


def find_subject(path: str | Path, target: str | None = None, **reading: Any) -> str:
    """The subject of a named target, or else the first whose outcome a file holds."""
    found = read_with_report(path, optional=[], **reading)
    present = [found.column(target)] if target else list(found.table)
    for subject, names in TARGETS.items():
        if set(names) & set(present):
            return subject
    raise InputError(
        f"{found.source}: it is not clear what was measured. Say so with -p hazard NAME, one of "
        f"{', '.join(TARGETS)}."
    )


def checked(study: Study) -> Study:
    """The study with its first target alone; refuses one too large for nested trials."""
    if len(study) > MAX_ROWS:
        raise InputError(
            f"{study.source} has {len(study):,} rows, and the trials take at most {MAX_ROWS:,}. "
            "Give them your latest blasts; `blastkit fit` takes the whole file."
        )
    return replace(study, targets=[study.target])


def log_target(study: Study) -> np.ndarray:
    """Natural log of the measurements; of pascals for airblast."""
    measured = study.table[study.target].to_numpy(float)
    if (measured <= 0).any():
        raise InputError(f"The trials score logs, so every {study.target} must be above zero.")
    return to_log(measured, subject_of(study))


def learner_inputs(train: Study, test: Study) -> tuple[np.ndarray, np.ndarray]:
    """All that the site model is told, for other learners: sizes as logs, and where each
    station stands or, failing that, which of the training stations it is."""
    both = pd.concat([train.table, test.table], ignore_index=True)
    place = [*ft.BLAST_POSITION, *ft.STATION_POSITION]
    surveyed = [name for name in place if name in both and both[name].notna().all()]
    inputs = both[list(dict.fromkeys([*train.inputs, *surveyed]))].astype(float)
    for name in train.inputs:
        if ft.is_size(name):
            inputs[name] = np.log(inputs[name])
    if "station_id" in both and not set(ft.STATION_POSITION) <= set(surveyed):
        for station in train.table["station_id"].value_counts().index[:_MAX_STATION_COLUMNS]:
            inputs[f"at {station}"] = both["station_id"].isin([station])
    matrix = inputs.to_numpy(float)
    return matrix[: len(train)], matrix[len(train) :]


def site_table(study: Study) -> pd.DataFrame:
    """The study's inputs, target and places, with its groups as the blasts."""
    places = ["station_id", *ft.BLAST_POSITION, *ft.STATION_POSITION]
    names = dict.fromkeys([*ft.required_inputs(subject_of(study)), *study.inputs, *places])
    return study.table.filter([*names, study.target]).assign(blast_id=study.groups)


def held_out(
    study: Study, folds: Folds, contenders: Mapping[str, Contender]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """A row per contender and tested reading, and why any contender refused a fold.

    One that refuses any fold is left out, so that all are scored on the same readings.
    """
    measured, groups = log_target(study), study.groups
    parts, refusals = [], {}
    for name, contender in contenders.items():
        try:
            parts += [
                contender(study.rows(train), study.rows(test)).assign(
                    model=name, row=test, group=groups[test], measured=measured[test]
                )
                for train, test in folds
            ]
        except InputError as error:
            refusals[name] = str(error)
    columns = ["model", "row", "group", "measured", "prediction", "upper"]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return table.reindex(columns=columns), refusals


def trial_scores(tested: pd.DataFrame, subject: str = "") -> pd.Series:
    """Scores of one model's held-out rows, pooled over folds and repeats."""
    residual = (tested["measured"] - tested["prediction"]).to_numpy()
    error = from_log(tested["measured"], subject) - from_log(tested["prediction"], subject)
    scores = {
        "MSLE": np.mean(residual**2),
        "RMSE": np.sqrt(np.mean(error**2)),
        "median_ratio": np.exp(-np.median(residual)),
    }
    if tested["upper"].notna().all():
        margin = (tested["upper"] - tested["prediction"]).to_numpy()
        bound = score_logs(residual, margin, tested["group"])
        scores |= {n: bound[n] for n in ("coverage", "coverage_low", "coverage_high", "pinball")}
    return pd.Series(scores)


def lead_over(tested: pd.DataFrame, model: str, rivals: Sequence[str]) -> pd.Series:
    """A model's MSLE less that of its best rival, with the standard error of that difference,
    from a bootstrap of whole groups. A negative difference is a lead."""
    squares = {
        name: (rows["measured"] - rows["prediction"]).to_numpy() ** 2
        for name, rows in tested.groupby("model")
    }
    best = min((name for name in rivals if name in squares), key=lambda n: squares[n].mean())
    difference = squares[model] - squares[best]
    resampled = blast_means(difference, tested.loc[tested["model"] == model, "group"])
    return pd.Series({"rival": best, "difference": difference.mean(), "error": resampled.std()})
