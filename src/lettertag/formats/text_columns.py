"""Tagging several columns of a record. Each goes through the tagger as a document of its own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from lettertag.errors import LettertagError, place
from lettertag.formats import names
from lettertag.formats.origins import Record, records_of
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.text.document import Document


def with_more_texts(documents: Iterable[Document], columns: Sequence[str]) -> Iterator[Document]:
    """Give each of a file's records a part for each of these columns, the first being its own."""
    keys: list[str] = []
    for document in documents:
        if document.presplit or not (records := records_of(document.source)):
            yield document
            continue
        (record,) = records
        keys = keys or [_key(record, name, document) for name in columns if not record.problem]
        record.problem = record.problem or _problem(record, keys, document)
        texts = {key: None if record.problem else record.fields.get(key) for key in keys or columns}
        record.parts = {key: _like(document, text) for key, text in texts.items()}
        yield _like(document, "", records) if record.problem else document


def _like(document: Document, text: object, source: object = None) -> Document:
    own = text if isinstance(text, str) else ""
    return Document(own, file=document.file, line=document.line, source=source)


def _key(record: Record, column: str, document: Document) -> str:
    for key in names.find_keys(record.fields, column, ()):
        return key
    problem = names.no_such_column(column, list(record.fields))
    raise LettertagError.at(document.file or "", document.line, problem)


def _problem(record: Record, keys: list[str], document: Document) -> str | None:
    for key in keys:
        text, where = record.fields.get(key), place(document.file or "", document.line)
        if isinstance(text, str) and len(text) > MAX_DOCUMENT_CHARS:
            return f"{where}: the text in {key!r} {TOO_LONG}"
        if not (isinstance(text, str | None) or text != text):  # NaN is an empty cell.
            return f"{where}: expected text in {key!r}. Mend it."
    return None


def spread(documents: Iterable[Document]) -> Iterator[Document]:
    """A record's other parts follow it. They share its source, where a failure is marked."""
    for document in documents:
        yield document
        for part in list(parts_of(document).values())[1:]:
            yield _like(document, part.text, document.source)


def gathered(tagged: Iterator[Document]) -> Iterator[Document]:
    """The reverse of `spread`, once the parts are tagged."""
    for document in tagged:
        if parts := parts_of(document):
            found = [document, *islice(tagged, len(parts) - 1)]
            for key, part in zip(parts, found, strict=True):
                parts[key] = part.with_annotation(part.annotation)
                parts[key].source = None  # The record would hold itself, and never be freed.
        yield document


def parts_of(document: Document) -> dict[str, Document]:
    """Empty unless several of its record's columns are tagged."""
    return next((record.parts for record in records_of(document.source)), None) or {}


def by_prefix(document: Document) -> dict[str, Document]:
    """The document or its parts, by what goes before `spans` in the name of the field for each."""
    return {f"{key}_": part for key, part in parts_of(document).items()} or {"": document}
