"""Pairing gold documents with predicted ones."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from os.path import commonprefix

from lettertag.errors import LettertagError, place
from lettertag.text.annotation import TextSpans
from lettertag.text.document import Document
from lettertag.text.joining import concatenate
from lettertag.text.sentence import Sentence
from lettertag.text.spans import Stretch


def align(
    gold: Iterable[Document], predicted: Iterable[Document]
) -> Iterator[tuple[Document, Document]]:
    """Pairs with the same text. Where only one side marks documents, the other's are joined.
    Where only the spaces differ, as between CoNLL-U and columns, the gold text's count."""
    sides = (iter(gold), iter(predicted))
    for first in sides[0]:
        if (theirs := next(sides[1], None)) is None:
            raise _mismatch(first, 0, "the predictions end before this document")
        runs = [first], [theirs]
        sizes = [0, 0] if first.text == theirs.text else [len(_ink(first)), len(_ink(theirs))]
        while sizes[0] != sizes[1]:
            side = int(sizes[1] < sizes[0])
            document = next(sides[side], None)
            if document is None:
                break
            runs[side].append(document)
            sizes[side] += len(_ink(document))
        ours, theirs = concatenate(runs[0]), concatenate(runs[1])
        is_same = ours.text.replace("\n", " ") == theirs.text.replace("\n", " ")
        yield ours, theirs if is_same else _respaced(theirs, ours)
    if (extra := next(sides[1], None)) is not None:
        raise _mismatch(extra, 0, "the gold data ends before this predicted document")


def _ink(document: Document) -> str:
    return "".join(document.text.split())


def _respaced(predicted: Document, gold: Document) -> Document:
    """The predicted words and labels, in the gold text."""
    ours, theirs = ([m.start() for m in re.finditer(r"\S", d.text)] for d in (gold, predicted))
    ours.append(len(gold.text))
    theirs.append(len(predicted.text))
    if _ink(gold) != _ink(predicted):
        n_same = len(commonprefix([_ink(gold), _ink(predicted)]))  # noqa: RUF071
        gold_has, they_have = (
            document.text[max(at - 20, 0) : at + 20].replace("\n", " ")
            for document, at in ((gold, ours[n_same]), (predicted, theirs[n_same]))
        )
        raise _mismatch(gold, ours[n_same], f"gold has {gold_has!r}, the predictions {they_have!r}")

    def moved(stretch: Stretch) -> Stretch:
        first, stop = (bisect_left(theirs, at) for at in stretch)
        return ours[first], ours[stop - 1] + 1 if stop > first else ours[first]

    sentences = []
    for sentence in predicted.words:
        offsets = list(map(moved, sentence.offsets))
        words = [gold.text[start:end] for start, end in offsets]
        sentences.append(Sentence(words, [], [start for start, _ in offsets], sentence.line))
    if isinstance(annotation := predicted.annotation, TextSpans):
        marks = [m._replace(fragments=tuple(map(moved, m.fragments))) for m in predicted.marks]
        annotation = TextSpans.of(gold.text, marks, map(moved, annotation.unknown), annotation)
    return Document(
        gold.text, sentences, annotation=annotation, file=predicted.file, line=predicted.line
    )


def _mismatch(document: Document, offset: int, cause: str) -> LettertagError:
    where = place(document.file or "The documents", document.line_at(offset))
    return LettertagError(f"{where}: {cause}. Both must hold the same text in the same order.")
