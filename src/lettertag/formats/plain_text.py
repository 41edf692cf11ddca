"""Plain text: one document a file, or one a line."""

import logging
from collections.abc import Iterator
from itertools import chain

from lettertag.formats.origins import Record
from lettertag.formats.source import BLOCK_BYTES, Source
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.text.document import Document
from lettertag.text.markups import HTML_SUFFIXES

log = logging.getLogger(__name__)


def is_html(source: Source) -> bool:
    """A page is plain text to the readers. The tokenizer reads its mark-up."""
    return source.suffix in HTML_SUFFIXES


def read_text(source: Source) -> Iterator[Document]:
    is_waiting = not source.is_short and len(source.head_bytes) < BLOCK_BYTES
    if is_waiting and source.options.documents == "auto":
        log.info(
            "Waiting for the end of %s. With --documents line, each line is answered as it comes.",
            source.name,
        )
    return divided(source, source.text_blocks(keep_bad_bytes=True))


def divided(source: Source, blocks: Iterator[str]) -> Iterator[Document]:
    """Unless the user chose, the text is one document if it is within the limit for one."""
    text, choice = "", source.options.documents
    if choice != "line":
        for block in blocks:
            if len(text := text + block) > MAX_DOCUMENT_CHARS:
                break
    if choice == "file" or (choice == "auto" and len(text) <= MAX_DOCUMENT_CHARS):
        source.division = "one document; --documents line makes each line one"
        yield _document(source, text, 1)
        return
    source.division = "one document a line" + ", being too long for one" * (choice == "auto")
    for line, content in enumerate(source.lines(chain([text], blocks)), 1):
        yield _document(source, content, line)


def _document(source: Source, text: str, line: int) -> Document:
    if len(text) > MAX_DOCUMENT_CHARS:
        problem: str | None = source.bad_item(line, f"this text {TOO_LONG}")
    elif problem := source.bad_bytes_in(line, [text]):
        lines = enumerate(text.split("\n"), line)
        problem = next(filter(None, (source.bad_bytes_in(at, [part]) for at, part in lines)))
    if problem:
        failed = Record({"text": text}, line, ("text",), problem=problem)
        return Document("", file=source.name, line=line, source=[failed])
    return Document(text, file=source.name, line=line)
