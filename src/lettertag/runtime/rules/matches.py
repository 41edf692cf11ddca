"""What the rules give a tagger. It stands apart, so that one with no rules imports no more."""

from typing import NamedTuple

from lettertag.arrays import Array
from lettertag.text.schemes import Chunk
from lettertag.text.spans import Span


class Matches(NamedTuple):
    """What the rules found in a batch, in reading order and never overlapping."""

    spans: dict[int, list[Span]]
    """By the number of their document."""
    chunks: list[Chunk]
    """The words that each touches, counted through the batch."""
    claims: Array | None
    """As `Decoder.decode` takes them."""


NO_MATCHES = Matches({}, [], None)
