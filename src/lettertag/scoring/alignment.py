"""Pairing gold documents with predicted ones."""

from collections.abc import Iterable, Iterator
from os.path import commonprefix

from lettertag.errors import LettertagError, place
from lettertag.text.document import Document
from lettertag.text.joining import concatenate


def align(
    gold: Iterable[Document], predicted: Iterable[Document]
) -> Iterator[tuple[Document, Document]]:
    """Pairs with the same text. Where only one side marks documents, the other's are joined."""
    sides = (iter(gold), iter(predicted))
    for first in sides[0]:
        runs: tuple[list[Document], list[Document]] = ([first], [])
        sizes = [len(first.text) + 1, 0]
        while sizes[0] != sizes[1]:
            side = int(sizes[1] < sizes[0])
            document = next(sides[side], None)
            if document is None:
                break
            runs[side].append(document)
            sizes[side] += len(document.text) + 1
        if not runs[1]:
            raise _mismatch(first, 0, "the predictions end before this document")
        pair = concatenate(runs[0]), concatenate(runs[1])
        _check_same_text(*pair)
        yield pair
    if (extra := next(sides[1], None)) is not None:
        raise _mismatch(extra, 0, "the gold data ends before this predicted document")


def _check_same_text(gold: Document, predicted: Document) -> None:
    ours, theirs = gold.text.replace("\n", " "), predicted.text.replace("\n", " ")
    if ours != theirs:
        at = len(commonprefix([ours, theirs]))  # noqa: RUF071
        near = slice(max(at - 20, 0), at + 20)
        raise _mismatch(gold, at, f"gold has {ours[near]!r}, the predictions {theirs[near]!r}")


def _mismatch(document: Document, offset: int, cause: str) -> LettertagError:
    where = place(document.file or "The documents", document.line_at(offset))
    return LettertagError(f"{where}: {cause}. Both must hold the same text in the same order.")
