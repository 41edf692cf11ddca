"""Excel workbooks. Each sheet goes to the reader of tables, and errors give a row as its line."""

import contextlib
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from lettertag.errors import LettertagError
from lettertag.formats.origins import TableOrigin, records_of
from lettertag.formats.source import Source
from lettertag.formats.table.cells import guard_unless_number
from lettertag.formats.table.header import find_header
from lettertag.formats.table.reader import read_table
from lettertag.formats.table.shown import as_shown
from lettertag.text.document import Document

SUFFIXES = (".xlsx", ".xlsm")
_HEAD_ROWS, _MOST_ROWS = 2000, 1 << 20


def is_excel(source: Source) -> bool:
    start = source.head_bytes
    return start.startswith(b"PK\3\4") and (
        source.suffix in SUFFIXES or (not source.suffix and b"xl/workbook.xml" in start)
    )


@contextlib.contextmanager
def _refusing_damage(source: Source) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # About features that it does not read.
            yield
    except LettertagError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        problem = f"this is not a sound workbook ({error}). Save it again as .xlsx."
        raise source.error(None, problem) from error


def _cell(cell: Any) -> str:
    if not isinstance(value := cell.value, str):
        return "" if value is None else as_shown(value, cell.number_format)
    return value.replace("_x000D_", "\r")


def _rows(source: Source, sheet: Any) -> Iterator[list[str]]:
    with _refusing_damage(source):
        sheet.reset_dimensions()  # Some programs state them wrongly, which would lose cells.
        rows = islice(sheet.iter_rows(), _MOST_ROWS)
    while True:
        with _refusing_damage(source):
            some = [list(map(_cell, row)) for row in islice(rows, 500)]
        if not some:
            return
        for cells in some:
            while cells and not cells[-1]:
                cells.pop()
        yield from some


class _Sheet(Source):
    """A sheet as CSV, in which a line is a row even if its cells have line breaks."""

    def __init__(self, book: Source, name: str, rows: Iterator[list[str]]) -> None:
        super().__init__("sheet.csv", book.options, book.notes)
        self.name, first = name, list(islice(rows, _HEAD_ROWS))
        self._width = max(map(len, first), default=0)
        self.head_lines, self._later = list(map(self._as_line, first)), map(self._as_line, rows)
        self.head = "\n".join(self.head_lines[:2]) + "\n"

    def _as_line(self, cells: list[str]) -> str:
        quoted = ['"{}"'.format(cell.replace('"', '""')) if cell else "" for cell in cells]
        return ",".join(quoted) + "," * (self._width - len(cells)) if cells else ""

    def lines(self, blocks: Iterable[str] | None = None, keep_ends: bool = False) -> Iterator[str]:
        return (line + "\n" * keep_ends for line in chain(self.head_lines, self._later))


def _open(source: Source) -> Any:
    import openpyxl

    content = io.BytesIO(source.whole_bytes())
    with _refusing_damage(source):
        with zipfile.ZipFile(content) as archive:
            source.check_size(sum(member.file_size for member in archive.infolist()))
        return openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)


def _chosen_sheets(source: Source, book: Any) -> list[Any]:
    if (part := source.options.part) is None:
        return list(book.worksheets)
    if not (sheets := [s for s in book.worksheets if s.title.casefold() == part.casefold()]):
        listed = ", ".join(sheet.title for sheet in book.worksheets)
        raise source.error(None, f"there is no sheet {part!r}. Choose from: {listed}.")
    return sheets


def as_csv(source: Source) -> Source:
    """The one sheet that is shown or chosen, with no cell that a spreadsheet would run."""
    sheets = _chosen_sheets(source, _open(source))
    shown = [sheet for sheet in sheets if sheet.sheet_state == "visible" or len(sheets) == 1]
    if len(shown) != 1:
        raise source.error(None, f"this has {len(shown)} sheets. Choose one with --part.")
    rows = (list(map(guard_unless_number, cells)) for cells in _rows(source, shown[0]))
    return _Sheet(source, source.name, rows)


def _as_text(document: Document, sheet: str | None) -> Document:
    """In CSV, a workbook's text could turn into a formula, so writers must guard its cells."""
    if isinstance(origin := document.source, TableOrigin):
        origin.layout.table.holds_text, origin.layout.table.titles = True, []
    for record in records_of(origin):
        record.row = None
        if sheet is not None:
            record.fields.setdefault("sheet", sheet)
    return document


def read_excel(source: Source) -> Iterator[Document]:
    sheets, passed, n_read = _chosen_sheets(source, _open(source)), [], 0
    for sheet in sheets:
        title = sheet.title if len(sheets) > 1 else None
        name = f"{source.name}, sheet {title}" if title else source.name
        table = _Sheet(source, name, _rows(source, sheet))
        if not any(table.head_lines):
            continue
        if title and sheet.sheet_state != "visible":
            source.note("hidden sheets skipped; --part reads one", None, title)
        elif find_header(table, is_table=True) is None:
            passed.append(table)
            source.note("sheets skipped, with no column of words or texts", None, sheet.title)
        else:
            if (n_read := n_read + 1) > 1:
                source.note("further sheets read; --part chooses one", None, sheet.title)
            yield from (_as_text(document, title) for document in read_table(table))
    if not n_read:
        yield from read_table(passed[0]) if passed else ()  # It says what is lacking.
        raise source.empty("no sheet that is shown has any cells. Check the workbook.")
