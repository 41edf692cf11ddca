"""From a text with offset annotations to a document with one tag a word."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise
from operator import add
from typing import NamedTuple

from msgspec.structs import replace

from lettertag.text import schemes
from lettertag.text.document import Document, Sentence, SetAside, Span
from lettertag.text.tokenizer import Tokenizer


class Annotation(NamedTuple):
    fragments: tuple[tuple[int, int], ...]
    """Offsets in code points; more than one pair for a discontinuous span."""
    label: str
    line: int | None = None
    score: float | None = None


def annotations_of(document: Document) -> list[Annotation]:
    """The spans, and those set aside, in reading order."""
    kept = [Annotation(((s.start, s.end),), s.label, None, s.score) for s in document.spans]
    aside = [Annotation(a.fragments, a.label, a.line) for a in document.set_aside]
    return sorted(kept + aside, key=lambda annotation: annotation.fragments) if aside else kept


def _select(
    text: str, starts: list[int], ends: list[int], annotations: Iterable[Annotation]
) -> tuple[list[Span], list[SetAside]]:
    """Trim each annotation to the words it touches. Of those that overlap, keep the longest."""
    candidates: dict[tuple[int, int, str], Annotation] = {}
    aside: dict[tuple[object, str], SetAside] = {}

    def set_aside(fragments: tuple[tuple[int, int], ...], source: Annotation, reason: str) -> None:
        quote = " ".join(text[start:end] for start, end in fragments)
        aside[fragments, source.label] = SetAside(
            fragments, quote, source.label, reason, source.line
        )

    for annotation in annotations:
        fragments = tuple(sorted(annotation.fragments))
        start, end = fragments[0][0], max(end for _, end in fragments)
        first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
        if any(text[a[1] : b[0]].strip() for a, b in pairwise(fragments)):
            set_aside(fragments, annotation, "is discontinuous")
        elif first > last or start == end:
            set_aside(fragments, annotation, "covers no word")
        else:
            trimmed = max(start, starts[first]), min(end, ends[last]), annotation.label
            candidates.setdefault(trimmed, annotation)
    spans, taken = [], bytearray(len(text))
    for start, end, label in sorted(candidates, key=lambda key: (key[0] - key[1], key[0])):
        annotation = candidates[start, end, label]
        # Whatever it overlaps is at least as long, and so covers one of its ends.
        if taken[start] or taken[end - 1]:
            set_aside(((start, end),), annotation, "overlaps another span")
        else:
            taken[start:end] = b"\1" * (end - start)
            spans.append(Span(start, end, text[start:end], label, annotation.score))
    spans.sort(key=lambda span: span.start)
    return spans, sorted(aside.values(), key=lambda item: item.fragments)


def annotate(text: str, sentences: list[Sentence], annotations: Iterable[Annotation]) -> Document:
    """Tag these sentences. A span splits a word that it starts or ends in, and joins sentences."""
    words = [word for sentence in sentences for word in sentence.words]
    starts = [start for sentence in sentences for start in sentence.starts]
    ends = list(map(add, starts, map(len, words)))
    spans, aside = _select(text, starts, ends, annotations)
    edges = {edge for span in spans for edge in (span.start, span.end)}
    cuts = sorted(edges.difference(starts, ends))
    if cuts:
        starts, ends = sorted(starts + cuts), sorted(ends + cuts)
        words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    chunks = [(bisect_left(starts, s.start), bisect_right(ends, s.end), s.label) for s in spans]
    tags = schemes.encode(chunks, len(words))
    firsts = (bisect_left(starts, sentence.starts[0]) for sentence in sentences)
    bounds = [first for first in firsts if tags[first][0] != "I"]
    tagged = [
        Sentence(words[a:b], tags[a:b], starts[a:b]) for a, b in pairwise([*bounds, len(words)])
    ]
    return Document(text, tagged, spans, aside, presplit=False, forced_cuts=tuple(cuts))


def split_anew(document: Document, tokenizer: Tokenizer) -> Document:
    """A labelled document under another tokenizer. Words that came with the data are kept."""
    if document.presplit:
        return document
    new = annotate(document.text, tokenizer.split(document.text), annotations_of(document))
    return replace(new, file=document.file, line=document.line, source=document.source)
