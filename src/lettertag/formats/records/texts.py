"""Records with a raw text and offsets: doccano, Label Studio, Prodigy and our own JSON Lines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from lettertag.errors import LettertagError
from lettertag.formats import names
from lettertag.formats.offsets import Marked, OffsetReader
from lettertag.formats.options import OffsetUnit
from lettertag.formats.origins import Record
from lettertag.formats.records.label_studio import DISAGREEMENT, is_label_studio_task, task_marks
from lettertag.formats.records.spans import SPAN_SHAPES, parse_spans, usual_unit
from lettertag.formats.source import Source
from lettertag.formats.split_words import TagReader
from lettertag.text.annotation import Author
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence
from lettertag.text.spans import Stretch
from lettertag.text.tag_kinds import find_kind

_TASK_KEYS = ("data", "annotations", "completions")
_TEXT_KEYS = (*names.TEXTS, "data")  # Older doccano exports use the last.


class _Words(msgspec.Struct):
    words: list[str]
    offsets: Annotated[list[tuple[int, int]], Meta(min_length=1)]
    tags: list[str] = []


def _author(fields: dict[str, Any], marks: list[Marked]) -> Author:
    """Spans with scores are a model's, unless someone has accepted them in a tool."""
    is_reviewed = "answer" in fields or "annotation_id" in fields or is_label_studio_task(fields)
    is_scored = bool(marks) and all(mark.score is not None for mark in marks)
    return "model" if is_scored and not is_reviewed else "person"


def _is_missing(value: Any) -> bool:
    """Null, or the NaN that pandas puts in an empty cell."""
    return value is None or value != value


def _task_of(fields: dict[str, Any]) -> str | None:
    """For a submitted annotation from Prodigy, or in Label Studio's JSON-MIN or CSV."""
    if "answer" in fields and "_input_hash" in fields:
        return str(fields["_input_hash"])
    return str(fields["id"]) if fields.get("annotation_id") and "id" in fields else None


def checked_keys(
    source: Source,
    line: int | None,
    fields: Iterable[str],
    choice: str | int | None,
    usual: tuple[str, ...],
) -> list[str]:
    """As `names.find_keys`, but a chosen field must be there."""
    found = names.find_keys(fields, choice, usual)
    if choice is not None and not found:
        raise source.error(line, names.no_such_column(choice, tuple(fields)))
    return found


class TextRecords:
    def __init__(self, source: Source) -> None:
        self._source, self._options = source, source.options
        self._reader = OffsetReader(source)
        self._keeps_all = self._options.keep_unlabelled or self._options.ignore_labels
        self._first_keys: set[str] = set()
        self._first_text_key = ""

    def read(self, records: Iterable[Record]) -> Iterator[Document]:
        # Some exports have a record for each annotator of a task, anywhere in the file.
        tasks: dict[tuple[str, str], Document] = {}
        for record in records:
            line, fields = record.line, record.fields
            document = self._document_or_mark(record)
            if document is None:
                continue
            task = _task_of(fields)
            if self._keeps_all or task is None:
                yield document
                continue
            key = task, document.text
            if key in tasks and tasks[key].all_spans != document.all_spans:
                self._source.note(DISAGREEMENT, line, f"differs from line {tasks[key].line}")
            tasks[key] = document
        yield from tasks.values()
        self._reader.finish()

    def _document_or_mark(self, record: Record) -> Document | None:
        try:
            if not record.problem:
                return self._document(record)
        except (msgspec.ValidationError, UnicodeError) as error:
            record.problem = self._source.bad_item(record.line, f"{error}. {SPAN_SHAPES}")
        except LettertagError as error:
            if not self._options.mark_bad:
                raise
            record.problem = str(error)
        return Document("", file=self._source.name, line=record.line, source=[record])

    def _document(self, record: Record) -> Document | None:
        """None for a task that is skipped."""
        line, fields = record.line, record.fields
        source, is_task = self._source, is_label_studio_task(fields)
        holder = fields["data"] if is_task else fields
        text_key = self._text_key(holder, line, any_name=is_task)
        text = holder.get(text_key)
        if not isinstance(text, str) and not _is_missing(text):
            record.content_keys = (text_key,)
            found = f"{type(text).__name__} {str(text)[:40]!r}"
            raise source.error(line, f"expected text in {text_key!r}, found the {found}. Mend it.")
        spans_key = None if is_task else self._spans_key(fields, line)
        marks: list[Marked] | None = None
        unit: OffsetUnit = "code-points"
        if not self._options.ignore_labels:
            is_rejected = str(fields.get("answer")).lower() in ("reject", "ignore")
            if is_task:
                marks = task_marks(source, line, fields)
            elif is_rejected:
                source.note("tasks rejected or ignored by their annotator", line)
            elif spans_key is not None:
                marks = parse_spans(source, line, fields[spans_key])
                for key in ("nested_spans", "set_aside") * (spans_key == "spans"):
                    marks += parse_spans(source, line, fields.get(key) or [])
                unit = usual_unit(spans_key, fields[spans_key])
            elif "answer" in fields or _task_of(fields):
                marks = []
            if marks is None and (is_task or is_rejected) and not self._keeps_all:
                return None
        document = self._build(line, text if isinstance(text, str) else "", fields, marks, unit)
        keys = (
            text_key,
            spans_key or "",
            *("sentences", "nested_spans", "set_aside", "unknown"),
            *["tokens"] * ("answer" in fields),
        )
        record.content_keys = (text_key, *_TASK_KEYS) if is_task else keys
        document.source = [record]
        return document

    def _build(
        self,
        line: int | None,
        text: str,
        fields: dict[str, Any],
        marks: list[Marked] | None,
        unit: OffsetUnit,
    ) -> Document:
        sentences = self._own_sentences(line, text, fields)
        tags = [tag for sentence in sentences or () for tag in sentence.tags]
        # Span tags only repeat `spans` where that is given, even if it has been emptied.
        if sentences and (marks is None or (not marks and find_kind(Counter(tags)) == "plain")):
            annotation = TagReader(self._source, tags, False).annotation(sentences, "person")
            return Document(
                text, sentences, annotation=annotation, file=self._source.name, line=line
            )
        if marks is None:
            return self._reader.unlabelled(text, line)
        is_ours = "spans" in fields and isinstance(fields.get("unknown"), list)
        unknown = msgspec.convert(fields["unknown"], list[Stretch]) if is_ours else []
        author: Author = _author(fields, marks)
        if "annotations" in fields and self._options.tag_column == "predictions":
            author = "model"
        return self._reader.document(
            text, marks, line, unit, sentences=sentences, unknown=sorted(unknown), author=author
        )

    def _text_key(self, holder: dict[str, Any], line: int | None, *, any_name: bool) -> str:
        choice = self._options.content_column
        # Some programs leave out a field that is null.
        if self._first_keys > holder.keys() and self._first_text_key not in holder:
            return self._first_text_key
        found = checked_keys(self._source, line, holder, choice, _TEXT_KEYS)
        if any_name and choice is None:
            texts = [key for key, value in holder.items() if isinstance(value, str)]
            found += texts if len(texts) == 1 else []
        filled = [key for key in found if isinstance(holder[key], str)]
        for key in filled or [key for key in found if key != "data" or holder[key] is None]:
            if not self._first_keys:
                self._first_keys, self._first_text_key = set(holder), key
            return key
        raise self._source.error(
            line,
            f"found no text among the fields {list(holder)[:20]}. "
            "Call it `text`, or name its field with --text-column.",
        )

    def _spans_key(self, fields: dict[str, Any], line: int | None) -> str | None:
        found = checked_keys(self._source, line, fields, self._options.tag_column, names.SPANS)
        if self._options.tag_column is not None:
            return found[0]
        # A list of strings gives the whole text's categories, not spans.
        lists = (key for key in found if isinstance(fields[key], list))
        return next((key for key in lists if not isinstance([*fields[key], 0][0], str)), None)

    def _own_sentences(
        self, line: int | None, text: str, fields: dict[str, Any]
    ) -> list[Sentence] | None:
        """The words that our own JSON Lines lists beside the text."""
        listed = fields.get("sentences")
        if not (isinstance(listed, list) and listed and isinstance(listed[0], dict)):
            return None
        if "offsets" not in listed[0]:
            return None
        self._reader.check_length(text, line)
        given = msgspec.convert(listed, list[_Words])
        edges = [0, *(edge for s in given for pair in s.offsets for edge in pair), len(text)]
        if any(a > b for a, b in pairwise(edges)) or any(
            s.words != [text[a:b] for a, b in s.offsets] or len(s.tags) not in (0, len(s.words))
            for s in given
        ):
            raise self._source.error(line, "`sentences` does not fit the text. Mend or remove it.")
        tagged = not self._options.ignore_labels
        return [
            Sentence(s.words, s.tags if tagged else [], [a for a, _ in s.offsets]) for s in given
        ]
