"""Finding records in what JSON or Python holds: pairs, lists of words, and what wraps them."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from lettertag.formats import names
from lettertag.formats.origins import Record
from lettertag.formats.records.spans import holds_spans, is_span
from lettertag.formats.source import Source
from lettertag.text.schemes import parse_tag

_CONTENT = names.WORDS + names.TEXTS
_OF_A_TASK = ("annotations", "completions", "predictions")  # Label Studio's, beside `data`.
_DEEPEST = 4
_SCALARS = frozenset((str, int, float))


def is_flat(value: Any) -> bool:
    """A list of words, or of their tags."""
    return isinstance(value, list) and _SCALARS.issuperset(map(type, value))


def _is_word(item: Any) -> bool:
    """As Stanza and spaCy 2 write one, with its tag."""
    if not isinstance(item, dict):
        return False
    word, tag = (item.get(names.find_key(item, usual)) for usual in (_CONTENT, names.TAGS))
    return isinstance(word, str) and isinstance(tag, str)


def are_tagged_words(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and _is_word(value[0])


def as_fields(item: Any) -> dict[str, Any] | None:
    """A record's fields, whether it is an object, a text with its spans, or words with tags."""
    if isinstance(item, dict):
        return item
    if not (isinstance(item, list) and item):
        return None
    if len(item) == 2 and (isinstance(item[0], str) or is_flat(item[0])):
        content, labels = item
        fields = {"text" if isinstance(content, str) else "tokens": content}
        if isinstance(labels, dict):  # As spaCy's examples are written.
            return fields | {"spans" if k == "entities" else k: v for k, v in labels.items()}
        if labels is None:
            return fields
        if labels == [] or (isinstance(labels, list) and not is_flat(labels)):
            return fields | {"spans": labels}
        if "tokens" in fields and is_flat(labels) and not _are_two_words(content, labels):
            return fields | {"tags": labels}
    if all(is_flat(row) and len(row) == len(item[0]) > 1 for row in item):
        return {"tokens": [row[0] for row in item], "tags": [row[-1] for row in item]}
    return {"tokens": item} if all(map(_is_word, item)) else None


def _are_two_words(first: list[Any], second: list[Any]) -> bool:
    """Each with its tag, as opposed to a list of words and a list of tags."""
    ends = [
        bool(row) and isinstance(row[-1], str) and parse_tag(row[-1]) for row in (first, second)
    ]
    return all(ends) and len(first) == len(second) and not parse_tag(str(second[0]))


def _has_content(source: Source, fields: dict[str, Any]) -> bool:
    for key in names.find_keys(fields, source.options.content_column, _CONTENT):
        value = fields[key]
        first = value[0] if isinstance(value, list) and value else value
        is_name_of_records = names.find_key([key], names.WORDS) is None and isinstance(first, dict)
        if not (isinstance(value, dict) or is_name_of_records):
            return True
    return False


def holds_records(source: Source, value: Any, depth: int = 0) -> bool:
    items = value if isinstance(value, list) else [value]
    fields = as_fields(next((item for item in items if item is not None), None))
    if fields is None or depth > _DEEPEST:
        return False
    return _has_content(source, fields) or any(
        holds_records(source, inner, depth + 1) for inner in fields.values()
    )


def inner_key(source: Source, record: Record) -> str | None:
    """The field that holds the records, if this object only wraps them."""
    fields, options = record.fields, source.options
    if options.part in fields:
        return options.part
    if _has_content(source, fields):
        return None
    if isinstance(fields.get("data"), dict) and not fields.keys().isdisjoint(_OF_A_TASK):
        return None
    has_text = any(isinstance(value, str) and " " in value for value in fields.values())
    keys = [
        key
        for key, value in fields.items()
        if holds_records(source, value)
        and not (has_text and isinstance(value, list) and is_span(value[0], options.span_fields))
    ]
    lists = [key for key in keys if not _is_one_record(source, fields[key])]
    if len(lists) > 1:
        listed = ", ".join(lists[:20])
        raise source.error(record.line, f"several keys hold records: {listed}. Give one to --part.")
    return next(iter(lists), None)


def _is_one_record(source: Source, value: Any) -> bool:
    return isinstance(value, dict) and _has_content(source, value)


def _rows(source: Source, fields: dict[str, Any]) -> list[Any] | None:
    """For records that are kept by their texts or ids, or as columns, as pandas dumps them."""
    found = names.find_keys(fields, source.options.content_column, _CONTENT)
    if not found and are_texts([*fields]) and any(holds_spans(x, {}) for x in fields.values()):
        return [*map(list, fields.items())]
    if not found:
        are_records = len(fields) > 1 and all(_is_one_record(source, x) for x in fields.values())
        return [{"id": key} | x for key, x in fields.items()] if are_records else None
    content = fields[found[0]]
    if isinstance(content, dict) and all(key.isdecimal() for key in content):
        columns = {key: x for key, x in fields.items() if isinstance(x, dict)}
        return [{key: x.get(row) for key, x in columns.items()} for row in content]
    if not (isinstance(content, list) and content):
        return None
    has_tags = isinstance(content[0], list) and any(
        isinstance(tags := fields[key], list) and any(tags) and all(map(is_flat, tags))
        for key in names.find_keys(fields, source.options.tag_column, names.TAGS)
    )
    if has_tags or (found[0] in ("text", "texts", "sentences") and are_texts(content)):
        lists = {k: x for k, x in fields.items() if isinstance(x, list) and len(x) == len(content)}
        return [fields | {key: x[row] for key, x in lists.items()} for row in range(len(content))]
    return None


def are_texts(items: list[Any]) -> bool:
    """As opposed to words."""
    return 2 * sum(isinstance(item, str) and " " in item.strip() for item in items) > len(items)


def inner_items(source: Source, record: Record) -> list[Any] | None:
    """What an object holds, if it only wraps records."""
    if isinstance(record.fields.get("text"), str) and source.options.part is None:
        return None
    items = _rows(source, record.fields)
    if items is None and (key := inner_key(source, record)) is not None:
        return inner if isinstance(inner := record.fields[key], list) else [inner]
    return items


def unwrapped(source: Source, records: Iterable[Record], depth: int = 0) -> Iterator[Record]:
    """After a record that wraps no others, none is taken to."""
    for record in (records := iter(records)):
        if depth > _DEEPEST or (items := inner_items(source, record)) is None:
            yield record
            yield from records
            return
        for item in items:
            yield from unwrapped(source, records_in(source, item, record.line), depth + 1)


def records_in(source: Source, item: Any, line: int | None) -> list[Record]:
    """An item of a file's list. Tools leave null for a text that was passed over."""
    if (fields := as_fields(item)) is not None:
        return [Record(fields, line)]
    if item is None or item == []:
        source.note("empty items skipped", line)
        return []
    if isinstance(item, list) and None not in (several := list(map(as_fields, item))):
        return [Record(fields, line) for fields in several if fields]
    problem = (
        f"expected a JSON object, or a text with its spans, and found {repr(item)[:60]}. Mend it."
    )
    return [Record({"line": json.dumps(item)}, line, problem=source.bad_item(line, problem))]
