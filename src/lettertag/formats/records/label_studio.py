"""Label Studio's tasks, each of which may have several annotations."""

from typing import Any

import msgspec

from lettertag.formats.offsets import Marked
from lettertag.formats.records.spans import parse_spans
from lettertag.formats.source import Source

DISAGREEMENT = "tasks whose annotations disagree, where one was kept"


class _Result(msgspec.Struct):
    type: str = "labels"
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


def task_marks(source: Source, line: int, task: dict[str, Any]) -> list[Marked] | None:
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


def _spans_of(source: Source, line: int, submission: _Submission) -> list[Marked]:
    regions = [result for result in submission.result if result.type.lower().endswith("labels")]
    if len({r.to_name for r in regions}) > 1 or any(r.type.lower() != "labels" for r in regions):
        raise source.error(
            line, "this task labels several texts, or no plain text. Use <Labels> on one <Text>."
        )
    return parse_spans(source, line, [region.value for region in regions])
