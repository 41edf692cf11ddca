"""Reading CSV and TSV with a header: one word a row, or one text or sentence a row."""

import ast
import contextlib
import csv
import json
import re
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

from lettertag.formats import names
from lettertag.formats.cells import unguard
from lettertag.formats.origins import TableLayout, TableOrigin
from lettertag.formats.records import read_records
from lettertag.formats.source import Source
from lettertag.formats.split_words import Found, documents_from
from lettertag.limits import MAX_DOCUMENT_CHARS, MAX_RECORD_CHARS, TOO_LONG
from lettertag.text.document import Document, Sentence
from lettertag.text.schemes import parse_tag

_QUOTED = re.compile(r'"((?:[^"]|"")++)"')
Rows = Iterator[tuple[int, list[str]]]


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    padded: bool
    """Whether a space follows each delimiter."""


def find_header(source: Source, *, is_table: bool) -> Header | None:
    """The first row that names a column of words or texts. Title rows may stand above it."""
    choice, best = source.options.word_column, None
    for line, text in enumerate(source.head_lines[:30], 1):
        for delimiter in sorted("\t,;|", key=text.count, reverse=True):
            with contextlib.suppress(csv.Error):
                row = next(
                    csv.reader([text[:10_000]], delimiter=delimiter, skipinitialspace=True), []
                )
                cells = tuple(unguard(cell.strip()) for cell in row)
                chosen = choice is not None and not str(choice).isdigit()
                if not (
                    (chosen and names.find_chosen(cells, str(choice)) is not None)
                    or names.find(cells, names.WORDS + names.TEXTS)
                    or (is_table and choice is not None and not chosen and len(cells) > 1)
                ):
                    continue
                header = Header(line, delimiter, list(cells), f"{delimiter} " in text)
                known = names.TAGS + names.SPANS + names.SENTENCE_IDS + ("id",)
                others = set(names.find(cells, known + names.WORDS + names.TEXTS))
                if len(others) > 1 or (chosen and len(cells) > 1):
                    return header
                if is_table and line == 1 and not parse_tag(cells[-1]):
                    best = best or header
        if not is_table and any(parse_tag(cell) for cell in text.split()[1:][-1:]):
            break  # These are words with their tags already.
    return best or _implied_header(source)


def _implied_header(source: Source) -> Header | None:
    """Rows of exactly a word and a span tag need no header."""
    lines = [line for line in source.head_lines[:50] if line.strip(" \t,;")]
    for delimiter in "\t,;":
        row = re.compile(
            rf'(?:"(?:[^"]|"")*+"|[^"{delimiter} ]*+){delimiter}("?)([^"{delimiter}\s]++)\1'
        )
        found = [match for match in map(row.fullmatch, lines) if match and parse_tag(match[2])]
        # Unquoted cells between tabs are CoNLL columns.
        if lines and len(found) == len(lines) and (delimiter != "\t" or found[0][1]):
            return Header(0, delimiter, ["word", "tag"], False)
    return None


def _rows(source: Source, header: Header, lines: Iterator[str], *, by_line: bool) -> Rows:
    lines = islice(lines, header.line, None)
    if by_line:  # In a word a line, a lone quotation mark is a word and quotes nothing.
        for line, text in enumerate(lines, header.line + 1):
            cells = text.split("\t")
            if '"' in text:
                cells = [
                    m[1].replace('""', '"') if (m := _QUOTED.fullmatch(c)) else c for c in cells
                ]
            yield line, cells
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
    reader = csv.reader(
        lines, delimiter=header.delimiter, skipinitialspace=header.padded, strict=True
    )
    line = header.line + 1
    try:
        for row in reader:
            yield line, row
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise source.error(
            line, f'this row is not valid CSV ({error}). Write a quotation mark as """".'
        ) from error


def _tidy(source: Source, header: Header, rows: Rows, word: int) -> Rows:
    """Rows as wide as the header; empty ones have no cells."""
    width = len(header.names)
    for line, row in rows:
        if len(row) > width and "".join(row[width:]).strip():
            raise source.error(
                line,
                f"this row has {len(row)} cells and the header {width}. "
                f"Put quotation marks around a cell that holds {header.delimiter!r}.",
            )
        if not "".join(row).strip(" \t"):
            yield line, []
        elif len(row) <= word:
            raise source.error(line, f"this row has no cell for {header.names[word]!r}. Mend it.")
        elif width == 1 or not header.line or row != header.names:
            yield line, [*map(unguard, row[:width]), *[""] * (width - len(row))]


def read_table(source: Source) -> Iterator[Document]:
    source.refuse_lone_returns()
    header = find_header(source, is_table=True)
    if header is None:
        raise source.error(
            1,
            "found no header that names a column `word`, `token` or `text`. "
            "Add one, or name the column with --word-column.",
        )
    sample: list[list[str]] = []
    with contextlib.suppress(csv.Error):
        lines = source.head_lines[header.line :]
        quoting = csv.QUOTE_NONE if header.delimiter == "\t" else csv.QUOTE_MINIMAL
        sample.extend(csv.reader(lines, delimiter=header.delimiter, quoting=quoting))  # type: ignore[arg-type]
    word = _column(source, header, source.options.word_column, names.WORDS + names.TEXTS)
    tag = _column(source, header, source.options.tag_column, names.TAGS)
    assert word is not None
    words = [row[word].strip() for row in sample if row[word:] and row[word].strip()]
    tags = [row[tag] for row in sample if tag is not None and row[tag:]]
    is_listed = (
        sum(len(cell) > 3 and cell.lstrip('"')[:1] == "[" for cell in words) > len(words) / 2
    )
    is_named = word in names.find(tuple(header.names), names.WORDS)
    is_wordy = sum(" " in cell for cell in words) > len(words) / 4
    has_tags = any(cell.strip() for cell in tags) and not any("[" in cell[:2] for cell in tags)
    if not is_listed and (is_named or (has_tags and not is_wordy)):
        return _WordTable(source, header, sample, word, tag).read()
    rows = _rows(source, header, source.lines(keep_ends=True), by_line=False)
    return read_records(
        source, _records(source, header, _tidy(source, header, rows, word), is_listed, word)
    )


def _column(
    source: Source, header: Header, choice: str | int | None, usual: tuple[str, ...]
) -> int | None:
    if choice is None:
        return next(iter(names.find(tuple(header.names), usual)), None)
    if (place := names.find_chosen(header.names, choice)) is None:
        raise source.error(header.line, names.no_such_column(choice, header.names))
    return place


def _parse_list(cell: str) -> Any:
    """A list as JSON or as pandas writes it; any other cell stays as it is."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(cell)
    # NumPy leaves out the commas, and Python would join its strings.
    if len(cell) < 1_000_000 and not re.search(r"\w'\s+'\w", cell):
        with (
            contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            return ast.literal_eval(cell)
    return cell


def _records(
    source: Source, header: Header, rows: Rows, is_listed: bool, word: int
) -> Iterator[tuple[int, dict[str, Any]]]:
    keys = [f"{n}_{at + 1}" if n in header.names[:at] else n for at, n in enumerate(header.names)]
    listed = {*names.find(tuple(keys), (*names.TAGS, *names.SPANS, "sentences", "setaside"))}
    listed |= {_column(source, header, source.options.tag_column, ()) or -1}
    listed = listed | {word} if is_listed else listed - {word}
    for line, row in rows:
        if row:
            cells = (
                _parse_list(c) if n in listed and c[:1] == "[" else c for n, c in enumerate(row)
            )
            yield line, dict(zip(keys, cells, strict=True))


class _WordTable:
    def __init__(
        self, source: Source, header: Header, sample: list[list[str]], word: int, tag: int | None
    ) -> None:
        self._source, self._header = source, header
        cells = tuple(header.names)
        self._documents = [at for at in names.find(cells, names.DOCUMENT_IDS)[:1] if at != word]
        self._sentences = [at for at in names.find(cells, names.SENTENCE_IDS)[:1] if at != word]
        for at in () if self._sentences else names.find(cells, ("id",)):
            ids = [row[at] for row in sample if row[at:] and row[word:] and row[word]]
            # An id that stays the same is the sentence's; one that changes is the word's.
            if sum(b in (a, "") for a, b in pairwise(ids)) > len(ids) / 3:
                self._sentences = [at]
        self._layout = TableLayout(header.names, header.delimiter, word, tag, not self._sentences)

    def read(self) -> Iterator[Document]:
        origin = partial(TableOrigin, self._layout)
        return documents_from(self._source, self._found(), origin, one_word_a_line=True)

    def _found(self) -> Iterator[Found]:
        source, header, layout = self._source, self._header, self._layout
        rows = _rows(
            source,
            header,
            source.lines(keep_ends=header.delimiter != "\t"),
            by_line=header.delimiter == "\t",
        )
        sentence: list[list[str]] = []
        id_columns = self._documents + self._sentences
        ids, first_line, starts_document = [""] * len(id_columns), 0, True
        for line, row in _tidy(source, header, rows, layout.word):
            # An id may stand on a sentence's first row only.
            new = (
                [row[at].strip() or old for at, old in zip(id_columns, ids, strict=True)]
                if row
                else ids
            )
            if sentence and (new != ids or (not row and layout.blank_rows)):
                yield self._sentence(sentence, first_line), starts_document, sentence
                sentence, starts_document = [], not self._documents
            starts_document |= new[:1] != ids[:1]
            ids = new
            if row:
                first_line = first_line if sentence else line
                sentence.append(row)
                if len(sentence) > MAX_DOCUMENT_CHARS // 2:
                    raise source.error(first_line, f"the sentence that starts here {TOO_LONG}")
        if sentence:
            yield self._sentence(sentence, first_line), starts_document, sentence

    def _sentence(self, rows: list[list[str]], line: int) -> Sentence:
        word, tag = self._layout.word, self._layout.tag
        words = [row[word].strip(" ") or row[word] for row in rows]
        for at, cell in enumerate(words, line):
            if "\n" in cell and self._header.delimiter in cell:
                raise self._source.error(at, 'a quotation mark is not closed. Write one as """".')
        ignored = tag is None or self._source.options.ignore_labels
        tags = [] if tag is None or ignored else [row[tag] for row in rows]
        if tags and not "".join(tags).strip():
            self._source.note("sentences that nobody has labelled", line)
            tags = []
        return Sentence(words, tags, line=line)
