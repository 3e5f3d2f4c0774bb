"""Kernel-weighted means of nearest neighbours, for any k, Minkowski exponent and kernel."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree

# Constant factors (15/16, 35/32) cancel in a weighted mean.
KERNELS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "quartic": lambda s: np.square(1 - s * s),
    "triweight": lambda s: np.square(rest := 1 - s * s) * rest,
    "cosine": lambda s: np.cos(np.pi / 2 * s),
}
Problem = tuple[np.ndarray, np.ndarray, np.ndarray]  # training inputs, their outputs, queries

_FLOOR = 1e-6  # keeps weights above zero and the bandwidth above zero
_TIE = 1e-9  # distances this close, relatively, differ only by rounding
_SHORTLIST = 512
_MAX_CELLS = 40_000_000
_BLOCK_CELLS = 500_000
_MAX_PLAIN_POWER = 16  # above it, powers of the differences could overflow or vanish


class NeighbourTable:
    """Scaled coordinate differences between queries and their possible neighbours.

    On a large table only a shortlist is kept: the nearest rows by largest difference. No
    Minkowski distance is shorter than that, so it proves when no other row can be a neighbour.
    The few queries without that proof are compared with every row.
    """

    def __init__(self, problems: Sequence[Problem], shortlist: int | None = _SHORTLIST) -> None:
        self._problems = problems
        counts = [len(queries) for _, _, queries in problems]
        self._starts = np.cumsum([0, *counts])
        inputs = problems[0][0].shape[1]
        width = max(len(train) for train, _, _ in problems)
        if shortlist is not None:
            width = min(width, shortlist, max(2, _MAX_CELLS // (sum(counts) * inputs)))
        # Padding lies infinitely far away.
        self._log_gaps = np.full((inputs, sum(counts), width), np.inf)
        self._neighbour = np.zeros((sum(counts), width), dtype=np.int32)
        self._reach = np.full(sum(counts), np.inf)
        self._outputs = np.concatenate([outputs for _, outputs, _ in problems])
        first_row = 0
        for (train, _, queries), start in zip(problems, self._starts, strict=False):
            self._fill(slice(start, start + len(queries)), train, queries, first_row)
            first_row += len(train)
        self._complete = bool(np.isinf(self._reach).all())

    def _fill(self, rows: slice, train: np.ndarray, queries: np.ndarray, first_row: int) -> None:
        # A constant column says nothing about which row is nearer.
        spread = np.where(np.ptp(train, axis=0) > 0, train.std(axis=0, ddof=1), np.inf)
        width = min(len(train), self._neighbour.shape[1])
        listed = np.arange(width)[None, :]
        if width < len(train):
            reach, listed = KDTree(train / spread).query(queries / spread, width, p=np.inf)
            self._reach[rows] = reach[:, -1]
        self._neighbour[rows, :width] = listed + first_row
        with np.errstate(divide="ignore"):
            for column, table in enumerate(self._log_gaps):
                gaps = np.abs(train[listed, column] - queries[:, [column]])
                table[rows, :width] = np.log(gaps / spread[column])

    def predict(self, n_neighbors: int, p: float, kernel: str) -> np.ndarray:
        """A row per query and a column per output. Each problem needs more than k rows."""
        queries, width = self._neighbour.shape
        if n_neighbors < width:
            step = max(1, _BLOCK_CELLS // (width * len(self._log_gaps)))
            if step >= queries and self._complete:
                return self._weighted_means(slice(None), n_neighbors, p, kernel)[0]
            blocks = (slice(start, start + step) for start in range(0, queries, step))
            parts = [self._weighted_means(rows, n_neighbors, p, kernel) for rows in blocks]
            means, bandwidth = map(np.concatenate, zip(*parts, strict=True))
            unproven = (bandwidth * (1 + 1e-6) >= self._reach) & np.isfinite(self._reach)
        else:
            means, unproven = np.empty((queries, self._outputs.shape[1])), np.ones(queries, bool)
        for (train, outputs, points), start in zip(self._problems, self._starts, strict=False):
            rows = np.flatnonzero(unproven[start : start + len(points)])
            step = max(1, _BLOCK_CELLS // train.size)
            for block in (rows[at : at + step] for at in range(0, len(rows), step)):
                whole = NeighbourTable([(train, outputs, points[block])], shortlist=None)
                means[start + block] = whole.predict(n_neighbors, p, kernel)
        return means

    def _powered_distances(self, rows: slice, p: float) -> tuple[np.ndarray, float]:
        """Distances raised to a power, and that power. Ranking them needs no root."""
        terms = self._log_gaps[:, rows] * p
        if p > _MAX_PLAIN_POWER:
            return np.exp(np.logaddexp.reduce(terms, axis=0) / p), 1.0
        total = np.exp(terms, out=terms)[0]
        for term in terms[1:]:
            total += term
        return total, p

    def _weighted_means(
        self, rows: slice, k: int, p: float, kernel: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """The predictions, and each query's distance to its (k+1)th neighbour."""
        powered, power = self._powered_distances(rows, p)
        edge = np.partition(powered, k, axis=1)[:, k]
        scale = np.maximum(edge, _FLOOR**power)
        inside = powered < (edge * (1 - _TIE))[:, None]

        def weigh(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            query = cells // powered.shape[1]
            s = (powered.take(cells) / scale.take(query)) ** (1 / power)
            return query, KERNELS[kernel](np.minimum(np.maximum(s, _FLOOR), 1 - _FLOOR))

        cells = np.flatnonzero(inside)
        query, weights = weigh(cells)
        if len(cells) < k * len(edge):
            # Rows that tie with the (k+1)th share the places left, so row order cannot matter.
            places = k - np.bincount(query, minlength=len(edge))
            tied = np.flatnonzero(~inside & (powered <= (edge * (1 + _TIE))[:, None]))
            tied_query, tied_weights = weigh(tied)
            share = (places / np.bincount(tied_query, minlength=len(edge)))[tied_query]
            cells, query = np.concatenate([cells, tied]), np.concatenate([query, tied_query])
            weights = np.concatenate([weights, tied_weights * share])

        outputs = self._outputs.take(self._neighbour[rows].take(cells), axis=0)
        means = np.empty((len(edge), outputs.shape[1]))
        total = np.bincount(query, weights)
        for column, values in enumerate(outputs.T):
            means[:, column] = np.bincount(query, weights * values) / total
        if self._complete:
            return means, edge
        with np.errstate(over="ignore"):
            return means, edge ** (1 / power)
