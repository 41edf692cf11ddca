"""Writing Parquet. Columns that came from Parquet keep their types, and their names of tags."""

import contextlib
import json
import tempfile
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from lettertag.errors import LettertagError, require_extra
from lettertag.formats import losses, names
from lettertag.formats.layers import layers_beside
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import problems_of, records_of
from lettertag.formats.parquet.arrow import spans_array
from lettertag.formats.records.fields import file_field, merged
from lettertag.formats.records.json_stream import to_json
from lettertag.formats.records.words import token_records
from lettertag.formats.text_columns import by_prefix
from lettertag.text.document import Document

_BATCH_ROWS = 4096
_NOTHING = Document("")


def write_parquet(documents: Iterable[Document], options: WriteOptions, path: Path) -> None:
    require_extra("parquet", "Parquet", "pyarrow")
    import pyarrow

    first, documents = losses.peek(documents, 0)
    arrow = next((r.arrow for document in first for r in records_of(document.source)), None)
    given = arrow[0].schema if arrow else pyarrow.schema([])
    try:
        if first and losses.is_prediction(first[0]) and losses.is_one_record(first[0], options):
            _write_tagged_records(documents, options, given, path)
        else:
            _write_words(documents, options, given, path)
    except (pyarrow.ArrowException, UnicodeError, OverflowError) as error:
        raise LettertagError(f"Parquet cannot hold these records ({error}). Use jsonl.") from error


def _metadata(given: Any, columns: Iterable[str], ours: dict[str, Any]) -> dict[bytes, bytes]:
    """The input's metadata, with our columns' Hugging Face features, where they have any."""
    metadata, columns = dict(given.metadata or {}), set(columns)
    if not ours.keys().isdisjoint(given.names) or not columns.issuperset(given.names):
        metadata.pop(b"pandas", None)  # It describes columns that are no longer the same.
    theirs = {}
    with contextlib.suppress(ValueError, LookupError, TypeError):
        theirs = dict(json.loads(metadata[b"huggingface"])["info"]["features"])
    moved = {f"original_{name}" if name in ours else name: kind for name, kind in theirs.items()}
    features = {name: kind for name, kind in (moved | ours).items() if kind and name in columns}
    if features:
        metadata[b"huggingface"] = json.dumps({"info": {"features": features}}).encode()
    return metadata


def _write_words(
    documents: Iterable[Document], options: WriteOptions, given: Any, path: Path
) -> None:
    """The schema names every tag, so the table is gathered in memory before it is written."""
    import pyarrow.parquet

    rows = [r for n, d in enumerate(documents, 1) for r in token_records(d, options, n)]
    columns = {key: [row.get(key) for row in rows] for key in {k: 0 for row in rows for k in row}}
    features = {}
    ours = [name for name in ("tags", names.PREDICTED) if name in columns]
    for key in [*ours, *(key for name in ours for key in layers_beside(name, columns))]:
        tags = {tag for row in columns[key] if isinstance(row, list) for tag in row}
        if tags and all(isinstance(tag, str) for tag in tags):
            known = sorted(tags, key=lambda tag: (tag != "O", tag[2:], tag))
            numbers = {name: number for number, name in enumerate(known)}
            columns[key] = [row and [numbers[tag] for tag in row] for row in columns[key]]
            features[key] = {
                "feature": {"names": known, "_type": "ClassLabel"},
                "_type": "Sequence",
            }
    for field in given:
        if field.name in columns.keys() - {"tokens", *features}:
            with contextlib.suppress(pyarrow.ArrowException):  # Another file's may differ.
                columns[field.name] = pyarrow.array(columns[field.name], field.type)
    columns = {name: _column(values, name, options) for name, values in columns.items()}
    table = pyarrow.table(columns, metadata=_metadata(given, columns, features))
    pyarrow.parquet.write_table(table, path)


def _as_text(values: list[Any], name: str, options: WriteOptions) -> Any:
    """For a field whose values have no one type, so that a stray one does not cost the file."""
    import pyarrow

    if (
        kind := f"fields written as text, having values of several types: {name}"
    ) not in options.notes.counts:
        options.notes.add(kind, "the input", None)
    texts = (v if isinstance(v, str | None) else to_json(v) for v in values)
    return pyarrow.array([t and t.encode("utf-8", "backslashreplace") for t in texts], "string")


def _column(values: list[Any], name: str, options: WriteOptions) -> Any:
    import pyarrow

    try:
        return pyarrow.array(values, from_pandas=True)  # NaN is an empty cell.
    except pyarrow.ArrowException, UnicodeError, OverflowError:
        return _as_text(values, name, options)


def _tables(documents: Iterable[Document], options: WriteOptions) -> Iterator[Any]:
    import pyarrow

    def batch_of(document: Document) -> int:
        records = records_of(document.source)
        return id(records[0].arrow[0]) if records and records[0].arrow else 0

    for from_arrow, run in groupby(documents, batch_of):
        while some := list(islice(run, _BATCH_ROWS)):
            if from_arrow:
                batch, rows = some[0].source[0].arrow[0], [d.source[0].arrow[1] for d in some]
                columns = dict(zip(batch.schema.names, batch.take(rows).columns, strict=True))
            else:
                fields = [
                    d.source[0].fields if records_of(d.source) else {"text": d.text} for d in some
                ]
                keys = {key: None for record in fields for key in record}
                columns = {key: _column([f.get(key) for f in fields], key, options) for key in keys}
            places = {key: [d.file for d in some] for key in file_field(some[0], options, columns)}
            problems = [next(iter(problems_of(d.source)), None) for d in some]
            parts = [{} if bad else by_prefix(d) for d, bad in zip(some, problems, strict=True)]
            ours = {
                f"{prefix}spans": spans_array(
                    [own.get(prefix, _NOTHING) for own in parts],
                    pyarrow.array([prefix not in own for own in parts], "bool"),
                    options.has_rules,
                )
                for prefix in {prefix: None for d in some for prefix in by_prefix(d)}
            }
            columns = merged(places | columns, dict.fromkeys(ours))
            if any(problems):
                ours["tagging_error" if "error" in columns else "error"] = problems
            yield pyarrow.table(columns | ours)


def _write_tagged_records(
    documents: Iterable[Document], options: WriteOptions, given: Any, path: Path
) -> None:
    """A late record may add a column or widen a type, so batches wait on disk for the schema."""
    import pyarrow
    import pyarrow.parquet

    with tempfile.TemporaryFile(dir=path.parent if path.is_file() else None) as spool:
        kinds: dict[str, Any] = {}
        mixed, sizes = set(), []
        for table in _tables(documents, options):
            for field in table.schema:
                both = [pyarrow.schema([f]) for f in (kinds.get(field.name, field), field)]
                try:
                    (kinds[field.name],) = pyarrow.unify_schemas(both, promote_options="permissive")
                except pyarrow.ArrowException:
                    mixed.add(field.name)
            before = spool.tell()
            with pyarrow.ipc.new_stream(spool, table.schema) as stream:
                stream.write(table)
            sizes.append(spool.tell() - before)
        spool.seek(0)
        schema = pyarrow.schema(
            [(name, "string") if name in mixed else f for name, f in kinds.items()]
        )
        schema = schema.with_metadata(_metadata(given, schema.names, {"spans": None}))
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            for size in sizes:
                table = pyarrow.ipc.open_stream(spool.read(size)).read_all()
                for name in mixed.intersection(table.column_names):
                    text = _as_text(table[name].to_pylist(), name, options)
                    table = table.drop_columns(name).append_column(name, text)
                parts = schema.empty_table(), table
                writer.write(pyarrow.concat_tables(parts, promote_options="permissive"))
