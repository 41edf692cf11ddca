"""Reading one or several labelled files as one corpus."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from msgspec.structs import replace

from lettertag.errors import LettertagError
from lettertag.formats import Corpus, read
from lettertag.formats.folders import entries_of
from lettertag.formats.in_memory import Data, as_documents
from lettertag.inputs import suffix_of
from lettertag.text.annotation import Annotation
from lettertag.text.document import Document, kind_of

log = logging.getLogger(__name__)
_SURPRISING = 10
"""A file that would have had this many spans of a label does not lack it by chance."""
_MOST_NAMED = 5
_NO_DATA = re.compile(r"(readme|licen[cs]e|copying)\b", re.IGNORECASE)
_SPLIT = re.compile(r"(?<![a-z])(train|dev|valid|test)(?:ing|el|elopment|ation|set|a|b)?(?![a-z])")


def _is_whole_file(item: Any) -> bool:
    """Or documents, or a dataset, rather than one example."""
    if isinstance(item, list | tuple):
        return bool(item) and isinstance(item[0], Document)
    return isinstance(item, str | os.PathLike | Corpus) or hasattr(item, "features")


def _as_files(data: Data) -> list[Data]:
    if isinstance(data, Iterator):  # Such as a glob's.
        data = list(data)
    if isinstance(data, list | tuple | set) and data and all(map(_is_whole_file, data)):
        return sorted(data, key=str) if isinstance(data, set) else list(data)
    return [data]


def _files_within(folder: Corpus, role: str) -> list[Data]:
    """A brat folder is read as one. In any other, each file is read in its own format."""
    entries = entries_of(folder.path, any_ending=bool(folder.options.format))
    if any(suffix_of(entry.path) == ".ann" for entry in entries):
        return [folder]
    if problem := next((entry.problem for entry in entries if entry.problem), None):
        raise LettertagError(problem)
    paths = [e.path for e in entries if not (e.skipped or _NO_DATA.match(e.path.name))]
    names = (path.relative_to(folder.path).as_posix().lower() for path in paths)
    splits = {split for name in names for split in _SPLIT.findall(name)}
    if len(splits) > 1:
        raise LettertagError(
            f"{folder.name} has files named for {' and '.join(sorted(splits))}, which would all "
            f"become {role} data. Name the files that you mean."
        )
    if not paths:
        raise LettertagError(f"{folder.name} has no files to read. Name a file, or give --format.")
    for reason, n in Counter(entry.skipped for entry in entries if entry.skipped).items():
        log.warning("%s: %s: %d.", folder.name, reason, n)
    return [Corpus(path, folder.options) for path in paths]


def _labelled(data: Data, role: str) -> list[Document]:
    if isinstance(data, str | os.PathLike):
        data = read(data)
    parts = _files_within(data, role) if isinstance(data, Corpus) and data.path.is_dir() else [data]
    documents = [doc for part in parts for doc in as_documents(part, f"the {role} data")]
    labelled = [doc for doc in documents if doc.is_labelled]
    if not labelled:
        name = next((doc.file for doc in documents), None)
        raise LettertagError(
            f"{name or f'The {role} data'} has no labelled words. Give a word and its tag on each "
            "line, or name the file's format with --format."
        )
    if n_left_out := len(documents) - len(labelled):
        log.warning("%d of the %s documents have no labels and are left out.", n_left_out, role)
    return labelled


def _name(documents: list[Document], number: int) -> str:
    """That of the file, or of the folder that holds the files."""
    names = {document.file or "" for document in documents}
    shared = min(names) if len(names) == 1 else os.path.commonpath(names) if all(names) else ""
    return shared or f"part {number + 1} of the data"


def _count_labels(documents: list[Document]) -> Counter[str]:
    return Counter(mark.label for document in documents for mark in document.marks)


def sought_in(documents: list[Document]) -> frozenset[str] | None:
    """The labels that a file was labelled for, if only for some."""
    return annotation.complete_for if (annotation := documents[0].annotation) else None


def count_label_sets(documents: list[Document]) -> int:
    return len({sought_in([document]) for document in documents})


def complete_only_for(documents: list[Document], labels: frozenset[str]) -> list[Document]:
    """Those that were complete for fewer labels stay so."""

    def narrowed(old: Annotation) -> Annotation:
        sought = labels if old.complete_for is None else labels & old.complete_for
        return replace(old, complete_for=sought)

    return [d.with_annotation(d.annotation and narrowed(d.annotation)) for d in documents]


def labelled_files(data: Data, role: str, *, separate_labels: bool = False) -> list[list[Document]]:
    """The labelled documents of each file or folder.

    Args:
        separate_labels: Each says nothing of the labels that it does not use.
    """
    files = [_labelled(part, role) for part in _as_files(data)]
    documents = list(chain(*files))
    if len({doc.kind for doc in documents if doc.kind == "plain" or doc.spans}) > 1:
        raise LettertagError(
            f"Some of the {role} documents have spans and others plain tags. Check that all are "
            "for the same task; Document.from_words takes the kind as an argument."
        )
    if separate_labels and kind_of(documents) == "plain":
        raise LettertagError("--separate-labels is for spans, and these are plain tags. Drop it.")
    for number, own in enumerate(files if separate_labels else ()):
        if not (labels := _count_labels(own)):
            raise LettertagError(
                f"{_name(own, number)} has no spans, so with --separate-labels it says nothing. "
                "Leave it out, or add its text to the file of the labels that it was checked for."
            )
        files[number] = complete_only_for(own, frozenset(labels))
    return files


def labelled_documents(data: Data, role: str, *, separate_labels: bool = False) -> list[Document]:
    return list(chain(*labelled_files(data, role, separate_labels=separate_labels)))


def point_out_separate_labels(files: list[list[Document]]) -> None:
    """Warn of files that are taken as complete for labels that they lack, unless that is chance."""
    if len(files) < 2:
        return
    counts, sizes = list(map(_count_labels, files)), [sum(len(d.text) for d in f) for f in files]
    rates: dict[str, float] = {}
    for label in set().union(*counts):
        having = [number for number, own in enumerate(counts) if label in own]
        rates[label] = sum(counts[n][label] for n in having) / sum(sizes[n] for n in having)
    findings = []
    for number, (documents, own) in enumerate(zip(files, counts, strict=True)):
        sought = sought_in(documents)
        absent = [x for x in sorted(rates) if x not in own and (sought is None or x in sought)]
        # Few files are worth a look however small; among many, some lack a label by chance.
        if len(files) > _MOST_NAMED:
            absent = [label for label in absent if rates[label] * sizes[number] >= _SURPRISING]
        if absent:
            findings.append(f"{_name(documents, number)} has no {', '.join(absent)}")
    if findings:
        log.warning(
            "The files' labels differ: %s%s. Training takes those to be absent. If they were not "
            "looked for, pass --separate-labels.",
            "; ".join(findings[:_MOST_NAMED]),
            f"; and so on for {len(findings) - _MOST_NAMED} more" * (len(findings) > _MOST_NAMED),
        )
