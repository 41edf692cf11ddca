"""Spans within spans, as layers of tags: the outermost spans first, then those directly inside."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from lettertag.text.annotation import TextSpans
from lettertag.text.document import Document
from lettertag.text.schemes import UNKNOWN, Chunk
from lettertag.text.spans import Mark, SetAside, Span


class Inside(NamedTuple):
    """What a sentence has beyond the tags of its outermost spans."""

    chunks: list[Chunk]
    """The nested spans in reading order, and then any that cross."""
    unknown: list[int]
    """The words of spans within which there may be others that nobody marked."""

    def within(self, piece: slice) -> Inside:
        first, stop = piece.start, piece.stop
        return Inside(
            [
                (a - first, b - first, label)
                for a, b, label in self.chunks
                if first <= a < b <= stop
            ],
            [at - first for at in self.unknown if first <= at < stop],
        )


class Insides(NamedTuple):
    by_sentence: dict[int, Inside]
    """By the sentence's number, for those that have anything."""
    unfit: list[Span | SetAside]
    """What is no run of a sentence's words."""


def in_layers(chunks: Iterable[Chunk]) -> list[list[Chunk]]:
    """Each goes to the first layer that has room. For spans in reading order, that is its depth."""
    layers: list[list[Chunk]] = []
    for chunk in chunks:
        for layer in layers:
            at = bisect_left(layer, chunk[1], key=itemgetter(0))
            if not at or layer[at - 1][1] <= chunk[0]:
                layer.insert(at, chunk)
                break
        else:
            layers.append([chunk])
    return layers


def outermost(document: Document) -> Document:
    """With no nested spans, as a flat model would give it."""
    if not isinstance(annotation := document.annotation, TextSpans):
        return document
    return document.with_annotation(replace(annotation, nested=(), n_layers=1))


def insides(document: Document, *, with_set_aside: bool = False) -> Insides:
    annotation, (found, unfit) = document.annotation, (result := Insides({}, []))
    if not isinstance(annotation, TextSpans):
        return result
    items: list[Span | SetAside] = [*annotation.nested]
    items += annotation.set_aside if with_set_aside else ()
    if not (items or annotation.unknown):
        return result
    sentences = document.sentences
    places = [(number, at) for number, s in enumerate(sentences) for at in range(len(s.words))]
    offsets = [pair for sentence in sentences for pair in sentence.offsets]
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    for item in items:
        (start, end), *others = Mark.of(item).fragments
        first, last = bisect_left(starts, start), bisect_right(ends, end) - 1
        is_run = not others and first <= last and (starts[first], ends[last]) == (start, end)
        if is_run and (number := places[first][0]) == places[last][0]:
            chunk = places[first][1], places[last][1] + 1, item.label
            found.setdefault(number, Inside([], [])).chunks.append(chunk)
        else:
            unfit.append(item)
    for start, end in annotation.unknown:
        for number, at in places[bisect_left(starts, start) : bisect_right(ends, end)]:
            if (tags := sentences[number].tags) and tags[at] != UNKNOWN:
                found.setdefault(number, Inside([], [])).unknown.append(at)
    return result
