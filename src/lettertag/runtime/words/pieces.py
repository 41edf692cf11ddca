"""Vectors for any word in any language, from an encoder's table of word pieces."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import kernel, plain
from lettertag.runtime.config import CaseFallback
from lettertag.runtime.words.spelling import LONGEST_WORD, both_ends
from lettertag.runtime.words.vectors import VectorRows
from lettertag.text.scanning import code_points

_A, _Z = b"AZ"
_UNSURE, _MARK, _LETTER = range(3)
"""What BERT's tokenizer takes a character for. Only the library knows about the first kind."""
_LAST_LISTED = 0x20AD
_TO_LOWER = ord("a") - ord("A")
_SURROGATE = re.compile("[\ud800-\udfff]")


def for_tokenizer(words: Sequence[str]) -> list[str]:
    """Words as Hugging Face's tokenizers accept them. Some mark a word's start by its space."""
    return [
        " " + (word if word.isascii() else _SURROGATE.sub("\ufffd", word))
        for word in both_ends(words)
    ]


class _BertNormaliser(msgspec.Struct):
    type: Literal["BertNormalizer"]
    lowercase: bool
    strip_accents: bool | None


class _BertSplitter(msgspec.Struct):
    type: Literal["BertPreTokenizer"]


class _SpecialPiece(msgspec.Struct):
    content: Annotated[str, msgspec.Meta(pattern=r"^\[")]


class _WordPieceModel(msgspec.Struct):
    type: Literal["WordPiece"]
    continuing_subword_prefix: Literal["##"]
    max_input_chars_per_word: Annotated[int, msgspec.Meta(ge=LONGEST_WORD)]
    vocab: dict[str, int]


class _BertTokenizer(msgspec.Struct):
    """Only a tokenizer's JSON that says what BERT's does will decode as this."""

    normalizer: _BertNormaliser
    pre_tokenizer: _BertSplitter
    added_tokens: list[_SpecialPiece]
    model: _WordPieceModel


@cache
def _kinds(is_ascii: bool) -> Array:
    """Latin, Greek and Cyrillic letters, and the usual marks. `[` may begin a special piece."""
    kinds = np.full(_LAST_LISTED + 1, _UNSURE, np.uint8)
    others = () if is_ascii else (*range(0xA1, 0x500), *range(0x2010, 0x2028), ord("€"))
    for code in (*range(0x21, 0x7F), *others):
        category = unicodedata.category(chr(code))[0]
        if category == "P" or (category == "S" and code < 0x7F):
            kinds[code] = _MARK
        elif category in "LNS":
            kinds[code] = _LETTER
    kinds[ord("[")] = _UNSURE
    return kinds


class _SortedPieces(NamedTuple):
    """A vocabulary in alphabetical order."""

    letters: Array
    """A column for each piece, with zeros after its end."""
    rows: Array
    first_later: int
    stop_later: int
    """The range of those that continue a word, and so begin with `##`."""
    is_uncased: bool
    kinds: Array

    @classmethod
    def of(cls, bert: _BertTokenizer) -> _SortedPieces:
        numbers, normaliser = bert.model.vocab, bert.normalizer
        pieces = sorted(numbers)
        spelt = np.array(pieces, f"<U{max(map(len, pieces)) + 1}")
        codes = np.minimum(spelt.view("<u4").reshape(len(pieces), -1), _LAST_LISTED)
        return cls(
            np.ascontiguousarray(codes.T, np.uint16),
            np.fromiter(map(numbers.__getitem__, pieces), np.int32, len(pieces)) + 1,
            bisect_left(pieces, "##"),
            bisect_left(pieces, "#$"),
            normaliser.lowercase,
            _kinds(is_ascii=normaliser.lowercase or bool(normaliser.strip_accents)),
        )


def _first_from(letters: Array, low: int, high: int, code: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if letters[middle] < code else (low, middle)
    return low


def _kind(kinds: Array, code: int) -> int:
    return int(kinds[min(code, _LAST_LISTED)])


@kernel
def _split(pieces: _SortedPieces, codes: Array, ends: Array, rows: Array, bounds: Array) -> int:
    """BERT's pieces for plain words, which the library takes several times as long to find.

    Returns:
        How many words got none, and are left to the library.
    """
    letters, piece_rows, first_later, stop_later, is_uncased, kinds = pieces
    n_rows = n_left = bounds[0] = 0
    for word in range(1, len(ends)):
        at = start = ends[word - 1]
        while at < ends[word]:
            low, high, depth, stop = 0, len(piece_rows), 0, at
            is_letter = _kind(kinds, codes[at]) == _LETTER
            if at > start and is_letter and _kind(kinds, codes[at - 1]) == _LETTER:
                low, high, depth = first_later, stop_later, 2
            # The longest piece wins, and a mark stands alone.
            for place in range(at, ends[word] if is_letter else at + 1):
                code = codes[place]
                if _kind(kinds, code) != (_LETTER if is_letter else _MARK):
                    break
                if is_uncased and _A <= code <= _Z:
                    code += _TO_LOWER
                low = _first_from(letters[depth], low, high, code)
                high = _first_from(letters[depth], low, high, code + 1)
                if low == high:
                    break
                depth += 1
                if not letters[depth, low]:
                    rows[n_rows], stop = piece_rows[low], place + 1
            if stop == at:
                n_rows, n_left = bounds[word - 1], n_left + 1
                break
            n_rows, at = n_rows + 1, stop
        bounds[word] = n_rows
    return n_left


@dataclass(frozen=True)
class PieceVectors:
    """A word's vector is the mean of its pieces'. Piece `n` has row `n + 1`."""

    tokenizer: Array
    """The bytes of its JSON."""
    rows: VectorRows

    @cached_property
    def _library(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_buffer(self.tokenizer.tobytes())

    @cached_property
    def _bert(self) -> _SortedPieces | None:
        """None for a tokenizer of another kind."""
        try:
            bert = msgspec.json.decode(self.tokenizer.data, type=_BertTokenizer)
        except msgspec.ValidationError:
            return None
        return plain(_SortedPieces.of(bert))

    def look_up(self, words: Sequence[str], _: CaseFallback) -> Array:
        if self._bert is None:
            return self._by_library(words)
        shown = both_ends(words)
        codes, ends = code_points("".join(shown)), np.array([0, *accumulate(map(len, shown))])
        rows, bounds = np.empty(len(codes), np.int32), np.empty_like(ends)
        n_left = _split(self._bert, codes, ends, rows, bounds)
        means = self.rows.means(rows, bounds)
        if n_left:
            left = np.flatnonzero(bounds[1:] == bounds[:-1])
            means[left] = self._by_library([words[place] for place in left.tolist()])
        return means

    def _by_library(self, words: Sequence[str]) -> Array:
        pieces = self._library.encode(
            for_tokenizer(words), is_pretokenized=True, add_special_tokens=False
        )
        bounds = np.searchsorted(pieces.word_ids, np.arange(len(words) + 1))
        return self.rows.means(np.array(pieces.ids, np.int32) + 1, bounds)
