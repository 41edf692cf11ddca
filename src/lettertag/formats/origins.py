"""What readers leave in `Document.source`, so that writers can give a file's other content back."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from lettertag.text.document import Document


class ColumnLayout(Struct, frozen=True):
    """Columns count from 0."""

    tabs: bool
    width: int
    widest: int
    """More than `width` where some rows of a numbered file have further columns."""
    indexed: bool
    conllu: bool
    word: int
    tag: int | str | None
    """A name is a key in CoNLL-U's last column."""
    lenient: bool = False
    """The tags are spans, and last: a row is whole if it ends in one."""
    predicted: bool = False
    """The file says that its column of tags is a model's."""
    filled: frozenset[int | str] = frozenset()
    """Of CoNLL-U's places for parts of speech and for entities, those that the file uses."""
    more_tags: tuple[int | str, ...] = ()
    """Where the further layers of nested spans are."""


class Lines(Struct, gc=False):
    """One sentence of a column file, with the comments and markers that lead up to it."""

    text: str
    words: list[int] | range
    """Which of the lines are words."""

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")


class ColumnOrigin(Struct, gc=False):
    layout: ColumnLayout
    sentences: list[Lines]


class Table(Struct, eq=False, kw_only=True):
    """What surrounds the rows of a CSV or TSV file."""

    names: tuple[str, ...]
    """A different one for each column."""
    header: list[str]
    """As it was written. Empty if the file has none."""
    titles: list[str]
    """The lines above the header."""
    csv_delimiter: str
    line_end: str
    has_byte_order_mark: bool
    holds_text: bool = False
    """It is a workbook's, where a cell may start with = and be no formula."""
    last_rows: Sequence[list[str]] = ()
    """The empty rows at the end, known once all has been read."""


class Row(Struct, gc=False):
    table: Table
    line: int
    cells: list[str]
    """At least one for each column."""
    before: Sequence[list[str]] = ()
    """The empty rows, markers and repeated headers since the last row."""
    problem: str | None = None


class TableLayout(Struct, frozen=True):
    """Of a table with one word a row."""

    table: Table
    word: int
    tag: int | None
    blank_rows: bool
    """Whether empty rows, rather than a column, divide the sentences."""
    more_tags: tuple[int, ...] = ()
    """The columns of the further layers of nested spans."""


class TableOrigin(Struct):
    layout: TableLayout
    sentences: list[list[Row]]


class Record(Struct):
    """A JSON object, or a row of a Parquet file or of a table of texts."""

    fields: dict[str, Any]
    line: int | None = None
    content_keys: tuple[str, ...] = ()
    """The field that holds the text or the words, and then those that hold labels."""
    has_words: bool = False
    """It is one sentence, as a list of words."""
    row: Row | None = None
    arrow: tuple[Any, int] | None = None
    """For a Parquet row, its batch and its number there."""
    problem: str | None = None
    """Why it could not be read."""
    parts: dict[str, Document] | None = None
    """Where several columns are tagged, a document for each."""


def records_of(source: Any) -> list[Record]:
    """One record for a document that was one, or one a sentence; otherwise none."""
    return source if isinstance(source, list) else []


def problems_of(source: Any) -> list[str]:
    """What could not be read of a document's records or rows, each with its place."""
    if isinstance(source, TableOrigin):
        return [row.problem for rows in source.sentences for row in rows if row.problem]
    return [record.problem for record in records_of(source) if record.problem]
