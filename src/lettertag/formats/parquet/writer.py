"""Writing tagged records as Parquet, a batch at a time."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from lettertag.formats.origins import records_of
from lettertag.formats.parquet.arrow import spans_array
from lettertag.formats.records.writers import merged
from lettertag.text.document import Document

_BATCH_ROWS = 4096


def _tables(documents: Iterable[Document]) -> Iterator[Any]:
    """Rows that came from Parquet are taken from there, and so keep their types."""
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
                fields = [d.source[0].fields if d.source else {"text": d.text} for d in some]
                keys = {key: None for record in fields for key in record}
                columns = {key: [record.get(key) for record in fields] for key in keys}
            yield pyarrow.table(merged(columns, {"spans": None}) | {"spans": spans_array(some)})


def write_tagged_records(documents: Iterable[Document], path: Path) -> None:
    """A late record may add a column or widen a type, so batches wait on disk for the schema."""
    import pyarrow
    import pyarrow.parquet

    with tempfile.TemporaryFile(dir=path.parent if path.is_file() else None) as spool:
        schema, sizes = pyarrow.schema([]), []
        for table in _tables(documents):
            schema = pyarrow.unify_schemas([schema, table.schema], promote_options="permissive")
            before = spool.tell()
            with pyarrow.ipc.new_stream(spool, table.schema) as stream:
                stream.write(table)
            sizes.append(spool.tell() - before)
        spool.seek(0)
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            for size in sizes:
                parts = schema.empty_table(), pyarrow.ipc.open_stream(spool.read(size)).read_all()
                writer.write(pyarrow.concat_tables(parts, promote_options="permissive"))
