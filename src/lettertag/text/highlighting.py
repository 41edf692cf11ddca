"""Dividing a text into plain and labelled pieces, for a terminal or a page to show."""

import html
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache

from lettertag.text.document import Document
from lettertag.text.spans import Span

# Control codes, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Users' text with nothing left in it that could steer a terminal."""
    if text.isascii() and text.isprintable():
        return text
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def colour_number(label: str, n_colours: int) -> int:
    """The same for a label in every document and every run."""
    return zlib.crc32(label.encode("utf-8", "replace")) % n_colours


def labelled_stretches(document: Document) -> list[Span]:
    """The spans or, for plain tags, each tagged word as a span."""
    if document.kind != "plain":
        return document.spans
    return [
        Span(*s.offsets[number], s.words[number], tag)
        for s in document.sentences
        for number, tag in enumerate(s.tags)
        if tag != "O"
    ]


def pieces(document: Document) -> Iterator[tuple[str, str | None]]:
    """The whole text in order. A piece has its span's label, its word's plain tag, or None."""
    text, at = document.text, 0
    for span in labelled_stretches(document):
        yield text[at : span.start], None
        yield text[span.start : span.end], span.label
        at = span.end
    yield text[at:], None


@lru_cache(maxsize=2048)
def _markup(label: str | None) -> tuple[str, str]:
    if label is None:
        return "", ""
    colour = f"background:hsl({colour_number(label, 18) * 20} 80% 55% / .3)"
    name = html.escape(printable(label))
    return (
        f'<mark style="{colour};color:inherit;padding:.1em .3em;border-radius:.3em">',
        f' <small style="font-size:.7em;font-weight:700">{name}</small></mark>',
    )


def as_html(divided: Iterable[tuple[str, str | None]]) -> str:
    """Pieces as one element that needs no style sheet, on a light or a dark page."""
    parts = [html.escape(printable(text), False).join(_markup(label)) for text, label in divided]
    # The classes stop a notebook from reading text between dollar signs as a formula.
    return (
        '<span dir="auto" class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap">'
        f"{''.join(parts)}</span>"
    )
