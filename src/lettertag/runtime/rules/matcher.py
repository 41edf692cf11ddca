"""Running all the rules over a batch of texts, and settling which words each match takes."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from operator import add
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import interpreted
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.rules.definition import NoSpansError, Rules
from lettertag.runtime.rules.detectors import finder
from lettertag.runtime.rules.matches import NO_MATCHES, Matches
from lettertag.runtime.rules.patterns import Pattern
from lettertag.runtime.rules.terms import CAPITAL, FEW_CHARS, SEPARATOR, SPACED, TermIndex
from lettertag.text.document import Document
from lettertag.text.schemes import OUTSIDE, parse_tag
from lettertag.text.sentence import Sentence
from lettertag.text.spans import RuleKind, Span
from lettertag.text.tokenizer import Layout

_Places = tuple[list[int], list[int]]
"""Words' starts, and their ends."""
_ONLY_TAGS = re.compile("(?:<[^>]*>)*+")


class _Line(NamedTuple):
    """Settled words, and the text in which rules look for them."""

    document: int
    text: str
    places: _Places
    given: _Places
    """Where the same words lie in the document."""
    is_spaced: bool

    @classmethod
    def of(cls, number: int, document: Document, sentences: list[Sentence]) -> _Line:
        words = [word for sentence in sentences for word in sentence.words]
        starts = [start for sentence in sentences for start in sentence.starts]
        given = starts, (ends := list(map(add, starts, map(len, words))))
        if document.presplit and document.text.find("\n", starts[0], ends[-1]) < 0:
            text, starts = document.text[starts[0] : ends[-1]], [at - starts[0] for at in starts]
        else:  # A sentence is wrapped, or another tagger found the words, perhaps among mark-up.
            words = [word for sentence in sentences for word in sentence.spellings]
            openers = {sentence.starts[0] for sentence in sentences}
            gaps = [
                " " * (start in openers or not _ONLY_TAGS.fullmatch(document.text, end, start))
                for end, start in zip(ends, starts[1:], strict=False)
            ]
            spaced = list(map(add, words, [*gaps, ""]))
            text, starts = "".join(spaced), list(accumulate(map(len, spaced[:-1]), initial=0))
        places = starts, list(map(add, starts, map(len, words)))
        return cls(number, text, places, given, text == " ".join(words))


def _end_to_end(parts: list[_Places]) -> Array:
    return np.array([[at for part in parts for at in part[row]] for row in (0, 1)], np.int64)


class Matcher:
    """Of matches that overlap the longest wins, then the first, and then the first rule's."""

    def __init__(self, rules: Rules, config: ModelConfig, *, jit: bool = True) -> None:
        if not config.has_spans or OUTSIDE not in config.states:
            raise NoSpansError
        self._patterns = [Pattern(*pair) for pair in rules.patterns]
        self._finders = [finder(name, rules.phone_regions) for name in rules.detectors]
        named: dict[RuleKind, list[str]] = {
            "pattern": [label for label, _ in rules.patterns],
            "term": [own.label for own in rules.terms],
            "detector": [name.upper() for name in rules.detectors],
        }
        self.labels = list(chain.from_iterable(named.values()))
        self._kinds = [kind for kind, labels in named.items() for _ in labels]
        states = {tag[1]: n for n, tag in enumerate(map(parse_tag, config.states)) if tag}
        outside = config.states.index(OUTSIDE)
        self._states = np.array([states.get(label, outside) for label in self.labels])
        lists = [own.entries for own in rules.terms]
        self._list_ends = np.cumsum(list(map(len, lists)))
        self._must_agree = np.array([SPACED | CAPITAL * own.match_case for own in rules.terms])
        with interpreted(not jit and sum(len(own.lines) for own in rules.terms) < FEW_CHARS):
            self._terms = TermIndex(list(chain(*lists))) if any(lists) else None

    def in_texts(self, texts: Sequence[str], layout: Layout) -> Matches:
        """Rules read the texts as they are shown. A match may start or end inside a word."""
        offsets = layout.offsets
        shown = [layout.text[start : end - 1] for start, end in pairwise(offsets)]
        found = self._touching(shown, [False] * len(shown), layout.places)
        found = found[:, _apart(*found[:3])]
        numbers = np.searchsorted(offsets, found[0], "right") - 1
        found[:2] -= np.array(offsets)[numbers]
        for at, number in enumerate(numbers.tolist() if layout.shown else ()):
            if number in layout.shown:
                found[:2, at] = layout.shown[number].given(*found[:2, at].tolist())
        return self._matches(texts, numbers, found, layout.places.shape[1])

    def in_words(self, documents: Sequence[Document]) -> Matches:
        """For words that are settled, which a match must not cut, and so grows to fill."""
        lines = [
            _Line.of(number, document, sentences)
            for number, document in enumerate(documents)
            for sentences in _unbroken(document)
        ]
        sizes = [len(line.given[0]) for line in lines]
        offsets = np.cumsum([0, *(len(line.text) + 1 for line in lines)])[:-1]
        places = _end_to_end([line.places for line in lines]) + offsets.repeat(sizes)
        texts = [line.text for line in lines]
        found = self._touching(texts, [line.is_spaced for line in lines], places)
        found[:2] = places[0, found[3]], places[1, found[4] - 1]
        found = found[:, _apart(*found[:3])]
        given = _end_to_end([line.given for line in lines])
        found[:2] = given[0, found[3]], given[1, found[4] - 1]
        numbers = np.repeat([line.document for line in lines], sizes)[found[3]]
        return self._matches([d.text for d in documents], numbers, found, sum(sizes))

    def every_match(self, texts: list[str]) -> list[tuple[int, int, str]]:
        """Also those that overlap, with their labels, for texts that lie one character apart."""
        found = self._candidates(texts, [False] * len(texts)).T.tolist()
        return [(start, end, self.labels[rule]) for start, end, rule in found]

    def _matches(self, texts: Sequence[str], numbers: Array, found: Array, n_words: int) -> Matches:
        """`found` is as `_touching` gives it, but with offsets in the texts of these numbers."""
        if not len(numbers):
            return NO_MATCHES
        _, _, rules, firsts, stops = found
        claims, lengths = np.full(n_words, -1), stops - firsts
        words = np.arange(lengths.sum()) + (stops - lengths.cumsum()).repeat(lengths)
        claims[words] = self._states[rules].repeat(lengths)
        matches = Matches({}, [], claims)
        for n, start, end, rule, first, stop in zip(numbers.tolist(), *found.tolist(), strict=True):
            span = Span(start, end, texts[n][start:end], self.labels[rule], 1.0, self._kinds[rule])
            matches.spans.setdefault(n, []).append(span)
            matches.chunks.append((first, stop, span.label))
        return matches

    def _touching(self, texts: list[str], are_spaced: list[bool], places: Array) -> Array:
        """The rows are each candidate's start, end, rule, first word and one past its last.

        Args:
            are_spaced: Whether a text has spaces around its punctuation, as split words do.
            places: The words' starts and ends, with the texts laid one character apart.
        """
        found = self._candidates(texts, are_spaced)
        touched = places[1].searchsorted(found[0], "right"), places[0].searchsorted(found[1])
        return np.vstack([found, *touched])[:, touched[0] < touched[1]]

    def _candidates(self, texts: list[str], are_spaced: list[bool]) -> Array:
        offsets = list(accumulate([len(text) + 1 for text in texts], initial=0))
        found = [
            (at + start, at + end, rule)
            for rule, pattern in enumerate(self._patterns)
            for text, at in zip(texts, offsets, strict=False)
            for start, end in pattern.find(text)
        ]
        joined = SEPARATOR.join(texts)
        for rule, find in enumerate(self._finders, len(self.labels) - len(self._finders)):
            found += [(start, end, rule) for start, end in find(joined)]
        candidates = np.array(found, np.int64).reshape(-1, 3).T
        if self._terms is None:
            return candidates
        starts, ends, terms, differences = self._terms.find(joined)
        lists = self._list_ends.searchsorted(terms, "right")
        excused = np.array(are_spaced, int) * SPACED
        differences &= ~excused[np.searchsorted(offsets, starts, "right") - 1]
        mentions = np.array([starts, ends, lists + len(self._patterns)])
        return np.hstack([candidates, mentions[:, differences & self._must_agree[lists] == 0]])


def _unbroken(document: Document) -> Iterator[list[Sentence]]:
    """Each run of sentences that no line break divides."""
    run: list[Sentence] = []
    for sentence in (sentence for sentence in document.words if sentence.words):
        if run and "\n" in document.text[run[-1].starts[-1] : sentence.starts[0]]:
            yield run
            run = []
        run.append(sentence)
    if run:
        yield run


def _apart(starts: Array, ends: Array, rules: Array) -> Array:
    """The numbers of the matches that win, in reading order."""
    order = np.lexsort((rules, starts, starts - ends))
    is_taken, kept = bytearray(int(ends.max(initial=0))), []
    for number, start, end in zip(order.data, starts[order].data, ends[order].data, strict=True):
        # Those so far are at least as long, so one that overlaps this one covers an end of it.
        if not (is_taken[start] or is_taken[end - 1]):
            is_taken[start:end] = b"\1" * (end - start)
            kept.append(number)
    return np.array(kept, np.intp)[starts[kept].argsort()]
