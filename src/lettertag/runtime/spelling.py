"""Words as rows of character ids."""

import re
from collections.abc import Sequence

import numpy as np

from lettertag.crf.kernels import Array

LONGEST_WORD = 40
"""A longer word is read by its two ends."""
WORD_START, WORD_END = "\x02", "\x03"
_UNKNOWN = 1  # 0 is padding.
_DIGIT = re.compile(r"\d")


def zero_digits(words: Sequence[str]) -> list[str]:
    return [_DIGIT.sub("0", word) for word in words]


class Alphabet:
    def __init__(self, code_points: Sequence[int], *, word_edges: bool) -> None:
        self.size = len(code_points) + 2
        self._word_edges = word_edges
        self._ids = np.full(max(code_points, default=0) + 2, _UNKNOWN, np.int64)
        self._ids[list(code_points)] = np.arange(2, self.size)

    def spell(self, words: Sequence[str]) -> Array:
        """Shape (n_words, longest), with 0 after each word's end."""
        half = LONGEST_WORD // 2
        words = [(w or " ") if len(w) <= LONGEST_WORD else w[:half] + w[-half:] for w in words]
        if self._word_edges:
            words = [WORD_START + word + WORD_END for word in words]
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        stream = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), "<u4")
        real = np.arange(lengths.max()) < lengths[:, None]
        grid = np.zeros(real.shape, np.int64)
        grid[real] = self._ids.take(stream, mode="clip")
        return grid
