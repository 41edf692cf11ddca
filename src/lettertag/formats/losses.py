"""What the writers share: tags in a scheme, and notes on what a format cannot hold."""

from collections.abc import Iterable, Iterator
from itertools import chain

from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import ColumnOrigin, TableOrigin, records_of
from lettertag.text import schemes
from lettertag.text.annotation import Annotation, annotations_of
from lettertag.text.document import Document, Sentence


def note(options: WriteOptions, kind: str, document: Document, detail: str = "") -> None:
    options.notes.add(kind, document.file, document.line, detail)


def peek(documents: Iterable[Document], n_chars: int) -> tuple[list[Document], Iterator[Document]]:
    """The first documents, up to this much text, and then all of them from the start."""
    rest, first = iter(documents), []
    for document in rest:
        first.append(document)
        if (n_chars := n_chars - len(document.text) - 1) < 0:
            break
    return first, chain(first, rest)


def tags_to_write(document: Document, sentence: Sentence, options: WriteOptions) -> list[str]:
    if options.scheme == "BIO" or not document.spans:
        return sentence.tags
    return schemes.encode(schemes.decode(sentence.tags), len(sentence.tags), options.scheme)


def note_word_format_losses(document: Document, options: WriteOptions) -> None:
    for aside in document.set_aside:
        detail = f"{aside.label} {aside.text!r} {aside.reason}"
        kind = "spans left out, since one tag a word cannot hold them"
        options.notes.add(kind, document.file, aside.line or document.line, detail)
    if not document.sentences:
        note(options, "documents left out, since they have no words", document)
    elif not document.presplit and document.text != "\n".join(
        " ".join(sentence.words) for sentence in document.sentences
    ):
        note(options, "documents whose spacing between words is not kept", document)


def note_lost_extras(document: Document, options: WriteOptions, *, keeps_fields: bool) -> None:
    """For a writer that does not use the document's `source`, or only its fields."""
    origin = document.source
    if isinstance(origin, ColumnOrigin):
        first = origin.sentences[0].text
        lost = origin.layout.width > 2 + origin.layout.indexed or first.startswith("# ")
    elif isinstance(origin, TableOrigin):
        lost = not keeps_fields and len(origin.layout.header) > 4 - origin.layout.blank_rows
    else:
        records = [] if keeps_fields else records_of(origin)
        lost = any(record.fields.keys() - record.content_keys for record in records)
    if lost and not (options.predicted and keeps_fields):
        note(options, "documents whose other columns, fields or comments are not kept", document)


def annotations_to_write(
    document: Document, options: WriteOptions, *, discontinuous: bool = False
) -> list[Annotation]:
    """For formats with offsets. A plain tag becomes a span of one word."""
    if not document.spans and not schemes.are_span_tags(
        tag for sentence in document.sentences for tag in sentence.tags
    ):
        note(options, "documents whose plain tags are written as one span a word", document)
        words = (zip(s.offsets, s.tags, strict=False) for s in document.sentences)
        return [Annotation((offsets,), tag) for offsets, tag in chain.from_iterable(words)]
    annotations = []
    for annotation in annotations_of(document):
        if discontinuous or len(annotation.fragments) == 1:
            annotations.append(annotation)
        else:
            note(options, "discontinuous spans left out", document, annotation.label)
    return annotations


def note_offset_format_losses(document: Document, options: WriteOptions) -> None:
    if document.presplit:
        note(options, "documents whose division into words and sentences is not kept", document)
