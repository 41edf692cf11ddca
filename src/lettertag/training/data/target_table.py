"""From what is known of a sentence's spans to a number for each word, and on to the CRF."""

from collections.abc import Sequence
from itertools import count, product
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.crf.targets import Targets
from lettertag.text import schemes
from lettertag.text.schemes import OUTSIDE, UNKNOWN, Chunk, spell_tag
from lettertag.training.data.gaps import Gaps

MISSED_COST, OTHER_LABEL_COST, FURTHER_WORD_SHARE = 0.4, 0.02, 0.25
"""What a span that nobody marked costs, as a log weight: where spans may have been missed, and
where its label was not looked for. Each of its words after the first adds a share of that."""
_ROLES = {(True, True): "S", (True, False): "B", (False, True): "E", (False, False): "I"}
"""By whether a word starts its span, and whether it ends it."""


class _Row(NamedTuple):
    stated: tuple[str, ...]
    """The states that the labels allow as they stand, the likeliest first."""
    missed: frozenset[str] = frozenset()
    unsought: frozenset[str] = frozenset()
    """The labels of the unmarked spans that the word may be in."""
    rejected: tuple[tuple[int, ...], ...] = ()
    """The states of each rejected span that starts here."""


class TargetTable:
    """A target below `len(states)` is that gold state. Any other numbers a row of weights.

    Args:
        is_partial: Whether a word outside the marked spans may be in a span of any label.
        taught: A teacher's log-probabilities. They get the targets from `len(states)` on.
    """

    def __init__(self, states: list[str], *, is_partial: bool, taught: Array | None) -> None:
        self._states, self._is_partial = dict(zip(states, count())), is_partial
        self._parsed = [schemes.parse_tag(state) or (OUTSIDE, "") for state in states]
        self.labels = frozenset(label for role, label in self._parsed if role != OUTSIDE)
        self._taught = np.empty((0, len(states)), np.float16) if taught is None else taught
        self._first_row = len(states) + len(self._taught)
        self._rows: dict[_Row, int] = {}
        self._weights = np.where(np.eye(len(states)), 0, -np.inf).astype(np.float32)
        self._rejected: dict[int, tuple[tuple[int, ...], ...]] = {}

    def column(self, chunks: list[Chunk], n_words: int, gaps: Gaps) -> list[int]:
        """The targets of a sentence's words, where the states are those of BIOES."""
        tags = schemes.encode(chunks, n_words, "BIOES")
        targets = self.column_of_tags(tags, gaps)
        for start, end, label in chunks if gaps.unknown else ():
            opens_early, closes_late = gaps.open_edges((start, end, label))
            for at in {start, end - 1} if opens_early or closes_late else ():
                starts = [True, False] if opens_early and at == start else [at == start]
                ends = [True, False] if closes_late and at == end - 1 else [at == end - 1]
                roles = (_ROLES[pair] for pair in product(starts, ends))
                targets[at] = self._target(_Row(tuple(spell_tag(role, label) for role in roles)))
        runs: dict[int, list[tuple[int, ...]]] = {}
        for start, end, label in gaps.rejected:
            if label in self.labels and set(tags[start:end]) == {OUTSIDE}:
                run = schemes.encode([(0, end - start, label)], end - start, "BIOES")
                runs.setdefault(start, []).append(tuple(map(self._states.__getitem__, run)))
        for start, own in runs.items():
            row = self._outside(gaps, is_unknown=start in gaps.unknown)
            targets[start] = self._target(row._replace(rejected=tuple(own)))
        return targets

    def or_unmarked(self, target: int, gaps: Gaps, *, is_unknown: bool) -> int:
        """For a word of an inner layer: its target, or any nested span that may be unmarked."""
        row = self._outside(gaps, is_unknown=is_unknown)
        if target >= len(self._states) or not (row.missed or row.unsought):
            return target
        return self._target(row._replace(stated=(spell_tag(*self._parsed[target]), OUTSIDE)))

    def column_of_tags(self, tags: Sequence[str], gaps: Gaps) -> list[int]:
        """The same for any states, as they are written."""
        if not (gaps.unknown or gaps.unsought or self._is_partial):
            return list(map(self._states.__getitem__, tags))
        outside, unknown = (self._target(self._outside(gaps, is_unknown=u)) for u in (False, True))
        targets = [outside if tag in (OUTSIDE, UNKNOWN) else self._states[tag] for tag in tags]
        for at in gaps.unknown:
            targets[at] = unknown
        return targets

    def _outside(self, gaps: Gaps, *, is_unknown: bool) -> _Row:
        missed = self.labels - gaps.unsought if is_unknown or self._is_partial else frozenset()
        return _Row((OUTSIDE,), missed, gaps.unsought)

    def _target(self, row: _Row) -> int:
        if len(row.stated) == 1 and not any(row[1:]):
            return self._states[row.stated[0]]
        target = self._rows.setdefault(row, self._first_row + len(self._rows))
        if row.rejected:
            self._rejected[target] = row.rejected
        return target

    def _weights_of(self, row: _Row) -> Array:
        costs = dict.fromkeys(row.missed, MISSED_COST)
        costs |= dict.fromkeys(row.unsought, OTHER_LABEL_COST)
        weights = np.array(
            [
                -costs.get(label, np.inf) * (1 if role in "BS" else FURTHER_WORD_SHARE)
                for role, label in self._parsed
            ],
            np.float32,
        )
        weights[[role == OUTSIDE for role, _ in self._parsed]] = -np.inf
        weights[[self._states[state] for state in row.stated]] = 0
        return weights

    def as_marked(self, targets: Array) -> Array:
        """The states that the labels give if they are taken as complete. Not for taught words."""
        stated = [*range(len(self._states)), *(self._states[row.stated[0]] for row in self._rows)]
        return np.take(stated, self._places(targets))

    def is_taught(self, targets: Array) -> Array:
        return (targets >= len(self._states)) & (targets < self._first_row)

    def _places(self, targets: Array) -> Array:
        """Among the gold states and the rows, with no taught words between them."""
        return np.where(targets < self._first_row, targets, targets - len(self._taught))

    def for_crf(self, targets: Array) -> Array | Targets:
        if targets.max() < (n_states := len(self._states)):
            return targets
        if len(self._weights) < n_states + len(self._rows):
            self._weights = np.vstack(
                [self._weights[:n_states], *map(self._weights_of, self._rows)]
            )
        is_taught = self.is_taught(targets)
        scores = self._weights[self._places(targets) * ~is_taught]
        scores[is_taught] = self._taught[targets[is_taught] - n_states]
        rejected = [
            (word, run)
            for word, target in enumerate(targets.tolist() if self._rejected else ())
            for run in self._rejected.get(target, ())
        ]
        return Targets(scores, is_taught, rejected)
