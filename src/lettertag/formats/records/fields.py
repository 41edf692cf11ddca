"""The fields that writers of records share: those a document came with, and its own."""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any

from lettertag.formats import losses
from lettertag.formats.layers import left_behind
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import Record, TableOrigin, records_of
from lettertag.formats.records.json_stream import to_json
from lettertag.formats.text_columns import by_prefix
from lettertag.text.document import Document
from lettertag.text.plain_data import as_dict

Fields = dict[str, Any]


def file_field(document: Document, options: WriteOptions, taken: Container[str] = ()) -> Fields:
    """Where the document came from, if the output gathers several files."""
    if not options.names_files:
        return {}
    return {"source_file" if "file" in taken else "file": document.file}


def carried(record: Record, document: Document, options: WriteOptions) -> Fields:
    """A record's other fields. Beside predictions, its own labels are kept too."""
    fields = record.fields
    if not losses.is_prediction(document):
        fields = {key: value for key, value in fields.items() if key not in record.content_keys}
    return file_field(document, options, fields) | fields if options.names_files else fields


def other_fields(document: Document, options: WriteOptions) -> Fields:
    losses.note_lost_extras(document, options, keeps_fields=True)
    origin, fields = document.source, file_field(document, options)
    if isinstance(origin, TableOrigin):
        layout, rows = origin.layout, [row.cells for rows in origin.sentences for row in rows]
        used = [
            layout.word,
            *(() if losses.is_prediction(document) else (layout.tag, *layout.more_tags)),
        ]
        named = enumerate(layout.table.names)
        columns = {name: [cells[at] for cells in rows] for at, name in named if at not in used}
        return fields | {"columns": columns} if columns else fields
    own = [carried(record, document, options) for record in records_of(origin)]
    return fields | {"records": own} if len(own) > 1 and any(own) else next(iter(own), fields)


def merged(others: Fields, ours: Fields) -> Fields:
    """A field of the user's that one of ours would replace is kept as `original_...`."""
    record = dict(others)
    for key in *ours, *left_behind(ours, others):
        if key in others and (key not in ours or others[key] != ours[key]):
            spare = f"original_{key}"
            while spare in record:
                spare = f"original_{spare}"
            record[spare] = others[key] if key in ours else record.pop(key)
    return record | ours


def failed_record(document: Document, options: WriteOptions) -> Fields | None:
    """For an item that could not be read: what it held, and why it has no labels."""
    for record in records_of(document.source):
        if record.problem:
            return merged(
                carried(record, document, options),
                {f"{prefix}spans": None for prefix in by_prefix(document)}
                | {"error": record.problem},
            )
    return None


def json_lines(
    documents: Iterable[Document],
    options: WriteOptions,
    records: Callable[[Document, WriteOptions], Iterable[Fields]],
) -> Iterator[str]:
    for document in documents:
        failed = failed_record(document, options)
        for record in [failed] if failed else records(document, options):
            yield f"{to_json(record)}\n"


def label_fields(document: Document, shift: Callable[[str], int] = lambda _: 0) -> Fields:
    """A tagger's labels for a record: `spans`, or such a field for each column that was tagged.

    Args:
        shift: Gives what to add to the offsets into a text.
    """
    return {
        prefix + name: value
        for prefix, part in by_prefix(document).items()
        for name, value in as_dict(part, shift(part.text)).items()
        if name != "text"
    }
