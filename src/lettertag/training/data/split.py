"""Getting the training and dev documents."""

import logging
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import xxhash

from lettertag.errors import LettertagError
from lettertag.formats.in_memory import Data, as_documents
from lettertag.text.document import Document, kind_of
from lettertag.text.joining import each_sentence

log = logging.getLogger(__name__)
_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT_WORDS = 50_000


class Split(NamedTuple):
    train: list[Document]
    dev: list[Document]
    record: dict[str, Any] | None = None
    """Which parts of the training data were held out, if any. It holds none of their text."""


def count_words(documents: Iterable[Document]) -> int:
    return sum(len(sentence.words) for doc in documents for sentence in doc.sentences)


def fingerprint(documents: Iterable[Document]) -> str:
    digest = xxhash.xxh3_64()
    for document in documents:
        content = [(s.words, s.written_tags or s.tags) for s in document.sentences]
        digest.update(ascii(content).encode())
    return digest.hexdigest()


def labelled_documents(data: Data, role: str) -> list[Document]:
    documents = list(as_documents(data, f"the {role} data"))
    labelled = [doc for doc in documents if doc.is_labelled]
    if not labelled:
        name = next((doc.file for doc in documents), None)
        raise LettertagError(
            f"{name or f'The {role} data'} has no labelled words. Give a word and its tag on each "
            "line, or name the file's format with --format."
        )
    if n_left_out := len(documents) - len(labelled):
        log.warning("%d of the %s documents have no labels and are left out.", n_left_out, role)
    if len({doc.kind for doc in labelled if doc.kind == "plain" or doc.spans}) > 1:
        raise LettertagError(
            f"Some of the {role} documents have spans and others plain tags. Check that all are "
            "for the same task; Document.from_words takes the kind as an argument."
        )
    return labelled


def _warn_of_what_is_not_learned(documents: list[Document]) -> None:
    n_partial = sum(
        sum(1 for s in doc.sentences if s.tags) - len(doc.labelled_sentences) for doc in documents
    )
    if n_partial and not any(doc.labelled_sentences for doc in documents):
        raise LettertagError(
            f"In {documents[0].file or 'the training data'}, every sentence has words whose label "
            "is unknown. Training needs some sentences that are labelled throughout."
        )
    if n_partial:
        log.warning("%d sentences have words whose label is unknown, and are left out.", n_partial)
    if n_nested := sum(len(doc.all_spans) - len(doc.spans) for doc in documents):
        log.warning(
            "%d spans lie within others and are not learned; --keep picks a layer.", n_nested
        )


def _count_tags(documents: Iterable[Document]) -> Counter[str]:
    return Counter(chain.from_iterable(s.tags for doc in documents for s in doc.labelled_sentences))


def _choose(units: list[Document]) -> set[int]:
    """About a tenth of the words. Units of the same text stay together, and no tag is used up."""
    twins: dict[str, list[int]] = {}
    for number, unit in enumerate(units):
        twins.setdefault("".join(unit.text.casefold().split()), []).append(number)
    groups, total = list(twins.values()), count_words(units)
    wanted = min(_HELD_OUT_SHARE * total, _MOST_HELD_OUT_WORDS)
    remaining = _count_tags(units)
    chosen: set[int] = set()
    size = 0
    # Not the run's seed: runs that are compared must share their split.
    for group in np.random.default_rng(0).permutation(len(groups)):
        tags = _count_tags(units[number] for number in groups[group])
        if size + tags.total() <= total / 2 and all(n < remaining[tag] for tag, n in tags.items()):
            chosen.update(groups[group])
            remaining.subtract(tags)
            if (size := size + tags.total()) >= wanted:
                break
    return chosen


def hold_out(whole: list[Document]) -> Split:
    """Hold out whole documents; sentences only if one document is most of the data."""
    unit, documents, chosen = "documents", whole, _choose(whole)
    if count_words(documents[n] for n in chosen) < min(0.03 * count_words(documents), 10_000):
        documents = [part for document in documents for part in each_sentence(document)]
        unit, chosen = "sentences", _choose(documents)
    if not chosen:
        log.warning(
            "Too little data differs to hold some out: dev scores are of the training data."
        )
        return Split(whole, whole)
    numbers = sorted(chosen)
    return Split(
        [document for number, document in enumerate(documents) if number not in chosen],
        [documents[number] for number in numbers],
        {"unit": unit, "held_out": numbers, "lines": [documents[n].line for n in numbers]},
    )


def load_split(train: Data, dev: Data | None) -> Split:
    documents = labelled_documents(train, "training")
    _warn_of_what_is_not_learned(documents)
    if len(_count_tags(documents)) < 2:
        raise LettertagError(
            f"{documents[0].file or 'The training data'} gives every word the same tag, so there "
            "is nothing to learn. Check the labels, or choose another column with --tag-column."
        )
    if dev is None:
        return hold_out(documents)
    split = Split(documents, labelled_documents(dev, "dev"))
    if kind_of(split.train) != kind_of(split.dev) and any(
        tag != "O" for doc in split.dev for s in doc.sentences for tag in s.tags
    ):
        raise LettertagError(
            "Of the training and dev data, one has span tags and the other plain tags. "
            "Check that both are for the same task."
        )
    return split
