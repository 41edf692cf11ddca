"""Reading any number of files and folders for tagging, so that no part goes missing in silence."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lettertag.errors import EmptyInputError, LettertagError, place
from lettertag.formats import names
from lettertag.formats.corpus import Corpus
from lettertag.formats.folders import Entry, entries_of
from lettertag.formats.notes import Notes
from lettertag.formats.options import ReadOptions
from lettertag.formats.origins import (
    ColumnOrigin,
    Record,
    TableOrigin,
    problems_of,
    records_of,
)
from lettertag.formats.text_columns import with_more_texts
from lettertag.inputs import STANDARD_INPUT, is_pipe, suffix_of
from lettertag.text.document import Document
from lettertag.text.markups import Markup, is_read_as_html

log = logging.getLogger(__name__)
_HOPELESS = 1000  # This many bad items and no good one mean that the input is misunderstood.
_PROSE = re.compile(r"[^\W\d]{2}\W* [^\W\d]\S* \w")
_TEXT_ENDINGS = ("", ".txt", ".text", ".md", ".rst", ".log")


class Inputs:
    """The documents of some paths, with no labels.

    An item that cannot be read is logged, and given as an empty document whose source says why.
    Only if nothing can be read is that an error.
    """

    def __init__(self, paths: list[Path], options: ReadOptions, markup: Markup) -> None:
        self._markup = markup
        self._options = replace(options, ignore_labels=True, mark_bad=True)
        entries = [e for path in paths for e in entries_of(path, any_ending=bool(options.format))]
        self._entries = [entry for entry in entries if not entry.skipped]
        self._has_labels = {e.path.with_suffix("") for e in entries if e.path.suffix == ".ann"}
        skipped = Notes(most_listed=len(entries))
        for entry in entries:
            if entry.skipped:
                skipped.add(entry.skipped, entry.path, None)
        skipped.warn(most=len(entries))
        if not self._entries:
            raise LettertagError(f"The folder {paths[0]} has no files to read. Check its name.")
        for path in paths:
            if Entry(path) in entries and path != STANDARD_INPUT and not path.exists():
                raise LettertagError(f"There is no file {path}. Check its name.")
        self.files = [entry.path for entry in self._entries]
        self.are_several = self.files != paths[:1]
        self.may_pause = any(map(is_pipe, self.files))
        self.has_parts = bool(options.more_text_columns)
        self.n_bad = 0
        self._said: set[str] = set()
        self.only = None if self.are_several or entries[0].problem else self._open(self.files[0])
        """The one file, if no more were named."""

    def __iter__(self) -> Iterator[Document]:
        held: list[Document] | None = []
        for entry in self._entries:
            for document in self._read(entry):
                problems = problems_of(document.source)
                if held is None:
                    self._report(problems)
                    yield document
                elif problems and not document.text:
                    held.append(document)
                    if len(held) == _HOPELESS and not self.are_several:
                        raise LettertagError(problems_of(held[0].source)[0])
                else:
                    for waiting in [*held, document]:
                        self._report(problems_of(waiting.source))
                        yield waiting
                    held = None
        if held:
            raise LettertagError(problems_of(held[0].source)[0])

    def failed(self, document: Document, reason: str) -> Document:
        """What stands in for a raw text that could not be tagged."""
        own = records_of(document.source) or [Record({"text": document.text}, None, ("text",))]
        own[0].problem = f"{place(document.file or '', document.line)}: {reason}"
        self._report([own[0].problem])
        return Document("", file=document.file, line=document.line, source=own)

    def _report(self, problems: list[str]) -> None:
        for problem in problems:
            self.n_bad += 1
            log.warning("Not tagged: %s", problem)

    def _open(self, path: Path) -> Corpus:
        options = self._options
        if path.with_suffix("") in self._has_labels and path.suffix == ".txt":
            options = replace(options, format="text")
        try:
            return Corpus(path, options)
        except EmptyInputError:
            if path == STANDARD_INPUT or suffix_of(path) not in _TEXT_ENDINGS:
                raise
            return Corpus(path, replace(options, format="text"))

    def _read(self, entry: Entry) -> Iterator[Document]:
        problem = entry.problem
        try:
            if problem is None:
                corpus, is_described = self.only or self._open(entry.path), False
                more = self._options.more_text_columns
                columns = [str(self._options.text_column), *more]
                for document in with_more_texts(corpus, columns) if more else corpus:
                    if not (is_described or problems_of(document.source)):
                        self._describe(corpus, document)
                        is_described = True
                    yield document
                return
        except LettertagError as error:
            if not self.are_several:
                raise
            problem = None if isinstance(error, EmptyInputError) else str(error)
        source = [Record({}, problem=problem)] if problem else None
        yield Document("", file=str(entry.path), source=source)

    def _describe(self, corpus: Corpus, document: Document) -> None:
        """Once for each way of reading, at its first file, and only if there was a choice."""
        is_only_text = corpus.format == "jsonl" and all(
            record.fields.keys() <= {"id", "text"} for record in records_of(document.source)
        )
        how = _how_it_is_read(corpus, document, self._markup)
        if not is_only_text and how not in self._said:
            self._said.add(how)
            log.info("Reading %s as %s.", document.file, how)


def _how_it_is_read(corpus: Corpus, document: Document, markup: Markup) -> str:
    origin = document.source
    if corpus.format == "text" and is_read_as_html(document.file, markup):
        return f"HTML: {corpus.division.partition(';')[0]}"
    if corpus.division:
        return f"{'plain text' if corpus.format == 'text' else corpus.format}: {corpus.division}"
    if isinstance(origin, ColumnOrigin):
        doubt = "; for prose, give --format text" * (suffix_of(corpus.path) in _TEXT_ENDINGS)
        return f"columns, with the words in column {origin.layout.word + 1}{doubt}"
    if isinstance(origin, TableOrigin):
        name = origin.layout.table.names[origin.layout.word]
        return f"{corpus.format}, with a word a row in the column {name!r}"
    for record in records_of(origin)[:1]:
        return f"{corpus.format}, tagging {_what_is_tagged(record)}"
    return corpus.format


def _what_is_tagged(record: Record) -> str:
    key, holder = record.content_keys[0], record.fields
    part = "column" if record.row or record.arrow else "field"
    if key not in holder:
        holder = holder.get("data", {})
    tagged = list(record.parts or [key])
    said = f"the {part}{'s' * (len(tagged) > 1)} {', '.join(map(repr, tagged))}"
    if record.row and not record.row.table.header:
        said = f"column {record.row.table.names.index(key) + 1}, with no header"
    elif record.row and (n_titles := len(record.row.table.titles)):
        said += f" below the header on line {n_titles + 1}"
    usual = names.find_keys(holder, None, names.TEXTS)
    others = [
        name
        for name, value in holder.items()
        if name not in tagged and isinstance(value, str) and (name in usual or _PROSE.search(value))
    ]
    if others:
        said += f", and not {', '.join(map(repr, others[:10]))}; --text-column chooses"
    return said
