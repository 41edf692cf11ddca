"""Documents from records, which have either a tag for each word or spans."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from lettertag.formats import names
from lettertag.formats.offsets.units import squeezed
from lettertag.formats.origins import Record
from lettertag.formats.records import shapes
from lettertag.formats.records.json_stream import json_records
from lettertag.formats.records.spaced import SAMPLE_ROWS, with_lists
from lettertag.formats.records.spans import holds_spans
from lettertag.formats.records.texts import TextRecords
from lettertag.formats.records.tools import tool_of
from lettertag.formats.records.tools.base import LabelNames
from lettertag.formats.records.tools.doccano import DoccanoExport
from lettertag.formats.records.tools.own import Own
from lettertag.formats.records.tools.prodigy import Prodigy
from lettertag.formats.records.unread import are_span_tags
from lettertag.formats.records.words import WordRecords, sentences_in, words_key
from lettertag.formats.source import Source
from lettertag.text.document import Document
from lettertag.text.schemes import OUTSIDE

_MOST_CHARS_AHEAD = 200_000


def _chosen(source: Source, fields: dict[str, Any]) -> dict[str, Any]:
    if (choice := source.options.tag_column) is None:
        return fields
    return {key: fields[key] for key in names.find_keys(fields, choice, ())}


def _has_spans(source: Source, fields: dict[str, Any]) -> bool:
    """Beside words. An empty list counts only under a name that tags do not have, or GLiNER's."""
    content = names.find_keys(fields, source.options.content_column, names.WORDS + names.TEXTS)
    for key, value in _chosen(source, fields).items():
        if key not in content and holds_spans(value, source.options.span_fields):
            return True
        is_empty = value == [] and (key == "ner" or not names.find_key([key], names.TAGS))
        if (is_empty or isinstance(value, dict)) and names.find_key([key], names.SPANS):
            return True
    return False


def _has_entity_tags(source: Source, fields: dict[str, Any], n_words: int) -> bool:
    return any(
        shapes.is_flat(value)
        and len(value) == n_words > 0
        and (names.find_key([key], names.TAGS) or are_span_tags(value))
        and not names.find_key([key], names.SYNTAX)
        for key, value in _chosen(source, fields).items()
    )


def _is_word_by_word(source: Source, fields: dict[str, Any]) -> bool:
    options, key = source.options, words_key(source, fields)
    if key is None or (
        options.tag_column is None and tool_of(fields) in (DoccanoExport, Own, Prodigy)
    ):
        return False
    words, has_choice = fields[key], options.content_column is not None
    if words and isinstance(words[0], list):
        return False
    texts = (fields[key] for key in names.find_keys(fields, None, names.TEXTS))
    text = None if has_choice else next((x for x in texts if isinstance(x, str)), None)
    if text is not None and "spans" in _chosen(source, fields):
        return False
    if text is not None and _are_not_its_words(source, text, words):
        return False
    if options.ignore_labels:
        return True
    return _has_entity_tags(source, fields, len(words)) or not _has_spans(source, fields)


def _are_not_its_words(source: Source, text: str, words: list[Any]) -> bool:
    """Beside a text, a list called `tokens` may hold ids, word pieces or only its spans."""
    if not source.options.ignore_labels:
        if not shapes.are_tagged_words(words):
            return not any(isinstance(word, str) for word in words)
        if any(isinstance(word, dict) and OUTSIDE in word.values() for word in words):
            return False
    return squeezed(text) != squeezed("".join(sentences_in(words)[0]))


def record_format(source: Source, fields: dict[str, Any]) -> str:
    """The tool or convention that a record comes from."""
    return "tokens" if _is_word_by_word(source, fields) else tool_of(fields).name


def _shows_labels(source: Source, record: Record) -> bool:
    return any(
        holds_spans(value, source.options.span_fields)
        or are_span_tags(value)
        or (value and names.find_key([key], names.TAGS + names.SPANS))
        for key, value in record.fields.items()
        if isinstance(value, list | dict)
    )


def _look_ahead(source: Source, records: Iterator[Record]) -> list[Record]:
    """Up to a record that shows the file's shape. For tagging, any sound one does."""
    ahead, size = [], 0
    for record in records:
        ahead.append(record)
        if source.options.ignore_labels:
            is_enough = not record.problem or len(ahead) == SAMPLE_ROWS
        else:
            size += len(str(record.fields))
            is_enough = _shows_labels(source, record) or size > _MOST_CHARS_AHEAD
        if is_enough:
            break
    return ahead


def read_records(
    source: Source, records: Iterable[Record], label_names: LabelNames | None = None
) -> Iterator[Document]:
    records = with_lists(source, iter(records))
    if not (ahead := _look_ahead(source, records)):
        raise source.empty("the file holds no records. Export it again.")
    are_words = source.options.format == "tokens" or _is_word_by_word(source, ahead[-1].fields)
    reader = (WordRecords if are_words else TextRecords)(source, label_names or {}, ahead)
    return reader.read(chain(ahead, records))


def read_json(source: Source) -> Iterator[Document]:
    records = json_records(source)
    # What is tagged comes back with its fields, so a record's inner parts are not taken out.
    is_to_tag = source.options.ignore_labels
    return read_records(source, records if is_to_tag else shapes.unwrapped(source, records))
