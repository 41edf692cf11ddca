"""Word lists and word vectors as plain arrays, usable straight from a file's bytes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest

from lettertag.arrays import Array
from lettertag.runtime.config import CaseFallback

UNKNOWN_ROW = 0
_RESPELLINGS: dict[CaseFallback, tuple[Callable[[str], str], ...]] = {
    "none": (),
    "lower": (str.lower,),
    "any": (str.title, str.lower),
}


def _hashes(words: Sequence[str]) -> Array:
    try:
        encoded = list(map(str.encode, words))
    except UnicodeEncodeError:
        encoded = [word.encode("utf-8", "surrogatepass") for word in words]
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(words))


@dataclass(frozen=True)
class WordIndex:
    """Maps words to rows through their sorted 64-bit hashes, so there is no dictionary to build."""

    hashes: Array
    rows: Array

    @classmethod
    def build(cls, words: Sequence[str], rows: Array | None = None) -> "WordIndex":
        """A word that is listed twice gets its first row."""
        return cls._sorted(_hashes(words), np.arange(len(words)) if rows is None else rows)

    @classmethod
    def _sorted(cls, hashes: Array, rows: Array) -> "WordIndex":
        hashes, firsts = np.unique(hashes, return_index=True)
        return cls(hashes, rows[firsts].astype(np.int32))

    def before(self, other: "WordIndex") -> "WordIndex":
        """The words of both. A word that both have keeps its row here."""
        return self._sorted(np.append(self.hashes, other.hashes), np.append(self.rows, other.rows))

    def find(self, words: Sequence[str], case_fallback: CaseFallback = "none") -> Array:
        """Each word's row, or -1."""
        if not len(self.hashes):
            return np.full(len(words), -1, np.int32)
        hashes = _hashes(words)
        places = self.hashes.searchsorted(hashes)
        found = self.hashes.take(places, mode="clip") == hashes
        rows = np.where(found, self.rows.take(places, mode="clip"), -1)
        for respell in _RESPELLINGS[case_fallback]:
            if missing := (rows < 0).nonzero()[0].tolist():
                rows[missing] = self.find([respell(words[place]) for place in missing])
        return rows


@dataclass(frozen=True)
class VectorRows:
    """Word vectors: the `learned` rows in float32, then the pretrained ones in 4 or 8 bits.

    A pretrained value is (code - middle code) * row scale * column scale + column mean.
    """

    learned: Array
    codes: Array
    row_scales: Array
    column_scales: Array
    column_means: Array

    @property
    def width(self) -> int:
        return len(self.column_means)

    def take(self, rows: Array) -> Array:
        """Shape (len(rows), width). A row of -1 gives the unknown word's vector."""
        vectors: Array = self.learned.take(rows, axis=0, mode="clip")
        pretrained = rows >= len(self.learned)
        rows = rows[pretrained] - len(self.learned)
        codes, middle = self.codes[rows], 127.5
        if codes.shape[1] < self.width:
            codes, middle = np.hstack([codes >> 4, codes & 15])[:, : self.width], 7.5
        values = (codes - np.float32(middle)) * self.row_scales[rows, None]
        vectors[pretrained] = values * self.column_scales + self.column_means
        return vectors


@dataclass(frozen=True)
class WordVectors:
    """A table of whole words."""

    index: WordIndex
    rows: VectorRows

    def look_up(self, words: Sequence[str], case_fallback: CaseFallback) -> Array:
        return self.rows.take(self.index.find(words, case_fallback))
