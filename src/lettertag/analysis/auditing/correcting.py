"""Tasks for Label Studio, each with its labels and, as a prediction, the model's corrections."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from lettertag.analysis.auditing.suspects import Suspect
from lettertag.formats.losses import marks_to_write
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import Record
from lettertag.formats.output import write_as
from lettertag.formats.records.tools.label_studio import as_task, project_names
from lettertag.text.annotation import Annotation, TextSpans
from lettertag.text.document import Document
from lettertag.text.spans import Mark

_BY_MODEL = Annotation(author="model", is_prediction=True)


def _corrected(document: Document, suspects: list[Suspect]) -> TextSpans:
    doubted = {(((s.start, s.end),), s.label) for suspect in suspects for s in suspect.labelled}
    kept = [mark for mark in marks_to_write(document, WriteOptions()) if mark[:2] not in doubted]
    added = [Mark.of(span) for suspect in suspects for span in suspect.expected]
    return TextSpans.of(document.text, kept + added, like=_BY_MODEL)


def write_tasks(
    suspects: Iterable[Suspect],
    others: Iterable[Document],
    target: Path | None,
    options: WriteOptions,
    overwrite: bool,
) -> None:
    """A task for each document that has suspects, in their order, and then for the `others`."""
    groups: dict[int, tuple[Document, list[Suspect]]] = {}
    for suspect in suspects:
        groups.setdefault(id(suspect.document), (suspect.document, []))[1].append(suspect)
    for document in others:
        groups.setdefault(id(document), (document, []))
    names = project_names((document for document, _ in groups.values()), options)

    def with_corrections(document: Document, own: list[Suspect]) -> Document:
        if not own:
            return document
        task = as_task(document, options, names)
        account = "; ".join(f"line {suspect.line}: {suspect.summary}" for suspect in own)
        task["data"] = task["data"] | {"audit": account, "audit_score": own[0].score}
        return Document(document.text, annotation=_corrected(document, own), source=[Record(task)])

    tasks = (with_corrections(*group) for group in groups.values())
    write_as("label-studio", tasks, target, replace(options, label_studio_names=names), overwrite)
