"""A matrix of transition scores, taken apart so that a step costs no more than it must.

A BIOES model's states get columns in four blocks, B, S, E and I, in each of which a label has the
same place. O counts as a span of one word, and comes first in S. Inside a span a label leads only
to itself, so those moves are products of two blocks, place by place. Between spans, S and E lead
to B and S. If each move from one span to the next scores an exit plus an entry, the exits can be
summed first, and a step is linear in the labels. Otherwise the moves are kept as full rows.

Any other model has only the block S, and full rows.
"""

from typing import Any, NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled.lanes import DOUBLE_LANES, aligned, padded

EDGE, OPENING_INNER, INNER_INNER, OPENING_CLOSING, INNER_CLOSING, FLOORS, CEILINGS = range(7)
FROM_OUTSIDE, TO_OUTSIDE, OUTSIDE_ALONE, EXITS, ENTRIES = range(7, 12)
"""The rows of `Moves.table`."""
_ROUNDING = 1e-4


class Moves(NamedTuple):
    """The transitions in one direction. Backwards, E opens a span and B closes it."""

    table: Array
    """EDGE spans all columns, and the moves inside spans one block. The others span the sources
    or the targets of moves between spans. FLOORS and CEILINGS bound each full row, and the last
    five stand in for full rows where there are none."""
    full_rows: Array
    """The move from each source to each target."""
    block: int
    """The width of B, of E and of I."""
    opening: int
    closing: int
    """Where those blocks start."""


def bioes_legality(n_labels: int) -> Array:
    """For O, each label's B and S, each label's I and E, and last the sentence's edge."""
    labels = np.arange(n_labels).repeat(2)
    label = np.concatenate([[-1], labels, labels, [-1]])
    leaves_open = np.array([False, *[True, False] * 2 * n_labels, False])
    continues = np.array([False, *[False] * 2 * n_labels, *[True] * 2 * n_labels, False])
    return np.where(leaves_open[:, None], continues & (label[:, None] == label), ~continues)


def between_spans(n_labels: int) -> tuple[Array, Array]:
    """The states that end a span, and those that begin one, in the order of `bioes_legality`."""
    return np.arange(2, 4 * n_labels + 1, 2), np.arange(1, 2 * n_labels + 1)


def exits_and_entries(scores: Any) -> tuple[Any, Any]:
    """The two vectors whose sums come nearest to a matrix, of NumPy's or PyTorch's."""
    return scores.mean(1), scores.mean(0) - scores.mean()


class Lattice:
    """The column of each state, and the moves between them."""

    def __init__(self, transitions: Array) -> None:
        n_states = len(transitions) - 1
        n_labels = n_states // 4
        self.columns, self._block = np.arange(n_states), 0
        self.width = padded(n_states, DOUBLE_LANES)
        self._is_linear = False
        if n_labels and np.array_equal(np.isfinite(transitions), bioes_legality(n_labels)):
            self._block = block = padded(n_labels + 1, DOUBLE_LANES)
            places = np.arange(1, n_labels + 1)[:, None]
            pairs = places + np.array([0, block]), places + np.array([3 * block, 2 * block])
            self.columns = np.concatenate([[block], *pairs], axis=None)
            self.width = 4 * block
            between = transitions[np.ix_(*between_spans(n_labels))]
            exits, entries = exits_and_entries(between)
            self._is_linear = np.abs(exits[:, None] + entries - between).max() < _ROUNDING
        self.arrivals = aligned((self.width + 1, self.width + DOUBLE_LANES), np.float64)
        """The transposed transitions, by column. The edge has the column `width`."""
        self.arrivals[:] = -np.inf
        with_edge = np.append(self.columns, self.width)
        self.arrivals[np.ix_(with_edge, with_edge)] = transitions.T

    def moves(self, *, backwards: bool = False, as_weights: bool = False) -> Moves:
        """`as_weights` gives the exponentials of the scores."""
        block, width = self._block, self.width
        scores = self.arrivals if backwards else self.arrivals.T
        opening, closing = (2 * block, 0) if backwards else (0, 2 * block)
        n_between = width - 2 * block
        sources, targets = min(closing, block), min(opening, block)
        between = scores[sources:, targets:][:n_between, :n_between]
        table = aligned((ENTRIES + 1, width), np.float64)
        table[:] = -np.inf
        table[EDGE] = scores[width, :width]
        inner = 3 * block
        inside = (opening, inner), (inner, inner), (opening, closing), (inner, closing)
        for row, (source, target) in enumerate(inside, OPENING_INNER):
            table[row, :block] = scores[source:, target:].diagonal()[:block]
        full_rows = aligned((0 if self._is_linear else n_between, n_between), np.float64)
        if self._is_linear:
            _take_apart(between, block - sources, block - targets, table[:, :n_between])
        else:
            full_rows[:] = between
            is_reached = np.isfinite(between).any(axis=0)
            table[FLOORS, :n_between] = between[:, is_reached].min(axis=1)
            table[CEILINGS, :n_between] = between.max(axis=1)
        for array in (table, full_rows) if as_weights else ():
            np.exp(array.clip(max=100), out=array)
        return Moves(table, full_rows, block, opening, closing)


def _take_apart(between: Array, outside_row: int, outside_column: int, table: Array) -> None:
    table[FROM_OUTSIDE], table[TO_OUTSIDE] = between[outside_row], between[:, outside_column]
    table[FROM_OUTSIDE, outside_column] = table[TO_OUTSIDE, outside_row] = -np.inf
    sources, targets = (np.isfinite(table[row]).nonzero()[0] for row in (TO_OUTSIDE, FROM_OUTSIDE))
    table[EXITS, sources], table[ENTRIES, targets] = exits_and_entries(between[sources][:, targets])
    table[TO_OUTSIDE], table[OUTSIDE_ALONE, outside_column] = between[:, outside_column], 0
