"""Renaming and dropping the labels of a document."""

from collections.abc import Callable

from msgspec.structs import replace

from lettertag.text import schemes
from lettertag.text.annotation import TextSpans, WordTags
from lettertag.text.document import Document

NewLabel = Callable[[str], str | None]
"""Gives a label's new name, or None to drop it."""


def relabelled_span_tags(tags: list[str], new_label: NewLabel) -> list[str]:
    """Gives `tags` itself if nothing changes. Neighbours that get one label stay two spans."""
    chunks = schemes.decode(tags)
    kept = [
        (first, stop, new) for first, stop, old in chunks if (new := new_label(old)) is not None
    ]
    return tags if kept == chunks else schemes.respell(tags, "BIO", kept)


def relabelled(document: Document, new_label: NewLabel) -> Document:
    old = document.annotation
    if isinstance(old, WordTags):
        if old.kind == "spans":
            tags = [relabelled_span_tags(own, new_label) for own in old.tags]
        else:
            tags = [[new_label(tag) or schemes.OUTSIDE for tag in own] for own in old.tags]
        return document.with_annotation(replace(old, tags=tags))
    if isinstance(old, TextSpans):
        marks = [
            mark._replace(label=new)
            for mark in document.marks
            if (new := new_label(mark.label)) is not None
        ]
        rejected = (replace(s, label=new) for s in old.rejected if (new := new_label(s.label)))
        annotation = TextSpans.of(document.text, marks, old.unknown, old, rejected)
        return document.with_annotation(annotation)
    return document
