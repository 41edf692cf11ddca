"""Parquet, whose other columns and schema stay as they were."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from lettertag.errors import require_extra
from lettertag.formats.source import Source
from lettertag.redaction.files.columns import chosen_places
from lettertag.redaction.files.run import WITHHELD, Item, Run

_BATCH_ROWS = 20_000


def _holds_strings(kind: Any) -> bool:
    from pyarrow import types

    kind = kind.value_type if types.is_dictionary(kind) else kind
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def _batches(source: Source, run: Run, file: Any) -> Iterator[Any]:
    import pyarrow

    schema, n_rows = file.schema_arrow, 0
    places = chosen_places(source, schema.names, None)
    for field in map(schema.field, places):
        if not _holds_strings(field.type):
            raise source.error(None, f"the column {field.name!r} does not hold strings. Cast it.")
    for batch in file.iter_batches(_BATCH_ROWS):
        rows = zip(*(batch.column(at).to_pylist() for at in places), strict=True)
        items = (
            (Item(n, [cell or "" for cell in row]), row) for n, row in enumerate(rows, n_rows + 1)
        )
        redacted = [
            [cell and text for cell, text in zip(row, texts or [WITHHELD] * len(row), strict=True)]
            for texts, row in run.each(source, items)
        ]
        columns = batch.columns
        for at, cells in zip(places, zip(*redacted, strict=True), strict=False):
            columns[at] = pyarrow.array(cells, pyarrow.large_string()).cast(schema.field(at).type)
        n_rows += len(batch)
        yield pyarrow.record_batch(columns, schema=schema)
    left = (field for at, field in enumerate(schema) if at not in places)
    run.name_others(
        source,
        "columns",
        [f.name for f in left if "string" in str(f.type) or "binary" in str(f.type)],
    )


def redact_parquet(source: Source, run: Run, target: BinaryIO) -> None:
    """A row's number serves as its line."""
    require_extra("parquet", "Parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    is_plain = source.path.is_file() and source.path.suffix != ".gz"
    try:
        file = pyarrow.parquet.ParquetFile(
            source.path if is_plain else pyarrow.BufferReader(source.whole_bytes())
        )
        with pyarrow.parquet.ParquetWriter(target, file.schema_arrow) as writer:
            for batch in _batches(source, run, file):
                writer.write_batch(batch)
    except pyarrow.ArrowException, UnicodeError:  # Their messages may quote a cell.
        raise source.error(None, "this is not sound Parquet. Save it again.") from None
