"""Where a plan stands against the records: at a recorded station, inside their range, or not."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from blastkit.laws.attenuation import find_law
from blastkit.quantities import describe
from blastkit.site import features as ft
from blastkit.site.fitted import Fitted

#: A receiver this close to a station's recorded positions stands on the same ground.
SAME_PLACE_M = 25.0
#: A bearing within this angle of a recorded one counts as recorded.
SAME_DIRECTION_DEG = 30.0
_UNRANGED = ("bearing_deg", "wind_from_deg", *ft.STATION_POSITION)
_ROUNDING = 1e-9
_MAX_NOVELTY = 4.0


def with_scaled_distance(measured: ft.Features, hazard: str) -> ft.Features:
    """The inputs that have a range, scaled distance among them."""
    ranged = {name: values for name, values in measured.items() if name not in _UNRANGED}
    if hazard in ft.SCALED_DISTANCE:
        scaled = find_law("usbm", hazard).scaled_distance(
            measured[ft.DISTANCE], measured[ft.CHARGE]
        )
        ranged[ft.SCALED_DISTANCE[hazard]] = scaled
    return ranged


class Reach:
    """One plan's rows, compared with a fitted model's records."""

    def __init__(self, fitted: Fitted, measured: ft.Features, rows: int) -> None:
        self.fitted, self.measured, self.rows = fitted, measured, rows
        self.ranged = with_scaled_distance(measured, fitted.hazard)
        self.below, self.above = {}, {}
        for name, (low, high) in fitted.ranges.items():
            if name in self.ranged:
                self.below[name] = self.ranged[name] < low - _ROUNDING * abs(low)
                self.above[name] = self.ranged[name] > high + _ROUNDING * abs(high)
        self.bearing_gap_deg = np.zeros(rows)
        if fitted.bearings_deg and "bearing_deg" in measured:
            turn = (measured["bearing_deg"][:, None] - fitted.bearings_deg + 180) % 360 - 180
            self.bearing_gap_deg = np.nan_to_num(np.abs(turn).min(axis=1))

    def stations(self, plan: pd.DataFrame) -> np.ndarray:
        """Each row's recorded station, or "" for a name that is new or has moved."""
        recorded = self.fitted.predictor.station_variance
        spelling = {name.casefold(): name for name in recorded} | {name: name for name in recorded}
        given = ft.labels(plan, "station_id")
        names = np.array([spelling.get(n) or spelling.get(n.casefold(), "") for n in given], object)
        known = names != ""
        if self.rows and set(ft.STATION_POSITION) <= self.measured.keys():
            unknown = (np.nan,) * 3
            x, y, spread_m = np.transpose(
                [self.fitted.station_positions.get(name, unknown) for name in names]
            )
            east, north = (self.measured[name] for name in ft.STATION_POSITION)
            known &= ~(np.hypot(east - x, north - y) > spread_m + SAME_PLACE_M)
        return np.where(known, names, "")

    def in_range(self) -> np.ndarray:
        """Whether every input that a row gives lies within the records."""
        turned = self.bearing_gap_deg > SAME_DIRECTION_DEG
        return ~np.any([turned, *self.below.values(), *self.above.values()], axis=0)

    def beyond_records(self) -> np.ndarray:
        """Whether a row has more charge, or a smaller scaled distance, than any record."""
        nowhere = np.zeros(self.rows, dtype=bool)
        scaled = ft.SCALED_DISTANCE.get(self.fitted.hazard, "")
        return self.above.get(ft.CHARGE, nowhere) | self.below.get(scaled, nowhere)

    def novelty(self) -> np.ndarray:
        """Extra variance, as a multiple of the usual, for unconstrained inputs out of range.

        An input one whole range beyond the records, or a bearing 90° past them, adds one.
        Constrained inputs widen the margin through its own terms, which keep it monotone.
        """
        total = (np.maximum(self.bearing_gap_deg - SAME_DIRECTION_DEG, 0) / 90) ** 2
        constrained = {*ft.signs(self.fitted.hazard), *ft.SCALED_DISTANCE.values()}
        for name in (name for name in self.below if name not in constrained):
            (low, high), values = self.fitted.ranges[name], self.ranged[name]
            excess = np.nan_to_num(np.maximum(low - values, values - high)).clip(min=0)
            span = (high - low) or abs(high) or 1
            if name in ft.BLAST_POSITION:  # a move matters in proportion to the length of the paths
                span = max(high - low, np.sqrt(np.prod(self.fitted.ranges[ft.DISTANCE])))
            total = total + (excess / span) ** 2
        return np.minimum(total, _MAX_NOVELTY)

    def outside(self) -> list[str]:
        """For each row, a phrase on each input beyond the records; "" if there is none."""
        inside = self.in_range()
        return ["" if inside[row] else "; ".join(self._phrases(row)) for row in range(self.rows)]

    def _phrases(self, row: int) -> Iterator[str]:
        for name in self.below:
            if self.below[name][row] or self.above[name][row]:
                quantity, (low, high) = describe(name), self.fitted.ranges[name]
                digits = 8 if name in ft.BLAST_POSITION else 5
                value = f"{self.ranged[name][row]:.{digits}g} {quantity.unit}".rstrip()
                yield (
                    f"{quantity.words.lower()} {value} is "
                    f"{'below' if self.below[name][row] else 'above'} the recorded "
                    f"{low:.{digits}g} to {high:.{digits}g}"
                )
        if self.bearing_gap_deg[row] > SAME_DIRECTION_DEG:
            yield (
                f"bearing {self.measured['bearing_deg'][row]:.0f}° is "
                f"{self.bearing_gap_deg[row]:.0f}° from any recorded direction"
            )
