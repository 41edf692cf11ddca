"""CSV and TSV. Only cells that change are written anew, so quotes and spaces stay as they were."""

from collections.abc import Iterator
from itertools import islice, tee

from lettertag.formats.origins import Row
from lettertag.formats.source import Source
from lettertag.formats.table.header import Header, find_header
from lettertag.formats.table.rows import read_rows, table_of
from lettertag.redaction.files.columns import NO_CHOICE, chosen_names, chosen_places
from lettertag.redaction.files.run import (
    WITHHELD,
    Item,
    Run,
    ending_of,
    exact_lines,
    may_be_personal,
)

_Cell = tuple[int, int, bool]
"""Where a cell's content is written in its row, and whether that is between quotation marks."""
_Written = tuple[str, list[_Cell]]


def _header(source: Source) -> Header:
    source.refuse_lone_returns()
    choices, header = chosen_names(source), find_header(source, is_table=True)
    if header is None:  # The first row may be data, so the message does not quote it.
        problem = (
            f"no header names a column {choices[0]!r}. Check the name." if choices else NO_CHOICE
        )
        raise source.error(1, problem)
    if choices and all(choice.isdigit() and choice not in header.names for choice in choices):
        # What looks like a header may be the first person.
        return header._replace(
            line=0, names=tuple(f"column {n}" for n, _ in enumerate(header.names, 1))
        )
    return header


def _locate(written: str, row: Row, delimiter: str) -> list[_Cell]:
    """As many of the cells as the row really has."""
    cells, at = [], 0
    for cell in row.cells:
        quoted = '"{}"'.format(cell.replace('"', '""'))
        while written.startswith(" ", at) and not (cell and written.startswith(cell, at)):
            at += 1
        is_quoted = written.startswith(quoted, at)
        end = at + len(quoted if is_quoted else cell)
        cells.append((at + is_quoted, end - is_quoted, is_quoted))
        if not written.startswith(delimiter, end):
            break
        at = end + 1
    return cells


def _items(source: Source, header: Header, others: set[int]) -> Iterator[tuple[Item, _Written]]:
    places = list(range(len(header.names)))  # With no header and no choice, any may be personal.
    if header.line or chosen_names(source):
        places = chosen_places(source, header.names, header.line or None)
    unseen = set(range(len(header.names))).difference(places)
    lines, copies = tee(exact_lines(source))
    number = 0
    for row in read_rows(
        source, header, table_of(source, header), places[0], one_word_a_row=False, lines=lines
    ):
        while (number := number + 1) < row.line:
            yield _between_rows(next(copies), number, header)
        written = next(copies)
        # A workbook's row is one line, whatever breaks it has.
        if (n_more := sum(cell.count("\n") for cell in row.cells) - written[:-1].count("\n")) > 0:
            written, number = "".join([written, *islice(copies, n_more)]), number + n_more
        cells = _locate(written, row, header.delimiter)
        if header.delimiter != "\t" and any(
            not is_quoted and cell.startswith('"') and cell.count('"') % 2
            for cell, (_, _, is_quoted) in zip(row.cells, cells, strict=False)
        ):
            raise source.error(
                row.line,
                "a quotation mark is never closed, so the rows cannot be told apart. Mend it.",
            )
        # A short row may be the rest of a cell that has a line break, so all of it is read.
        is_short = len(cells) < len(header.names)
        read = range(len(cells)) if is_short else places
        found = {at for at in unseen if not is_short and may_be_personal(row.cells[at])}
        others |= found
        unseen -= found
        problem = row.problem or source.bad_bytes_in(row.line, row.cells)
        if not problem and written[cells[-1][1] + cells[-1][2] :].strip():
            problem = source.bad_item(
                row.line, "this row is not valid CSV. Mend its quotation marks."
            )
        yield (
            Item(row.line, [row.cells[at] for at in read], problem),
            (written, [cells[at] for at in read]),
        )
    for later, line in enumerate(copies, number + 1):
        yield _between_rows(line, later, header)


def _between_rows(line: str, number: int, header: Header) -> tuple[Item, _Written]:
    """A title is read as text. The header and empty rows are copied."""
    if number < header.line:
        return Item(number, [line]), (line, [(0, len(line), False)])
    return Item(number, []), (line, [])


def redact_table(source: Source, run: Run) -> Iterator[str]:
    header, others = _header(source), set[int]()
    for texts, (written, cells) in run.each(source, _items(source, header, others)):
        if texts is None:
            yield WITHHELD + ending_of(written)
            continue
        at = 0
        for text, (start, end, is_quoted) in zip(texts, cells, strict=True):
            yield written[at:start] + (text.replace('"', '""') if is_quoted else text)
            at = end
        yield written[at:]
    run.name_others(source, "columns", [header.names[at] for at in sorted(others)])
