"""What blasting says about a table: values that cannot be, and rows or columns in doubt."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from blastkit.data.blasts import blast_numbers
from blastkit.data.places import first_given
from blastkit.data.reader.faults import Faults, Kind
from blastkit.data.reader.reading import Reading
from blastkit.data.reader.times import moments
from blastkit.data.review import Leftover
from blastkit.errors import advice
from blastkit.vocabulary.formatting import capped, listed, row_list
from blastkit.vocabulary.hazards import WAVES
from blastkit.vocabulary.quantities import (
    CENSORED_SUFFIX,
    CHARGE,
    DISTANCE,
    QUANTITIES,
    VELOCITIES,
    in_words,
)

_CONFIRM = f"Mend them or, if they are right, confirm each with {advice(confirm=['ROW'])}."
_WAVE_OUTCOMES = tuple(name for wave in WAVES.values() for name in wave.targets)


def empty_impossible_values(reading: Reading) -> None:
    """Empty the values outside their quantity's range."""
    for name in [name for name in reading.table if name in QUANTITIES]:
        quantity, values = QUANTITIES[name], reading.table[name]
        if quantity.role == "label":
            continue
        if (marks := reading.table.get(name + CENSORED_SUFFIX)) is not None:
            # "<50 dB" is no possible level, but it does prove "<80 dB".
            under_range = (marks == "<") & values.between(0, quantity.low, inclusive="neither")
            values = reading.table[name] = values.mask(under_range, quantity.low)
        zero_excluded = 0 < quantity.low < 1e-6
        if zero_excluded and quantity.role == "outcome" and (zero := values == 0).any():
            values = reading.table[name] = values.mask(zero)
            reading.notes.append(
                f"{row_list(zero.index[zero])}: {reading.where(name)} is 0, so it is left empty."
            )
        lowest = "above 0" if zero_excluded else f"at least {quantity.low:g} {quantity.unit}"
        highest = f"at most {quantity.high:g} {quantity.unit}"
        reading.empty_cells(name, values < quantity.low, f"it must be {lowest}".strip())
        reading.empty_cells(name, values > quantity.high, f"it must be {highest}".strip())


def flag_copies(reading: Reading, confirmed: Collection[int]) -> None:
    """Record each row that repeats an earlier one, whatever a running number says.

    Rounded readings can be equal by chance, so a repeat with no blast or date is a copy only as
    part of a pasted block, or where repeats are common though each row has several numbers.
    """
    table = reading.table
    counters = [
        name
        for name, values in table.select_dtypes("number").items()
        if name not in QUANTITIES and (values.diff().iloc[1:] == 1).all()
    ]
    if len(counters) == len(table.columns):
        return
    cells = table.drop(columns=counters)
    if len(cells.columns) > 1:
        cells = cells.drop(columns="file", errors="ignore")
    codes = cells.groupby(list(cells), dropna=False, sort=False).ngroup()
    repeats = codes.duplicated()
    steps = pd.DataFrame({"this": codes, "last": codes.shift()})
    follows = steps.duplicated() & (steps["this"] != steps["last"])
    pasted = follows | follows.shift(-1, fill_value=False)
    named = table.filter(["blast_id", "date"]).notna().any(axis=1)
    common = repeats.mean() > 0.1 and cells.select_dtypes("number").shape[1] > 2
    copies = repeats & (named | pasted | common) & ~table.index.astype(int).isin(confirmed)
    reading.add_faults(Kind.COPY, "", copies, "a copy of an earlier row")


def drop_repeated_events(reading: Reading) -> None:
    """Count once an event that was exported twice: the same instrument at the same second.

    An export stays unless another of its event has every peak and every doubt that it has.
    """
    table = reading.table
    instrument = first_given(table.reindex(columns=["serial_number", "station_id"]))
    keys = pd.DataFrame({"instrument": instrument, "moment": moments(table, timed=True)})
    twice = keys.dropna().loc[lambda known: known.duplicated(keep=False)]
    peaks = table.filter([*VELOCITIES, "aop_db"]).fillna(0)
    doubted = set(reading.faults.rows())
    for _, rows in twice.groupby(list(twice)).groups.items():
        kept = max(
            rows, key=lambda row: (row in doubted, (peaks.loc[row] > 0).sum(), peaks.loc[row].sum())
        )
        rounding = np.where(peaks.columns == "aop_db", 1.001, 1.005)
        same = [r for r in rows if r != kept and (peaks.loc[r] <= rounding * peaks.loc[kept]).all()]
        reading.table = reading.table.drop(index=same)
        reading.faults = Faults(fault for fault in reading.faults if fault.row not in same)
        reading.leftovers = [
            o._replace(touches=kept) if o.touches in same else o for o in reading.leftovers
        ]
        reading.notes += [
            f"{table['file'][row]} is the same event as {table['file'][kept]}." for row in same
        ]


def fill_identifiers_down(reading: Reading) -> None:
    """Carry an identifier that was written once down the rows that plainly belong to it."""
    table = reading.table
    for name in (name for name in ("blast_id", "study") if name in table):
        blank = table[name].isna()
        block = (~blank).cumsum()
        if name == "study":
            belongs = blank & table[name].dropna().is_unique
        elif "charge_per_delay_kg" in table:
            charge_kg = table["charge_per_delay_kg"]
            belongs = blank & (charge_kg == charge_kg.mask(blank).groupby(block).ffill())
        else:
            continue
        if (belongs := belongs & (block > 0)).any():
            table[name] = table[name].mask(belongs, table[name].ffill())
            reading.notes.append(f"{row_list(table.index[belongs])}: {name} is taken from above.")


def fill_charges_in(reading: Reading) -> None:
    """Give a blast's one charge to its rows that leave it out."""
    table = reading.table
    if {"blast_id", CHARGE} <= set(table) and "unmatched" not in table:
        by_blast = table[CHARGE].groupby(blast_numbers(table.filter(["blast_id", "date", "site"])))
        blank = (
            table[CHARGE].isna() & table["blast_id"].notna() & (by_blast.transform("nunique") == 1)
        )
        if (blank := blank & ~table.index.isin(reading.faults.about([CHARGE]).rows())).any():
            table[CHARGE] = table[CHARGE].mask(blank, by_blast.transform("max"))
            reading.notes.append(f"{row_list(table.index[blank])}: the charge is its blast's.")


def flag_overstated_charges(reading: Reading, confirmed: Collection[int]) -> None:
    """Record each charge per delay that is more than its holes or its whole shot held."""
    names = [CHARGE, "total_charge_kg", "charge_per_hole_kg", "holes_per_delay"]
    delay_kg, total_kg, hole_kg, holes = (
        c for _, c in reading.table.reindex(columns=names).items()
    )
    over = (delay_kg > 1.25 * np.fmin(total_kg, hole_kg * holes)) & ~delay_kg.index.isin(confirmed)
    why = "it is more than the total charge, or than the holes on one delay held"
    reading.add_faults(Kind.SWAPPED, CHARGE, over, why, _CONFIRM)


def doubt_large_gaps(reading: Reading, needed: Sequence[str], measures: Sequence[str]) -> None:
    """Leave over the readings that lack an input, if they are many or all of a station's."""
    table = reading.table
    read = table[table.filter(measures).notna().any(axis=1)]
    if "unmatched" in read:  # the join has accounted for those
        read = read[read["unmatched"].isna()]
    stations = read.get("station_id", pd.Series(np.nan, read.index))
    for name in needed:
        lacking = read[name].isna() & ~read.index.isin(reading.faults.about([name]).rows())
        whole = lacking.groupby(stations).agg(lambda rows: len(rows) > 2 and rows.all())
        if whole.any() or (lacking.sum() > 2 and lacking.mean() > 0.2):
            text = f"{lacking.sum():,} of {len(read):,} readings have no {in_words([name])}"
            if whole.any():
                text += f", among them all of {listed(capped(list(whole.index[whole])))}"
            reading.leftovers.append(Leftover(reading.source, "left out", text))


def note_conflicting_charges(reading: Reading) -> None:
    """Name each blast that has more than one charge."""
    table = reading.table
    if not {"blast_id", "charge_per_delay_kg"} <= set(table):
        return
    blasts = pd.Series(blast_numbers(table, "ppv"), table.index)
    conflicting = table[CHARGE].groupby(blasts).transform("nunique") > 1
    for _, rows in table[conflicting].groupby(blasts, sort=False):
        charges = " and ".join(f"{kg:g}" for kg in rows["charge_per_delay_kg"].dropna().unique())
        reading.notes.append(
            f"{row_list(rows.index)}: blast {rows['blast_id'].iloc[0]} has charges of {charges} "
            "kg. The rows are kept as one blast; if they are separate shots, give each its own ID."
        )


def _spreads_from_bulk(values: pd.Series, bulk: pd.Series) -> pd.Series:
    """How many robust standard deviations each value lies from a column's middle, in logs."""
    low, middle, high = np.log(bulk).quantile([0.1, 0.5, 0.9])
    return (np.log(values) - middle).abs() / max((high - low) / 2.56, 0.1)


def _off_the_law(table: pd.DataFrame, outcome: str, suspects: pd.Series) -> pd.Series:
    """Whether each reading lies over three standard deviations from the other rows' law."""
    logs = np.log(table.filter([CHARGE, DISTANCE, outcome])).assign(constant=1.0)
    inputs, others = logs.drop(columns=outcome), ~suspects & logs.notna().all(axis=1)
    powers = np.linalg.lstsq(inputs[others], logs[outcome][others])[0]
    residuals = logs[outcome] - inputs @ powers
    return ~(residuals.abs() <= 3 * residuals[others].std())


def flag_swapped_values(reading: Reading, confirmed: Collection[int]) -> None:
    """Record pairs of values that are each far outside their own column and usual in the other."""
    table = reading.table
    names = [n for n in (CHARGE, DISTANCE, *_WAVE_OUTCOMES) if n in table]
    if len(table) < 10:
        return
    unusual = {name: _spreads_from_bulk(table[name], table[name]) > 2.5 for name in names}
    for first, second in combinations(names, 2):
        if not (
            swapped := unusual[first] & unusual[second] & ~table.index.astype(int).isin(confirmed)
        ).any():
            continue
        swapped &= _spreads_from_bulk(table[first], table[second]) < 2
        swapped &= _spreads_from_bulk(table[second], table[first]) < 2
        near_field = pd.Series(False, table.index)
        if second not in _WAVE_OUTCOMES:
            # Were the odd charge and distance real, the reading would be odd too.
            for outcome in set(names) & set(_WAVE_OUTCOMES):
                swapped &= ~unusual[outcome]
        elif first == DISTANCE and swapped.any():
            # A short distance with a large reading may be real, so its values are not emptied.
            nearer = table[first] < table[first].median()
            near_field = nearer & (table[second] > table[second].median())
            swapped &= ~near_field | _off_the_law(table, second, swapped)
        for name, other in ((first, second), (second, first)):
            why = f"it looks swapped with {reading.where(other)}"
            reading.add_faults(Kind.SWAPPED, name, swapped, why, _CONFIRM)
            table[name] = table[name].mask(swapped & ~near_field)
