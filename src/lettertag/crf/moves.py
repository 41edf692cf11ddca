"""A matrix of transition scores, taken apart so that a step costs no more than it must.

A BIOES model's states get columns in four blocks, B, S, E and I, in each of which a label has the
same place. O counts as a span of one word, and comes first in S. Inside a span a label leads only
to itself, so those moves are products of two blocks, place by place. Between spans, S and E lead
to B and S. If each move from one label to another scores an exit plus an entry, the exits can be
summed first, and a step is linear in the labels. Moves to and from O, and to a new span of the same
label, may still have any scores. Otherwise the moves between spans are kept as full rows.

Any other model has only the block S, and full rows.
"""

from typing import Any, NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled.lanes import DOUBLE_LANES, aligned, padded

EDGE, OPENING_INNER, INNER_INNER, OPENING_CLOSING, INNER_CLOSING, FLOORS, CEILINGS = range(7)
FROM_OUTSIDE, TO_OUTSIDE, OUTSIDE_ALONE, SAME_FROM_FIRST, SAME_FROM_SECOND = range(7, 12)
EXITS, ENTRIES = range(12, 14)
"""The rows of `Moves.table`."""
FEWEST_LINEAR_LABELS = 3
_ROUNDING = 1e-4


class Moves(NamedTuple):
    """The transitions in one direction. Backwards, E opens a span and B closes it."""

    table: Array
    """EDGE spans all columns, and the moves inside spans one block. The others span the sources
    or the targets of moves between spans. FLOORS and CEILINGS bound each full row, and those
    after them stand in for full rows where there are none."""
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


def is_bioes(transitions: Array) -> bool:
    n_labels = (len(transitions) - 1) // 4
    return n_labels > 0 and np.array_equal(np.isfinite(transitions), bioes_legality(n_labels))


def between_spans(n_labels: int) -> tuple[Array, Array]:
    """Indexes the moves from S and E to B and S, as shape (2, n_labels, 2, n_labels)."""
    begins = 1 + 2 * np.arange(n_labels)
    sources = np.stack([begins + 1, begins + 1 + 2 * n_labels])
    return sources[:, :, None, None], np.stack([begins, begins + 1])


def exits_and_entries(between: Any) -> tuple[Any, Any]:
    """Those whose sums come nearest to the moves between different labels, by least squares.

    Takes what `between_spans` indexes, from NumPy or PyTorch. Each result is (2, n_labels).
    """
    n_others = 2 * between.shape[1] - 2
    same = between.diagonal(0, 1, 3)
    leaving, arriving = between.sum((2, 3)) - same.sum(1), between.sum((0, 1)) - same.sum(0)
    half = leaving.sum() / n_others / 2  # All the exits together, and all the entries.
    leaving, arriving = leaving - half, arriving - half
    own_exits = (n_others * leaving.sum(0) + 2 * arriving.sum(0)) / (n_others**2 - 4)
    own_entries = (arriving.sum(0) + 2 * own_exits) / n_others
    return (leaving + own_entries) / n_others, (arriving + own_exits) / n_others


def _is_linear(between: Array) -> bool:
    if (n_labels := between.shape[1]) < FEWEST_LINEAR_LABELS:
        return False
    exits, entries = exits_and_entries(between)
    errors = np.abs(exits[:, :, None, None] + entries - between).max(axis=(0, 2))
    return bool(errors[~np.eye(n_labels, dtype=bool)].max() < _ROUNDING)


class Lattice:
    """The column of each state, and the moves between them."""

    def __init__(self, transitions: Array) -> None:
        n_states = len(transitions) - 1
        n_labels = n_states // 4
        self.columns, self._block = np.arange(n_states), 0
        self.width = padded(n_states, DOUBLE_LANES)
        self._is_linear = False
        if is_bioes(transitions):
            self._block = block = padded(n_labels + 1, DOUBLE_LANES)
            places = np.arange(1, n_labels + 1)[:, None]
            pairs = places + np.array([0, block]), places + np.array([3 * block, 2 * block])
            self.columns = np.concatenate([[block], *pairs], axis=None)
            self.width = 4 * block
            self._is_linear = _is_linear(transitions[between_spans(n_labels)].astype(np.float64))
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
    table[FROM_OUTSIDE, outside_column], table[OUTSIDE_ALONE, outside_column] = -np.inf, 0
    columns = np.isfinite(table[FROM_OUTSIDE]).nonzero()[0].reshape(2, -1)  # Those of the labels.
    labelled = between[columns[:, :, None, None], columns]
    table[EXITS, columns], table[ENTRIES, columns] = exits_and_entries(labelled)
    table[SAME_FROM_FIRST, columns], table[SAME_FROM_SECOND, columns] = labelled.diagonal(0, 1, 3)
