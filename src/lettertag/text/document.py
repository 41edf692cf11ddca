"""The one type that readers, the tagger, scorers and writers all exchange."""

import json
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain
from typing import Any

from lettertag.errors import LettertagError
from lettertag.text import schemes, tag_kinds
from lettertag.text.annotation import Annotation, TextSpans, WordTags
from lettertag.text.plain_data import as_dict
from lettertag.text.sentence import Sentence, lay_out, spans_in, unknown_in, with_tags
from lettertag.text.spans import Mark, SetAside, Span, Stretch, in_reading_order, without
from lettertag.text.tag_kinds import Kind

Split = Callable[[str, str | None], list[Sentence]]
"""Finds the words and sentences of a text, given also the name of its file."""


@cache
def _default_split() -> Split:
    from lettertag.text.tokenizer import Tokenizer  # Slow to import, and often not needed.

    return Tokenizer().split


class _SpanList(list[Span]):
    """Notices changes, so that the document's annotation can follow them."""

    __slots__ = ("is_changed", "taken_from")
    is_changed: bool
    taken_from: Annotation | None


def _noticing(change: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: _SpanList, *arguments: Any, **options: Any) -> Any:
        self.is_changed = True
        return change(self, *arguments, **options)

    return method


for _name in "append extend insert remove pop clear __setitem__ __delitem__ __iadd__".split():
    setattr(_SpanList, _name, _noticing(getattr(list, _name)))


class Document:
    """A text with its words and labels. It is the unit of context when tagging.

    Offsets count code points. Two documents are equal if their text, sentences and spans are,
    wherever they came from. In Jupyter, a document shows highlighted.

    Args:
        text: The text, which is never changed.
        sentences: The words that came with the data, placed in `text`. Without any, the text is
            raw, and a tagger splits it. `from_words` makes them from lists of words.
        spans: The labels of the text, which may be nested. An empty list says that it has no spans,
            and None that it is not labelled.
        annotation: The `annotation` of another document with the same text, in place of `spans`.
        file: The name of the file that the text came from, for use in messages.
        line: The line of that file at which the text starts.
        source: What lettertag's writers need to give a file's other columns, comments and fields
            back. Only its readers set this.
    """

    __slots__ = (
        *("text", "presplit", "file", "line", "source"),
        *("_words", "_annotation", "_spans", "_sentences"),
    )
    text: str
    """The text, exactly as it was given."""
    file: str | None
    """The name of the file that it was read from, if any."""
    line: int | None
    """The line of that file at which it starts, counting from 1."""

    def __init__(
        self,
        text: str,
        sentences: list[Sentence] | None = None,
        spans: Iterable[Span] | None = None,
        *,
        annotation: Annotation | None = None,
        file: str | None = None,
        line: int | None = None,
        source: Any = None,
    ) -> None:
        self.text, self.file, self.line, self.source = text, file, line, source
        self.presplit = bool(sentences)
        self._words: list[Sentence] | Split | None = sentences or None
        self._annotation = annotation
        self._spans: _SpanList | None = None
        self._sentences: list[Sentence] | None = None
        if spans is not None:
            self.spans = list(spans)
        elif annotation is None and sentences and any(s.tags for s in sentences):
            self._annotation = _word_tags(sentences, [s.tags for s in sentences], None)

    @classmethod
    def from_words(
        cls,
        words: Iterable[Sequence[str]],
        tags: Iterable[Sequence[str]] | None = None,
        kind: Kind | None = None,
    ) -> Document:
        """Make a document from sentences that are split into words already.

        Its text is the words joined by spaces, with each sentence on a line of its own.

        Args:
            words: A list of words for each sentence.
            tags: A list of tags for each sentence, with one tag a word. Span tags may be in any
                scheme. Without tags, the document is not labelled.
            kind: Whether the tags spell `spans`, or are `plain` ones such as parts of speech. By
                default this is found from the tags.
        """
        sentences = [Sentence(list(sentence), []) for sentence in words]
        annotation = None if tags is None else _word_tags(sentences, list(map(list, tags)), kind)
        return cls(lay_out(sentences), sentences, annotation=annotation)

    def with_annotation(
        self, annotation: Annotation | None, split: Split | None = None
    ) -> Document:
        """The same text from the same place, with other labels.

        Args:
            split: Finds the words of raw text from now on, when they are asked for.
        """
        new = Document.__new__(Document)
        new.text, new.file, new.line, new.source = self.text, self.file, self.line, self.source
        new.presplit, new._annotation, new._spans, new._sentences = (
            self.presplit,
            annotation,
            None,
            None,
        )
        new._words = self._words if self.presplit else split or self._words
        return new

    @property
    def has_words(self) -> bool:
        """Whether its words are settled: they came with the data, or a tagger found them."""
        return self._words is not None

    @property
    def words(self) -> list[Sentence]:
        """The sentences as they are before any label has a say in where words end."""
        if self._words is None:
            return _default_split()(self.text, self.file)
        if not isinstance(self._words, list):
            self._words = self._words(self.text, self.file)
        return self._words

    @property
    def annotation(self) -> Annotation | None:
        """The one home of its labels, or None if it is not labelled.

        `spans`, `all_spans` and the tags of `sentences` are derived from it when they are first
        asked for.
        """
        if (spans := self._spans) is not None and spans.is_changed:
            spans.is_changed, self._sentences, self._annotation = False, None, spans.taken_from
            if spans != self._outer_spans():
                self._annotation = self._annotation_with(spans)
        return self._annotation

    @property
    def kind(self) -> Kind | None:
        """Whether its labels are `spans` or `plain` tags. It is None if there are no labels."""
        return annotation.kind if (annotation := self.annotation) else None

    @property
    def is_labelled(self) -> bool:
        """Whether it is labelled. It is even if every tag is O, which says that it has no spans."""
        return self.annotation is not None

    @property
    def spans(self) -> list[Span]:
        """The outermost spans, in reading order and never overlapping. Plain tags give none.

        Changing or replacing this list changes the document's labels. A span that is removed
        takes those inside it along.
        """
        if self._spans is None:
            spans = _SpanList(self._outer_spans())
            spans.is_changed, spans.taken_from, self._spans = False, self._annotation, spans
        return self._spans

    @spans.setter
    def spans(self, spans: Iterable[Span]) -> None:
        self._annotation = self.annotation
        self._annotation, self._spans, self._sentences = self._annotation_with(spans), None, None

    @property
    def all_spans(self) -> list[Span]:
        """All its spans, nested ones included. Each comes after the span that holds it."""
        if isinstance(annotation := self.annotation, TextSpans):
            return in_reading_order([*annotation.outer, *annotation.nested])
        return in_reading_order(self.spans)

    @property
    def set_aside(self) -> list[SetAside]:
        """The labels that cross another span, are discontinuous, or cover no word."""
        annotation = self.annotation
        return list(annotation.set_aside) if isinstance(annotation, TextSpans) else []

    @property
    def rejected(self) -> Sequence[Span]:
        """The spans that someone said are wrong. Their words may still be in other spans."""
        return annotation.rejected if isinstance(annotation := self.annotation, TextSpans) else ()

    @property
    def marks(self) -> list[Mark]:
        """All the spans, and then what was set aside."""
        return [*map(Mark.of, self.all_spans), *map(Mark.of, self.set_aside)]

    @property
    def unknown(self) -> list[Stretch]:
        """The start and end of each stretch of the text that nobody has labelled, in order."""
        annotation = self.annotation
        if isinstance(annotation, WordTags):
            mark = schemes.UNKNOWN if annotation.kind == "spans" else None
            return unknown_in(self.words, annotation.tags, mark)
        if isinstance(annotation, TextSpans):
            return without(annotation.unknown, annotation.outer)
        return [(0, len(self.text))]

    @property
    def sentences(self) -> list[Sentence]:
        """Its sentences, with their words and tags. Raw text is split when they are asked for."""
        annotation = self._annotation if self._spans is None else self.annotation
        if self._sentences is None:
            words = self._words if isinstance(self._words, list) else self.words
            if isinstance(annotation, WordTags) and words and words[0].tags is annotation.tags[0]:
                sentences = words  # Plain tags that came with these words, and need no respelling.
            elif isinstance(annotation, WordTags):
                sentences, is_plain = [], annotation.kind == "plain"
                for s, tags in zip(words, annotation.tags):  # noqa: B905  Being strict is slow.
                    if is_plain:
                        sentences.append(Sentence(s.words, tags, s.place, s.line, None, s.respelt))
                    else:
                        bio = schemes.as_bio(tags)
                        sentences.append(Sentence(s.words, bio, s.place, s.line, tags, s.respelt))
            elif isinstance(annotation, TextSpans):
                sentences = with_tags(
                    self.text, words, annotation.outer, annotation.nested, self.unknown
                )
            else:
                sentences = [sentence.untagged() for sentence in words]
            self._sentences = sentences
        return self._sentences

    @property
    def labelled_sentences(self) -> list[Sentence]:
        """Those in which every word's label is known."""
        mark = schemes.UNKNOWN if self.kind == "spans" else None
        return [s for s in self.sentences if s.tags and mark not in s.tags]

    def to_dict(self) -> dict[str, Any]:
        """Give the document as plain dictionaries and lists, as `lettertag tag` writes it."""
        return as_dict(self)

    def to_json(self) -> str:
        """Give the result of `to_dict` as one line of JSON."""
        return json.dumps(self.to_dict())

    def line_at(self, offset: int) -> int | None:
        """The line of the file that holds the sentence around a text offset."""
        sentences = self.words if self.presplit else []
        after = bisect_right(sentences, offset, key=lambda s: s.starts[0] if s.words else 0)
        return (sentences[after - 1].line if after else None) or self.line

    def _outer_spans(self) -> list[Span]:
        annotation = self._annotation
        if annotation is None or annotation.kind == "plain":
            return []
        if isinstance(annotation, WordTags):
            return list(spans_in(self.text, self.words, annotation.tags))
        return annotation.outer if isinstance(annotation, TextSpans) else []

    def _annotation_with(self, spans: Iterable[Span]) -> TextSpans:
        """The annotation with other outermost spans."""
        outer, old = in_reading_order(spans), self._annotation
        for span in outer:
            if not 0 <= span.start <= span.end <= len(self.text):
                raise LettertagError(f"{span} does not fit a text of {len(self.text)} characters.")

        extents = {(span.start, span.end) for span in outer}
        holders = [span for span in self._outer_spans() if (span.start, span.end) in extents]

        def is_held(start: int, end: int) -> bool:
            before = bisect_right(holders, end - 1, key=lambda span: span.start)
            return before > 0 and start < holders[before - 1].end

        inner: list[Span | SetAside] = (
            [*old.nested, *old.set_aside] if isinstance(old, TextSpans) else []
        )
        kept = (m for m in map(Mark.of, inner) if any(is_held(*part) for part in m.fragments))
        marks = [*map(Mark.of, outer), *kept]
        if old is None:
            return TextSpans.of(self.text, marks)
        rejected = old.rejected if isinstance(old, TextSpans) else ()
        return TextSpans.of(self.text, marks, self.unknown, old, rejected)

    def __reduce__(self) -> tuple[Any, ...]:
        """With its words, rather than the tokenizer that would find them."""
        own = {"_words": self.words if self.has_words else None, "_annotation": self.annotation}
        kept = {name: getattr(self, name) for name in ("presplit", "file", "line", "source")}
        return Document, (self.text,), (None, own | kept)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Document) and (
            (self.text, self.all_spans, self.sentences)
            == (other.text, other.all_spans, other.sentences)
        )

    def __repr__(self) -> str:
        return f"Document(text={self.text!r}, spans={self.spans})"

    def _repr_html_(self) -> str:
        """How Jupyter shows it."""
        from lettertag.text.highlighting import as_html

        return f'<div style="line-height:2">{as_html(self)}</div>'


def _word_tags(sentences: list[Sentence], tags: list[list[str]], kind: Kind | None) -> WordTags:
    if len(tags) != len(sentences) or any(
        own and len(own) != len(s.words) for s, own in zip(sentences, tags, strict=True)
    ):
        raise LettertagError("Give one list of tags a sentence, and one tag a word.")
    counts = Counter(chain.from_iterable(tags))
    if (kind or tag_kinds.find_kind(counts)) == "plain":
        return WordTags(tags, kind="plain")
    spellings, add_prefix = {}, kind is not None or not tag_kinds.has_prefixes(counts)
    for tag in counts:
        if (spelt := tag_kinds.as_span_tag(tag, add_prefix=add_prefix)) is None:
            remedies = {"as_spans": 'pass kind="spans"', "as_plain": 'pass kind="plain"'}
            raise LettertagError(tag_kinds.stray_tag(tag, rename="write O", **remedies))
        spellings[tag] = spelt
    return WordTags([[spellings[tag] for tag in own] for own in tags])


def kind_of(documents: Iterable[Document]) -> Kind:
    """That of the first document with a label. One with only O would fit either kind."""
    for document in documents:
        if (kind := document.kind) == "plain" or (kind and document.spans):
            return kind
    return "spans"
