"""Raw text to sentences of words. The text is never altered: `text[start:end]` is the word."""

from itertools import accumulate

from lettertag.errors import LettertagError
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.text.conventions import Conventions
from lettertag.text.sentence import Sentence
from lettertag.text.sentences import STOPS, paragraphs, sentence_ends
from lettertag.text.words import WordSplitter

_CACHED_CHUNKS = 200_000
_LONGEST_CACHED = 40
_Pieces = tuple[tuple[str, int, bool], ...]
"""Each word of a chunk, its offset there, and whether it ends in a stop."""


class Tokenizer:
    def __init__(self, conventions: Conventions | None = None) -> None:
        self._splitter = WordSplitter(conventions or Conventions())
        self._cache: dict[str, _Pieces] = {}  # For chunks between spaces that are no plain word.

    def split(self, text: str) -> list[Sentence]:
        if len(text) > MAX_DOCUMENT_CHARS:
            raise LettertagError(f"The text {TOO_LONG}")
        sentences = []
        for start, end in paragraphs(text):
            words, starts, stops = self._find_words(text[start:end], start)
            first = 0
            for last in sentence_ends(words, starts, stops):
                sentences.append(Sentence(words[first:last], [], starts[first:last]))
                first = last
        return sentences

    def _find_words(self, paragraph: str, at: int) -> tuple[list[str], list[int], list[int]]:
        words: list[str] = []
        starts, stops = [], []
        cached, fused = self._cache.get, self._splitter.fused_spellings
        is_plain = str.isascii if self._splitter.keeps_plain_words else _never
        for chunk in paragraph.split(" "):
            if chunk.isalpha() and is_plain(chunk) and chunk not in fused:
                words.append(chunk)
                starts.append(at)
            else:
                for word, start, is_stop in cached(chunk) or self._split_new(chunk):
                    if is_stop:
                        stops.append(len(words))
                    words.append(word)
                    starts.append(at + start)
            at += len(chunk) + 1
        return words, starts, stops

    def _split_new(self, chunk: str) -> _Pieces:
        if not chunk:
            return ()
        pieces: _Pieces
        if words := self._splitter.simple_words(chunk):
            starts = accumulate(map(len, words), initial=0)
            pieces = tuple(zip(words, starts, map(".".__eq__, words), strict=False))
        else:
            places = self._splitter.split(chunk)
            pieces = tuple([(chunk[a:b], a, chunk[b - 1] in STOPS) for a, b in places])
        if len(chunk) <= _LONGEST_CACHED:
            if len(self._cache) >= _CACHED_CHUNKS:
                self._cache.clear()
            self._cache[chunk] = pieces
        return pieces


def _never(_: str) -> bool:
    return False
