"""Label Studio's tasks, each of which may have several annotations."""

import contextlib
import logging
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from lettertag.formats import losses
from lettertag.formats.offsets import Marked
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import records_of
from lettertag.formats.records.fields import Fields, carried, failed_record, merged, other_fields
from lettertag.formats.records.json_stream import to_json
from lettertag.formats.records.spans import parse_spans
from lettertag.formats.source import BLOCK_BYTES, Source
from lettertag.text.document import Document

DISAGREEMENT = "tasks whose annotations disagree, where one was kept"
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


def is_label_studio_task(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("data"), dict) and "text" not in fields


def region(
    number: int, text: str, start: int, end: int, label: str, from_name: str, to_name: str
) -> dict[str, Any]:
    value = {"start": start, "end": end, "text": text[start:end], "labels": [label]}
    names = {"from_name": from_name, "to_name": to_name}
    return {"id": str(number), **names, "type": "labels", "value": value}


def task_marks(source: Source, line: int | None, task: dict[str, Any]) -> list[Marked] | None:
    """The annotation marked as ground truth, else the one changed last, else None."""
    given = task.get(str(source.options.tag_column or "annotations"), task.get("completions"))
    submissions = msgspec.convert(given or [], list[_Submission], strict=False)
    submissions.sort(key=lambda s: (bool(s.ground_truth), s.updated_at or ""))
    answers = [_spans_of(source, line, s) for s in submissions if not s.was_cancelled]
    if not answers:
        source.note("tasks that nobody has labelled", line)
        return None
    spelt = [{(*mark.fragments[0], mark.label) for mark in marks} for marks in answers]
    if disputed := sorted(set.union(*spelt) - set.intersection(*spelt)):
        places = ", ".join(f"{label} at {start}-{end}" for start, end, label in disputed)
        source.note(DISAGREEMENT, line, f"task {task.get('id', '')}: {places}")
    return answers[-1]


def _spans_of(source: Source, line: int | None, submission: _Submission) -> list[Marked]:
    regions = [result for result in submission.result if result.type.lower().endswith("labels")]
    if len({r.to_name for r in regions}) > 1 or any(r.type.lower() != "labels" for r in regions):
        raise source.error(
            line, "this task labels several texts, or no plain text. Use <Labels> on one <Text>."
        )
    return parse_spans(source, line, [region.value for region in regions])


def _task_in(document: Document) -> Fields:
    records = records_of(document.source)
    return (
        records[0].fields if len(records) == 1 and is_label_studio_task(records[0].fields) else {}
    )


def _names_in(document: Document) -> Iterator[tuple[str, str]]:
    """Those of the project's `<Labels>` and `<Text>`, as a task's earlier regions give them."""
    for key in ("annotations", "completions", "predictions"):
        with contextlib.suppress(msgspec.ValidationError):
            for submission in msgspec.convert(
                _task_in(document).get(key) or [], list[_Submission], strict=False
            ):
                results = (r for r in submission.result if r.type.lower() == "labels")
                yield from ((r.from_name, r.to_name) for r in results if r.from_name and r.to_name)


def _as_task(document: Document, options: WriteOptions, names: tuple[str, str]) -> Fields:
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


def write_label_studio(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
    first, documents = losses.peek(documents, BLOCK_BYTES * options.looks_ahead)
    seen = (names for document in first for names in _names_in(document))
    names = options.label_studio_names or next(seen, None)
    if names is None:
        names = _TEMPLATE_NAMES
        logging.getLogger(__name__).info(
            'The regions are for <Labels name="label"> on <Text name="text">. '
            "If the project has other names, give them with --label-studio-names."
        )
    yield "["
    for number, document in enumerate(documents):
        yield f"{',' if number else ''}\n{to_json(_as_task(document, options, names))}"
    yield "\n]\n"
