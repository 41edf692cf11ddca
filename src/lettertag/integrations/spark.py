"""Adding a column of spans to a Spark DataFrame, and redacting its columns."""

import atexit
import logging
import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lettertag.cores import available_threads
from lettertag.errors import LettertagError, require_extra
from lettertag.formats.parquet.arrow import spans_array
from lettertag.limits import MAX_DOCUMENT_CHARS
from lettertag.redaction.redactor import THRESHOLD, Choices, Redacted, Redactor
from lettertag.redaction.styles import Style
from lettertag.runtime.catalogue import DEFAULT_MODEL
from lettertag.runtime.model import Model
from lettertag.runtime.options import Options
from lettertag.runtime.rules.definition import Names, Patterns, Terms
from lettertag.runtime.rules.patterns import SlowPatternError, sparing_slow
from lettertag.runtime.tagger import SavedTagger, Tagger, load
from lettertag.text.document import Document
from lettertag.text.markups import Markup

log = logging.getLogger(__name__)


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


@lru_cache(maxsize=4)
def _worker_tagger(archive: str, options: Options) -> Tagger:
    from pyspark import SparkFiles

    return SavedTagger(Model(Path(SparkFiles.get(archive))), options)


def _decode(content: bytes | None) -> tuple[str | None, str | None]:
    """A cell's text, or else why it cannot be tagged. Spark lets a string hold any bytes."""
    try:
        text = None if content is None else content.decode()
    except UnicodeDecodeError as error:
        return None, f"The text is not UTF-8, at byte {error.start:,}."
    if text and len(text) > MAX_DOCUMENT_CHARS:
        return None, f"The text is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters."
    return text, None


def _tag_cells(archive: str, options: Options, cells: Iterable[bytes | None]) -> Any:
    import pandas

    decoded = list(map(_decode, cells))
    tagger = _worker_tagger(archive, options)
    tagged = sparing_slow(tagger.tag_many, [text or "" for text, _ in decoded])
    for row, result in enumerate(tagged):
        if isinstance(result, SlowPatternError):
            decoded[row] = None, str(result)
    errors = [error for _, error in decoded]
    for error in filter(None, errors):
        log.warning("A row gets null for its spans. %s", error)
    documents = (one if isinstance(one, Document) else Document("") for one in tagged)
    found = spans_array(documents, has_rules=options.rules.find_spans).to_pylist()
    spans = [None if text is None else own for (text, _), own in zip(decoded, found, strict=True)]
    return pandas.DataFrame({"spans": spans, "error": errors}, dtype=object)


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _find_texts(frame: Any, column: Any) -> Any:
    """A name is first taken letter for letter, and then as Spark reads it, as in `letter.body`."""
    from pyspark.errors import AnalysisException
    from pyspark.sql import functions, types

    names = [field.name for field in frame.schema if isinstance(field.dataType, types.StringType)]
    try:
        texts = column
        if isinstance(column, str):
            texts = functions.col(_quoted(column) if column in frame.columns else column)
        kinds = [type(field.dataType) for field in frame.select(texts).schema]
    except AnalysisException as error:
        if "AMBIGUOUS" in str(error):
            raise LettertagError(
                f"Several columns are called {column!r}. Rename one, or pass the Column itself."
            ) from error
        kinds = []
    if kinds != [types.StringType]:
        raise LettertagError(f"There is no column of strings {column!r}. Choose from: {names}.")
    return texts


def _refuse_taken(frame: Any, added: list[str]) -> None:
    all_names = [name.lower() for name in (*frame.columns, *added)]
    for name in added:
        if all_names.count(name.lower()) > 1:
            raise LettertagError(
                f"There is a column {name!r} already. Give another name in output= or errors=."
            )


def add_spans(
    frame: Any,
    column: Any = "text",
    *,
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    output: str = "spans",
    errors: str | None = None,
    threads: int | None = 1,
    int8: bool = True,
    context: bool = True,
    min_score: float = 0.0,
    jit: bool = True,
    markup: Markup = "auto",
    wrapped: bool | None = None,
    patterns: Patterns | None = None,
    terms: Terms | None = None,
    match_case: bool = False,
    detect: Names | None = None,
    phone_regions: Names | None = None,
    lexicon: Terms | None = None,
) -> Any:
    """Give a Spark DataFrame with one more column, which holds each text's spans.

    Each span has `start`, `end`, `text`, `label` and `score`, and with rules also `rule`. A null
    text gets null, and so does one that cannot be tagged. A model of plain tags gives a span for
    each word, and a nested span follows the one that holds it.

    Args:
        frame: The Spark DataFrame.
        column: The name of a column of strings or of a nested field, or a `Column`.
        model: The model, named as for `load`. It is opened on the driver, and sent to the
            executors.
        output: The name of the new column.
        errors: The name of a further column, which says why a text could not be tagged.
        threads: How many threads each task uses.

    The other arguments are as for `load`.
    """
    require_extra("spark", "Spark", "pyspark", "pyarrow", "pandas")
    from pyspark.sql import functions, types
    from pyspark.sql.pandas.types import from_arrow_type

    texts = _find_texts(frame, column)
    added = {"spans": output} | ({} if errors is None else {"error": errors})
    _refuse_taken(frame, list(added.values()))
    tagger = load(  # Refuses here, not in a task.
        model,
        threads=threads,
        int8=int8,
        context=context,
        min_score=min_score,
        jit=False,
        markup=markup,
        wrapped=wrapped,
        patterns=patterns,
        terms=terms,
        match_case=match_case,
        detect=detect,
        phone_regions=phone_regions,
        lexicon=lexicon,
    )
    archive = _ship(tagger.model, frame.sparkSession.sparkContext)
    sent = replace(tagger.options, jit=jit)

    spans = spans_array([], has_rules=sent.rules.find_spans)
    kind = types.StructType().add("spans", from_arrow_type(spans.type))
    tag = functions.pandas_udf(
        lambda cells: _tag_cells(archive, sent, cells), kind.add("error", "string")
    )
    # Only the texts go to Python. Were it deterministic, a later filter would tag them again.
    both = frame.withColumn(output, tag.asNondeterministic()(texts.cast("binary")))
    result = functions.col(_quoted(output))
    return both.withColumns({name: result[field] for field, name in added.items()})


@lru_cache(maxsize=4)
def _worker_redactor(archive: str | None, choices: Choices, threads: int | None) -> Redactor:
    model = _worker_tagger(archive, Options()).model if archive else None
    return Redactor.of(choices, model, available_threads(threads))


def _redact_rows(archive: str | None, choices: Choices, threads: int | None, columns: Any) -> Any:
    import pandas

    decoded = [list(map(_decode, row)) for row in columns.itertuples(index=False)]
    texts = ([text or "" for text, _ in row] for row in decoded)
    redactor, rows = _worker_redactor(archive, choices, threads), []
    for row, result in zip(decoded, redactor.attempt(texts), strict=True):
        errors = [error for _, error in row if error]
        if isinstance(result, Redacted) and not errors:
            rows.append(
                [*(old and new for (old, _), new in zip(row, result.texts, strict=True)), None]
            )
        else:
            rows.append([*[None] * len(row), str([*errors, result][0])])
            log.warning("A row gets null for its texts. %s", rows[-1][-1])
    return pandas.DataFrame(rows, columns=[*columns, "error"], dtype=object)


def redact_columns(
    frame: Any,
    columns: str | Sequence[str] = "text",
    *,
    errors: str | None = None,
    style: Style = "label",
    hide: Names | None = None,
    model: str | os.PathLike[str] | None = None,
    threshold: float = THRESHOLD,
    markup: Markup = "auto",
    patterns: Patterns | None = None,
    terms: Terms | None = None,
    match_case: bool = False,
    phone_regions: Names | None = None,
    threads: int | None = 1,
) -> Any:
    """Give a Spark DataFrame with some columns redacted in their places.

    A row is one document. One that cannot be redacted gets null in all these columns.

    Args:
        frame: The Spark DataFrame.
        columns: The name of a column of strings, or a list of such names.
        errors: The name of a further column, which says why a row could not be redacted.
        threads: How many threads each task uses.

    The other arguments are as for `Redactor`.
    """
    require_extra("spark", "Spark", "pyspark", "pyarrow", "pandas")
    from pyspark.sql import functions

    names = [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))
    for name in names or [""]:
        if name not in frame.columns:  # A nested field would gain a copy, and stay as it was.
            raise LettertagError(f"There is no column {name!r}. Choose from: {frame.columns}.")
    parts = {f"text_{n}": name for n, name in enumerate(names)}
    given = [_find_texts(frame, name).cast("binary").alias(part) for part, name in parts.items()]
    added = {} if errors is None else {"error": errors}
    _refuse_taken(frame, list(added.values()))
    redactor = Redactor(  # Refuses here, not in a task.
        style=style,
        hide=hide,
        model=model,
        threshold=threshold,
        markup=markup,
        patterns=patterns,
        terms=terms,
        match_case=match_case,
        phone_regions=phone_regions,
        threads=threads,
    )
    archive = _ship(redactor.model, frame.sparkSession.sparkContext) if redactor.model else None
    choices = redactor.choices
    if left := [name for name, kind in frame.dtypes if "string" in kind and name not in names]:
        log.warning("Not redacted: the columns %s.", ", ".join(map(repr, left)))
    redact = functions.pandas_udf(
        lambda rows: _redact_rows(archive, choices, threads, rows),
        ", ".join(f"{part} string" for part in [*parts, "error"]),
    )
    both = frame.withColumn(names[0], redact.asNondeterministic()(functions.struct(*given)))
    result = functions.col(_quoted(names[0]))
    return both.withColumns({name: result[part] for part, name in (parts | added).items()})
