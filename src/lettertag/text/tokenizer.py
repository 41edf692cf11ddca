"""Raw text to sentences of words. The text is never altered: `text[start:end]` is the word."""

import sys
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise, starmap
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import interpreted
from lettertag.errors import LettertagError
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.text.conventions import Conventions
from lettertag.text.scanning import Shortcut, code_points, number_words, scan
from lettertag.text.sentence import Sentence
from lettertag.text.sentences import LINE_ENDS, has_lines, sentence_ends
from lettertag.text.shown import Files, Reading, Shown
from lettertag.text.words import WordSplitter

_CACHED_CHUNKS = 200_000
_LONGEST_CACHED = 40
_FEW_CHARS = 70_000  # Plain Python scans so many before Numba would have loaded.
_NO_PIECES = np.frombuffer(b"", np.intc)


class Layout(NamedTuple):
    """Where the words and sentences of several texts lie, shown and laid end to end."""

    text: str
    """The shown texts, with a space after each."""
    shown: dict[int, Shown]
    """By their numbers, those that are not shown as they were given."""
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

    def sentence_starts(self, number: int) -> list[int]:
        """Those of one text, as offsets in the text as given."""
        starts, offset = self.places[0].data, self.offsets[number]
        found = [starts[word] - offset for word in self.bounds_in(number)[:-1]]
        shown = self.shown.get(number)
        return [shown.given(start, start)[0] for start in found] if shown else found

    def sentences(self, number: int, text: str, _file: str | None = None) -> list[Sentence]:
        """Those of one text, with no tags and with offsets in the text as given."""
        bounds, respelt = self.bounds_in(number), None
        starts, ends = (self.places[:, bounds[0] : bounds[-1]] - self.offsets[number]).tolist()
        places = list(zip(starts, ends, strict=True))
        if shown := self.shown.get(number):
            spellings = [shown.text[start:end] for start, end in places]
            places = list(starmap(shown.given, places))
            starts = [start for start, _ in places]
        words = [text[start:end] for start, end in places]
        if shown:
            respelt = {a: b for a, b in zip(words, spellings, strict=True) if a != b} or None
        cuts = pairwise([bound - bounds[0] for bound in bounds])
        return [Sentence(words[a:b], [], starts[a:b], None, None, respelt) for a, b in cuts]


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
    def __init__(
        self, conventions: Conventions | None = None, reading: Reading | None = None
    ) -> None:
        self.reading = reading or Reading()
        conventions = conventions or Conventions()
        splitter = WordSplitter(conventions)
        self._shortcut, self._pieces = Shortcut.of(conventions, splitter), _Pieces(splitter)
        self._n_chars_split = 0

    def split(self, text: str, file: str | None = None) -> list[Sentence]:
        """The name of the text's file says whether it is HTML."""
        self._n_chars_split += len(text)
        with interpreted(self._n_chars_split < _FEW_CHARS and "numba" not in sys.modules):
            return self.locate([text], [file]).sentences(0, text)

    def locate(self, texts: Sequence[str], files: Files = ()) -> Layout:
        return self._locate(texts, files)[0]

    def read(self, texts: Sequence[str], files: Files = ()) -> tuple[Layout, list[str], Array]:
        """The layout, the distinct words, and each word's number among those."""
        layout, codes = self._locate(texts, files)
        return layout, *number_words(layout.text, codes, layout.places)

    def _locate(self, texts: Sequence[str], files: Files) -> tuple[Layout, Array]:
        joined = " ".join([*texts, ""])
        if len(joined) > MAX_DOCUMENT_CHARS and max(map(len, texts)) > MAX_DOCUMENT_CHARS:
            raise LettertagError(f"The text {TOO_LONG}")
        if shown := self.reading.show_all(texts, files, joined):
            texts = [shown[n].text if n in shown else text for n, text in enumerate(texts)]
            joined = " ".join([*texts, ""])
        codes = code_points(joined)
        places, stops = self._find_words(joined, codes)
        offsets = list(accumulate([len(text) + 1 for text in texts], initial=0))
        starts, ends = places[0].data, places[1].data
        paragraphs = first_words = [bisect_left(starts, offset) for offset in offsets]
        if has_lines(joined):
            breaks = np.concatenate(
                [(codes == ord(c)).nonzero()[0] for c in LINE_ENDS if c in joined]
            )
            paragraphs = sorted(first_words + places[0].searchsorted(breaks).tolist())
        bounds = sorted({*paragraphs, *sentence_ends(joined, starts, ends, stops, paragraphs)})
        return Layout(joined, shown, places, bounds, offsets, first_words), codes

    def _find_words(self, text: str, codes: Array) -> tuple[Array, list[int]]:
        """Their places, and the numbers of those that end in a stop."""
        found = np.empty((4, len(codes)), np.int32)
        n_words, n_stops, n_listed = scan(codes, self._shortcut, _NO_PIECES, found)
        if n_listed:
            edges = iter(found[3, :n_listed].data)
            pieces = b"".join([self._pieces[text[start : next(edges)]] for start in edges])
            n_words, n_stops, _ = scan(codes, self._shortcut, np.frombuffer(pieces, np.intc), found)
        return found[:2, :n_words].copy(), found[2, :n_stops].tolist()
