"""Deciding which answers are right. Spans and plainly tagged words are both scored as items."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from lettertag.text import schemes
from lettertag.text.annotation import TextSpans, WordTags
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence
from lettertag.text.spans import SetAside, Stretch

Item = tuple[int, int, str]
"""Start offset, end offset and label."""


class Matched(NamedTuple):
    """The outcome for one document."""

    gold: Document
    correct: list[Item]
    missed: list[Item]
    wrong: list[Item]
    """Predictions that match nothing."""


def written_tags(sentence: Sentence) -> list[str]:
    return sentence.written_tags or sentence.tags


def written_columns(document: Document) -> Iterator[tuple[int, Sentence, list[str]]]:
    """Each sentence with its number and its tags as written, once for each column of those."""
    if isinstance(annotation := document.annotation, TextSpans) and annotation.columns:
        for column in annotation.columns:
            yield from zip(count(), document.words, column)
    else:
        yield from ((n, s, written_tags(s)) for n, s in enumerate(document.sentences))


def scheme_of(documents: Iterable[Document]) -> schemes.Scheme | None:
    return schemes.detect_scheme(tags for doc in documents for *_, tags in written_columns(doc))


def word_items(document: Document, as_written: bool = False) -> list[Item]:
    unknown = schemes.UNKNOWN if document.kind == "spans" else None
    return [
        (start, start + len(word), tag)
        for s in document.sentences
        for start, word, tag in zip(
            s.starts, s.words, written_tags(s) if as_written else s.tags, strict=False
        )
        if tag != unknown
    ]


def span_items(document: Document, strict_scheme: schemes.Scheme | None = None) -> list[Item]:
    """Every span, nested and crossing ones too, in order. A discontinuous one has its outer ends.

    With `strict_scheme`, spans whose tags break it are no spans.
    """
    items = [(s.start, s.end, s.label) for s in document.all_spans]
    if aside := document.set_aside:
        items = sorted([*items, *(_outer_ends(item) for item in aside)])
    annotation = document.annotation
    if strict_scheme and (not isinstance(annotation, TextSpans) or annotation.columns):
        illegal = {
            (sentence.offsets[first][0], sentence.offsets[stop - 1][1], label)
            for _, sentence, tags in written_columns(document)
            for first, stop, label in schemes.split_by_legality(tags, strict_scheme)[1]
        }
        items = [item for item in items if item not in illegal]
    return items


def _outer_ends(item: SetAside) -> Item:
    return item.fragments[0][0], item.fragments[-1][1], item.label


def _gaps(document: Document) -> dict[Item, tuple[Stretch, ...]]:
    return {_outer_ends(a): a.fragments for a in document.set_aside if len(a.fragments) > 1}


def judged(gold: Document, predicted: list[Item]) -> list[Item]:
    """Those of which the gold labels can say whether they are right."""
    if gold.annotation and (labels := gold.annotation.complete_for) is not None:
        predicted = [item for item in predicted if item[2] in labels]
    if unknown := gold.unknown:
        rejected = {(span.start, span.end, span.label) for span in gold.rejected}
        predicted = [item for item in predicted if item in rejected or not _lies_in(unknown, item)]
    if isinstance(gold.annotation, TextSpans) and (inside := gold.annotation.unknown):
        doubtful = nested_among(predicted).difference(span_items(gold))
        predicted = [i for i in predicted if not (i in doubtful and _lies_in(inside, i))]
    return predicted


def _lies_in(stretches: Sequence[Stretch], item: Item) -> bool:
    before = bisect_right(stretches, item[0], key=lambda stretch: stretch[0])
    return before > 0 and item[1] <= stretches[before - 1][1]


def _completes(tags: list[str], first: int, stop: int, label: str) -> bool:
    """Whether a span has unknown words, and agrees with the tags of its other words."""
    filled = [
        schemes.spell_tag("B" if at == first else "I", label) if tag == schemes.UNKNOWN else tag
        for at, tag in enumerate(tags[first:stop], first)
    ]
    before, after = tags[max(first - 1, 0) : first], tags[stop : stop + 1]
    wanted = (len(before), len(before) + len(filled), label)
    return filled != tags[first:stop] and wanted in schemes.decode(before + filled + after)


def _completions(gold: Document, predicted: list[Item]) -> Iterator[Item]:
    """The predictions that go on with a gold span over unknown words, as `B-PER ?` allows."""
    if not (isinstance(gold.annotation, WordTags) and gold.kind == "spans"):
        return
    ordered = sorted(predicted)
    for sentence in (s for s in gold.sentences if schemes.UNKNOWN in s.tags):
        firsts, lasts = (dict(zip(edge, count())) for edge in zip(*sentence.offsets, strict=True))
        own = slice(*(bisect_left(ordered, (at,)) for at in (min(firsts), max(lasts))))
        for start, end, label in ordered[own]:
            is_whole = start in firsts and end in lasts
            if is_whole and _completes(
                written_tags(sentence), firsts[start], lasts[end] + 1, label
            ):
                yield start, end, label


def nested_among(items: Iterable[Item]) -> set[Item]:
    """Those that lie within another, or have the ends of an earlier one."""
    nested, reach = set(), 0
    for item in sorted(items, key=lambda item: (item[0], -item[1])):
        if item[1] <= reach:
            nested.add(item)
        reach = max(reach, item[1])
    return nested


def match(
    pair: tuple[Document, Document],
    gold: list[Item],
    predicted: list[Item],
    alternatives: Iterable[Item] = (),
) -> Matched:
    """
    Args:
        pair: The gold and the predicted document, whose items follow.
        alternatives: As in BioCreative II: predicting one is no error, and finds every gold span
            that it overlaps.
    """
    predicted = judged(pair[0], predicted)
    found = set(predicted).intersection(gold)
    ours, theirs = map(_gaps, pair)
    found -= {item for item in ours | theirs if ours.get(item) != theirs.get(item)}
    stand_ins = set(predicted).intersection([*alternatives, *_completions(pair[0], predicted)])
    for start, end, label in stand_ins:
        found.update(
            item for item in gold if item[0] < end and start < item[1] and item[2] == label
        )
    accepted = found | stand_ins
    return Matched(
        pair[0],
        [item for item in gold if item in found],
        [item for item in gold if item not in found],
        [item for item in predicted if item not in accepted],
    )
