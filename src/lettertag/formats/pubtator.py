"""PubTator's text format, as in the NCBI disease corpus, BC5CDR, BioRED and MedMentions."""

import re
from collections.abc import Iterator
from itertools import pairwise

from lettertag.formats.offsets import Marked, OffsetReader
from lettertag.formats.source import Source
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.text.document import Document

_TEXT = re.compile(r"([^\s|]++)\|([a-z]++)\|(.*)", re.DOTALL)
_SPAN = re.compile(
    r"(\S++)\t([0-9]{1,15})\t([0-9]{1,15})\t([^\t]*+)\t([^\t]++)(?:\t.*)?", re.DOTALL
)
_RELATION = re.compile(r"\S++\t[^\t0-9][^\t]*+\t")


def is_pubtator(source: Source) -> bool:
    lines = [line for line in source.head_lines[:20] if line.strip()][:6]
    return any(
        (title := _TEXT.match(line))
        and title[2] == "t"
        and following.startswith((f"{title[1]}|a|", f"{title[1]}\t"))
        for line, following in pairwise(lines)
    )


def read_pubtator(source: Source) -> Iterator[Document]:
    """Offsets count the title, one space and the abstract."""
    reader, has_labels = OffsetReader(source), not source.options.ignore_labels
    identifier, first, size = "", 0, 0
    parts: list[str] = []
    marks: list[Marked] = []

    def n_quoted(text: str) -> int:
        return sum(mark.quote == text[slice(*mark.fragments[0])] for mark in marks)

    def document() -> Document:
        if not has_labels:
            return reader.unlabelled(" ".join(parts), first)
        # Spaces at a line's end count, unless they were added after the labelling.
        text = max(" ".join(parts), " ".join(map(str.rstrip, parts)), key=n_quoted)
        return reader.document(text, marks, first)

    for line, content in enumerate(source.lines(), 1):
        if part := _TEXT.match(content):
            if part[1] == identifier and part[2] != "t":
                parts.append(part[3])
                if (size := size + len(part[3])) > MAX_DOCUMENT_CHARS:
                    raise source.error(first, f"this text {TOO_LONG}")
                continue
            if first:
                yield document()
            identifier, first, size, parts, marks = part[1], line, 0, [part[3]], []
        elif span := _SPAN.fullmatch(content):
            if span[1] != identifier:
                raise source.error(line, f"this span is of {span[1]}. Put it below that text.")
            extent = int(span[2]), int(span[3])
            marks.append(Marked((extent,), span[5].strip(), line, span[4] or None))
        elif _RELATION.match(content):
            if has_labels:
                source.note("relations skipped", line)
        elif content.strip() and content[0] != "#":
            raise source.error(
                line,
                "expected 'ID|t|title', 'ID|a|abstract', or an ID, start, end, text and type "
                "with tabs between them. Mend it.",
            )
    if first:
        yield document()
    reader.finish()
