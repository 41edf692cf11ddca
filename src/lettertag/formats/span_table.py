"""The long table, with a row for each span: as a pandas DataFrame, or in a file."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lettertag.errors import LettertagError, require_extra
from lettertag.formats import names
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import problems_of, records_of
from lettertag.formats.records.fields import file_field
from lettertag.formats.records.json_stream import to_json
from lettertag.formats.registry import FORMATS, Format
from lettertag.formats.table.cells import guard_unless_number
from lettertag.formats.table.writer import format_rows
from lettertag.formats.text_columns import parts_of
from lettertag.text.document import Document
from lettertag.text.highlighting import labelled_stretches

_TYPES = {"start": "int64", "end": "int64", "text": "string", "label": "string", "score": "float64"}
_BATCH_ROWS = 65_536


def to_frame(documents: Iterable[Document] | Document) -> Any:
    """Give a pandas DataFrame with a row for each span, or for each word that has a plain tag.

    Its columns are `document`, `start`, `end`, `text`, `label` and `score`. If a rule found any
    span, `rule` follows. It needs the `pandas` extra.

    Args:
        documents: One labelled document, or any number. The column `document` counts them from 0,
            or has their index if they are a pandas Series.
    """
    require_extra("pandas", "to_frame", "pandas")
    import pandas

    given: Any = [documents] if isinstance(documents, Document) else documents
    numbers, spans = [], []
    for number, document in enumerate(given):
        if not isinstance(document, Document):
            raise LettertagError(
                f"to_frame takes documents, not a {type(document).__name__}. Tag the texts first."
            )
        spans += (own := labelled_stretches(document))
        numbers += [number] * len(own)
    is_series = isinstance(given, pandas.Series)
    columns = {"document": given.index[numbers] if is_series else pandas.array(numbers, "int64")}
    has_rules = any(span.rule for span in spans)
    for name, kind in (_TYPES | {"rule": "object"} if has_rules else _TYPES).items():
        values = [getattr(span, name) for span in spans]
        columns[name] = pandas.Series(values, dtype=str if kind == "string" else kind)
    return pandas.DataFrame(columns)


def _rows(documents: Iterable[Document], options: WriteOptions) -> Iterator[dict[str, Any]]:
    """With what is needed to join each span to its item: its file, line and id."""
    for number, document in enumerate(documents):
        fields = next((record.fields for record in records_of(document.source)), {})
        ids = [fields[key] for key in names.find_keys(fields, None, ("id",))]
        place = {"document": number, **file_field(document, options), "line": document.line}
        place["id"] = None if ids in ([], [None]) else str(ids[0])
        for column, part in (parts_of(document) or {"": document}).items():
            where = place | {"column": column} if options.names_columns else place
            yield from (where | span.to_dict() for span in labelled_stretches(part))
        yield from (place | {"error": problem} for problem in problems_of(document.source))


def _columns(options: WriteOptions) -> dict[str, str]:
    files = {"file": "string"} if options.names_files else {}
    place = {"document": "int64", **files, "line": "int64", "id": "string"}
    place |= {"column": "string"} if options.names_columns else {}
    rule = {"rule": "string"} if options.has_rules else {}
    return place | _TYPES | rule | {"error": "string"}


def _as_json(documents: Iterable[Document], options: WriteOptions) -> Iterator[str]:
    return (f"{to_json(row)}\n" for row in _rows(documents, options))


def _as_table(
    documents: Iterable[Document], options: WriteOptions, delimiter: str
) -> Iterator[str]:
    header = list(_columns(options))
    values = (map(row.get, header) for row in _rows(documents, options))
    rows = (["" if v is None else guard_unless_number(str(v)) for v in row] for row in values)
    return format_rows(chain([header], rows), delimiter)


def _as_parquet(documents: Iterable[Document], options: WriteOptions, path: Path) -> None:
    require_extra("parquet", "Parquet", "pyarrow")
    import pyarrow.parquet

    schema, rows = pyarrow.schema(_columns(options).items()), _rows(documents, options)
    try:
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            while batch := list(islice(rows, _BATCH_ROWS)):
                writer.write(pyarrow.Table.from_pylist(batch, schema))
    except UnicodeError as error:
        raise LettertagError(f"Parquet cannot hold these spans ({error}). Use jsonl.") from error


def long_form(name: str | None) -> Format:
    """A format that writes a row for each span, in place of one for each document."""
    forms: dict[str, dict[str, Any]] = {
        "jsonl": {"to_text": _as_json},
        "csv": {"to_text": partial(_as_table, delimiter=",")},
        "tsv": {"to_text": partial(_as_table, delimiter="\t")},
        "parquet": {"to_path": _as_parquet},
    }
    if name not in forms:
        raise LettertagError(f"--long needs --to with one of: {', '.join(forms)}.")
    return FORMATS[name]._replace(**forms[name])
