"""What a document's labels leave open, sentence by sentence."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lettertag.text import schemes
from lettertag.text.document import Document
from lettertag.text.schemes import UNKNOWN, Chunk
from lettertag.text.sentence import Sentence
from lettertag.text.spans import Span


class Gaps(NamedTuple):
    """Where a sentence's labels stop short of the truth."""

    unknown: Sequence[int] = ()
    """The words of which nothing is known."""
    written: Sequence[str] | None = None
    """The file's own tags, which say whether a span beside an unknown word is whole."""
    unsought: frozenset[str] = frozenset()
    """The labels that nobody looked for."""
    rejected: Sequence[Chunk] = ()

    def open_edges(self, chunk: Chunk) -> tuple[bool, bool]:
        if self.unknown and self.written:
            return schemes.open_edges(self.written, chunk)
        return False, False

    def within(self, piece: slice) -> Gaps:
        if not (self.unknown or self.rejected):
            return self
        first, stop = piece.start, piece.stop
        return Gaps(
            [at - first for at in self.unknown if first <= at < stop],
            self.written and self.written[piece],
            self.unsought,
            [
                (a - first, b - first, label)
                for a, b, label in self.rejected
                if first <= a < b <= stop
            ],
        )


def _rejected_in(sentence: Sentence, rejected: Sequence[Span]) -> list[Chunk]:
    """A span that cuts a word is one that the model cannot give anyway."""
    if not (rejected and sentence.words):
        return []
    starts = {start: number for number, (start, _) in enumerate(sentence.offsets)}
    ends = {end: number + 1 for number, (_, end) in enumerate(sentence.offsets)}
    first, stop = (
        bisect_left(rejected, at, key=lambda s: s.start) for at in (min(starts), max(ends))
    )
    return [
        (starts[span.start], ends[span.end], span.label)
        for span in rejected[first:stop]
        if span.start in starts and span.end in ends
    ]


def informative_sentences(document: Document) -> list[Sentence]:
    """Those of which anything is known. Each has a tag for every word."""
    if document.kind != "spans":
        return [sentence for sentence in document.sentences if sentence.tags]
    rejected = document.rejected
    return [
        s if s.tags else replace(s, tags=[UNKNOWN] * len(s.words))
        for s in document.sentences
        if s.tags.count(UNKNOWN) < len(s.tags) or _rejected_in(s, rejected)
    ]


def gaps_in(
    document: Document, sentences: list[Sentence], labels: frozenset[str]
) -> Iterator[Gaps]:
    """For some of the document's sentences, given all the labels that the model is to have."""
    annotation, rejected = document.annotation, document.rejected
    if annotation is None or annotation.kind == "plain":
        return (Gaps() for _ in sentences)
    unsought = frozenset() if annotation.complete_for is None else labels - annotation.complete_for
    return (
        Gaps(
            [at for at, tag in enumerate(s.tags) if tag == UNKNOWN] if UNKNOWN in s.tags else (),
            s.written_tags,
            unsought,
            _rejected_in(s, rejected),
        )
        for s in sentences
    )
