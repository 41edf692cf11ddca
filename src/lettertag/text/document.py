"""The one type that readers, the tagger, scorers and writers all exchange."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from lettertag.errors import LettertagError
from lettertag.text import schemes


class Span(Struct, frozen=True, gc=False):
    """A labelled stretch of a document. `start` and `end` count code points; `end` is exclusive."""

    start: int
    end: int
    text: str
    label: str
    score: float | None = None
    """The model's probability for the span. None for annotations."""


class SetAside(Struct, frozen=True):
    """An annotation that one tag a word cannot express, kept so that it is never lost."""

    fragments: tuple[tuple[int, int], ...]
    """Offsets into the document's text; more than one pair for a discontinuous span."""
    text: str
    label: str
    reason: str
    line: int | None = None


class Sentence(Struct, gc=False, eq=False):
    """Two sentences are equal if their words, tags and offsets are."""

    words: list[str]
    tags: list[str]
    """BIO for spans, other tags as they are. Empty if the sentence has no labels."""
    place: list[int] | int = 0
    """Each word's offset, or only the first's where single spaces join them."""
    line: int | None = None
    """Where the sentence starts in its file."""
    written_tags: list[str] | None = None
    """The file's own spelling, where it differs from `tags`."""
    _offsets: list[tuple[int, int]] | None = None

    @property
    def starts(self) -> list[int]:
        """Each word's offset. Cheaper than `offsets`, whose tuples busy the garbage collector."""
        if isinstance(at := self.place, int):
            starts = [at]
            for word in self.words:
                at += len(word) + 1
                starts.append(at)
            self.place = starts[:-1]
        return self.place  # type: ignore[return-value]

    @property
    def offsets(self) -> list[tuple[int, int]]:
        """A (start, end) pair for each word, in code points of the document's text."""
        if self._offsets is None:
            pairs = zip(self.starts, self.words, strict=True)
            self._offsets = [(start, start + len(word)) for start, word in pairs]
        return self._offsets

    def shifted(self, by: int) -> "Sentence":
        return replace(self, place=[start + by for start in self.starts], _offsets=None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sentence) and (
            (self.words, self.tags, self.starts) == (other.words, other.tags, other.starts)
        )

    def __repr__(self) -> str:
        return f"Sentence(words={self.words}, tags={self.tags})"


class Document(Struct, gc=False, eq=False):
    """A text with its sentences and spans. It is the unit of context when tagging.

    Two documents are equal if those three are, wherever they came from.
    """

    text: str
    sentences: list[Sentence]
    known_spans: list[Span] | None = []
    """None until `spans` has read them from the sentences' tags."""
    set_aside: list[SetAside] = []
    presplit: bool = True
    """True if the words came with the data, False if our tokenizer found them."""
    forced_cuts: tuple[int, ...] = ()
    """Offsets where a word was split only because an annotation starts or ends there."""
    borrowed_cuts: tuple[int, ...] = ()
    """In a tagged document, word edges that the tagger had only from the labels it was given."""
    file: str | None = None
    line: int | None = None
    source: Any = None
    """What a writer needs to give the file's other columns, comments and fields back."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Document) and (
            (self.text, self.sentences, self.spans) == (other.text, other.sentences, other.spans)
        )

    def __repr__(self) -> str:
        return f"Document(text={self.text!r}, spans={self.spans})"

    def _repr_html_(self) -> str:
        """How Jupyter shows it."""
        from lettertag.text.highlighting import as_html, pieces

        return f'<div style="line-height:2">{as_html(pieces(self))}</div>'

    @classmethod
    def from_words(
        cls, words: Iterable[Sequence[str]], tags: Iterable[Sequence[str]] | None = None
    ) -> "Document":
        """A document from split sentences, with one list of tags for each if it is labelled."""
        sentences = [Sentence(list(sentence), []) for sentence in words]
        if tags is not None:
            tag_lists = list(map(list, tags))
            if list(map(len, tag_lists)) != [len(sentence.words) for sentence in sentences]:
                raise LettertagError("Give one list of tags a sentence, and one tag a word.")
            for sentence, sentence_tags in zip(sentences, tag_lists, strict=True):
                sentence.tags = sentence_tags
        as_spans = schemes.are_span_tags(tag for sentence in sentences for tag in sentence.tags)
        return join_sentences(sentences, as_spans=as_spans)

    @property
    def spans(self) -> list[Span]:
        """In reading order, never overlapping. Empty for plain tags such as parts of speech."""
        if self.known_spans is None:
            self.known_spans = [
                span
                for sentence in self.sentences
                if (chunks := schemes.decode(sentence.tags))
                for span in spans_of(sentence, self.text, chunks)
            ]
        return self.known_spans

    @property
    def is_labelled(self) -> bool:
        """True also where every word is tagged O, which is an example of having no spans."""
        return any(sentence.tags for sentence in self.sentences) or bool(self.spans)

    def line_at(self, offset: int) -> int | None:
        """The line of the file that holds the sentence around a text offset."""
        after = bisect_right(self.sentences, offset, key=lambda s: s.starts[0] if s.words else 0)
        return (self.sentences[after - 1].line if after else None) or self.line


def join_sentences(sentences: list[Sentence], *, as_spans: bool) -> Document:
    """Lay out split sentences as a text: words joined by spaces, sentences by newlines.

    Gives each sentence its place. With `as_spans`, also respells the tags as BIO.
    """
    lines, at = [], 0
    for sentence in sentences:
        lines.append(line := " ".join(sentence.words))
        sentence.place = at
        at += len(line) + 1
        if as_spans:
            written, sentence.tags = sentence.tags, schemes.as_bio(sentence.tags)
            if written != sentence.tags:
                sentence.written_tags = written
    return Document("\n".join(lines), sentences, None if as_spans else [])


def spans_of(sentence: Sentence, text: str, chunks: list[schemes.Chunk]) -> list[Span]:
    """Runs of a sentence's words, as spans of its document's text."""
    words, starts, spans = sentence.words, sentence.starts, []
    for first, stop, label in chunks:
        start, end = starts[first], starts[stop - 1] + len(words[stop - 1])
        spans.append(Span(start, end, text[start:end], label))
    return spans


def without_labels(document: Document, split: Callable[[str], list[Sentence]]) -> Document:
    """The document with no trace of its labels. Words that did not come with it are split anew."""
    if document.presplit:
        sentences = [Sentence(s.words, [], s.place, s.line) for s in document.sentences]
    else:
        sentences = split(document.text)
    return with_words(document, sentences, [])


def with_words(
    document: Document,
    sentences: list[Sentence],
    spans: list[Span],
    borrowed_cuts: tuple[int, ...] = (),
) -> Document:
    """The same text from the same place, with none of its old labels."""
    return Document(
        document.text,
        sentences,
        spans,
        presplit=document.presplit,
        borrowed_cuts=borrowed_cuts,
        file=document.file,
        line=document.line,
        source=document.source,
    )


def concatenate(documents: Sequence[Document]) -> Document:
    """One document from several, with a newline between their texts."""
    if len(documents) == 1:
        return documents[0]
    whole = Document("\n".join(d.text for d in documents), [], file=documents[0].file)
    shift = 0
    for document in documents:
        for sentence in document.sentences:
            line = sentence.line or document.line
            whole.sentences.append(replace(sentence.shifted(shift), line=line))
        for span in document.spans:
            whole.spans.append(replace(span, start=span.start + shift, end=span.end + shift))
        for aside in document.set_aside:
            fragments = tuple((start + shift, end + shift) for start, end in aside.fragments)
            whole.set_aside.append(replace(aside, fragments=fragments))
        whole.borrowed_cuts += tuple(cut + shift for cut in document.borrowed_cuts)
        shift += len(document.text) + 1
    return whole


def has_span_labels(documents: Iterable[Document]) -> bool:
    """False for plain tags, such as parts of speech."""
    tags: set[str] = set()
    for document in documents:
        if document.spans:
            return True
        tags.update(*(sentence.tags for sentence in document.sentences))
    return schemes.are_span_tags(tags)
