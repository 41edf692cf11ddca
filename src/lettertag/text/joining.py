"""One document from several, and several from one."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lettertag.text.annotation import Annotation, TextSpans, WordTags
from lettertag.text.document import Document, kind_of
from lettertag.text.spans import Mark, Span, Stretch


def _shifted(span: Span, by: int) -> Span:
    return replace(span, start=span.start + by, end=span.end + by)


def _within(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """Those of a stretch, with offsets from its start. They are in reading order."""
    first, stop = (bisect_left(spans, at, key=lambda span: span.start) for at in (start, end))
    return [_shifted(span, -start) for span in spans[first:stop] if span.end <= end]


def _clipped(stretches: Sequence[Stretch], start: int, end: int) -> list[Stretch]:
    """What lies between `start` and `end`, with offsets from `start`."""
    first = bisect_right(stretches, start, key=lambda stretch: stretch[1])
    stop = bisect_left(stretches, end, key=lambda stretch: stretch[0])
    return [(max(a, start) - start, min(b, end) - start) for a, b in stretches[first:stop]]


def _tags_of(document: Document) -> Sequence[list[str]]:
    annotation = document.annotation
    return annotation.tags if isinstance(annotation, WordTags) else [[] for _ in document.words]


def _joined_annotation(
    text: str, placed: list[tuple[Document, int]], like: Annotation
) -> Annotation:
    documents = [document for document, _ in placed]
    if isinstance(like, WordTags) and not any(
        isinstance(d.annotation, TextSpans) for d in documents
    ):
        tags = [own for document in documents for own in _tags_of(document)]
        return replace(like, tags=tags, kind=kind_of(documents))
    marks = [
        mark._replace(fragments=tuple((a + shift, b + shift) for a, b in mark.fragments))
        for document, shift in placed
        for mark in document.marks
    ]
    unknown = [(a + shift, b + shift) for document, shift in placed for a, b in document.unknown]
    rejected = [_shifted(span, shift) for document, shift in placed for span in document.rejected]
    return TextSpans.of(text, marks, unknown, like, rejected)


def concatenate(documents: Sequence[Document]) -> Document:
    """One document from several, with a newline between their texts."""
    if len(documents) == 1:
        return documents[0]
    placed, sentences, shift = [], [], 0
    for document in documents:
        placed.append((document, shift))
        for sentence in document.words:
            sentences.append(replace(sentence.untagged(shift), line=sentence.line or document.line))
        shift += len(document.text) + 1
    text = "\n".join(document.text for document in documents)
    like = next((document.annotation for document in documents if document.annotation), None)
    annotation = like and _joined_annotation(text, placed, like)
    return Document(text, sentences, annotation=annotation, file=documents[0].file)


def each_sentence(document: Document) -> Iterator[Document]:
    """A document for each labelled sentence, with its spans or its plain tags."""
    annotation, spans = document.annotation, document.all_spans
    for sentence in filter(lambda sentence: sentence.words, document.sentences):
        start, end = sentence.offsets[0][0], sentence.offsets[-1][1]
        if not (rejected := _within(document.rejected, start, end)) and not sentence.tags:
            continue
        if isinstance(annotation, WordTags):
            part: Annotation = replace(annotation, tags=[sentence.written_tags or sentence.tags])
        elif isinstance(annotation, TextSpans):
            marks = map(Mark.of, _within(spans, start, end))
            unknown = _clipped(annotation.unknown, start, end)
            part = TextSpans.of(document.text[start:end], marks, unknown, annotation, rejected)
        has_words = document.presplit or isinstance(part, WordTags)
        yield Document(
            document.text[start:end],
            [sentence.untagged(-start)] if has_words else None,
            annotation=part,
            file=document.file,
            line=sentence.line or document.line,
        )
