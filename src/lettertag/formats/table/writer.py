"""Writing CSV and TSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from lettertag.errors import LettertagError
from lettertag.formats import losses
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import TableLayout, TableOrigin, records_of
from lettertag.formats.records.json_stream import to_json
from lettertag.formats.records.writers import merged, other_fields, own_fields
from lettertag.formats.table.cells import guard, guard_unless_number
from lettertag.text.document import Document

Row = list[str]


def format_rows(rows: Iterable[Row], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def write_table(
    documents: Iterable[Document], options: WriteOptions, *, delimiter: str
) -> Iterator[str]:
    """A table that was read keeps its shape, and tagged records stay one a row. Anything else is
    written one word a row."""
    first, documents = losses.peek(documents, 100_000)
    origin = first[0].source if first else None
    if isinstance(origin, TableOrigin):
        if delimiter != "\t" and origin.layout.delimiter != "\t":
            delimiter = origin.layout.delimiter
        tables = _same_table(documents, options, origin.layout, losses.is_prediction(first[0]))
    elif records_of(origin) and losses.is_prediction(first[0]) and not first[0].presplit:
        tables = _record_rows(first, documents, options)
    else:
        tables = _word_rows(documents, options, delimiter)
    return (format_rows(rows, delimiter) for rows in tables)


def _word_rows(
    documents: Iterable[Document], options: WriteOptions, delimiter: str
) -> Iterator[list[Row]]:
    yield [["document_id", "sentence_id", "word", "tag"]]
    n_sentences = 0
    for number, document in enumerate(documents, 1):
        losses.note_word_format_losses(document, options)
        losses.note_lost_extras(document, options, keeps_fields=False)
        for sentence in document.sentences:
            n_sentences += 1
            words = sentence.words
            if delimiter == "\t" and not all(map(str.isprintable, words)):
                words = [word.translate(dict.fromkeys(b"\t\n\r", " ")) for word in words]
                if words != sentence.words:
                    losses.note(options, "sentences with a word or tag changed to fit", document)
            tags = losses.tags_to_write(document, sentence, options) or [""] * len(words)
            pairs = zip(words, tags, strict=True)
            yield [[str(number), str(n_sentences), guard(w), guard(t)] for w, t in pairs]


def _same_table(
    documents: Iterable[Document], options: WriteOptions, layout: TableLayout, predicted: bool
) -> Iterator[list[Row]]:
    header, column = list(layout.header), layout.tag
    if predicted:
        header = ["original_predicted" if name == "predicted" else name for name in header]
        header, column = [*header, "predicted"], len(header)
    yield [list(map(guard, header))]
    for document in documents:
        if not (isinstance(document.source, TableOrigin) and document.source.layout == layout):
            raise LettertagError(f"{document.file} has other columns. Write it to another table.")
        for sentence, kept in zip(document.sentences, document.source.sentences, strict=True):
            tags = losses.tags_to_write(document, sentence, options)
            rows = [list(map(guard_unless_number, row)) for row in kept]
            for number, row in enumerate(rows):
                row[layout.word] = guard(sentence.words[number])
                if tags and column is not None:
                    row[column : column + 1] = [guard(tags[number])]
            yield [*rows, []] if layout.blank_rows else rows


def _record_rows(
    first: list[Document], documents: Iterable[Document], options: WriteOptions
) -> Iterator[list[Row]]:
    def fields_of(document: Document) -> dict[str, Any]:
        ours = own_fields(document)
        if records_of(document.source):
            del ours["text"]  # It has a column already, under its own name.
        return merged(other_fields(document, options), ours)

    def cell(value: Any) -> str:
        text = value if isinstance(value, str) else "" if value is None else to_json(value)
        return guard_unless_number(text)

    header = list(dict.fromkeys(key for document in first for key in fields_of(document)))
    yield [list(map(guard, header))]
    for document in documents:
        fields = fields_of(document)
        for key in fields.keys() - header:
            losses.note(options, "fields left out, which the first records lack", document, key)
        yield [[cell(fields.get(key)) for key in header]]
