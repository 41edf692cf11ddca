"""Finding a table's header and separator."""

import contextlib
import csv
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations, zip_longest
from typing import NamedTuple

from lettertag.formats import names
from lettertag.formats.records.spaced import SAMPLE_ROWS, are_spaced
from lettertag.formats.records.spans import holds_spans
from lettertag.formats.records.tools.span_rows import are_span_rows
from lettertag.formats.records.unread import are_span_tags
from lettertag.formats.source import Source
from lettertag.formats.table.cells import unguard
from lettertag.formats.table.lists import parse_list
from lettertag.text.schemes import OUTSIDE, parse_tag

_DELIMITERS = "\t,;|"
_CONTENT = names.WORDS + names.TEXTS
_ID = re.compile(r"(?:\w+: ?)?[\d.]*")
_KNOWN = (*_CONTENT, *names.TAGS, *names.SPANS, *names.SENTENCE_IDS, "id")


class Header(NamedTuple):
    line: int
    """0 if the file has none."""
    delimiter: str
    names: tuple[str, ...]
    padded: bool
    """Whether a space follows each delimiter."""


def _cells(line: str, delimiter: str) -> tuple[str, ...]:
    line = line[:100_000].replace("\r", " ").replace("\n", " ")
    row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return tuple(unguard(cell.strip()) for cell in row)


def _readings(line: int, text: str) -> Iterator[Header]:
    """The line as a header under each separator, the commonest first."""
    for delimiter in sorted(_DELIMITERS, key=text.count, reverse=True):
        yield Header(line, delimiter, _cells(text, delimiter), f"{delimiter} " in text)


def _is_prose(cell: str) -> bool:
    return cell.count(" ") > 3 or (" " in cell and cell.endswith((".", "!", "。")))


def _is_tag(cell: str) -> bool:
    return cell == OUTSIDE or are_span_tags([cell])


def _is_data(cells: tuple[str, ...]) -> bool:
    """As opposed to the names of columns."""
    return any(cell.isdigit() or _is_prose(cell) or _is_tag(cell) for cell in cells)


def _numbered(delimiter: str, width: int, named: dict[int, str] | None = None) -> Header:
    cells = tuple((named or {}).get(at, f"column_{at + 1}") for at in range(width))
    return Header(0, delimiter, cells, False)


def _regular_rows(lines: list[str], delimiter: str, width: int) -> list[list[str]] | None:
    """The lines as rows, with or without regard to quotation marks, if most are of this width."""
    quoted: list[list[str]] = []
    with contextlib.suppress(csv.Error):
        quoted.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    for rows in quoted, [line.split(delimiter) for line in lines]:
        filled = [row for row in rows if "".join(row).strip()]
        fitting = [row for row in filled if len(row) >= width and not any(row[width:])]
        if len(fitting) >= 0.6 * len(filled) > 0:
            return fitting
    return None


def _heads_a_table(source: Source, header: Header, is_table: bool) -> bool:
    """As opposed to being a line of prose that has such words between its commas."""
    holds_texts = not names.find(header.names, names.WORDS)
    if any(map(_is_prose, header.names)) and not is_table:
        return False
    if header.line > 1 and holds_texts and source.options.ignore_labels and not is_table:
        return bool(source.options.content_column)  # The lines above would go untagged.
    below = source.head_lines[header.line : header.line + SAMPLE_ROWS]
    if not any(map(str.strip, below)):
        return is_table or not source.is_short
    return _regular_rows(below, header.delimiter, len(header.names)) is not None


def _stands_below_titles(source: Source, header: Header) -> bool:
    """As opposed to being a row that happens to have a column's name in one cell."""
    above = (line.rstrip(header.delimiter) for line in source.head_lines[: header.line - 1])
    are_titles = not _regular_rows(list(above), header.delimiter, len(header.names))
    return len(header.names) > 1 and are_titles and _heads_a_table(source, header, True)


def _of_texts(source: Source, lines: list[str]) -> Header | None:
    """For a table with no header, in which just one column holds prose."""
    if not lines or not source.options.ignore_labels:
        return None
    for first in _readings(0, lines[0]):
        # A table of one column is read as if tabs divided it.
        width = lines[0].count("\t") + 1 if first.delimiter == "\t" else len(first.names)
        is_usual = first.delimiter == "\t" or (source.suffix != ".tsv" and width > 1)
        if (
            is_usual
            and _is_data(first.names)
            and (rows := _regular_rows(lines, first.delimiter, width))
        ):
            prose = [
                at for at in range(width) if 2 * sum(" " in r[at].strip() for r in rows) > len(rows)
            ]
            if source.options.content_column is not None:
                return _numbered(first.delimiter, width)
            return (
                _numbered(first.delimiter, width, {prose[0]: "text"}) if len(prose) == 1 else None
            )
    return None


def find_header(source: Source, *, is_table: bool) -> Header | None:
    """The first row that names a column of words or texts. Title rows may stand above it.

    Args:
        is_table: The file is known to be a table, so one familiar name on its first line will do.
    """
    lines = [line for line in source.head_lines[:SAMPLE_ROWS] if line.strip(" \t,;")]
    choice, fallback = str(source.options.content_column or ""), None
    for line, text in enumerate(source.head_lines[: 30 if is_table else 6], 1):
        for header in _readings(line, text):
            cells = header.names
            if choice and not choice.isdigit():
                has_content = names.find_chosen(cells, choice) is not None
                is_certain = has_content and len(cells) > 1
            else:
                has_content = bool(names.find(cells, _CONTENT)) or bool(choice and len(cells) > 1)
                is_certain = has_content and len(set(names.find(cells, _KNOWN))) > 1
            is_certain |= not source.options.ignore_labels and are_span_rows(cells, {})
            is_first_word = is_table and [text] == lines[:1] and any(map(_is_tag, cells[1:]))
            if choice.isdigit() and ((is_certain and _is_data(cells)) or is_first_word):
                return _numbered(header.delimiter, len(cells))
            if is_certain and (
                (is_table and line == 1) or _heads_a_table(source, header, is_table)
            ):
                return header
            if has_content and is_table and not (fallback or parse_tag(cells[-1])):
                fallback = header if line == 1 or _stands_below_titles(source, header) else None
        if not is_table and any(map(parse_tag, text.split()[1:][-1:])):
            break  # These are words with their tags already.
    return (
        fallback
        or _implied_header(source, lines, is_table)
        or (_of_texts(source, lines) if is_table else None)
    )


def _of_sentences(lines: list[str]) -> Header | None:
    """For rows in which one cell has a sentence, and another its span tags."""
    readings = [reading for line in lines for reading in _readings(0, line)]
    for delimiter in _DELIMITERS:
        rows = [reading.names for reading in readings if reading.delimiter == delimiter]
        columns = list(zip_longest(*rows, fillvalue=""))
        for word, tag in permutations(range(min(len(columns), 4)), 2):
            tags = " ".join(columns[tag]).split()
            are_tags = sum(map(bool, map(parse_tag, tags))) > 0.7 * len(tags)
            if are_tags and are_spaced(zip(columns[word], columns[tag], strict=True)):
                return _numbered(delimiter, len(columns), {word: "words", tag: "tags"})
    return None


def _of_spans(source: Source, lines: list[str]) -> Header | None:
    """For a column of spans beside just one of prose, whatever they are called."""
    for first in _readings(1, lines[0]) if lines and not source.options.ignore_labels else ():
        rows = _regular_rows(lines, first.delimiter, width := len(first.names)) or []
        columns = list(zip(*rows, strict=False))[:width]
        spans = [at for at, cells in enumerate(columns) if any(map(_has_spans, cells))]
        prose = [
            at for at, cells in enumerate(columns) if at not in spans and _are_texts(cells[1:])
        ]
        if spans and len(prose) == 1 and not source.options.content_column:
            if _is_data(first.names) or first.names[spans[0]][:1] in "[{":
                return _numbered(first.delimiter, width, {prose[0]: "text", spans[0]: "spans"})
            named = tuple("text" if at in prose else name for at, name in enumerate(first.names))
            return first._replace(line=source.head_lines.index(lines[0]) + 1, names=named)
    return None


def _has_spans(cell: str) -> bool:
    return cell[:1] in ("[", "{") and holds_spans(parse_list(cell), {})


def _are_texts(cells: Sequence[str]) -> bool:
    return 2 * sum(" " in cell.strip() and not cell[0].isdigit() for cell in cells) > len(cells)


def _are_ids(cells: list[str]) -> bool:
    n_repeats = sum(earlier == later for earlier, later in pairwise(cells))
    return all(map(_ID.fullmatch, cells)) or 2 * n_repeats > len(cells)


def _of_words(lines: list[str], delimiter: str) -> Header | None:
    """For rows with a word and its span tag, perhaps beside numbers, or under unusual names."""
    rows = _regular_rows(lines, delimiter, width := len(_cells(lines[0], delimiter)))
    if not rows or len(rows) < 0.9 * len(lines):
        return None
    has_names = len(rows) > 2 and not _is_data(tuple(rows[0]))
    columns = [[row[at].strip() for row in rows[has_names:]] for at in range(width)]
    tags = [at for at in range(1, width) if all(map(parse_tag, columns[at]))]
    worded = (at for at in range(width) if not _are_ids(columns[at]))
    word = next(worded, width)
    if not tags or word >= tags[-1] or 4 * sum(" " in cell for cell in columns[word]) > len(rows):
        return None
    if (has_names or width > 2) and not are_span_tags(columns[tags[-1]]):
        return None
    header = _numbered(delimiter, width, {word: "word", tags[-1]: "tag"})
    return header._replace(line=int(has_names))


def _implied_header(source: Source, lines: list[str], is_table: bool) -> Header | None:
    """Rows of a word and a span tag, or a sentence and its tags, need no header."""
    if any(" O" in line or "O " in line for line in lines) and (header := _of_sentences(lines)):
        return header
    # Unquoted cells between tabs are CoNLL columns, unless empty words stand for empty lines.
    has_empty_words = "\tO" in lines and "" not in source.head_lines[:-1]
    for delimiter in (",;" + "\t" * (has_empty_words or lines[0].endswith('"'))) if lines else "":
        header = _of_words(lines, delimiter)
        if header and header.line:
            header = header._replace(line=source.head_lines.index(lines[0]) + 1)
        if header and (is_table or not header.line):
            return header
    return _of_spans(source, lines) if is_table else None
