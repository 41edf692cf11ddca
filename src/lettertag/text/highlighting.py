"""Marking a text's labels, for a terminal or a page to show."""

import html
import re
import zlib
from collections.abc import Callable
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
    """All the spans or, for plain tags, each tagged word as a span."""
    if document.kind != "plain":
        return document.all_spans
    return [
        Span(*s.offsets[number], s.words[number], tag)
        for s in document.sentences
        for number, tag in enumerate(s.tags)
        if tag != "O"
    ]


def marked_up(
    document: Document,
    plain: Callable[[str, str | None], str],
    brackets: Callable[[str], tuple[str, str]],
) -> str:
    """The whole text, with each span between the brackets of its label, however deep it lies.

    Args:
        plain: Spells a piece of the text, given the label of the innermost span that holds it.
    """
    text, at = document.text, 0
    parts: list[str] = []
    holders: list[Span] = []
    for span in [*labelled_stretches(document), None]:
        while holders and (span is None or holders[-1].end <= span.start):
            holder = holders.pop()
            parts += plain(text[at : holder.end], holder.label), brackets(holder.label)[1]
            at = holder.end
        until = span.start if span else len(text)
        parts.append(plain(text[at:until], holders[-1].label if holders else None))
        if span:
            parts.append(brackets(span.label)[0])
            holders.append(span)
            at = span.start
    return "".join(parts)


@lru_cache(maxsize=2048)
def _markup(label: str) -> tuple[str, str]:
    colour = f"background:hsl({colour_number(label, 18) * 20} 80% 55% / .3)"
    name = html.escape(printable(label))
    return (
        f'<mark style="{colour};color:inherit;padding:.1em .3em;border-radius:.3em">',
        f' <small style="font-size:.7em;font-weight:700">{name}</small></mark>',
    )


def as_html(document: Document) -> str:
    """One element that needs no style sheet, on a light or a dark page."""
    content = marked_up(document, lambda text, _: html.escape(printable(text), False), _markup)
    # The classes stop a notebook from reading text between dollar signs as a formula.
    return (
        '<span dir="auto" class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap">'
        f"{content}</span>"
    )
