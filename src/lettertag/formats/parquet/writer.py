"""Writing Parquet. Columns that came from Parquet keep their types, and their names of tags."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from lettertag.errors import LettertagError, require_extra
from lettertag.formats import losses, names
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import problems_of, records_of
from lettertag.formats.parquet.arrow import spans_array
from lettertag.formats.records.fields import Fields, file_field, merged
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
    theirs = json.loads(metadata.get(b"huggingface", b"{}")).get("info", {}).get("features") or {}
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
    for key in {"tags", names.PREDICTED} & columns.keys():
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
            columns[field.name] = pyarrow.array(columns[field.name], field.type)
    table = pyarrow.table(columns, metadata=_metadata(given, columns, features))
    pyarrow.parquet.write_table(table, path)


def _fields(document: Document) -> Fields:
    """What made a record bad is turned into text, so that it fits its column."""
    for record in records_of(document.source)[:1]:
        if not record.problem:
            return {
                k: None if v != v and k in record.content_keys else v
                for k, v in record.fields.items()
            }
        fields = dict(record.fields)
        for key, value in fields.items():
            if isinstance(value, str) or key in record.content_keys:
                text = value if isinstance(value, str) else to_json(value)
                fields[key] = text.encode("utf-8", "backslashreplace").decode()
        return fields
    return {"text": document.text}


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
                fields = list(map(_fields, some))
                keys = {key: None for record in fields for key in record}
                columns = {key: [record.get(key) for record in fields] for key in keys}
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
        schema, sizes = pyarrow.schema([]), []
        for table in _tables(documents, options):
            schema = pyarrow.unify_schemas([schema, table.schema], promote_options="permissive")
            before = spool.tell()
            with pyarrow.ipc.new_stream(spool, table.schema) as stream:
                stream.write(table)
            sizes.append(spool.tell() - before)
        spool.seek(0)
        schema = schema.with_metadata(_metadata(given, schema.names, {"spans": None}))
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            for size in sizes:
                parts = schema.empty_table(), pyarrow.ipc.open_stream(spool.read(size)).read_all()
                writer.write(pyarrow.concat_tables(parts, promote_options="permissive"))
