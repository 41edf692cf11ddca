"""How a record's spans are read where no tool has a say."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

from lettertag.formats import names
from lettertag.formats.offsets import Marked
from lettertag.formats.offsets.quotes import places_of
from lettertag.formats.options import OffsetUnit
from lettertag.formats.origins import Record
from lettertag.formats.records.fields import Fields
from lettertag.formats.records.spans import SpanParser, holds_spans, unpacked
from lettertag.formats.source import Source
from lettertag.text.annotation import Author
from lettertag.text.sentence import Sentence
from lettertag.text.spans import Stretch

LabelNames = Mapping[str, Sequence[str]]
"""For each field whose labels are integers, their names."""


class Entry(Struct):
    """A record on its way to being a document."""

    record: Record
    text: str
    words: list[list[str]]
    """Its sentences, if it lists words, which its offsets may count."""
    has_text: bool = True
    """Otherwise the text is only the words, with spaces between them."""
    marks: list[Marked] | None = None
    """None if it is not labelled."""
    unit: OffsetUnit = "code-points"
    unknown: Sequence[Stretch] = ()
    author: Author = "person"
    sentences: list[Sentence] | None = None
    """Words whose places in the text are given, perhaps with tags."""
    is_skipped: bool = False


def checked_keys(
    source: Source, record: Record, fields: Fields, choice: str | int | None, usual: tuple[str, ...]
) -> list[str]:
    """As `names.find_keys`, but a chosen field must be there."""
    found = names.find_keys(fields, choice, usual)
    if choice is not None and not found:
        raise source.error(record.line, names.no_such_column(choice, tuple(fields)))
    return found


def more_keys(source: Source, record: Record, fields: Fields) -> list[str]:
    """The chosen fields after the first, which must be there."""
    keys, options = tuple(fields), source.options
    first = names.find_chosen(keys, options.tag_column or "") or 0
    choices = names.further_choices(keys, first, options.more_tag_columns)
    return [checked_keys(source, record, fields, choice, ())[0] for choice in choices]


@lru_cache(maxsize=256)
def _other_keys(keys: tuple[str, ...]) -> list[str]:
    """Those that may hold a person's spans."""
    content = [*names.find_keys(keys, None, names.TEXTS), "id"]
    return [key for key in keys if key not in content and "pred" not in key.lower()]


class Tool:
    name = "jsonl"
    """Its format's."""
    signs: tuple[str, ...] = ()
    """Only a record with one of these fields, spelt as in `names`, may be the tool's."""
    content_keys: tuple[str, ...] = ()
    """Fields that belong to the labels, beside that of the spans."""

    def __init__(self, source: Source, label_names: LabelNames) -> None:
        self.source, self.options, self._label_names = source, source.options, label_names
        self._keys_with_spans: set[str] = set()

    @staticmethod
    def recognises(fields: Fields) -> bool:
        return True

    def holder(self, fields: Fields) -> Fields:
        """The fields among which the text is."""
        return fields

    def text_keys(self, holder: Fields) -> list[str]:
        """Where the text may be, if it has no usual name."""
        if self.options.ignore_labels or not any(
            holds_spans(value, self.options.span_fields) for value in holder.values()
        ):
            return []
        texts = {k: x for k, x in holder.items() if isinstance(x, str) and unpacked(x) is x}
        return [key for key, text in texts.items() if " " in text or not text.isascii()]

    def check_text(self, entry: Entry) -> None:
        """Raises an error if what stands for the text is none."""

    def read_labels(self, entry: Entry) -> None:
        if (key := self.spans_key(entry)) is not None:
            entry.marks = marks = self.parse(entry, key)
            if marks and all(mark.score is not None or mark.rule for mark in marks):
                entry.author = "model"

    def task(self, fields: Fields) -> str | None:
        """What several records have in common if they label one text, anywhere in the file."""
        return None

    def merge(self, entries: list[Entry]) -> Entry:
        """One entry for all of a task's."""
        raise NotImplementedError

    def choose(self, entries: list[Entry], kept: Entry) -> Entry:
        """For `merge`, where one annotation stands and the others only disagree."""
        own = {mark[:2] for mark in kept.marks or ()}
        for other in entries:
            if {mark[:2] for mark in other.marks or ()} != own:
                self.note_disagreement(kept.record, f"differs from line {other.record.line}")
        return kept

    def note_disagreement(self, record: Record, detail: str) -> None:
        kind = "tasks whose annotations disagree, where one was kept"
        self.source.note(kind, record.line, detail)

    def skip(self, entry: Entry, kind: str) -> None:
        self.source.note(kind, entry.record.line)
        entry.is_skipped = True

    def parse(self, entry: Entry, key: str, spans: Any = None) -> list[Marked]:
        """The spans in a field, or those of them that are given."""
        record, options = entry.record, self.options
        record.content_keys += (key,) * (key not in record.content_keys)
        if not (spans := record.fields[key] if spans is None else spans):
            return []
        known = options.labels or self._label_names.get(key, ())
        parser = SpanParser(entry.text, record.line, options.span_fields, known, entry.words)
        return parser.parse(spans)

    def spans_key(self, entry: Entry) -> str | None:
        """A field with a usual name, or else the only one that is shaped like spans."""
        fields, choice = entry.record.fields, self.options.tag_column
        found = checked_keys(self.source, entry.record, fields, choice, names.SPANS)
        if choice is not None:
            return None if fields[found[0]] in (None, "") else found[0]
        if not (found or _other_keys(tuple(fields))):
            return None
        empty, found = None, [*found, *self._keys_with_spans.intersection(fields)]
        if len(found) > 1:  # DocRED's `labels` are relations, for one.
            found.sort(key=lambda key: not holds_spans(fields[key], self.options.span_fields))
        for key in found:
            if (value := unpacked(fields[key])) in ([], {}):
                empty = empty or key
            elif self._are_spans(entry, key, value):
                return key
        if empty is None and not any(fields[key] is None for key in found):
            return self.learn_key(fields)
        return empty

    def learn_key(self, fields: Fields) -> str | None:
        """The only field that is shaped like spans. It is known from then on, even when empty."""
        stated, keys = self.options.span_fields, _other_keys(tuple(fields))
        shaped = [key for key in keys if holds_spans(fields[key], stated)]
        if shaped and not self._keys_with_spans.issuperset(shaped):
            texts = "\n".join(x for x in fields.values() if isinstance(x, str))
            shaped = [key for key in shaped if self._point_into(texts, fields[key])]
        if len(shaped) != 1:
            return None
        if shaped[0] not in self._keys_with_spans and not names.find_key(shaped, names.SPANS):
            self.source.note("fields taken for the spans", None, repr(shaped[0]))
        self._keys_with_spans.add(shaped[0])
        return shaped[0]

    def _point_into(self, text: str, spans: Any) -> bool:
        """Whether they give any place in the text, if they give anything."""
        marks = SpanParser(text, None, self.options.span_fields).parse(spans)
        return not marks or any(m.fragments or places_of(text, m.quote or "") for m in marks)

    def _are_spans(self, entry: Entry, key: str, value: Any) -> bool:
        """A string or a list of strings gives the whole text's categories. So may a mapping."""
        if isinstance(value, list):
            return isinstance(value[0], list | dict | None)
        if isinstance(value, dict) and key not in self._keys_with_spans:
            if not self._point_into(entry.text, value):
                return False
            self._keys_with_spans.add(key)
        return isinstance(value, dict)
