"""Label Studio's protocol for machine-learning backends."""

import logging
from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct

from lettertag.formats.records.json_stream import to_json
from lettertag.formats.records.tools.label_studio import region
from lettertag.integrations.server.label_config import Interface, read_interfaces
from lettertag.limits import MAX_BATCH_TASKS, MAX_DOCUMENT_CHARS
from lettertag.runtime.batching import grouped
from lettertag.runtime.rules.patterns import SlowPatternError, sparing_slow
from lettertag.runtime.tagger import Tagger
from lettertag.text.document import Document
from lettertag.text.highlighting import labelled_stretches

log = logging.getLogger(__name__)
_PIECE_CHARS = 250_000
_TASK_CHARS = 50  # A task with no text is some work too.


class Setup(Struct):
    """Label Studio also sends its address and a token for itself. We use neither."""

    schema: str | None = None


class Prediction(Struct):
    tasks: Annotated[list[Any], Meta(max_length=MAX_BATCH_TASKS)]
    """Each holds its text in `data`. One that does not gets an empty prediction."""
    label_config: str | None = None


class _Task(Struct):
    data: dict[str, Any]
    texts: dict[Interface, str]


def without_history(fields: dict[str, Any]) -> dict[str, Any]:
    """Drops a task's earlier labels as it is parsed. They can be many times its text's size."""
    is_task = "data" in fields and "annotations" in fields and "predictions" in fields
    return {"data": fields["data"]} if is_task else fields


def _version(tagger: Tagger) -> str:
    """Label Studio asks again only about tasks that have no prediction of this version."""
    return f"lettertag {tagger.model.name} {tagger.checksum}"


def set_up(tagger: Tagger, request: Setup) -> dict[str, str]:
    return {"model_version": _version(tagger)}


def _read_task(task: Any, interfaces: list[Interface]) -> _Task:
    if not isinstance(task, dict) or not isinstance(data := task.get("data"), dict):
        return _Task({}, {})
    texts = {interface: interface.text(data) for interface in interfaces}
    return _Task(
        data,
        {i: t for i, t in texts.items() if t is not None and len(t) <= MAX_DOCUMENT_CHARS},
    )


def _prediction(task: _Task, tagged: Iterator[Document], labels: list[str]) -> dict[str, Any]:
    regions: list[dict[str, Any]] = []
    for interface, text in task.texts.items():
        choices = interface.choices(task.data, labels)
        for span in labelled_stretches(next(tagged)):
            if choice := choices.get(span.label):
                marked = region(
                    len(regions),
                    text,
                    span.start,
                    span.end,
                    choice.value,
                    choice.control,
                    interface.name,
                )
                regions.append(marked | {"score": span.score})
    # Sorting by score brings the tasks that need a person to the top. Where nothing was found,
    # nothing says that the model is right. A missing score would sort beside the surest.
    scores = [marked["score"] for marked in regions if marked["score"] is not None]
    return {"result": regions, "score": min(scores, default=None) if regions else 0.0}


def _or_no_spans(result: Document | SlowPatternError) -> Document:
    if isinstance(result, Document):
        return result
    log.warning("One of Label Studio's texts was not tagged. %s", result)
    return Document("")


def predict(tagger: Tagger, request: Prediction) -> Iterator[str]:
    """The answer's JSON, in pieces: Label Studio gives up after 100 seconds of silence."""
    interfaces = read_interfaces(request.label_config)
    version, labels = {"model_version": _version(tagger)}, tagger.labels
    tasks = (_read_task(task, interfaces) for task in request.tasks)
    groups = grouped(tasks, lambda t: _TASK_CHARS + sum(map(len, t.texts.values())), _PIECE_CHARS)
    yield '{"results":['
    n_unread = 0
    for number, group in enumerate(groups):
        texts = [text for task in group for text in task.texts.values()]
        tagged = map(_or_no_spans, sparing_slow(tagger.tag_many, texts))
        results = [_prediction(task, tagged, labels) | version for task in group]
        n_unread += sum(not task.texts for task in group)
        yield ("," if number else "") + to_json(results)[1:-1]
    if n_unread:
        log.warning(
            f"{n_unread:,} of Label Studio's {len(request.tasks):,} tasks were not tagged. They "
            f"have no text where <Text> points, or over {MAX_DOCUMENT_CHARS:,} characters of it."
        )
    yield "]}"
