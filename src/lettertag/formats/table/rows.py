"""The rows below a table's header, each with its cells as they were written."""

import contextlib
import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from lettertag.formats.origins import Row, Table
from lettertag.formats.source import Source
from lettertag.formats.table.header import Header
from lettertag.limits import MAX_DOCUMENT_CHARS, MAX_RECORD_CHARS

_Split = Iterator[tuple[int, list[str], str | None]]
"""Each row's first line, its cells, and what is wrong with it."""
_QUOTED = re.compile(r'"((?:[^"]|"")++)"')
_DIGITS, _LETTERS = re.compile(r"\d+"), re.compile(r"[^\W\d]+")


def table_of(source: Source, header: Header) -> Table:
    above = source.head_lines[: header.line]
    line = [text.replace("\r", " ") for text in above[-1:]]  # As when the header was found.
    written = csv.reader(line, delimiter=header.delimiter, skipinitialspace=header.padded)
    is_tabbed = header.delimiter == "\t" and (source.suffix != ".csv" or len(header.names) == 1)
    return Table(
        names=tuple(
            f"{name}_{at + 1}" if name in header.names[:at] else name
            for at, name in enumerate(header.names)
        ),
        header=next(written, []),
        titles=above[:-1],
        csv_delimiter="," if is_tabbed else header.delimiter,
        line_end="\r\n" if source.head.partition("\n")[0].endswith("\r") else "\n",
        has_byte_order_mark=source.has_byte_order_mark,
    )


def sample_columns(source: Source, header: Header) -> list[list[str]]:
    """The cells that the first rows have in each column, read leniently."""
    lines = source.head_lines[header.line :]
    rows: list[list[str]] = []
    if header.delimiter == "\t":
        rows = [_plain_cells(line, "\t") for line in lines]
    else:
        with contextlib.suppress(csv.Error):
            rows.extend(csv.reader(lines, delimiter=header.delimiter))
    filled = [row for row in rows if "".join(row).strip()]
    return [[row[at].strip() for row in filled if row[at:]] for at in range(len(header.names))]


def _plain_cells(line: str, delimiter: str) -> list[str]:
    """One row a line, so that a lone quotation mark is text and quotes nothing."""
    cells = line.removesuffix("\n").removesuffix("\r").split(delimiter)
    if '"' not in line:
        return cells if cells != [""] else []
    return [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(c)) else c for c in cells]


def _are_rows_apart(lines: list[str], header: Header) -> bool:
    """Whether lines that quotation marks would join are rows of their own, with stray marks."""
    rows = [_plain_cells(line, header.delimiter) for line in lines]
    if len(header.names) < 2 or any(len(row) != len(header.names) for row in rows):
        return False
    shapes = [[_LETTERS.sub("a", _DIGITS.sub("9", cell)) for cell in row] for row in rows]
    n_alike = sum(len(set(column)) == 1 for column in zip(*shapes, strict=True))
    return n_alike >= len(header.names) - 1 or (header.delimiter == "\t" and len(rows) > 2)


class _Lines:
    """Lines for the CSV reader, of which those of its latest row can be taken back."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self._again = lines, deque[str]()
        self.taken: list[str] = []

    def __iter__(self) -> Iterator[str]:
        n_chars = 0
        while line := self._again.popleft() if self._again else next(self._lines, ""):
            n_chars = n_chars + len(line) if self.taken else 0
            if n_chars > MAX_DOCUMENT_CHARS:
                raise csv.Error(f"a cell passes the limit of {MAX_DOCUMENT_CHARS:,} characters")
            self.taken.append(line)
            yield line

    def keep_only_first(self) -> None:
        self._again.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]


def _quoted_rows(source: Source, header: Header, text: Iterator[str], are_texts: bool) -> _Split:
    """A line whose quotation marks make no sense is read again without regard to them."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
    lines, line, delimiter = _Lines(text), header.line + 1, header.delimiter
    while True:
        problem = None
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=header.padded, strict=True)
        try:
            for cells in reader:
                if len(lines.taken) > 1 and are_texts and _are_rows_apart(lines.taken, header):
                    break
                yield line, cells, None
                line += len(lines.taken)
                lines.taken.clear()
            else:
                return
        except csv.Error as error:
            problem = f'this row is not valid CSV ({error}). Write a quotation mark as """".'
        lines.keep_only_first()
        cells = _plain_cells(lines.taken.pop(), delimiter)
        # Many programs write tabs with no quoting. With commas it is a mistake, unless the row is
        # only to be tagged.
        is_fine = delimiter == "\t" or (source.options.mark_bad and len(cells) == len(header.names))
        yield line, cells, None if is_fine else problem
        line += 1


def read_rows(
    source: Source,
    header: Header,
    table: Table,
    word: int,
    *,
    one_word_a_row: bool,
    lines: Iterator[str] | None = None,
) -> Iterator[Row]:
    """The rows that hold something. Empty ones and repeated headers go with the next.

    Args:
        lines: All the source's, with their ends, if the caller has begun to read them.
    """
    width, repeated_header = len(header.names), list(header.names)
    blocks = source.text_blocks(keep_bad_bytes=not one_word_a_row)
    lines = islice(lines or source.lines(blocks, keep_ends=True), header.line, None)
    split = _quoted_rows(source, header, lines, not one_word_a_row)
    if one_word_a_row and header.delimiter == "\t":
        split = ((n, _plain_cells(x, "\t"), None) for n, x in enumerate(lines, header.line + 1))
    before: list[list[str]] = []
    for line, cells, problem in split:
        is_empty_text = cells == [""] and not one_word_a_row
        if not ("".join(cells).strip(" \t") or is_empty_text) or (
            cells == repeated_header and width > 1 and header.line
        ):
            before.append(cells)
            continue
        if problem:
            pass
        elif len(cells) > width and "".join(cells[width:]).strip():
            problem = (
                f"this row has {len(cells)} cells and the header {width}. "
                f"Put quotation marks around a cell that holds {header.delimiter!r}."
            )
        elif len(cells) <= word:
            problem = f"this row has no cell for {header.names[word]!r}. Mend it."
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        yield Row(table, line, cells, before or (), problem and source.bad_item(line, problem))
        if before:
            before = []
    table.last_rows = before
