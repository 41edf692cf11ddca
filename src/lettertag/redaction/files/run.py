"""What the kinds of file share: redacting their items in batches, and keeping count."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from typing import NamedTuple, TextIO

from lettertag.errors import LettertagError, place
from lettertag.formats.source import Source
from lettertag.redaction.redactor import Redactor

log = logging.getLogger(__name__)
WITHHELD = "[WITHHELD]"
"""It stands in for an item that could not be redacted."""


class Item(NamedTuple):
    """One document of a file."""

    line: int | None
    texts: Sequence[str]
    problem: str | None = None
    """Why it cannot be read, with its place."""


class Run:
    """
    Args:
        keys: Where to write each document's key, if anywhere.
    """

    def __init__(self, redactor: Redactor, keys: TextIO | None) -> None:
        self.redactor, self._keys = redactor, keys
        self.counts: Counter[str] = Counter()
        self.n_withheld = 0
        self._said: set[str] = set()

    def withhold(self, problem: str) -> None:
        self.n_withheld += 1
        log.warning("Withheld: %s", problem)

    def each[T](
        self, source: Source, items: Iterable[tuple[Item, T]], *, are_pages: bool = False
    ) -> Iterator[tuple[list[str] | None, T]]:
        """Each item's redacted texts, or None if it is withheld, with what came beside it."""
        ahead, behind = tee(items)
        documents = (() if item.problem else item.texts for item, _ in ahead)
        results = self.redactor.attempt(documents, are_pages=are_pages)
        for result, (item, beside) in zip(results, behind, strict=True):
            if item.problem or isinstance(result, LettertagError):
                self.withhold(item.problem or f"{place(source.name, item.line)}: {result}")
                yield None, beside
                continue
            self.counts.update(result.counts)
            if self._keys and result.key:
                record = {"file": source.name, "line": item.line, "key": result.key}
                self._keys.write(json.dumps(record) + "\n")
            yield result.texts, beside

    def name_others(self, source: Source, kind: str, names: Iterable[str]) -> None:
        """Say which columns or fields have text and were left, once for files that are alike."""
        if (listed := ", ".join(map(repr, names))) and listed not in self._said:
            self._said.add(listed)
            log.warning(
                "Not redacted, in %s: the %s %s. --text-column adds them.",
                source.name,
                kind,
                listed,
            )


def may_be_personal(value: str) -> bool:
    """It has a letter, or is a number as long as an account's or a telephone's."""
    return any(map(str.isalpha, value)) or sum(map(str.isdigit, value)) > 6


def exact_lines(source: Source) -> Iterator[str]:
    """Each with its own ending, which the last may lack."""
    has_ended = False

    def blocks() -> Iterator[str]:
        nonlocal has_ended
        yield from source.text_blocks(keep_bad_bytes=True)
        has_ended = True

    for line in source.lines(blocks(), keep_ends=True):
        yield line[:-1] if has_ended else line


def ending_of(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
