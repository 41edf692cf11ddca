"""The rows below a table's header."""

import contextlib
import csv
import re
from collections.abc import Iterator
from itertools import islice

from lettertag.formats.source import Source
from lettertag.formats.table.cells import unguard
from lettertag.formats.table.header import Header
from lettertag.limits import MAX_RECORD_CHARS

Rows = Iterator[tuple[int, list[str]]]
"""Each row with its first line."""
_QUOTED = re.compile(r'"((?:[^"]|"")++)"')


def sample_columns(source: Source, header: Header) -> list[list[str]]:
    """The cells that the first rows have in each column, read leniently."""
    lines = source.head_lines[header.line :]
    rows: list[list[str]] = []
    if header.delimiter == "\t":
        rows = list(map(_tabbed_cells, lines))
    else:
        with contextlib.suppress(csv.Error):
            rows.extend(csv.reader(lines, delimiter=header.delimiter))
    filled = [row for row in rows if "".join(row).strip()]
    return [[row[at].strip() for row in filled if row[at:]] for at in range(len(header.names))]


def _tabbed_cells(text: str) -> list[str]:
    """One row a line, so that a lone quotation mark is a word and quotes nothing."""
    cells = text.split("\t")
    if '"' not in text:
        return cells
    return [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(c)) else c for c in cells]


def _tabbed_rows(source: Source, header: Header) -> Rows:
    for line, text in islice(enumerate(source.lines(), 1), header.line, None):
        yield line, _tabbed_cells(text)


def _quoted_rows(source: Source, header: Header) -> Rows:
    lines = islice(source.lines(keep_ends=True), header.line, None)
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


def read_rows(source: Source, header: Header, word: int, *, one_word_a_row: bool) -> Rows:
    """Rows as wide as the header; empty ones have no cells."""
    width, repeated_header = len(header.names), list(header.names)
    split = _tabbed_rows if one_word_a_row and header.delimiter == "\t" else _quoted_rows
    for line, row in split(source, header):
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
        elif width == 1 or not header.line or row != repeated_header:
            yield line, [*map(unguard, row[:width]), *[""] * (width - len(row))]
