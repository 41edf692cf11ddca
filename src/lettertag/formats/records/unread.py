"""Saying which of a record's fields look like labels, and are not read."""

from typing import Any

from lettertag.formats import names
from lettertag.formats.conll.layout import NOT_READ
from lettertag.formats.origins import Record
from lettertag.formats.records.shapes import are_tagged_words, is_flat
from lettertag.formats.records.spans import holds_spans
from lettertag.formats.source import Source
from lettertag.text.schemes import parse_tag

_N_CHECKED = 200  # Later, only the lists of records that gave no span are looked at.
_LABELS = names.SPANS + names.TAGS


def are_span_tags(value: Any) -> bool:
    tags = value.split() if isinstance(value, str) else value if is_flat(value) else []
    parsed = [parse_tag(tag) if isinstance(tag, str) else None for tag in tags[:500]]
    return any(parts and parts[1] for parts in parsed) and 2 * parsed.count(None) < len(parsed)


def _may_be_labels(key: str, value: Any, text: str) -> bool:
    """Enough to mention where a record has no others."""
    first = value[0] if isinstance(value, list) else value
    items = value if isinstance(value, list) else [value]
    are_quotes = all(isinstance(x, str) and x[:1].isalpha() and x in text for x in items)
    return bool(
        names.find_key([key], _LABELS)
        or (isinstance(first, dict) and names.find_key(first, _LABELS + names.STARTS + ("span",)))
        or (are_quotes and not names.find_key([key], names.WORDS + names.TEXTS))
        or are_tagged_words(value)
    )


class UnreadFields:
    def __init__(self, source: Source) -> None:
        self._source, self._said, self._n_records = source, set[str](), 0
        self._is_wanted = source.options.tag_column is None and not source.options.ignore_labels

    def note(self, record: Record, text: str, *, is_labelled: bool, has_spans: bool) -> None:
        self._n_records += 1
        is_late = self._n_records > _N_CHECKED
        if not self._is_wanted or (has_spans and is_late):
            return
        for key, value in record.fields.items():
            if key in record.content_keys or key in self._said or not value:
                continue
            if not isinstance(value, list | dict) and (is_late or is_labelled):
                continue
            if (
                holds_spans(value, self._source.options.span_fields)
                or are_span_tags(value)
                or (not has_spans and _may_be_labels(key, value, text))
            ):
                self._said.add(key)
                detail = f"--tag-column {key} has {repr(value)[:80]}"
                self._source.note(NOT_READ, record.line, detail)
