"""An error's sentence as HTML, once with every gold label and once with every predicted one."""

import html
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from lettertag.errors import place
from lettertag.scoring.matching import Item
from lettertag.scoring.mistakes import Mistake, overlapping
from lettertag.text.highlighting import colour_number, printable


class ErrorSentence(NamedTuple):
    place: str
    gold: str
    """As HTML, like the next."""
    predicted: str
    looks_right: bool
    """True where a prediction has gold's label and outer ends, and is wrong all the same."""


class _Excerpt(NamedTuple):
    start: int
    end: int
    before: str
    """An ellipsis if the sentence is cut there, like the next."""
    after: str


def _excerpt(mistake: Mistake, starts: list[int], ends: list[int], reach: int) -> _Excerpt:
    """The sentences that an error touches, up to `reach` characters from it on each side."""
    text, (start, end, _) = mistake.matched.gold.text, mistake.item
    items = [mistake.item, *mistake.predicted]
    first = starts[bisect_right(starts, min(item[0] for item in items)) - 1]
    last = ends[bisect_left(ends, max(item[1] for item in items))]
    before = after = ""
    if first < start - reach:
        first, before = text.find(" ", start - reach, start) + 1 or start - reach, "… "
    if last > end + reach:
        space = text.rfind(" ", end, end + reach)
        last, after = space if space >= 0 else end + reach, " …"
    return _Excerpt(first, last, before, after)


@lru_cache(maxsize=4096)
def _markup(label: str, is_the_error: bool) -> tuple[str, str, str]:
    """The opening tag, the label and the closing tag."""
    name = f"<small>{html.escape(printable(label))}</small>"
    if is_the_error:
        return f'<mark style="--hue:{colour_number(label, 18) * 20}">', f" {name}", "</mark>"
    return "<span>", f"\N{NO-BREAK SPACE}{name}", "</span>"


def _labelled(text: str, excerpt: _Excerpt, items: list[Item], errors: list[Item]) -> str:
    """Items nest as elements. One that crosses another's end is closed there and opened again."""
    opening: defaultdict[int, list[tuple[int, tuple[str, str, str]]]] = defaultdict(list)
    edges, marked = {excerpt.start, excerpt.end}, set(errors)
    for item in items:
        start, end = max(item[0], excerpt.start), min(item[1], excerpt.end)
        opening[start].append((end, _markup(item[2], item in marked)))
        edges.update((start, end))
    parts, stack = [excerpt.before], []
    for start, end in pairwise(sorted(edges)):
        for entry in sorted(opening.get(start, ()), reverse=True):
            stack.append(entry)
            parts.append(entry[1][0])
        parts.append(html.escape(printable(text[start:end]), False))
        while stack and min(stack)[0] == end:
            stop, (_, name, closing) = entry = stack.pop()
            parts.append(name + closing if stop == end else closing)
            if stop > end:
                opening[end].append(entry)
    return "".join(parts) + excerpt.after


def in_sentences(mistakes: list[Mistake], reach: int) -> Iterator[ErrorSentence]:
    """One for each mistake. Those of a document must be next to each other."""
    for _, run in groupby(mistakes, lambda mistake: id(mistake.matched)):
        own = list(run)
        matched = own[0].matched
        document, text = matched.gold, matched.gold.text
        sentences = [sentence for sentence in document.sentences if sentence.words]
        starts = [0, *(s.starts[0] for s in sentences)]
        ends = [*(s.starts[-1] + len(s.words[-1]) for s in sentences), len(text)]
        excerpts = [_excerpt(mistake, starts, ends, reach) for mistake in own]
        stretches = [excerpt[:2] for excerpt in excerpts]
        golds = overlapping(stretches, matched.correct + matched.missed)
        guesses = overlapping(stretches, matched.correct + matched.wrong)
        for mistake, excerpt, gold, guess in zip(own, excerpts, golds, guesses, strict=True):
            yield ErrorSentence(
                place(document.file or "", document.line_at(mistake.item[0])).removeprefix(", "),
                _labelled(text, excerpt, gold, [mistake.gold] if mistake.gold else []),
                _labelled(text, excerpt, guess, mistake.predicted),
                mistake.gold in mistake.predicted,
            )
