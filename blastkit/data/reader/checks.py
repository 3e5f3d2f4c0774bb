"""What blasting says about a table: values that cannot be, and values that others imply."""

from itertools import combinations

import numpy as np
import pandas as pd

from blastkit.data.reader.columns import COMPONENTS
from blastkit.data.reader.reading import Reading, row_list
from blastkit.quantities import CENSORED_SUFFIX, QUANTITIES

_ROUNDING = 1.02  # components and their vector sum are rounded separately
_WAVE_OUTCOMES = ("ppv_mm_s", "pvs_mm_s", "aop_db")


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
        lowest = "above 0" if zero_excluded else f"at least {quantity.low:g} {quantity.unit}"
        highest = f"at most {quantity.high:g} {quantity.unit}"
        reading.empty_cells(name, values < quantity.low, f"it must be {lowest}".strip())
        reading.empty_cells(name, values > quantity.high, f"it must be {highest}".strip())


def _bounds(table: pd.DataFrame, names: list[str]) -> np.ndarray:
    marks = table.reindex(columns=[name + CENSORED_SUFFIX for name in names], fill_value="")
    return marks.to_numpy(dtype=object)


def _store(
    reading: Reading, name: str, rows: pd.Series, values: np.ndarray, marks: np.ndarray
) -> None:
    table = reading.table
    table[name] = np.where(rows, values, table.get(name, np.nan))
    marks = np.where(rows, marks, table.get(name + CENSORED_SUFFIX, ""))
    if (marks != "").any() or name + CENSORED_SUFFIX in table:
        table[name + CENSORED_SUFFIX] = marks


def derive_peak_component(reading: Reading) -> None:
    """Take PPV, and its frequency, from the largest of three velocity components."""
    table, names = reading.table, list(COMPONENTS)
    if not set(names) <= set(table):
        return
    components = table[names].to_numpy()
    peak = pd.Series(components.max(axis=1), index=table.index)
    at_peak = components == peak.to_numpy()[:, None]
    bounds = _bounds(table, names)
    below = ~(at_peak & (bounds != "<")).any(axis=1)
    marks = np.where((bounds == ">").any(axis=1), ">", np.where(below, "<", ""))

    stated = table.get("ppv_mm_s", pd.Series(np.nan, index=table.index))
    if (understated := (stated * _ROUNDING < peak) & ~below).any():
        reading.notes.append(
            f"{row_list(table.index[understated])}: PPV is below one of its components, so the "
            "largest component is used."
        )
    derived = (stated.isna() | understated) & (peak > 0)
    if "ppv_mm_s" not in table:
        reading.notes.append("ppv_mm_s is the largest of the three components.")
    _store(reading, "ppv_mm_s", derived, peak.to_numpy(), marks)

    frequencies = list(COMPONENTS.values())
    if set(frequencies) <= set(table) and "frequency_hz" not in table:
        # Where components tie, the lower frequency meets the stricter limit.
        candidates = np.where(at_peak, table[frequencies].fillna(-1), np.inf)
        pick = (np.arange(len(table)), candidates.argmin(axis=1))
        values, marks = table[frequencies].to_numpy()[pick], _bounds(table, frequencies)[pick]
        _store(reading, "frequency_hz", peak.notna(), values, marks)
        reading.notes.append("frequency_hz is the frequency of the largest component.")


def empty_low_vector_sums(reading: Reading) -> None:
    """Empty a vector sum that is below a component; the higher reading is the safe one to keep."""
    table = reading.table
    parts = [name for name in ("ppv_mm_s", *COMPONENTS) if name in table]
    if "pvs_mm_s" in table and parts:
        largest = table[parts].mask(_bounds(table, parts) == "<").max(axis=1)
        low = (table["pvs_mm_s"] * _ROUNDING < largest) & (
            _bounds(table, ["pvs_mm_s"])[:, 0] != ">"
        )
        reading.empty_cells("pvs_mm_s", low, "a vector sum cannot be below its component")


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


def note_conflicting_charges(reading: Reading) -> None:
    """Name each blast that has more than one charge."""
    table = reading.table
    if not {"blast_id", "charge_per_delay_kg"} <= set(table):
        return
    counts = table.groupby("blast_id")["charge_per_delay_kg"].transform("nunique")
    for blast, rows in table[counts > 1].groupby("blast_id", sort=False):
        charges = " and ".join(f"{kg:g}" for kg in rows["charge_per_delay_kg"].dropna().unique())
        reading.notes.append(
            f"{row_list(rows.index)}: blast {blast} has charges of {charges} kg. The rows are "
            "kept as one blast; if they are separate shots, give each its own ID."
        )


def _spreads_from_bulk(values: pd.Series, bulk: pd.Series) -> pd.Series:
    """How many robust standard deviations each value lies from a column's middle, in logs."""
    low, middle, high = np.log(bulk).quantile([0.1, 0.5, 0.9])
    return (np.log(values) - middle).abs() / max((high - low) / 2.56, 0.1)


def empty_swapped_values(reading: Reading) -> None:
    """Empty pairs of values that are each far outside their own column and usual in the other's."""
    table = reading.table
    names = [n for n in ("charge_per_delay_kg", "distance_m", *_WAVE_OUTCOMES) if n in table]
    if len(table) < 10:
        return
    unusual = {name: _spreads_from_bulk(table[name], table[name]) for name in names}
    for first, second in combinations(names, 2):
        swapped = (unusual[first] > 2.5) & (unusual[second] > 2.5)
        swapped &= _spreads_from_bulk(table[first], table[second]) < 2
        swapped &= _spreads_from_bulk(table[second], table[first]) < 2
        if second in _WAVE_OUTCOMES:
            # A short distance with a large reading is the near field, and must stay.
            nearer = table[first] < table[first].median()
            louder = table[second] > table[second].median()
            if first == "distance_m" and (swapped & nearer & louder).any():
                reading.notes.append(
                    f"{row_list(table.index[swapped & nearer & louder])}: check whether distance "
                    f"and {QUANTITIES[second].words} are swapped. Kept, as a near-field reading."
                )
                swapped &= ~(nearer & louder)
        else:
            # Were the odd charge and distance real, the reading would be odd too.
            for outcome in set(names) & set(_WAVE_OUTCOMES):
                swapped &= ~(unusual[outcome] > 2.5)
        for name, other in ((first, second), (second, first)):
            reading.empty_cells(name, swapped, f"it looks swapped with {reading.where(other)}")
