"""How unsure a model is of each word of some texts."""

import math
from itertools import accumulate

import numpy as np
import regex
import xxhash

from lettertag.analysis.suggestion.shortlist import Candidate
from lettertag.runtime.decoding.decoder import Sentences
from lettertag.runtime.tagger import Tagger
from lettertag.text.accents import composed
from lettertag.text.document import Document

_OPENING_WORDS = 20
"""Taking up a text costs its reader about as much as so many more words."""
_NEGLIGIBLE = 0.01
"""Of a text's doubt."""
_N_CELLS = 2**22
_NO_LETTERS, _NUMBER = regex.compile(r"[\s\p{P}\p{Cf}]+"), regex.compile(r"\d+")


def key_of(document: Document) -> bytes:
    """Texts that differ only in case, spacing or punctuation are duplicates."""
    (text,) = composed([document.text.casefold()])
    return xxhash.xxh3_128_digest(_NO_LETTERS.sub("", text).encode("utf-8", "surrogatepass"))


def _folded(word: str) -> str:
    return _NUMBER.sub("0", word.casefold())


def _cell_of(folded: str) -> int:
    return xxhash.xxh3_64_intdigest(folded.encode("utf-8", "surrogatepass")) % _N_CELLS


def _laid_out(tagger: Tagger, documents: list[Document]) -> tuple[Sentences, list[int]]:
    """Their words, and each document's first, then the number of words."""
    if not any(document.presplit for document in documents):
        texts, files = [d.text for d in documents], [d.file for d in documents]
        layout, distinct, ids = tagger.tokenizer.read(texts, files)
        return Sentences(composed(distinct), ids, np.array(layout.bounds)), layout.first_words
    split = [d.words if d.presplit else tagger.tokenizer.split(d.text, d.file) for d in documents]
    sizes = [sum(len(sentence.words) for sentence in own) for own in split]
    words = Sentences.of([sentence.spellings for own in split for sentence in own])
    return words, list(accumulate(sizes, initial=0))


class Doubts:
    """A word's doubt is the probability that its tag on the best path is wrong, O included."""

    def __init__(self, tagger: Tagger, documents: list[Document]) -> None:
        self.documents = documents
        self._words, self._firsts = _laid_out(tagger, documents)
        decoded = tagger.decoder.decode(self._words, with_probabilities=True)
        sizes = np.diff(self._firsts)
        doubts = (1 - decoded.probabilities[0].astype(float)).clip(min=0)
        self._gains = doubts / (sizes + _OPENING_WORDS).repeat(sizes)
        sums = np.bincount(np.arange(len(sizes)).repeat(sizes), self._gains, len(sizes))
        self.most_gains: list[float] = np.where(sizes > 0, sums, -np.inf).tolist()
        """What each text would gain if no word of it were repeated, there or in a chosen text."""
        by_word = np.bincount(self._words.ids, doubts)
        doubtful = np.flatnonzero(by_word >= _NEGLIGIBLE)
        cells = [_cell_of(_folded(self._words.distinct[number])) for number in doubtful.tolist()]
        self.by_cell = np.array(cells, int), by_word[doubtful]

    def candidate(self, number: int) -> Candidate:
        own = slice(self._firsts[number], self._firsts[number + 1])
        ids, gains = self._words.ids[own], self._gains[own]
        counted = gains >= _NEGLIGIBLE * gains.max()
        by_word: dict[str, float] = {}
        for word_id, gain in zip(ids[counted].tolist(), gains[counted].tolist(), strict=True):
            word = _folded(self._words.distinct[word_id])
            by_word[word] = max(gain, by_word.get(word, 0))
        return Candidate(self.documents[number], by_word)


class PoolDoubt:
    """Each word's doubt, summed over the pool. Words are hashed, so that memory does not grow."""

    def __init__(self) -> None:
        self._sums = np.zeros(_N_CELLS, np.float32)

    def add(self, doubts: Doubts) -> None:
        np.add.at(self._sums, *doubts.by_cell)

    def worth(self, folded: str) -> float:
        """One example settles some of a word's other mentions, but far from all."""
        return math.sqrt(1 + self._sums.item(_cell_of(folded)))
