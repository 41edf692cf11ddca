"""PubTator's text format, as in the NCBI disease corpus, BC5CDR, BioRED and MedMentions."""

import re
from collections.abc import Iterator
from itertools import pairwise

from lettertag.formats.offsets import Marked, OffsetReader
from lettertag.formats.source import Source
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
    identifier, first, text = "", 0, ""
    marks: list[Marked] = []

    def document() -> Document:
        return reader.document(text, marks, first) if has_labels else reader.unlabelled(text, first)

    for line, content in enumerate(source.lines(), 1):
        if part := _TEXT.match(content):
            if part[1] == identifier and part[2] != "t":
                reader.check_length(text := f"{text} {part[3]}", first)
                continue
            if first:
                yield document()
            identifier, first, text, marks = part[1], line, part[3], []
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
