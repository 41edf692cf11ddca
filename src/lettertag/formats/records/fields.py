"""The fields that writers of records share: those a document came with, and its own."""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any

from lettertag.formats import losses
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import Record, TableOrigin, records_of
from lettertag.formats.records.json_stream import to_json
from lettertag.text.annotation import TextSpans
from lettertag.text.document import Document
from lettertag.text.spans import Span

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
        used = (layout.word, None if losses.is_prediction(document) else layout.tag)
        named = enumerate(layout.table.names)
        columns = {name: [cells[at] for cells in rows] for at, name in named if at not in used}
        return fields | {"columns": columns} if columns else fields
    own = [carried(record, document, options) for record in records_of(origin)]
    return fields | {"records": own} if len(own) > 1 and any(own) else next(iter(own), fields)


def merged(others: Fields, ours: Fields) -> Fields:
    """A field of the user's that one of ours would replace is kept as `original_...`."""
    record = dict(others)
    for key in ours:
        if key in others and others[key] != ours[key]:
            spare = f"original_{key}"
            while spare in record:
                spare = f"original_{spare}"
            record[spare] = others[key]
    return record | ours


def failed_record(document: Document, options: WriteOptions) -> Fields | None:
    """For an item that could not be read: what it held, and why it has no labels."""
    for record in records_of(document.source):
        if record.problem:
            return merged(
                carried(record, document, options), {"spans": None, "error": record.problem}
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


def span_fields(spans: Iterable[Span], shift: int = 0) -> list[Fields]:
    return [
        s.to_dict() | {"start": s.start + shift, "end": s.end + shift} if shift else s.to_dict()
        for s in spans
    ]


def own_fields(document: Document, shift: int = 0) -> Fields:
    """Our own format. `shift` is added to the offsets of a tagger's labels."""
    fields: Fields = {"text": document.text}
    annotation = document.annotation
    if annotation:
        fields["spans"] = span_fields(document.spans, shift)
    if isinstance(annotation, TextSpans) and annotation.nested:
        fields["nested_spans"] = span_fields(annotation.nested, shift)
    if isinstance(annotation, TextSpans) and annotation.set_aside:
        fields["set_aside"] = [
            {
                "start": a.fragments[0][0],
                "end": a.fragments[-1][1],
                "text": a.text,
                "label": a.label,
            }
            | ({"fragments": a.fragments} if len(a.fragments) > 1 else {})
            for a in annotation.set_aside
        ]
    is_plain = annotation is not None and annotation.kind == "plain"
    if annotation and not is_plain and (unknown := document.unknown):
        fields["unknown"] = unknown
    if document.presplit or is_plain:
        fields["sentences"] = [
            {"words": s.words, "tags": s.tags, "offsets": s.untagged(shift).offsets}
            for s in document.sentences
        ]
    return fields
