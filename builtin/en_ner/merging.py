"""Joining the teacher's spans and the annotators'."""

from stored import Offsets

from lettertag import Document

PLACES = ("GPE", "LOC", "FAC")
_ANNOTATED = ("PERSON", "ORG", *PLACES)


def merged(document: Document, taught: Offsets, own_labels: dict[str, str]) -> Offsets:
    """Annotators decide on people, organisations and places, in the teacher's conventions."""
    spans, taken = [], set()
    for span in document.spans:
        if (label := own_labels.get(span.label)) is None:
            continue
        start, end = span.start, span.end
        touched = [other for other in taught if other[0] < end and start < other[1]]
        if label == "PLACE":
            label = next((kind for *_, kind in touched if kind in PLACES), "GPE")
        for first, stop, _ in touched:
            if stop == end and document.text[first:start].lower() == "the ":
                start = first
        spans.append((start, end, label))
        taken.update(touched)
    return spans + [span for span in taught if span not in taken and span[2] not in _ANNOTATED]
