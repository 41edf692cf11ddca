"""A span in JSON, as each tool spells it."""

from typing import Any

import msgspec

from lettertag.formats.offsets import Marked
from lettertag.formats.options import OffsetUnit
from lettertag.formats.source import Source

SPAN_SHAPES = 'Each span is [start, end, label] or {"start": ..., "end": ..., "label": ...}.'


class _Span(msgspec.Struct):
    """The keys of all the tools together."""

    start: int | None = None
    end: int | None = None
    start_offset: int | None = None
    end_offset: int | None = None
    fragments: list[tuple[int, int]] = []
    label: str | int | None = None
    labels: list[str] = []
    type: str | None = None
    text: str | None = None
    score: float | None = None


def usual_unit(key: str, spans: list[Any]) -> OffsetUnit:
    """doccano counts UTF-16 units. Its spans are lists, or objects with `start_offset`."""
    is_doccano = key != "spans" and not any(isinstance(s, dict) and "start" in s for s in spans)
    return "utf-16" if is_doccano else "code-points"


def parse_spans(source: Source, line: int | None, spans: Any) -> list[Marked]:
    marks = []
    for span in msgspec.convert(spans, list[_Span | tuple[int, int, str]], strict=False):
        if isinstance(span, tuple):
            span = _Span(start=span[0], end=span[1], label=span[2])
        start = span.start_offset if span.start is None else span.start
        end = span.end_offset if span.end is None else span.end
        label = span.type if span.label is None else str(span.label)
        labels = span.labels if label is None else [label]
        if start is None or end is None or not labels:
            raise source.error(line, f"a span lacks its place or label. {SPAN_SHAPES}")
        fragments = tuple(span.fragments) or ((start, end),)
        marks += [Marked(fragments, name.strip(), line, span.text, span.score) for name in labels]
    return marks
