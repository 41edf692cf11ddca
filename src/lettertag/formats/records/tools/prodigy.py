"""The output of Prodigy's `db-out`: a record for each answer, and perhaps several for a text."""

from collections.abc import Iterable, Iterator
from typing import Any

from lettertag.formats import losses
from lettertag.formats.offsets import Marked
from lettertag.formats.options import WriteOptions
from lettertag.formats.records.fields import Fields, json_lines, merged, other_fields
from lettertag.formats.records.tools.base import Entry, Tool
from lettertag.text.document import Document

_REFUSALS = ("reject", "ignore")
_ANSWERS = ("accept", *_REFUSALS)


def _answer(item: Any) -> str:
    return str(item.get("answer")).lower() if isinstance(item, dict) else ""


def _is_binary(fields: Fields) -> bool:
    """Whether someone said yes or no to some spans, and nothing of the rest of the text."""
    if fields.get("no_missing") or fields.get("_is_binary") is False:
        return False
    if view := fields.get("_view_id"):
        return view in ("ner", "spans") or bool(fields.get("_is_binary"))
    spans = spans if isinstance(spans := fields.get("spans"), list) else []
    return any(isinstance(span, dict) and span.keys() & {"answer", "rank"} for span in spans)


def _rejects_one_span(fields: Fields) -> bool:
    """A no to several spans does not say which is wrong."""
    spans = fields.get("spans")
    is_one = isinstance(spans, list) and len(spans) == 1 and _answer(spans[0]) != "accept"
    return is_one and _answer(fields) == "reject" and _is_binary(fields)


def _is_tagged(fields: Fields) -> bool:
    """Whether `tag` has since put its spans, or moved the annotator's, behind the answer."""
    last = next((k for k in reversed(fields) if k in ("answer", "spans", "original_spans")), None)
    if last == "spans" and fields.get("_view_id") and not _is_binary(fields):
        spans = fields["spans"] if isinstance(fields["spans"], list) else []
        return any(isinstance(s, dict) and "score" in s and "token_start" not in s for s in spans)
    return last == "original_spans"


class Prodigy(Tool):
    name, signs, content_keys = "prodigy", ("answer", "inputhash"), ("tokens",)

    @staticmethod
    def recognises(fields: Fields) -> bool:
        is_task = "_input_hash" in fields or _answer(fields) in _ANSWERS
        return is_task and not _is_tagged(fields)

    def read_labels(self, entry: Entry) -> None:
        fields = entry.record.fields
        if _answer(fields) in _REFUSALS and not _rejects_one_span(fields):
            return self.skip(entry, "tasks rejected or ignored by their annotator")
        if "answer" not in fields:
            return super().read_labels(entry)
        key, entry.marks = self.spans_key(entry), []
        entry.record.content_keys += (key or "spans",)
        spans = fields[key] if key else []
        for span in spans if isinstance(spans, list) else [spans]:
            # Once answered, a span is a person's, and has no score.
            answer = _answer(span) if _answer(span) in _ANSWERS else _answer(fields)
            for fragments, label, line, quote, *_ in self.parse(entry, key or "", [span]):
                label = "" if answer == "ignore" else label
                entry.marks.append(
                    Marked(fragments, label, line, quote, None, None, answer == "reject")
                )
        if _is_binary(fields):
            entry.marks = [mark for mark in entry.marks if mark.label]
            entry.unknown = [(0, len(entry.text))]
            kind = "answers of yes or no, which leave the rest of their text unknown"
            self.source.note(kind, entry.record.line)

    def task(self, fields: Fields) -> str | None:
        is_merged = "answer" in fields and ("_input_hash" in fields or _is_binary(fields))
        return str(fields.get("_input_hash")) if is_merged else None

    def merge(self, entries: list[Entry]) -> Entry:
        if whole := [entry for entry in entries if not entry.unknown]:
            return self.choose(whole, whole[-1])
        entries[0].marks = [mark for entry in entries for mark in entry.marks or ()]
        return entries[0]


def _as_record(document: Document, options: WriteOptions) -> Iterator[Fields]:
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
    others = other_fields(document, options)
    if document.is_labelled:
        ours["spans"] = []
        for ((start, end), *_), label, _, score, *_ in losses.marks_to_write(document, options):
            span: Fields = {"start": start, "end": end, "label": label}
            if start in firsts and end in lasts:
                span |= {"token_start": firsts[start], "token_end": lasts[end]}
            ours["spans"].append(span if score is None else span | {"score": score})
        ours["spans"] += [span.to_dict() | {"answer": "reject"} for span in document.rejected]
        if not losses.is_by_model(document):
            ours["answer"] = "accept"
        elif "answer" in others:  # It was given to other spans than these.
            others = {"original_answer" if k == "answer" else k: v for k, v in others.items()}
    yield merged(others, ours)


def write_prodigy(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
    return json_lines(documents, options, _as_record)
