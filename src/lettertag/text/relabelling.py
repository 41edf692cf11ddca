"""Renaming and dropping the labels of a document."""

from collections.abc import Callable

from msgspec.structs import replace

from lettertag.text import schemes
from lettertag.text.document import Document

NewLabel = Callable[[str], str | None]
"""Gives a label's new name, or None to drop it."""


def relabelled_span_tags(tags: list[str], new_label: NewLabel) -> list[str]:
    """Gives `tags` itself if nothing changes. Neighbours that get one label stay two spans."""
    chunks = schemes.decode(tags)
    kept = [
        (first, stop, new) for first, stop, old in chunks if (new := new_label(old)) is not None
    ]
    return tags if kept == chunks else schemes.encode(kept, len(tags))


def relabelled(document: Document, new_label: NewLabel) -> Document:
    spans = [
        replace(s, label=new) for s in document.spans if (new := new_label(s.label)) is not None
    ]
    sentences = [
        replace(s, tags=relabelled_span_tags(s.tags, new_label))
        if document.spans
        else replace(s, tags=[new_label(tag) or schemes.OUTSIDE for tag in s.tags])
        for s in document.sentences
    ]
    return replace(document, sentences=sentences, known_spans=spans)
