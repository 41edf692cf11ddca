"""Documents from records: JSON objects, Parquet rows and rows of a table of texts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any

from lettertag.errors import LettertagError
from lettertag.formats import names
from lettertag.formats.origins import Record
from lettertag.formats.records.label_studio import is_label_studio_task
from lettertag.formats.records.spaced import SAMPLE_ROWS, are_spaced, spaced_tags, spaced_words
from lettertag.formats.records.texts import TextRecords, checked_keys
from lettertag.formats.source import Source
from lettertag.formats.split_words import Found, documents_from
from lettertag.text.annotation import Author
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence

_SAMPLE_CHARS = 100_000


def _is_list_of(value: Any, kinds: type | tuple[type, ...]) -> bool:
    return isinstance(value, list) and all(isinstance(item, kinds) for item in value)


def _words_key(source: Source, fields: dict[str, Any]) -> str | None:
    found = names.find_keys(fields, source.options.content_column, names.WORDS)
    if not found and source.options.content_column is None:
        found = names.find_keys(fields, None, names.TEXTS)[:1]
    return next((key for key in found if _is_list_of(fields[key], (str, int, float))), None)


def _text_wins(source: Source, fields: dict[str, Any], words: list[Any]) -> bool:
    """Beside a text, a list called `tokens` may hold ids, word pieces or only some of its words."""
    texts = (fields[key] for key in names.find_keys(fields, None, names.TEXTS))
    text = next((value for value in texts if isinstance(value, str)), None)
    if text is None or source.options.content_column is not None:
        return False
    if source.options.ignore_labels:
        return "".join(text.split()) != "".join("".join(map(str, words)).split())
    return not any(isinstance(word, str) for word in words)


def record_format(source: Source, fields: dict[str, Any]) -> str:
    """The tool or convention that a record comes from."""
    if "text" in fields and "sentences" in fields and source.options.tag_column is None:
        return "jsonl"
    if "answer" in fields or "_input_hash" in fields:
        return "prodigy"
    words_key = None if "text" in fields and "spans" in fields else _words_key(source, fields)
    if words_key and not _text_wins(source, fields, fields[words_key]):
        return "tokens"
    if is_label_studio_task(fields):
        return "label-studio"
    spans = fields.get("label", fields.get("labels", fields.get("entities")))
    if "spans" not in fields and isinstance(spans, list):
        return "doccano"
    return "jsonl"


def read_records(
    source: Source, records: Iterable[Record], tag_names: dict[str, Sequence[str]] | None = None
) -> Iterator[Document]:
    """`tag_names` gives the names of the integer tags in each field."""
    records = iter(records)
    if (first := next(records, None)) is None:
        raise source.empty("the file holds no records. Export it again.")
    records, ahead = _with_lists(source, first, records), []
    for first in records:
        ahead.append(first)
        if not first.problem or len(ahead) == SAMPLE_ROWS:
            break
    records = chain(ahead, records)
    if source.options.format == "tokens" or record_format(source, first.fields) == "tokens":
        found = _sentences(source, records, tag_names or {})
        is_predicted = _tags_key(source, first.fields, first.line) == names.PREDICTED
        author: Author = "model" if is_predicted else "person"
        return documents_from(source, found, list, one_word_a_line=False, author=author)
    return TextRecords(source).read(records)


def _with_lists(source: Source, first: Record, rest: Iterator[Record]) -> Iterator[Record]:
    """Split words and tags that are spaced out in strings. Text that is to be tagged stays raw."""
    options, sample = source.options, [first]
    if options.ignore_labels:
        words = (
            []
            if options.text_column
            else names.find_keys(first.fields, options.word_column, names.WORDS)
        )
    else:
        words = names.find_keys(first.fields, options.content_column, names.WORDS + names.TEXTS)
    if words and (tags := names.find_keys(first.fields, options.tag_column, names.TAGS)):
        words_key, tags_key = words[0], tags[0]
        while (
            isinstance(text := sample[-1].fields.get(words_key), str)
            and len(text) < _SAMPLE_CHARS
            and len(sample) < SAMPLE_ROWS
            and (record := next(rest, None))
        ):
            sample.append(record)
        if are_spaced((r.fields.get(words_key), r.fields.get(tags_key)) for r in sample):
            return (_split(record, words_key, tags_key) for record in chain(sample, rest))
    return chain(sample, rest)


def _split(record: Record, words_key: str, tags_key: str) -> Record:
    fields = record.fields
    words, tags = fields.get(words_key), spaced_tags(fields.get(tags_key))
    words = spaced_words(words) if isinstance(words, str) else words
    record.fields = fields | {words_key: words, tags_key: tags or None}
    return record


def _tags_key(source: Source, fields: dict[str, Any], line: int | None) -> str | None:
    choice = source.options.tag_column
    found = checked_keys(source, line, fields, choice, names.TAGS)
    if choice is None:
        return next((key for key in found if isinstance(fields[key], list)), None)
    return found[0]


def _sentences(
    source: Source, records: Iterable[Record], tag_names: dict[str, Sequence[str]]
) -> Iterator[Found]:
    previous: object = None
    for record in records:
        sentence, record.has_words = Sentence([], [], line=record.line), True
        try:
            sentence = sentence if record.problem else _sentence(source, record, tag_names)
        except LettertagError as error:
            if not source.options.mark_bad:
                raise
            record.problem = str(error)
        if not (sentence.words or source.options.ignore_labels):
            source.note("records skipped, having no words", record.line)
            continue
        id_keys = [] if record.problem else names.find_keys(record.fields, None, names.DOCUMENT_IDS)
        ids = [record.fields[key] for key in id_keys]
        yield sentence, not ids or ids != previous, record
        previous = ids


def _sentence(source: Source, record: Record, tag_names: dict[str, Sequence[str]]) -> Sentence:
    fields, line = record.fields, record.line
    words_key, tags_key = _words_key(source, fields), _tags_key(source, fields, line)
    if words_key is None:
        raise source.error(line, "expected a list of words in `tokens`, or --word-column.")
    record.content_keys = tuple(filter(None, (words_key, tags_key)))
    words, tags = list(map(str, fields[words_key])), []
    if tags_key is not None and not source.options.ignore_labels:
        tags = _named(source, line, fields[tags_key], tag_names.get(tags_key))
        if len(tags) != len(words):
            raise source.error(
                line, f"there are {len(words)} words but {len(tags)} tags. Give one tag a word."
            )
    return Sentence(words, tags, line=line)


def _named(source: Source, line: int | None, tags: Any, known: Sequence[str] | None) -> list[str]:
    if _is_list_of(tags, str):
        return list(tags)
    if not _is_list_of(tags, int):
        raise source.error(line, "expected a list of tags, all strings or all integers. Mend it.")
    names_by_number = dict(zip(count(), source.options.labels or known or ()))
    if unnamed := [tag for tag in tags if tag not in names_by_number]:
        raise source.error(
            line,
            f"the integer tag {unnamed[0]} has no name. "
            "Name all tags in order, as in --labels O,B-PER,I-PER.",
        )
    return [names_by_number[tag] for tag in tags]
