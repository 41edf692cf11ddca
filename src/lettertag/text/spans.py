"""Labelled stretches of a text, and sorting them into layers."""

import json
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from msgspec import Struct

Stretch = tuple[int, int]
"""A start and an exclusive end, in code points."""
RuleKind = Literal["pattern", "term", "detector"]


class Span(Struct, frozen=True, gc=False):
    """A labelled stretch of a document's text. It cannot be changed."""

    start: int
    """The offset of its first character, counting code points from 0."""
    end: int
    """The offset just after its last character."""
    text: str
    """The document's text from `start` to `end`."""
    label: str
    """Its label, such as `PERSON`."""
    score: float | None = None
    """The model's probability that it is right. It is None where a person labelled it."""
    rule: RuleKind | None = None
    """The kind of rule that found it, if one did. Its score is then 1."""

    def to_dict(self) -> dict[str, Any]:
        """Give the span as a dictionary, which has `score` and `rule` only if they are set."""
        fields = {"start": self.start, "end": self.end, "text": self.text, "label": self.label}
        if self.score is not None:
            fields["score"] = self.score
        return fields | {"rule": self.rule} if self.rule else fields

    def to_json(self) -> str:
        """Give the result of `to_dict` as JSON."""
        return json.dumps(self.to_dict())


class SetAside(Struct, frozen=True):
    """A label that fits in no layer of spans, kept so that it is never lost."""

    fragments: tuple[Stretch, ...]
    """The start and end of each of its parts. Only a discontinuous span has several."""
    text: str
    """The text of its parts, joined by spaces."""
    label: str
    """Its label."""
    reason: str
    """Why it was set aside, such as "crosses another span"."""
    line: int | None = None
    """The line of the file that gave it, where that is known."""


class Mark(NamedTuple):
    """A label on any part of a text, before it is known to be a span."""

    fragments: tuple[Stretch, ...]
    label: str
    line: int | None = None
    score: float | None = None
    rule: RuleKind | None = None

    @classmethod
    def of(cls, item: Span | SetAside) -> Mark:
        if isinstance(item, Span):
            return cls(((item.start, item.end),), item.label, None, item.score, item.rule)
        return cls(item.fragments, item.label, item.line)


class Layers(NamedTuple):
    outer: list[Span]
    nested: list[Span]
    set_aside: list[SetAside]


def in_reading_order(spans: Iterable[Span]) -> list[Span]:
    """A span comes before those inside it."""
    return sorted(spans, key=lambda span: (span.start, -span.end))


def by_depth(spans: Iterable[Span]) -> tuple[list[Span], list[Span]]:
    """The outermost and the nested ones, of spans that are in reading order and do not cross."""
    outer: list[Span] = []
    nested: list[Span] = []
    for span in spans:
        (nested if outer and span.start < outer[-1].end else outer).append(span)
    return outer, nested


def _is_blank(char: str) -> bool:
    # The tag characters that end a flag's emoji are part of its word.
    return char.isspace() or (unicodedata.category(char) in ("Cc", "Cf") and char < "\U000e0020")


def _trimmed(text: str, start: int, end: int) -> Stretch:
    while start < end and _is_blank(text[start]):
        start += 1
    while start < end and _is_blank(text[end - 1]):
        end -= 1
    return start, end


def arrange(text: str, marks: Iterable[Mark]) -> Layers:
    """Spaces at a span's ends are trimmed, and duplicates count once. Of two spans that cross,
    the shorter is set aside."""
    candidates: dict[tuple[int, int, str], Mark] = {}
    aside: dict[tuple[object, str], SetAside] = {}

    def set_aside(fragments: tuple[Stretch, ...], mark: Mark, reason: str) -> None:
        quote = " ".join(text[start:end] for start, end in fragments)
        aside[fragments, mark.label] = SetAside(fragments, quote, mark.label, reason, mark.line)

    for mark in marks:
        fragments = tuple(sorted(mark.fragments))
        start, end = _trimmed(text, fragments[0][0], max(end for _, end in fragments))
        if any(text[a[1] : b[0]].strip() for a, b in pairwise(fragments)):
            set_aside(fragments, mark, "is discontinuous")
        elif start == end:
            set_aside(fragments, mark, "covers no word")
        else:
            candidates.setdefault((start, end, mark.label), mark)
    spans, is_edge = [], bytearray(len(text) + 1)
    for start, end, label in sorted(candidates, key=lambda key: (key[0] - key[1], key[0])):
        mark = candidates[start, end, label]
        # The spans so far are at least as long, so one with an edge inside this one crosses it.
        if is_edge.find(1, start + 1, end) >= 0:
            set_aside(((start, end),), mark, "crosses another span")
        else:
            is_edge[start] = is_edge[end] = 1
            spans.append(Span(start, end, text[start:end], label, mark.score, mark.rule))
    outer, nested = by_depth(in_reading_order(spans))
    return Layers(outer, nested, sorted(aside.values(), key=lambda item: item.fragments))


def without(stretches: Iterable[Stretch], spans: list[Span]) -> list[Stretch]:
    """What the spans leave of the stretches. Both are in order, and neither overlaps itself."""
    left, following = [], 0
    for start, end in stretches:
        while following < len(spans) and spans[following].start < end:
            span = spans[following]
            left.append((start, span.start))
            start = max(start, span.end)
            if span.end > end:
                break
            following += 1
        left.append((start, end))
    return [(start, end) for start, end in left if start < end]
