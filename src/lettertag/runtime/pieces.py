"""Vectors for any word in any language, from an encoder's table of word pieces."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from lettertag.arrays import Array
from lettertag.runtime.config import CaseFallback
from lettertag.runtime.spelling import LONGEST_WORD, both_ends
from lettertag.runtime.vectors import VectorRows

_ASCII_PARTS = re.compile(r"[A-Za-z0-9]+|\S")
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


class _WordPieces:
    """BERT's pieces for ASCII words, which the library takes several times as long to find."""

    def __init__(self, tokenizer: _BertTokenizer) -> None:
        self._lowers, self._first = tokenizer.normalizer.lowercase, tokenizer.model.vocab
        self._later = {piece[2:]: n for piece, n in self._first.items() if piece[:2] == "##"}

    def split(self, word: str) -> list[int]:
        """Gives none for a word that is left to the library."""
        if not word.isascii() or "[" in word or not word.isprintable():
            return []
        ids = []
        word = word.lower() if self._lowers else word
        for rest in [word] if word.isalnum() else _ASCII_PARTS.findall(word):
            known = self._first
            while rest:
                piece = rest
                while piece not in known:
                    if not (piece := piece[:-1]):
                        return []
                ids.append(known[piece])
                rest, known = rest[len(piece) :], self._later
        return ids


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
    def _word_pieces(self) -> "_WordPieces | None":
        try:
            return _WordPieces(msgspec.json.decode(self.tokenizer.data, type=_BertTokenizer))
        except msgspec.ValidationError:  # Of another kind.
            return None

    def look_up(self, words: Sequence[str], _: CaseFallback) -> Array:
        ends, shortcut = both_ends(words), self._word_pieces
        pieces = list(map(shortcut.split, ends)) if shortcut else [[] for _ in words]
        if others := [place for place, ids in enumerate(pieces) if not ids]:
            given = for_tokenizer([ends[place] for place in others])
            found = self._library.encode(given, is_pretokenized=True, add_special_tokens=False)
            for number, piece in zip(found.word_ids, found.ids, strict=True):
                pieces[others[number]].append(piece)
        bounds = np.array([0, *accumulate(map(len, pieces))])
        ids = np.fromiter(chain.from_iterable(pieces), np.int32, bounds[-1])
        return self.rows.means(ids + 1, bounds)
