"""The training documents of `en-ner`: the teacher's spans, annotators' spans and misspellings."""

import random

from sources import Offsets

from lettertag import Document, Sentence
from lettertag.text.annotation import TextSpans
from lettertag.text.spans import Mark

PLACES = ("GPE", "LOC", "FAC")
_ANNOTATED = ("PERSON", "ORG", *PLACES)
_TYPO_RATE = 0.12


def merged(document: Document, taught: Offsets, own_labels: dict[str, str]) -> Offsets:
    """Annotators decide on people, organisations and places, in the teacher's conventions."""
    spans, taken = [], set()
    for span in document.spans:
        if (label := own_labels.get(span.label)) is None:
            continue
        start, end = span.start, span.end
        touched = [other for other in taught if other[0] < end and start < other[1]]
        if label == "PLACE":
            label = next((kind for *_, kind in touched if kind in PLACES), "GPE")
        for first, stop, _ in touched:
            if stop == end and document.text[first:start].lower() == "the ":
                start = first
        spans.append((start, end, label))
        taken.update(touched)
    return spans + [span for span in taught if span not in taken and span[2] not in _ANNOTATED]


def labelled(document: Document, taught: Offsets, own_labels: dict[str, str] | None) -> Document:
    spans = merged(document, taught, own_labels) if own_labels else taught
    marks = [Mark(((start, end),), label) for start, end, label in spans]
    return _of(document.with_annotation(TextSpans.of(document.text, marks)).sentences)


def _of(sentences: list[Sentence]) -> Document:
    return Document.from_words([s.words for s in sentences], [s.tags for s in sentences])


def without_handles(document: Document) -> Document:
    """For a corpus that leaves `@name` unlabelled, where others count it as a name."""
    rows = [
        [pair for pair in zip(s.words, s.tags, strict=True) if pair[0][0] != "@" or pair[1] != "O"]
        for s in document.sentences
    ]
    return _of([Sentence(*map(list, zip(*row, strict=True))) for row in rows if row])


def _typo(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    before, char, following, after = word[:at], word[at], word[at + 1], word[at + 2 :]
    other = rng.choice("aeiou" if char in "aeiou" else "bcdfgklmnprstvwy")
    changes = [following, following + char, char * 2 + following, other + following]
    return before + rng.choice(changes) + after


def misspelt(document: Document, rng: random.Random) -> Document:
    def respell(word: str) -> str:
        is_hit = len(word) > 3 and word.isalpha() and rng.random() < _TYPO_RATE
        return _typo(word, rng) if is_hit else word

    return _of([Sentence(list(map(respell, s.words)), s.tags) for s in document.sentences])
