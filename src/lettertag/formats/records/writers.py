"""Writing documents as records: our own JSON Lines, tokens, doccano, Label Studio and Prodigy."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count

from lettertag.formats import losses, names
from lettertag.formats.offsets import to_utf16
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import records_of
from lettertag.formats.records.fields import (
    Fields,
    carried,
    failed_record,
    merged,
    other_fields,
    own_fields,
)
from lettertag.formats.records.json_stream import to_json
from lettertag.text.document import Document


def _own(document: Document, options: WriteOptions) -> Iterator[Fields]:
    yield merged(other_fields(document, options), own_fields(document))


def token_records(document: Document, options: WriteOptions, number: int) -> Iterator[Fields]:
    """One record a sentence. `number` tells a document of several from its neighbours."""
    losses.note_word_format_losses(document, options)
    records = records_of(document.source)
    if len(records) == len(document.sentences):
        others = [carried(record, document, options) for record in records]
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


def _json_lines(
    records: Callable[[Document, WriteOptions], Iterable[Fields]],
) -> Callable[[Iterable[Document], WriteOptions], Iterator[str]]:
    def write(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
        for document in documents:
            failed = failed_record(document, options)
            yield from (
                f"{to_json(r)}\n" for r in ([failed] if failed else records(document, options))
            )

    return write


write_jsonl, write_doccano, write_prodigy = map(_json_lines, (_own, _doccano, _prodigy))


def write_tokens(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
    numbers = count(1)
    return _json_lines(lambda d, o: token_records(d, o, next(numbers)))(documents, options)
