"""Decoding and probabilities for one set of transition scores."""

from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import plain
from lettertag.compiled.lanes import DOUBLE_LANES, Scratch, aligned, padded
from lettertag.crf.kernels import Findings, Tables, Work, search
from lettertag.crf.moves import Lattice

_NOTHING = Findings(
    path=np.empty(0, np.int32),
    along_path=np.empty((2, 0), np.float32),
    marginals=np.empty((0, 0), np.float32),
    counted=np.empty((0, 2), np.int64),
    counts=np.empty((0, DOUBLE_LANES)),
)


class Decoded(NamedTuple):
    """The best path through sentences laid end to end."""

    states: Array
    probabilities: Array
    """Of each word's state, then of that state given the one chosen for the word before.
    Shape (2, n_words), or (2, 0) if they were not asked for."""


class Posterior(NamedTuple):
    log_partition: float
    """Summed over the sentences."""
    marginals: Array
    """The probability of each state at each word. Shape (n_words, n_states)."""
    transition_counts: Array
    """The expected uses of each transition, if asked for."""


class Chain:
    """score(y) = A[edge, y_1] + Σ_t scores[t, y_t] + Σ_t A[y_{t-1}, y_t] + A[y_T, edge]

    Methods take float32 `scores` of shape (n_words, n_states) for sentences laid end to end, and
    int64 `bounds`: where each sentence starts, then where the last one ends. The rows of `scores`
    may be padded to whole registers. Results are exact, and `crf.moves` says what they cost.

    Args:
        transitions: A, with the edge as last row and column. Forbidden transitions are -inf.
        n_layers: A row of `scores` has those of so many layers, of which the first is read.
    """

    def __init__(self, transitions: Array, n_layers: int = 1) -> None:
        self._lattice = lattice = Lattice(transitions)
        tables = Tables(
            lattice.columns,
            lattice.moves(),
            lattice.arrivals,
            lattice.moves(as_weights=True),
            lattice.moves(as_weights=True, backwards=True),
        )
        self._tables = plain(tables)
        n_scores = n_layers * len(lattice.columns)
        self._widths = n_scores, padded(n_scores)
        self._room = Scratch(
            lambda n_words: plain(Work(*aligned((3, n_words, lattice.width), np.float64)))
        )

    def best_path(self, scores: Array, bounds: Array, *, with_probabilities: bool) -> Decoded:
        path = np.empty(len(scores), np.int32)
        along_path = np.empty((2, len(scores) * with_probabilities), np.float32)
        self._search(scores, bounds, Findings(path, along_path, *_NOTHING[2:]))
        return Decoded(path, along_path)

    def posterior(self, scores: Array, bounds: Array, *, count: bool = False) -> Posterior:
        marginals = np.empty((len(scores), len(self._lattice.columns)), np.float32)
        findings = _NOTHING._replace(marginals=marginals)
        if not count:
            return Posterior(self._search(scores, bounds, findings), marginals, np.empty((0, 0)))
        width, columns = self._lattice.width, self._lattice.columns
        moves = self._lattice.arrivals[:width, :width].T.reshape(width, -1, DOUBLE_LANES)
        is_legal = np.isfinite(moves).any(axis=2)
        counted = np.ascontiguousarray(np.argwhere(is_legal) * [1, DOUBLE_LANES])
        counts = np.zeros((len(counted), DOUBLE_LANES))
        total = self._search(scores, bounds, findings._replace(counted=counted, counts=counts))
        by_column = np.zeros(moves.shape)
        by_column[is_legal] = counts * np.exp(moves[is_legal])
        by_state = np.pad(by_column.reshape(width, width)[np.ix_(columns, columns)], (0, 1))
        edges = np.unique(bounds)
        by_state[-1, :-1] = marginals[edges[:-1]].sum(axis=0, dtype=float)
        by_state[:-1, -1] = marginals[edges[1:] - 1].sum(axis=0, dtype=float)
        return Posterior(total, marginals, by_state)

    def _search(self, scores: Array, bounds: Array, findings: Findings) -> float:
        # The loops check no index, and a model's files decide this shape.
        if len(scores) != bounds[-1] or scores.shape[1] not in self._widths:
            raise ValueError(f"scores of shape {scores.shape} do not fit the words and states")
        longest = len(scores) if len(bounds) < 3 else (bounds[1:] - bounds[:-1]).max()
        return search(scores, bounds, self._tables, self._room.at_least(longest), (*findings,))
