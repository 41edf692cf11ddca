"""Writing CSV and TSV. A table's own cells come back as they were; what we bring is guarded."""

import csv
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from lettertag.errors import LettertagError
from lettertag.formats import losses, names
from lettertag.formats.layers import (
    count_layers,
    layer_names,
    left_behind,
    tag_columns,
    tag_columns_as_read,
)
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import Record, Row, Table, TableOrigin, records_of
from lettertag.formats.records.fields import Fields, file_field, label_fields, merged
from lettertag.formats.records.json_stream import to_json
from lettertag.formats.table.cells import guard, guard_unless_number
from lettertag.text.document import Document

Cells = list[str]
_MOST_HELD_BYTES = 50_000_000


class _Echo:
    def write(self, line: str) -> str:
        return line


def format_rows(
    rows: Iterable[Cells], delimiter: str = ",", line_end: str = "\r\n"
) -> Iterator[str]:
    # With any other line end, the writer would leave a cell's own CR or LF unquoted.
    write_row = csv.writer(_Echo(), delimiter=delimiter, lineterminator="\r\n").writerow
    return (write_row(row)[:-2] + line_end for row in rows)


def write_table(
    documents: Iterable[Document], options: WriteOptions, *, delimiter: str
) -> Iterator[str]:
    """A table that was read keeps its shape, and tagged records stay one a row. Anything else is
    written one word a row."""
    first, documents = losses.peek(documents, 0)
    origin = first[0].source if first else None
    own_row = next((record.row for record in records_of(origin)), None)
    table, is_same = None, False
    if isinstance(origin, TableOrigin):
        table, is_same = origin.layout.table, True
        rows = _same_table(table, _tagged_words(documents, options), options)
    elif first and losses.is_prediction(first[0]) and own_row and not options.names_files:
        table, is_same = own_row.table, True
        rows = _same_table(table, _tagged_rows(documents, options), options)
    elif (
        first
        and (own_row or losses.is_one_record(first[0], options))
        and losses.is_prediction(first[0])
    ):
        table, rows = own_row.table if own_row else None, _record_rows(documents, options)
    else:
        rows = _word_rows(documents, options, delimiter, count_layers(first, options))
    if table is None:
        yield from format_rows(rows, delimiter)
        return
    yield "\ufeff" * table.has_byte_order_mark
    yield from (title + table.line_end for title in table.titles if is_same)
    yield from format_rows(rows, "\t" if delimiter == "\t" else table.csv_delimiter, table.line_end)


def _word_rows(
    documents: Iterable[Document], options: WriteOptions, delimiter: str, n_layers: int
) -> Iterator[Cells]:
    yield [
        *["file"] * options.names_files,
        "document_id",
        "sentence_id",
        "word",
        *layer_names("tag", n_layers),
    ]
    n_sentences = 0
    for number, document in enumerate(documents, 1):
        losses.note_word_format_losses(document, options)
        losses.note_lost_extras(document, options, keeps_fields=False)
        place = [*map(guard, file_field(document, options).values()), str(number)]
        layers = tag_columns(document, options, n_layers)
        for sentence, columns in zip(document.sentences, layers, strict=True):
            n_sentences += 1
            words = sentence.shown_words
            if delimiter == "\t" and not all(map(str.isprintable, words)):
                words = [word.translate(dict.fromkeys(b"\t\n\r", " ")) for word in words]
                if words != sentence.shown_words:
                    losses.note(options, "sentences with a word or tag changed to fit", document)
            ids, columns = [*place, str(n_sentences)], columns or [[""] * len(words)] * n_layers
            for cells in zip(*(map(guard, own) for own in (words, *columns)), strict=True):
                yield [*ids, *cells]


_Extended = tuple[Document, Row, dict[str, str]]
"""A row of a document, and the cells to add to it."""


def _same_table(table: Table, rows: Iterator[_Extended], options: WriteOptions) -> Iterator[Cells]:
    width, current = len(table.names), table
    added: list[str] | None = None

    def own(cells: Cells) -> Cells:
        return list(map(guard_unless_number, cells)) if current.holds_text else cells

    def unfilled(passed: Sequence[Cells]) -> Iterator[Cells]:
        for cells in passed:
            is_header = bool(table.header) and cells[:1] == [table.names[0]]
            yield cells and [*own(cells), *(name if is_header else "" for name in added or ())]

    for document, row, new in rows:
        new = new | {
            name: guard(x) for name, x in file_field(document, options, table.names).items()
        }
        if added is None:
            added = list(new)
            if table.header:
                yield [*_renamed(own(table.header), added), *added]
        if row.table is not current:
            if row.table.names != table.names:
                raise LettertagError(
                    f"{document.file} has other columns. Write it to another table."
                )
            yield from unfilled(current.last_rows)
            current = row.table
        yield from unfilled(row.before)
        yield [*own(row.cells[:width]), *(new.get(name, "") for name in added)]
    yield from unfilled(current.last_rows)


def _renamed(header: Cells, added: list[str]) -> Cells:
    """A column that has the name of one of ours becomes `original_...`."""

    def spare(name: str) -> str:
        return spare(f"original_{name}") if name in header else name

    taken = {*added, *left_behind(added, header)}
    return [spare(name) if name in taken else name for name in header]


def _failure(row: Row | None, problem: str) -> str:
    """It stands in place of the labels, with any cells for which the table has no column."""
    beyond = row.cells[len(row.table.names) :] if row else []
    return to_json({"error": problem} | ({"more_cells": beyond} if any(beyond) else {}))


def _tagged_words(documents: Iterable[Document], options: WriteOptions) -> Iterator[_Extended]:
    for document in documents:
        if not isinstance(origin := document.source, TableOrigin):
            if document.text:
                raise LettertagError(
                    f"{document.file} has other columns. Write it to another table."
                )
            continue
        is_prediction, layout = losses.is_prediction(document), origin.layout
        own = [] if is_prediction or layout.tag is None else [layout.tag, *layout.more_tags]
        n_layers = len(own) or count_layers([document], options)
        added = layer_names(names.PREDICTED if is_prediction else "tag", n_layers)
        layers = tag_columns_as_read(document, options, n_layers)
        for columns, rows in zip(layers, origin.sentences, strict=True):
            for number, row in enumerate(rows):
                new, tags = {}, [guard(column[number]) for column in columns]
                if tags and not own:
                    new = dict(zip(added, tags, strict=True))
                    if row.problem:
                        new[added[0]] = _failure(row, row.problem)
                elif tags:
                    changed = dict(zip(own, tags, strict=True))
                    cells = [changed.get(at, cell) for at, cell in enumerate(row.cells)]
                    row = Row(row.table, row.line, cells, row.before)
                yield document, row, new


def _labels(document: Document, options: WriteOptions) -> Iterator[tuple[Record, Fields]]:
    """Each of a tagged document's records, with the fields that give its labels."""
    records = records_of(document.source) or [
        Record({"text": document.text}, content_keys=("text",))
    ]
    if records[0].has_words:
        keys = layer_names(names.PREDICTED, count_layers([document], options))
        layers = tag_columns_as_read(document, options, len(keys))
        for record, columns in zip(records, layers, strict=True):
            yield record, dict(zip(keys, columns or [[]] * len(keys), strict=True))
    else:
        # Offsets count the apostrophe that keeps a text from being a formula.
        is_guarded = records[0].row is None or records[0].row.table.holds_text
        yield records[0], label_fields(document, lambda t: is_guarded * (len(_brought(t)) - len(t)))


def _label_cells(record: Record, labels: Fields) -> dict[str, str]:
    cells = {name: to_json(value) for name, value in labels.items()}
    if record.problem:
        failure = _failure(record.row, record.problem)
        return {
            name: cell if name.endswith("sentences") else failure for name, cell in cells.items()
        }
    return cells


def _tagged_rows(documents: Iterable[Document], options: WriteOptions) -> Iterator[_Extended]:
    for document in documents:
        for record, labels in _labels(document, options):
            if record.row is None:
                raise LettertagError(f"{document.file} is no table. Write it to another file.")
            yield document, record.row, _label_cells(record, labels)


def _brought(value: Any) -> str:
    return guard_unless_number(
        value if isinstance(value, str) else "" if value is None else to_json(value)
    )


def _as_cells(document: Document, options: WriteOptions) -> Iterator[dict[str, str]]:
    for record, labels in _labels(document, options):
        if (row := record.row) and not row.table.holds_text:
            cells = dict(zip(row.table.names, row.cells, strict=False))
        else:
            fields = record.fields | (
                {"text": document.text} if "data" in record.content_keys[1:] else {}
            )
            cells = {guard(name): _brought(value) for name, value in fields.items()}
        place = {name: guard(x) for name, x in file_field(document, options, cells).items()}
        yield merged(place | cells, _label_cells(record, labels))


def _record_rows(documents: Iterable[Document], options: WriteOptions) -> Iterator[Cells]:
    """A late record may add a column, so rows wait for the header, in a file with no name."""
    header: dict[str, None] = {}
    with tempfile.SpooledTemporaryFile(_MOST_HELD_BYTES, "w+", encoding="ascii") as spool:
        for document in documents:
            if not records_of(document.source):
                losses.note_lost_extras(document, options, keeps_fields=False)
            for cells in _as_cells(document, options):
                header |= dict.fromkeys(cells)
                spool.write(json.dumps(cells) + "\n")
        spool.seek(0)
        yield list(header)
        for cells in map(json.loads, spool):
            yield [cells.get(name, "") for name in header]
