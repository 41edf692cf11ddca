"""Plain text: one document a file, or one a line."""

from collections.abc import Iterator
from itertools import chain

from lettertag.formats.offsets import OffsetReader
from lettertag.formats.source import Source
from lettertag.limits import MAX_DOCUMENT_CHARS
from lettertag.text.document import Document


def read_text(source: Source) -> Iterator[Document]:
    """Unless the user chose, the file is one document if it is within the limit for one."""
    reader, blocks, choice = OffsetReader(source), source.text_blocks(), source.options.documents
    text = ""
    if choice != "line":
        for block in blocks:
            if len(text := text + block) > MAX_DOCUMENT_CHARS:
                break
    if choice == "file" or (choice == "auto" and len(text) <= MAX_DOCUMENT_CHARS):
        source.division = "one document; --documents line makes each line one"
        yield reader.unlabelled(text, 1)
        return
    source.division = "one document a line" + ", being too long for one" * (choice == "auto")
    for line, content in enumerate(source.lines(chain([text], blocks)), 1):
        yield reader.unlabelled(content, line)
