"""Our own JSON Lines, where it has more than a text and its spans. `fields` has what is written."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Annotated

import msgspec
from msgspec import Meta

from lettertag.formats.names import BESIDE_SPANS
from lettertag.formats.options import WriteOptions
from lettertag.formats.records.fields import Fields, json_lines, label_fields, merged, other_fields
from lettertag.formats.records.tools.base import Entry, Tool
from lettertag.formats.text_columns import parts_of
from lettertag.text.document import Document
from lettertag.text.plain_data import as_dict
from lettertag.text.sentence import Sentence
from lettertag.text.spans import Stretch
from lettertag.text.tag_kinds import find_kind

_REJECTED = "rejected_spans"


class _Words(msgspec.Struct):
    words: list[str]
    offsets: Annotated[list[tuple[int, int]], Meta(min_length=1)]
    tags: list[str] = []


def _has_words(fields: Fields) -> bool:
    listed = fields.get("sentences")
    first = listed[0] if isinstance(listed, list) and listed else None
    return isinstance(first, dict) and "offsets" in first


class Own(Tool):
    signs = ("sentences", "nestedspans", "setaside", "unknown")
    content_keys = ("sentences", *BESIDE_SPANS, "unknown", _REJECTED)

    @staticmethod
    def recognises(fields: Fields) -> bool:
        lists = (isinstance(fields.get(key), list) for key in (*BESIDE_SPANS, "unknown"))
        return _has_words(fields) or ("spans" in fields and any(lists))

    def check_text(self, entry: Entry) -> None:
        if not _has_words(entry.record.fields):
            return
        text, given = entry.text, msgspec.convert(entry.record.fields["sentences"], list[_Words])
        edges = [0, *chain(*(pair for s in given for pair in s.offsets)), len(text)]
        if edges != sorted(edges) or any(
            s.words != [text[a:b] for a, b in s.offsets] or len(s.tags) not in (0, len(s.words))
            for s in given
        ):
            problem = "`sentences` does not fit the text. Mend or remove it."
            raise self.source.error(entry.record.line, problem)
        tagged = not self.options.ignore_labels
        entry.words, entry.sentences = (
            [],
            [Sentence(s.words, s.tags if tagged else [], [a for a, _ in s.offsets]) for s in given],
        )

    def read_labels(self, entry: Entry) -> None:
        super().read_labels(entry)
        fields = entry.record.fields
        if entry.marks is not None and "spans" in entry.record.content_keys:
            for key in filter(fields.get, BESIDE_SPANS):
                entry.marks += self.parse(entry, key)
            if fields.get(_REJECTED):
                entry.marks += [m._replace(is_rejected=True) for m in self.parse(entry, _REJECTED)]
            entry.unknown = msgspec.convert(fields.get("unknown") or [], list[Stretch])
        # Span tags only repeat `spans` where that is given, even if it has been emptied.
        tags = (tag for sentence in entry.sentences or () for tag in sentence.tags)
        if not entry.marks and find_kind(Counter(tags)) == "plain":
            entry.marks = None


def _as_record(document: Document, options: WriteOptions) -> Iterator[Fields]:
    has_parts = options.names_columns and parts_of(document)
    ours = label_fields(document) if has_parts else as_dict(document)
    yield merged(other_fields(document, options), ours)


def write_jsonl(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
    return json_lines(documents, options, _as_record)
