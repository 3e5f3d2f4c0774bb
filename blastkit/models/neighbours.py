"""Kernel-weighted means of nearest neighbours, for any k, Minkowski exponent and kernel."""

from collections.abc import Callable, Sequence
from math import exp, lgamma

import numpy as np
from scipy.spatial import KDTree

# Constant factors (15/16, 35/32) cancel in a weighted mean.
KERNELS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "quartic": lambda s: np.square(1 - s * s),
    "triweight": lambda s: np.square(rest := 1 - s * s) * rest,
    "cosine": lambda s: np.cos(np.pi / 2 * s),
}
Problem = tuple[np.ndarray, np.ndarray, np.ndarray]  # training inputs, their outputs, queries
Rows = slice | np.ndarray

_FLOOR = 1e-6  # keeps weights above zero and the bandwidth above zero
_TIE = 1e-9  # distances this close, relatively, differ only by rounding
_SHORTLIST = 512
_FEWEST_RANKED = 200  # on a smaller table, comparing with every row is quicker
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
        self._ranked = shortlist is not None and width >= min(shortlist, _FEWEST_RANKED)
        self._ranked |= any(len(train) > width for train, _, _ in problems)
        #: How far away any row is that the table lacks.
        self._reach = np.full(sum(counts), np.inf)
        self._outputs = np.concatenate([outputs for _, outputs, _ in problems])
        first_row = 0
        for (train, _, queries), start in zip(problems, self._starts, strict=False):
            self._fill(slice(start, start + len(queries)), train, queries, first_row)
            first_row += len(train)

    def _fill(self, rows: slice, train: np.ndarray, queries: np.ndarray, first_row: int) -> None:
        # A constant column says nothing about which row is nearer.
        spread = np.where(np.ptp(train, axis=0) > 0, train.std(axis=0, ddof=1), np.inf)
        width = min(len(train), self._neighbour.shape[1])
        listed = np.arange(width)[None, :]
        if self._ranked:
            reach, listed = KDTree(train / spread).query(queries / spread, width, p=np.inf)
            self._reach[rows] = reach[:, -1] if width < len(train) else np.inf
        self._neighbour[rows, :width] = listed + first_row
        with np.errstate(divide="ignore"):
            for column, table in enumerate(self._log_gaps):
                gaps = np.abs(train[listed, column] - queries[:, [column]])
                table[rows, :width] = np.log(gaps / spread[column])

    def predict(self, n_neighbors: int, p: float, kernel: str) -> np.ndarray:
        """A row per query and a column per output. Each problem needs more than k rows."""
        inputs, queries, stored = self._log_gaps.shape
        if not self._ranked and self._log_gaps.size <= _BLOCK_CELLS:
            return self._weighted_means(slice(None), stored, n_neighbors, p, kernel)[0]

        # A cube holds this many times as many rows as the Minkowski ball inside it.
        cube_per_ball = exp(min(lgamma(1 + inputs / p) - inputs * lgamma(1 + 1 / p), 20))
        likely = min(stored, int(1.5 * cube_per_ball * (n_neighbors + 5)))
        means, unproven = np.empty((queries, self._outputs.shape[1])), np.ones(queries, bool)
        for width in sorted({likely if self._ranked else stored, stored}):
            for block in _blocks(unproven, width * inputs) if n_neighbors < width else ():
                unbroken = block[-1] - block[0] == len(block) - 1  # a slice needs no copy
                rows = slice(block[0], block[-1] + 1) if unbroken else block
                means[block], proven = self._weighted_means(rows, width, n_neighbors, p, kernel)
                unproven[block] = ~proven
        for (train, outputs, points), start in zip(self._problems, self._starts, strict=False):
            for block in _blocks(unproven[start : start + len(points)], train.size):
                whole = NeighbourTable([(train, outputs, points[block])], shortlist=None)
                means[start + block] = whole.predict(n_neighbors, p, kernel)
        return means

    def _powered_distances(self, rows: Rows, width: int, p: float) -> tuple[np.ndarray, float]:
        """Distances raised to a power, and that power. Ranking them needs no root."""
        terms = self._log_gaps[:, rows, :width] * p
        if p > _MAX_PLAIN_POWER:
            return np.exp(np.logaddexp.reduce(terms, axis=0) / p), 1.0
        total = np.exp(terms, out=terms)[0]
        for term in terms[1:]:
            total += term
        return total, p

    def _weighted_means(
        self, rows: Rows, width: int, k: int, p: float, kernel: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """Predictions from the first rows listed, and whether no later row could change each."""
        powered, power = self._powered_distances(rows, width, p)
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

        outputs = self._outputs.take(self._neighbour[rows, :width].take(cells), axis=0)
        means = np.empty((len(edge), outputs.shape[1]))
        total = np.bincount(query, weights)
        for column, values in enumerate(outputs.T):
            means[:, column] = np.bincount(query, weights * values) / total
        if not self._ranked:
            return means, np.ones(len(edge), bool)
        listed = width < self._neighbour.shape[1]
        with np.errstate(over="ignore"):
            reach = (
                np.exp(self._log_gaps[:, rows, width].max(axis=0)) if listed else self._reach[rows]
            )
            return means, (edge ** (1 / power) * (1 + 1e-6) < reach) | np.isinf(reach)


def _blocks(wanted: np.ndarray, cells_each: int) -> list[np.ndarray]:
    """The positions of the wanted queries, in blocks small enough for the processor's cache."""
    positions, step = np.flatnonzero(wanted), max(1, _BLOCK_CELLS // cells_each)
    return [positions[at : at + step] for at in range(0, len(positions), step)]
