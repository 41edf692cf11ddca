"""A document as plain dictionaries and lists, which is also our own JSON Lines."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from lettertag.text.annotation import TextSpans
from lettertag.text.spans import Span

if TYPE_CHECKING:
    from lettertag.text.document import Document

Fields = dict[str, Any]


def _spans(spans: Iterable[Span], shift: int = 0) -> list[Fields]:
    return [
        s.to_dict() | {"start": s.start + shift, "end": s.end + shift} if shift else s.to_dict()
        for s in spans
    ]


def as_dict(document: Document, shift: int = 0) -> Fields:
    """`shift` is added to the offsets of a tagger's labels."""
    fields: Fields = {"text": document.text}
    annotation = document.annotation
    if annotation:
        fields["spans"] = _spans(document.spans, shift)
    if isinstance(annotation, TextSpans) and (annotation.nested or annotation.n_layers > 1):
        fields["nested_spans"] = _spans(annotation.nested, shift)
    if isinstance(annotation, TextSpans) and annotation.set_aside:
        fields["set_aside"] = [
            {
                "start": a.fragments[0][0],
                "end": a.fragments[-1][1],
                "text": a.text,
                "label": a.label,
            }
            | ({"fragments": list(map(list, a.fragments))} if len(a.fragments) > 1 else {})
            for a in annotation.set_aside
        ]
    if document.rejected:
        fields["rejected_spans"] = _spans(document.rejected)
    is_plain = annotation is not None and annotation.kind == "plain"
    if annotation and not is_plain and (unknown := document.unknown):
        fields["unknown"] = list(map(list, unknown))
    if document.presplit or is_plain:
        fields["sentences"] = [
            {
                "words": s.words,
                "tags": s.tags,
                "offsets": [[a + shift, b + shift] for a, b in s.offsets],
            }
            for s in document.sentences
        ]
    return fields
