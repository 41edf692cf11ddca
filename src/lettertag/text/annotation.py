"""A document's labels. Each document has them in one of two forms, and derives the other."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from lettertag.text.spans import Mark, SetAside, Span, Stretch, arrange, in_reading_order
from lettertag.text.tag_kinds import Kind

Author = Literal["person", "model"]


class Annotation(Struct, frozen=True, kw_only=True, gc=False):
    """What kind of labels a document has, who made them, and how complete they are."""

    kind: Kind = "spans"
    """Whether the labels are spans, or plain tags such as parts of speech."""
    author: Author = "person"
    """Whether a `person` or a `model` made the labels."""
    is_prediction: bool = False
    """A tagger made them, so they are not those of the document's file, which a writer keeps."""
    complete_for: frozenset[str] | None = None
    """The labels that were looked for, if only some were, as when `read` is given `keep`."""
    n_layers: int = 1
    """How many layers of nested spans its model gives, or its file has columns for."""


class WordTags(Annotation, frozen=True, gc=False):
    """Labels that came a word at a time."""

    tags: Sequence[list[str]]
    """Each sentence's, in any scheme. Nothing is known of a sentence with none, nor of a word
    that has `?` among span tags."""


class TextSpans(Annotation, frozen=True, gc=False):
    """Labels that came as offsets, or in several layers."""

    outer: list[Span]
    """In reading order, never overlapping."""
    nested: Sequence[Span] = ()
    """Those that lie within another, in reading order."""
    set_aside: Sequence[SetAside] = ()
    unknown: Sequence[Stretch] = ()
    """Where there may be spans that nobody marked, in order. Within a span, nested ones."""
    rejected: Sequence[Span] = ()
    """Spans that someone said are wrong, in reading order."""
    columns: Sequence[Sequence[list[str]]] = ()
    """If they came as several columns of tags: those, as `WordTags.tags`, to check their scheme."""

    @classmethod
    def of(
        cls,
        text: str,
        marks: Iterable[Mark],
        unknown: Iterable[Stretch] = (),
        like: Annotation = Annotation(),  # noqa: B008
        rejected: Iterable[Span] = (),
    ) -> TextSpans:
        """Marks in any order, which may overlap. `like` says who made them, and for what."""
        outer, nested, set_aside = arrange(text, marks)
        return cls(
            outer,
            nested,
            set_aside,
            list(unknown),
            in_reading_order(dict.fromkeys(rejected)),
            author=like.author,
            is_prediction=like.is_prediction,
            complete_for=like.complete_for,
            n_layers=like.n_layers,
        )
