"""Words as rows of character ids."""

import re
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from lettertag.arrays import Array
from lettertag.text.scanning import code_points

LONGEST_WORD = 40
"""A longer word is read by its two ends."""
WORD_START, WORD_END = "\x02", "\x03"
_UNKNOWN = 1  # 0 is padding.
_N_SHAPES = 4
_DIGIT = re.compile(r"\d")


def zero_digits(words: Sequence[str]) -> list[str]:
    return [_DIGIT.sub("0", word) for word in words]


def both_ends(words: Sequence[str]) -> list[str]:
    """What the network reads of each word. It is never empty."""
    half = LONGEST_WORD // 2
    return [(w or " ") if len(w) <= LONGEST_WORD else w[:half] + w[-half:] for w in words]


def _shape(code_point: int) -> int:
    """Capital, other letter, digit or anything else."""
    char = chr(code_point)
    return 0 if char.isupper() else 1 if char.isalpha() else 2 if char.isdigit() else 3


class Alphabet:
    """With `shapes`, four more ids stand for a character of which only the shape is known."""

    def __init__(self, code_points: Sequence[int], *, word_edges: bool, shapes: bool) -> None:
        self._word_edges, self._shapes = word_edges, shapes
        self._first_shape = len(code_points) + 2
        self.size = self._first_shape + _N_SHAPES * shapes
        self._ids = np.full(max(code_points, default=0) + 2, _UNKNOWN, np.int64)
        self._ids[list(code_points)] = np.arange(2, self._first_shape)
        self.masked_ids = np.arange(self.size)
        """What each id becomes when the character is hidden."""
        self.masked_ids[2 : self._first_shape] = self._unknown_ids(code_points)

    def _unknown_ids(self, code_points: Sequence[int]) -> list[int] | int:
        return [self._first_shape + _shape(c) for c in code_points] if self._shapes else _UNKNOWN

    def stream(self, words: Sequence[str]) -> tuple[Array, Array]:
        """The words' ids end to end, and where each word starts, then where the last one ends."""
        words = both_ends(words)
        if self._word_edges:
            words = [WORD_START + word + WORD_END for word in words]
        codes = code_points("".join(words))
        ids = self._ids.take(codes, mode="clip")
        if len(unknown := (ids == _UNKNOWN).nonzero()[0]):
            ids[unknown] = self._unknown_ids(codes[unknown].tolist())
        return ids, np.array([0, *accumulate(map(len, words))])

    def spell(self, words: Sequence[str]) -> Array:
        return as_grid(*self.stream(words))


def as_grid(ids: Array, bounds: Array) -> Array:
    """Shape (n_words, longest), with 0 after each word's end."""
    lengths = np.diff(bounds)
    real = np.arange(lengths.max()) < lengths[:, None]
    grid = np.zeros(real.shape, np.int64)
    grid[real] = ids[bounds[0] : bounds[-1]]
    return grid
