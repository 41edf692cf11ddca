"""Sorting errors into kinds, and counting which labels are taken for which."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from lettertag.scoring.matching import Item, Matched
from lettertag.scoring.scores import Scores

Kind = Literal["missed", "spurious", "wrong type", "wrong boundary"]
KINDS: tuple[Kind, ...] = ("missed", "spurious", "wrong type", "wrong boundary")
MISSED, SPURIOUS, BOUNDARY = "(missed)", "(spurious)", "(boundary)"
NOTHING = "(none)"


class Mistake(NamedTuple):
    kind: Kind
    matched: Matched
    """The outcome of the whole document."""
    gold: Item | None
    predicted: list[Item]

    @property
    def item(self) -> Item:
        """The gold item, or the prediction where there is none."""
        return self.gold or self.predicted[0]

    @property
    def cell(self) -> tuple[str, str]:
        """Its row and column in `confusion_table`."""
        row = self.gold[2] if self.gold else SPURIOUS
        if self.kind == "wrong boundary":
            return row, BOUNDARY
        return row, self.predicted[0][2] if self.predicted else MISSED


def overlapping(stretches: Sequence[tuple[int, int]], items: Sequence[Item]) -> list[list[Item]]:
    """For each stretch, the items that overlap it, in order. Either side may overlap itself."""
    found: list[list[Item]] = [[] for _ in stretches]
    open_stretches: list[int] = []
    open_items: list[Item] = []
    waiting = sorted(range(len(stretches)), key=stretches.__getitem__, reverse=True)

    def open_stretches_before(offset: float) -> None:
        while waiting and (start := stretches[waiting[-1]][0]) < offset:
            open_items[:] = [item for item in open_items if item[1] > start]
            found[waiting[-1]] += open_items
            open_stretches.append(waiting.pop())

    for item in sorted(items):
        open_stretches_before(item[0])
        open_stretches[:] = [n for n in open_stretches if stretches[n][1] > item[0]]
        for number in open_stretches:
            found[number].append(item)
        open_items.append(item)
    open_stretches_before(float("inf"))
    return found


def _mistakes_in(matched: Matched) -> Iterator[Mistake]:
    by_ends = defaultdict(list)
    for item in matched.wrong:
        by_ends[item[:2]].append(item)
    unpaired = []
    for gold in matched.missed:
        # The label may agree too, where only the gaps of discontinuous spans differ.
        rivals = by_ends[gold[:2]]
        if rival := next((item for item in rivals if item[2] != gold[2]), None):
            rivals.remove(rival)
            yield Mistake("wrong type", matched, gold, [rival])
        else:
            unpaired.append(gold)
    wrong = [item for items in by_ends.values() for item in items]
    neighbours = overlapping([gold[:2] for gold in unpaired], wrong)
    for gold, near in zip(unpaired, neighbours, strict=True):
        yield Mistake("wrong boundary" if near else "missed", matched, gold, near)
    explained = set().union(*neighbours)
    yield from (Mistake("spurious", matched, None, [p]) for p in wrong if p not in explained)


def find_mistakes(scores: Scores) -> list[Mistake]:
    """In reading order: one for each gold item not found, and each wrong prediction left over.

    A gold item and a prediction with the same ends pair off as a wrong type. Among the rest, a gold
    item that overlaps predictions has a wrong boundary, and what overlaps nothing is missed or
    spurious.
    """
    return [
        mistake
        for matched in scores.matches
        if matched.missed or matched.wrong
        for mistake in sorted(_mistakes_in(matched), key=lambda mistake: mistake.item)
    ]


class ConfusionTable(NamedTuple):
    """Each right answer and each error is in one cell, so a label's row adds up to its support."""

    rows: list[str]
    """The gold labels, then `SPURIOUS` if there is such an error."""
    columns: list[str]
    """The predicted labels, then `BOUNDARY` and `MISSED` if there are such errors."""
    counts: Counter[tuple[str, str]]


def confusion_table(scores: Scores, mistakes: list[Mistake]) -> ConfusionTable:
    counts = Counter(mistake.cell for mistake in mistakes)
    counts.update({(label, label): c.correct for label, c in scores.per_label.items() if c.correct})
    rows, columns = {row for row, _ in counts}, {column for _, column in counts}
    return ConfusionTable(
        [name for name in (*scores.per_label, SPURIOUS) if name in rows],
        [name for name in (*scores.per_label, BOUNDARY, MISSED) if name in columns],
        counts,
    )


def confusion(scores: Scores) -> dict[str, dict[str, int]]:
    """Gold label, then predicted label, for items with the same ends. The rest meet `NOTHING`."""
    pairs: Counter[tuple[str, str]] = Counter()
    for label, counts in scores.per_label.items():
        pairs[label, label] = counts.correct
        pairs[label, NOTHING] = counts.gold - counts.correct
        pairs[NOTHING, label] = counts.predicted - counts.correct
    for gold, predicted in (m.cell for m in find_mistakes(scores) if m.kind == "wrong type"):
        pairs[gold, predicted] += 1
        pairs.subtract([(gold, NOTHING), (NOTHING, predicted)])
    matrix: dict[str, dict[str, int]] = {}
    for (gold, predicted), count in sorted((+pairs).items()):
        matrix.setdefault(gold, {})[predicted] = count
    return matrix
