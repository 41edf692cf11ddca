"""Deciding which answers are right. Spans and plainly tagged words are both scored as items."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lettertag.text import schemes
from lettertag.text.document import Document, Sentence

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


def scheme_of(documents: Iterable[Document]) -> schemes.Scheme | None:
    return schemes.detect_scheme(written_tags(s) for doc in documents for s in doc.sentences)


def word_items(document: Document, as_written: bool = False) -> list[Item]:
    return [
        (start, start + len(word), tag)
        for s in document.sentences
        for start, word, tag in zip(
            s.starts, s.words, written_tags(s) if as_written else s.tags, strict=False
        )
    ]


def span_items(document: Document, strict_scheme: schemes.Scheme | None = None) -> list[Item]:
    """With `strict_scheme`, spans whose tags break it are no spans."""
    illegal = set()
    if strict_scheme and document.presplit:
        for sentence in document.sentences:
            _, chunks = schemes.split_by_legality(written_tags(sentence), strict_scheme)
            illegal |= {sentence.starts[first] for first, _, _ in chunks}
    return [
        (span.start, span.end, span.label) for span in document.spans if span.start not in illegal
    ]


def set_aside_items(document: Document, *, contiguous: bool) -> Iterator[Item]:
    for aside in document.set_aside:
        if (len(aside.fragments) == 1) == contiguous:
            yield aside.fragments[0][0], aside.fragments[-1][1], aside.label


def _in_labelled_sentences(document: Document, items: list[Item]) -> list[Item]:
    sentences = [sentence for sentence in document.sentences if sentence.words]
    starts = [sentence.starts[0] for sentence in sentences[1:]]
    return [item for item in items if sentences[bisect_right(starts, item[0])].tags]


def match(
    document: Document,
    gold: list[Item],
    predicted: list[Item],
    *,
    borrowed_cuts: Iterable[int] = (),
    alternatives: Iterable[Item] = (),
) -> Matched:
    """
    Args:
        borrowed_cuts: Word edges that the tagger had only from the gold spans. A prediction that
            needs one could not have been made on new text, and is wrong.
        alternatives: As in BioCreative II: predicting one is no error, and finds every gold span
            that it overlaps.
    """
    if not all(sentence.tags for sentence in document.sentences):
        predicted = _in_labelled_sentences(document, predicted)
    cuts = set(borrowed_cuts)
    gold = [*gold, *set_aside_items(document, contiguous=True)]
    fair = {item for item in predicted if item[0] not in cuts and item[1] not in cuts}
    found = fair.intersection(gold)
    stand_ins = fair.intersection(alternatives)
    for start, end, label in stand_ins:
        found.update(
            item for item in gold if item[0] < end and start < item[1] and item[2] == label
        )
    accepted = found | stand_ins
    return Matched(
        document,
        [item for item in gold if item in found],
        [item for item in gold if item not in found]
        + list(set_aside_items(document, contiguous=False)),
        [item for item in predicted if item not in accepted],
    )
