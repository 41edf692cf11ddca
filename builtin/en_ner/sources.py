"""The texts that `en-ner` learns from, and those that are held out from it."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from raw import first_words, texts_of

import lettertag
from lettertag import Document


class Source(NamedTuple):
    file: str
    own_labels: dict[str, str] | None = None
    """Its annotators' labels that we use, as PERSON, ORG or PLACE. None for raw text."""
    most_documents: int | None = None
    divider: str = "\n"
    """What stands between the documents of raw text."""


class Sampled(NamedTuple):
    """Raw text of which the teacher labels only some paragraphs, from many documents."""

    file: str
    words: int
    n_held_out: int = 0
    """So many documents, the first, are labelled whole and not learned from."""
    divider: str = "\n\n"


_USUAL = {"PER": "PERSON", "ORG": "ORG", "LOC": "PLACE"}
WHOLE = {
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
    "en-news-globalvoices": Source("raw-text/en-news-globalvoices.txt.gz", divider="\n\n"),
}
SAMPLED = {
    name: Sampled(f"raw-text/{name}.txt.gz", words, n_held_out)
    for name, words, n_held_out in [
        ("en-news-wikinews-detok", 15_000, 322),
        ("en-news-senate", 70_000, 147),
        ("en-contracts", 79_000, 37),
        ("en-sec-filings", 76_000, 11),
        ("en-court", 80_000, 3),
        ("en-tech-ubuntu-chat", 80_000, 6),
        ("en-stackexchange", 50_000, 201),
        ("en-pmc-abstracts", 59_000, 55),
    ]
} | {
    "en-ntrex": Sampled("raw-ntrex/en.txt.gz", 40_000, divider="\n"),
    "en-wikinews-2019": Sampled("raw-wikinews-en/2019.csv.gz", 55_000),
    "en-wikinews-2020": Sampled("raw-wikinews-en/2020.csv.gz", 50_000),
}
_NAME_OR_NUMBER = re.compile(r"[\w,] [A-Z]\w|\d")
_KEPT_WITHOUT_THEM, _LONGEST_PARAGRAPH = 0.3, 1500


def documents_of(name: str, corpora: Path) -> list[Document]:
    """Raw documents are shuffled."""
    source = (WHOLE | SAMPLED)[name]
    if isinstance(source, Source) and source.own_labels is not None:
        return list(lettertag.read(corpora / source.file))
    return list(map(Document, texts_of(corpora / source.file, source.divider)))


def _paragraphs(name: str, corpora: Path) -> list[Document]:
    source, rng = SAMPLED[name], random.Random(0)
    documents = documents_of(name, corpora)
    held_out, others = (
        dict.fromkeys(line.strip() for document in part for line in document.text.split("\n"))
        for part in (documents[: source.n_held_out], documents[source.n_held_out :])
    )
    lines = [
        line
        for line in others
        if line not in held_out
        and 0 < len(line) <= _LONGEST_PARAGRAPH
        and (_NAME_OR_NUMBER.search(line) or rng.random() < _KEPT_WITHOUT_THEM)
    ]
    rng.shuffle(lines)
    return list(map(Document, first_words(lines, source.words)))


def training_texts(corpora: Path) -> dict[str, list[Document]]:
    """By the names under which their labels are stored."""
    whole = {name: documents_of(name, corpora)[: s.most_documents] for name, s in WHOLE.items()}
    return whole | {f"{name}-paragraphs": _paragraphs(name, corpora) for name in SAMPLED}


def held_out_texts(corpora: Path) -> dict[str, list[Document]]:
    sizes = {name: source.n_held_out for name, source in SAMPLED.items() if source.n_held_out}
    return {name: documents_of(name, corpora)[:size] for name, size in sizes.items()}


def all_texts(corpora: Path) -> Iterator[list[str]]:
    """Each source's, less those that are held out."""
    for name, source in (WHOLE | SAMPLED).items():
        texts = [document.text for document in documents_of(name, corpora)]
        yield texts[source.n_held_out :] if name in SAMPLED else texts[: source.most_documents]
