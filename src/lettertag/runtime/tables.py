"""The arrays that tagging needs, and their names in a model's safetensors files."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.runtime.words.pieces import PieceVectors
from lettertag.runtime.words.vectors import WordIndex, WordVectors

VectorTable = WordVectors | PieceVectors
WORDS_AT_ONCE = 1024
"""So many are encoded together."""


def flatten(part: Any, prefix: str = "") -> dict[str, Array]:
    """The arrays in nested dataclasses, under dotted names."""
    if not is_dataclass(part):
        return {prefix.rstrip("."): part}
    return {
        name: array
        for field in fields(part)
        for name, array in flatten(getattr(part, field.name), f"{prefix}{field.name}.").items()
    }


def assemble(kind: Any, arrays: dict[str, Array], prefix: str = "") -> Any:
    """The reverse of `flatten`."""
    if not is_dataclass(kind) or not isinstance(kind, type):
        return arrays[prefix.rstrip(".")]
    return kind(*(assemble(f.type, arrays, f"{prefix}{f.name}.") for f in fields(kind)))


@dataclass(frozen=True)
class EncodedTable:
    """The word encoder's results for frequent words: in float32, or in int8 as steps."""

    index: WordIndex
    rows: Array
    step: Array

    def rounded(self, encoded: Array) -> Array:
        if self.rows.dtype != np.int8:
            return encoded
        codes: Array = np.minimum(np.maximum(np.rint(encoded / self.step), -127), 127)
        return codes.astype(np.int8)

    def holding(self, words: list[str], encode: Callable[[list[str]], Array]) -> EncodedTable:
        """A table of the same precision, with these words instead."""
        # In the order of their hashes, since that of their frequencies would tell of the text.
        words = [words[number] for number in WordIndex.build(words).rows.tolist()]
        starts = range(0, len(words), WORDS_AT_ONCE)
        rows = [self.rounded(encode(words[start : start + WORDS_AT_ONCE])) for start in starts]
        return EncodedTable(WordIndex.build(words), np.concatenate(rows), self.step)


@dataclass(frozen=True)
class Tables:
    transitions: Array
    encoded: EncodedTable


class Vectors(NamedTuple):
    """A word's vector is those of all the tables, side by side."""

    tables: list[VectorTable]
    listing: Array
    """The bytes of a JSON list of the words with pretrained vectors. Tagging does not read it."""

    @classmethod
    def of(cls, tables: list[VectorTable], words: list[str]) -> Vectors:
        listing = json.dumps(words, separators=(",", ":")).encode()
        return cls(tables, np.frombuffer(listing, np.uint8))

    @property
    def words(self) -> list[str]:
        words: list[str] = json.loads(self.listing.tobytes())
        return words

    @property
    def width(self) -> int:
        return sum(table.rows.width for table in self.tables)

    def flatten(self) -> dict[str, Array]:
        arrays = {"listing": self.listing}
        for number, table in enumerate(self.tables):
            arrays |= flatten(table, f"{number}.")
        return arrays

    @classmethod
    def assemble(cls, arrays: dict[str, Array]) -> Vectors:
        tables = [
            assemble(PieceVectors if f"{n}.tokenizer" in arrays else WordVectors, arrays, f"{n}.")
            for n in takewhile(lambda n: f"{n}.rows.codes" in arrays, count())
        ]
        return cls(tables, arrays["listing"])
