"""One self-contained page with the scores, and the errors in their sentences.

It has no script. Each count of errors in its tables is a radio button, whose two classes stand for
its row and its column. A group of errors has the classes of all the rows and columns that count it,
and the style sheet shows the groups that have both classes of the chosen button.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import astuple
from functools import cache
from typing import NamedTuple

import jinja2

from lettertag.reports.error_sentences import in_sentences
from lettertag.scoring import Counts, Scores
from lettertag.scoring.mistakes import KINDS, Kind, Mistake, confusion_table, find_mistakes
from lettertag.text.highlighting import printable

_MOST_SHOWN = 6000
_MOST_SHOWN_OF_PLAIN_TAGS = 2000  # Each of these brings a label for every word of its sentence.
_REACH, _SHORT_REACH = 300, 30
_MOST_TABLE_LABELS = 60


class _Heading(NamedTuple):
    """A row or a column of a table, as the list of errors names it when it is chosen."""

    words: str
    label: str = ""


_ALL_LABELS, _ALL_KINDS = _Heading("All labels"), _Heading("all errors")


class _Group(NamedTuple):
    """What alike errors have in common."""

    kind: Kind
    gold: str | None
    predicted: tuple[str, ...]

    @classmethod
    def of(cls, mistake: Mistake) -> _Group:
        predicted = tuple(sorted({item[2] for item in mistake.predicted}))
        return cls(mistake.kind, mistake.gold and mistake.gold[2], predicted)

    @property
    def labels(self) -> list[str]:
        return sorted({*self.predicted} if self.gold is None else {self.gold, *self.predicted})

    @property
    def cell(self) -> tuple[_Heading, _Heading]:
        """Its row and column in the confusion table."""
        row = _Heading("No gold span") if self.gold is None else _Heading("Gold", self.gold)
        if self.kind in ("missed", "wrong boundary"):
            return row, _Heading(self.kind)
        return row, _Heading("predicted", self.predicted[0])

    @property
    def rows(self) -> list[_Heading]:
        return [_ALL_LABELS, *(_Heading("", label) for label in self.labels), self.cell[0]]

    @property
    def columns(self) -> list[_Heading]:
        return list(dict.fromkeys([_ALL_KINDS, _Heading(self.kind), self.cell[1]]))


def _fair_share(sizes: list[int], most: int) -> int:
    """The highest cap on each size that keeps their sum within `most`, but at least 1."""
    return bisect_right(range(1, most + 1), most, key=lambda n: sum(min(n, s) for s in sizes)) or 1


def _fair_samples(members: dict[_Group, list[int]], most: int) -> dict[_Group, list[int]]:
    """Each label's errors of each kind get an equal share of `most`, which their groups divide."""
    families = defaultdict(list)
    for group in members:
        families[group.kind, group.gold or group.predicted].append(group)
    sizes = [[len(members[group]) for group in family] for family in families.values()]
    family_share, samples = _fair_share(list(map(sum, sizes)), most), {}
    for family, family_sizes in zip(families.values(), sizes, strict=True):
        share = _fair_share(family_sizes, family_share)
        for group, size in zip(family, family_sizes, strict=True):
            kept = min(size, share)
            samples[group] = [members[group][n * size // kept] for n in range(kept)]
    return samples


def _weakest_first(per_label: dict[str, Counts]) -> list[str]:
    """Labels that gold lacks come last: their F1 is 0 however good the model is."""

    def strength(label: str) -> tuple[bool, float, int]:
        counts = per_label[label]
        return not counts.gold, counts.f1, -counts.gold - counts.predicted

    return sorted(per_label, key=strength)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lettertag.reports", "."),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda fraction: f"{100 * fraction:.2f}"
    environment.filters["thousands"] = "{:,}".format
    environment.globals.update(Heading=_Heading, ALL_LABELS=_ALL_LABELS, ALL_KINDS=_ALL_KINDS)
    return environment.get_template("evaluation.html")


def evaluation_page(scores: Scores, title: str, vocabulary: dict[str, Counts] | None = None) -> str:
    mistakes = find_mistakes(scores)
    members = defaultdict(list)
    for number, mistake in enumerate(mistakes):
        members[_Group.of(mistake)].append(number)
    groups = sorted(members, key=lambda group: -len(members[group]))

    most = _MOST_SHOWN if scores.has_spans else _MOST_SHOWN_OF_PLAIN_TAGS
    samples = _fair_samples(members, most)
    shown = sorted(number for sample in samples.values() for number in sample)
    # Every group shows an error, so with very many groups the sentences must be shorter.
    reach = _REACH if len(shown) <= 2 * most else _SHORT_REACH
    sentences = dict(zip(shown, in_sentences([mistakes[n] for n in shown], reach), strict=True))

    counts: Counter[tuple[_Heading, _Heading]] = Counter()
    for group in groups:
        size, columns = len(members[group]), group.columns
        counts.update({(row, column): size for row in group.rows for column in columns})
    rows, columns = (list(dict.fromkeys(pair[side] for pair in counts)) for side in (0, 1))
    by_errors = sorted(scores.per_label, key=lambda name: -counts[_Heading("", name), _ALL_KINDS])
    return _template().render(
        title=title,
        scores=scores,
        vocabulary=vocabulary,
        overall=Counts(*map(sum, zip(*map(astuple, scores.per_label.values()), strict=True))),
        labels=_weakest_first(scores.per_label),
        kinds=[kind for kind in KINDS if scores.has_spans or _Heading(kind) in columns],
        counts=counts,
        rows=rows,
        columns=columns,
        classes={heading: f"h{number}" for number, heading in enumerate(rows + columns)},
        table=confusion_table(scores, mistakes),
        cells={mistakes[members[group][0]].cell: group.cell for group in groups},
        left_out=set(by_errors[_MOST_TABLE_LABELS:]),
        groups=[
            (group, len(members[group]), [sentences[number] for number in samples[group]])
            for group in groups
        ],
    )
