"""What readers leave in `Document.source`, so that writers can give a file's other content back."""

from typing import Any

from msgspec import Struct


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


class TableLayout(Struct, frozen=True):
    header: tuple[str, ...]
    delimiter: str
    word: int
    tag: int | None
    blank_rows: bool
    """Whether empty rows, rather than a column, divide the sentences."""


class TableOrigin(Struct):
    layout: TableLayout
    sentences: list[list[list[str]]]


class Record(Struct):
    """A JSON object, or a row of a Parquet file or of a table of texts."""

    fields: dict[str, Any]
    content_keys: tuple[str, ...] = ()
    """The fields that hold the text and the labels."""
    arrow: tuple[Any, int] | None = None
    """For a Parquet row, its batch and its number there."""


def records_of(source: Any) -> list[Record]:
    """One record for a document that was one, or one a sentence; otherwise none."""
    return source if isinstance(source, list) else []
