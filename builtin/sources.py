"""The texts that the built-in models learn from, and the teacher's stored labels for them."""

import gzip
import json
import random
from pathlib import Path
from typing import NamedTuple

import xxhash

import lettertag
from lettertag import Document

LABELS = Path(__file__).with_name("labels")
Offsets = list[tuple[int, int, str]]


class Source(NamedTuple):
    file: str
    own_labels: dict[str, str] | None = None
    """Its annotators' labels that we use, as PERSON, ORG or PLACE. None for raw text."""
    most_documents: int | None = None
    divider: str = "\n"
    """What stands between the documents of raw text."""


_USUAL = {"PER": "PERSON", "ORG": "ORG", "LOC": "PLACE"}
SOURCES = {
    "uner-en-ewt": Source("uner-en-ewt/train.iob2.gz", _USUAL),
    "btc": Source("btc/train.txt.gz", _USUAL),
    "wnut17": Source(
        "wnut17/train.txt.gz",
        {"person": "PERSON", "corporation": "ORG", "group": "ORG", "location": "PLACE"},
    ),
    "wikigold": Source("wikigold/train.txt.gz", _USUAL),
    "masc-ne": Source("masc-ne/train.tsv.gz", {}),  # Its own labels are noisier than the teacher's.
    "gap": Source("raw-en/gap.txt.gz", most_documents=3000),
    "wikipedia": Source("raw-en/wikipedia.txt.gz", most_documents=10_528),
}
# The teacher's labels for these are kept, but `en-ner` has not learned from them.
OTHER_KINDS = {
    name: Source(f"raw-text/{name}.txt.gz", divider="\n\n")
    for name in """en-news-globalvoices en-news-wikinews-detok en-news-senate en-contracts
    en-sec-filings en-court en-tech-ubuntu-chat en-stackexchange en-pmc-abstracts""".split()
}
ALL_SOURCES = SOURCES | OTHER_KINDS


def documents_of(name: str, corpora: Path) -> list[Document]:
    """Raw documents are shuffled. Those past `most_documents` are left for testing."""
    source = ALL_SOURCES[name]
    if source.own_labels is not None:
        return list(lettertag.read(corpora / source.file))
    with gzip.open(corpora / source.file, "rt", encoding="utf-8") as file:
        texts = [text.strip() for text in file.read().removesuffix("\n").split(source.divider)]
    random.Random(0).shuffle(texts)
    return [Document(text) for text in texts]


def _checksum(document: Document) -> int:
    return xxhash.xxh32_intdigest(document.text.encode())


def stored_labels(name: str, documents: list[Document]) -> list[Offsets]:
    """For as many of the first documents as the teacher has labelled."""
    path = LABELS / f"{name}.jsonl.gz"
    if not path.exists():
        return []
    with gzip.open(path) as file:
        records = list(map(json.loads, file))
    if any(r[0] != _checksum(d) for r, d in zip(records, documents, strict=False)):
        raise SystemExit(f"{path} is for another text than {ALL_SOURCES[name].file}. Delete it.")
    return [[tuple(span) for span in record[1:]] for record in records]


def store_labels(name: str, documents: list[Document], labels: list[Offsets]) -> None:
    """Append a line for each document: its text's checksum, then its spans."""
    lines = [
        json.dumps([_checksum(document), *spans], separators=(",", ":")) + "\n"
        for document, spans in zip(documents, labels, strict=True)
    ]
    LABELS.mkdir(exist_ok=True)
    with (LABELS / f"{name}.jsonl.gz").open("ab") as file:
        file.write(gzip.compress("".join(lines).encode(), mtime=0))
