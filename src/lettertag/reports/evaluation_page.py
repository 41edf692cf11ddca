"""One self-contained page with the scores, and each error in its sentence."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import jinja2

from lettertag.errors import place
from lettertag.scoring import Counts, Scores
from lettertag.scoring.matching import Item
from lettertag.scoring.mistakes import KINDS, NOTHING, Mistake, confusion, find_mistakes
from lettertag.text.highlighting import as_html, pieces_of, printable

MOST_SHOWN = 1000
_CONTEXT_CHARS = 200
_MOST_MATRIX_LABELS = 60


class _Shown(NamedTuple):
    place: str
    gold: str
    """As HTML, like the next."""
    predicted: str


def _in_sentence(mistake: Mistake) -> _Shown:
    document, gold = mistake.document, [mistake.gold] if mistake.gold else []
    items: list[Item] = [*gold, *mistake.predicted]
    first, last = min(item[0] for item in items), max(item[1] for item in items)
    start, end = max(first - _CONTEXT_CHARS, 0), last + _CONTEXT_CHARS
    sentences = document.sentences
    if after := bisect_right(sentences, first, key=lambda s: s.starts[0] if s.words else 0):
        start = max([start, *sentences[after - 1].starts[:1]])
        end = min([end, *(max(stop, last) for _, stop in sentences[after - 1].offsets[-1:])])
    return _Shown(
        place(document.file or "", document.line_at(first)).removeprefix(", "),
        as_html(pieces_of(document.text, gold, start, end)),
        as_html(pieces_of(document.text, mistake.predicted, start, end)),
    )


def _sections(scores: Scores) -> Iterator[tuple[str, int, list[_Shown]]]:
    mistakes = find_mistakes(scores)
    for kind in KINDS:
        found = [mistake for mistake in mistakes if mistake.kind == kind]
        yield kind, len(found), [_in_sentence(mistake) for mistake in found[:MOST_SHOWN]]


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
    return environment.get_template("evaluation.html")


def evaluation_page(scores: Scores, title: str, vocabulary: dict[str, Counts] | None = None) -> str:
    by_support = sorted(scores.per_label, key=lambda label: -scores.per_label[label].gold)
    return _template().render(
        title=title,
        scores=scores,
        vocabulary=vocabulary,
        matrix=confusion(scores),
        matrix_labels=sorted(by_support[:_MOST_MATRIX_LABELS]) + [NOTHING] * scores.has_spans,
        is_matrix_cut=len(by_support) > _MOST_MATRIX_LABELS,
        sections=list(_sections(scores)),
    )
