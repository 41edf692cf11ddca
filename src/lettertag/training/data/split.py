"""Getting the training and dev documents."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import xxhash

from lettertag.errors import LettertagError
from lettertag.formats.in_memory import Data
from lettertag.text.document import Document, kind_of
from lettertag.text.joining import each_sentence
from lettertag.training.data.files import (
    labelled_documents,
    labelled_files,
    point_out_separate_labels,
    sought_in,
)
from lettertag.training.data.gaps import informative_sentences

log = logging.getLogger(__name__)
_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT_WORDS = 50_000
_LARGE_FILE_SHARE = 0.05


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
        if len(spans := document.all_spans) > len(document.spans):
            digest.update(ascii(spans).encode())
        if (annotation := document.annotation) and annotation.complete_for is not None:
            digest.update(ascii(sorted(annotation.complete_for)).encode())
    return digest.hexdigest()


def _count_tags(documents: Iterable[Document]) -> Counter[str]:
    return Counter(chain.from_iterable(s.tags for d in documents for s in informative_sentences(d)))


def _choose(strata: list[list[Document]]) -> set[int]:
    """About a tenth of each stratum's words, as the numbers of its units among them all.

    Units of the same text stay together, and no tag is used up.
    """
    units = list(chain.from_iterable(strata))
    stratum_of = [number for number, stratum in enumerate(strata) for _ in stratum]
    twins: dict[str, list[int]] = {}
    for number, unit in enumerate(units):
        twins.setdefault("".join(unit.text.casefold().split()), []).append(number)
    groups, totals = list(twins.values()), np.array(list(map(count_words, strata)))
    wanted = totals * min(_HELD_OUT_SHARE, _MOST_HELD_OUT_WORDS / max(totals.sum(), 1))
    remaining = _count_tags(units)
    chosen: set[int] = set()
    sizes = np.zeros(len(strata))
    # Not the run's seed: runs that are compared must share their split.
    for group in map(groups.__getitem__, np.random.default_rng(0).permutation(len(groups))):
        places = [stratum_of[number] for number in group]
        if (sizes >= wanted)[places].all():
            continue
        counts = [_count_tags([units[number]]) for number in group]
        added = np.bincount(places, [own.total() for own in counts], len(strata))
        tags: Counter[str] = sum(counts, Counter())
        if (sizes + added <= totals / 2).all() and all(n < remaining[t] for t, n in tags.items()):
            chosen.update(group)
            remaining.subtract(tags)
            if ((sizes := sizes + added) >= wanted).all():
                break
    return chosen


def _strata(files: Sequence[list[Document]]) -> list[list[Document]]:
    """A large file is one. Small ones that were labelled for the same labels are one together."""
    sizes = list(map(count_words, files))
    strata: dict[object, list[Document]] = {}
    for number, (documents, size) in enumerate(zip(files, sizes, strict=True)):
        is_large = size >= _LARGE_FILE_SHARE * sum(sizes)
        strata.setdefault(number if is_large else sought_in(documents), []).extend(documents)
    return list(strata.values())


def _has_few_documents(documents: list[Document]) -> bool:
    held = (documents[number] for number in _choose([documents]))
    return count_words(held) < min(0.03 * count_words(documents), 10_000)


def hold_out(*files: list[Document]) -> Split:
    """Hold out whole documents of each file; sentences only if one document is most of it."""
    strata, kinds = _strata(files), set()
    for number, stratum in enumerate(strata):
        kinds.add("sentences" if (is_cut := _has_few_documents(stratum)) else "documents")
        if is_cut:
            strata[number] = [part for document in stratum for part in each_sentence(document)]
    units, chosen = list(chain.from_iterable(strata)), _choose(strata)
    if not chosen:
        log.warning(
            "Too little data differs to hold some out: dev scores are of the training data."
        )
        return Split(whole := list(chain(*files)), whole)
    numbers = sorted(chosen)
    dev = [units[number] for number in numbers]
    record = {
        "unit": " and ".join(sorted(kinds)),
        "held_out": numbers,
        "lines": [document.line for document in dev],
    }
    if len(files) > 1:
        file_of = {document.file: n for n, documents in enumerate(files) for document in documents}
        record["files"] = [file_of[document.file] if document.file else None for document in dev]
    return Split([unit for number, unit in enumerate(units) if number not in chosen], dev, record)


def load_split(train: Data, dev: Data | None, *, separate_labels: bool = False) -> Split:
    files = labelled_files(train, "training", separate_labels=separate_labels)
    documents = list(chain(*files))
    point_out_separate_labels(files)
    tags = _count_tags(documents)
    if len(tags) < 2 or (kind_of(documents) == "spans" and not any(d.spans for d in documents)):
        raise LettertagError(
            f"{documents[0].file or 'The training data'} gives every word the same tag, so there "
            "is nothing to learn. Check the labels, or choose another column with --tag-column."
        )
    if dev is None:
        return hold_out(*files)
    split = Split(documents, labelled_documents(dev, "dev", separate_labels=separate_labels))
    if kind_of(split.train) != kind_of(split.dev) and any(
        tag != "O" for doc in split.dev for s in doc.sentences for tag in s.tags
    ):
        raise LettertagError(
            "Of the training and dev data, one has span tags and the other plain tags. "
            "Check that both are for the same task."
        )
    return split
