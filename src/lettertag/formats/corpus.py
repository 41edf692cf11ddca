"""`lettertag.read`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lettertag.errors import LettertagError
from lettertag.formats.detect import detect_format
from lettertag.formats.notes import Notes
from lettertag.formats.options import ReadOptions
from lettertag.formats.registry import FORMATS, format_name
from lettertag.formats.source import Source
from lettertag.text.document import Document


class Corpus:
    """A file's documents. Each pass reads the file anew, in flat memory.

    Attributes:
        notes: What the latest pass skipped or set aside. It is also logged, unless `quiet`.
    """

    def __init__(self, path: Path, options: ReadOptions, *, quiet: bool = False) -> None:
        if options.more_text_columns and not options.mark_bad:
            raise LettertagError("Only lettertag tag takes several text columns. Name one.")
        self.path, self.options, self.notes, self._quiet = path, options, Notes(), quiet
        self._source = Source(path, options, self.notes)
        self.name, self._is_fresh = self._source.name, True
        self.format = format_name(options.format) if options.format else detect_format(self._source)
        if options.more_tag_columns and self.format in ("label-studio", "bioc", "joined"):
            raise LettertagError(f"In {self.format}, --tag-column takes one name. Give one.")

    @property
    def division(self) -> str:
        """For plain text, what a document is. Known once the first has been read."""
        return self._source.division

    def __iter__(self) -> Iterator[Document]:
        if not self._is_fresh:
            self.notes = Notes()
            self._source = Source(self.path, self.options, self.notes)
        self._is_fresh, source, n_documents = False, self._source, 0
        for document in FORMATS[self.format].read(source):
            n_documents += 1
            yield document
        if not self._quiet:
            source.notes.warn()
        if not n_documents and not source.notes.counts:
            raise source.empty(f"read as {self.format}, it is empty. Check it, or give --format.")


def read(path: str | os.PathLike[str], **options: Any) -> Corpus:
    """Read a file, gzipped or not, or a brat folder. `-` is standard input.

    The format is found from the file. The options are the fields of `ReadOptions`: `format`,
    `encoding`, `labels`, `word_column`, `tag_column`, `keep`, `drop`, `rename` and so on.
    `tag_column=[2, 3]` reads layers of nested spans.
    """
    known = ReadOptions.__dataclass_fields__
    for name, value in options.items():
        if name not in known:
            raise LettertagError(f"read has no option {name!r}. Choose from: {', '.join(known)}.")
        if name in ("labels", "keep", "drop") and isinstance(value, str):
            options[name] = [label.strip() for label in value.split(",")]
        if name == "tag_column" and isinstance(value, list | tuple | range):
            options[name] = ",".join(map(str, value)) or None
    return Corpus(Path(path), ReadOptions(**options))
