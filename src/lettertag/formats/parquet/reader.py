"""Parquet as Hugging Face datasets saves it, with the names of integer tags in its metadata."""

import json
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from lettertag.errors import LettertagError, require_extra
from lettertag.formats.names import LABELS, find_key
from lettertag.formats.origins import Record
from lettertag.formats.records.reader import read_records
from lettertag.formats.source import Source
from lettertag.text.document import Document


def _label_names(feature: Any) -> list[str]:
    """Those of the ClassLabel within a feature: a list of tags, or of spans with a label."""
    if isinstance(feature, list):
        return _label_names(feature[0])
    if not isinstance(feature, dict):
        return []
    if feature.get("_type") == "ClassLabel":
        return list(map(str, feature["names"]))
    return _label_names(feature.get("feature") or feature.get(find_key(feature, LABELS)))


def names_in_features(features: dict[str, Any]) -> dict[str, Sequence[str]]:
    return {column: _label_names(feature) for column, feature in features.items()}


def _tag_names(metadata: dict[bytes, bytes] | None) -> dict[str, Sequence[str]]:
    info = json.loads((metadata or {}).get(b"huggingface", b"{}")).get("info", {})
    return names_in_features(info.get("features") or {})


def is_parquet(source: Source) -> bool:
    return source.head_bytes.startswith(b"PAR1") or source.suffix == ".parquet"


def read_parquet(source: Source) -> Iterator[Document]:
    """Errors give a row's number as its line."""
    require_extra("parquet", "Parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    def unreadable(error: Exception) -> LettertagError:
        return source.error(None, f"this is not a sound Parquet file ({error}). Export it again.")

    for_tagging = source.options.ignore_labels

    def rows() -> Iterator[Record]:
        lines = count(1)
        try:
            for batch in file.iter_batches(1024, use_threads=False):
                batch.validate(full=True)
                for number, row in enumerate(batch.to_pylist()):
                    if not for_tagging:
                        row = {k: v for k, v in row.items() if v is not None or k == "text"}
                    yield Record(row, next(lines), arrow=(batch, number))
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
    yield from read_records(source, rows(), tag_names)
