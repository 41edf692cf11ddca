"""Dividing a text into plain and labelled pieces, for a terminal or a page to show."""

import re
import zlib
from collections.abc import Iterable, Iterator

from lettertag.text.document import Document

# Control codes, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Users' text with nothing left in it that could steer a terminal."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def colour_number(label: str, n_colours: int) -> int:
    """The same for a label in every document and every run."""
    return zlib.crc32(label.encode("utf-8", "replace")) % n_colours


def pieces(document: Document) -> Iterator[tuple[str, str | None]]:
    """The whole text in order. A piece has its span's label, its word's plain tag, or None."""
    labelled = [(span.start, span.end, span.label) for span in document.spans] or [
        (start, end, tag)
        for sentence in document.sentences
        for (start, end), tag in zip(sentence.offsets, sentence.tags, strict=False)
        if tag != "O"
    ]
    return pieces_of(document.text, labelled, 0, len(document.text))


def pieces_of(
    text: str, labelled: Iterable[tuple[int, int, str]], at: int, limit: int
) -> Iterator[tuple[str, str | None]]:
    """`text[at:limit]`, divided at the ends of labelled stretches that are in order."""
    for start, end, label in labelled:
        yield text[at:start], None
        yield text[start:end], label
        at = end
    yield text[at:limit], None
