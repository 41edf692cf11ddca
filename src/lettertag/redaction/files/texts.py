"""Plain text, HTML, and the text of PDF and Word files."""

import logging
from collections.abc import Iterator
from itertools import chain

from lettertag.formats import office
from lettertag.formats.origins import problems_of
from lettertag.formats.plain_text import is_html
from lettertag.formats.source import BLOCK_BYTES, Source
from lettertag.limits import MAX_DOCUMENT_CHARS
from lettertag.redaction.files.run import WITHHELD, Item, Run, ending_of, exact_lines
from lettertag.runtime.batching import grouped

log = logging.getLogger(__name__)


def _parts(source: Source) -> Iterator[str]:
    """The whole text, or else runs of its lines."""
    lines = exact_lines(source)
    if source.options.documents == "line":
        return lines
    parts, first, size = map("".join, grouped(lines, len, BLOCK_BYTES)), [], 0
    for part in parts:
        first.append(part)
        if (
            (size := size + len(part)) > MAX_DOCUMENT_CHARS
            and source.options.documents == "auto"
            and not is_html(source)
        ):
            log.info("%s is too long for one document, so each megabyte is one.", source.name)
            return chain(first, parts)
        if size > MAX_DOCUMENT_CHARS:
            break  # The redactor refuses it.
    return iter(["".join(first)])


def _items(source: Source) -> Iterator[tuple[Item, str]]:
    line = 1
    for part in _parts(source):
        yield Item(line, [part], source.bad_bytes_in(line, [part])), ending_of(part)
        line += part.count("\n")


def redact_text(source: Source, run: Run) -> Iterator[str]:
    for texts, ending in run.each(source, _items(source), are_pages=is_html(source)):
        yield texts[0] if texts else WITHHELD + ending


def redact_document(source: Source, run: Run) -> Iterator[str]:
    documents = office.read_pdf(source) if office.is_pdf(source) else office.read_docx(source)
    items = (
        (Item(one.line, [one.text], next(iter(problems_of(one.source)), None)), None)
        for one in documents
    )
    for texts, _ in run.each(source, items):
        yield f"{texts[0] if texts else WITHHELD}\n"
