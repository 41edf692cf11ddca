"""What the writers share: tags in a scheme, and notes on what a format cannot hold."""

from collections.abc import Iterable, Iterator
from itertools import chain

from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import ColumnOrigin, TableOrigin, records_of
from lettertag.text.document import Document
from lettertag.text.spans import Mark


def note(options: WriteOptions, kind: str, document: Document, detail: str = "") -> None:
    options.notes.add(kind, document.file, document.line, detail)


def is_prediction(document: Document) -> bool:
    """Then its file's own labels are kept beside the new ones."""
    return bool((annotation := document.annotation) and annotation.is_prediction)


def is_by_model(document: Document) -> bool:
    return bool((annotation := document.annotation) and annotation.author == "model")


def is_one_record(document: Document, options: WriteOptions) -> bool:
    """Whether a table gives the document one row, rather than one for each word or sentence."""
    return not document.presplit and (options.names_files or bool(records_of(document.source)))


def peek(documents: Iterable[Document], n_chars: int) -> tuple[list[Document], Iterator[Document]]:
    """The first documents, up to this much text, and then all of them from the start."""
    rest, first = iter(documents), []
    for document in rest:
        first.append(document)
        if (n_chars := n_chars - len(document.text) - 1) < 0:
            break
    return first, chain(first, rest)


def note_word_format_losses(document: Document, options: WriteOptions) -> None:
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
        lost = origin.layout.width - len(
            origin.layout.more_tags
        ) > 2 + origin.layout.indexed or first.startswith("# ")
    elif isinstance(origin, TableOrigin):
        width = len(origin.layout.table.names) - len(origin.layout.more_tags)
        lost = not keeps_fields and width > 4 - origin.layout.blank_rows
    else:
        records = [] if keeps_fields else records_of(origin)
        lost = any(record.fields.keys() - record.content_keys for record in records)
    if lost and not (keeps_fields and is_prediction(document)):
        note(options, "documents whose other columns, fields or comments are not kept", document)


def marks_to_write(
    document: Document, options: WriteOptions, *, discontinuous: bool = False
) -> list[Mark]:
    """For formats with offsets, in reading order. A plain tag becomes a span of one word."""
    if document.kind == "plain":
        note(options, "documents whose plain tags are written as one span a word", document)
        words = (zip(s.offsets, s.tags, strict=False) for s in document.sentences)
        return [Mark((offsets,), tag) for offsets, tag in chain.from_iterable(words)]
    marks = []
    for mark in document.marks:
        if discontinuous or len(mark.fragments) == 1:
            marks.append(mark)
        else:
            note(options, "discontinuous spans left out", document, mark.label)
    return sorted(marks, key=lambda mark: mark.fragments[0][0])


def note_offset_format_losses(document: Document, options: WriteOptions) -> None:
    if document.presplit:
        note(options, "documents whose division into words and sentences is not kept", document)
    if document.is_labelled and document.unknown:
        note(
            options, "documents with unlabelled parts, which will read as having no spans", document
        )
