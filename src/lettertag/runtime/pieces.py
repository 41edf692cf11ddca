"""Vectors for any word in any language, from an encoder's table of word pieces."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lettertag.arrays import Array
from lettertag.runtime.config import CaseFallback
from lettertag.runtime.spelling import both_ends
from lettertag.runtime.vectors import VectorRows

_SURROGATE = re.compile("[\ud800-\udfff]")


def for_tokenizer(words: Sequence[str]) -> list[str]:
    """Words as Hugging Face's tokenizers accept them. Some mark a word's start by its space."""
    return [
        " " + (word if word.isascii() else _SURROGATE.sub("\ufffd", word))
        for word in both_ends(words)
    ]


@dataclass(frozen=True)
class PieceVectors:
    """A word's vector is the mean of its pieces'. Piece `n` has row `n + 1`."""

    tokenizer: Array
    """The bytes of its JSON."""
    rows: VectorRows

    @cached_property
    def _splitter(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_buffer(self.tokenizer.tobytes())

    def look_up(self, words: Sequence[str], _: CaseFallback) -> Array:
        pieces = self._splitter.encode(
            for_tokenizer(words), is_pretokenized=True, add_special_tokens=False
        )
        counts = np.bincount(np.array(pieces.word_ids, np.int64), minlength=len(words))
        firsts = counts.cumsum() - counts
        rows = self.rows.take(np.array(pieces.ids, np.int64) + 1)
        sums = np.zeros((len(words), self.rows.width), np.float32)
        for place in range(counts.max()):  # Several times quicker than `add.reduceat`.
            longer = np.flatnonzero(counts > place)
            sums[longer] += rows[firsts[longer] + place]
        means: Array = sums / counts.clip(1)[:, None].astype(np.float32)
        return means
