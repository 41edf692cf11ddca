"""Raw text to sentences of words. The text is never altered: `text[start:end]` is the word."""

import sys
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import interpreted
from lettertag.errors import LettertagError
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.text.conventions import Conventions
from lettertag.text.scanning import Shortcut, code_points, number_words, scan
from lettertag.text.sentence import Sentence
from lettertag.text.sentences import has_lines, paragraph_breaks, sentence_ends
from lettertag.text.words import WordSplitter

_CACHED_CHUNKS = 200_000
_LONGEST_CACHED = 40
_FEW_CHARS = 200_000  # Plain Python scans so many before Numba would have loaded.
_NO_PIECES = np.frombuffer(b"", np.intc)


class Layout(NamedTuple):
    """Where the words and sentences of several texts lie, once these are laid end to end."""

    places: Array
    """Each word's start and end. Shape (2, n_words)."""
    bounds: list[int]
    """The first word of each sentence, then the number of words."""
    offsets: list[int]
    """Where each text starts."""
    first_words: list[int]
    """Of each text, then the number of words."""

    def bounds_in(self, number: int) -> list[int]:
        """The part of `bounds` that covers one text."""
        first, last = (bisect_left(self.bounds, self.first_words[number + n]) for n in (0, 1))
        return self.bounds[first : last + 1]

    def sentences(self, number: int, text: str) -> list[Sentence]:
        """Those of one text, with no tags."""
        bounds = self.bounds_in(number)
        starts, ends = (self.places[:, bounds[0] : bounds[-1]] - self.offsets[number]).tolist()
        words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
        cuts = pairwise([bound - bounds[0] for bound in bounds])
        return [Sentence(words[first:stop], [], starts[first:stop]) for first, stop in cuts]


class _Pieces(dict[str, bytes]):
    """Chunks as the full rules split them, in the form that `scan` reads."""

    def __init__(self, splitter: WordSplitter) -> None:
        self._splitter = splitter

    def __missing__(self, chunk: str) -> bytes:
        places = array("i", [0, *chain.from_iterable(self._splitter.split(chunk))])
        places[0] = len(places) // 2
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        pieces = places.tobytes()
        if len(chunk) <= _LONGEST_CACHED:
            self[chunk] = pieces
        return pieces


class Tokenizer:
    def __init__(self, conventions: Conventions | None = None) -> None:
        conventions = conventions or Conventions()
        splitter = WordSplitter(conventions)
        self._shortcut, self._pieces = Shortcut.of(conventions, splitter), _Pieces(splitter)
        self._n_chars_split = 0

    def split(self, text: str) -> list[Sentence]:
        self._n_chars_split += len(text)
        with interpreted(self._n_chars_split < _FEW_CHARS and "numba" not in sys.modules):
            return self.locate([text]).sentences(0, text)

    def locate(self, texts: Sequence[str]) -> Layout:
        return self._locate(texts)[0]

    def read(self, texts: Sequence[str]) -> tuple[Layout, list[str], Array]:
        """The layout, the distinct words, and each word's number among those."""
        layout, joined, codes = self._locate(texts)
        return layout, *number_words(joined, codes, layout.places)

    def _locate(self, texts: Sequence[str]) -> tuple[Layout, str, Array]:
        joined = " ".join([*texts, ""])
        if len(joined) > MAX_DOCUMENT_CHARS and max(map(len, texts)) > MAX_DOCUMENT_CHARS:
            raise LettertagError(f"The text {TOO_LONG}")
        codes = code_points(joined)
        places, stops = self._find_words(joined, codes)
        offsets = list(accumulate([len(text) + 1 for text in texts], initial=0))
        paragraphs = first_words = places[0].searchsorted(offsets).tolist()
        if has_lines(joined):
            pairs = zip(texts, offsets, strict=False)
            breaks = [offset + at for text, offset in pairs for at in paragraph_breaks(text)]
            paragraphs = sorted(first_words + places[0].searchsorted(breaks).tolist())
        ends = sentence_ends(joined, places[0].data, places[1].data, stops, paragraphs)
        return Layout(places, sorted({*paragraphs, *ends}), offsets, first_words), joined, codes

    def _find_words(self, text: str, codes: Array) -> tuple[Array, list[int]]:
        """Their places, and the numbers of those that end in a stop."""
        found = np.empty((4, len(codes)), np.int32)
        n_words, n_stops, n_listed = scan(codes, self._shortcut, _NO_PIECES, found)
        if n_listed:
            edges = iter(found[3, :n_listed].data)
            pieces = b"".join([self._pieces[text[start : next(edges)]] for start in edges])
            n_words, n_stops, _ = scan(codes, self._shortcut, np.frombuffer(pieces, np.intc), found)
        return found[:2, :n_words].copy(), found[2, :n_stops].tolist()
