"""Documents from whatever `train` and `evaluate` are handed."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from lettertag.errors import LettertagError
from lettertag.formats.corpus import read
from lettertag.formats.notes import Notes
from lettertag.formats.options import ReadOptions
from lettertag.formats.origins import Record
from lettertag.formats.parquet.reader import names_in_features
from lettertag.formats.records.reader import read_records
from lettertag.formats.records.shapes import as_fields
from lettertag.formats.source import Source
from lettertag.text.document import Document
from lettertag.text.spans import Span

Data = str | os.PathLike[str] | Iterable[Any]
_SHAPES = (
    "Give a path, Documents, (words, tags) pairs, (text, spans) pairs, dictionaries as in "
    "JSON Lines, or one split of a Hugging Face dataset."
)


def _plain(value: Any) -> Any:
    """Tuples, NumPy's types and our spans, as JSON would hold them."""
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, Span):
        return [value.start, value.end, value.label]
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


def _record(item: Any, number: int, source: Source) -> Record:
    if (fields := as_fields(_plain(item))) is None:
        raise source.error(number, f"cannot read this {type(item).__name__}. {_SHAPES}")
    return Record(fields, number)


def as_documents(data: Data, name: str) -> Iterator[Document]:
    """Errors call the data by `name`, and give an item's number as its line."""
    if isinstance(data, str | os.PathLike):
        yield from read(data)
        return
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise LettertagError(f"Cannot read a {type(data).__name__} as {name}. {_SHAPES}")
    items = iter(data)
    for first in items:
        if isinstance(first, Document):
            for item in chain([first], items):
                if not isinstance(item, Document):
                    raise LettertagError(f"In {name}, Documents are mixed with other things.")
                yield item
            return
        source = Source(name, ReadOptions(offsets="code-points"), Notes())
        features: dict[str, Any] = getattr(getattr(data, "features", None), "to_dict", dict)()
        records = (_record(x, n, source) for n, x in enumerate(chain([first], items), 1))
        yield from read_records(source, records, names_in_features(features))
        source.notes.warn()
