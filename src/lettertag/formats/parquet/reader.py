"""Parquet as Hugging Face datasets saves it, with the names of integer tags in its metadata."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lettertag.errors import LettertagError, require_extra
from lettertag.formats import losses
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import records_of
from lettertag.formats.parquet.writer import write_tagged_records
from lettertag.formats.records.reader import read_records
from lettertag.formats.records.writers import token_records
from lettertag.formats.source import Source
from lettertag.text.document import Document


def _tag_names(metadata: dict[bytes, bytes] | None) -> dict[str, Sequence[str]]:
    """A column of tags is a Sequence or List of ClassLabel, or a JSON list around one."""
    info = json.loads((metadata or {}).get(b"huggingface", b"{}")).get("info", {})
    found: dict[str, Sequence[str]] = {}
    for column, feature in (info.get("features") or {}).items():
        inner = feature[0] if isinstance(feature, list) else feature.get("feature")
        if isinstance(inner, dict) and inner.get("_type") == "ClassLabel":
            found[column] = list(map(str, inner["names"]))
    return found


def is_parquet(source: Source) -> bool:
    return source.head_bytes.startswith(b"PAR1") or source.suffix == ".parquet"


def read_parquet(source: Source) -> Iterator[Document]:
    """Errors give a row's number as its line."""
    require_extra("parquet", "Parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    def unreadable(error: Exception) -> LettertagError:
        return source.error(None, f"this is not a sound Parquet file ({error}). Export it again.")

    latest: list[Any] = [None]

    def rows() -> Iterator[dict[str, Any]]:
        try:
            for batch in file.iter_batches(1024, use_threads=False):
                batch.validate(full=True)
                for number, row in enumerate(batch.to_pylist()):
                    latest[0] = batch, number
                    yield row
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise unreadable(error) from error

    try:
        # Parquet is read from its end, which a pipe or gzip only allows from memory.
        in_place = source.path.is_file() and source.path.suffix != ".gz"
        content = source.path if in_place else pyarrow.BufferReader(source.whole_bytes())
        file = pyarrow.parquet.ParquetFile(content)
        tag_names = _tag_names(file.schema_arrow.metadata)
    except (
        pyarrow.ArrowException,
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise unreadable(error) from error
    for_tagging = source.options.ignore_labels
    filled = (
        {k: v for k, v in row.items() if v is not None or for_tagging or k == "text"}
        for row in rows()
    )
    for document in read_records(source, enumerate(filled, 1), tag_names):
        if for_tagging and not document.presplit:  # Then each row gives a document at once.
            document.source[0].arrow = latest[0]
        yield document


def write_parquet(documents: Iterable[Document], options: WriteOptions, path: Path) -> None:
    require_extra("parquet", "Parquet", "pyarrow")
    import pyarrow

    first, documents = losses.peek(documents, 0)
    try:
        if (
            first
            and losses.is_prediction(first[0])
            and records_of(first[0].source)
            and not first[0].presplit
        ):
            write_tagged_records(documents, path)
        else:
            _write_words(documents, options, path)
    except (pyarrow.ArrowException, UnicodeError, OverflowError) as error:
        raise LettertagError(f"Parquet cannot hold these records ({error}). Use jsonl.") from error


def _write_words(documents: Iterable[Document], options: WriteOptions, path: Path) -> None:
    """The schema names every tag, so the table is gathered in memory before it is written."""
    import pyarrow.parquet

    rows = [r for n, d in enumerate(documents, 1) for r in token_records(d, options, n)]
    columns = {key: [row.get(key) for row in rows] for key in {k: 0 for row in rows for k in row}}
    features = {}
    for key in {"tags", "predicted"} & columns.keys():
        tags = {tag for row in columns[key] if isinstance(row, list) for tag in row}
        if tags and all(isinstance(tag, str) for tag in tags):
            names = sorted(tags, key=lambda tag: (tag != "O", tag[2:], tag))
            numbers = {name: number for number, name in enumerate(names)}
            columns[key] = [row and [numbers[tag] for tag in row] for row in columns[key]]
            features[key] = {
                "feature": {"names": names, "_type": "ClassLabel"},
                "_type": "Sequence",
            }
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pyarrow.parquet.write_table(pyarrow.table(columns, metadata=metadata), path)
