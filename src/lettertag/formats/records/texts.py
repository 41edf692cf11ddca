"""Records with a text, or its words, and spans that are given by their places or quoted."""

import contextlib
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from lettertag.errors import LettertagError
from lettertag.formats import names
from lettertag.formats.offsets import OffsetReader
from lettertag.formats.offsets.counting import Counting, Example, find_counting
from lettertag.formats.origins import Record
from lettertag.formats.records import words as word_lists
from lettertag.formats.records.fields import Fields
from lettertag.formats.records.tools import TOOLS, tool_of
from lettertag.formats.records.tools.base import Entry, LabelNames, Tool, checked_keys, more_keys
from lettertag.formats.records.unread import UnreadFields
from lettertag.formats.source import BLOCK_BYTES, Source
from lettertag.formats.split_words import TagReader
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence, lay_out

_ENOUGH_SPANS, _MOST_RECORDS_AHEAD = 200, 2000


def _look_ahead(entries: Iterator[tuple[Tool, Entry]]) -> list[tuple[Tool, Entry]]:
    ahead, n_spans, n_chars = [], 0, 0
    for tool, entry in entries:
        ahead.append((tool, entry))
        n_spans, n_chars = n_spans + len(entry.marks or ()), n_chars + len(entry.text)
        if n_spans >= _ENOUGH_SPANS or n_chars > BLOCK_BYTES or len(ahead) == _MOST_RECORDS_AHEAD:
            break
    return ahead


class TextRecords:
    def __init__(self, source: Source, label_names: LabelNames, sample: list[Record]) -> None:
        self._source, self._options = source, source.options
        self._tools = {tool: tool(source, label_names) for tool in (*TOOLS, Tool)}
        self._reader, self._unread = OffsetReader(source), UnreadFields(source)
        self._counting = Counting()
        self._first_keys: set[str] = set()
        self._first_text_key = ""
        # Unusual names can only be told from a record that has spans, and the first may have none.
        tool, last = self._tools[tool_of(sample[-1].fields)], sample[-1]
        if not self._options.ignore_labels and len(sample) > 1:
            if type(tool) is Tool and not names.find_key(last.fields, names.SPANS):
                tool.learn_key(last.fields)
            with contextlib.suppress(LettertagError):
                holder = tool.holder(last.fields)
                self._text_key(tool, last, holder, word_lists.words_key(source, holder))

    def read(self, records: Iterable[Record]) -> Iterator[Document]:
        options, entries = self._options, map(self._entry_or_mark, records)
        ahead = [] if options.ignore_labels else _look_ahead(entries)
        self._find_counting([entry for _, entry in ahead if entry.marks])
        keeps_all = options.keep_unlabelled or options.ignore_labels
        tasks: dict[tuple[Tool, str, str], list[Entry]] = {}
        for tool, entry in chain(ahead, entries):
            if entry.is_skipped and not keeps_all:
                continue
            if (
                keeps_all
                or entry.record.problem
                or (task := tool.task(entry.record.fields)) is None
            ):
                yield self._document(entry)
            else:
                tasks.setdefault((tool, task, entry.text), []).append(entry)
        for (tool, *_), answers in tasks.items():
            yield self._document(tool.merge(answers))
        self._reader.finish()

    def _find_counting(self, entries: list[Entry]) -> None:
        if not entries:
            return
        examples = [
            Example(e.marks or (), e.unit, e.text if e.has_text else None, [*chain(*e.words)])
            for e in entries
        ]
        is_like_gliner = bool({"ner", "tokenized_text"} & {*entries[0].record.content_keys})
        self._counting = found = find_counting(
            examples, self._options, words_include_end=is_like_gliner
        )
        self._reader.includes_end = found.includes_end
        if found.is_guess or (found.includes_end and not (found.in_words or self._options.ends)):
            how, other = ("in", "ex") if found.includes_end else ("ex", "in")
            kind = f"files whose spans are taken to {how}clude their end"
            self._source.note(kind, None, f"--ends {other}clusive changes that")

    def _entry_or_mark(self, record: Record) -> tuple[Tool, Entry]:
        tool = self._tools[tool_of(record.fields)]
        try:
            if not record.problem:
                return tool, self._entry(tool, record)
        except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
            problem = f"this is no record of {tool.name} ({error}). Mend it."
            record.problem = self._source.bad_item(record.line, problem)
        except LettertagError as error:
            if not self._options.mark_bad:
                raise
            record.problem = str(error)
        return tool, Entry(record, "", [])

    def _entry(self, tool: Tool, record: Record) -> Entry:
        holder, is_to_tag = tool.holder(record.fields), self._options.ignore_labels
        has_lists = list in map(type, holder.values())
        words_key = word_lists.words_key(self._source, holder) if has_lists else None
        key = self._text_key(tool, record, holder, words_key)
        text, record.content_keys = holder.get(key), (key,)
        has_words = key == words_key or (words_key and not is_to_tag)
        words = word_lists.sentences_in(holder[words_key]) if words_key and has_words else []
        if key == words_key:
            text = " ".join(chain.from_iterable(words))
        elif text is None or text != text:  # pandas puts NaN in an empty cell.
            text = ""
        elif not isinstance(text, str):
            found = f"{type(text).__name__} {str(text)[:40]!r}"
            problem = f"expected text in {key!r}, found the {found}. Mend it."
            raise self._source.error(record.line, problem)
        self._reader.check_length(text, record.line)
        entry = Entry(record, text, words, has_text=key != words_key)
        tool.check_text(entry)
        if not is_to_tag:
            tool.read_labels(entry)
            if self._options.more_tag_columns and not entry.is_skipped:
                for more in more_keys(self._source, record, record.fields):
                    if record.fields[more] not in (None, ""):
                        entry.marks = [*(entry.marks or ()), *tool.parse(entry, more)]
        record.content_keys += tool.content_keys
        if not (is_to_tag or entry.is_skipped):
            is_labelled = entry.marks is not None or bool(entry.sentences)
            self._unread.note(record, text, is_labelled=is_labelled, has_spans=bool(entry.marks))
        return entry

    def _text_key(self, tool: Tool, record: Record, holder: Fields, words_key: str | None) -> str:
        choice = self._options.content_column
        if choice is None and isinstance(holder.get("text"), str) and self._first_keys:
            return "text"
        # Some programs leave out a field that is null.
        if self._first_keys > holder.keys() and self._first_text_key not in holder:
            return self._first_text_key
        found = checked_keys(self._source, record, holder, choice, names.TEXTS)
        filled = [key for key in found if isinstance(holder[key], str)]
        found = filled or ([words_key] if words_key else found)
        if not found and self._first_text_key in holder:
            return self._first_text_key
        if not found and len(found := tool.text_keys(holder)) == 1 and type(tool) is Tool:
            self._source.note("fields taken for the text", None, repr(found[0]))
        elif len(found) != 1 and not names.find_keys(found, choice, names.TEXTS):
            raise self._source.error(
                record.line,
                f"found no text among the fields {list(holder)[:20]}. "
                "Call it `text`, or name its field with --text-column.",
            )
        if not self._first_keys:
            self._first_keys, self._first_text_key = set(holder), found[0]
        return found[0]

    def _document(self, entry: Entry) -> Document:
        text, sentences, line = entry.text, entry.sentences, entry.record.line
        in_words = self._counting.in_words
        if entry.words and (in_words or not entry.has_text):
            sentences = [Sentence(words, [], line=line) for words in entry.words if words]
            text = lay_out(sentences)
        if entry.marks is not None:
            document = self._reader.document(
                text,
                entry.marks,
                line,
                "words" if in_words else entry.unit,
                sentences=sentences,
                unknown=entry.unknown,
                author=entry.author,
            )
        else:
            annotation = None
            if tags := [tag for sentence in sentences or () for tag in sentence.tags]:
                reader = TagReader(self._source, tags, False)
                annotation = reader.annotation(sentences or [], "person")
            name = self._source.name
            document = Document(text, sentences, annotation=annotation, file=name, line=line)
        document.source = [entry.record]
        return document
