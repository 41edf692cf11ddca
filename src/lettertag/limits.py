"""Sizes past which input is refused."""

MAX_DOCUMENT_CHARS = 10_000_000
MAX_DISTINCT_TAGS = 1_000
