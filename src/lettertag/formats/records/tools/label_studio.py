"""Label Studio's exports: whole tasks, and JSON-MIN or CSV with a record for each annotation."""

import contextlib
import logging
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from lettertag.errors import LettertagError
from lettertag.formats import losses
from lettertag.formats.names import find_keys
from lettertag.formats.offsets import Marked
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import records_of
from lettertag.formats.records.fields import Fields, carried, failed_record, merged, other_fields
from lettertag.formats.records.json_stream import to_json
from lettertag.formats.records.spans import unpacked
from lettertag.formats.records.tools.base import Entry, Tool
from lettertag.formats.source import BLOCK_BYTES
from lettertag.text.document import Document

_UNLABELLED = "tasks that nobody has labelled"
_PATH = re.compile(r"(?:/data/|(?:s3|gs|azure-blob)://)\S++|https?://\S+\.(?:txt|html?)(?:\?\S*+)?")
_ANY_PATH = re.compile(r"[^\s/]*+/\S++", re.ASCII)
_ABOUT_ANNOTATION = ("annotator", "annotation_id", "created_at", "updated_at", "id", "lead_time")
_NOT_ONE_TEXT = "this task labels several texts, or no plain text. Use <Labels> on one <Text>."
_TEMPLATE_NAMES = ("label", "text")


class _Result(msgspec.Struct):
    type: str = "labels"
    from_name: str = ""
    to_name: str = ""
    value: dict[str, Any] = {}


class _Submission(msgspec.Struct):
    """One of a Label Studio task's annotations or predictions."""

    result: list[_Result] = []
    was_cancelled: bool | None = False
    ground_truth: bool | None = False
    updated_at: str | None = None


def region(
    number: int, text: str, start: int, end: int, label: str, from_name: str, to_name: str
) -> dict[str, Any]:
    value = {"start": start, "end": end, "text": text[start:end], "labels": [label]}
    names = {"from_name": from_name, "to_name": to_name}
    return {"id": str(number), **names, "type": "labels", "value": value}


def _is_region(value: Any) -> bool:
    return isinstance(value, dict) and "start" in value and bool({"labels", "taxonomy"} & {*value})


class _Export(Tool):
    name = "label-studio"

    def text_keys(self, holder: Fields) -> list[str]:
        """A project gives its text any name."""
        keys = [k for k, x in holder.items() if isinstance(x, str) and k not in _ABOUT_ANNOTATION]
        keys = [key for key in keys if unpacked(holder[key]) is holder[key]]
        return keys if len(keys) < 2 else [key for key in keys if " " in holder[key]]

    def check_text(self, entry: Entry) -> None:
        if _PATH.fullmatch(entry.text):
            raise self._has_only_path(entry)

    def _has_only_path(self, entry: Entry) -> LettertagError:
        return self.source.error(
            entry.record.line,
            f"this task has the path of its text, {entry.text[:200]}, and not the text. "
            "Put each file's content in place of its path.",
        )

    def regions(self, entry: Entry, key: str, values: list[Fields]) -> list[Marked]:
        """A taxonomy's last name is a label, unless it only adds to a region that has one."""
        if any("startOffset" in value for value in values):
            raise self.source.error(entry.record.line, _NOT_ONE_TEXT)
        if _ANY_PATH.fullmatch(entry.text) and any(_misses(v, entry.text) for v in values):
            raise self._has_only_path(entry)
        if all(value.get("labels") for value in values):
            return self.parse(entry, key, values)
        labelled = {_place(v) for v in values if v.get("labels")}
        kept = [
            value if value.get("labels") else value | {"labels": _last_names(value)}
            for value in values
            if value.get("labels") or _place(value) not in labelled
        ]
        return self.parse(entry, key, kept)


def _misses(value: Fields, text: str) -> bool:
    end = value.get("end")
    return (isinstance(end, int) and end > len(text)) or str(value.get("text", "")) not in text


def _place(value: Fields) -> str:
    return f"{value.get('start')} {value.get('end')}"


def _last_names(value: Fields) -> list[str]:
    paths = msgspec.convert(value.get("taxonomy") or [], list[list[str]])
    return [path[-1] for path in paths if path]


class Tasks(_Export):
    signs, content_keys = ("data",), ("data", "annotations", "completions")

    @staticmethod
    def recognises(fields: Fields) -> bool:
        return isinstance(fields.get("data"), dict) and "text" not in fields

    def holder(self, fields: Fields) -> Fields:
        data: Fields = fields["data"]
        return data

    def read_labels(self, entry: Entry) -> None:
        """The annotation marked as ground truth, else the one changed last."""
        task = entry.record.fields
        key = str(self.options.tag_column or "annotations")
        given = task.get(key, task.get("completions"))
        submissions = msgspec.convert(given or [], list[_Submission], strict=False)
        submissions.sort(key=lambda s: (bool(s.ground_truth), s.updated_at or ""))
        answers = [self._marks(entry, s) for s in submissions if not s.was_cancelled]
        if not answers:
            return self.skip(entry, _UNLABELLED)
        entry.marks, entry.author = answers[-1], "model" if key == "predictions" else "person"
        spelt = [{(m.fragments, m.label) for m in marks if m.fragments} for marks in answers]
        if len(spelt) > 1 and (disputed := sorted(set.union(*spelt) - set.intersection(*spelt))):
            places = ", ".join(f"{label} at {a}-{b}" for ((a, b), *_), label in disputed)
            self.note_disagreement(entry.record, f"task {task.get('id', '')}: {places}")

    def _marks(self, entry: Entry, submission: _Submission) -> list[Marked]:
        regions = []
        for result in submission.result:
            kind = result.type.lower()
            if kind == "labels" or (kind == "taxonomy" and "start" in result.value):
                regions.append(result)
            elif kind.endswith("labels"):
                raise self.source.error(entry.record.line, _NOT_ONE_TEXT)
            else:
                self.source.note("results skipped, which are no spans", entry.record.line, kind)
        if len({result.to_name for result in regions}) > 1:
            raise self.source.error(entry.record.line, _NOT_ONE_TEXT)
        return self.regions(entry, "annotations", [result.value for result in regions])


class ShortExport(_Export):
    """The spans are under the name of the project's `<Labels>`, and absent if there are none."""

    name, signs = "jsonl", ("annotationid",)

    @staticmethod
    def recognises(fields: Fields) -> bool:
        spans = fields.get("spans")
        is_tagged = isinstance(spans, list) and not any(map(_is_region, spans))
        return "annotation_id" in fields and "id" in fields and not is_tagged

    def read_labels(self, entry: Entry) -> None:
        fields, choice = entry.record.fields, self.options.tag_column
        if str(fields.get("was_cancelled")).lower() == "true":
            return self.skip(entry, _UNLABELLED)
        values: list[Fields] = []
        for key in fields if choice is None else find_keys(fields, choice, ()):
            if isinstance(listed := unpacked(fields[key]), list) and any(map(_is_region, listed)):
                values += filter(_is_region, listed)
                entry.record.content_keys += (key,)
        if values:
            entry.marks = self.regions(entry, entry.record.content_keys[-1], values)
        elif fields["annotation_id"] in (None, ""):
            self.skip(entry, _UNLABELLED)
        else:
            if choice is None:
                super().read_labels(entry)
            entry.marks = entry.marks or []

    def task(self, fields: Fields) -> str | None:
        return str(fields["id"])

    def merge(self, entries: list[Entry]) -> Entry:
        def age(entry: Entry) -> tuple[str, str]:
            fields = entry.record.fields
            return str(fields.get("updated_at") or ""), str(fields["annotation_id"]).zfill(20)

        return self.choose(entries, max(reversed(entries), key=age))


def _task_in(document: Document) -> Fields:
    records = records_of(document.source)
    return records[0].fields if len(records) == 1 and Tasks.recognises(records[0].fields) else {}


def _names_in(document: Document) -> Iterator[tuple[str, str]]:
    """Those of the project's `<Labels>` and `<Text>`, as a task's earlier regions give them."""
    for key in ("annotations", "completions", "predictions"):
        with contextlib.suppress(msgspec.ValidationError):
            for submission in msgspec.convert(
                _task_in(document).get(key) or [], list[_Submission], strict=False
            ):
                results = (r for r in submission.result if r.type.lower() == "labels")
                yield from ((r.from_name, r.to_name) for r in results if r.from_name and r.to_name)


def as_task(document: Document, options: WriteOptions, names: tuple[str, str]) -> Fields:
    if failed := failed_record(document, options):
        return failed if _task_in(document) else {"data": failed}
    losses.note_offset_format_losses(document, options)
    if own := _task_in(document):
        task = carried(document.source[0], document, options) | {"data": own["data"]}
    else:
        task = {"data": merged(other_fields(document, options), {"text": document.text})}
    result = [
        region(number, document.text, a, b, label, *names)
        for number, (((a, b), *_), label, *_) in enumerate(losses.marks_to_write(document, options))
    ]
    if losses.is_by_model(document):
        earlier = task.get("predictions")
        kept = [p for p in earlier if isinstance(p, dict)] if isinstance(earlier, list) else []
        task["predictions"] = [*kept, {"model_version": "lettertag", "result": result}]
    elif document.is_labelled:
        task["annotations"] = [{"result": result}]
    return task


def project_names(documents: Iterable[Document], options: WriteOptions) -> tuple[str, str]:
    seen = (names for document in documents for names in _names_in(document))
    if names := options.label_studio_names or next(seen, None):
        return names
    logging.getLogger(__name__).info(
        'The regions are for <Labels name="label"> on <Text name="text">. '
        "If the project has other names, give them with --label-studio-names."
    )
    return _TEMPLATE_NAMES


def write_label_studio(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
    first, documents = losses.peek(documents, BLOCK_BYTES * options.looks_ahead)
    names = project_names(first, options)
    yield "["
    for number, document in enumerate(documents):
        yield f"{',' if number else ''}\n{to_json(as_task(document, options, names))}"
    yield "\n]\n"
