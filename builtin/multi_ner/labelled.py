"""The corpora that people labelled, reduced to people, organisations and places."""

import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import lettertag
from lettertag import Document
from lettertag.text import schemes
from lettertag.text.tokenizer import Tokenizer
from multi_ner.conventions import CONVENTIONS

Tagged = tuple[list[str], list[str]]
LABELS = ("PER", "ORG", "LOC")
CORPORA = {
    "de": "germeval2014-full",
    "fr": "winer-fr",
    "pt": "uner-pt-bosque",
    "sv": "uner-sv-talbanken",
    "da": "uner-da-ddt",
    "nb": "norne-nob",
    "fi": "turku-fi",
    "hr": "uner-hr-set",
    "sk": "uner-sk-snk",
    "ru": "factrueval-ru",
    "en": "uner-en-ewt",
}
_RENAMED = {label: label for label in LABELS} | {
    "Person": "PER",
    "Organization": "ORG",
    "Org": "ORG",
    "Location": "LOC",
    "LocOrg": "LOC",
}
_RUSSIAN_NAMES = {
    "PER": {"name", "surname", "patronymic", "nickname"},
    "ORG": {"org_name"},
    "LOC": {"loc_name"},
}


def _outermost(words: list[str], chunks: list[tuple[int, int, str]]) -> Tagged:
    kept, reached = [], 0
    for start, stop, label in sorted(chunks, key=lambda chunk: (chunk[0], -chunk[1])):
        if label in _RENAMED and start >= reached:
            kept.append((start, reached := stop, _RENAMED[label]))
    return words, schemes.encode(kept, len(words))


def reduced(documents: Iterable[Document]) -> list[Tagged]:
    return [
        _outermost(sentence.words, list(schemes.decode(sentence.tags)))
        for document in documents
        for sentence in document.sentences
    ]


@contextmanager
def _unpacked(archive: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
        yield Path(folder)


def _french(corpus: Path, split: str) -> list[Tagged]:
    """WiNER has no official split. 2018 is for testing, and a month of 2017 is dev data."""
    documents = []
    for year in ["2018"] if split == "test" else ["2016", "2017"]:
        with _unpacked(corpus / f"{year}.tar.gz") as folder:
            for month in sorted((folder / year).iterdir()):
                if ((year, month.name) == ("2017", "03")) == (split == "dev"):
                    documents += lettertag.read(month, keep=["Person", "Organization", "Location"])
    split_words = Tokenizer(CONVENTIONS).split
    return reduced([d.with_annotation(d.annotation, split_words) for d in documents])


def _rows(file: Path) -> list[list[str]]:
    return [line.partition(" # ")[0].split() for line in file.read_text("utf-8").splitlines()]


def _russian_name(label: str, parts: list[tuple[str, int, int]], words: list[str]) -> range:
    """A mention's words without those that only describe it, as `city` does before a name."""
    named = [(start, stop) for kind, start, stop in parts if kind in _RUSSIAN_NAMES[label]]
    for kind, start, stop in sorted(parts, key=lambda part: part[1]):
        is_capitalised = kind == f"{label.lower()}_descr" and words[start][0].isupper()
        if label != "PER" and (is_capitalised or any(end == start for _, end in named)):
            named.append((start, stop))
    return range(min(named)[0], max(stop for _, stop in named)) if named else range(0)


def _russian_document(tokens: Path) -> Iterator[Tagged]:
    rows = [line.split(" ") for line in tokens.read_text("utf-8").splitlines()]
    words = [row[3] if len(row) > 3 else "" for row in rows]  # An empty one ends a sentence.
    place = {row[0]: number for number, row in enumerate(rows)}
    parts = {
        row[0]: (row[1], place[row[4]], place[row[4]] + int(row[5]))
        for row in _rows(tokens.with_suffix(".spans"))
    }
    chunks = []
    for _, kind, *ids in _rows(tokens.with_suffix(".objects")):
        label = _RENAMED.get(kind)
        if label and (name := _russian_name(label, [parts[i] for i in ids], words)):
            chunks.append((name.start, name.stop, label))
    start = 0
    for stop in [number for number, word in enumerate([*words, ""]) if not word]:
        inside = [(a - start, b - start, label) for a, b, label in chunks if start <= a < b <= stop]
        if stop > start:
            yield _outermost(words[start:stop], inside)
        start = stop + 1


def _russian(corpus: Path, split: str) -> list[Tagged]:
    """FactRuEval has no training set. Its dev set is one, less every eighth document."""
    with _unpacked(corpus / f"{'test' if split == 'test' else 'dev'}set.tar.gz") as folder:
        return [
            sentence
            for number, file in enumerate(sorted(folder.rglob("*.tokens")))
            if split == "test" or (number % 8 == 0) == (split == "dev")
            for sentence in _russian_document(file)
        ]


def sentences_of(corpus: Path, split: str) -> list[Tagged]:
    if corpus.name == CORPORA["fr"]:
        return _french(corpus, split)
    if corpus.name == CORPORA["ru"]:
        return _russian(corpus, split)
    column = {"tag_column": 2} if corpus.name == CORPORA["de"] else {}
    return reduced(lettertag.read(next(corpus.glob(f"{split}.*")), **column))
