"""Adding a column of spans to a Spark DataFrame."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from lettertag.errors import LettertagError, require_extra
from lettertag.formats.parquet.arrow import spans_array
from lettertag.runtime.model import DEFAULT_MODEL, Model
from lettertag.runtime.tagger import Tagger, load


@cache
def _scratch_folder() -> Path:
    """Spark reads an archive from here whenever an executor joins."""
    folder = Path(tempfile.mkdtemp(prefix="lettertag-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _ship(model: Model, context: Any) -> str:
    """Send the model to every executor, once for each application, and give its name there."""
    name = f"lettertag-{model.checksum}"
    archive = _scratch_folder() / f"{name}.zip"
    if not archive.exists():
        model.copy_to(copy := _scratch_folder() / name)
        shutil.make_archive(str(copy), "zip", copy)
        shutil.rmtree(copy)
    if not any(archive.name in listed for listed in context.listArchives):
        context.addArchive(str(archive))
    return archive.name


@cache
def _worker_tagger(archive: str, min_score: float) -> Tagger:
    from pyspark import SparkFiles

    return load(Path(SparkFiles.get(archive)), threads=1, min_score=min_score)


def add_spans(
    frame: Any,
    column: str = "text",
    *,
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    output: str = "spans",
    min_score: float = 0.0,
) -> Any:
    """The DataFrame with one more column: each text's start, end, text, label and score.

    A null text gets null. A model of plain tags gives a span for each word.
    """
    require_extra("spark", "Spark", "pyspark", "pyarrow")
    from pyspark.sql import types
    from pyspark.sql.pandas.types import from_arrow_type

    texts = [field.name for field in frame.schema if isinstance(field.dataType, types.StringType)]
    if column not in texts:
        raise LettertagError(f"There is no column of strings {column!r}. Choose from: {texts}.")
    if output.lower() in map(str.lower, frame.columns):
        raise LettertagError(f"There is a column {output!r} already. Give another output=.")
    opened = load(model, min_score=min_score, jit=False).model  # Refuses here, not in a task.
    archive = _ship(opened, frame.sparkSession.sparkContext)

    def tag(batches: Iterable[Any]) -> Iterator[Any]:
        tagger = _worker_tagger(archive, min_score)
        for batch in batches:
            given = batch.column(column)
            tagged = tagger.tag_many(text or "" for text in given.to_pylist())
            yield batch.append_column(output, spans_array(tagged, given.is_null()))

    added = types.StructField(output, from_arrow_type(spans_array([]).type))
    return frame.mapInArrow(tag, types.StructType([*frame.schema, added]))
