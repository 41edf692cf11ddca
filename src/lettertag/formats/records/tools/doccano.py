"""doccano's JSON Lines, whose offsets count UTF-16 units."""

from collections.abc import Iterable, Iterator

from lettertag.formats import losses
from lettertag.formats.offsets import to_utf16
from lettertag.formats.options import WriteOptions
from lettertag.formats.records.fields import Fields, json_lines, merged, other_fields
from lettertag.formats.records.tools.base import Entry, Tool
from lettertag.text.document import Document

_KEYS = ("label", "labels", "entities")


def _own_key(fields: Fields) -> str | None:
    """Its spans are lists, or objects with `start_offset`."""
    empty = None
    for key in _KEYS:
        if (spans := fields.get(key)) == []:
            empty = empty or key
        elif isinstance(spans, list) and (
            isinstance(first := spans[0], list)
            or (isinstance(first, dict) and "start_offset" in first)
        ):
            return key
    return empty


def _last(fields: Fields, *keys: str) -> str | None:
    """doccano exports imported fields before its own, and `tag` adds its fields after them."""
    return next((k for k in reversed(fields) if k in (*keys, "spans", "original_spans")), None)


class Doccano(Tool):
    """Older exports, and what scripts write for it to import."""

    name = "doccano"
    signs: tuple[str, ...] = _KEYS

    @staticmethod
    def recognises(fields: Fields) -> bool:
        if (key := _own_key(fields)) is None or "spans" not in fields:
            return key is not None
        return _last(fields, key) == key and bool(fields[key] or "id" in fields)

    def text_keys(self, holder: Fields) -> list[str]:
        is_older_export = isinstance(holder.get("data"), str)
        return ["data"] if is_older_export else super().text_keys(holder)

    def spans_key(self, entry: Entry) -> str | None:
        fields = entry.record.fields
        key = _own_key(fields)
        if self.options.tag_column is None and key and (fields[key] or "spans" in fields):
            return key
        return super().spans_key(entry)

    def read_labels(self, entry: Entry) -> None:
        super().read_labels(entry)
        if "spans" not in entry.record.content_keys:
            entry.unit = "utf-16"


class DoccanoExport(Doccano):
    """It ends in `Comments`, and its own spans decide, whatever else was imported with the text."""

    signs = ("comments",)

    @staticmethod
    def recognises(fields: Fields) -> bool:
        return _last(fields, "Comments") == "Comments" and _own_key(fields) is not None

    def spans_key(self, entry: Entry) -> str | None:
        if self.options.tag_column is not None:
            return super().spans_key(entry)
        return next(key for key in reversed(entry.record.fields) if key in _KEYS)


def _as_record(document: Document, options: WriteOptions) -> Iterator[Fields]:
    losses.note_offset_format_losses(document, options)
    ours: Fields = {"text": document.text}
    if document.is_labelled:
        unit = to_utf16(document.text)
        marks = losses.marks_to_write(document, options)
        ours["label"] = [[*map(unit, mark.fragments[0]), mark.label] for mark in marks]
    # A reader would take these for the labels.
    others = {
        f"original_{key}" if key in ("spans", "entities") else key: value
        for key, value in other_fields(document, options).items()
    }
    yield merged(others, ours)


def write_doccano(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
    return json_lines(documents, options, _as_record)
