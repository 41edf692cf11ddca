"""Word lists and word vectors as plain arrays, usable straight from a file's bytes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from xxhash import xxh3_64_intdigest

from lettertag.arrays import Array
from lettertag.compiled import kernel, read_only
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


@kernel
def _find(hashes: Array, rows: Array, wanted: Array, found: Array) -> None:
    """`wanted` has the hash of each word, and then of each of its other spellings in turn."""
    last, per_hash = len(hashes) - 1, len(hashes) / 2.0**64
    for word in range(len(found)):
        found[word] = -1
        for target in wanted[word :: len(found)]:
            place = 0
            for _ in range(4):  # Hashes are spread evenly, so each guess comes far nearer.
                place += int((float(target) - float(hashes[place])) * per_hash)
                place = min(max(place, 0), last)
            while place < last and hashes[place] < target:
                place += 1
            while place > 0 and hashes[place] > target:
                place -= 1
            if hashes[place] == target:
                found[word] = rows[place]
                break


@dataclass(frozen=True)
class WordIndex:
    """Maps words to rows through their sorted 64-bit hashes, so there is no dictionary to build."""

    hashes: Array
    rows: Array

    @classmethod
    def build(cls, words: Sequence[str], rows: Array | None = None) -> WordIndex:
        """A word that is listed twice gets its first row."""
        return cls._sorted(_hashes(words), np.arange(len(words)) if rows is None else rows)

    @classmethod
    def _sorted(cls, hashes: Array, rows: Array) -> WordIndex:
        hashes, firsts = np.unique(hashes, return_index=True)
        return cls(hashes, rows[firsts].astype(np.int32))

    def before(self, other: WordIndex) -> WordIndex:
        """The words of both. A word that both have keeps its row here."""
        return self._sorted(np.append(self.hashes, other.hashes), np.append(self.rows, other.rows))

    def find(self, words: Sequence[str], case_fallback: CaseFallback = "none") -> Array:
        """Each word's row, or -1."""
        if not len(self.hashes):
            return np.full(len(words), -1, np.int32)
        spellings = list(words)
        for respell in _RESPELLINGS[case_fallback]:
            spellings += map(respell, words)
        found = np.empty(len(words), np.int32)
        _find(*self._arrays, _hashes(spellings), found)
        return found

    @cached_property
    def _arrays(self) -> tuple[Array, Array]:
        return read_only(self.hashes), read_only(self.rows.reshape(len(self.hashes)))


@kernel
def _average(table: tuple[Array, ...], rows: Array, bounds: Array, means: Array) -> bool:
    """False if a row is missing."""
    learned, codes, row_scales, column_scales, column_means = table
    width, n_bytes = means.shape[1], codes.shape[1]
    shift, middle = (4, np.float32(7.5)) if n_bytes < width else (0, np.float32(127.5))
    for word in range(len(means)):
        mean, n_rows = means[word], bounds[word + 1] - bounds[word]
        if n_rows and rows[bounds[word]] < len(learned):
            for column in range(width):
                mean[column] = learned[max(rows[bounds[word]], UNKNOWN_ROW), column]
        elif n_rows:
            rest = mean[n_bytes:]
            for row in rows[bounds[word] : bounds[word + 1]]:
                if not 0 <= row - len(learned) < len(codes):
                    return False
                packed, scale = codes[row - len(learned)], row_scales[row - len(learned)]
                for column in range(n_bytes):
                    mean[column] += (np.float32(np.uint8(packed[column] >> shift)) - middle) * scale
                for column in range(len(rest)):
                    rest[column] += (np.float32(np.uint8(packed[column] & 15)) - middle) * scale
            for column in range(width):
                scaled = mean[column] / np.float32(n_rows) * column_scales[column]
                mean[column] = scaled + column_means[column]
    return True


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
        return self.means(rows, np.arange(len(rows) + 1))

    def means(self, rows: Array, bounds: Array) -> Array:
        """The mean of each run of pretrained rows, or zeros for an empty one."""
        means = np.zeros((len(bounds) - 1, self.width), np.float32)
        if not _average(self._arrays, rows.astype(np.int32, copy=False), bounds, means):
            raise IndexError("a word's row is missing from its vectors")
        return means

    @cached_property
    def _arrays(self) -> tuple[Array, ...]:
        parts = self.learned, self.codes, self.row_scales, self.column_scales, self.column_means
        width, (n_rows, n_bytes) = self.width, self.codes.shape
        shapes = [(max(len(self.learned), 1), width), (n_rows,), (width,)]
        if [parts[n].shape for n in (0, 2, 3)] != shapes or n_bytes not in (width, -(-width // 2)):
            raise ValueError("the arrays of the word vectors differ in size")
        return tuple(map(read_only, parts))


@dataclass(frozen=True)
class WordVectors:
    """A table of whole words."""

    index: WordIndex
    rows: VectorRows

    def look_up(self, words: Sequence[str], case_fallback: CaseFallback) -> Array:
        return self.rows.take(self.index.find(words, case_fallback))
