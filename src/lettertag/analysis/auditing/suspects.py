"""Where a sentence's labels differ from what a model expects, and how much that says."""

import math
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lettertag.arrays import Array
from lettertag.text import schemes
from lettertag.text.document import Document
from lettertag.text.schemes import Chunk
from lettertag.text.sentence import Sentence
from lettertag.text.spans import Span

Problem = Literal["missing", "label", "edges", "extra"]
_PRIOR_LOG_ODDS: dict[Problem, float] = {"missing": -3, "label": -3, "edges": -8, "extra": -8}
"""A model overlooks a span or misplaces its edge far more often than a person makes one up."""
_TEMPERATURE = 2.0
_LEAST_PROBABILITY = 1e-9


class Suspect(Struct, frozen=True):
    """A place where the labels may be wrong. Offsets count the text of `document`."""

    document: Document
    """The document that the place is in."""
    line: int | None
    """The first line of its sentence in the file, or that of the record which holds it."""
    start: int
    """The offset at which its sentence starts."""
    end: int
    """The offset at which its sentence ends."""
    problem: Problem
    """Whether a span seems `missing`, to have the wrong `label` or `edges`, or to be `extra`."""
    labelled: list[Span]
    """What the data has there. A word with a plain tag is a span too."""
    expected: list[Span]
    """What the model expects in their place."""
    score: float
    """A number from 0 to 1 that ranks the suspects. It is no calibrated probability."""

    @property
    def text(self) -> str:
        """The text of its sentence."""
        return self.document.text[self.start : self.end]

    @property
    def summary(self) -> str:
        """One line that says what the data has and what the model expects."""
        labelled, expected = (
            ", ".join(f"{span.label} {span.text!r}" for span in spans) or "nothing"
            for spans in (self.labelled, self.expected)
        )
        return f"has {labelled}, expected {expected}"

    def to_dict(self) -> dict[str, Any]:
        """Give it as `lettertag audit --json` does, with the spans' offsets counting `text`."""

        def in_sentence(spans: list[Span]) -> list[dict[str, Any]]:
            shift = self.start
            return [replace(s, start=s.start - shift, end=s.end - shift).to_dict() for s in spans]

        return {
            "file": self.document.file,
            "line": self.line,
            "problem": self.problem,
            "score": self.score,
            "text": self.text,
            "offset": self.start,
            "labelled": in_sentence(self.labelled),
            "expected": in_sentence(self.expected),
        }


class Opinion(NamedTuple):
    """Of a sentence, by a model that has not seen it."""

    tags: list[str]
    marginals: Array
    """Shape (n_words, n_states)."""
    states: dict[str, int]

    def log_probability(self, tags: list[str], first: int) -> float:
        """That of the least likely of some neighbouring words' tags."""
        known = self.states
        chances = [
            self.marginals[word, known[tag]] if tag in known else 0
            for word, tag in enumerate(tags, first)
        ]
        return float(np.log(max(min(chances), _LEAST_PROBABILITY)))


def _disputes(labelled: set[Chunk], expected: set[Chunk]) -> Iterator[list[Chunk]]:
    """The spans that only one side has, in groups that overlap."""
    group: list[Chunk] = []
    end = 0
    for chunk in sorted(labelled ^ expected):
        if group and chunk[0] >= end:
            yield group
            group = []
        group.append(chunk)
        end = max(end, chunk[1])
    if group:
        yield group


def _problem(labelled: list[Chunk], expected: list[Chunk]) -> Problem:
    if not labelled or not expected:
        return "missing" if expected else "extra"
    return "label" if [c[:2] for c in labelled] == [c[:2] for c in expected] else "edges"


def suspects_in(document: Document, sentence: Sentence, opinion: Opinion) -> Iterator[Suspect]:
    annotation, offsets, n_words = document.annotation, sentence.offsets, len(sentence.words)
    assert annotation is not None
    is_plain, sought = annotation.kind == "plain", annotation.complete_for
    sides = [sentence.tags, opinion.tags]
    if is_plain:
        chunks = [[(at, at + 1, tag) for at, tag in enumerate(tags)] for tags in sides]
    else:
        chunks = [schemes.decode(tags) for tags in sides]
        sides = [schemes.encode(own, n_words, "BIOES") for own in chunks]
    given = set(chunks[0])

    def as_spans(some: list[Chunk]) -> list[Span]:
        places = ((offsets[first][0], offsets[stop - 1][1], label) for first, stop, label in some)
        return [Span(a, b, document.text[a:b], label) for a, b, label in places]

    for group in _disputes(given, set(chunks[1])):
        first, stop = group[0][0], max(chunk[1] for chunk in group)
        labelled, expected = [c for c in group if c in given], [c for c in group if c not in given]
        if not is_plain and schemes.UNKNOWN in sentence.tags[first:stop]:
            continue
        if sought is not None and not labelled and sought.isdisjoint(c[2] for c in expected):
            continue
        own, models = (opinion.log_probability(tags[first:stop], first) for tags in sides)
        problem = _problem(labelled, expected)
        log_odds = (models - own + _PRIOR_LOG_ODDS[problem]) / _TEMPERATURE
        yield Suspect(
            document,
            sentence.line or document.line or 1 + document.text.count("\n", 0, offsets[0][0]),
            offsets[0][0],
            offsets[-1][1],
            problem,
            as_spans(labelled),
            as_spans(expected),
            round(1 / (1 + math.exp(-log_odds)), 5),
        )
