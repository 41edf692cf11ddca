"""`lettertag.read`."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from lettertag.errors import LettertagError
from lettertag.formats.detect import detect_format
from lettertag.formats.notes import Notes
from lettertag.formats.options import Division, Ends, OffsetUnit, ReadOptions
from lettertag.formats.registry import FORMATS, format_name
from lettertag.formats.source import Source
from lettertag.text.document import Document
from lettertag.text.tag_kinds import Kind


class Corpus:
    """A file's documents, as `read` gives them. Iterate over it to get each `Document`.

    Each pass reads the file anew, in flat memory.
    """

    path: Path
    """The file or folder that is read."""
    format: str
    """The name of its format, as it was given or found."""
    notes: Notes
    """What the latest pass skipped or set aside. This is also logged when a pass ends."""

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


def _listed[Labels](labels: Labels) -> list[str] | Labels:
    return [label.strip() for label in labels.split(",")] if isinstance(labels, str) else labels


def read(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    word_column: str | int | None = None,
    text_column: str | int | None = None,
    tag_column: str | int | Sequence[str | int] | None = None,
    tag_kind: Kind | None = None,
    labels: str | Sequence[str] | None = None,
    keep: str | Collection[str] | None = None,
    drop: str | Collection[str] | None = None,
    rename: Mapping[str, str] | None = None,
    documents: Division = "auto",
    offsets: OffsetUnit | None = None,
    ends: Ends | None = None,
    span_fields: Mapping[str, str] | None = None,
    part: str | None = None,
    keep_unlabelled: bool = False,
    ignore_labels: bool = False,
) -> Corpus:
    """Read the documents of a file, with any labels that it has.

    The options are needed only for what cannot be found from the file. See docs/formats.md.

    Args:
        path: A file, which may be gzipped, or a brat folder. `-` is standard input.
        format: The name of the format, such as `conll`. By default it is found from the content.
        encoding: The encoding of the text, if it is not UTF-8.
        word_column: The column or field that holds the words, by its name or its number from 1.
        text_column: The column or field that holds whole texts, in place of `word_column`.
        tag_column: The column or field that holds the tags or spans. Several, as in `[2, 3]`, are
            layers of nested spans, and `"2-"` takes all from the second on.
        tag_kind: Whether the tags spell `spans` or are `plain`, where they do not tell.
        labels: The names of integer tags, in the order of their numbers.
        keep: The only labels to read, as a list or as one string with commas.
        drop: The labels to leave out, given as for `keep`.
        rename: A new name for each of some labels. `keep` and `drop` take either name.
        documents: Whether one document of plain text is the `file` or a `line`. `auto` takes the
            file unless it is too long. In a file of split words, `line` makes each sentence a
            document.
        offsets: What the offsets of spans count, if this is not found rightly. With `quotes`, each
            span is found by its text, whatever its offsets say.
        ends: `inclusive` if a span's end is its last character or word, and `exclusive` if it is
            the one after. By default this is found from the spans.
        span_fields: What the file calls a span's `start`, `end`, `label` and `text`, where the
            names are unusual, as in `{"start": "from"}`.
        part: The sheet, JSON key or Python variable to read, in a file that has several.
        keep_unlabelled: True also gives the tasks of an export that were skipped, rejected or never
            labelled, as documents with no labels.
        ignore_labels: True gives every record, and reads none of the labels.
    """
    if isinstance(tag_column, Sequence) and not isinstance(tag_column, str):
        tag_column = ",".join(map(str, tag_column)) or None
    options = ReadOptions(
        format=format,
        encoding=encoding,
        word_column=word_column,
        text_column=text_column,
        tag_column=tag_column,
        tag_kind=tag_kind,
        labels=_listed(labels),
        keep=_listed(keep),
        drop=_listed(drop or ()),
        rename=rename or {},
        documents=documents,
        offsets=offsets,
        ends=ends,
        span_fields=span_fields or {},
        part=part,
        keep_unlabelled=keep_unlabelled,
        ignore_labels=ignore_labels,
    )
    return Corpus(Path(path), options)
