"""Writing documents as records: our own JSON Lines, tokens, doccano, Label Studio and Prodigy."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from lettertag.formats import losses, names
from lettertag.formats.offsets import to_utf16
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import Record, TableOrigin, records_of
from lettertag.formats.records.json_stream import to_json
from lettertag.formats.records.label_studio import is_label_studio_task, region
from lettertag.text.annotation import TextSpans
from lettertag.text.document import Document
from lettertag.text.spans import Span

Fields = dict[str, Any]


def _carried(record: Record, document: Document) -> Fields:
    """A record's other fields. Beside predictions, its own labels are kept too."""
    if losses.is_prediction(document):
        return record.fields
    return {key: value for key, value in record.fields.items() if key not in record.content_keys}


def other_fields(document: Document, options: WriteOptions) -> Fields:
    losses.note_lost_extras(document, options, keeps_fields=True)
    if isinstance(origin := document.source, TableOrigin):
        layout, rows = origin.layout, list(chain.from_iterable(origin.sentences))
        used = (layout.word, None if losses.is_prediction(document) else layout.tag)
        columns = {n: [r[at] for r in rows] for at, n in enumerate(layout.header) if at not in used}
        return {"columns": columns} if columns else {}
    carried = [_carried(record, document) for record in records_of(document.source)]
    return {"records": carried} if len(carried) > 1 and any(carried) else next(iter(carried), {})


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


def span_fields(spans: Iterable[Span]) -> list[Fields]:
    return [
        {"start": s.start, "end": s.end, "text": s.text, "label": s.label}
        | ({} if s.score is None else {"score": s.score})
        for s in spans
    ]


def own_fields(document: Document) -> Fields:
    fields: Fields = {"text": document.text}
    annotation = document.annotation
    if annotation:
        fields["spans"] = span_fields(document.spans)
    if isinstance(annotation, TextSpans) and annotation.nested:
        fields["nested_spans"] = span_fields(annotation.nested)
    if document.set_aside:
        fields["set_aside"] = [
            {
                "start": a.fragments[0][0],
                "end": a.fragments[-1][1],
                "text": a.text,
                "label": a.label,
            }
            | ({"fragments": a.fragments} if len(a.fragments) > 1 else {})
            for a in document.set_aside
        ]
    if document.kind == "spans" and (unknown := document.unknown):
        fields["unknown"] = unknown
    if document.presplit or document.kind == "plain":
        fields["sentences"] = [
            {"words": s.words, "tags": s.tags, "offsets": s.offsets} for s in document.sentences
        ]
    return fields


def _own(document: Document, options: WriteOptions) -> Iterator[Fields]:
    yield merged(other_fields(document, options), own_fields(document))


def token_records(document: Document, options: WriteOptions, number: int) -> Iterator[Fields]:
    """One record a sentence. `number` tells a document of several from its neighbours."""
    losses.note_word_format_losses(document, options)
    records = records_of(document.source)
    if len(records) == len(document.sentences):
        others = [_carried(record, document) for record in records]
    else:
        others = [other_fields(document, options)] * len(document.sentences)
    for sentence, fields in zip(document.sentences, others, strict=True):
        ours: Fields = {"tokens": sentence.words}
        if sentence.tags:
            key = names.PREDICTED if losses.is_prediction(document) and records else "tags"
            ours[key] = losses.tags_to_write(document, sentence, options)
        if len(document.sentences) > 1 and len(records) < 2:
            ours["document_id"] = number
        yield merged(fields, ours)


def _doccano(document: Document, options: WriteOptions) -> Iterator[Fields]:
    losses.note_offset_format_losses(document, options)
    ours: Fields = {"text": document.text}
    if document.is_labelled:
        unit = to_utf16(document.text)
        annotations = losses.marks_to_write(document, options)
        ours["label"] = [[*map(unit, a.fragments[0]), a.label] for a in annotations]
    yield merged(_without(other_fields(document, options), "spans", "entities"), ours)


def _without(fields: Fields, *keys: str) -> Fields:
    """Rename the fields that a reader would take for the labels."""
    return {f"original_{key}" if key in keys else key: value for key, value in fields.items()}


def _prodigy(document: Document, options: WriteOptions) -> Iterator[Fields]:
    losses.note_offset_format_losses(document, options)
    text, offsets = document.text, [pair for s in document.sentences for pair in s.offsets]
    firsts = {start: number for number, (start, _) in enumerate(offsets)}
    lasts = {end: number for number, (_, end) in enumerate(offsets)}
    ours: Fields = {
        "text": text,
        "tokens": [
            {"text": text[a:b], "start": a, "end": b, "id": n, "ws": text[b : b + 1].isspace()}
            for n, (a, b) in enumerate(offsets)
        ],
    }
    if document.is_labelled:
        ours["spans"] = []
        for ((start, end), *_), label, *_ in losses.marks_to_write(document, options):
            span: Fields = {"start": start, "end": end, "label": label}
            if start in firsts and end in lasts:
                span |= {"token_start": firsts[start], "token_end": lasts[end]}
            ours["spans"].append(span)
        if not losses.is_by_model(document):
            ours["answer"] = "accept"
    yield merged(other_fields(document, options), ours)


def _label_studio(document: Document, options: WriteOptions) -> Iterator[Fields]:
    """Matches Label Studio's template for named entities, whose tags are `label` and `text`."""
    losses.note_offset_format_losses(document, options)
    records = records_of(document.source)
    if len(records) == 1 and is_label_studio_task(records[0].fields):
        task = _carried(records[0], document) | {"data": records[0].fields["data"]}
    else:
        task = {"data": merged(other_fields(document, options), {"text": document.text})}
    result = [
        region(number, document.text, a, b, label, "label", "text")
        for number, (((a, b), *_), label, *_) in enumerate(losses.marks_to_write(document, options))
    ]
    if losses.is_by_model(document):
        earlier = task.get("predictions")
        kept = [p for p in earlier if isinstance(p, dict)] if isinstance(earlier, list) else []
        task["predictions"] = [*kept, {"model_version": "lettertag", "result": result}]
    elif document.is_labelled:
        task["annotations"] = [{"result": result}]
    yield task


def _json_lines(
    records: Callable[[Document, WriteOptions], Iterable[Fields]],
) -> Callable[[Iterable[Document], WriteOptions], Iterator[str]]:
    def write(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
        return (f"{to_json(r)}\n" for document in documents for r in records(document, options))

    return write


write_jsonl, write_doccano, write_prodigy = map(_json_lines, (_own, _doccano, _prodigy))


def write_tokens(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
    for number, document in enumerate(documents, 1):
        yield from (f"{to_json(record)}\n" for record in token_records(document, options, number))


def write_label_studio(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
    yield "["
    tasks = (task for document in documents for task in _label_studio(document, options))
    yield from (f"{',' if number else ''}\n{to_json(task)}" for number, task in enumerate(tasks))
    yield "\n]\n"
