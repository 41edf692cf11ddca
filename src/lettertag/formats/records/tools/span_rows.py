"""Tables with a row for each span, which repeat its text: `text,start,end,label`."""

from collections.abc import Iterable, Mapping

from lettertag.formats import names
from lettertag.formats.records.fields import Fields
from lettertag.formats.records.spans import span_keys
from lettertag.formats.records.tools.base import Entry, Tool

_QUOTES = ("entity", "spantext", "entitytext", "mention")
NO_TEXT = (
    "this has places of spans, but not the text that they are in. Join the two, so that each "
    "span's row has the whole text in a column `text`, or name that column with --text-column."
)


def are_span_rows(keys: Iterable[str], stated: Mapping[str, str]) -> bool:
    found = span_keys(tuple(keys), tuple(stated.items()))
    return bool(found.label and found.has_offsets)


class SpanRows(Tool):
    signs = names.STARTS + _QUOTES

    @staticmethod
    def recognises(fields: Fields) -> bool:
        keys = span_keys(tuple(fields))
        if not (keys.label and isinstance(fields[keys.label], str | None)):
            return False
        if any(isinstance(value, list) for value in fields.values()):
            return False
        quote = names.find_key(fields, _QUOTES)
        return keys.has_offsets or (quote not in (None, keys.label))

    def text_keys(self, holder: Fields) -> list[str]:
        raise self.source.error(None, NO_TEXT)

    def read_labels(self, entry: Entry) -> None:
        record = entry.record
        span = {key: x for key, x in record.fields.items() if key not in record.content_keys}
        keys = span_keys(tuple(span), tuple(self.options.span_fields.items()))
        used = (keys.start, keys.end, keys.length, keys.label, keys.quote)
        parts = {key: span[key] for key in used if key}
        record.content_keys += tuple(parts)
        is_empty = all(value in (None, "") for value in parts.values())
        entry.marks = [] if is_empty else self.parse(entry, keys.label or "", [parts])
        places = (pair for mark in entry.marks for pair in mark.fragments)
        if any(start > 0 and end - start == len(entry.text) for start, end in places):
            raise self.source.error(record.line, NO_TEXT)

    def task(self, fields: Fields) -> str | None:
        return ""

    def merge(self, entries: list[Entry]) -> Entry:
        entries[0].marks = [mark for entry in entries for mark in entry.marks or ()]
        return entries[0]
