"""The teachers' labels, kept as offsets and checksums without the text. They take hours to make."""

import gzip
import json
from collections.abc import Callable, Iterator
from pathlib import Path

import xxhash
from noise import Tagged

from lettertag import Document
from lettertag.runtime.batching import grouped
from lettertag.text.annotation import TextSpans
from lettertag.text.spans import Mark

LABELS = Path(__file__).with_name("labels")
Offsets = list[tuple[int, int, str]]
Label = Callable[[list[Document]], list[Offsets]]
_CHARS_AT_ONCE = 100_000


def _checksum(document: Document) -> int:
    return xxhash.xxh32_intdigest(document.text.encode())


def stored_labels(name: str, documents: list[Document]) -> list[Offsets]:
    """For as many of the first documents as the teacher has labelled."""
    path = LABELS / f"{name}.jsonl.gz"
    if not path.exists():
        return []
    with gzip.open(path) as file:
        records = list(map(json.loads, file))[: len(documents)]
    if any(r[0] != _checksum(d) for r, d in zip(records, documents, strict=False)):
        raise SystemExit(f"{path} is for another text than the corpus now has. Delete it.")
    return [[tuple(span) for span in record[1:]] for record in records]


def _store(name: str, documents: list[Document], labels: list[Offsets]) -> None:
    """Append a line for each document: its text's checksum, then its spans."""
    lines = [
        json.dumps([_checksum(document), *spans], separators=(",", ":")) + "\n"
        for document, spans in zip(documents, labels, strict=True)
    ]
    with (LABELS / f"{name}.jsonl.gz").open("ab") as file:
        file.write(gzip.compress("".join(lines).encode(), mtime=0))


def _label_the_rest(name: str, documents: list[Document], label: Label) -> Iterator[bool]:
    """Pauses each time that it has stored a group's labels."""
    n_done = len(stored_labels(name, documents))
    for group in grouped(documents[n_done:], lambda document: len(document.text), _CHARS_AT_ONCE):
        _store(name, group, label(group))
        print(f"{name}: {(n_done := n_done + len(group))} of {len(documents)}", flush=True)
        yield True


def labelled(
    texts: dict[str, list[Document]], label: Label
) -> dict[str, list[tuple[Document, Offsets]]]:
    """Each source's documents with the teacher's spans. It runs only where none are stored."""
    runs = [_label_the_rest(name, documents, label) for name, documents in texts.items()]
    while runs:  # In turns, so that an interruption leaves some of every kind.
        runs = [run for run in runs if next(run, False)]
    return {
        name: list(zip(documents, stored_labels(name, documents), strict=True))
        for name, documents in texts.items()
    }


def with_spans(document: Document, spans: Offsets) -> Document:
    marks = [Mark(((start, end),), label) for start, end, label in spans]
    return document.with_annotation(TextSpans.of(document.text, marks))


def sentences_with(document: Document, spans: Offsets) -> list[Tagged]:
    return [(s.words, s.tags) for s in with_spans(document, spans).sentences]
