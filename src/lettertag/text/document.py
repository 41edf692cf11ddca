"""The one type that readers, the tagger, scorers and writers all exchange."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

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


class Sentence(Struct):
    words: list[str]
    tags: list[str]
    """BIO for spans, other tags as they are. Empty if the sentence has no labels."""
    offsets: list[tuple[int, int]]
    line: int | None = None
    """Where the sentence starts in its file."""
    written_tags: list[str] | None = None
    """The file's own spelling, where it differs from `tags`."""


class Document(Struct):
    """A text with its sentences and spans. It is the unit of context when tagging."""

    text: str
    sentences: list[Sentence]
    spans: list[Span] = []
    """In reading order, never overlapping. Empty for plain tags such as parts of speech."""
    set_aside: list[SetAside] = []
    presplit: bool = True
    """True if the words came with the data, False if our tokenizer found them."""
    forced_cuts: tuple[int, ...] = ()
    """Offsets where a word was split only because an annotation starts or ends there."""
    file: str | None = None
    line: int | None = None
    source: Any = None
    """What a writer needs to give the file's other columns, comments and fields back."""

    @classmethod
    def from_words(
        cls, words: Iterable[Sequence[str]], tags: Iterable[Sequence[str]] | None = None
    ) -> "Document":
        """A document from split sentences, with one list of tags for each if it is labelled."""
        sentences = [Sentence(list(sentence), [], []) for sentence in words]
        if tags is not None:
            for sentence, sentence_tags in zip(sentences, tags, strict=True):
                sentence.tags = list(sentence_tags)
        as_spans = schemes.are_span_tags(tag for sentence in sentences for tag in sentence.tags)
        return join_sentences(sentences, as_spans=as_spans)

    @property
    def is_labelled(self) -> bool:
        """True also where every word is tagged O, which is an example of having no spans."""
        return bool(self.spans) or any(sentence.tags for sentence in self.sentences)

    def line_at(self, offset: int) -> int | None:
        """The line of the file that holds the sentence around a text offset."""
        after = bisect_right(
            self.sentences, offset, key=lambda s: s.offsets[0][0] if s.words else 0
        )
        return (self.sentences[after - 1].line if after else None) or self.line


def join_sentences(sentences: list[Sentence], *, as_spans: bool) -> Document:
    """Lay out split sentences as a text: words joined by spaces, sentences by newlines.

    Fills in each sentence's offsets. With `as_spans`, also finds the spans and respells tags as BIO.
    """
    text = "\n".join([" ".join(sentence.words) for sentence in sentences])
    spans = []
    end = -1
    for sentence in sentences:
        offsets = sentence.offsets = [(end + 1, end := end + 1 + len(w)) for w in sentence.words]
        if not offsets:
            end += 1
        if as_spans and sentence.tags:
            chunks = schemes.decode(sentence.tags)
            bio = schemes.encode(chunks, len(offsets))
            if bio != sentence.tags:
                sentence.written_tags, sentence.tags = sentence.tags, bio
            spans += spans_of(sentence, text, chunks)
    return Document(text, sentences, spans)


def spans_of(
    sentence: Sentence, text: str, chunks: list[schemes.Chunk] | None = None
) -> list[Span]:
    """The spans that a sentence's tags spell. Pass `chunks` if the tags are decoded already."""
    offsets = sentence.offsets
    return [
        Span(start := offsets[first][0], end := offsets[stop - 1][1], text[start:end], label)
        for first, stop, label in (schemes.decode(sentence.tags) if chunks is None else chunks)
    ]


def without_labels(document: Document, split: Callable[[str], list[Sentence]]) -> Document:
    """The document with no trace of its labels. Words that did not come with it are split anew."""
    if document.presplit:
        sentences = [Sentence(s.words, [], s.offsets, s.line) for s in document.sentences]
    else:
        sentences = split(document.text)
    return replace(document, sentences=sentences, spans=[], set_aside=[], forced_cuts=())


def concatenate(documents: Sequence[Document]) -> Document:
    """One document from several, with a newline between their texts."""
    if len(documents) == 1:
        return documents[0]
    whole = Document("\n".join(d.text for d in documents), [], file=documents[0].file)
    shift = 0
    for document in documents:
        for sentence in document.sentences:
            offsets = [(start + shift, end + shift) for start, end in sentence.offsets]
            line = sentence.line or document.line
            whole.sentences.append(replace(sentence, offsets=offsets, line=line))
        whole.spans += [
            replace(s, start=s.start + shift, end=s.end + shift) for s in document.spans
        ]
        for aside in document.set_aside:
            fragments = tuple((start + shift, end + shift) for start, end in aside.fragments)
            whole.set_aside.append(replace(aside, fragments=fragments))
        whole.forced_cuts += tuple(cut + shift for cut in document.forced_cuts)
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
