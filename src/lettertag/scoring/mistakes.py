"""Sorting errors into kinds, and counting which labels are taken for which."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from lettertag.scoring.matching import Item, Matched
from lettertag.scoring.scores import Scores
from lettertag.text.document import Document

Kind = Literal["missed", "spurious", "wrong type", "wrong boundary"]
KINDS: tuple[Kind, ...] = ("missed", "spurious", "wrong type", "wrong boundary")
NOTHING = "(none)"


class Mistake(NamedTuple):
    kind: Kind
    document: Document
    gold: Item | None
    predicted: list[Item]


def _mistakes_in(matched: Matched) -> Iterator[Mistake]:
    wrong, explained = matched.wrong, set()
    # Predictions never overlap, so their starts and their ends are both in order.
    starts, ends = [item[0] for item in wrong], [item[1] for item in wrong]
    for gold in matched.missed:
        near = wrong[bisect_right(ends, gold[0]) : bisect_left(starts, gold[1])]
        explained.update(near)
        kind: Kind = "wrong boundary" if near else "missed"
        if near and near[0][:2] == gold[:2]:
            kind = "wrong type"
        yield Mistake(kind, matched.gold, gold, near)
    yield from (Mistake("spurious", matched.gold, None, [p]) for p in wrong if p not in explained)


def find_mistakes(scores: Scores) -> list[Mistake]:
    """One for each gold item that was not found, and each prediction that touches none of those.

    A prediction with the right ends has the wrong type; any other overlap is a wrong boundary.
    """
    return [mistake for matched in scores.matches for mistake in _mistakes_in(matched)]


def confusion(scores: Scores) -> dict[str, dict[str, int]]:
    """Gold label, then predicted label, for items with the same ends. The rest meet `NOTHING`."""
    pairs: Counter[tuple[str, str]] = Counter()
    for matched in scores.matches:
        pairs.update((label, label) for *_, label in matched.correct)
        wrong = {(start, end): label for start, end, label in matched.wrong}
        pairs.update((label, wrong.pop((a, b), NOTHING)) for a, b, label in matched.missed)
        pairs.update((NOTHING, label) for label in wrong.values())
    matrix: dict[str, dict[str, int]] = {}
    for (gold, predicted), count in sorted(pairs.items()):
        matrix.setdefault(gold, {})[predicted] = count
    return matrix
