"""The one type that readers, the tagger, scorers and writers all exchange."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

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
            for first, stop, label in chunks:
                start, finish = offsets[first][0], offsets[stop - 1][1]
                spans.append(Span(start, finish, text[start:finish], label))
    return Document(text, sentences, spans)
