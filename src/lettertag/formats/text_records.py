"""Records with a raw text and offsets: doccano, Label Studio, Prodigy and our own JSON Lines."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from lettertag.formats import names
from lettertag.formats.offsets import Marked, OffsetReader
from lettertag.formats.options import OffsetUnit
from lettertag.formats.origins import Record
from lettertag.formats.source import Source
from lettertag.text.document import Document, Sentence
from lettertag.text.schemes import are_span_tags

_DISAGREEMENT = "tasks whose annotations disagree, where one was kept"
_SPAN_SHAPES = 'Each span is [start, end, label] or {"start": ..., "end": ..., "label": ...}.'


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


class _Result(msgspec.Struct):
    type: str = "labels"
    to_name: str = ""
    value: dict[str, Any] = {}


class _Submission(msgspec.Struct):
    """One of a Label Studio task's annotations or predictions."""

    result: list[_Result] = []
    was_cancelled: bool | None = False
    ground_truth: bool | None = False
    updated_at: str | None = None


class _Words(msgspec.Struct):
    words: list[str]
    offsets: Annotated[list[tuple[int, int]], Meta(min_length=1)]
    tags: list[str] = []


def is_label_studio_task(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("data"), dict) and "text" not in fields


class TextRecords:
    def __init__(self, source: Source) -> None:
        self._source, self._options = source, source.options
        self._reader = OffsetReader(source)
        self._keeps_all = self._options.keep_unlabelled or self._options.ignore_labels

    def read(self, records: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[Document]:
        # Prodigy has a record for each annotator of a task, anywhere in the file.
        tasks: dict[tuple[str, str], Document] = {}
        for line, fields in records:
            try:
                document = self._document(line, fields)
            except (msgspec.ValidationError, UnicodeError) as error:
                raise self._source.error(line, f"{error}. {_SPAN_SHAPES}") from error
            if document is None:
                continue
            if self._keeps_all or not ("_input_hash" in fields and "answer" in fields):
                yield document
                continue
            key = str(fields["_input_hash"]), document.text
            if key in tasks and tasks[key].spans != document.spans:
                self._source.note(_DISAGREEMENT, line, f"differs from line {tasks[key].line}")
            tasks[key] = document
        yield from tasks.values()
        self._reader.filter.note_unused()

    def _document(self, line: int, fields: dict[str, Any]) -> Document | None:
        is_task = is_label_studio_task(fields)
        holder = fields["data"] if is_task else fields
        text_key = self._text_key(holder, line, any_name=is_task)
        text, spans_key = holder[text_key] or "", self._spans_key(fields, line)
        sentences = self._own_sentences(line, text, fields)
        keys: tuple[str, ...] = (text_key, spans_key or "", "sentences", "set_aside")
        if "answer" in fields:
            keys += ("tokens",)
        marks: list[Marked] | None = None
        unit: OffsetUnit = "code-points"
        answer = str(fields.get("answer", "accept")).lower()
        if self._options.ignore_labels:
            pass
        elif is_task:
            marks, keys = self._task_marks(line, fields), ("data", "annotations", "completions")
            if marks is None and not self._keeps_all:
                return None
        elif answer in ("reject", "ignore"):
            self._source.note("tasks rejected or ignored by their annotator", line)
            if not self._keeps_all:
                return None
        elif spans_key is not None:
            spans = fields[spans_key]
            marks = self._marks(line, spans) + self._marks(line, fields.get("set_aside", []))
            if spans_key != "spans" and self._options.format in (None, "doccano"):
                unit = "utf-16"
        elif "answer" in fields:
            marks = []
        if sentences and not marks and any(sentence.tags for sentence in sentences):
            document = Document(text, sentences, file=self._source.name, line=line)
        elif marks is not None:
            document = self._reader.document(text, marks, line, unit, sentences=sentences)
        elif sentences is not None:
            document = Document(text, sentences, file=self._source.name, line=line)
        else:
            document = self._reader.unlabelled(text, line)
        document.source = [Record(fields, keys)]
        return document

    def _text_key(self, holder: dict[str, Any], line: int, *, any_name: bool) -> str:
        keys, choice = tuple(holder), self._options.word_column
        if choice is not None:
            if (place := names.find_chosen(keys, choice)) is None:
                raise self._source.error(line, names.no_such_column(choice, keys))
            found = [keys[place]]
        else:  # Older doccano exports call the text `data`.
            found = [keys[place] for place in names.find(keys, (*names.TEXTS, "data"))]
            texts = [key for key in keys if isinstance(holder[key], str)]
            found += texts if any_name and len(texts) == 1 else []
        for key in found:
            if isinstance(holder[key], str | None):
                return key
        raise self._source.error(
            line,
            f"found no text among the fields {list(keys)[:20]}. "
            "Call it `text`, or name its field with --word-column.",
        )

    def _spans_key(self, fields: dict[str, Any], line: int) -> str | None:
        keys, choice = tuple(fields), self._options.tag_column
        if choice is None:
            found = (keys[place] for place in names.find(keys, names.SPANS))
            # A list of strings gives the whole text's categories, not spans.
            lists = (key for key in found if isinstance(fields[key], list))
            return next((key for key in lists if not isinstance([*fields[key], 0][0], str)), None)
        if (place := names.find_chosen(keys, choice)) is None:
            raise self._source.error(line, names.no_such_column(choice, keys))
        return keys[place]

    def _marks(self, line: int, spans: Any) -> list[Marked]:
        marks = []
        for span in msgspec.convert(spans, list[_Span | tuple[int, int, str]], strict=False):
            if isinstance(span, tuple):
                span = _Span(start=span[0], end=span[1], label=span[2])
            start = span.start_offset if span.start is None else span.start
            end = span.end_offset if span.end is None else span.end
            label = span.type if span.label is None else str(span.label)
            labels = span.labels if label is None else [label]
            if start is None or end is None or not labels:
                raise self._source.error(line, f"a span lacks its place or label. {_SPAN_SHAPES}")
            fragments = tuple(span.fragments) or ((start, end),)
            marks += [
                Marked(fragments, name.strip(), line, span.text, span.score) for name in labels
            ]
        return marks

    def _task_marks(self, line: int, fields: dict[str, Any]) -> list[Marked] | None:
        """The annotation marked as ground truth, or else the one changed last."""
        given = fields.get(
            str(self._options.tag_column or "annotations"), fields.get("completions")
        )
        submissions = msgspec.convert(given or [], list[_Submission], strict=False)
        answers = []
        for submission in sorted(
            submissions, key=lambda s: (bool(s.ground_truth), s.updated_at or "")
        ):
            results = [result for result in submission.result if "start" in result.value]
            if len({result.to_name for result in results}) > 1 or any(
                result.type not in ("labels", "textarea", "choices") for result in results
            ):
                raise self._source.error(
                    line,
                    "this task labels several texts, or HTML. Export one with <Labels> on <Text>.",
                )
            if not submission.was_cancelled:
                answers.append(self._marks(line, [r.value for r in results if r.type == "labels"]))
        if not answers:
            self._source.note("tasks that nobody has labelled", line)
            return None
        spelt = [{(mark.fragments, mark.label) for mark in marks} for marks in answers]
        if disputed := sorted(set.union(*spelt) - set.intersection(*spelt)):
            places = ", ".join(
                f"{label} at {start}-{end}" for ((start, end), *_), label in disputed
            )
            self._source.note(_DISAGREEMENT, line, f"task {fields.get('id', '')}: {places}")
        return answers[-1]

    def _own_sentences(self, line: int, text: str, fields: dict[str, Any]) -> list[Sentence] | None:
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
        relabel = self._reader.filter
        if relabel.is_active and not are_span_tags(tag for s in given for tag in s.tags):
            for sentence in given:
                sentence.tags = [relabel(tag) or "O" for tag in sentence.tags]
        return [
            Sentence(s.words, s.tags if tagged else [], [a for a, _ in s.offsets]) for s in given
        ]
