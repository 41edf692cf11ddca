"""Sizes past which input is refused."""

MAX_DOCUMENT_CHARS = 10_000_000
MAX_RECORD_CHARS = 100_000_000
"""One line or JSON record of a file, which holds a document with its escapes and labels."""
MAX_WHOLE_BYTES = 500_000_000
"""What must be unpacked into memory: a DocBin, a workbook, or Parquet through gzip or a pipe."""
MAX_PYTHON_CHARS = 10_000_000
"""Data written as Python, whose syntax tree takes about a hundred times its size."""
MAX_DISTINCT_TAGS = 1_000
MAX_REQUEST_BYTES = 10_000_000
MAX_REQUEST_TEXTS = 100_000
MAX_BATCH_BYTES = 250_000_000
MAX_BATCH_TASKS = 1_000_000
"""Label Studio sends all selected tasks at once. These two are its own limits on an import."""

TOO_LONG = (
    f"is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters a document. "
    "Divide it; for a file, --documents line may do that."
)
TOO_MANY_TAGS = (
    f"has more than the limit of {MAX_DISTINCT_TAGS:,} distinct tags. "
    "Check that the right column is read (--tag-column)."
)
