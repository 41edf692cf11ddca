"""Raw text to sentences of words. The text is never altered: `text[start:end]` is the word."""

from lettertag.errors import LettertagError
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.text.conventions import Conventions
from lettertag.text.document import Sentence
from lettertag.text.sentences import STOPS, paragraphs, sentence_ends
from lettertag.text.words import WordSplitter

_CACHED_CHUNKS = 200_000
_LONGEST_CACHED = 40
_Pieces = tuple[tuple[str, int, int, bool], ...]
"""Each word of a chunk, its offsets there, and whether it ends in a stop."""


class Tokenizer:
    def __init__(self, conventions: Conventions | None = None) -> None:
        self._splitter = WordSplitter(conventions or Conventions())
        # Most chunks between spaces recur, and most are one plain word, stored as None.
        self._cache: dict[str, _Pieces | None] = {}

    def split(self, text: str) -> list[Sentence]:
        if len(text) > MAX_DOCUMENT_CHARS:
            raise LettertagError(f"The text {TOO_LONG}")
        sentences = []
        for start, end in paragraphs(text):
            words, offsets, stops = self._find_words(text, start, end)
            first = 0
            for last in sentence_ends(words, offsets, stops):
                sentences.append(Sentence(words[first:last], [], offsets[first:last]))
                first = last
        return sentences

    def _find_words(
        self, text: str, end: int, limit: int
    ) -> tuple[list[str], list[tuple[int, int]], list[int]]:
        words: list[str] = []
        offsets, stops = [], []
        cache, find = self._cache, text.find
        for chunk in text[end:limit].split():
            start = find(chunk, end)
            end = start + len(chunk)
            try:
                pieces = cache[chunk]
            except KeyError:
                pieces = self._split_new(chunk)
            if pieces is None:
                words.append(chunk)
                offsets.append((start, end))
                continue
            for word, first, last, is_stop in pieces:
                if is_stop:
                    stops.append(len(words))
                words.append(word)
                offsets.append((start + first, start + last))
        return words, offsets, stops

    def _split_new(self, chunk: str) -> _Pieces | None:
        pieces = None
        if not self._splitter.is_one_word(chunk):
            places = self._splitter.split(chunk)
            pieces = tuple([(chunk[a:b], a, b, chunk[b - 1] in STOPS) for a, b in places])
        if len(chunk) <= _LONGEST_CACHED:
            if len(self._cache) >= _CACHED_CHUNKS:
                self._cache.clear()
            self._cache[chunk] = pieces
        return pieces
